# SPDX-License-Identifier: GPL-2.0
"""NFSv4.1 callbacks work again after every kind of recovery."""

import pytest

from features.callbacks import assert_delegation_is_recalled, callback_over_rdma, copy_on_server
from features.checks import MIB, assert_carries_data
from features.recovery import full, kill_once, ours_on_both_ends, slow_to_close

pytestmark = ours_on_both_ends


def killed_reader(cluster, mount):
    """The server's RDMA Write is refused after the process that wanted the data has gone."""
    client, server = cluster.client, cluster.server
    server.run("head -c 8M /dev/urandom > /export/large")
    client.shape("delay 300ms")
    server.inject(min_length=4096, bad_rkey=1)
    with slow_to_close(client):
        with client.trace("xprtrdma_chunk_write"):
            kill_once(client, f"dd if={mount.path}/large of=/dev/null bs=1M",
                      "grep -q xprtrdma_chunk_write /sys/kernel/tracing/trace")
        server.await_event("lost", cause="REM_ACCESS_ERR")
    client.shape()


def failed_adapter(cluster, mount):
    cluster.server.inject(qp_fatal=1)
    cluster.client.run(f"stat -f {mount.path}")
    cluster.server.await_event("lost", cause="QP_FATAL")


def partition(cluster, mount):
    cluster.server.shape("loss 100%")
    statfs = cluster.client.start(f"stat -f {mount.path}")
    cluster.client.await_event("lost")
    cluster.server.shape()
    statfs.wait()


def client_device_replugged(cluster, mount):
    cluster.client.replug(1)


def server_device_replugged(cluster, mount):
    cluster.server.replug(1)


def nfsd_restarted(cluster, mount):
    cluster.server.stop_nfsd()
    cluster.server.start_nfsd()


@pytest.mark.nfs("4.1")
@pytest.mark.parametrize("fault", [
    killed_reader, partition, *map(full, [failed_adapter, client_device_replugged,
                                          server_device_replugged, nfsd_restarted])])
def test_delegation_is_recalled_after_recovery(cluster, mount, fault):
    fault(cluster, mount)
    assert_carries_data(cluster, mount)
    assert mount.stats().connects > 1
    assert_delegation_is_recalled(cluster, mount)


@pytest.mark.full
@pytest.mark.cluster(kernels=["6.1"])
def test_asynchronous_copy_ends_after_a_recovery(cluster):
    mount = cluster.client.mount("4.2", export=cluster.server.export_tmpfs("copies"))
    failed_adapter(cluster, mount)
    assert mount.stats().connects > 1
    with callback_over_rdma(cluster, "nfs4_cb_offload"):
        copy_on_server(cluster, mount, 8 * MIB + 1021)
