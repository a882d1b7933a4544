# SPDX-License-Identifier: GPL-2.0
"""With nothing switched on beforehand, the log and the history say why a connection was lost."""

import re
import time
from contextlib import nullcontext

import pytest

from features.checks import assert_carries_data, await_connections
from features.recovery import LIGHT, MANY, SILENT_CAUSES, assert_unharmed, full, ours_on_both_ends
from harness.machine import GuestError

pytestmark = [ours_on_both_ends, pytest.mark.nfs("3"), pytest.mark.usefixtures("no_past_losses")]

SILENCE = f"({'|'.join(SILENT_CAUSES)})"
INLINE = (1021, 4096)
CALL = r"(READ|WRITE) call, XID 0x[0-9a-f]{8}"


def logged(node):
    """Our module's lines about peers, without their prefix. The console shows what dmesg does."""
    return re.findall(rf"(?m)\] {node.module}: (\d.*)$", node.log())


def client_length_error(cluster):
    cluster.client.overrun_next_receive()
    return {cluster.client: "connection lost: LOC_LEN_ERR on Receive"}


def server_length_error(cluster):
    """The client's Send is unsignalled. Soft-RoCE refuses it unless the server closes first."""
    cluster.server.inject(teardown_ms=250)
    cluster.server.overrun_next_receive()
    cluster.server.await_event("lost")
    return {cluster.server: "connection lost: LOC_LEN_ERR on Receive",
            cluster.client: f"connection lost: REM_(OP|INV_REQ)_ERR on Send, {CALL}"}


def remote_access_error(cluster):
    cluster.server.spoil_next_rkey()
    return {cluster.server: f"connection lost: REM_ACCESS_ERR on RDMA (Read|Write), {CALL}"}


def lost_flushes(cluster):
    cluster.client.inject(lose_flush=MANY)
    expected = remote_access_error(cluster)
    cluster.client.await_faults("lose_flush", left=MANY - 1)
    return expected


def reconnect_cannot_allocate(cluster):
    cluster.client.inject(fail_qp=3)
    expected = remote_access_error(cluster)
    cluster.client.await_faults("fail_qp")
    return expected | {cluster.client: "cannot connect: SETUP_FAILED"}


def partition(cluster):
    cluster.server.shape("loss 100%")
    cluster.client.await_event("lost")
    cluster.server.shape()
    return {cluster.client: f"connection lost: {SILENCE}"}


def partition_while_waiting(cluster):
    with cluster.server.frozen():
        cluster.server.await_frozen_call()
        time.sleep(1)
        partition(cluster)
    return {cluster.client: "connection lost: (RETRY_EXC_ERR on path probe|PEER_SILENT)"}


def server_power_loss(cluster):
    cluster.server.power_cycle()
    return {cluster.client: f"connection lost: {SILENCE}"}


def client_device_replugged(cluster):
    cluster.client.replug(1)
    return {cluster.client: "connection lost: DEVICE_REMOVED"}


def server_device_replugged(cluster):
    cluster.server.replug(1)
    return {cluster.server: "connection lost: DEVICE_REMOVED"}


def error_during_slow_call(cluster):
    with cluster.server.frozen():
        cluster.server.await_frozen_call()
        cluster.client.inject(bad_lkey=1)
        cluster.client.run("stat -f /mnt/nfs")
    # An adapter would say LOC_PROT_ERR. 6.12's Soft-RoCE forgets the status, and flushes the Send.
    cause = "LOC_QP_OP_ERR on Send, FSSTAT call" if cluster.config.kernel == "6.1" else "FLUSHED"
    return {cluster.client: f"connection lost: {cause}"}


def poison_call(cluster):
    cluster.server.inject(bad_rkey=MANY)
    cluster.client.await_event("poison")
    cluster.server.inject(bad_rkey=0)
    return {cluster.server: "connection lost: REM_ACCESS_ERR",
            cluster.client: rf"{CALL}, has broken \d+ connections"}


def mtu_mismatch(cluster):
    cluster.server.after_test("ip link set eth0 mtu 9000")
    cluster.server.run("ip link set eth0 mtu 1500")
    cluster.client.await_event("lost")
    cluster.server.run("ip link set eth0 mtu 9000")
    return {cluster.server: "connection lost: MTU_MISMATCH"}


def assert_named(tool, node, words):
    history = [event["message"] for event in tool.json(node, "history")["events"]]
    assert any(re.match(words, message) for message in history), history
    whom = r"[\d.]+:\d+ via rxe0(, QP \d+)?: "
    assert any(re.match(whom + words, line) for line in logged(node)), logged(node)


@pytest.mark.parametrize("scenario", [server_length_error, *map(full, [
    client_length_error, remote_access_error, lost_flushes, reconnect_cannot_allocate, partition,
    partition_while_waiting, server_power_loss, client_device_replugged, server_device_replugged,
    error_during_slow_call, poison_call, mtu_mismatch])])
def test_cause_is_named_on_the_side_that_saw_it(cluster, tool, mount, scenario):
    # Soft-RoCE fails a registration that it retransmits, and that would be the cause.
    sizes = INLINE if scenario in (partition, server_power_loss) else LIGHT
    with cluster.verified_load(sizes) as load, load.outage():
        expected = scenario(cluster)
    assert_unharmed(load)
    for node, words in expected.items():
        assert_named(tool, node, words)
    assert_named(tool, cluster.client, r"connected after an outage of \d+\.\d{3} s")


@pytest.mark.full
def test_server_names_an_idle_client_that_vanished(cluster, tool, mount):
    cluster.client.shape("loss 100%")
    cluster.server.await_event("lost")
    assert_named(tool, cluster.server, "connection lost: (RETRY_EXC_ERR on path probe|PEER_SILENT)")


@pytest.mark.full
def test_losses_leave_a_line_for_the_call_that_is_to_blame(cluster, mount):
    """Three losses use up the lines for repeats, and the call's own those for another cause."""
    client = cluster.client
    with cluster.verified_load(LIGHT) as load, load.outage():
        for _ in range(3):
            connects = mount.stats().connects
            client.overrun_next_receive()
            mount.await_connects(connects + 1)
            # Met by the next loss as well, a resent call would be blamed too early.
            time.sleep(1)
        poison_call(cluster)
    assert_unharmed(load)
    lines = logged(client)
    assert len(lines) >= 9 and "has broken" in lines[8], lines


@pytest.mark.full
@pytest.mark.parametrize("pause", [1, 0], ids=["twenty errors", "storm"])
def test_repeats_are_summed_up_in_twenty_lines(cluster, tool, pause):
    client, server = cluster.client, cluster.server
    client.override("/sys/module/xprtrdma/parameters/max_backoff_ms", 100)
    client.mount("3", "nconnect=1" if pause else "nconnect=4")
    with cluster.verified_load(LIGHT) as load:
        began, faults = time.monotonic(), 0
        # Without a pause, each resend of one call can meet the next fault.
        with nullcontext() if pause else load.outage():
            while faults < 20 if pause else time.monotonic() < began + 30:
                server.fire(bad_rkey=1)
                faults += 1
                time.sleep(pause)
    assert_unharmed(load)
    # The last period ends, and says what it left out.
    time.sleep(32)
    assert_named(tool, server, "connection lost: REM_ACCESS_ERR")
    for node in cluster.nodes:
        lines = logged(node)
        lost = sum(int(record["lost"]) for record in node.records("totals")[1:])
        summed = re.findall(r"of them (\d+) lost", "\n".join(lines))
        assert summed and len(lines) <= 20 and lost >= 15, lines
        assert sum("connection lost" in line for line in lines) + sum(map(int, summed)) == lost
        assert sum(int(event.get("count", 1)) for event in node.history("lost")) == lost


@pytest.mark.parametrize("cause, port", [
    ("NO_LISTENER", 20555), full("NO_DEVICE", 20049), full("NO_ANSWER", 20049)])
def test_failed_mount_logs_why(cluster, cause, port):
    client, server = cluster.client, cluster.server
    # The RDMA core can miss a quick ARP reply, which would cost one attempt with NO_ANSWER.
    client.run(f"busybox ping -c 1 {server.address}")
    if cause == "NO_DEVICE":
        client.after_test("rdma link add rxe0 type rxe netdev eth0")
        client.run("rdma link delete rxe0")
    server.shape("loss 100%" if cause == "NO_ANSWER" else "")
    began = time.monotonic()
    with pytest.raises(GuestError, match="mount.nfs"):
        client.mount("4.2", transport=f"rdma,port={port}")
    assert time.monotonic() - began < 30
    lines = logged(client)
    assert 1 <= len(lines) <= 2 and all(f"cannot connect: {cause} (" in line for line in lines)


@pytest.mark.full
def test_trace_follows_each_call_and_an_unmount_logs_nothing(cluster, nfs_version):
    client, server = cluster.client, cluster.server
    for node in cluster.nodes:
        node.run("trace-cmd start -B story -e rpcrdma -e sunrpc:xprt_transmit")
        node.after_test("rm /run/story.dat")
    mount = client.mount(nfs_version)
    assert_carries_data(cluster, mount)
    mount.unmount()
    await_connections(cluster, 0)
    jobs = [node.start("""trace-cmd stop -B story
        trace-cmd extract -B story -o /run/story.dat >/dev/null 2>&1
        trace-cmd report /run/story.dat""") for node in (client, server)]
    on_client, on_server = (job.wait() for job in jobs)

    def xids(report, event):
        return set(re.findall(rf" {event}: .*xid=(0x\w+)", report))

    calls = xids(on_client, "xprtrdma_marshal")
    assert len(calls) > 10 and calls <= xids(on_client, "xprt_transmit")
    for report, event in ((on_client, "xprtrdma_post_send"), (on_client, "xprtrdma_reply"),
                          (on_server, "svcrdma_decode_rqst"), (on_server, "svcrdma_post_send")):
        assert calls <= xids(report, event)
    events = re.findall(r" (?:xprt|svc)rdma_(?!op_connect)\w+: .*", on_client + on_server)
    assert all("conn=" in event for event in events)
    assert "READY -> FENCING event=CLOSE cause=CLOSED" in on_client and "type=RDMA_MSG" in on_server
    assert "status=SUCCESS" in on_client and "FAILED TO PARSE" not in on_client + on_server
    assert logged(client) == logged(server) == []
