# SPDX-License-Identifier: GPL-2.0
"""The peer as a client. It holds every reply to the rules that bind all replies."""

from dataclasses import dataclass

from . import nfs3, wire
from .wire import Message, Segment, Terms

RECEIVES = 16
UNTOUCHED = b"\xa5"
GAP = 7


class Chunk(list):
    """Segments of the given lengths, over one handle.

    They lie in memory backwards and apart, so that a server which runs one
    segment into the next reads or spoils a gap.
    """

    def __init__(self, connection, lengths, contents, invalidatable):
        self.connection = connection
        self.size = GAP + sum(length + GAP for length in lengths)
        self.starts, start = [], self.size
        for length in lengths:
            start -= length + GAP
            self.starts.append(start)
        image = self._image(lengths, contents)
        self.buffer, self.handle, base = connection.expose(image, invalidatable)
        super().__init__(Segment(self.handle, length, base + start)
                         for length, start in zip(lengths, self.starts))

    def _image(self, lengths, contents):
        image, done = bytearray(UNTOUCHED * self.size), 0
        for start, length in zip(self.starts, lengths):
            piece = contents[done:done + length]
            image[start:start + len(piece)] = piece
            done += length
        return bytes(image)

    def collect(self, echo):
        """What the server put in the chunk, given how its reply returned it."""
        assert echo == wire.filled(self, wire.length_of(echo)), "not the offer, filled in order"
        memory, lengths = self.connection.dump(self.buffer), [segment.length for segment in echo]
        contents = b"".join(memory[start:start + length]
                            for start, length in zip(self.starts, lengths))
        overrun = memory != self._image(lengths, contents)
        assert not overrun, "the server wrote outside the lengths that it reported"
        return contents


@dataclass
class Reply:
    """`size` is that of the Send, and `value` the decoded result unless it was RDMA_ERROR."""

    message: Message
    size: int
    invalidated: int | None
    value: object = None

    @property
    def error(self):
        return self.message.error

    @property
    def result(self):
        assert not self.error, f"RDMA_ERROR {self.error} in place of a result"
        return self.value


class Requester:
    def __init__(self, engine, address, port, private_data, receives=RECEIVES, **options):
        self.terms = Terms.decode(private_data)
        self.connection = engine.dial(address, port, self.terms.receive_size, receives,
                                      private_data, **options)
        self.connection.await_established()
        self.server_terms = Terms.decode(self.connection.private_data)
        self.proof = None   # with which each message ends, as our client's do

    def source(self, data, lengths=None, invalidatable=False):
        """A chunk for the server to read `data` from."""
        assert lengths is None or sum(lengths) == len(data)
        return Chunk(self.connection, lengths or [len(data)], data,
                     invalidatable or self.terms.remote_invalidation)

    def sink(self, *lengths, invalidatable=False):
        """A chunk for the server to write to."""
        return Chunk(self.connection, lengths, b"", invalidatable or self.terms.remote_invalidation)

    def inline(self, call, **chunks):
        return Message(call.xid, inline=call.whole(), **chunks)

    def chunked(self, call, split=lambda length: [length], padded=False, **chunks):
        """Each movable argument goes in a Read chunk, whose segment lengths `split` gives."""
        stream, items = call.reduced()
        reads = []
        for position, data in items:
            data += bytes(-len(data) % 4 if padded else 0)
            reads += wire.at(position, self.source(data, split(len(data))))
        return Message(call.xid, reads=reads, inline=stream, **chunks)

    def long(self, message, split=lambda length: [length]):
        """`message` with its inline part moved to a position-zero Read chunk."""
        zero = wire.at(0, self.source(message.inline, split(len(message.inline))))
        return Message(message.xid, wire.NOMSG, zero + message.reads, message.writes, message.reply)

    def send(self, data):
        if self.proof is not None:
            data += wire.trailer(self.proof, data)
        assert len(data) <= self.server_terms.receive_size, "the test sent too much inline"
        self.connection.send(data)

    def next_xid(self):
        """Whose reply comes next, when several calls are out."""
        self.connection.expect(lambda: self.connection.received, "a reply")
        return Message.decode(self.connection.received[0][0]).xid

    def receive(self, xid, handles=(), about="a call"):
        data, invalidated = self.connection.receive(f"the reply to {about}")
        message = Message.decode(data)
        assert message.xid == xid, f"a reply to another call: {message}"
        assert message.credits > 0, "a grant of zero credits (RFC 8166, 3.3.1)"
        assert not message.reads, "a Read list in a reply (RFC 8166, 4.3.1)"
        assert message.version == 1 or message.error[:1] == (wire.ERR_VERS,)
        if invalidated:
            assert self.terms.remote_invalidation, "remote invalidation was not asked for"
            assert invalidated in handles, "the invalidated handle is not one of this call's"
        return Reply(message, len(data), invalidated)

    def reply_to(self, call, sent):
        """Receive the reply to `sent`, and put its result together from the Send and the chunks."""
        reply = self.receive(sent.xid, sent.handles())
        if reply.error:
            return reply
        message = reply.message
        assert len(message.writes) == len(sent.writes), "the Write list was not returned whole"
        placed = [offer.collect(echo) if offer or echo else None
                  for offer, echo in zip(sent.writes, message.writes)]
        assert (message.reply is None) == (sent.reply is None), "RFC 8166, 4.3.3"
        long_reply = sent.reply.collect(message.reply) if sent.reply else b""
        assert bool(long_reply) == (message.kind == wire.NOMSG)
        reply.value = call.result(long_reply or message.inline, placed)
        return reply

    def exchange(self, call, message):
        self.send(message.encode())
        return self.reply_to(call, message)

    def call(self, call, **chunks):
        """Send `call` inline, offering any `writes` and `reply` chunks."""
        return self.exchange(call, self.inline(call, **chunks))

    def post(self, calls):
        """Send calls inline, without waiting for their replies."""
        for call in calls:
            self.send(self.inline(call).encode())

    def results(self, calls):
        """The results of posted calls, in the order of the calls."""
        waiting, results = {call.xid: call for call in calls}, {}
        while waiting:
            call = waiting.pop(self.next_xid())
            results[call.xid] = self.reply_to(call, self.inline(call)).result
        return [results[call.xid] for call in calls]

    def assert_usable(self):
        assert self.call(nfs3.null()).result is None

    def stays_silent(self, seconds=0.3):
        connection = self.connection
        return not connection.engine.wait(lambda: connection.received or connection.ended, seconds)
