# SPDX-License-Identifier: GPL-2.0
"""Each mistake that rpcrdmactl doctor knows is made for real, and a healthy pair has none."""

import json
import re

import pytest

from features.recovery import MANY, ours_on_both_ends
from harness.server import PORT
from harness.tool import DOCTOR_SECONDS
from wirepeer.wire import ERR_VERS

pytest_plugins = ["wirepeer.fixtures"]
pytestmark = [ours_on_both_ends, pytest.mark.nfs("3"), pytest.mark.usefixtures("no_past_losses")]

PORTLIST = "/proc/fs/nfsd/portlist"
COUNTERS = "/sys/class/infiniband/rxe1/ports/1/hw_counters"


def change(node, script, undo):
    node.after_test(undo)
    node.run(script)


def await_events(node, event, count):
    node.await_true(f"[ $(grep -c event={event} /proc/net/{node.module}/history) -ge {count} ]")


def show(tool, node, arguments):
    """The words for a problem, which are also printed for the manual to quote (pytest -rP)."""
    words = tool.run(node, arguments, status=1)
    print(f"# rpcrdmactl {arguments}\n{words}")
    return words


def doctor_against(relay, cluster, tool, answer):
    """The one finding about a scripted server that gives each call to `answer`."""
    doctor = cluster.client.start(f"timeout {DOCTOR_SECONDS} {tool.program} --json doctor"
                                  f" {cluster.server.address}:{relay.port} 2>/dev/null")
    relay.serve(doctor.done, answer)
    output = doctor.wait(check=False)
    assert doctor.status == 1, output
    finding, = json.loads(output)["findings"]
    return finding


@pytest.fixture
def stopped_server(cluster):
    cluster.server.stop_nfsd()
    yield cluster.server
    cluster.server.stop_nfsd()
    cluster.server.start_nfsd()


def test_healthy_pair_has_no_finding(cluster, tool, mount):
    with cluster.verified_load([4096]):
        cluster.client.overrun_next_receive()
    await_events(cluster.client, "lost", 1)
    with cluster.verified_load() as load:
        assert tool.doctor(cluster.client, cluster.server.address) == {}
        assert tool.doctor(cluster.server) == {}
    assert load.errors == []
    assert tool.run(cluster.client, "doctor").startswith("No problem found")


@pytest.mark.full
def test_missing_and_misplaced_devices(cluster, tool):
    client, server = cluster.client, cluster.server.address
    change(client, "rdma link delete rxe0", "rdma link add rxe0 type rxe netdev eth0")
    findings = tool.doctor(client, server)
    assert list(findings) == ["wrong-interface"]
    assert "leaves by eth0" in findings["wrong-interface"]
    assert "rxe1 port 1 (eth1)" in findings["wrong-interface"]

    # An earlier test may have left an IPv6 address.
    change(client, "ip addr flush dev eth1 scope global",
           f"ip addr add {client.addresses[1]}/24 dev eth1")
    assert list(tool.doctor(client)) == ["wrong-interface"]

    change(client, "rdma link delete rxe1", "rdma link add rxe1 type rxe netdev eth1")
    assert list(tool.doctor(client, server)) == ["no-device"]


@pytest.mark.full
def test_port_down_matters_only_if_it_is_needed(cluster, tool):
    change(cluster.client, "ip link set eth1 down", "ip link set eth1 up")
    findings = tool.doctor(cluster.client, cluster.server.addresses[1])
    assert list(findings) == ["port-down"] and "ip link set eth1 up" in findings["port-down"]
    report = tool.json(cluster.client, f"doctor {cluster.server.address}")
    assert report["healthy"] and [note["id"] for note in report["notes"]] == ["port-down"]


@pytest.mark.full
def test_in_tree_module(cluster, tool):
    cluster.client.unload_transport()
    cluster.client.run("modprobe --ignore-install rpcrdma")
    assert list(tool.doctor(cluster.client, cluster.server.address)) == ["in-tree-module"]
    cluster.client.run("rmmod rpcrdma")
    cluster.client.load_transport()


@pytest.mark.full
def test_no_listener_is_told_from_a_wrong_port(cluster, tool, stopped_server):
    server = stopped_server
    server.run("rpc.nfsd 8")
    assert list(tool.doctor(cluster.client, server.address)) == ["no-listener"]
    assert list(tool.doctor(server)) == ["no-listener"]

    server.run(f"echo rdma 20555 > {PORTLIST}")
    assert "port=20555" in tool.doctor(server, f"--port {PORT}")["wrong-port"]

    server.run(f"echo rdma 2050 > {PORTLIST}")
    findings = tool.doctor(cluster.client, server.address)
    assert list(findings) == ["wrong-port"] and "port=2050" in findings["wrong-port"]
    assert "NO_LISTENER" in show(tool, cluster.client, f"ping {server.address}")
    assert "Problem [wrong-port]" in show(tool, cluster.client, f"doctor {server.address}")


@pytest.mark.full
def test_silent_server(cluster, tool):
    assert list(tool.doctor(cluster.client, "192.0.2.99")) == ["no-answer"]
    assert tool.json(cluster.client, f"ping {cluster.server.address} --count 1")["healthy"]
    cluster.server.shape("loss 100%")
    assert list(tool.doctor(cluster.client, cluster.server.address)) == ["no-answer"]


@pytest.mark.full
def test_unusable_server_names(cluster, tool):
    assert list(tool.doctor(cluster.client, "203.0.113.1")) == ["no-route"]
    # A name server that never answers: the other guest, muted.
    change(cluster.client, f"echo nameserver {cluster.server.address} > /etc/resolv.conf",
           ": > /etc/resolv.conf")
    cluster.server.shape("loss 100%")
    assert "did not answer in time" in tool.doctor(cluster.client, "head")["unknown-name"]


@pytest.mark.full
def test_user_space_without_its_module(cluster, tool):
    change(cluster.client, "mv /dev/infiniband /dev/hidden", "mv /dev/hidden /dev/infiniband")
    assert list(tool.doctor(cluster.client, cluster.server.address)) == ["cannot-test"]


def test_mtu_mismatch(cluster, tool):
    """A virtio adapter receives frames beyond its MTU, so here it is the replies that fail."""
    client, server = cluster.client, cluster.server
    change(server, "ip link set eth0 mtu 1500", "ip link set eth0 mtu 9000")
    findings = tool.doctor(client, server.address)
    assert list(findings) == ["mtu-mismatch"]
    assert "of 2048 bytes never arrive" in findings["mtu-mismatch"]
    assert tool.json(client, f"ping {server.address} --count 1")["failure"]["stage"] == "call"
    assert "68 bytes: 3 of 3 answered" in show(tool, client, f"ping {server.address}")
    assert "Problem [mtu-mismatch]" in show(tool, client, f"doctor {server.address}")

    # The client chooses the path MTU, so the reverse does no harm.
    server.run("ip link set eth0 mtu 9000")
    change(client, "ip link set eth0 mtu 1500", "ip link set eth0 mtu 9000")
    assert tool.doctor(client, server.address) == {}
    client.mount("3")
    with cluster.verified_load([65536]) as load:
        pass
    assert load.errors == [] and client.causes() == []


@pytest.mark.full
def test_blocked_nfsd(cluster, tool):
    """Every thread waits for a frozen disk, but the listener's adapter still answers."""
    client, server = cluster.client, cluster.server
    mount = client.mount("3", transport="proto=tcp")
    client.run(f"cd {mount.path}; mkdir $(seq 8); ls *")
    with server.frozen():
        writers = client.start(f"for i in $(seq 8); do touch {mount.path}/$i/file & done; wait")
        server.await_true("[ $(ps -C nfsd -o state= | grep -c D) = 8 ]")
        findings = tool.doctor(client, server.address)
    writers.wait()
    # Which of the two depends on whether accepting needs a thread.
    assert list(findings) in (["no-reply"], ["no-answer"])
    assert "nfsd threads" in "".join(findings.values())


@pytest.mark.full
def test_server_that_cannot_make_a_queue_pair(cluster, tool):
    client, server = cluster.client, cluster.server
    server.inject(fail_qp=1)
    findings = tool.doctor(client, server.address)
    assert server.faults_left("fail_qp") == 0 and server.await_event("failed", cause="SETUP_FAILED")
    assert list(findings) == ["cannot-connect"] and "REJECTED" in findings["cannot-connect"]
    assert tool.doctor(client, server.address) == {}


@pytest.mark.full
def test_server_of_another_version(cluster, tool, relay):
    finding = doctor_against(relay, cluster, tool, lambda call: relay.refuse(call, ERR_VERS, 2, 2))
    assert len(relay.requests) == 1 and relay.unanswered == []
    assert finding["id"] == "call-failed" and "ERR_VERS" in finding["summary"]


@pytest.mark.full
def test_server_that_accepts_but_never_replies(cluster, tool, relay):
    finding = doctor_against(relay, cluster, tool, lambda call: None)
    assert len(relay.unanswered) == 1 and finding["id"] == "no-reply"


@pytest.mark.full
def test_nfsd_that_cannot_stop_does_not_hold_up_the_doctor(cluster, tool):
    """nfsd waits for a blocked thread, with the mutex that a reader of its port list needs."""
    client, server = cluster.client, cluster.server
    mount = client.mount("3", transport="proto=tcp")
    assert tool.doctor(server) == {}
    with server.frozen():
        writer = client.start(f"touch {mount.path}/file")
        server.await_frozen_call()
        stopping = server.start("rpc.nfsd 0")
        server.await_true('grep -qs write_threads "/proc/$(pidof -s rpc.nfsd)/stack"')
        findings = tool.doctor(server)
        assert not stopping.done()
    stopping.wait()
    server.start_nfsd()
    writer.wait()
    assert list(findings)[-1] == "unfinished" and PORTLIST in findings["unfinished"]


@pytest.mark.full
def test_notes_on_modules_that_cannot_be_seen(cluster, tool):
    def notes(prefix=""):
        return [note["id"] for note in tool.json(cluster.client, "doctor", prefix)["notes"]]

    assert notes("unshare --net") == ["other-namespace"]
    cluster.client.unload_transport()
    unloaded = notes()
    cluster.client.load_transport()
    assert unloaded == ["not-loaded"]


@pytest.mark.full
def test_reconnect_storm(cluster, tool, mount):
    with cluster.verified_load([4096]):
        for losses in range(1, 6):
            cluster.client.inject(bad_lkey=1)
            await_events(cluster.client, "lost", losses)
            cluster.client.await_true("grep -q state=READY /proc/net/xprtrdma/status")
    storm = tool.doctor(cluster.client)["reconnect-storm"]
    assert storm.startswith(f"5 connections in a row with {cluster.server.address} ")


@pytest.mark.full
def test_poison_call(cluster, tool, mount):
    cluster.server.run(f"head -c 1M /dev/urandom > {mount.export}/poison")
    cluster.server.inject(min_length=4096, bad_rkey=MANY)
    reader = cluster.client.start(f"dd if={mount.path}/poison of=/dev/null bs=1M iflag=direct")
    await_events(cluster.client, "poison", 1)
    findings = tool.doctor(cluster.client)
    cluster.server.inject(bad_rkey=0)
    reader.wait()
    assert "READ call, XID 0x" in findings["poison-call"]


@pytest.mark.full
def test_outage(cluster, tool, mount):
    cluster.server.stop_nfsd()
    waiter = cluster.client.start(f"touch {mount.path}/file")
    cluster.client.await_true("grep -Eq 'outage_ms=([2-9][0-9]{3}|[0-9]{5})'"
                              " /proc/net/xprtrdma/status")
    findings = tool.doctor(cluster.client)
    row, = tool.json(cluster.client, "status")["connections"]
    cluster.server.start_nfsd()
    waiter.wait()
    assert "NO_LISTENER" in findings["outage"] and row["last_cause"] == "NO_LISTENER"


@pytest.mark.full
def test_rising_error_counters(cluster, tool):
    """The link flaps on the idle rail."""
    client = cluster.client
    client.after_test("rm /run/steady")
    flapping = client.start("until [ -e /run/steady ]; do"
                            " ip link set eth1 down; ip link set eth1 up; sleep 0.1; done")
    client.await_true(f"[ $(cat {COUNTERS}/link_downed) -gt 0 ]")
    findings = tool.doctor(client)
    client.run("touch /run/steady")
    flapping.wait()
    # A packet that met the link down may have killed the connection manager's queue pair.
    cluster.reusable = False
    assert re.search(r"rxe1 .* link_downed \+\d", findings["error-counters"])
