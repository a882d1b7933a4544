# SPDX-License-Identifier: GPL-2.0
"""NFSv3 calls (RFC 1813). A call's result is its useful value, or a `Failed` status."""

from typing import NamedTuple

from .rpc import Call, Movable, Results, accepted_reply
from .xdr import hyper, opaque, words

NULL, LOOKUP, READLINK, READ, WRITE, CREATE, MKDIR, SYMLINK = 0, 3, 5, 6, 7, 8, 9, 10
REMOVE, READDIR, READDIRPLUS = 12, 16, 17
PERM, NOENT, ISDIR, JUKEBOX = 1, 2, 21, 10008
UNSTABLE, GUARDED = 0, 1
ATTRIBUTES_SIZE, PRE_OP_SIZE = 84, 24
# RPC header, status, attributes, count, end of file, length.
READ_REPLY_OVERHEAD = 24 + 4 + 4 + ATTRIBUTES_SIZE + 12
MODE_ONLY = words(1, 0o777, 0, 0, 0, 0, 0)


class Failed(NamedTuple):
    status: int


def _skip_optional(results, size=ATTRIBUTES_SIZE):
    if results.flag():
        results.take(size)


def _skip_change(results):
    _skip_optional(results, PRE_OP_SIZE)
    _skip_optional(results)


def _call(procedure, arguments, decode_success):
    def decode(results):
        if status := results.word():
            results.rest()
            return Failed(status)
        return decode_success(results)
    return Call(3, procedure, arguments, decode)


def _new_handle(results):
    assert results.flag()
    handle = results.opaque()
    _skip_optional(results)
    _skip_change(results)
    return handle


def null():
    return Call(3, NULL, [], lambda results: None)


def lookup(directory, name):
    def handle(results):
        found = results.opaque()
        _skip_optional(results)
        _skip_optional(results)
        return found
    return _call(LOOKUP, [opaque(directory), opaque(name.encode())], handle)


def readlink(link):
    def target(results):
        _skip_optional(results)
        return results.movable()
    return _call(READLINK, [opaque(link)], target)


def read(file, count, offset=0):
    def data(results):
        _skip_optional(results)
        counted, _, contents = results.word(), results.flag(), results.movable()
        assert counted == len(contents)
        return contents
    return _call(READ, [opaque(file), hyper(offset), words(count)], data)


def write(file, data, offset=0):
    def count(results):
        _skip_change(results)
        written = results.word()
        results.take(12)
        return written
    arguments = [opaque(file), hyper(offset), words(len(data), UNSTABLE), Movable(data)]
    return _call(WRITE, arguments, count)


def readdir(directory, count):
    def names(results):
        _skip_optional(results)
        results.take(8)
        found = []
        while results.flag():
            results.take(8)
            found.append(results.opaque().decode())
            results.take(8)
        assert results.flag(), "the listing is not complete"
        return found
    return _call(READDIR, [opaque(directory), hyper(0), bytes(8), words(count)], names)


def create(directory, name):
    arguments = [opaque(directory), opaque(name.encode()), words(GUARDED), MODE_ONLY]
    return _call(CREATE, arguments, _new_handle)


def mkdir(directory, name):
    return _call(MKDIR, [opaque(directory), opaque(name.encode()), MODE_ONLY], _new_handle)


def symlink(directory, name, target):
    arguments = [opaque(directory), opaque(name.encode()), MODE_ONLY, Movable(target)]
    return _call(SYMLINK, arguments, _new_handle)


def remove(directory, name):
    return _call(REMOVE, [opaque(directory), opaque(name.encode())], _skip_change)


def failed_read(xid, status):
    return accepted_reply(xid) + words(status, 0)


def _at_attributes(reply):
    """A READ or READLINK reply, decoded as far as its attributes, or None if it failed."""
    results = Results(reply)
    results.accepted_xid()
    return None if results.word() else results


def without_attributes(reply):
    """A successful READ or READLINK reply, less the attributes that a server may leave out."""
    results = _at_attributes(reply)
    head = reply[:results.position]
    assert results.flag(), "there were no attributes to leave out"
    results.take(ATTRIBUTES_SIZE)
    return head + words(0) + results.rest()


def reduce_reply(procedure, reply):
    """Split a reply into what stays in the stream and what belongs in a Write chunk."""
    if procedure not in (READ, READLINK) or not (results := _at_attributes(reply)):
        return reply, b""
    _skip_optional(results)
    results.take(8 if procedure == READ else 0)
    return reply[:results.position + 4], results.opaque()
