# SPDX-License-Identifier: GPL-2.0
"""The server's threads, for the cases that need all of them stuck."""

from harness.server import NFSD_THREADS


def await_frozen_threads(server):
    """Return once every nfsd thread waits for the frozen export."""
    server.await_true("[ $(grep -ls percpu_rwsem_wait /proc/[0-9]*/wchan | wc -l)"
                      f" = {NFSD_THREADS} ]")
