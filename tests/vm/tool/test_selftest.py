# SPDX-License-Identifier: GPL-2.0
"""rpcrdmactl selftest passes on a sound mount, names what is wrong with another, and tidies up."""

import json

import pytest

from features.rails import Rails
from features.recovery import MANY, ours_on_both_ends
from manual import bold, man_paragraphs
from test_tool_manual import members

pytestmark = [ours_on_both_ends, pytest.mark.nfs("4.2"), pytest.mark.usefixtures("no_past_losses")]
STEPS = ["mount", "data", "speed", "probe", "reconnects", "rails"]


def results(report):
    return {step["step"]: step["result"] for step in report["steps"]}


def summary(report, name):
    return next(step["summary"] for step in report["steps"] if step["step"] == name)


def assert_leaves_only(cluster, mount, *names):
    cluster.server.await_true(f'[ "$(ls -A {mount.export})" = "{" ".join(names)}" ]')


@pytest.mark.nfs("4.2", full=["3"])
@pytest.mark.cluster(pairings=["ours/ours", "ours/in-tree"], ours="client")
def test_sound_mount_passes(cluster, tool, mount):
    client, rails = cluster.client, Rails(cluster, tool)
    rails.add()
    client.run(f"echo precious > {mount.path}/other")
    said = tool.run(client, f"selftest --yes {mount.path}")
    warning, report = said.split("Report of rpcrdmactl selftest")
    assert f"every connection to {rails.first}" in warning and f"    {mount.path}\n" in warning
    assert warning.index("Warning") < warning.index("[2/6] data")
    for words in (f"Kernel:    {cluster.kernel.release}", "Adapter:   rxe0 port 1", "Firmware:  ",
                  "the kernel's own RDMA core", "each of the 2 carried", "MB/s", "has passed."):
        assert words in report
    breaks = [end for end in client.history("lost")
              if (end["state"], end["cause"]) == ("READY", "RECONNECT_ASKED")]
    assert len(breaks) >= 5 and "5 under load" in report and rails.moves() >= 1
    assert rails.column("pinned") == [None, None]
    assert_leaves_only(cluster, mount, "other")
    assert client.run(f"cat {mount.path}/other") == "precious\n"


@pytest.mark.nfs("3")
@pytest.mark.cluster(pairings=["ours/in-tree"], ours="client", in_tree="server")
def test_server_that_drops_a_resent_call_passes(cluster, tool, mount):
    """nfsd does so while the original runs, which is no fault of the fabric's."""
    client = cluster.client
    # One must be left to accept the next connection.
    cluster.server.override("/proc/fs/nfsd/threads", 32)
    client.after_test("rm /run/said")
    selftest = client.start(f"{tool.program} --json selftest --yes {mount.path} 2>/run/said")
    client.run("until grep -qs '] reconnects' /run/said; do sleep 0.1; done")
    with cluster.server.frozen():
        cluster.server.await_frozen_call()
        client.run(f"echo drop {cluster.server.addresses[0]} > /proc/net/xprtrdma/rails")
        client.await_event("lost", cause="RESEND_IGNORED")
    report = json.loads(selftest.wait(check=False))
    assert (report["verdict"], report["faults"]) == ("passed", [])


def test_mount_is_not_disturbed_without_leave(cluster, tool, mount):
    report = tool.json(cluster.client, f"selftest {mount.path}")
    assert results(report) == dict(zip(STEPS, ["passed"] * 3 + ["skipped"] * 3))
    assert report["verdict"] == "incomplete" and "--yes" in summary(report, "probe")
    assert mount.stats().connects == 1
    assert members(report) <= bold(man_paragraphs("JSON")["selftest"])


@pytest.mark.parametrize("count, blamed", [(1, "spoilt on its way here"), (MANY, "wrong too")])
def test_corrupted_data_fails_it(cluster, tool, mount, count, blamed):
    cluster.server.inject(blank_writes=count)
    report = tool.json(cluster.client, f"selftest --yes {mount.path}")
    assert cluster.server.faults_left("blank_writes") < count
    assert results(report) == {"mount": "passed", "data": "failed"}
    assert "data is corrupted" in summary(report, "data") and blamed in summary(report, "data")
    assert_leaves_only(cluster, mount)


def test_refused_probe_and_dead_rail_fail_it(cluster, tool, mount):
    client, rails = cluster.client, Rails(cluster, tool)
    rails.hurry()
    client.override("/sys/module/xprtrdma/parameters/probe_after_ms", 0)
    rails.cut(1)
    rails.add()
    tool.run(client, f"reconnect {rails.first} --to {rails.first}")
    client.inject(refuse_probes=1)
    report = tool.json(client, f"selftest --yes {mount.path}")
    assert client.faults_left("refuse_probes") == 0
    assert [name for name in STEPS if results(report)[name] != "passed"] == ["probe", "rails"]
    assert "refuses the probe" in summary(report, "probe")
    assert f"the rail to {rails.second}" in summary(report, "rails")
    assert any("REM_ACCESS_ERR on path probe" in fault["summary"] for fault in report["faults"])
    assert rails.column("pinned") == ["1", None]
    assert members(report) <= bold(man_paragraphs("JSON")["selftest"])


def test_hung_mount_and_interrupt_end_in_a_report(cluster, tool, mount):
    client = cluster.client
    with cluster.server.frozen():
        report = tool.json(client, f"selftest --timeout 3 {mount.path}", prefix="timeout 20")
    assert results(report)["data"] == "failed" and "got no further" in summary(report, "data")
    # Its file was being created, so it could not be removed yet.
    cluster.server.run(f"sleep 1; rm -f {mount.export}/.rpcrdmactl-selftest-*")

    report = json.loads(client.run(f"""{tool.program} --json selftest {mount.path} 2>/run/said &
        until grep -q 'data: .* bytes' /run/said; do sleep 0.1; done
        rm /run/said; kill -TERM $!; wait $! || true"""))
    assert report["verdict"] == "incomplete" and report["steps"][-1]["summary"] == "interrupted"
    assert_leaves_only(cluster, mount)


def test_other_directories_are_refused(cluster, tool):
    tcp = cluster.client.mount(transport="proto=tcp")
    for path, complaint in (tcp.path, "not on an NFS mount over RDMA"), ("/no/such", "No such"):
        assert complaint in tool.run(cluster.client, f"selftest {path}", status=2)
