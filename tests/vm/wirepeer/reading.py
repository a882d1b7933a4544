# SPDX-License-Identifier: GPL-2.0
"""Work for a relayed mount, whose calls a test can hold and whose result it can check."""

from . import nfs3
from .files import pattern
from .mount import IO_SIZE, digest


def start_reads(mount, files, count):
    """Have the client want `count` READs at once. Returns the job, and what it must print."""
    data = pattern(count * IO_SIZE)
    files.create("file", data)
    job = mount.start(f"dd if=file iflag=direct bs={len(data)} count=1 status=none | sha256sum")
    return job, digest(data)


def hold_reads(relay, count):
    return [relay.hold(nfs3.READ) for _ in range(count)]


def assert_working(mount, files):
    data = pattern(5000)
    files.create("still-working", data)
    assert mount.run("sha256sum < still-working") == digest(data)


def make_directory_entries(files, count):
    names = [f"{number:03}-{'x' * 60}" for number in range(count)]
    for name in names:
        files.create(name)
    return names
