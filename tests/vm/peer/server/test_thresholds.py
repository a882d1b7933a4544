# SPDX-License-Identifier: GPL-2.0
"""Our server with a scripted client: what it makes of the private data, and the Reply chunk."""

import pytest

from wirepeer import nfs3, nfs4, wire
from wirepeer.files import differences, pattern
from wirepeer.wire import ERR_CHUNK, MSG, NOMSG, Terms

pytest_plugins = ["wirepeer.fixtures"]
pytestmark = pytest.mark.cluster(pairings=["ours/ours"], ours="server", spread=1)

LARGEST_RECEIVE = 20480
READ_OVERHEAD = wire.SMALLEST_HEADER + nfs3.READ_REPLY_OVERHEAD
ONE_SEGMENT_CHUNK = 20
WITH_INVALIDATION = Terms(4096, 4096, remote_invalidation=True)
FOREIGN_DATA = wire.PRIVATE_DATA.pack(0x12345678, 1, 1, 15, 15)
LATER_VERSION = wire.PRIVATE_DATA.pack(wire.PRIVATE_MAGIC, 2, 1, 15, 15)


def assert_reply_threshold(client, files, threshold):
    """A reply of exactly `threshold` bytes comes inline, and one a word longer does not."""
    fits = threshold - READ_OVERHEAD
    data = pattern(fits + 1)
    file = files.create("file", data)

    reply = client.call(nfs3.read(file, fits))
    assert (reply.message.kind, reply.size) == (MSG, threshold)
    assert not differences(reply.result, data[:fits])

    assert client.call(nfs3.read(file, fits + 1)).error == (ERR_CHUNK,)

    reply = client.call(nfs3.read(file, fits + 1), reply=client.sink(threshold))
    assert not differences(reply.result, data)
    assert reply.message.kind == NOMSG


def assert_call_threshold(client, files, threshold):
    """A call of exactly `threshold` bytes is received whole."""
    file = files.create("written")
    data = pattern(threshold - len(client.inline(nfs3.write(file, b"")).encode()))
    assert client.call(nfs3.write(file, data)).result == len(data)
    assert not differences(files.contents(file), data)


@pytest.mark.parametrize("private_data", [b"", FOREIGN_DATA, LATER_VERSION],
                         ids=["none", "foreign", "later-version"])
def test_thresholds_are_1k_without_usable_private_data(connect_peer, peer_files, private_data):
    client = connect_peer(private_data)
    assert_reply_threshold(client, peer_files, 1024)
    assert_call_threshold(client, peer_files, 1024)


@pytest.mark.parametrize("send_kib, receive_kib", [(3, 5), (7, 1), (1, 19), (256, 256)])
def test_odd_thresholds(connect_peer, peer_files, send_kib, receive_kib):
    client = connect_peer(Terms(send_kib * 1024, receive_kib * 1024))
    call_threshold = min(send_kib * 1024, LARGEST_RECEIVE)
    assert client.server_terms.receive_size == call_threshold
    assert client.server_terms.send_size >= min(receive_kib * 1024, LARGEST_RECEIVE)
    assert_call_threshold(client, peer_files, call_threshold)
    reply_threshold = min(receive_kib * 1024, client.server_terms.send_size)
    assert_reply_threshold(client, peer_files, reply_threshold)


def test_reply_that_fits_goes_inline_for_our_client_despite_a_reply_chunk(connect_peer, peer_files):
    client = connect_peer(wire.LINEAGE)
    fits = 1024 - READ_OVERHEAD - ONE_SEGMENT_CHUNK
    data = pattern(fits + 1)
    file = peer_files.create("file", data)

    offer = client.sink(4096)
    reply = client.call(nfs3.read(file, fits), reply=offer)
    assert not differences(reply.result, data[:fits])
    assert (reply.message.kind, reply.size) == (MSG, 1024)
    assert reply.message.reply == wire.filled(offer, 0)

    # Returning the chunk takes room too.
    reply = client.call(nfs3.read(file, fits + 1), reply=client.sink(4096))
    assert not differences(reply.result, data)
    assert reply.message.kind == NOMSG


def test_reply_chunk_must_hold_the_whole_reply(connect_peer, peer_files):
    client = connect_peer(b"")
    data = pattern(4001)
    file = peer_files.create("file", data)
    needed = nfs3.READ_REPLY_OVERHEAD + 4004
    for lengths in [(needed - 1,), (2000, needed - 2004), (0,), ()]:
        reply = client.call(nfs3.read(file, 4001), reply=client.sink(*lengths))
        assert reply.error == (ERR_CHUNK,), lengths
    reply = client.call(nfs3.read(file, 4001), reply=client.sink(needed))
    assert not differences(reply.result, data)


@pytest.mark.parametrize("version", [3, 4])
def test_reply_chunk_of_many_segments(connect_peer, peer_files, version):
    client = connect_peer()
    data = pattern(300_001)
    file = peer_files.create("file", data)
    compound = nfs4.compound(nfs4.putfh(file), nfs4.read(len(data)))
    call = nfs3.read(file, len(data)) if version == 3 else compound
    reply = client.call(call, reply=client.sink(1, 2, 1, 0, 61, *[1021] * 300))
    assert not differences(reply.result if version == 3 else reply.result[0], data)
    assert reply.message.kind == NOMSG and reply.message.reply[-1].length == 0


def test_reply_chunk_together_with_a_write_chunk(connect_peer, peer_files):
    client = connect_peer(b"")
    data = pattern(9000)
    file = peer_files.create("file", data)
    reads, pieces = nfs4.consecutive_reads(data, nfs4.page_filling(1, pad=3), 3999)
    call = nfs4.compound(nfs4.putfh(file), *reads, nfs4.getfh())
    reply = client.call(call, writes=[client.sink(5001)], reply=client.sink(100, 8000))
    assert reply.result == [*pieces, file]
    assert reply.message.kind == NOMSG


def calls_with_one_handle(client, file, data):
    """Yields the reply to, and the handle of, a call with each kind of chunk."""
    write = nfs3.write(file, data)
    chunk = client.source(data, invalidatable=True)
    stream, [(position, _)] = write.reduced()
    message = wire.Message(write.xid, reads=wire.at(position, chunk), inline=stream)
    reply = client.exchange(write, message)
    assert reply.result == len(data)
    yield reply, chunk.handle

    for role in "writes", "reply":
        chunk = client.sink(4096, 8192, invalidatable=True)
        offer = {role: [chunk] if role == "writes" else chunk}
        reply = client.call(nfs3.read(file, len(data)), **offer)
        assert not differences(reply.result, data)
        yield reply, chunk.handle


def test_no_remote_invalidation_unless_asked_for(connect_peer, peer_files):
    file = peer_files.create("file")
    for seed, terms in enumerate([b"", Terms(4096, 4096)]):
        replies = calls_with_one_handle(connect_peer(terms), file, pattern(8000, seed))
        assert [reply.invalidated for reply, _ in replies] == [None] * 3


def test_remote_invalidation_when_asked_for(connect_peer, peer_files):
    client = connect_peer(WITH_INVALIDATION)
    for reply, handle in calls_with_one_handle(client, peer_files.create("file"), pattern(8000)):
        assert reply.invalidated == handle
        assert client.call(nfs3.null()).invalidated is None


def test_remote_invalidation_takes_only_a_handle_of_that_call(connect_peer, peer_files):
    client = connect_peer(WITH_INVALIDATION)
    data = pattern(8 * 5000)
    file = peer_files.create("file", data)
    calls = {}
    for offset in range(0, len(data), 5000):
        call = nfs3.read(file, 5000, offset)
        message = client.inline(call, writes=[client.sink(5000)])
        calls[call.xid] = call, message, data[offset:offset + 5000]
    assert client.call(nfs3.null()).message.credits >= len(calls)

    for _, message, _ in calls.values():
        client.send(message.encode())
    while calls:
        call, message, expected = calls.pop(client.next_xid())
        reply = client.reply_to(call, message)
        assert not differences(reply.result, expected)
        assert {reply.invalidated} == message.handles()

    # With several handles the server may take any one, or none.
    first, second = client.sink(5000), client.sink(5000)
    reads, pieces = nfs4.consecutive_reads(data, nfs4.page_filling(1, pad=0), 200)
    reply = client.call(nfs4.compound(nfs4.putfh(file), *reads), writes=[first, second])
    assert reply.result == pieces
    assert reply.invalidated in (None, first.handle, second.handle)
