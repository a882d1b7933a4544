# SPDX-License-Identifier: GPL-2.0
"""Polling with a deadline, as a function that runs in the agent itself needs."""

import time


def until(condition, complaint, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"{complaint} in {seconds} s")
        time.sleep(0.02)
