# SPDX-License-Identifier: GPL-2.0
"""Our client with a scripted server: replies that are broken, or that answer no call."""

from dataclasses import replace

import pytest

from wirepeer import nfs3, wire
from wirepeer.files import pattern
from wirepeer.mount import digest
from wirepeer.reading import assert_working, make_directory_entries, start_reads
from wirepeer.wire import ERR_CHUNK, MSG, NOMSG, Message
from wirepeer.witness import eventually
from wirepeer.xdr import words

pytest_plugins = ["wirepeer.fixtures"]
pytestmark = pytest.mark.cluster(pairings=["ours/ours"], ours="client", spread=1)

# The smallest READ that takes a Write chunk at the relay's threshold.
READ_SIZE = 4096
# A header that returns one Write segment; the RPC reply's XID and direction follow.
READ_HEADER = wire.SMALLEST_HEADER + 24
# Fewer than the Receives that the client keeps posted for callbacks and strays.
BURST = 8


@pytest.mark.cluster(spread=2)
def test_oversized_inline_reply_is_cured_by_a_reply_chunk(cluster, witness, relay, peer_mount,
                                                          peer_files):
    mount, overruns = peer_mount(), []
    too_long = relay.client_terms(relay.connections[0]).receive_size + 8192

    def answer(request):
        """A server whose MKDIR reply is too long, and goes inline if it has nowhere else to go."""
        stream = relay.true_reply(request)
        if request.procedure != nfs3.MKDIR:
            relay.answer(request, stream)
        elif request.message.reply:
            relay.answer(request, stream.ljust(too_long, b"\0"))
        else:
            relay.send(request, wire.Message(request.xid, inline=stream.ljust(too_long, b"\0")))
            overruns.append(request)

    assert mount.run("mkdir made", answer) == "" and peer_files.exists("made")
    assert len(overruns) == 1 and overruns[0].connection.ended
    assert len(relay.connections) == 2
    witness.expect(cluster.client, "lost", "LOC_QP_OP_ERR", operation="receive")
    assert_working(mount, peer_files)


def test_unknown_and_duplicate_replies_are_ignored(relay, peer_mount, peer_files):
    relay.grant = 1
    mount = peer_mount()
    job, expected = start_reads(mount, peer_files, 3)
    first = relay.hold(nfs3.READ)
    duplicate = relay.prepare(first)
    relay.send(first, duplicate)

    second = relay.hold(nfs3.READ)
    stranger = nfs3.null()
    unknown = wire.Message(stranger.xid, credits=1, inline=relay.engine.forward(stranger.whole()))
    unknown_error = wire.Message(stranger.xid, wire.ERROR, error=(ERR_CHUNK,), credits=1)
    for stray in duplicate, unknown, unknown_error:
        second.connection.send(stray.encode())
        assert relay.stays_silent(), f"a credit was freed by {stray}"
    relay.answer(second)
    assert mount.finish(job) == expected
    assert len(relay.connections) == 1


def overstated(chunk):
    return [*chunk[:-1], chunk[-1]._replace(length=chunk[-1].length + 4)]


def test_write_chunk_returned_longer_than_offered(cluster, witness, relay, peer_mount, peer_files):
    mount = peer_mount()
    job, expected = start_reads(mount, peer_files, 1)
    read = relay.hold(nfs3.READ)
    relay.send(read, replace(relay.prepare(read), writes=[overstated(read.message.writes[0])]))
    relay.answer_resent(read)
    witness.expect(cluster.client, "lost", "BAD_REPLY", procedure="READ")
    assert mount.finish(job) == expected


def test_reply_chunk_returned_longer_than_offered(cluster, witness, relay, peer_mount, peer_files):
    mount = peer_mount()
    names = make_directory_entries(peer_files, 5)
    job = mount.start("ls")
    listing = relay.hold(nfs3.READDIRPLUS)
    relay.send(listing, replace(relay.prepare(listing), reply=overstated(listing.message.reply)))
    relay.answer_resent(listing)
    witness.expect(cluster.client, "lost", "BAD_REPLY", procedure="READDIRPLUS")
    assert mount.finish(job).split() == names


def test_messages_that_are_discarded_in_silence(relay, peer_mount, peer_files):
    mount = peer_mount()
    job, expected = start_reads(mount, peer_files, 1)
    read = relay.hold(nfs3.READ)
    reply, refusal = relay.prepare(read), Message(read.xid, wire.ERROR, error=(ERR_CHUNK,)).encode()
    strays = [*(reply.encode()[:length] for length in range(wire.SMALLEST_HEADER)),
              *(refusal[:length] for length in range(16, len(refusal))),
              *(replace(reply, version=version).encode() for version in (0, 2, 0xffffffff)),
              replace(reply, kind=wire.MSGP).encode(),
              replace(reply, kind=wire.DONE).encode(),
              Message(read.xid, wire.ERROR, error=(77,)).encode()]
    for count, stray in enumerate(strays, 1):
        read.connection.send(stray)
        if count % BURST == 0 or count == len(strays):
            assert eventually(lambda: mount.stats().bad_replies == count)
    assert relay.stays_silent() and not job.done()
    relay.send(read, reply)
    assert mount.finish(job) == expected
    assert len(relay.connections) == 1


@pytest.fixture
def assert_each_ends_the_connection(cluster, witness, relay, peer_mount, peer_files):
    """Each case spoils the reply to one READ, which must be sent again on a new connection."""
    def check(cases):
        witness.tune(cluster.client, max_backoff_ms=100)
        mount, data = peer_mount(), pattern(len(cases) * READ_SIZE)
        peer_files.create("file", data)
        job = mount.start(f"dd if=file iflag=direct bs={READ_SIZE} count={len(cases)} status=none"
                          " | sha256sum")
        for name, spoil in cases.items():
            read = relay.hold(nfs3.READ)
            spoilt = spoil(relay.prepare(read))
            read.connection.send(spoilt.encode() if isinstance(spoilt, Message) else spoilt)
            assert read.connection.await_end(), name
            witness.expect(cluster.client, "lost", "BAD_REPLY", procedure="READ")
            read.connection.close()
            relay.answer_resent(read)
        assert mount.finish(job) == digest(data)
        assert mount.stats().bad_replies == len(cases) == len(relay.connections) - 1
    return check


def with_lists(*lists):
    return lambda reply: words(reply.xid, 1, 1, MSG, *lists) + reply.encode()[28:]


def with_segments(*changes):
    """Returns the Write chunk with a segment for each dictionary of changes to the true one."""
    return lambda reply: replace(reply, writes=[[reply.writes[0][0]._replace(**change)
                                                 for change in changes]])


def cut_at(length):
    return lambda reply: reply.encode()[:length]


def test_malformed_reply_headers_end_the_connection(assert_each_ends_the_connection):
    assert_each_ends_the_connection({
        "type 5": lambda reply: replace(reply, kind=5),
        "Write list flag of 2": with_lists(0, 2, 1),
        "Write segments whose size wraps": with_lists(0, 1, 0x10000001),
        "2^32 - 1 Write segments": with_lists(0, 1, 0xffffffff),
        "cut in a segment": cut_at(READ_HEADER - 13),
        "no RPC reply": cut_at(READ_HEADER),
        "a length that is not whole words": lambda reply: reply.encode() + b"\0",
        "XID mismatch":
            lambda reply: replace(reply, inline=words(reply.xid ^ 1) + reply.inline[4:]),
        "neither call nor reply":
            lambda reply: replace(reply, inline=words(reply.xid, 2) + reply.inline[8:]),
    })


def test_chunks_that_were_not_offered_end_the_connection(assert_each_ends_the_connection):
    assert_each_ends_the_connection({
        "overlapping Read chunks": lambda reply: replace(
            reply, reads=wire.at(8, reply.writes[0]) + wire.at(12, reply.writes[0])),
        "a second Write chunk": lambda reply: replace(reply, writes=[*reply.writes, []]),
        "another handle": with_segments({"handle": wire.UNUSED_HANDLE}),
        "another offset": with_segments({"offset": 2 ** 64 - 1}),
        "a segment too many": with_segments({}, {"length": 4}),
        "a hole": with_segments({"length": 4}, {"length": 4}),
        "lengths whose sum wraps": with_segments({}, {"length": 1 << 31}, {"length": 1 << 31}),
        "RDMA_NOMSG with no Reply chunk": lambda reply: replace(reply, kind=NOMSG),
        "a Reply chunk": lambda reply: replace(reply, kind=NOMSG, reply=reply.writes[0]),
        "too much beside the Write chunk": lambda reply: reply.encode() + bytes(3000),
    })


@pytest.mark.full
@pytest.mark.timeout(900, func_only=True)
def test_reply_cut_at_every_length_ends_the_connection(assert_each_ends_the_connection):
    assert_each_ends_the_connection({f"cut at {length}": cut_at(length)
                                     for length in range(wire.SMALLEST_HEADER, READ_HEADER + 8)})


def test_reply_cut_in_its_rpc_header_is_left_to_sunrpc(relay, peer_mount, peer_files):
    mount = peer_mount()
    job, expected = start_reads(mount, peer_files, 1)
    read = relay.hold(nfs3.READ)
    relay.send(read, Message(read.xid, inline=relay.true_reply(read)[:8]))
    again = relay.hold(nfs3.READ)
    assert again.repeats(read) and again.connection is read.connection
    relay.answer(again)
    assert mount.finish(job) == expected


def test_reply_chunk_that_was_never_written(cluster, witness, relay, peer_mount, peer_files):
    mount = peer_mount()
    names = make_directory_entries(peer_files, 5)
    job = mount.start("ls")
    listing = relay.hold(nfs3.READDIRPLUS)
    relay.send(listing, Message(listing.xid, NOMSG, reply=wire.filled(listing.message.reply, 1000)))
    relay.answer_resent(listing)
    witness.expect(cluster.client, "lost", "BAD_REPLY", procedure="READDIRPLUS")
    assert mount.finish(job).split() == names
