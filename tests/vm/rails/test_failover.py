# SPDX-License-Identifier: GPL-2.0
"""A mount moves to another rail when its own dies, and nobody notices but the administrator."""

import time

import pytest

from features.callbacks import assert_delegation_is_recalled
from features.checks import assert_carries_data, assert_lock_was_never_lost, await_connections
from features.pausing import paused
from features.rails import PARAMETERS
from features.recovery import LIGHT, PROMPTLY, assert_unharmed, full, ours_on_both_ends
from inguest import held

pytestmark = pytest.mark.cluster(ours="client", spread=1)
LONGEST_STALL = 10
FAILOVERS = 50


def cut(rails):
    rails.cut(0)


def delete_device(node):
    node.after_test("rdma link add rxe0 type rxe netdev eth0")
    node.run("rdma link delete rxe0")


def client_device_deleted(rails):
    delete_device(rails.client)


def server_device_deleted(rails):
    delete_device(rails.server)


@pytest.mark.parametrize("version, fault", [
    ("4.2", cut), ("4.2", client_device_deleted), full("4.2", server_device_deleted),
    # With another server its writes wait for their rail, as test_resend.py shows.
    pytest.param("3", cut, marks=[pytest.mark.full, ours_on_both_ends])])
def test_io_moves_to_the_second_rail(cluster, rails, version, fault):
    """On NFSv4.2 with operations that fail if they are run twice."""
    cluster.client.mount(version)
    rails.add()
    with cluster.verified_load(LIGHT, names=version == "4.2") as load:
        fault(rails)
        move = cluster.client.await_event("moved")
    print(f"stall: {load.stall:.1f} s")
    assert_unharmed(load, LONGEST_STALL)
    assert (move["device"], move["previous"]) == ("rxe1", f"{rails.first}:20049")
    rails.await_column("health", "down", "up")
    assert rails.moves() == 1


def cut_under_a_reply(cluster, rails, mount):
    cluster.server.shape("loss 100%")
    cluster.client.run(f"stat -f {mount.path}")
    rails.cut(0)
    await_connections(cluster, 1)


def cut_while_idle(cluster, rails, mount):
    rails.cut(0)


def assert_lock_and_callbacks_survive(cluster, rails, mount, fault):
    client, server = cluster.client, cluster.server
    rails.add()
    server.run(f"touch {mount.export}/locked")
    with paused(client, held.keep_locked, f"{mount.path}/locked", 100, 100) as holder:
        fault(cluster, rails, mount)
        assert_carries_data(cluster, mount)
        assert rails.moves() == 1
        assert not server.run(held.can_lock, f"{mount.export}/locked", 100, 100, timeout=PROMPTLY)
        assert_delegation_is_recalled(cluster, mount)
    holder.wait()
    assert server.run(held.can_lock, f"{mount.export}/locked", 100, 100)
    assert_lock_was_never_lost(cluster, mount)


@pytest.mark.full
@pytest.mark.nfs("4.2")
def test_locks_and_callbacks_survive(cluster, rails, mount):
    assert_lock_and_callbacks_survive(cluster, rails, mount, cut_under_a_reply)


@ours_on_both_ends
@pytest.mark.nfs("4.2")
def test_locks_and_callbacks_survive_a_cut_that_the_server_cannot_notice(cluster, rails, mount):
    assert_lock_and_callbacks_survive(cluster, rails, mount, cut_while_idle)


@ours_on_both_ends
@pytest.mark.parametrize("fault", [cut, full(client_device_deleted)])
def test_mount_starts_while_its_first_rail_is_down(cluster, rails, fault):
    rails.add()
    fault(rails)
    assert_carries_data(cluster, cluster.client.mount("4.2"))
    assert rails.column("connections") == ["0", "1"]


@pytest.mark.full
@ours_on_both_ends
@pytest.mark.nfs("4.2")
def test_io_resumes_on_whichever_rail_returns(cluster, rails, mount):
    rails.add()
    with cluster.verified_load(LIGHT, names=True) as load:
        rails.cut(1)
        rails.cut(0)
        rails.await_column("health", "down", "down")
        rails.mend(1)
        assert load.await_progress() < LONGEST_STALL * cluster.kernel.slowdown
    assert (load.errors, load.mismatches) == ([], 0)
    assert rails.column("connections") == ["0", "1"]


@ours_on_both_ends
def test_connections_spread_gather_and_return(cluster, rails):
    """A move to a rail that has healed resends nothing, so it is safe on NFSv3 too."""
    rails.hurry()
    cluster.client.mount("3", "nconnect=4")
    with cluster.verified_load(LIGHT) as load:
        rails.await_column("connections", 4)
        rails.add()
        rails.await_column("connections", 2, 2)
        rails.cut(1)
        rails.await_column("connections", 4, 0)
        lost = cluster.client.causes()
        with cluster.verified_load((), names=True) as names:
            rails.mend(1)
            rails.await_column("connections", 2, 2)
    assert_unharmed(load)
    assert names.errors == [] and cluster.client.causes() == lost
    assert [event["cause"] for event in cluster.client.history("closed")].count("REBALANCED") == 4


@pytest.mark.full
@ours_on_both_ends
def test_spreading_is_called_off_while_calls_are_slow(cluster, rails):
    """Moving would resend them from a new address, past the reply cache."""
    client = cluster.client
    mount = client.mount("3", "nconnect=2")
    # Two WRITEs in a row take both connections.
    write = f"dd if=/dev/zero of={mount.path}/slow bs=2M count=1 oflag=direct conv=notrunc"
    client.run(write)
    with cluster.server.frozen():
        slow = client.start(write)
        client.await_true("[ $(grep -c ' calls=1 ' /proc/net/xprtrdma/status) = 2 ]")
        rails.add()
        rails.await_column("moving", 1, None)
        # Each connection tries in turn, for move_timeout_ms.
        time.sleep(6)
        rails.await_column("moving", None, None)
        client.run(f"stat -f {mount.path} {mount.path}", timeout=PROMPTLY)
        assert rails.column("connections") == ["2", "0"]
    slow.wait()
    assert mount.stats().connects == 2 and client.causes() == []


@pytest.mark.full
@ours_on_both_ends
@pytest.mark.nfs("4.2")
def test_one_late_answer_does_not_condemn_a_rail(cluster, rails, mount):
    """The answer takes longer than connect_timeout_ms."""
    # Pings would find the rail slow.
    cluster.client.override(f"{PARAMETERS}/rail_ping_ms", 0)
    cluster.server.shape("delay 1600ms", 1)
    began = time.monotonic()
    rails.add()
    rails.await_column("health", "up", "up")
    assert time.monotonic() - began > 1.6 and cluster.client.history("rail_down") == []


@pytest.mark.full
@ours_on_both_ends
@pytest.mark.nfs("3")
def test_unmount_does_not_wait_for_a_silent_rail(cluster, rails, mount):
    cluster.client.override(f"{PARAMETERS}/connect_timeout_ms", 600000)
    rails.cut(1)
    dropped = cluster.client.dropped(1)
    rails.add()
    while cluster.client.dropped(1) == dropped:
        time.sleep(0.1)
    _, second = cluster.client.records("rails")
    assert second["health"] == "untried" and "tried_ms" in second, "no rail check is under way"
    mount.unmount()
    cluster.client.await_true("[ $(cat /sys/module/xprtrdma/refcnt) = 0 ]", timeout=PROMPTLY)


@pytest.mark.full
@ours_on_both_ends
def test_flapping_rail_draws_no_connection(cluster, rails):
    rails.hurry()
    cluster.client.override(f"{PARAMETERS}/rail_hold_ms", 10000 * cluster.kernel.slowdown)
    rails.add()
    rails.mount_with_two_connections()
    with cluster.verified_load(LIGHT, names=True) as load:
        rails.await_column("connections", 1, 1)
        rails.cut(1)
        rails.await_column("connections", 2, 0)
        moves = rails.moves()
        for _ in range(3):
            rails.mend(1)
            rails.await_column("health", "up", "healing")
            time.sleep(2)
            rails.cut(1)
            rails.await_column("health", "up", "down")
    assert_unharmed(load)
    assert rails.moves() == moves and rails.column("falls") == [None, "4"]


@pytest.mark.full
@ours_on_both_ends
@pytest.mark.nfs("4.2")
@pytest.mark.unsanitized
@pytest.mark.timeout(120 + 15 * FAILOVERS, func_only=True)
def test_fifty_failovers(cluster, rails, mount):
    """The fixtures check that no RDMA resource is left."""
    rails.hurry()
    rails.add()
    with cluster.verified_load((1021, 65536, 262144), names=True) as load:
        rails.fail_over(load, FAILOVERS)
    print(f"{load.rounds} rounds; longest stall: {load.stall:.1f} s")
    assert_unharmed(load)
    await_connections(cluster, 1)
