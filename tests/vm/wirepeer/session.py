# SPDX-License-Identifier: GPL-2.0
"""An NFSv4.1 session (RFC 8881) for the scripted client: just enough to be called back."""

import itertools
from typing import NamedTuple

from . import nfs4, rpc
from .nfs4 import Operation
from .wire import Message
from .xdr import Reader, opaque, words

OPEN, EXCHANGE_ID, CREATE_SESSION, SEQUENCE, RECLAIM_COMPLETE = 18, 42, 43, 53, 58
CB_RECALL, CB_SEQUENCE = 4, 11
CONN_BACK_CHAN, SHARE_READ, CLAIM_FH, DELEGATE_READ = 2, 1, 4, 1
# Padding; the largest call, reply and cached reply; operations; slots; no RDMA Read limit.
CHANNEL = words(0, 4096, 4096, 1024, 8, 1, 0)


class Recall(NamedTuple):
    xid: int
    sequence: int
    file: bytes


def _delegation_type(results):
    results.take(16 + 20 + 4)  # stateid, change information, flags
    results.take(4 * results.word())
    return Reader(results.rest()).word()


class Session:
    """Its backchannel is the client's own connection."""

    def __init__(self, client, name):
        self.client, self.sequence = client, itertools.count(1)
        exchange = [bytes(8), opaque(name.encode()), words(0, 0, 0)]
        [result] = self._ask(Operation(EXCHANGE_ID, exchange, Reader.rest))
        self.client_id, first_sequence = result[:8], result[8:12]
        create = [self.client_id, first_sequence, words(CONN_BACK_CHAN), CHANNEL, CHANNEL,
                  words(rpc.CALLBACK_PROGRAM, 1, 0)]
        [result] = self._ask(Operation(CREATE_SESSION, create, Reader.rest))
        self.id = result[:16]
        assert self._in_sequence(Operation(RECLAIM_COMPLETE, [words(0)])) == []

    def _ask(self, *operations):
        return self.client.call(nfs4.compound(*operations, minor_version=1)).result

    def _in_sequence(self, *operations):
        sequence = Operation(SEQUENCE, [self.id, words(next(self.sequence), 0, 0, 0)],
                             lambda results: results.take(36))
        return self._ask(sequence, *operations)[1:]

    def get_delegation(self, file):
        arguments = [words(0, SHARE_READ, 0), self.client_id, opaque(b"owner"), words(0, CLAIM_FH)]
        opening = Operation(OPEN, arguments, _delegation_type)
        assert self._in_sequence(nfs4.putfh(file), opening) == [DELEGATE_READ]

    def next_recall(self):
        message = Message.decode(self.client.connection.receive("a callback")[0])
        assert message.credits > 0 and not message.handles()
        call = Reader(message.inline)
        assert call.take(24) == words(message.xid, rpc.CALL, 2, rpc.CALLBACK_PROGRAM, 1, 1)
        assert call.take(16) == 2 * rpc.AUTH_NONE
        call.opaque()
        call.take(8)  # minor version, callback identifier
        assert call.take(24) == words(2, CB_SEQUENCE) + self.id
        sequence = call.word()
        call.take(16)  # slot, highest slot, caching, no referring calls
        assert call.word() == CB_RECALL
        call.take(20)  # stateid, truncation
        return Recall(message.xid, sequence, call.opaque())

    def reply(self, recall):
        results = (words(0) + opaque(b"") + words(2, CB_SEQUENCE, 0) + self.id
                   + words(recall.sequence, 0, 0, 0, CB_RECALL, 0))
        return Message(recall.xid, inline=rpc.accepted_reply(recall.xid) + results, credits=1)
