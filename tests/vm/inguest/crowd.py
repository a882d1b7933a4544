# SPDX-License-Identifier: GPL-2.0
"""Work for many connections at once."""

import mmap
import os
import time
from concurrent.futures import ThreadPoolExecutor

from .held import pause
from .transfers import content

MIB = 1 << 20


def _each(function, items):
    with ThreadPoolExecutor(len(items)) as threads:
        return list(threads.map(function, items))


def statfs(paths, calls):
    """So many calls on each mount at once."""
    _each(os.statvfs, paths * calls)


def statfs_after_pause(flag, paths, calls):
    """Returns the clock's time when the last call had ended."""
    mounts = [os.open(path, os.O_PATH) for path in paths]
    pause(flag)
    statfs(mounts, calls)
    return time.time()


def write_after_pause(flag, paths, calls):
    """Each file gets so many WRITEs of 1 MiB at once, all alike. Returns the bytes written."""
    files = [os.open(path, os.O_WRONLY | os.O_CREAT | os.O_DIRECT) for path in paths]
    block = mmap.mmap(-1, MIB)
    block[:] = content(0, MIB)
    pause(flag)
    return sum(_each(lambda fd: os.pwritev(fd, [block] * calls, 0), files))


def count_right_blocks(paths):
    """After `write_after_pause`."""
    block, count = content(0, MIB), 0
    for path in paths:
        with open(path, "rb") as file:
            count += sum(found == block for found in iter(lambda: file.read(MIB), b""))
    return count


def read_at_once(path, calls):
    """Returns whether so many READs of 1 MiB, made at once, gave the file's content."""
    data = mmap.mmap(-1, calls * MIB)
    os.preadv(os.open(path, os.O_RDONLY | os.O_DIRECT), [data], 0)
    return data[:] == content(0, MIB) * calls


def create(path, blocks):
    with open(path, "wb") as file:
        file.write(content(0, MIB) * blocks)
