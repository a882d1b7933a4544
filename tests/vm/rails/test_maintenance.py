# SPDX-License-Identifier: GPL-2.0
"""The head node's administrator drains a port, or drops a client."""

import pytest

from features.rails import Rails
from features.recovery import LIGHT, assert_unharmed, ours_on_both_ends

pytestmark = ours_on_both_ends
CONTROL = "/proc/net/svcrdma/control"


@pytest.fixture
def rails(cluster, tool, no_past_losses):
    cluster.server.after_test(f"{tool.program} undrain rxe0")
    return Rails(cluster, tool)


@pytest.mark.nfs("4.2", full=["3"])
def test_clients_leave_a_drained_port_quietly_and_return(cluster, rails, tool, mount):
    client, server = cluster.client, cluster.server
    rails.hurry()
    rails.add(options="--backup")
    with cluster.verified_load(LIGHT, names=True) as load:
        assert "has no connection left" in tool.run(server, f"drain {rails.first}")
        assert rails.column("health") == ["drained", "up"]
        assert "rxe0 port 1 is drained" in tool.doctor(server, kind="notes")["drained"]
        load.await_progress()
        tool.run(server, "undrain rxe0/1")
        rails.await_column("connections", 1, 0)
    assert_unharmed(load)
    assert client.causes() == server.causes() == [] and rails.moves() == 2


@pytest.mark.full
@pytest.mark.nfs("4.2")
def test_idle_client_leaves_too(cluster, rails, tool, mount):
    rails.add()
    tool.run(cluster.server, "drain rxe0")
    assert rails.column("connections") == ["0", "1"]


@pytest.mark.full
def test_slow_call_does_not_hold_up_a_drain_and_runs_once(cluster, rails, tool, mount):
    """A second run of the MKDIR would fail with EEXIST."""
    client, server = cluster.client, cluster.server
    rails.add()
    with server.frozen():
        mkdir = client.start(f"mkdir {mount.path}/once")
        server.await_frozen_call()
        assert "has no connection left" in tool.run(server, "drain rxe0")
        assert not mkdir.done()
    mkdir.wait()
    assert client.causes() == ["PORT_DRAINED"] and rails.column("connections") == ["0", "1"]


@pytest.mark.nfs("3")
def test_client_with_no_other_rail_stays_and_is_named(cluster, rails, tool, mount):
    with cluster.verified_load(LIGHT, names=True) as load:
        report = tool.run(cluster.server, "drain --timeout 2 rxe0", status=1)
    assert_unharmed(load)
    assert cluster.client.address in report and mount.stats().connects == 1


@pytest.mark.nfs("4.2")
def test_dropped_client_connects_again(cluster, rails, tool, mount):
    with cluster.verified_load(LIGHT, names=True) as load:
        assert "has no connection" in tool.run(cluster.server, "drop 192.0.2.77", status=1)
        tool.run(cluster.server, f"drop {cluster.client.address}")
        mount.await_connects(2)
    assert_unharmed(load)
    assert "CLIENT_DROPPED" in [event.get("cause") for event in cluster.server.history()]


def test_module_refuses_bad_commands(cluster, tool):
    server = cluster.server
    for command in ("drain", "drain rxe0", "drain rxe0 x", "drain rxe0 1 1", "drop", "drop head",
                    r"drain rxe0 1\0x", f"drain {'x' * 200} 1", "halt rxe0 1"):
        assert "Invalid argument" in server.run(f"env printf '{command}' > {CONTROL}",
                                                check=False), command
    assert "only an administrator" in server.run(
        f"setpriv --bounding-set -net_admin {tool.program} drain rxe0", check=False)
    assert "neither an RDMA port" in tool.run(server, "drain eth7", status=2)
    assert server.run(f"cat {CONTROL}") == ""
