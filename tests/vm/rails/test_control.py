# SPDX-License-Identifier: GPL-2.0
"""What an administrator can do with rails, who may, and what the tool then shows."""

import pytest

from features.checks import assert_carries_data
from features.recovery import LIGHT, assert_unharmed, ours_on_both_ends
from harness.capture import capture

pytestmark = ours_on_both_ends
CONTROL = "/proc/net/xprtrdma/rails"
NOBODY = "setpriv --reuid 65534 --regid 65534 --clear-groups"
NO_NET_ADMIN = "setpriv --bounding-set -net_admin"


@pytest.mark.nfs("3")
def test_connection_moves_by_hand_and_resends_nothing(cluster, rails, tool, mount):
    client = cluster.client
    with cluster.verified_load(LIGHT, names=True) as load:
        tool.run(client, f"reconnect {rails.first}")
        assert (mount.stats().connects, rails.moves()) == (2, 0)
        assert "waits for a rail" in rails.add(options=f"--from {client.addresses[1]}")
        tool.run(client, f"reconnect {rails.first}")
        assert rails.column("connections") == ["0", "1"]
        tool.run(client, f"reconnect {rails.first} --to {rails.first}")
        assert rails.column("connections") == ["1", "0"]
        tool.run(client, f"reconnect {rails.first} --to {rails.second}")
        tool.run(client, f"rail del {rails.first} {rails.second}")
        rails.await_column("connections", 1)
    assert_unharmed(load)
    assert client.causes() == [] and rails.moves() == 4
    assert [event["cause"] for event in client.history("closed")] == [
        *["RECONNECT_ASKED"] * 4, "RAIL_DELETED"]


@pytest.mark.nfs("3")
def test_connection_is_kept_if_no_other_can_be_made(cluster, rails, tool, mount):
    with cluster.verified_load(LIGHT, names=True) as load:
        cluster.client.inject(fail_qp=1)
        assert "Not every connection" in tool.run(cluster.client, f"reconnect {rails.first}",
                                                  status=1)
    assert_unharmed(load)
    assert mount.stats().connects == 1 and rails.column("stayed") == ["1"]
    assert [event["cause"] for event in cluster.client.history("failed")] == ["SETUP_FAILED"]


@pytest.mark.full
@pytest.mark.nfs("4.2")
def test_move_by_hand_does_not_wait_for_a_slow_call(cluster, rails, tool, mount):
    rails.add()
    with cluster.verified_load(LIGHT, names=True) as load, cluster.server.frozen():
        cluster.server.await_frozen_call()
        tool.run(cluster.client, f"reconnect {rails.first}")
    assert_unharmed(load)
    assert cluster.client.causes()[0] == "RECONNECT_ASKED" and rails.moves() == 1


@pytest.mark.full
@pytest.mark.nfs("4.2")
def test_every_report_shows_the_failover(cluster, rails, tool, mount):
    client = cluster.client
    rails.hurry()
    rails.add()
    rails.cut(0)
    assert_carries_data(cluster, mount)

    connection, = tool.json(client, "status")["connections"]
    assert (connection["server"], connection["rail"]) == (rails.first, 1)
    assert f"moved from {rails.first}:20049" in tool.run(client, "history")
    log = client.run("dmesg | tail")
    assert f"rail 0 of {rails.first} is down: " in log and f"to rail 1 of {rails.first}" in log
    metrics = tool.run(client, "metrics")
    moves = client.records("totals")[0]["moves"]
    assert f'rpcrdma_rail_moves_total{{side="client"}} {moves}\n' in metrics and rails.moves() == 1
    assert f'rail="0",address="{rails.first}"}} 1\n' in metrics
    assert "rail-down" in tool.doctor(client)
    assert "down" in tool.run(client, "rail list", status=1)
    assert "is down" in tool.run(client, f"reconnect {rails.first} --to {rails.first}", status=1)

    rails.mend(0)
    client.await_event("rail_up", rail="0")
    assert rails.column("connections") == ["0", "1"] and tool.json(client, "rail list")["healthy"]


@pytest.mark.full
@pytest.mark.nfs("4.2")
def test_alternate_can_be_ipv6(cluster, rails, mount):
    # The addresses stay: rxe would not survive their removal under a late disconnect message.
    for host, node in enumerate(cluster.nodes, 1):
        node.run(f"ip addr replace 2001:db8:1::{host}/64 dev eth1 nodad")
    rails.hurry()
    rails.add("2001:DB8:1:0::1", "--from 2001:db8:1::2")
    rails.cut(0)
    assert_carries_data(cluster, mount)
    assert cluster.client.await_event("moved")["peer"] == "[2001:db8:1::1]:20049"


def test_file_is_applied_whole_or_not_at_all(cluster, rails, tool):
    client = cluster.client
    rails.add("192.0.2.9")
    client.after_test("rm -r /etc/rpcrdma")
    client.run(f"""mkdir /etc/rpcrdma; cd /etc/rpcrdma
        echo '{rails.first} {rails.second}' > rails.conf; echo 192.0.2.7 >> rails.conf""")
    assert "rails.conf, line 2: expected" in tool.run(client, "rail apply", status=2)
    assert rails.column("address") == [rails.first, "192.0.2.9"]
    client.run("sed -i 2d /etc/rpcrdma/rails.conf")
    tool.run(client, "rail apply")
    assert rails.column("address") == [rails.first, rails.second]


@pytest.mark.unsanitized  # It has no user namespaces.
def test_only_the_namespaces_administrator_changes_its_rails(cluster, rails, tool):
    client, add = cluster.client, f"rail add {rails.first} {rails.second}"
    client.run(f"cp {tool.program} /run/rpcrdmactl")
    for user in (NOBODY, NO_NET_ADMIN, f"{NOBODY} unshare --map-root-user"):
        assert "only an administrator" in client.run(f"{user} /run/rpcrdmactl {add}", check=False)
    assert rails.second in client.run(f"{NOBODY} unshare --map-root-user --net"
                                      f" /run/rpcrdmactl {add}")
    assert rails.column("address") == []
    rails.add()
    assert client.run(f"unshare --net cat {CONTROL}") == ""


def test_module_refuses_bad_commands(cluster, rails):
    def answer(command):
        return cluster.client.run(f"env printf '{command}' > {CONTROL}", check=False)

    rails.add()
    for command in ("add", "add 192.0.2.1", "add 192.0.2.1 head", "drop 192.0.2.1 192.0.2.2",
                    "add 192.0.2.1 192.0.2.2 ::2", "add 192.0.2.1 192.0.2.2 192.0.2.3 192.0.2.4",
                    r"add 192.0.2.1 192.0.2.2\0x", f"add 192.0.2.1 {'1' * 1000}",
                    "add 192.0.2.1 127.0.0.1", "add 192.0.2.1 ::", "add 192.0.2.1 224.0.0.1"):
        assert "Invalid argument" in answer(command), command
    assert "File exists" in answer(f"add {rails.first} {rails.second}")
    for command in (f"del {rails.first} {rails.first}", "del ::1 ::2", "reconnect ::1"):
        assert "No such file" in answer(command), command
    answers = [answer(f"add {rails.first} 192.0.2.{host}") for host in range(11, 18)]
    assert answers[:-1] == [""] * 6 and "No space" in answers[-1]


@pytest.mark.full
@pytest.mark.parametrize("client_class, server_class", [(106, 0), (106, 42), (0, 42)])
def test_traffic_class_is_on_the_wire(cluster, client_class, server_class):
    """Unless the server has its own, it answers in the client's class."""
    client, server = cluster.client, cluster.server
    client.override("/sys/module/xprtrdma/parameters/traffic_class", client_class)
    server.override("/sys/module/svcrdma/parameters/traffic_class", server_class)
    with capture(client, server) as packets:
        assert_carries_data(cluster, client.mount("4.2"))
    for node, expected in ((client, client_class), (server, server_class or client_class)):
        rows = packets.dissect(f"ip.src == {node.address} && infiniband.bth.destqp != 1",
                               "ip.dsfield")
        assert {row["ip.dsfield"][0] for row in rows} == {expected}
