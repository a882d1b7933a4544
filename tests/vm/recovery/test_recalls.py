# SPDX-License-Identifier: GPL-2.0
"""An idle mount holds a lock under a delegation, and neither loses it nor blocks the file."""

import time
from contextlib import contextmanager

import pytest

from features.callbacks import assert_delegation_is_recalled
from features.pausing import paused
from features.rails import PARAMETERS, Rails
from features.recovery import PROMPTLY, full, ours_on_both_ends
from harness.kernel import OWN
from inguest import held

pytestmark = pytest.mark.nfs("4.2")
with_both_servers = pytest.mark.cluster(pairings=["ours/ours", "ours/in-tree"], ours="client",
                                        spread=1)
LONGEST_WAIT = 10


@contextmanager
def idle_holder(cluster, mount):
    """The block must leave the holder able to use its file."""
    # EL 8's nfsd gives a delegation to no writer.
    hold = (held.read_under_lock_after_pause if cluster.config.kernel == OWN
            else held.write_under_lock_after_pause)
    cluster.client.override(f"{PARAMETERS}/idle_probe_ms", 1000)
    cluster.server.run(f"echo first > {mount.export}/file")
    cluster.server.await_true("grep -q 'callback state: UP' /proc/fs/nfsd/clients/*/info")
    with paused(cluster.client, hold, f"{mount.path}/file") as holder:
        assert "type: deleg" in cluster.server.run("cat /proc/fs/nfsd/clients/*/states")
        yield
    holder.wait()


def assert_recall_in_the_gap_is_delivered(cluster, mount, rival, path, seconds):
    with idle_holder(cluster, mount):
        cluster.client.shape("loss 100%")
        began = time.monotonic()
        opener = rival.start(held.can_lock, f"{path}/file", 0, 1)
        cluster.server.await_event("lost")
        time.sleep(max(0, began + seconds - time.monotonic()))
        assert not opener.done()
        cluster.client.shape()
        assert opener.wait(LONGEST_WAIT if rival is cluster.server else 2 * PROMPTLY) is False


@ours_on_both_ends
@pytest.mark.parametrize("seconds", [0, full(40)])
def test_recall_during_a_cut_is_delivered_afterwards(cluster, mount, seconds):
    assert_recall_in_the_gap_is_delivered(cluster, mount, cluster.server, mount.export, seconds)


@pytest.mark.full
@pytest.mark.cluster(clients=2)
@ours_on_both_ends
def test_second_client_opens_during_a_cut(cluster, mount):
    """nfsd has it try again, with pauses that grow to 15 s."""
    rival = cluster.clients[1]
    assert_recall_in_the_gap_is_delivered(cluster, mount, rival, rival.mount("4.2").path, 20)


@pytest.mark.full
@pytest.mark.cluster(clients=2, pairings=["ours/ours", "ours/in-tree"], ours="client")
def test_second_client_opens_after_a_cut(cluster, mount):
    rival = cluster.clients[1]
    path = rival.mount("4.2").path
    with idle_holder(cluster, mount):
        cluster.client.shape("loss 100%")
        time.sleep(25)
        cluster.client.shape()
        await_bound(cluster, mount)
        assert not rival.run(held.can_lock, f"{path}/file", 0, 1, timeout=LONGEST_WAIT)


def await_bound(cluster, mount):
    deadline = time.monotonic() + PROMPTLY * cluster.kernel.slowdown
    while not mount.calls("BIND_CONN_TO_SESSION"):
        assert time.monotonic() < deadline, "the idle client has not bound a new connection"
        time.sleep(0.1)


@with_both_servers
def test_recall_follows_an_idle_failover(cluster, tool, mount):
    rails = Rails(cluster, tool)
    rails.hurry()
    rails.add()
    with idle_holder(cluster, mount):
        rails.cut(0)
        rails.await_moves(1)
        await_bound(cluster, mount)
        assert not cluster.server.run(held.can_lock, f"{mount.export}/file", 0, 1,
                                      timeout=LONGEST_WAIT)


@pytest.mark.full
@with_both_servers
def test_link_that_takes_callbacks_is_not_closed_when_idle(cluster):
    cluster.client.override(f"{PARAMETERS}/idle_timeout_s", 2)
    mount = cluster.client.mount("4.2")
    time.sleep(6)
    assert mount.stats().connects == 1
    assert_delegation_is_recalled(cluster, mount)


@pytest.mark.full
@pytest.mark.cluster(pairings=["in-tree/ours"], ours="server", in_tree="client")
def test_other_client_keeps_its_connection_through_an_idle_cut(cluster, mount):
    """It would neither notice the loss nor bind again until it renews its lease."""
    cluster.client.run(f"stat -f {mount.path}")
    # It is idle once the watchdog has seen the last reply leave, which takes up to two looks.
    time.sleep(1.5)
    cluster.client.shape("loss 100%")
    time.sleep(30)
    cluster.client.shape()
    assert cluster.server.causes() == []
    assert_delegation_is_recalled(cluster, mount)
