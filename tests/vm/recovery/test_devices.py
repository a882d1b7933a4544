# SPDX-License-Identifier: GPL-2.0
"""RDMA devices and addresses that go away, move and come back."""

import pytest

from features.checks import assert_carries_data, await_connections
from features.recovery import (AFTER_A_RETRY, AT_ONCE, LIGHT, MANY, PROMPTLY,
                               assert_reconnected_once, assert_unharmed, either_side, full,
                               our_client, ours_on_both_ends, ours_on_that_side)
from harness.kernel import OWN
from harness.network import SERVER, address

pytestmark = [ours_on_that_side, pytest.mark.nfs("3")]

# As Soft-RoCE reports it on 6.1, and on 6.12.
FAILED_TRANSMIT = ("LOC_QP_OP_ERR", "FLUSHED")


@either_side
def test_busy_device_is_removed_and_returns(cluster, mount, side):
    node = getattr(cluster, side)
    with cluster.verified_load(LIGHT) as load:
        node.replug(1)
    assert_unharmed(load)
    assert node.causes() == ["DEVICE_REMOVED"]
    assert_reconnected_once(mount)


@pytest.mark.full
@either_side
def test_idle_device_is_removed_and_returns(cluster, mount, side):
    node = getattr(cluster, side)
    node.replug(0)
    assert_carries_data(cluster, mount)
    assert node.causes() == ["DEVICE_REMOVED"]
    assert_reconnected_once(mount)


@pytest.mark.parametrize("side", ["client", full("server")])
@ours_on_both_ends
def test_device_is_removed_in_mid_handshake(cluster, mount, side):
    """The server's answers are lost, so both sides have a queue pair and wait for the other."""
    node, client, server = getattr(cluster, side), cluster.client, cluster.server
    client.override("/sys/module/xprtrdma/parameters/connect_timeout_ms", 8000)
    with cluster.verified_load(LIGHT) as load, load.outage():
        server.shape("loss 100%")
        client.inject(qp_fatal=1)
        client.await_true("grep -q state=CONNECTING /proc/net/xprtrdma/status")
        server.await_true("grep -q state=ACCEPTING /proc/net/svcrdma/status")
        node.replug(0)
        server.shape()
    assert_unharmed(load, PROMPTLY)
    assert node.await_event("failed", cause="DEVICE_REMOVED",
                            state="CONNECTING" if side == "client" else "ACCEPTING")


@pytest.mark.full
@either_side
@ours_on_both_ends
def test_device_is_removed_again_and_again_during_a_storm(cluster, mount, side):
    node, server = getattr(cluster, side), cluster.server
    cluster.client.override("/sys/module/xprtrdma/parameters/max_backoff_ms", 100)

    def has_met_a_connection():
        return any(event["cause"] == "DEVICE_REMOVED" for event in node.history("lost", "failed"))

    with cluster.verified_load(LIGHT) as load, load.outage():
        server.inject(bad_rkey=MANY)
        # Connections are so short that ten removals can all fall between them.
        for removals in range(1, 100):
            node.replug(0)
            node.run(f"sleep 0.{4 + removals % 5}")
            if removals >= 10 and has_met_a_connection():
                break
        server.inject(bad_rkey=0)
    assert_unharmed(load, AFTER_A_RETRY)
    assert "REM_ACCESS_ERR" in server.causes() and has_met_a_connection()


@pytest.mark.uses_up_guests
@our_client
def test_address_of_the_server_moves_to_another_device(cluster, nfs_version):
    """As a floating address does. Each side then reaches the other over the second rail.

    A disconnect that is sent from the lost address kills Soft-RoCE's management queue pair.
    """
    client, server = cluster.client, cluster.server
    floating = "203.0.113.1"

    def place(rail):
        server.run(f"ip addr add {floating}/32 dev eth{rail}")
        client.run(f"ip route replace {floating} dev eth{rail} src {client.addresses[rail]}")

    place(0)
    # With another server, NFSv3's unanswered writes would wait for their old source address.
    client.mount(nfs_version if server.ours else "4.2", server=floating)
    with cluster.verified_load(LIGHT) as load:
        server.run(f"ip addr del {floating}/32 dev eth0")
        place(1)
    assert_unharmed(load)
    assert [event["device"] for event in client.history("connected")] == ["rxe0", "rxe1"]


@pytest.mark.parametrize("side", [full("client"), "server"])
@ours_on_both_ends
def test_bond_fails_over(cluster, nfs_version, side):
    """The bond takes its new port's hardware address, which is what ends RDMA connections.

    Their source address goes with it, so the connection manager cannot send a disconnect.
    An in-tree client waits for its RPC timeout, with either server.
    """
    node = getattr(cluster, side)
    own = f"{node.addresses[1]}/24"
    # Otherwise the device beneath the ports answers for the bond's address too.
    node.override("/proc/sys/net/ipv4/conf/eth1/arp_ignore", 1)
    node.after_test(f"""rdma link delete rxe1
        for link in team first second; do ip link delete $link; done
        ip addr add {own} dev eth1
        rdma link add rxe1 type rxe netdev eth1""")
    for each in cluster.nodes:
        each.run("ip neigh flush dev eth1")
        each.after_test("ip neigh flush dev eth1")
    node.run(f"""modprobe -a bonding macvlan
        rdma link delete rxe1
        ip addr del {own} dev eth1
        ip link add team type bond mode active-backup fail_over_mac active miimon 100
        ip link set team mtu 9000
        for port in first second; do
            ip link add $port link eth1 type macvlan
            ip link set $port master team
        done
        ip link set team up
        ip addr add {own} dev team
        rdma link add rxe1 type rxe netdev team""")
    mount = cluster.client.mount(nfs_version, server=address(SERVER, 1))
    # A connection manager's message that is sent during the change kills Soft-RoCE's management
    # queue pair for good. With a teardown as slow as an adapter's, they all come after it.
    for each in cluster.nodes:
        each.inject(teardown_ms=100 * cluster.kernel.slowdown)
    # The bond forgets its neighbours too. The RDMA core can miss the answer to a lookup for a
    # second, and a ping that is so slow leaves the verdict to the adapter's retries.
    peer = cluster.client if side == "server" else cluster.server
    neighbour = f"{peer.addresses[1]} lladdr {peer.run('cat /sys/class/net/eth1/address').strip()}"
    ports = ["second", "first"] * 3
    with cluster.verified_load(LIGHT) as load:
        for port in ports:
            node.run(f"printf '%s\\n' 'link set team type bond active_slave {port}'"
                     f" 'neigh replace {neighbour} dev team' | ip -batch -")
            load.await_progress()
            # Nor must this connection's disconnect meet the next change.
            await_connections(cluster, 1)
    # A client that is told nothing probes after 2 s, and then waits for three ACK timeouts.
    # Before 6.12 those are twice as long.
    is_slow_to_tell = side == "server" and cluster.config.kernel in ("6.1", OWN)
    assert_unharmed(load, AT_ONCE + 2 * is_slow_to_tell)
    assert mount.stats().connects == 1 + len(ports)
    # Now and then a packet meets the change, and its failure comes before the event.
    assert {"ADDRESS_CHANGED"} <= set(node.causes()) <= {"ADDRESS_CHANGED", *FAILED_TRANSMIT}
