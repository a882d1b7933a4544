# SPDX-License-Identifier: GPL-2.0
"""NFSv4.0 COMPOUNDs (RFC 7530). I/O uses the anonymous stateid, and so needs no OPEN."""

import itertools
from typing import Callable, NamedTuple

from .nfs3 import Failed
from .rpc import Call, Movable, Results
from .xdr import hyper, opaque, words

GETFH, PUTFH, PUTROOTFH, READ, READLINK, WRITE = 10, 22, 24, 25, 27, 38
ISDIR = 21
UNSTABLE = 0
ANONYMOUS = bytes(16)
PAGE_SIZE = 4096
# What comes before the data in a READ result: operation, status, end of file, length.
READ_HEADING = 16


class Operation(NamedTuple):
    code: int
    arguments: list = []
    decode: Callable | None = None


def compound(*operations, minor_version=0):
    """Its result lists the values of the operations that have one, up to the first `Failed`."""
    def decode(results):
        values = []
        overall, _, count = results.word(), results.opaque(), results.word()
        for operation in operations[:count]:
            assert results.word() == operation.code
            if status := results.word():
                values.append(Failed(status))
            elif operation.decode:
                values.append(operation.decode(results))
        assert values[-1:] == [Failed(overall)] if overall else count == len(operations)
        return values

    arguments = [part for operation in operations
                 for part in (words(operation.code), *operation.arguments)]
    return Call(4, 1, [opaque(b""), words(minor_version, len(operations)), *arguments], decode)


def putrootfh():
    return Operation(PUTROOTFH)


def putfh(handle):
    return Operation(PUTFH, [opaque(handle)])


def getfh():
    return Operation(GETFH, [], Results.opaque)


def readlink():
    return Operation(READLINK, [], Results.movable)


def read(count, offset=0):
    def data(results):
        results.flag()
        return results.movable()
    return Operation(READ, [ANONYMOUS, hyper(offset), words(count)], data)


def page_filling(pages, pad, between=0):
    """A READ length, `pad` short of a word, after which the next READ's data starts a page.

    The nfsd of Linux 6.12 returns wrong data, over TCP too, for a later READ of a COMPOUND that
    starts anywhere else. `between` is the size of other results between the two.
    """
    return pages * PAGE_SIZE - between - READ_HEADING - pad


def consecutive_reads(data, *counts):
    """READs of one stretch after another of a file that holds `data`, and what they must return."""
    offsets = list(itertools.accumulate(counts, initial=0))
    return ([read(count, offset) for count, offset in zip(counts, offsets)],
            [data[offset:offset + count] for count, offset in zip(counts, offsets)])


def write(data, offset=0):
    def count(results):
        written = results.word()
        results.take(12)
        return written
    return Operation(WRITE, [ANONYMOUS, hyper(offset), words(UNSTABLE), Movable(data)], count)
