# SPDX-License-Identifier: GPL-2.0
"""What real adapters and their connection managers do, and Soft-RoCE does not."""

import time

import pytest

from features.checks import assert_carries_data
from features.recovery import (LIGHT, assert_unharmed, either_side, our_client, ours_on_both_ends)

pytestmark = pytest.mark.nfs("3")
# What mlx5 allows with our requests.
MLX5_SEND_QUEUE = 8192


@our_client
def test_large_slot_table_connects_within_a_hidden_limit(cluster):
    client = cluster.client
    client.override("/proc/sys/sunrpc/rdma_slot_table_entries", 4096)
    client.inject(send_queue_limit=MLX5_SEND_QUEUE)
    assert_carries_data(cluster, client.mount("3"))
    assert client.faults_left("refused_queues") == 1


@our_client
def test_stale_reject_fails_no_mount(cluster):
    cluster.client.inject(stale_rejects=1)
    mount = cluster.client.mount("4.2")
    assert cluster.client.faults_left("stale_rejects") == 0
    assert [event["cause"] for event in cluster.client.history("failed")] == ["STALE_CONNECTION"]
    assert_carries_data(cluster, mount)


@ours_on_both_ends
def test_slow_memory_regions_cost_no_connection(cluster):
    """Setting up takes longer than connect_timeout_ms, on both sides."""
    cluster.server.inject(setup_ms=2000, queue_pairs=0)
    cluster.client.inject(mr_setup_ms=500)
    began = time.monotonic()
    assert_carries_data(cluster, cluster.client.mount("3"))
    assert time.monotonic() - began > 4
    assert cluster.server.faults_left("queue_pairs") == 1 and cluster.client.history("failed") == []


@ours_on_both_ends
@either_side
def test_peer_that_refuses_a_probe_is_not_probed_again(cluster, mount, side):
    node = getattr(cluster, side)
    cluster.client.override("/sys/module/xprtrdma/parameters/probe_after_ms", 500)
    with cluster.verified_load(LIGHT) as load:
        node.inject(refuse_probes=100, probes=0)
        with cluster.server.frozen():
            cluster.client.run(f"stat -f {mount.path}")
            node.await_event("lost", cause="REM_ACCESS_ERR", operation="probe")
            cluster.client.run(f"stat -f {mount.path}")
            time.sleep(2)
    assert (load.errors, load.mismatches) == ([], 0)
    assert node.faults_left("probes") == 1 and node.faults_left("probe_key") != 0
    assert node.records("status")[0]["probes_refused"] == "1" and mount.stats().connects == 2
    # The server remembers that for as long as it is loaded.
    cluster.unload_transports()
    cluster.load_transports()


@ours_on_both_ends
def test_resent_call_waits_for_a_slow_disk_without_reconnecting(cluster, mount):
    with cluster.verified_load(LIGHT) as load:
        with cluster.server.frozen():
            cluster.server.await_frozen_call()
            cluster.client.inject(bad_lkey=1)
            cluster.client.run(f"stat -f {mount.path}")
            time.sleep(4)
    assert_unharmed(load, 10)
    assert len(cluster.client.causes()) == 1 and mount.stats().connects == 2


@our_client
@pytest.mark.parametrize("version", ["3", "4.2"])
def test_background_mount_waits_for_a_device_that_comes_late(cluster, version):
    client = cluster.client
    client.run("rdma link delete rxe0")
    client.after_test("rdma link show rxe0/1 || rdma link add rxe0 type rxe netdev eth0")
    source, extra = ("/export", ",nolock,mountproto=tcp") if version == "3" else ("/", "")
    client.run(f"mkdir -p /mnt/nfs; mount -t nfs -o vers={version},rdma,port=20049,bg{extra}"
               f" {cluster.server.address}:{source} /mnt/nfs >/dev/null 2>&1")
    client.await_event("failed", cause="NO_DEVICE")
    client.run("! grep -q /mnt/nfs /proc/mounts; rdma link add rxe0 type rxe netdev eth0")
    client.await_true("grep -q '/mnt/nfs .*proto=rdma' /proc/mounts", timeout=20)
