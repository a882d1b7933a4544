# SPDX-License-Identifier: GPL-2.0
"""A server that is slow, full, restarted or cut off."""

import time

import pytest

from features.checks import CONNECTED_QPS, assert_carries_data
from features.recovery import (AFTER_A_RETRY, AT_ONCE, LIGHT, MANY, PROMPTLY, SILENT_CAUSES,
                               assert_unharmed, full, our_client, ours_on_both_ends)
from harness.kernel import SERIES
from harness.server import GRACE_SECONDS

pytestmark = our_client


@pytest.mark.nfs("3")
def test_slow_server_is_probed_and_left_alone(cluster, mount):
    with cluster.client.trace("xprtrdma_wc_probe") as probes, cluster.verified_load(LIGHT) as load:
        with load.outage(), cluster.server.frozen():
            time.sleep(12)
    assert_unharmed(load, AT_ONCE)
    assert len(probes) >= 2 and all("status=SUCCESS" in probe for probe in probes)
    assert mount.stats().connects == 1


@pytest.mark.parametrize("version", ["3", full("4.2")])
def test_path_that_dies_while_calls_wait_is_noticed(cluster, version):
    client, server = cluster.client, cluster.server
    client.mount(version)
    with cluster.verified_load(LIGHT) as load:
        with load.outage():
            with server.frozen():
                server.await_frozen_call()
                server.shape("loss 100%")
            lost = client.await_event("lost", seconds=PROMPTLY)
            server.shape()
    assert lost["cause"] in SILENT_CAUSES
    assert_unharmed(load, AFTER_A_RETRY)


@pytest.mark.uses_up_guests
@pytest.mark.parametrize("version", ["3", full("4.2")])
def test_server_that_loses_power_is_found_again(cluster, version):
    server, mount = cluster.server, cluster.client.mount(version)
    with cluster.verified_load(LIGHT) as load:
        with load.outage(), server.frozen():
            server.await_frozen_call()
            server.power_cycle()
            server.run("fsfreeze -f /export")
    # NFSv4 also waits out the grace period, with pauses that double.
    assert_unharmed(load, AFTER_A_RETRY + (0 if mount.version == "3" else 2 * GRACE_SECONDS))
    assert cluster.client.causes()[0] in SILENT_CAUSES


@pytest.mark.cluster(mixed_on=SERIES)
def test_resent_call_waits_for_its_original_and_runs_once(cluster, mount):
    client, server = cluster.client, cluster.server
    with server.frozen():
        # A second run would fail with EEXIST.
        mkdir = client.start(f"mkdir {mount.path}/once")
        server.await_frozen_call()
        client.inject(bad_lkey=1)
        statfs = client.start(f"stat -f {mount.path}")
        client.await_event("lost")
        time.sleep(1)
        assert not mkdir.done()
    # Another server drops a duplicate on NFSv3, which then waits for `resend_timeout_ms`.
    mkdir.wait(PROMPTLY if mount.version == "3" else AT_ONCE)
    statfs.wait(PROMPTLY)
    assert server.run(f"ls {mount.export}").split() == ["once"]


@pytest.mark.nfs("3")
@ours_on_both_ends
def test_our_server_answers_a_resent_call_with_no_further_reconnect(cluster, mount):
    client, server = cluster.client, cluster.server
    client.override("/sys/module/xprtrdma/parameters/resend_timeout_ms", 0)
    with server.trace("svcrdma_park") as parked:
        with server.frozen():
            mkdir = client.start(f"mkdir {mount.path}/once")
            server.await_frozen_call()
            client.inject(bad_lkey=1)
            client.run(f"stat -f {mount.path}")
            server.await_true("grep -q svcrdma_park /sys/kernel/tracing/trace")
        mkdir.wait(PROMPTLY)
    assert len(parked) == 1 and mount.stats().connects == 2


@pytest.mark.full
@pytest.mark.parametrize("flags", [
    pytest.param("conv=fsync", id="buffered"),
    # Ubuntu 22.04's NFS repeats the last direct write for ever, over TCP too.
    pytest.param("oflag=direct", id="direct", marks=pytest.mark.debian_only)])
def test_full_export_gives_enospc_and_keeps_the_connection(cluster, mount, flags):
    server = cluster.server
    free = "$(df -B1 --output=avail /export | tail -n 1)"
    server.await_true(f"[ {free} -gt 1900000000 ]")
    server.run(f"fallocate -l $(({free} - 6000000)) /export/ballast")
    output = cluster.client.run(f"! dd if=/dev/zero of={mount.path}/big bs=1M count=16 {flags}")
    assert "No space left on device" in output
    server.run("rm /export/ballast")
    server.await_true(f"[ {free} -gt 100000000 ]")
    assert_carries_data(cluster, mount)
    assert mount.stats().connects == 1


def test_restart_of_nfsd_costs_each_connection_one_close(cluster, no_past_losses):
    client, server = cluster.client, cluster.server
    mount = client.mount("3", "nconnect=16")
    with cluster.verified_load() as load:
        client.await_true(f"[ {CONNECTED_QPS} = 16 ]")
        with load.outage():
            server.stop_nfsd()
            time.sleep(2)
            server.start_nfsd()
        client.await_true(f"[ {CONNECTED_QPS} = 16 ]")
    assert_unharmed(load, AFTER_A_RETRY)
    assert len(client.causes()) == 16 and mount.stats().connects == 32
    assert sum(int(event.get("count", 1)) for event in client.history("failed")) < 16 * 10


@pytest.mark.nfs("3")
def test_call_that_breaks_every_connection_lets_the_others_flow(cluster, mount):
    client, server = cluster.client, cluster.server
    checksum = server.run("head -c 1M /dev/urandom | tee /export/poison | md5sum")
    with cluster.verified_load(sizes=(1021, 2048)) as load:
        server.inject(min_length=4096, bad_rkey=MANY)
        began = time.monotonic()
        reader = client.start(f"dd if={mount.path}/poison bs=1M count=1 iflag=direct status=none"
                              " | md5sum")
        client.await_event("poison", procedure="READ", strikes="6")
    assert not reader.done()
    server.inject(bad_rkey=0)
    assert reader.wait(PROMPTLY) == checksum
    assert_unharmed(load, AT_ONCE)
    assert 6 <= mount.stats().connects <= 8 + (time.monotonic() - began) / 2


@pytest.mark.nfs("3")
@ours_on_both_ends
def test_port_with_too_small_an_mtu_is_named_and_lets_small_calls_flow(cluster, mount):
    client, server = cluster.client, cluster.server
    checksum = server.run("head -c 64k /dev/urandom | tee /export/large | md5sum")
    server.after_test("ip link set eth0 mtu 9000")
    with cluster.verified_load(sizes=[1021]) as load:
        server.run("ip link set eth0 mtu 1500")
        reader = client.start(f"dd if={mount.path}/large bs=64k iflag=direct status=none | md5sum")
        client.await_event("poison", procedure="READ")
    assert not reader.done()
    server.run("ip link set eth0 mtu 9000")
    assert reader.wait(PROMPTLY) == checksum
    assert_unharmed(load, AT_ONCE)
    assert set(server.causes()) == {"MTU_MISMATCH"}
    assert server.await_event("lost", operation="write", procedure="READ")


@pytest.mark.nfs("3")
@ours_on_both_ends
def test_poison_limit_fails_that_call_alone(cluster, mount):
    client, server = cluster.client, cluster.server
    client.override("/sys/module/xprtrdma/parameters/poison_limit", 5)
    server.run("head -c 1M /dev/urandom > /export/poison")
    server.inject(min_length=65536, bad_rkey=MANY)
    read = f"! dd if={mount.path}/poison of=/dev/null bs=1M count=1 iflag=direct"
    assert "Input/output error" in client.run(read)
    assert mount.stats().connects == 1 + 5
    # Among others it may take more, until it has broken one as the only suspect.
    with cluster.verified_load(sizes=(1021, 2048)) as load:
        # A connection must last half a second, or the back-off goes on from those five breaks.
        time.sleep(1)
        assert "Input/output error" in client.run(read)
    assert_unharmed(load, AT_ONCE)
    assert mount.stats().connects >= 1 + 5 + 5
    # Soft-RoCE can tell the client, which then disconnects, before it has sent its refusal.
    assert {"REM_ACCESS_ERR"} <= set(server.causes()) <= {"REM_ACCESS_ERR", "DISCONNECTED"}
