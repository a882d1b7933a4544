# SPDX-License-Identifier: GPL-2.0
"""RPC-over-RDMA version 1 headers (RFC 8166) and connection private data.

Written from the specification, apart from the modules' codec, so that a
mistake in one shows against the other.
"""

import struct
from dataclasses import dataclass, field
from typing import NamedTuple

from .xdr import Reader, hyper, words

MSG, NOMSG, MSGP, DONE, ERROR = range(5)
ERR_VERS, ERR_CHUNK = 1, 2
SMALLEST_HEADER = 28
UNUSED_HANDLE = 0x7fffff00
PRIVATE_DATA = struct.Struct(">IBBBB")
PRIVATE_MAGIC = 0xf6ab0e18
# What our own client sends after that: a format, a version, a name, a generation and its key.
LINEAGE_NAME = b"script-peer"
LINEAGE = b"\x9dLIN\x02" + LINEAGE_NAME + bytes(16)
GREETING_MAGIC = 0x9d475254


class Terms(NamedTuple):
    """What one side says of itself when connecting. The defaults hold if it says nothing."""

    send_size: int = 1024
    receive_size: int = 1024
    remote_invalidation: bool = False

    def encode(self):
        return PRIVATE_DATA.pack(PRIVATE_MAGIC, 1, self.remote_invalidation,
                                 self.send_size // 1024 - 1, self.receive_size // 1024 - 1)

    @classmethod
    def decode(cls, data):
        data = data.ljust(PRIVATE_DATA.size, b"\0")
        magic, version, flags, send, receive = PRIVATE_DATA.unpack_from(data)
        if (magic, version) != (PRIVATE_MAGIC, 1):
            return cls()
        return cls((send + 1) * 1024, (receive + 1) * 1024, bool(flags & 1))


class Segment(NamedTuple):
    handle: int
    length: int
    offset: int

    def encode(self):
        return words(self.handle, self.length) + hyper(self.offset)

    @classmethod
    def decode(cls, reader):
        return cls(reader.word(), reader.word(), reader.hyper())


def trailer(proof, message):
    return words(proof >> 32, (proof + int.from_bytes(message[:4], "big")) % 2 ** 32)


def length_of(chunk):
    return sum(segment.length for segment in chunk)


def filled(chunk, length):
    """The chunk as a reply returns it, once `length` bytes have gone into it."""
    assert length <= length_of(chunk), f"{length} bytes do not fit in a chunk of {length_of(chunk)}"
    echo = []
    for segment in chunk:
        echo.append(segment._replace(length=min(length, segment.length)))
        length -= echo[-1].length
    return echo


def at(position, chunk):
    """The Read list entries that make `chunk` a Read chunk."""
    return [(position, segment) for segment in chunk]


def _encode_chunk(chunk):
    return words(1, len(chunk)) + b"".join(segment.encode() for segment in chunk)


def _decode_chunk(reader):
    return [Segment.decode(reader) for _ in range(reader.word())]


@dataclass
class Message:
    """One Send. A chunk is a list of segments; `reads` holds (position, segment) pairs."""

    xid: int
    kind: int = MSG
    reads: list = field(default_factory=list)
    writes: list = field(default_factory=list)
    reply: list | None = None
    inline: bytes = field(default=b"", repr=False)
    error: tuple = ()
    credits: int = 32
    version: int = 1

    def handles(self):
        chunks = [[segment for _, segment in self.reads], *self.writes, self.reply or []]
        return {segment.handle for chunk in chunks for segment in chunk}

    def encode(self):
        fixed = words(self.xid, self.version, self.credits, self.kind)
        if self.kind == ERROR:
            return fixed + words(*self.error)
        return b"".join([
            fixed,
            *(words(1, position) + segment.encode() for position, segment in self.reads), words(0),
            *(_encode_chunk(chunk) for chunk in self.writes), words(0),
            words(0) if self.reply is None else _encode_chunk(self.reply),
            self.inline])

    @classmethod
    def decode(cls, data):
        reader = Reader(data)
        message = cls(xid=reader.word(), version=reader.word(), credits=reader.word(),
                      kind=reader.word())
        assert message.kind in (MSG, NOMSG, ERROR), f"message type {message.kind} must not be sent"
        if message.kind == ERROR:
            code = reader.word()
            message.error = (code, reader.word(), reader.word()) if code == ERR_VERS else (code,)
        else:
            while reader.flag():
                message.reads.append((reader.word(), Segment.decode(reader)))
            while reader.flag():
                message.writes.append(_decode_chunk(reader))
            if reader.flag():
                message.reply = _decode_chunk(reader)
        if message.kind == MSG:
            message.inline = reader.rest()
        reader.finish()
        return message
