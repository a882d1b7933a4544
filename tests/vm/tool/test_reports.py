# SPDX-License-Identifier: GPL-2.0
"""What rpcrdmactl's status, history, metrics and explain make of real modules."""

import pytest

from features.recovery import ours_on_both_ends
from harness.server import PORT

pytestmark = [ours_on_both_ends, pytest.mark.nfs("3")]


def lose_a_connection(cluster):
    with cluster.verified_load([4096]) as load:
        cluster.client.overrun_next_receive()
    assert load.errors == []


def test_status_history_and_metrics_agree(cluster, tool, no_past_losses, mount):
    client, server = cluster.client, cluster.server
    lose_a_connection(cluster)

    row, = tool.json(client, "status")["connections"]
    expected = {"side": "client", "peer": f"{server.address}:{PORT}", "device": "rxe0",
                "state": "READY", "credits": 4, "inline_send": 20480, "mtu": 4096,
                "reconnects": 1, "last_cause": "LOC_LEN_ERR"}
    assert {key: row[key] for key in expected} == expected
    assert f"{client.address}:" in tool.run(server, "status")

    events = tool.json(client, "history")["events"]
    assert [event["event"] for event in events[-3:]] == ["connected", "lost", "connected"]
    assert 0 <= float(client.run("date +%s.%N")) - events[-2]["time"] < 120
    assert "connection lost: LOC_LEN_ERR on Receive" in tool.run(client, "history")

    samples = dict(line.rsplit(" ", 1) for line in tool.run(client, "metrics").splitlines())
    assert samples['rpcrdma_disconnects_total{side="client",cause="LOC_LEN_ERR"}'] == "1"
    assert float(samples['rpcrdma_outage_seconds_total{side="client"}']) == pytest.approx(
        sum(event.get("outage_ms", 0) for event in events) / 1000)


@pytest.mark.full
def test_no_command_hangs_on_a_stuck_mount(cluster, tool, mount):
    cluster.server.shape("loss 100%")
    waiter = cluster.client.start(f"touch {mount.path}/file")
    cluster.client.await_true("grep -q oldest_ms /proc/net/xprtrdma/status")
    for command in ("status", "history", "metrics", "doctor"):
        assert tool.json(cluster.client, command, prefix="timeout 15")
    assert not waiter.done()
    cluster.server.shape()
    waiter.wait()


@pytest.mark.full
@pytest.mark.cluster(pairings=["ours/ours", "in-tree/ours"], ours="server", kernels=["6.12"],
                     spread=2)
def test_explain_reads_a_real_trace_and_log(cluster, tool, host_tool, no_past_losses, mount):
    client, trace = cluster.client, "/run/trace.dat"
    client.after_test(f"rm {trace}*")
    client.forget_log()
    # An instance of its own leaves the harness's trace buffer as it is.
    client.run("trace-cmd start -B explain -e rpcrdma -e sunrpc:xprt_disconnect_force")
    lose_a_connection(cluster)
    client.run(f"trace-cmd stop -B explain; trace-cmd extract -B explain -o {trace}")

    verdict = tool.json(client, f"explain {trace}")
    first = verdict["first_cause"]
    assert (first["cause"], first["operation"], first["side"]) == (
        "LOC_LEN_ERR", "Receive", "client")
    assert [outage["recovered"] for outage in verdict["outages"]] == [True]
    assert tool.json(client, "explain", prefix=f"cat {trace} |") == verdict
    client.run(f"trace-cmd convert --file-version 6 -i {trace} -o {trace}.6")
    assert tool.json(client, f"explain {trace}.6") == verdict
    for whole in (trace, f"{trace}.6"):
        for cut in ("-1", "-3000", "5000"):
            client.run(f"head -c {cut} {whole} > {trace}.cut")
            assert "is cut short" in tool.run(client, f"explain {trace}.cut", status=2)
    if client.ours:
        from_log = host_tool.json("explain", input=client.log().encode())
        assert from_log["first_cause"]["cause"] == "LOC_LEN_ERR"
