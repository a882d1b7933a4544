# SPDX-License-Identifier: GPL-2.0
"""A mount on its TCP rail tells a slow server from a dead one, and says what is wrong."""

import pytest

from features.checks import assert_carries_data
from features.recovery import LIGHT, PROMPTLY, assert_unharmed, ours_on_both_ends

pytestmark = [ours_on_both_ends, pytest.mark.full]
# More than nfsd's threads and both sockets can hold.
BACKLOG_MIB = 32


def move_to_tcp(cluster, rails, mount):
    rails.add_tcp()
    rails.delete_devices(cluster.client)
    cluster.client.run(f"stat -f {mount.path}")
    rails.await_tcp()


@pytest.mark.nfs("3")
def test_server_whose_window_is_shut_keeps_its_connection(cluster, rails, mount):
    client, server = cluster.client, cluster.server
    move_to_tcp(cluster, rails, mount)
    client.run(f"head -c {BACKLOG_MIB}M /dev/urandom > /run/source; touch {mount.path}/data")
    client.after_test("rm /run/source")
    connects = mount.stats().connects
    with server.frozen():
        writer = client.start(f"dd if=/run/source of={mount.path}/data bs={BACKLOG_MIB}M"
                              " oflag=direct conv=notrunc")
        client.await_true(f"ss -Htno dst {rails.first} | grep -q persist")
        client.await_true("grep -q ' probes=[3-9]' /proc/net/xprtrdma/status")
    writer.wait()
    assert server.run(f"md5sum < {mount.export}/data") == client.run("md5sum < /run/source")
    assert mount.stats().connects == connects


@pytest.mark.nfs("4.2")
def test_dead_path_is_found_and_named(cluster, rails, mount):
    client = cluster.client
    move_to_tcp(cluster, rails, mount)
    with cluster.verified_load(LIGHT, names=True) as load, load.outage():
        rails.cut(0)
        client.await_event("lost", seconds=PROMPTLY, cause="PEER_SILENT", rail="1")
        rails.mend(0)
    assert_unharmed(load)


@pytest.mark.nfs("3")
def test_wrong_port_is_named_and_rdma_returns(cluster, rails, mount):
    client = cluster.client
    rails.hurry()
    rails.add_tcp("--port 2050")
    rails.delete_devices(client)
    job = client.start(f"stat -f {mount.path}")
    client.await_event("failed", cause="NO_TCP_LISTENER")
    assert not job.done()
    rails.heal()
    job.wait()
    assert_carries_data(cluster, mount)
