# SPDX-License-Identifier: GPL-2.0
"""For the scripted peer's witness. Every case pays for these, so none runs a program."""

import ctypes
import mmap
import os
import re

# More than goes inline, so that it takes a chunk each way.
BLOCK = 32768


def _read(path):
    with open(path) as file:
        return file.read()


def swap(path, value):
    """Set a parameter, and return its old value."""
    old = _read(path)
    with open(path, "w") as file:
        file.write(str(value))
    return old


def _system_call(name, *arguments):
    if getattr(ctypes.CDLL(None, use_errno=True), name)(*arguments):
        raise OSError(ctypes.get_errno(), f"{name}: {os.strerror(ctypes.get_errno())}")


def mount(source, path, options):
    os.makedirs(path, exist_ok=True)
    _system_call("mount", source.encode(), path.encode(), b"nfs", ctypes.c_ulong(0),
                 options.encode())


def unmount(path):
    _system_call("umount", path.encode())


def round_trip(path):
    """Whether a new block, written past the page cache, reads back the same."""
    written, read = mmap.mmap(-1, BLOCK), mmap.mmap(-1, BLOCK)
    written.write(os.urandom(BLOCK))
    fd = os.open(path, os.O_RDWR | os.O_CREAT | os.O_DIRECT)
    counts = os.pwritev(fd, [written], 0), os.preadv(fd, [read], 0)
    os.close(fd)
    return counts == (BLOCK, BLOCK) and written[:] == read[:]


def kernel_memory():
    """Bytes that are neither free, nor a process's, nor in a cache that the kernel can shrink."""
    kib = dict(re.findall(r"^(\w+): +(\d+) kB", _read("/proc/meminfo"), re.MULTILINE))
    others = "MemFree", "Active", "Inactive", "Unevictable", "SReclaimable"
    # MemFree leaves out each CPU's own list of free pages, which can be many megabytes.
    listed = sum(map(int, re.findall(r" count: +(\d+)", _read("/proc/zoneinfo"))))
    return (int(kib["MemTotal"]) - sum(int(kib[key]) for key in others)) * 1024 - (
        listed * mmap.PAGESIZE)


def has_kasan():
    return " kasan_report\n" in _read("/proc/kallsyms")
