# SPDX-License-Identifier: GPL-2.0
"""Files and locks that are held across a pause, which the host ends by removing `flag`."""

import errno
import fcntl
import mmap
import os
import time

from .transfers import content


def pause(flag):
    open(flag, "x").close()
    while os.path.exists(flag):
        time.sleep(0.1)


def keep_open(flag, path):
    with open(path):
        pause(flag)


def keep_locked(flag, path, start, length):
    with open(path, "r+") as file:
        fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB, length, start)
        pause(flag)


def can_lock(path, start, length):
    with open(path, "r+") as file:
        try:
            fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB, length, start)
        except BlockingIOError:
            return False
    return True


def write_after_pause(flag, path, size):
    """Returns the number of bytes written, or the name of the error."""
    fd = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_DIRECT)
    buffer = mmap.mmap(-1, size)
    buffer[:] = content(0, size)
    pause(flag)
    try:
        return os.pwrite(fd, buffer, 0)
    except OSError as error:
        return {512: "ERESTARTSYS", **errno.errorcode}[error.errno]


def read_after_pause(flag, path, size, uid):
    """Returns whether one direct read by this user gave the file's content."""
    os.seteuid(uid)
    fd = os.open(path, os.O_RDONLY | os.O_DIRECT)
    os.seteuid(0)
    buffer = mmap.mmap(-1, size)
    pause(flag)
    # NFS reads with the credential that opened the file.
    return os.preadv(fd, [buffer], 0) == size and buffer[:] == content(0, size)


def write_old_then_new(flag, path, size):
    """Fills one block with "o", and once that is acknowledged, with "n"."""
    fd = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_DIRECT | os.O_SYNC)
    buffer = mmap.mmap(-1, size)
    pause(flag)
    for letter in b"o", b"n":
        buffer[:] = letter * size
        os.pwrite(fd, buffer, 0)


def write_under_lock_after_pause(flag, path):
    """Fails if the lock has been lost meanwhile."""
    with open(path, "r+") as file:
        fcntl.lockf(file, fcntl.LOCK_EX)
        pause(flag)
        os.pwrite(file.fileno(), b"holder", 0)
        os.fsync(file)


def read_under_lock_after_pause(flag, path):
    """The same for a reader. Opening with O_DIRECT would decline a delegation."""
    with open(path) as file:
        fcntl.lockf(file, fcntl.LOCK_SH)
        pause(flag)
        fcntl.fcntl(file, fcntl.F_SETFL, os.O_DIRECT)
        os.preadv(file.fileno(), [mmap.mmap(-1, mmap.PAGESIZE)], 0)
