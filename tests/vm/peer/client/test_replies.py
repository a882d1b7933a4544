# SPDX-License-Identifier: GPL-2.0
"""Our client with a scripted server, which relays NFSv3 to the real one and bends the replies."""

import signal
from dataclasses import replace

import pytest

from wirepeer import nfs3, wire
from wirepeer.files import differences, pattern
from wirepeer.mount import IO_SIZE, digest
from wirepeer.reading import assert_working, hold_reads, make_directory_entries, start_reads
from wirepeer.wire import ERR_CHUNK, ERR_VERS

pytest_plugins = ["wirepeer.fixtures"]
pytestmark = pytest.mark.cluster(pairings=["ours/ours"], ours="client", spread=1)

REPLY_MARGIN = 64 * 1024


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


@pytest.mark.parametrize("grant", [1, 0], ids=["one", "zero-counts-as-one"])
def test_grant_of_one_credit(relay, peer_mount, peer_files, grant):
    relay.grant = grant
    mount = peer_mount()
    job, expected = start_reads(mount, peer_files, 8)
    for _ in range(2):
        read = relay.hold(nfs3.READ)
        assert relay.stays_silent()
        relay.answer(read)
    assert mount.finish(job) == expected
    assert (relay.most_unanswered, len(relay.connections)) == (1, 1)


def test_huge_grant_is_cut_to_what_was_asked(relay, peer_mount, peer_files):
    relay.grant = 0xffffffff
    mount = peer_mount()
    assert_working(mount, peer_files)
    assert int(mount.status()["credits"]) == relay.requests[-1].message.credits < relay.grant


def test_killed_call_keeps_its_credit_until_its_reply(cluster, relay, peer_mount, peer_files):
    relay.grant = 1
    mount = peer_mount()
    job = mount.start("echo $$ > /run/doomed.pid; exec mkdir made")
    orphan = relay.hold(nfs3.MKDIR)
    cluster.client.run("kill -KILL $(cat /run/doomed.pid)")
    job.wait(check=False)
    assert job.status == -signal.SIGKILL

    job, expected = start_reads(mount, peer_files, 1)
    assert relay.stays_silent() and mount.status()["calls"] == "1"
    relay.answer(orphan)
    assert mount.finish(job) == expected
    assert mount.stats().bad_xids == 0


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


def test_one_call_until_the_first_grant(cluster, witness, relay, peer_mount, peer_files):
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
    witness.expect(cluster.client, "lost", "DISCONNECTED", calls="6")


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
    assert second.repeats(first) and wire.length_of(second.message.reply) >= REPLY_MARGIN
    return job, second


def test_err_chunk_is_retried_with_a_reply_chunk(relay, peer_mount, peer_files):
    mount = peer_mount()
    job, second = refuse_mkdir_once(relay, mount)
    relay.answer(second)
    assert mount.finish(job) == "" and peer_files.exists("made")


def test_second_err_chunk_fails_that_call_alone(cluster, relay, peer_mount, peer_files):
    mount = peer_mount()
    job, second = refuse_mkdir_once(relay, mount)
    relay.refuse(second, ERR_CHUNK)
    assert "Input/output error" in mount.finish(job) and not peer_files.exists("made")
    cluster.client.await_event("refused", cause="ERR_CHUNK", procedure="MKDIR")
    assert_working(mount, peer_files)


def test_err_vers_fails_that_call_alone(cluster, relay, peer_mount, peer_files):
    mount = peer_mount()
    reader, expected = start_reads(mount, peer_files, 1)
    bystander = relay.hold(nfs3.READ)
    job = mount.start("mkdir made 2>&1 || true")
    relay.refuse(relay.hold(nfs3.MKDIR), ERR_VERS, 2, 3)
    assert "Input/output error" in mount.finish(job) and not peer_files.exists("made")
    cluster.client.await_event("refused", cause="ERR_VERS", procedure="MKDIR")
    relay.answer(bystander)
    assert mount.finish(reader) == expected
    assert_working(mount, peer_files)
    assert len(relay.connections) == 1
