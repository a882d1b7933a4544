# SPDX-License-Identifier: GPL-2.0
"""RPC calls and replies (RFC 5531) whose bulk data can travel apart from them."""

import itertools
import random

from .xdr import Reader, opaque, pad, words

CALL, REPLY = 0, 1
NFS_PROGRAM, CALLBACK_PROGRAM = 100003, 0x40000000
AUTH_NONE = words(0, 0)
AUTH_SYS_ROOT = words(1) + opaque(words(0) + opaque(b"peer") + words(0, 0, 0))

# The server's reply cache outlives a test run, so XIDs must not repeat from one to the next.
_xids = itertools.count(random.SystemRandom().getrandbits(31))


class Movable(bytes):
    """An opaque argument that may go in a Read chunk."""


class Call:
    """An NFS call. `decode` turns the `Results` of its reply into a value."""

    def __init__(self, version, procedure, arguments, decode):
        self.xid = next(_xids)
        header = words(self.xid, CALL, 2, NFS_PROGRAM, version, procedure)
        self.parts = [header, AUTH_SYS_ROOT, AUTH_NONE, *arguments]
        self.decode = decode

    def whole(self):
        return b"".join(opaque(part) if isinstance(part, Movable) else part for part in self.parts)

    def reduced(self):
        """The call without its movable items, and those items as (position, data) pairs."""
        stream, items, removed = b"", [], 0
        for part in self.parts:
            if isinstance(part, Movable):
                stream += words(len(part))
                items.append((len(stream) + removed, part))
                removed += len(part) + len(pad(part))
            else:
                stream += part
        return stream, items

    def result(self, stream, placed=()):
        """Decode a reply. `placed` has each Write chunk's contents, or None for an empty chunk."""
        results = Results(stream, placed)
        assert results.accepted_xid() == self.xid
        value = self.decode(results)
        results.finish()
        assert not any(results.placed), "a Write chunk was filled with no result to match"
        return value


def null_callback():
    call = Call(1, 0, [], lambda results: None)
    call.parts = [words(call.xid, CALL, 2, CALLBACK_PROGRAM, 1, 0), AUTH_NONE, AUTH_NONE]
    return call


def accepted_reply(xid):
    """The header of a successful reply."""
    return words(xid, REPLY, 0) + AUTH_NONE + words(0)


class Results(Reader):
    def __init__(self, stream, placed=()):
        super().__init__(stream)
        self.placed = list(placed)

    def accepted_xid(self):
        xid = self.word()
        assert (self.word(), self.word()) == (REPLY, 0), "not an accepted RPC reply"
        self.word()
        self.opaque()
        status = self.word()
        assert status == 0, f"RPC accept status {status}"
        return xid

    def movable(self):
        """The next result that may come by Write chunk (RFC 8267, 6.4.1)."""
        data = self.placed.pop(0) if self.placed else None
        if data is None:
            return self.opaque()
        assert self.word() == len(data), "the inline length is not that of the Write chunk"
        return data
