# SPDX-License-Identifier: GPL-2.0
"""Verified I/O that runs on a client while a test does something to the connection."""

import time
from contextlib import contextmanager

from inguest import load

from .machine import GuestError

SIZES = (1021, 4096, 65536, 1048576)


class VerifiedLoad:
    """A context manager. I/O is flowing when the block starts, and has flowed again after it.

    Afterwards `errors` lists the failed system calls, `mismatches` counts wrong blocks read by
    the client or stored on the server, and `stall` is the slowest round in seconds.
    `longest_outage` is the longest of the `outage` blocks.
    """

    def __init__(self, client, server, path, export, sizes, names):
        self.client, self.server = client, server
        self.path, self.export, self.sizes, self.names = path, export, sizes, names
        self.control = f"/run/load-{id(self):x}"
        self.longest_outage = 0

    def __enter__(self):
        self.job = self.client.start(load.run, self.path, self.sizes, self.names, self.control)
        self._await_control("flowing", "exited")
        if "exited" in self.client.run(f"ls {self.control}").split():
            raise GuestError(f"the load ended before it began: {self.job.wait()}")
        return self

    def _await_control(self, *names):
        self.client.run(load.await_control, self.control, names, timeout=60)

    def await_progress(self):
        """Return the seconds that it takes every thread to begin and finish one more round."""
        return self.client.call(load.await_progress, self.control)

    @contextmanager
    def outage(self):
        """During the block the test itself keeps I/O from flowing."""
        began = time.monotonic()
        yield
        self.longest_outage = max(self.longest_outage, time.monotonic() - began)

    @contextmanager
    def names_held(self):
        """No operation on names is in progress during the block."""
        self.client.run(f"touch {self.control}/hold")
        self._await_control("held")
        yield
        self.client.run(f"rm {self.control}/hold {self.control}/held")

    def __exit__(self, failure, *_):
        if failure:
            return
        self.client.run(f"touch {self.control}/stop")
        workers = self.job.wait()
        self.client.run(f"rm -r {self.control}")
        self.rounds = sum(worker["rounds"] for worker in workers)
        self.stall = max(worker["stall"] for worker in workers)
        self.errors = [error for worker in workers for error in worker["errors"]]
        self.mismatches = (sum(worker["mismatches"] for worker in workers)
                           + self.server.run(load.count_wrong_blocks, self.export, workers))
