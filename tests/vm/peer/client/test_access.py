# SPDX-License-Identifier: GPL-2.0
"""Our client with a scripted server that misuses the keys that it was shown."""

from dataclasses import replace

import pytest

from wirepeer import nfs3
from wirepeer.engine import ConnectionEnded
from wirepeer.files import differences, pattern
from wirepeer.mount import IO_SIZE, digest
from wirepeer.reading import assert_working, hold_reads, start_reads
from wirepeer.wire import UNUSED_HANDLE, Terms

pytest_plugins = ["wirepeer.fixtures"]
pytestmark = pytest.mark.cluster(pairings=["ours/ours"], ours="client", spread=1)

WITH_INVALIDATION = Terms(4096, 4096, remote_invalidation=True).encode()
WRITE_REFUSED = "write: remote access error"
# Soft-RoCE raises no event for an access that it refuses, where hardware gives QP_ACCESS_ERR.
REFUSED_ACCESS = "FLUSHED"


def start_write(mount, files):
    """Returns the job, the file that it writes, and what that must then hold."""
    data = pattern(IO_SIZE)
    files.create("source", data)
    copy = files.create("copy")
    return mount.start(f"dd if=source of=copy oflag=direct bs={IO_SIZE}"), copy, data


def test_invalidation_of_the_right_handle_and_then_of_another_call(cluster, witness, relay,
                                                                   peer_mount, peer_files):
    relay.private_data = WITH_INVALIDATION
    mount = peer_mount()
    assert relay.client_terms(relay.connections[0]).remote_invalidation
    job, expected = start_reads(mount, peer_files, 3)
    honest, culprit, victim = hold_reads(relay, 3)

    relay.send(honest, relay.prepare(honest), invalidate=honest.message.writes[0][0].handle)
    assert relay.stays_silent() and not honest.connection.ended

    relay.send(culprit, relay.prepare(culprit), invalidate=victim.message.writes[0][0].handle)
    relay.answer_resent(culprit, victim)
    witness.expect(cluster.client, "lost", "BAD_INVALIDATION", xid=f"{culprit.xid:#010x}")
    assert mount.finish(job) == expected
    assert not relay.client_terms(relay.connections[-1]).remote_invalidation


def test_invalidation_by_a_reply_to_no_call(cluster, witness, relay, peer_mount, peer_files):
    relay.private_data = WITH_INVALIDATION
    mount = peer_mount()
    job, expected = start_reads(mount, peer_files, 1)
    read, unknown = relay.hold(nfs3.READ), nfs3.null().xid
    read.connection.send(replace(relay.prepare(read), xid=unknown).encode(),
                         invalidate=read.message.writes[0][0].handle)
    relay.answer_resent(read)
    witness.expect(cluster.client, "lost", "BAD_INVALIDATION", xid=f"{unknown:#010x}")
    assert mount.finish(job) == expected


def test_invalidation_of_a_key_that_does_not_exist(cluster, witness, relay, peer_mount, peer_files):
    relay.private_data = WITH_INVALIDATION
    mount = peer_mount()
    job, expected = start_reads(mount, peer_files, 1)
    read = relay.hold(nfs3.READ)
    relay.send(read, relay.prepare(read), invalidate=UNUSED_HANDLE)
    relay.answer_resent(read)
    witness.expect(cluster.client, "lost", "REM_INV_REQ_ERR", operation="receive")
    assert mount.finish(job) == expected


@pytest.mark.parametrize("remotely", [False, True], ids=["local", "remote"])
def test_rdma_write_after_the_reply(cluster, witness, relay, peer_mount, peer_files, remotely):
    """The chunk was the page cache, from which the file is then read again."""
    relay.private_data = WITH_INVALIDATION
    mount, data = peer_mount(), pattern(8192)
    peer_files.create("file", data)
    job = mount.start("sha256sum < file")
    read = relay.hold(nfs3.READ)
    [[segment]] = read.message.writes
    relay.send(read, relay.prepare(read), invalidate=segment.handle if remotely else None)
    assert mount.finish(job) == digest(data)

    read.connection.write(segment, bytes(100))
    assert read.connection.await_end() == WRITE_REFUSED
    witness.expect(cluster.client, "lost", REFUSED_ACCESS)
    assert mount.run("sha256sum < file") == digest(data)
    assert [request for request in relay.requests if request.procedure == nfs3.READ] == [read]


def test_rdma_read_after_the_reply(cluster, witness, relay, peer_mount, peer_files):
    mount = peer_mount()
    job, copy, data = start_write(mount, peer_files)
    write = relay.hold(nfs3.WRITE)
    relay.answer(write)
    mount.finish(job)

    [(_, segment)] = write.message.reads
    with pytest.raises(ConnectionEnded, match="read: remote access error"):
        write.connection.read(segment)
    witness.expect(cluster.client, "lost", REFUSED_ACCESS)
    assert not differences(peer_files.contents(copy), data)
    assert_working(mount, peer_files)


def test_rdma_write_past_the_end_of_a_chunk(cluster, witness, relay, peer_mount, peer_files):
    mount = peer_mount()
    job, expected = start_reads(mount, peer_files, 1)
    read = relay.hold(nfs3.READ)
    [[segment]] = read.message.writes
    read.connection.write(segment._replace(offset=segment.offset + segment.length - 1), bytes(2))
    assert read.connection.await_end() == WRITE_REFUSED
    relay.answer_resent(read)
    witness.expect(cluster.client, "lost", REFUSED_ACCESS, calls="1")
    assert mount.finish(job) == expected


def test_rdma_write_to_a_read_chunk(cluster, witness, relay, peer_mount, peer_files):
    mount = peer_mount()
    job, copy, data = start_write(mount, peer_files)
    write = relay.hold(nfs3.WRITE)
    [(_, segment)] = write.message.reads
    write.connection.write(segment, bytes(100))
    assert write.connection.await_end() == WRITE_REFUSED
    relay.answer_resent(write)
    witness.expect(cluster.client, "lost", REFUSED_ACCESS, calls="1")
    mount.finish(job)
    assert not differences(peer_files.contents(copy), data)
