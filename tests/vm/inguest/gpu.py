# SPDX-License-Identifier: GPL-2.0
"""Direct I/O between a file and the memory of tests/fakegpu, as GPUDirect Storage does it."""

import errno
import mmap
import os

from .transfers import GUARD, content

MEMORY = 16 << 20
SHADOW = b"\x5a"


class Buffer:
    """`shadow` is for system calls to be given, and for nothing to read or write."""

    def __init__(self, base, size):
        self.device, self.base, self.size = os.open("/dev/fakegpu", os.O_RDWR), base, size
        self.shadow = memoryview(mmap.mmap(self.device, MEMORY))[base:base + size]
        self.shadow[:] = SHADOW * size

    def store(self, data):
        os.pwrite(self.device, data, self.base)

    def load(self, extra=0):
        return os.pread(self.device, self.size + extra, self.base)


def _outcome(operation, *arguments):
    try:
        return operation(*arguments)
    except OSError as error:
        return errno.errorcode[error.errno]


def _open(path):
    return os.open(path, os.O_RDWR | os.O_CREAT | os.O_DIRECT)


def write(path, offset, size, base=0):
    """Returns the count, or the error's name."""
    buffer = Buffer(base, size)
    buffer.store(content(offset, size))
    return _outcome(os.pwrite, _open(path), buffer.shadow, offset)


def read(path, offset, size, base=0):
    """Returns "whole", the error's name, or what is wrong."""
    buffer = Buffer(base, size)
    buffer.store(GUARD * (size + 1))
    count = _outcome(os.preadv, _open(path), [buffer.shadow], offset)
    if bytes(buffer.shadow) != SHADOW * size:
        return "copied by the CPU"
    if count != size:
        return count
    return "whole" if buffer.load(1) == content(offset, size) + GUARD else "wrong data"


def write_and_read_back(path, pieces, stop=None):
    """Once, or until the file `stop` exists. Returns the problems and the number of rounds."""
    problems, rounds = [], 0
    while not rounds or stop and not os.path.exists(stop):
        for offset, size, base in pieces:
            results = write(path, offset, size, base), read(path, offset, size, base)
            if results != (size, "whole"):
                problems.append(f"{size} bytes at {offset}: {results}")
        rounds += 1
    return problems, rounds


def write_mixture(path):
    return _outcome(os.pwritev, _open(path), [Buffer(0, 4096).shadow, mmap.mmap(-1, 4096)], 0)
