# SPDX-License-Identifier: GPL-2.0
"""A test's files on the server, made and checked over TCP: by no code that is under test."""

import random

from . import nfs3, nfs4

LARGEST_IO = 1 << 20


def pattern(length, seed=0):
    """Bytes in which no shift or swap goes unnoticed."""
    return random.Random(f"{length} {seed}").randbytes(length)


def differences(found, expected):
    """None if they are equal, or else a description short enough to read."""
    if not isinstance(found, bytes):
        return f"{found!r} in place of data"
    if found == expected:
        return None
    first = next((i for i, (a, b) in enumerate(zip(found, expected)) if a != b), "the end")
    return f"{len(found)} bytes for {len(expected)}, first differing at {first}"


class Files:
    """A new directory in the export. `engine` runs in the server's guest."""

    def __init__(self, engine):
        self.engine = engine
        [root] = self._ask(nfs4.compound(nfs4.putrootfh(), nfs4.getfh()))
        self.name = f"peer-{random.SystemRandom().getrandbits(48):x}"
        self.directory = self._succeed(nfs3.mkdir(root, self.name))

    def _ask(self, call):
        return call.result(self.engine.forward(call.whole()))

    def _succeed(self, call):
        result = self._ask(call)
        assert not isinstance(result, nfs3.Failed), result
        return result

    def create(self, name, contents=b""):
        file = self._succeed(nfs3.create(self.directory, name))
        if contents:
            assert self._succeed(nfs3.write(file, contents)) == len(contents)
        return file

    def symlink(self, name, target):
        return self._succeed(nfs3.symlink(self.directory, name, target))

    def exists(self, name):
        return self._ask(nfs3.lookup(self.directory, name)) != nfs3.Failed(nfs3.NOENT)

    def find(self, name):
        return self._succeed(nfs3.lookup(self.directory, name))

    def contents(self, file):
        return self._succeed(nfs3.read(file, LARGEST_IO))

    def target(self, link):
        return self._succeed(nfs3.readlink(link))
