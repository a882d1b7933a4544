# SPDX-License-Identifier: GPL-2.0
"""Our server with scripted clients that connect badly, too often, or all at once."""

from contextlib import contextmanager

import pytest

from harness.server import NFSD_THREADS, PORT
from wirepeer import nfs3, storm
from wirepeer.nfsd import await_frozen_threads
from wirepeer.witness import MIB, eventually

pytest_plugins = ["wirepeer.fixtures"]
pytestmark = pytest.mark.cluster(pairings=["ours/ours"], ours="server", spread=1)

REJECTED = "RDMA_CM_EVENT_REJECTED status 28"
MOST_SET_UP = 256
MOST_UNUSED = 32
# 66 Receives and 8 Sends of 20 KiB. The rest of an idle connection is the driver's queues.
IDLE_BUFFERS = 74 * 20480
IDLE_CONNECTION = 3 * MIB
LONGEST_TIMEOUT_MS = 600_000


def connections_opened(server):
    return int(server.records("totals")[0]["connected"])


def await_only_the_bystander(server):
    assert eventually(lambda: len(server.records("status")) == 1), server.records("status")


def test_client_that_never_speaks(cluster, witness, peer_on_client):
    witness.tune(cluster.server, accept_timeout_ms=1000)
    connection = peer_on_client.dial(cluster.server.address, PORT, receive_count=1)
    connection.await_end()
    witness.expect(cluster.server, "failed", "NO_ANSWER", state="ACCEPTING")
    assert not connection.received


def test_client_that_allows_no_rdma_read(cluster, witness, peer_on_client):
    assert peer_on_client.dial(cluster.server.address, PORT, read_depth=0).await_end() == REJECTED
    witness.expect(cluster.server, "failed", "PEER_UNFIT")


def test_memory_of_idle_connections(cluster, witness, connect_peer):
    """The lower bound shows that the witness's gauge sees what the module allocates."""
    witness.tune(cluster.server, accept_timeout_ms=LONGEST_TIMEOUT_MS)
    clients = [connect_peer(receives=1) for _ in range(24)]
    assert witness.growth(cluster.server) >= len(clients) * IDLE_BUFFERS * 0.9
    witness.check(extra_memory=len(clients) * IDLE_CONNECTION)
    for client in clients:
        client.assert_usable()
        client.connection.close()
    await_only_the_bystander(cluster.server)


@pytest.mark.parametrize("count", storm.SIZES)
def test_connects_in_a_row(cluster, witness, connect_peer, count):
    """Every other client sends too much, so that each would be worth a line in the log."""
    before = connections_opened(cluster.server)
    for _ in range(count // storm.ROUND):
        for number in range(storm.ROUND):
            client = connect_peer(receives=1)
            client.assert_usable()
            if number % 2:
                client.connection.send(bytes(client.server_terms.receive_size + 1))
                client.connection.await_end()
            client.connection.close()
        witness.expect(cluster.server, "lost", "LOC_QP_OP_ERR", storm.ROUND // 2)
        witness.check()
    await_only_the_bystander(cluster.server)
    assert connections_opened(cluster.server) == before + count


@contextmanager
def nfsd_stuck(cluster, connect_peer, peer_files):
    blocker = connect_peer()
    calls = [nfs3.create(peer_files.directory, f"file-{n}") for n in range(NFSD_THREADS)]
    with cluster.server.frozen():
        blocker.post(calls)
        await_frozen_threads(cluster.server)
        yield
    assert blocker.results(calls) == [peer_files.find(f"file-{n}") for n in range(NFSD_THREADS)]


def test_closed_connections_take_no_place_while_nfsd_is_stuck(cluster, witness, connect_peer,
                                                              peer_on_client, peer_files):
    with nfsd_stuck(cluster, connect_peer, peer_files):
        for _ in range(MOST_SET_UP + 10):
            waiting = peer_on_client.dial(cluster.server.address, PORT)
            waiting.await_established()
            waiting.close()
        last = connect_peer()
    last.assert_usable()


@pytest.mark.full
@pytest.mark.cluster(kernels=["6.12"])
def test_silent_connections_that_waited_for_nfsd_hold_up_no_other(cluster, witness, connect_peer,
                                                                  peer_files):
    """They are more than nfsd gets at once, and no call of theirs lets the next one follow.

    The nfsd of 6.1 gets them all at once.
    """
    witness.tune(cluster.server, accept_timeout_ms=LONGEST_TIMEOUT_MS)
    with cluster.server.count_work("svcrdma_accept_review") as reviews:
        with nfsd_stuck(cluster, connect_peer, peer_files):
            clients = [connect_peer(b"", receives=1) for _ in range(MOST_UNUSED + 16)]
        for client in reversed(clients):
            client.assert_usable()
            client.connection.close()
    assert reviews, "no connection had to wait for a place"


def test_requests_beyond_the_backlog_are_refused(cluster, witness, peer_on_client):
    """Four are being set up and two wait."""
    witness.tune(cluster.server, listen_backlog=2, accept_timeout_ms=LONGEST_TIMEOUT_MS)
    cluster.server.inject(setup_ms=3000)
    *taken, excess = [peer_on_client.dial(cluster.server.address, PORT) for _ in range(7)]
    assert excess.await_end() == REJECTED
    cluster.server.inject(setup_ms=0)
    witness.expect(cluster.server, "failed", "BACKLOG_FULL")
    for connection in taken:
        connection.await_established()
        connection.close()


@pytest.mark.full
@pytest.mark.cluster(kernels=["6.12"])
@pytest.mark.timeout(900, func_only=True)
def test_nfsd_limits_only_connections_that_have_used_no_file(cluster, witness, connect_peer,
                                                             peer_files):
    """It closes the oldest when a new one finds more than 64. The nfsd of 6.1 counts them all."""
    def connect(call, result):
        client = connect_peer(b"", receives=1)
        assert client.call(call).result == result
        return client

    file = peer_files.create("file", b"data")
    readers = [connect(nfs3.read(file, 4), b"data") for _ in range(70)]
    oldest, *strangers = [connect(nfs3.null(), None) for _ in range(66)]
    oldest.connection.await_end()
    witness.expect(cluster.server, "lost", "EVICTED")
    for client in readers + strangers:
        client.assert_usable()
        client.connection.close()
