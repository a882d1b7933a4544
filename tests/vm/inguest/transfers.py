# SPDX-License-Identifier: GPL-2.0
"""Writes and reads of chosen sizes and alignments, with content that any guest can recompute.

A piece is [file offset, size, offset of the buffer within its page].
"""

import ctypes
import hashlib
import mmap
import os
import time

GUARD = b"\xa5"
LIBC = ctypes.CDLL(None)


def content(offset, size):
    return hashlib.shake_128(f"{offset} {size}".encode()).digest(size)


def evict(fd, length):
    """NFS can still hold a page just after fsync(), and then the advice to drop it is ignored."""
    resident = ctypes.create_string_buffer(-(-length // mmap.PAGESIZE))
    with mmap.mmap(fd, length) as pages:
        address = ctypes.c_void_p(ctypes.addressof(ctypes.c_char.from_buffer(pages)))
        while True:
            os.posix_fadvise(fd, 0, 0, os.POSIX_FADV_DONTNEED)
            assert LIBC.mincore(address, ctypes.c_size_t(length), resident) == 0
            if not any(resident.raw):
                return
            time.sleep(0.01)


def write_and_read_back(path, pieces, direct):
    """On the client. Returns a line for each piece that did not come back as it was written.

    Pieces ascend, so each ends the file when it is read: that keeps a buffered READ from being
    rounded up to whole pages.
    """
    fd = os.open(path, os.O_RDWR | os.O_CREAT | os.O_EXCL | (os.O_DIRECT if direct else 0))
    os.posix_fadvise(fd, 0, 0, os.POSIX_FADV_RANDOM)
    memory = memoryview(mmap.mmap(-1, max(size for _, size, _ in pieces) + 2 * mmap.PAGESIZE))
    problems = []
    for offset, size, skew in pieces:
        data, buffer = content(offset, size), memory[skew:skew + size]
        surroundings = memory[:skew + size + mmap.PAGESIZE]
        buffer[:] = data
        written = os.pwrite(fd, buffer, offset)
        if not direct:
            os.fsync(fd)
            evict(fd, offset + size)
        surroundings[:] = GUARD * len(surroundings)
        read = os.preadv(fd, [buffer], offset)
        where = f"{size} bytes at {offset}, buffer offset {skew}"
        if (written, read) != (size, size):
            problems.append(f"{where}: wrote {written}, read {read}")
        elif bytes(buffer) != data:
            problems.append(f"{where}: wrong data")
        elif bytes(surroundings) != GUARD * skew + data + GUARD * mmap.PAGESIZE:
            problems.append(f"{where}: memory outside the buffer changed")
    os.close(fd)
    return problems


def check_stored(path, pieces):
    """On the server. Returns a line for each piece, or hole between two, that is wrong."""
    problems = []
    with open(path, "rb") as file:
        for offset, size, _ in pieces:
            hole = offset - file.tell()
            if file.read(hole) != bytes(hole):
                problems.append(f"the hole before {offset} is not zero")
            if file.read(size) != content(offset, size):
                problems.append(f"{size} bytes at {offset}: wrong data")
        if file.read(1):
            problems.append("the file is too long")
    return problems
