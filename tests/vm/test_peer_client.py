# SPDX-License-Identifier: GPL-2.0
"""Our client with a scripted server, which relays NFSv3 to the real one and bends the replies."""

from dataclasses import replace

import pytest

from wirepeer import nfs3, wire
from wirepeer.files import differences, pattern
from wirepeer.mount import IO_SIZE, digest
from wirepeer.wire import ERR_CHUNK, ERR_VERS, Terms

pytest_plugins = ["wirepeer.fixtures"]
pytestmark = pytest.mark.cluster(pairings=["ours/ours"], ours="client", spread=1)

GENEROUS = 64 * 1024


def start_reads(mount, files, count):
    """Have the client want `count` READs at once. Returns the job, and what it must print."""
    data = pattern(count * IO_SIZE)
    files.create("file", data)
    job = mount.start(f"dd if=file iflag=direct bs={len(data)} count=1 status=none | sha256sum")
    return job, digest(data)


def hold_reads(relay, count):
    return [relay.hold(nfs3.READ) for _ in range(count)]


def assert_working(mount, files):
    data = pattern(5000)
    files.create("still-working", data)
    assert mount.run("sha256sum < still-working") == digest(data)


def make_directory_entries(files, count):
    names = [f"{number:03}-{'x' * 60}" for number in range(count)]
    for name in names:
        files.create(name)
    return names


def test_server_without_private_data(relay, peer_mount, peer_files):
    relay.private_data = b""
    mount, data = peer_mount(), pattern(IO_SIZE + 1)
    names = make_directory_entries(peer_files, 30)
    assert mount.run("ls").split() == names

    # The relay's Receives are 1 KiB, and it checks that each reply has the room it needs.
    peer_files.create("source", data)
    sizes = [*range(840, 920, 9), 1024, 3001, len(data)]
    mount.run(f"""for size in {' '.join(map(str, sizes))}; do
                      dd if=source of=copy-$size iflag=direct oflag=direct bs=$size count=1
                  done""")
    for size in sizes:
        copy = peer_files.contents(peer_files.find(f"copy-{size}"))
        assert not differences(copy, data[:size]), size
    assert any(request.message.reads for request in relay.requests)
    assert len(relay.connections) == 1


def test_grant_of_one_credit(relay, peer_mount, peer_files):
    relay.grant = 1
    mount = peer_mount()
    job, expected = start_reads(mount, peer_files, 8)
    for _ in range(2):
        read = relay.hold(nfs3.READ)
        assert relay.stays_silent()
        relay.answer(read)
    assert mount.finish(job) == expected
    assert (relay.most_unanswered, len(relay.connections)) == (1, 1)


def test_shrinking_grant(relay, peer_mount, peer_files):
    relay.grant = 8
    mount = peer_mount()
    job, expected = start_reads(mount, peer_files, 20)
    reads = hold_reads(relay, 8)
    assert relay.stays_silent()

    relay.grant = 2
    for read in reads[:6]:
        relay.answer(read)
    assert relay.stays_silent(), "two calls are still out, and two is the grant"
    relay.most_unanswered = 0
    relay.answer(reads[6])
    ninth = relay.hold(nfs3.READ)
    assert relay.stays_silent()

    relay.answer(reads[7])
    relay.answer(ninth)
    assert mount.finish(job) == expected
    assert (relay.most_unanswered, len(relay.connections)) == (2, 1)


def test_one_call_until_the_first_grant(relay, peer_mount, peer_files):
    """Shown on a second connection, when calls are waiting and an earlier grant could mislead."""
    mount = peer_mount()
    job, expected = start_reads(mount, peer_files, 6)
    reads = hold_reads(relay, 6)
    relay.connections[0].close()

    greeting = relay.next_call()
    assert relay.stays_silent()
    assert (greeting.connection, greeting.procedure) == (relay.connections[1], nfs3.NULL)
    relay.answer(greeting)
    resent = hold_reads(relay, 6)
    assert {read.xid for read in resent} == {read.xid for read in reads}
    for read in resent:
        relay.answer(read)
    assert mount.finish(job) == expected


def test_replies_out_of_order(relay, peer_mount, peer_files):
    mount = peer_mount()
    job, expected = start_reads(mount, peer_files, 8)
    reads = hold_reads(relay, 8)
    for index in 7, 2, 5, 0, 6, 3, 1, 4:
        relay.answer(reads[index])
    assert mount.finish(job) == expected
    assert len(relay.connections) == 1


@pytest.mark.parametrize("flags", ["", "iflag=direct"], ids=["buffered", "direct"])
def test_read_reply_without_attributes_does_not_shift_data(relay, peer_mount, peer_files, flags):
    mount, data, bare = peer_mount(), pattern(2 * IO_SIZE + 9001), []
    peer_files.create("file", data)

    def answer(request):
        stream = relay.true_reply(request)
        if request.procedure == nfs3.READ:
            stream = nfs3.without_attributes(stream)
            bare.append(request)
        relay.answer(request, stream)

    script = f"dd if=file {flags} bs={IO_SIZE} status=none | sha256sum"
    assert mount.run(script, answer) == digest(data)
    assert sum(bool(request.message.writes) for request in bare) >= 3


@pytest.mark.parametrize("returned", [True, False], ids=["chunk-returned-unused", "chunk-left-out"])
def test_inline_reply_although_a_reply_chunk_was_offered(relay, peer_mount, peer_files, returned):
    mount = peer_mount()
    names = make_directory_entries(peer_files, 5)
    job = mount.start("ls")
    listing = relay.hold(nfs3.READDIRPLUS)
    assert listing.message.reply
    reply = relay.prepare(listing, use_reply_chunk=False)
    relay.send(listing, reply if returned else replace(reply, reply=None))
    assert mount.finish(job).split() == names
    assert [request for request in relay.requests if request.repeats(listing)] == [listing]
    assert len(relay.connections) == 1


def refuse_mkdir_once(relay, mount):
    """Answer a MKDIR with ERR_CHUNK. Returns the job and the call that the client sends next."""
    job = mount.start("mkdir made 2>&1 || true")
    first = relay.hold(nfs3.MKDIR)
    assert first.message.reply is None
    relay.refuse(first, ERR_CHUNK)
    second = relay.hold(nfs3.MKDIR)
    assert second.repeats(first) and wire.length_of(second.message.reply) >= GENEROUS
    return job, second


def test_err_chunk_is_retried_with_a_reply_chunk(relay, peer_mount, peer_files):
    mount = peer_mount()
    job, second = refuse_mkdir_once(relay, mount)
    relay.answer(second)
    assert mount.finish(job) == "" and peer_files.exists("made")


def test_second_err_chunk_fails_that_call_alone(relay, peer_mount, peer_files):
    mount = peer_mount()
    job, second = refuse_mkdir_once(relay, mount)
    relay.refuse(second, ERR_CHUNK)
    assert "Input/output error" in mount.finish(job) and not peer_files.exists("made")
    assert_working(mount, peer_files)


def test_err_vers_fails_that_call_alone(relay, peer_mount, peer_files):
    mount = peer_mount()
    reader, expected = start_reads(mount, peer_files, 1)
    bystander = relay.hold(nfs3.READ)
    job = mount.start("mkdir made 2>&1 || true")
    relay.refuse(relay.hold(nfs3.MKDIR), ERR_VERS, 2, 3)
    assert "Input/output error" in mount.finish(job) and not peer_files.exists("made")
    relay.answer(bystander)
    assert mount.finish(reader) == expected
    assert_working(mount, peer_files)
    assert len(relay.connections) == 1


@pytest.mark.cluster(spread=2)
def test_oversized_inline_reply_is_cured_by_a_reply_chunk(relay, peer_mount, peer_files):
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


def test_messages_that_are_discarded_in_silence(relay, peer_mount, peer_files):
    mount = peer_mount()
    job, expected = start_reads(mount, peer_files, 1)
    read = relay.hold(nfs3.READ)
    reply = relay.prepare(read)
    for stray in (reply.encode()[:wire.SMALLEST_HEADER - 4],
                  replace(reply, version=2).encode(),
                  replace(reply, kind=wire.MSGP).encode(),
                  replace(reply, kind=wire.DONE).encode(),
                  wire.Message(read.xid, wire.ERROR).encode(),
                  wire.Message(read.xid, wire.ERROR, error=(77,)).encode()):
        read.connection.send(stray)
    assert relay.stays_silent() and not job.done()
    relay.send(read, reply)
    assert mount.finish(job) == expected
    assert len(relay.connections) == 1


def test_callback_with_a_chunk_draws_err_chunk(relay, peer_mount, peer_files):
    """It has the XID of a call in flight, which must not take it for its reply."""
    mount = peer_mount()
    job, expected = start_reads(mount, peer_files, 1)
    read, callback = relay.hold(nfs3.READ), nfs3.null()
    stream = read.stream[:4] + callback.whole()[4:]
    read.connection.send(wire.Message(read.xid, reply=[wire.Segment(1, 4096, 0)],
                                      inline=stream).encode())
    refusal = wire.Message.decode(read.connection.receive()[0])
    assert (refusal.xid, refusal.version, refusal.error) == (read.xid, 1, (ERR_CHUNK,))
    relay.answer(read)
    assert mount.finish(job) == expected
    assert len(relay.connections) == 1


def assert_resent_on_a_new_connection(relay, requests):
    resent = [relay.hold(request.procedure) for request in requests]
    assert {request.xid for request in resent} == {request.xid for request in requests}
    assert {request.connection for request in resent} == set(relay.connections[1:])
    assert len(relay.connections) == 2
    for request in resent:
        relay.answer(request)


def overstated(chunk):
    return [*chunk[:-1], chunk[-1]._replace(length=chunk[-1].length + 4)]


def test_write_chunk_returned_longer_than_offered(relay, peer_mount, peer_files):
    mount = peer_mount()
    job, expected = start_reads(mount, peer_files, 1)
    read = relay.hold(nfs3.READ)
    relay.send(read, replace(relay.prepare(read), writes=[overstated(read.message.writes[0])]))
    assert_resent_on_a_new_connection(relay, [read])
    assert mount.finish(job) == expected


def test_reply_chunk_returned_longer_than_offered(relay, peer_mount, peer_files):
    mount = peer_mount()
    names = make_directory_entries(peer_files, 5)
    job = mount.start("ls")
    listing = relay.hold(nfs3.READDIRPLUS)
    relay.send(listing, replace(relay.prepare(listing), reply=overstated(listing.message.reply)))
    assert_resent_on_a_new_connection(relay, [listing])
    assert mount.finish(job).split() == names


def test_invalidation_of_the_right_handle_and_then_of_another_call(relay, peer_mount, peer_files):
    relay.private_data = Terms(4096, 4096, remote_invalidation=True).encode()
    mount = peer_mount()
    assert relay.client_terms(relay.connections[0]).remote_invalidation
    job, expected = start_reads(mount, peer_files, 3)
    honest, culprit, victim = hold_reads(relay, 3)

    relay.send(honest, relay.prepare(honest), invalidate=honest.message.writes[0][0].handle)
    assert relay.stays_silent() and not honest.connection.ended

    relay.send(culprit, relay.prepare(culprit), invalidate=victim.message.writes[0][0].handle)
    assert_resent_on_a_new_connection(relay, [culprit, victim])
    assert mount.finish(job) == expected
