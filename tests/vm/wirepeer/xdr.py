# SPDX-License-Identifier: GPL-2.0
"""The little of XDR (RFC 4506) that the peer needs."""

import struct


def words(*values):
    return struct.pack(f">{len(values)}I", *values)


def hyper(value):
    return struct.pack(">Q", value)


def pad(data):
    return bytes(-len(data) % 4)


def opaque(data):
    return words(len(data)) + data + pad(data)


class Reader:
    """Decodes a stream, and fails on anything short, left over or badly padded."""

    def __init__(self, stream):
        self.stream = stream
        self.position = 0

    def take(self, length):
        start, self.position = self.position, self.position + length
        assert self.position <= len(self.stream), f"{length} bytes at {start} are past the end"
        return self.stream[start:self.position]

    def word(self):
        return int.from_bytes(self.take(4), "big")

    def hyper(self):
        return int.from_bytes(self.take(8), "big")

    def flag(self):
        value = self.word()
        assert value in (0, 1), f"{value} is not a boolean"
        return bool(value)

    def opaque(self):
        data = self.take(self.word())
        assert self.take(len(pad(data))) == pad(data), "the pad is not zero"
        return data

    def rest(self):
        return self.take(len(self.stream) - self.position)

    def finish(self):
        assert self.rest() == b"", "bytes are left over"
