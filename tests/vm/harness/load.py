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
    `longest_outage` is the longest of the `outage` blocks, and `rereads` counts the late reads.
    """

    def __init__(self, client, server, path, export, sizes, names, lock, reread_after):
        self.client, self.server = client, server
        self.path, self.export, self.sizes = path, export, sizes
        self.names, self.lock, self.reread_after = names, lock, reread_after
        self.control = f"/run/load-{id(self):x}"
        self.longest_outage = 0

    def __enter__(self):
        self.job = self.client.start(load.run, self.path, self.sizes, self.names, self.lock,
                                     self.reread_after, self.control)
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
    def state_released(self):
        """During the block no operation on names is in progress, and no lock is held."""
        flags = [load.Renamer.held_flag] * self.names + [load.Locker.held_flag] * self.lock
        self.client.run(f"touch {self.control}/hold")
        for flag in flags:
            self._await_control(flag)
        yield
        self.client.run(f"cd {self.control}; rm hold {' '.join(flags)}")

    def __exit__(self, failure, *_):
        if failure:
            return
        self.client.run(f"touch {self.control}/stop")
        workers = self.job.wait()
        self.client.run(f"rm -r {self.control}")
        self.rounds = sum(worker["rounds"] for worker in workers)
        self.rereads = sum(worker["rereads"] for worker in workers)
        self.stall = max(worker["stall"] for worker in workers)
        self.errors = [error for worker in workers for error in worker["errors"]]
        self.mismatches = (sum(worker["mismatches"] for worker in workers)
                           + self.server.run(load.count_wrong_blocks, self.export, workers))
