# SPDX-License-Identifier: GPL-2.0
"""What the health of a rail says is true, and connections follow it."""

import time

import pytest

from features.recovery import LIGHT, assert_unharmed, ours_on_both_ends

pytestmark = ours_on_both_ends
LONGEST_UNNOTICED = 30
LONGEST_STALL = 10


@pytest.mark.nfs("3", full=["4.2"])
def test_dead_standby_of_an_idle_mount_shows_as_down(cluster, rails, tool, mount):
    rails.add()
    rails.await_column("health", "up", "up")
    rails.cut(1)
    began = time.monotonic()
    rails.await_column("health", "up", "down")
    print(f"down after {time.monotonic() - began:.1f} s")
    assert time.monotonic() - began < LONGEST_UNNOTICED * cluster.kernel.slowdown
    assert "rail-down" in tool.doctor(cluster.client)


@pytest.mark.full
@pytest.mark.nfs("4.2")
def test_standby_costs_the_server_no_queue_pair(cluster, rails, mount):
    rails.hurry()
    rails.add()
    rails.await_column("health", "up", "up")
    accepted = len(cluster.server.history("connected"))
    time.sleep(5)
    assert int(rails.column("tried_ms")[1]) < 3000
    assert len(cluster.server.history("connected")) == accepted


@pytest.mark.unsanitized
def test_slow_rail_is_reported_and_avoided(cluster, rails, tool):
    client = cluster.client
    client.mount("3", "nconnect=4")
    rails.add()
    with cluster.verified_load(LIGHT) as load:
        rails.await_column("connections", 2, 2)
        cluster.server.shape("delay 300ms loss 3%", 1)
        rails.await_column("health", "up", "slow")
        rails.await_column("connections", 4, 0)
        moves = rails.moves()
        assert "rail-slow" in tool.doctor(client)
        assert f"rail 1 of {rails.first} is avoided" in client.log()
        time.sleep(20)
        assert rails.moves() == moves
        rails.hurry()
        rails.mend(1)
        rails.await_column("connections", 2, 2)
    assert (load.errors, load.mismatches) == ([], 0)


def test_mount_leaves_a_backup_once_its_rail_has_healed(cluster, rails):
    rails.hurry()
    rails.mount_with_two_connections()
    rails.add(options="--backup")
    with cluster.verified_load(LIGHT, names=True) as load:
        assert rails.column("connections") == ["2", "0"]
        rails.cut(0)
        rails.await_column("connections", 0, 2)
        rails.mend(0)
        rails.await_column("connections", 2, 0)
    assert_unharmed(load)
    assert rails.moves() == 4


@pytest.mark.nfs("3")
def test_move_to_a_dead_rail_changes_nothing(cluster, rails, tool, mount):
    rails.add()
    with cluster.verified_load(LIGHT, names=True) as load:
        rails.cut(1)
        tool.run(cluster.client, f"reconnect {rails.first} --to {rails.second}", status=1)
    assert_unharmed(load)
    assert cluster.client.dropped(1) and mount.stats().connects == 1
    assert rails.column("pinned") == [None, None] and rails.column("connections") == ["1", "0"]


@pytest.mark.full
@pytest.mark.cluster(provider="siw")
@pytest.mark.nfs("4.2")
def test_dead_path_is_found_on_iwarp(cluster, rails, mount):
    rails.add()
    with cluster.verified_load(LIGHT, names=True) as load:
        rails.cut(0)
        rails.await_moves(1)
    print(f"stall: {load.stall:.1f} s")
    assert_unharmed(load, LONGEST_STALL)
    assert cluster.client.causes() == ["PEER_SILENT"]


def test_ping_and_doctor_take_a_source(cluster, tool, no_past_losses):
    client, server = cluster.client, cluster.server
    tool.run(client, f"ping --count 1 {server.addresses[1]} --from {client.addresses[1]}")
    assert server.history("connected")[-1]["peer"].startswith(f"{client.addresses[1]}:")
    assert not tool.doctor(client, f"{server.addresses[1]} --from {client.addresses[1]}")
    for command in ("ping", "doctor"):
        assert "no address of this machine" in tool.run(
            client, f"{command} {server.address} --from 192.0.2.77", status=2)
