# SPDX-License-Identifier: GPL-2.0
"""Our server with a scripted client: broken headers, and the duplicate reply cache."""

from dataclasses import replace

import pytest

from wirepeer import nfs3, nfs4, wire
from wirepeer.files import pattern
from wirepeer.rpc import accepted_reply
from wirepeer.wire import DONE, ERR_CHUNK, ERR_VERS, ERROR, MSG, MSGP, NOMSG, Message, at
from wirepeer.xdr import words

pytest_plugins = ["wirepeer.fixtures"]
pytestmark = pytest.mark.cluster(pairings=["ours/ours"], ours="server", spread=1)


def assert_each_refused(client, xid, cases):
    """Each case, a message or its bytes, draws ERR_CHUNK and leaves the connection usable."""
    for name, case in cases.items():
        client.send(case.encode() if isinstance(case, Message) else case)
        assert client.receive(xid, about=name).error == (ERR_CHUNK,), name
    client.assert_usable()


def test_unknown_version_draws_err_vers_with_the_range(connect_peer):
    client = connect_peer()
    for version in 0, 2, 0xffffffff:
        call = nfs3.null()
        reply = client.exchange(call, replace(client.inline(call), version=version))
        assert reply.error == (ERR_VERS, 1, 1)
        assert reply.message.version == version, "RFC 8166, 4.5"
    client.assert_usable()


def test_unknown_types_draw_err_chunk(connect_peer):
    client, call = connect_peer(), nfs3.null()
    assert_each_refused(client, call.xid, {
        "RDMA_MSGP": words(call.xid, 1, 1, MSGP, 4, 1024, 0, 0, 0) + call.whole(),
        "type 5": replace(client.inline(call), kind=5),
        "type -1": replace(client.inline(call), kind=0xffffffff),
    })


def test_malformed_lists_draw_err_chunk(connect_peer):
    client, call = connect_peer(), nfs3.null()
    fixed, segment, rpc = words(call.xid, 1, 1, MSG), client.sink(64)[0].encode(), call.whole()
    assert_each_refused(client, call.xid, {
        "Read list flag of 2": fixed + words(2, len(rpc)) + segment + words(0, 0, 0) + rpc,
        "Write list flag of 2": fixed + words(0, 2, 1) + segment + words(0, 0) + rpc,
        "Reply chunk flag of 2": fixed + words(0, 0, 2, 1) + segment + rpc,
        "more Write segments than were sent": fixed + words(0, 1, 9) + segment + words(0, 0) + rpc,
        "Write segments whose size wraps":
            fixed + words(0, 1, 0x10000001) + segment + words(0, 0) + rpc,
        "2^32 - 1 Reply segments": fixed + words(0, 0, 1, 0xffffffff) + segment + rpc,
        "RDMA_NOMSG with no chunk": Message(call.xid, NOMSG),
        "RDMA_NOMSG with no position-zero chunk":
            Message(call.xid, NOMSG, at(4, client.source(rpc[4:]))),
        "RDMA_MSG with no call": Message(call.xid),
        "RDMA_MSG with half a call's first words": Message(call.xid, inline=rpc[:7]),
        "RDMA_MSG with a position-zero chunk": Message(call.xid, reads=at(0, client.source(rpc))),
        "position-zero chunk of 4 GiB":
            Message(call.xid, NOMSG, at(0, [client.source(rpc)[0]._replace(length=0xffffffff)])),
        "a reply in a position-zero chunk":
            client.long(Message(call.xid, inline=accepted_reply(call.xid))),
    })


def test_truncated_lists_draw_err_chunk(connect_peer):
    client, call = connect_peer(), nfs3.null()
    header = Message(call.xid, reads=at(40, client.source(b"data")), writes=[client.sink(8, 8)],
                     reply=client.sink(8)).encode()
    assert_each_refused(client, call.xid, {f"cut at {length}": header[:length]
                                           for length in range(wire.SMALLEST_HEADER, len(header))})


def test_bad_read_chunks_draw_err_chunk(connect_peer, peer_files):
    client, file, data = connect_peer(), peer_files.create("file"), pattern(400)
    call = nfs4.compound(nfs4.putfh(file), nfs4.write(data), nfs4.write(data, 400))
    stream, [(first, _), (second, _)] = call.reduced()
    one, other = client.source(data), client.source(data)
    huge = one[0]._replace(length=0x80000000)

    def message(*chunks):
        return Message(call.xid, reads=sum(chunks, []), inline=stream)

    assert_each_refused(client, call.xid, {
        "unaligned position": message(at(first + 2, one), at(second, other)),
        "first position past the end": message(at(len(stream) + 4, one)),
        "second position past the end": message(at(first, one), at(second + 4, other)),
        "position near 2^32": message(at(0xfffffffc, one)),
        "overlap": message(at(first, one), at(first + 4, other)),
        "overlap by a word": message(at(first, one), at(first + len(data) - 4, other)),
        "overlap, in falling order": message(at(first + 4, other), at(first, one)),
        "longer than any call": message(at(first, [huge])),
        "lengths whose sum wraps": message(at(first, [huge, huge, *one]), at(second, other)),
        "past the end of the position-zero chunk": client.long(message(at(len(stream) + 4, one))),
    })
    assert peer_files.contents(file) == b""

    assert client.exchange(call, message(at(first, one), at(second, other))).result == [400, 400]
    assert peer_files.contents(file) == data + data


def test_xid_mismatch_draws_err_chunk(connect_peer, peer_files):
    client = connect_peer()
    create = nfs3.create(peer_files.directory, "never")
    message = replace(client.inline(create), xid=nfs3.null().xid)
    assert_each_refused(client, message.xid, {"inline": message, "long": client.long(message)})
    assert not peer_files.exists("never")


@pytest.mark.parametrize("kind", ["done", "error", "reply", "short"])
def test_messages_that_are_dropped_in_silence(connect_peer, kind):
    client, call = connect_peer(), nfs3.null()
    messages = {
        "done": [words(call.xid, 1, 1, DONE), replace(client.inline(call), kind=DONE).encode()],
        "error": [Message(call.xid, ERROR, error=error).encode()
                  for error in [(ERR_CHUNK,), (ERR_VERS, 1, 1)]],
        "reply": [Message(call.xid, inline=accepted_reply(call.xid)).encode()],
        # A short message is not even looked at, so its version draws no ERR_VERS.
        "short": [replace(client.inline(call), version=version).encode()[:length]
                  for length in range(wire.SMALLEST_HEADER) for version in (1, 2)],
    }[kind]
    credits = client.call(nfs3.null()).message.credits

    # Twice the grant, so that a server which kept those Receives would run out.
    for sent in range(max(2 * credits, len(messages))):
        client.send(messages[sent % len(messages)])
        if sent % 8 == 7:
            client.assert_usable()
    assert client.stays_silent()
    client.assert_usable()


@pytest.mark.cluster(spread=2)
def test_reply_cache_matches_after_a_reconnect(connect_peer, peer_files):
    peer_files.create("doomed")
    remove = nfs3.remove(peer_files.directory, "doomed")
    before = connect_peer()
    original = before.call(remove)
    assert original.result is None and not peer_files.exists("doomed")

    # While the old connection is open, the new one cannot get its port.
    after = connect_peer()
    before.connection.close()
    assert after.connection.source_port != before.connection.source_port
    assert after.call(remove).message.inline == original.message.inline
    assert after.call(nfs3.remove(peer_files.directory, "doomed")).result == nfs3.Failed(nfs3.NOENT)


def test_duplicate_of_a_running_call_gets_the_same_reply(cluster, connect_peer, peer_files):
    """A later call overtakes both. Run twice, the guarded CREATE would fail."""
    client, create = connect_peer(), nfs3.create(peer_files.directory, "once")
    with cluster.server.trace("svcrdma_park") as parked, cluster.server.frozen():
        client.post([create])
        cluster.server.await_frozen_call()
        client.post([create])
        cluster.server.await_true("grep -q svcrdma_park /sys/kernel/tracing/trace")
        client.assert_usable()
    assert len(parked) == 1
    assert client.results([create]) == client.results([create]) == [peer_files.find("once")]


def test_connection_is_closed_when_nfsd_drops_a_call(cluster, witness, connect_peer, peer_files):
    """nfsd cannot defer a large call, so it drops one that it cannot authorise in time."""
    client, file = connect_peer(), peer_files.create("file")
    call = nfs3.write(file, bytes(50_000))
    mountd = cluster.server.run("pidof rpc.mountd").strip()
    cluster.server.run(f"kill -STOP {mountd}; echo 1 > /proc/net/rpc/auth.unix.ip/flush")
    client.send(client.chunked(call).encode())
    client.connection.await_end()
    cluster.server.run(f"kill -CONT {mountd}")
    assert not client.connection.received
    witness.expect(cluster.server, "lost", "SERVICE_CLOSED", calls="1")
    assert peer_files.contents(file) == b""
