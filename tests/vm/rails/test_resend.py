# SPDX-License-Identifier: GPL-2.0
"""On NFSv3 and v4.0 too, a changing call runs once and in order, whatever becomes of its rail."""

import time

import pytest

from features.checks import await_connections
from features.pausing import paused
from features.rails import Rails
from features.recovery import PROMPTLY, assert_unharmed, full, ours_on_both_ends
from harness.kernel import SANITIZED
from harness.machine import GuestError
from inguest import flooding, held

QUIET = "actimeo=600,nocto,noacl"
FAILOVERS = 50
SIZE, LATE = 65536, 8
READS = "/proc/sys/sunrpc/svc_rdma/rdma_stat_read"
without_sessions = pytest.mark.nfs("3", full=["4.0"])
with_another_server = pytest.mark.cluster(pairings=["ours/in-tree"], ours="client",
                                          in_tree="server", mixed_on=["6.12", SANITIZED], spread=1)


@pytest.fixture
def rails(cluster, tool):
    rails = Rails(cluster, tool)
    rails.hurry()
    rails.add()
    return rails


def mkdir_with_its_reply_lost(cluster, mount):
    """Returns the job, with the first rail cut. A second run would fail with EEXIST."""
    client, server = cluster.client, cluster.server
    client.run(f"mkdir {mount.path}/first")
    with server.frozen():
        job = client.start(f"mkdir {mount.path}/once")
        server.await_frozen_call()
        for node in cluster.nodes:
            node.shape("loss 100%")
    server.await_true("[ -d /export/once ]")
    return job


@ours_on_both_ends
@without_sessions
def test_call_that_has_run_is_answered_on_another_rail(cluster, rails, nfs_version):
    mkdir_with_its_reply_lost(cluster, cluster.client.mount(nfs_version, QUIET)).wait(PROMPTLY)
    assert rails.moves() == 1


def write_old_then_new_with_a_late_read_response(cluster, rails, version):
    """The first rail delivers the call at once, and its data only much later."""
    client, server = cluster.client, cluster.server
    # Neither adapter must give up, or ask again, while the packets are held.
    for node in cluster.nodes:
        node.inject(ack_timeout=23)
    mount = client.mount(version, QUIET)
    with paused(client, held.write_old_then_new, f"{mount.path}/file", SIZE) as writer:
        server.shape("delay 1500ms")
        reads = int(server.run(f"cat {READS}"))
    server.await_true(f"[ $(cat {READS}) -gt {reads} ]")
    client.shape(f"delay {LATE}s")
    began = time.monotonic()
    while client.delayed_bytes() < SIZE:
        assert time.monotonic() < began + LATE, "the data was not held up"
    client.await_event("lost")
    for node in cluster.nodes:
        node.shape()
    writer.wait()
    time.sleep(max(0, began + LATE + 3 - time.monotonic()))
    assert server.run(f"tr -s a-z < {mount.export}/file") == "n"


@ours_on_both_ends
@without_sessions
def test_late_read_response_undoes_no_write(cluster, rails, nfs_version):
    write_old_then_new_with_a_late_read_response(cluster, rails, nfs_version)
    assert rails.moves() == 1


@pytest.mark.full
@with_another_server
@without_sessions
def test_late_read_response_undoes_no_write_on_another_server(cluster, rails, nfs_version):
    write_old_then_new_with_a_late_read_response(cluster, rails, nfs_version)
    assert "CALLS_BOUND" in [event["cause"] for event in cluster.client.history("failed")]


@pytest.mark.cluster(ours="client", spread=1)
@pytest.mark.nfs("3")
def test_late_read_response_undoes_no_write_over_tcp(cluster, tool, nfs_version):
    rails = Rails(cluster, tool)
    rails.hurry()
    rails.add(options="--tcp")
    write_old_then_new_with_a_late_read_response(cluster, rails, nfs_version)
    assert cluster.client.history("on_tcp")


@pytest.mark.full
@pytest.mark.unsanitized
@with_another_server
@pytest.mark.nfs("3")
def test_repeats_leave_a_line_for_the_call_that_waits(cluster, no_past_losses, rails, nfs_version):
    client = cluster.client
    mount = client.mount(nfs_version, QUIET)
    # Each address has its own limit, and the line is first due for the rail that is barred.
    for _ in range(6):
        with pytest.raises(GuestError, match="mount.nfs"):
            client.mount(path="/mnt/refused", server=rails.second, transport="rdma,port=20555")
    job = mkdir_with_its_reply_lost(cluster, mount)
    rails.await_moves(1)
    rails.mend(0)
    job.wait(PROMPTLY)
    assert 0 < client.log().count("cannot connect: NO_LISTENER") < 6, "no repeat was left out"
    assert f"{rails.second}:20049: calls wait for a rail" in client.log()


@with_another_server
@without_sessions
@pytest.mark.parametrize("remedy", ["mend", full("word")])
def test_call_waits_for_its_rail_alone_and_says_so(cluster, no_past_losses, rails, tool,
                                                   nfs_version, remedy):
    client = cluster.client
    mount = client.mount(nfs_version, QUIET)
    job = mkdir_with_its_reply_lost(cluster, mount)
    client.await_event("failed", cause="CALLS_BOUND", rail="1")
    rails.await_moves(1)
    client.run(f"touch {mount.path}/first/other; stat -f {mount.path}", timeout=PROMPTLY)
    assert f"for the rail from {client.address}" in tool.run(client, "status", status=1)
    assert "calls-bound" in tool.doctor(client)
    assert f"calls wait for a rail from {client.address}" in client.log()
    assert not job.done()
    if remedy == "mend":
        rails.mend(0)
        job.wait(PROMPTLY)
        assert client.history("connected")[-1]["rail"] == "0"
    else:
        assert "undo a later write" in rails.add(options="--unsafe-resend")
        assert "File exists" in job.wait(PROMPTLY, check=False)
    rails.await_column("connections", 0, 1)
    assert rails.moves() == 1


@pytest.mark.full
@with_another_server
@pytest.mark.nfs("3")
def test_call_is_answered_on_its_deleted_rail_and_holds_up_no_other(cluster, rails, tool,
                                                                    nfs_version):
    client, server = cluster.client, cluster.server
    mount = client.mount(nfs_version, QUIET)
    tool.run(client, f"reconnect {rails.first} --to {rails.second}")
    with server.frozen():
        mkdir = client.start(f"mkdir {mount.path}/once")
        server.await_frozen_call()
        tool.run(client, f"rail del {rails.first} {rails.second}")
        rails.await_moves(2)
        client.run(f"stat -f {mount.path}", timeout=PROMPTLY)
        await_connections(cluster, 2)
        assert not mkdir.done()
    mkdir.wait(PROMPTLY)
    await_connections(cluster, 1)
    assert client.causes() == []


@with_another_server
@pytest.mark.parametrize("version, command", [full("3", "stat -f {}"), full("4.2", "mkdir {}/new")])
def test_harmless_call_moves_with_another_server(cluster, rails, version, command):
    mount = cluster.client.mount(version, QUIET)
    rails.cut(0)
    cluster.client.run(command.format(mount.path), timeout=PROMPTLY)
    assert rails.moves() == 1


@pytest.mark.full
@ours_on_both_ends
@without_sessions
@pytest.mark.timeout(300, func_only=True)
def test_call_runs_once_after_a_cut_that_outlasts_nfsds_reply_cache(cluster, nfs_version):
    client, server = cluster.client, cluster.server
    job = mkdir_with_its_reply_lost(cluster, client.mount(nfs_version, QUIET))
    time.sleep(150)
    # Only a later call makes nfsd drop what has expired.
    server.run(flooding.churn, 3000)
    assert nfsd_cache(server, "num entries") == 3000
    for node in cluster.nodes:
        node.shape()
    job.wait(PROMPTLY + 30)


def nfsd_cache(server, field):
    return int(server.run(f"sed -n 's/^{field}: *//p' /proc/fs/nfsd/reply_cache_stats"))


@pytest.mark.full
@ours_on_both_ends
@pytest.mark.nfs("3")
@pytest.mark.unsanitized  # The flood is twice the cache, which grows with the guest's memory.
@pytest.mark.timeout(400, func_only=True)
def test_call_runs_once_although_nfsds_reply_cache_is_flooded(cluster, nfs_version):
    client, server = cluster.client, cluster.server
    job = mkdir_with_its_reply_lost(cluster, client.mount(nfs_version, QUIET))
    room, misses = nfsd_cache(server, "max entries"), nfsd_cache(server, "cache misses")
    server.run(flooding.churn, 2 * room, timeout=300)
    assert nfsd_cache(server, "cache misses") - misses == 2 * room
    assert nfsd_cache(server, "num entries") < 1.5 * room
    for node in cluster.nodes:
        node.shape()
    job.wait(PROMPTLY)


@pytest.mark.full
@ours_on_both_ends
@pytest.mark.nfs("3")
@pytest.mark.unsanitized
@pytest.mark.timeout(120 + 15 * FAILOVERS, func_only=True)
def test_fifty_failovers_give_no_wrong_error(cluster, rails, mount):
    """The server's direction is cut first, so that replies are lost and not only calls."""
    with cluster.verified_load((), names=True) as load:
        rails.fail_over(load, FAILOVERS)
    resent = sum(int(event.get("calls", 0)) for event in cluster.client.history("lost"))
    print(f"{load.rounds} operations; longest stall: {load.stall:.1f} s")
    assert_unharmed(load)
    assert resent
