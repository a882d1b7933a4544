# SPDX-License-Identifier: GPL-2.0
"""Troubles that do not end a connection, or end very many, must not pass for health."""

import time

import pytest

from features.recovery import full, ours_on_both_ends
from harness.machine import GuestError
from harness.server import PORT

pytestmark = [ours_on_both_ends, pytest.mark.nfs("3"), pytest.mark.usefixtures("no_past_losses")]


def test_frozen_export_and_a_ping_that_gives_up(cluster, tool, mount):
    client, server = cluster.client, cluster.server
    client.run(f"cd {mount.path}; mkdir $(seq 8); ls *")
    with server.frozen():
        writers = client.start(f"for i in $(seq 8); do touch {mount.path}/$i/file & done; wait")
        server.await_true("[ $(ps -C nfsd -o state= | grep -c D) = 8 ]")
        assert list(tool.doctor(server)) == ["nfsd-stuck"]
        assert tool.json(client, f"ping {server.address} --timeout 2")["failure"]["stage"] == "call"
        server.await_event("closed", calls="1")
        assert list(tool.doctor(client)) == ["slow-server"]
    writers.wait()
    assert server.causes() == [] and "connection lost" not in server.log()


def test_ping_outlives_a_stuck_driver(cluster, tool):
    cluster.client.inject(setup_ms=15000)
    began = time.monotonic()
    failure = tool.json(cluster.client, f"ping {cluster.server.address} --timeout 1")["failure"]
    assert failure["stage"] == "driver" and time.monotonic() - began < 12
    cluster.client.await_true("! pidof rpcrdmactl")


def test_server_that_is_stopped_or_lacks_its_module(cluster, tool):
    server = cluster.server
    assert tool.doctor(server, f"--port {PORT}") == {} and tool.json(server, "status")["healthy"]
    assert 'listeners{side="server",state="listening"} 0' not in tool.run(server, "metrics")
    server.stop_nfsd()
    stopped, status = tool.doctor(server, f"--port {PORT}"), tool.json(server, "status")
    server.unload_transport()
    unloaded = tool.doctor(server, f"--port {PORT}")
    server.load_transport()
    server.start_nfsd()
    assert "nfsd is not running" in stopped["no-listener"] and "not listen" in status["problem"]
    assert "svcrdma is not loaded" in unloaded["no-listener"] and "cannot-load" in unloaded


def test_client_without_a_module_or_with_a_wrong_port(cluster, tool):
    client, server = cluster.client, cluster.server.address
    client.unload_transport()
    unloaded = tool.doctor(client, server)
    client.load_transport()
    assert list(unloaded) == ["cannot-load"] and "not installed" in unloaded["cannot-load"]

    with pytest.raises(GuestError, match="refused"):
        client.mount("3", transport="rdma,port=20555")
    assert " port 20555: nothing listens" in tool.doctor(client, server)["wrong-port"]
    client.mount("3")
    assert tool.doctor(client, server) == {}
    assert 'loaded{side="client"} 1' in client.run(f"unshare --net {tool.program} metrics")


def test_mount_that_is_not_what_was_asked_for(cluster, tool):
    client = cluster.client
    client.mount("4.2", path="/mnt/tcp", transport="proto=tcp")
    assert client.mount("4.2").options()["proto"] == "tcp", "NFS has shared the first's transport"
    assert tool.doctor(client)["mounted-on-tcp"].startswith("/mnt/nfs was meant for RDMA")
    client.mount("3", path="/mnt/first")
    client.mount("3", "nconnect=4", path="/mnt/second")
    assert "nconnect=4, but has 1 connection." in tool.doctor(client)["nconnect-ignored"]
    row, = tool.json(client, "status /mnt/second")["connections"]
    assert (row["mounts"], row["versions"]) == (["/mnt/first", "/mnt/second"], ["3"])


def test_age_is_the_connections(cluster, tool, mount):
    client = cluster.client
    time.sleep(2)
    client.run(f"echo probe {cluster.server.address} > /proc/net/xprtrdma/rails")
    client.await_true("grep -q probes= /proc/net/xprtrdma/status")
    row, = tool.json(client, "status")["connections"]
    assert row["age_ms"] >= 2000 and row["last_path_us"] > 0


@pytest.mark.cluster(kernels=["6.1"])
@pytest.mark.parametrize("losses", [120, full(2000)])
def test_storm_at_nfsds_limit(cluster, tool, losses):
    """Each of the links is evicted too seldom to be a storm of its own."""
    client, server = cluster.client, cluster.server
    server.override("/proc/fs/nfsd/max_connections", 38)
    server.override("/proc/sys/sunrpc/svc_rdma/max_requests", 4)
    client.mount("3", "nconnect=16")
    touch = "for i in $(seq 16); do stat -f /mnt/*/ /mnt/*/ >/dev/null & done; wait"
    client.run(touch)
    assert tool.doctor(server) == {}
    server.run("echo 19 > /proc/fs/nfsd/max_connections")
    client.run(touch)
    assert "max_connections of 19" in tool.doctor(server)["connection-limit"]
    assert server.causes() == []

    client.mount("3", "nconnect=16", path="/mnt/second", server=server.addresses[1])
    while sum(int(record.get("lost", 0)) for record in client.records("totals")) < losses:
        client.run(touch)
    assert set(server.causes()) == {"EVICTED"}
    assert "most of them to EVICTED" in tool.doctor(server)["reconnect-storm"]
    assert tool.doctor(client)["reconnect-storm"].startswith("At least ")
