# SPDX-License-Identifier: GPL-2.0
"""rpcrdmactl ping, against our server and the in-tree one."""

import pytest

from harness.server import PORT

pytestmark = pytest.mark.cluster(pairings=["ours/ours", "ours/in-tree"], spread=1)


def answered(result):
    return [(series["bytes"], series["inline"], series["answered"]) for series in result["calls"]]


@pytest.mark.cluster(kernels=["6.12"], spread=2)
def test_ping_needs_no_module_and_reports_the_terms(cluster, tool):
    client, server = cluster.client, cluster.server
    client.unload_transport()
    with server.histogram("sunrpc:svc_process") as served:
        result = tool.json(client, f"ping {server.address} --count 2")
    long_calls = tool.json(client, f"ping {server.address} --size 30000")
    words = tool.run(client, f"ping {server.address}:{PORT}")
    client.load_transport()
    print(f"# rpcrdmactl ping {server.address}:{PORT}\n{words}")

    inline = 20480 if server.ours else 4096
    assert answered(result)[:2] == [(68, True, 2), (4096, True, 2)] and served.total() == 7
    assert result["calls"][2]["reply_bytes"] == (4108 if server.ours else 4076)
    assert [result[key] for key in ("peer", "device", "mtu", "inline_send", "credits")] == [
        f"{server.address}:{PORT}", "rxe0", 4096, inline, 64]
    assert all(0 < call["min_ms"] <= call["avg_ms"] <= call["max_ms"] for call in result["calls"])
    assert answered(long_calls)[1] == (30000, False, 3)
    assert "NULL of 4096 bytes: 3 of 3 answered" in words and f"{inline} to the server" in words
    assert not server.ours or server.causes() == []


@pytest.mark.full
def test_ping_takes_names_and_ipv6(cluster, tool):
    for node in cluster.nodes:
        node.add_ipv6_address()
    cluster.client.run(f"echo {cluster.server.addresses[1]} head >> /etc/hosts")
    cluster.client.after_test("sed -i '/ head$/d' /etc/hosts")

    for server, device in (("2001:db8::1", "rxe0"), (f"'[2001:db8::1]:{PORT}'", "rxe0"),
                           ("head", "rxe1")):
        result = tool.json(cluster.client, f"ping {server} --count 1")
        assert result["healthy"] and result["device"] == device


def test_ping_says_why_it_fails(cluster, tool):
    refused = tool.json(cluster.client, f"ping {cluster.server.address} --port 20555")
    assert (refused["failure"]["stage"], refused["failure"]["cause"]) == ("connect", "NO_LISTENER")
    assert "NO_ANSWER" in tool.run(cluster.client, "ping 192.0.2.99 --timeout 1", status=1)
    assert tool.json(cluster.client, "ping no-such-host")["failure"]["stage"] == "name"


@pytest.mark.full
@pytest.mark.cluster(provider="siw", kernels=["6.12"])
def test_ping_and_doctor_on_iwarp(cluster, tool, no_past_losses):
    result = tool.json(cluster.client, f"ping {cluster.server.address} --size 30000")
    assert answered(result)[:2] == [(68, True, 3), (30000, False, 3)] and "mtu" not in result
    assert tool.doctor(cluster.client, cluster.server.address) == {}
    assert list(tool.doctor(cluster.client, f"{cluster.server.address}:20555")) == ["wrong-port"]
    assert list(tool.doctor(cluster.server)) == ([] if cluster.server.ours else ["in-tree-module"])


@pytest.mark.full
@pytest.mark.cluster(provider="siw", kernels=["6.12"])
def test_silent_iwarp_server_is_given_up_in_time(cluster, tool, no_past_losses):
    """With the address already resolved, it is TCP's handshake that goes unanswered."""
    client, server = cluster.client, cluster.server
    link_address = server.run("cat /sys/class/net/eth0/address").strip()
    client.after_test(f"ip neigh del {server.address} dev eth0")
    client.run(f"ip neigh replace {server.address} lladdr {link_address} dev eth0")
    dropped = server.dropped()
    server.shape("loss 100%")
    result = tool.json(client, f"ping {server.address} --timeout 2", prefix="timeout 15")
    assert (result["device"], result["failure"]["cause"]) == ("siw0", "NO_ANSWER")
    assert list(tool.doctor(client, server.address)) == ["no-answer"]
    assert server.dropped() > dropped
