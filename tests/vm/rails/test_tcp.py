# SPDX-License-Identifier: GPL-2.0
"""When no RDMA rail works a mount runs over TCP, says so, and returns."""

import time
from statistics import median

import pytest

from features import kerberos
from features.callbacks import callback_over_rdma
from features.checks import (PIECES, assert_carries_data, assert_lock_was_never_lost,
                             assert_round_trip, await_connections)
from features.pausing import paused
from features.rails import PARAMETERS
from features.recovery import AT_ONCE, LIGHT, PROMPTLY, assert_unharmed, full, ours_on_both_ends
from inguest import held

pytestmark = pytest.mark.cluster(ours="client", spread=1)
LONGEST_STALL = 10
LONGEST_RETURN = 60
ROUND_TRIPS = 50
QUIET = "actimeo=600,nocto,noacl"
NFS4ERR_DELAY = 10008
# How long NFS waits after that error. Only krb5p hides it from the transport, which asks sooner.
NFS_PAUSE = 15


def roce_dropped(rails):
    rails.drop_roce()


def client_devices_deleted(rails):
    rails.delete_devices(rails.client)


def server_devices_deleted(rails):
    rails.delete_devices(rails.server)


@pytest.mark.parametrize("version, fault", [
    ("4.2", roce_dropped), full("4.2", client_devices_deleted), full("4.2", server_devices_deleted),
    full("3", roce_dropped), ("3", client_devices_deleted), full("3", server_devices_deleted)])
def test_io_moves_to_tcp_and_back(cluster, rails, version, fault):
    mount = cluster.client.mount(version)
    rails.add_tcp("--unsafe-resend" if version == "3" else "")
    with cluster.verified_load(LIGHT, names=version == "4.2") as load:
        fault(rails)
        rails.await_tcp()
        load.await_progress()
        assert fault != roce_dropped or rails.dropped_roce()
        rails.heal()
        healed = time.monotonic()
        rails.await_rdma()
        away = time.monotonic() - healed
    print(f"stall: {load.stall:.1f} s; back after {away:.1f} s")
    assert_unharmed(load, LONGEST_STALL)
    assert away < LONGEST_RETURN * cluster.kernel.slowdown
    assert_carries_data(cluster, mount)


@ours_on_both_ends
@pytest.mark.nfs("4.2")
def test_rail_frees_a_mount_that_hangs_and_every_report_shows_it(cluster, rails, tool, mount):
    client = cluster.client
    with cluster.verified_load(LIGHT, names=True) as load:
        with load.outage():
            rails.delete_devices(client)
            client.await_event("failed", cause="NO_DEVICE")
            time.sleep(2)
            notes = tool.doctor(client, kind="notes")
            assert f"rail add {rails.first} {rails.first} --tcp" in notes["tcp-answers"]
            assert rails.moves() == 0
            rails.add_tcp()
        rails.await_tcp()
    assert_unharmed(load)
    assert "running over TCP in place of RDMA" in client.log()
    assert "over TCP in place of RDMA" in tool.run(client, "status", status=1)
    assert "on-tcp" in tool.doctor(client)
    assert 'rpcrdma_tcp_connections{side="client"} 1\n' in tool.run(client, "metrics")
    assert_round_trip(cluster, client.mount("4.2", path="/mnt/tcp", transport="tcp"), PIECES)


@pytest.mark.full
@pytest.mark.nfs("4.2")
def test_one_setting_gives_every_server_the_rail(cluster, rails, nfs_version):
    cluster.client.override(f"{PARAMETERS}/tcp_fallback", 1)
    rails.delete_devices(cluster.client)
    assert_round_trip(cluster, cluster.client.mount(nfs_version), PIECES)
    assert rails.column("automatic") == [None, "1"] and rails.column("connections") == ["0", "1"]


@pytest.mark.nfs("3", full=["4.0"])
def test_only_the_unanswered_change_waits_for_rdma(cluster, rails, tool, nfs_version):
    """A second run of the MKDIR would fail with EEXIST."""
    client, server = cluster.client, cluster.server
    rails.hurry()
    mount = client.mount(nfs_version, QUIET)
    assert "waits for RDMA" in rails.add_tcp()
    client.run(f"mkdir {mount.path}/first")
    with server.frozen():
        job = client.start(f"mkdir {mount.path}/first/once")
        server.await_frozen_call()
        rails.drop_roce()
    server.await_true(f"[ -d {mount.export}/first/once ]")
    client.await_event("on_tcp")
    assert_round_trip(cluster, mount, PIECES)
    assert f"call to {rails.first} waits for" in tool.run(client, "status", status=1)
    assert "calls-bound" in tool.doctor(client) and not job.done()
    rails.heal()
    job.wait(PROMPTLY)
    rails.await_rdma()


@pytest.mark.nfs("4.2")
@pytest.mark.parametrize("flavour", ["sys", full("krb5i"), full("krb5p")])
def test_call_that_moves_while_it_runs_ends_soon_after(cluster, rails, nfs_version, flavour):
    client, server = cluster.client, cluster.server
    if flavour != "sys":
        kerberos.start(cluster)
    mount = client.mount(nfs_version, f"sec={flavour}")
    rails.add_tcp()
    server.run(f"mkdir -m 777 {mount.export}/open")
    with server.trace("nfsd:nfsd_compound_status"):
        with server.frozen():
            mkdir = client.start(f"mkdir {mount.path}/open/once")
            server.await_frozen_call()
            rails.delete_devices(client)
            server.await_true(f"grep -q 'SEQUENCE status={NFS4ERR_DELAY}'"
                              " /sys/kernel/tracing/trace")
        mkdir.wait(AT_ONCE + NFS_PAUSE if flavour == "krb5p" else AT_ONCE)
    rails.await_tcp()


@pytest.mark.full
@pytest.mark.nfs("4.2")
@pytest.mark.parametrize("flavour", ["krb5i", "krb5p"])
def test_kerberos_moves_too(cluster, rails, nfs_version, flavour):
    kerberos.start(cluster)
    rails.hurry()
    cluster.client.mount(nfs_version, f"sec={flavour}")
    rails.add_tcp()
    with (cluster.server.histogram("nfsd:nfsd_compound_status", "status") as statuses,
          cluster.verified_load(LIGHT, names=True) as load):
        rails.delete_devices(cluster.client)
        rails.await_tcp()
        load.await_progress()
        rails.heal()
        rails.await_rdma()
    nfs_paused = flavour == "krb5p" and statuses[NFS4ERR_DELAY]
    print(f"stall: {load.stall:.1f} s; NFS4ERR_DELAY: {statuses[NFS4ERR_DELAY]}")
    assert_unharmed(load, AT_ONCE + NFS_PAUSE if nfs_paused else PROMPTLY)


def make_round_trips(cluster, rails, mount, count):
    """With a lock and a delegation held. The load's names fail if an operation runs twice."""
    client, server = cluster.client, cluster.server
    rails.hurry()
    rails.add_tcp()
    server.run(f"touch {mount.export}/locked; echo first > {mount.export}/file")
    server.await_true("grep -q 'callback state: UP' /proc/fs/nfsd/clients/*/info")
    with (paused(client, held.keep_locked, f"{mount.path}/locked", 100, 100) as holder,
          paused(client, held.keep_open, f"{mount.path}/file") as reader):
        delegations = "grep 'type: deleg.*\"/*file\"' /proc/fs/nfsd/clients/*/states"
        delegation = server.run(delegations)
        with cluster.verified_load((1021, 65536, 262144), names=True) as load:
            for _ in range(count):
                rails.drop_roce()
                rails.await_tcp()
                load.await_progress()
                rails.heal()
                rails.await_rdma()
                load.await_progress()
        print(f"{load.rounds} rounds; longest stall: {load.stall:.1f} s")
        assert_unharmed(load)
        assert rails.moves() == 2 * count and server.run(delegations) == delegation

        rails.drop_roce()
        rails.await_tcp()
        client.run(f"stat -f {mount.path}")
        server.await_true("grep -q 'callback state: UP' /proc/fs/nfsd/clients/*/info")
        with callback_over_rdma(cluster, "nfs4_cb_recall", tcp_connections=1):
            server.run(f"echo second >> {mount.export}/file", timeout=PROMPTLY)
        assert client.run(f"cat {mount.path}/file") == "first\nsecond\n"
        assert not server.run(held.can_lock, f"{mount.export}/locked", 100, 100, timeout=PROMPTLY)
        rails.heal()
        rails.await_rdma()
    holder.wait()
    reader.wait()
    assert_lock_was_never_lost(cluster, mount)


@pytest.mark.nfs("4.2")
def test_locks_delegations_and_callbacks_survive(cluster, rails, mount):
    make_round_trips(cluster, rails, mount, 1)


@pytest.mark.full
@ours_on_both_ends
@pytest.mark.unsanitized
@pytest.mark.nfs("4.2")
@pytest.mark.timeout(120 + 20 * ROUND_TRIPS, func_only=True)
def test_fifty_round_trips(cluster, rails, mount):
    """The fixtures check that no RDMA resource is left."""
    make_round_trips(cluster, rails, mount, ROUND_TRIPS)
    await_connections(cluster, 1)
    cluster.client.await_true(f"[ -z \"$(ss -Htn state established dst {rails.first})\" ]")


def rate(client, command):
    began = time.monotonic()
    client.run(f"dd bs=1M count=96 {command}")
    return 96 / (time.monotonic() - began)


@pytest.mark.full
@ours_on_both_ends
@pytest.mark.unsanitized
@pytest.mark.alone
@pytest.mark.timeout(400, func_only=True)
def test_rail_keeps_up_with_a_tcp_mount(cluster, rails, tool):
    """On NFSv3, whose mounts share no connection. The median of pairs of runs counts."""
    client = cluster.client
    export = cluster.server.export_tmpfs("memory")
    client.mount("3", export=export)
    client.mount("3", path="/mnt/tcp", export=export, server=rails.second, transport="tcp")
    rails.add_tcp()
    tool.run(client, f"reconnect {rails.first} --to {rails.first} --tcp")
    for job in ("if=/dev/zero of={}/file oflag=direct conv=notrunc",
                "if={}/file of=/dev/null iflag=direct"):
        runs = [[rate(client, job.format(path)) for path in ("/mnt/nfs", "/mnt/tcp")]
                for _ in range(25)]
        ratio = median(ours / plain for ours, plain in runs)
        print(f"{job}: {ratio:.2f} of the TCP mount's {median(run[1] for run in runs):.0f} MiB/s")
        assert ratio >= 0.8
    assert rails.column("connections") == ["0", "1"]
