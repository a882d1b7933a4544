# SPDX-License-Identifier: GPL-2.0
"""The peer as an NFSv3 server: a relay to the real one, whose replies a test can bend.

Nothing runs in the background. Connections are accepted and calls are taken
in only while the test waits in one of these methods.
"""

import itertools
import time
from dataclasses import dataclass, field

from . import nfs3, wire
from .engine import PATIENCE, Connection
from .wire import Message, Terms
from .xdr import pad

RECEIVES = 40
PROCEDURE_OFFSET = 20


@dataclass(eq=False)
class Request:
    """A call as it arrived. `size` is that of the Send, and `stream` the reassembled RPC call."""

    connection: Connection
    message: Message
    size: int
    stream: bytes = field(repr=False)

    @property
    def xid(self):
        return self.message.xid

    @property
    def procedure(self):
        return int.from_bytes(self.stream[PROCEDURE_OFFSET:PROCEDURE_OFFSET + 4], "big")

    def repeats(self, other):
        """Whether this is the same call as `other`, if perhaps under a new XID."""
        return self.stream[4:] == other.stream[4:]


def _reassemble(connection, message):
    stream = message.inline
    for position, entries in itertools.groupby(message.reads, key=lambda entry: entry[0]):
        assert position % 4 == 0 and position <= len(stream), f"Read chunk at position {position}"
        assert position or message.kind == wire.NOMSG, "a position-zero chunk in RDMA_MSG"
        data = b"".join(connection.read(segment) for _, segment in entries)
        stream = stream[:position] + data + pad(data) + stream[position:]
    assert int.from_bytes(stream[:4], "big") == message.xid, "the two headers' XIDs differ"
    return stream


class Responder:
    """`private_data` and `grant` may be changed at any time. `requests` lists every call so far."""

    def __init__(self, engine, address):
        self.engine = engine
        self.port = engine.listen(address)
        self.private_data = Terms(4096, 4096).encode()
        self.grant = 32
        self.connections = []
        self.requests = []
        self.unanswered = []
        self.most_unanswered = 0

    @property
    def terms(self):
        return Terms.decode(self.private_data)

    def client_terms(self, connection):
        return Terms.decode(connection.private_data)

    def _pending(self):
        return [each for each in self.connections if each.received and not each.ended]

    def poll(self, seconds):
        """The next call, or None if none comes in time."""
        deadline = time.monotonic() + seconds
        while self.engine.wait(lambda: self.engine.requests or self._pending(),
                               deadline - time.monotonic()):
            if pending := self._pending():
                return self._take_call(pending[0])
            self.accept()
        return None

    def accept(self, receives=RECEIVES):
        """Accept the next connect request, and return its connection."""
        self.engine.expect(lambda: self.engine.requests, "a connect request")
        self.connections.append(self.engine.requests.popleft())
        self.connections[-1].accept(self.terms.receive_size, receives, self.private_data)
        return self.connections[-1]

    def _take_call(self, connection):
        data, _ = connection.receive()
        message = Message.decode(data)
        assert message.version == 1 and message.kind != wire.ERROR and message.credits > 0, message
        request = Request(connection, message, len(data), _reassemble(connection, message))
        self.unanswered = [other for other in self.unanswered if other.connection is connection]
        assert request.xid not in [other.xid for other in self.unanswered], "that XID is in use"
        self.requests.append(request)
        self.unanswered.append(request)
        in_flight = len(self.unanswered) + len(connection.received)
        self.most_unanswered = max(self.most_unanswered, in_flight)
        return request

    def next_call(self):
        request = self.poll(PATIENCE)
        assert request, f"waited {PATIENCE} s for a call"
        return request

    def stays_silent(self, seconds=0.4):
        return self.poll(seconds) is None

    def hold(self, procedure):
        """Serve other calls until one of `procedure` comes, and return it unanswered."""
        deadline = time.monotonic() + PATIENCE
        while (request := self.next_call()).procedure != procedure:
            assert time.monotonic() < deadline, f"waited {PATIENCE} s for procedure {procedure}"
            self.answer(request)
        return request

    def serve(self, done, answer=None):
        """Answer every call until `done()`."""
        seconds = 3 * PATIENCE
        deadline = time.monotonic() + seconds
        while not done():
            assert time.monotonic() < deadline, f"the client was not done in {seconds} s"
            if request := self.poll(0.01):
                (answer or self.answer)(request)

    def true_reply(self, request):
        return self.engine.forward(request.stream)

    def _push(self, request, chunk, data):
        echo = wire.filled(chunk, len(data))
        for segment in echo:
            if segment.length:
                request.connection.write(segment, data[:segment.length])
            data = data[segment.length:]
        return echo

    def prepare(self, request, stream=None, use_reply_chunk=True):
        """Fill the call's chunks from `stream`, or from the true reply. Returns what to send."""
        offer, reply = request.message, Message(request.xid, credits=self.grant)
        reply.inline = stream or self.true_reply(request)
        if offer.writes:
            [chunk] = offer.writes
            reply.inline, data = nfs3.reduce_reply(request.procedure, reply.inline)
            reply.writes = [self._push(request, chunk, data)]
        if offer.reply and use_reply_chunk:
            reply.reply = self._push(request, offer.reply, reply.inline)
            reply.kind, reply.inline = wire.NOMSG, b""
        elif offer.reply:
            reply.reply = wire.filled(offer.reply, 0)
        threshold = min(self.terms.send_size, self.client_terms(request.connection).receive_size)
        assert len(reply.encode()) <= threshold, "the client offered too little room for the reply"
        return reply

    def send(self, request, message, invalidate=None):
        """Send `message`, whatever it is, and count `request` as answered."""
        request.connection.send(message.encode(), invalidate)
        if request in self.unanswered:
            self.unanswered.remove(request)

    def answer(self, request, stream=None):
        self.send(request, self.prepare(request, stream))

    def answer_resent(self, *requests):
        """These calls come again, under their XIDs and on one new connection. Answer them."""
        resent = [self.hold(request.procedure) for request in requests]
        assert {request.xid for request in resent} == {request.xid for request in requests}
        assert {request.connection for request in resent} == {self.connections[-1]}
        assert self.connections[-1] is not requests[0].connection
        for request in resent:
            self.answer(request)

    def refuse(self, request, *error):
        self.send(request, Message(request.xid, wire.ERROR, error=error, credits=self.grant))
