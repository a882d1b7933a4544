# SPDX-License-Identifier: GPL-2.0
"""Ends what a test has left running or mounted, without help from any other guest."""

import os
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

from .waiting import until

UNMOUNT_SECONDS = 10


def _parent(pid):
    return int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[1])


def _processes():
    return [int(name) for name in os.listdir("/proc") if name.isdigit()]


def end_jobs():
    """Each job leads a process group, and is a child of the agent, as this one is."""
    for pid in _processes():
        with suppress(OSError):
            if pid != os.getpid() and _parent(pid) == os.getppid():
                os.killpg(pid, signal.SIGKILL)


def _nfs_mounts():
    entries = map(str.split, Path("/proc/mounts").read_text().splitlines())
    return [path for _, path, kind, *_ in entries if kind in ("nfs", "nfs4")]


def _uses(pid, mount):
    """Reads only links: a look at the files themselves would wait for the server."""
    links = [f"/proc/{pid}/cwd", *Path(f"/proc/{pid}/fd").iterdir()]
    return any(Path(os.readlink(link)).is_relative_to(mount) for link in links)


def _force_off_once():
    for mount in reversed(_nfs_mounts()):
        for pid in _processes():
            with suppress(OSError):
                if _uses(pid, mount):
                    os.kill(pid, signal.SIGKILL)
        # NFSv4 takes its leave of the server, until that times out or the process is killed.
        with suppress(subprocess.TimeoutExpired):
            subprocess.run(["umount", "-f", "-i", "-c", mount], timeout=UNMOUNT_SECONDS)
    return not _nfs_mounts()


def force_off_mounts():
    until(_force_off_once, "the mounts did not come off")
