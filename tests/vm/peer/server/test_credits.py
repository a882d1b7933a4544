# SPDX-License-Identifier: GPL-2.0
"""Our server with a scripted client that ignores its credits, or does not take its replies."""

from dataclasses import replace

import pytest

from harness.server import NFSD_THREADS
from inguest.files import read_lines
from wirepeer import nfs3
from wirepeer.files import differences, pattern
from wirepeer.nfsd import await_frozen_threads
from wirepeer.wire import ERR_VERS
from wirepeer.witness import MIB, eventually

pytest_plugins = ["wirepeer.fixtures"]
pytestmark = pytest.mark.cluster(pairings=["ours/ours"], ours="server", spread=1)

CREDITS = 64
# The two beyond the credits are meant for replies to callbacks.
RECEIVES = CREDITS + 2
# With this many replies unsent, nfsd turns to other clients. Twice as many end the connection.
REPLY_WINDOW = CREDITS + 16
PULLED_AHEAD = 4


def await_status(witness, client, condition):
    """Wait for a condition on the connection's calls in hand and calls served, and return both."""
    def counts():
        status = witness.connection_status(client)
        return int(status["calls"]), int(status["served"])
    assert eventually(lambda: condition(*counts())), counts()
    return counts()


def messages_received(server):
    return int(server.call(read_lines, "/proc/sys/sunrpc/svc_rdma/rdma_stat_recv")[0])


def creations(files, count):
    return [nfs3.create(files.directory, f"file-{number}") for number in range(count)]


def test_every_reply_grants_credits_whatever_was_asked(connect_peer):
    client = connect_peer()
    for asked in 0, 1, 0xffffffff:
        for version, error in (1, ()), (2, (ERR_VERS, 1, 1)):
            call = nfs3.null()
            message = replace(client.inline(call), credits=asked, version=version)
            reply = client.exchange(call, message)
            assert reply.error == error and 0 < reply.message.credits < 0xffffffff


def test_calls_beyond_the_credits_are_served_while_receives_last(cluster, witness, connect_peer,
                                                                 peer_files):
    client, calls = connect_peer(b"", receives=RECEIVES), creations(peer_files, RECEIVES)
    with cluster.server.frozen():
        client.post(calls)
        await_status(witness, client, lambda calls, served: calls == RECEIVES)
        assert witness.connection_status(client)["credits"] == str(CREDITS)
    assert client.results(calls) == [peer_files.find(f"file-{n}") for n in range(RECEIVES)]


def test_calls_beyond_the_last_receive_wait_for_one(cluster, witness, connect_peer, peer_files):
    """The in-tree client sends these after a job is killed, whose credits it frees at once."""
    client, calls = connect_peer(b"", receives=2 * CREDITS), creations(peer_files, 2 * CREDITS)
    with cluster.server.frozen():
        client.post(calls)
        await_status(witness, client, lambda calls, served: calls == RECEIVES)
        # Far longer than any finite number of retries lasts.
        assert client.stays_silent(2)
        assert witness.connection_status(client)["calls"] == str(RECEIVES)
    assert client.results(calls) == [peer_files.find(f"file-{n}") for n in range(len(calls))]


def test_read_chunks_are_pulled_only_a_little_ahead_of_nfsd(cluster, witness, connect_peer,
                                                            peer_files):
    client, file, data = connect_peer(), peer_files.create("file"), pattern(MIB)
    write = client.chunked(nfs3.write(file, data))
    with cluster.server.frozen():
        with cluster.server.trace("svcrdma_chunk_read") as pulls:
            for _ in range(CREDITS):
                xid = nfs3.null().xid
                inline = xid.to_bytes(4, "big") + write.inline[4:]
                client.send(replace(write, xid=xid, inline=inline).encode())
            await_status(witness, client, lambda calls, served: calls == CREDITS)
            await_frozen_threads(cluster.server)
        assert len(pulls) == NFSD_THREADS + PULLED_AHEAD
        witness.check_memory(extra=len(pulls) * MIB)
        client.connection.close()
        witness.expect(cluster.server, "lost", "DISCONNECTED", calls=str(CREDITS))
    assert eventually(lambda: not differences(peer_files.contents(file), data))


def test_client_with_no_receive_posted(cluster, witness, connect_peer):
    client = connect_peer(receives=0)
    client.post([nfs3.null()])
    client.connection.await_end()
    witness.expect(cluster.server, "lost", "RNR_RETRY_EXC_ERR", operation="send")


def test_client_that_reads_late_holds_up_only_itself(cluster, witness, connect_peer, peer_files):
    witness.tune(cluster.server, probe_interval_ms=0)
    client, data = connect_peer(b"", receives=0, endless_retries=True), pattern(2 * CREDITS * 100)
    file = peer_files.create("file", data)
    calls = [nfs3.read(file, 100, offset) for offset in range(0, len(data), 100)]
    client.post(calls[:CREDITS])
    await_status(witness, client, lambda calls, served: served == CREDITS)
    client.post(calls[CREDITS:])
    await_status(witness, client,
                 lambda calls, served: served >= REPLY_WINDOW and calls + served == 2 * CREDITS)

    witness.check()
    assert int(witness.connection_status(client)["served"]) <= REPLY_WINDOW + NFSD_THREADS
    client.connection.stock(len(calls))
    assert not differences(b"".join(client.results(calls)), data)


def test_refusals_that_are_never_read_end_the_connection(cluster, witness, connect_peer):
    """They do not pass through nfsd, and so do not stop at the reply window."""
    witness.tune(cluster.server, probe_interval_ms=0)
    client = connect_peer(receives=0, endless_retries=True)
    refused = replace(client.inline(nfs3.null()), version=2).encode()
    before, batch = messages_received(cluster.server), CREDITS // 2
    for sent in range(batch, 2 * REPLY_WINDOW + 1, batch):
        for _ in range(batch):
            client.send(refused)
        assert eventually(lambda: messages_received(cluster.server) == before + sent)

    witness.check()
    client.send(refused)
    client.connection.await_end()
    witness.expect(cluster.server, "lost", "CREDIT_OVERRUN")


def test_client_that_never_reads_is_let_go(cluster, witness, connect_peer):
    client = connect_peer(receives=0, endless_retries=True)
    client.post([nfs3.null() for _ in range(CREDITS)])
    await_status(witness, client, lambda calls, served: served == CREDITS)
    client.connection.await_end()
    witness.expect(cluster.server, "lost", "SEND_QUEUE_STALLED")
