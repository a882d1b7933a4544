# SPDX-License-Identifier: GPL-2.0
"""Extended attributes. `sizes` maps names to sizes of content that any guest can recompute."""

import ctypes
import errno
import os
import signal

from .transfers import content


def store(path, sizes):
    for name, size in sizes.items():
        os.setxattr(path, name, content(name, size))


def fetch(path, name, room):
    """Unlike os.getxattr, make one call, with a buffer of the size given."""
    buffer = ctypes.create_string_buffer(room)
    length = ctypes.CDLL(None, use_errno=True).getxattr(path.encode(), name.encode(), buffer,
                                                        ctypes.c_size_t(room))
    if length < 0:
        raise OSError(ctypes.get_errno(), name)
    return buffer.raw[:length]


def find_wrong(path, sizes):
    return [name for name, size in sizes.items()
            if fetch(path, name, size) != content(name, size)]


def error_from_fetch(path, name, room):
    # A call that is resent for ever ends the job, and so the test.
    signal.alarm(20)
    try:
        fetch(path, name, room)
    except OSError as error:
        return errno.errorcode[error.errno]


def list_names(path):
    """In one call: 6.1's nfsd garbles the cookie that a second one needs, on any transport."""
    buffer = ctypes.create_string_buffer(65536)
    length = ctypes.CDLL(None, use_errno=True).listxattr(path.encode(), buffer,
                                                         ctypes.c_size_t(len(buffer)))
    if length < 0:
        raise OSError(ctypes.get_errno(), path)
    names = buffer.raw[:length].decode().split("\0")
    return sorted(name for name in names if name.startswith("user."))


def store_text(path, name, value):
    os.setxattr(path, name, value.encode())


def fetch_text(path, name):
    return os.getxattr(path, name).decode()


def remove(path, names):
    for name in names:
        os.removexattr(path, name)
