# SPDX-License-Identifier: GPL-2.0
"""Guest functions that stop halfway, while the test changes something around them."""

import uuid
from contextlib import contextmanager

from harness.machine import GuestError


@contextmanager
def paused(node, function, *args):
    """Yield the job once it has reached `inguest.held.pause`. It goes on after the block."""
    flag = f"/run/paused-{uuid.uuid4()}"
    job = node.start(function, flag, *args)
    while not node.run(f"sleep 0.1; [ ! -e {flag} ] || echo yes"):
        if job.done():
            raise GuestError(f"{job.description} ended without pausing: {job.wait()}")
    yield job
    node.run(f"rm {flag}")
