# SPDX-License-Identifier: GPL-2.0
"""The parameters of tests/wrfault."""

import time

from .waiting import until

PARAMETERS = "/sys/module/wrfault/parameters"


def inject(faults):
    for name, value in faults.items():
        with open(f"{PARAMETERS}/{name}", "w") as file:
            file.write(str(value))


def left(name):
    with open(f"{PARAMETERS}/{name}") as file:
        return int(file.read())


def await_fired(names, at_most):
    for name in names:
        until(lambda: left(name) <= at_most, f"the fault {name} did not fire")


def await_overrun(again_after):
    due = time.monotonic() + again_after

    def is_overrun():
        nonlocal due
        if left("length_status") and time.monotonic() > due:
            inject({"short_recv": 1})
            due += again_after
        return not left("length_status") and not left("short_recv")

    until(is_overrun, "no Receive was overrun")
