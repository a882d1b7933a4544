# SPDX-License-Identifier: GPL-2.0
"""Each NFS version, and the mount options that reach the transport."""

import pytest

from features import four_configurations, v3_first, v4_first
from features.checks import MIB, assert_carries_data, await_connections
from harness.network import ipv6_address
from harness.server import PORT

pytestmark = four_configurations


@pytest.mark.nfs("3", "4.0", "4.1", "4.2")
def test_version(cluster, mount, nfs_version):
    options = mount.options()
    assert (options["vers"], options["proto"]) == (nfs_version, "rdma")
    assert_carries_data(cluster, mount, "direct")
    assert_carries_data(cluster, mount, "buffered", direct=False)
    cluster.client.run(f"cd {mount.path}; mkdir sub; mv direct sub; rm buffered; ln -s sub link")
    assert sorted(cluster.server.run(f"find {mount.export} -mindepth 1 -printf '%P:%y '").split()
                  ) == ["link:l", "sub/direct:f", "sub:d"]


@v3_first
def test_port_may_be_left_out(cluster, nfs_version):
    mount = cluster.client.mount(nfs_version, transport="proto=rdma")
    assert_carries_data(cluster, mount)
    assert f"dst-addr {cluster.server.address}:{PORT}" in cluster.client.run(
        "rdma resource show cm_id")


@v4_first
def test_ipv6(cluster, nfs_version):
    for node in cluster.nodes:
        node.add_ipv6_address()
    mount = cluster.client.mount(nfs_version, "mountproto=tcp6" if nfs_version == "3" else "",
                                 server=f"[{ipv6_address(1)}]",
                                 transport=f"proto=rdma6,port={PORT}")
    assert mount.options()["proto"] == "rdma6"
    assert_carries_data(cluster, mount)
    assert f"dst-addr {ipv6_address(2)}:" in cluster.server.run("rdma resource show cm_id")


def assert_sixteen_connections_carry_data(cluster, version):
    mount = cluster.client.mount(version, "nconnect=16")
    # SUNRPC takes the transports in turn, so calls of one kind must come in a row.
    cluster.server.run(f"head -c {4 * MIB} /dev/urandom > {mount.export}/original")
    cluster.client.run(f"""dd if={mount.path}/original of=/run/copy bs=64k iflag=direct
        dd if=/run/copy of={mount.path}/copy bs=64k oflag=direct; rm /run/copy""")
    cluster.server.run(f"cmp {mount.export}/original {mount.export}/copy")
    await_connections(cluster, 16)
    transports = mount.transports()
    assert len(transports) == 16
    assert all(stats.read_segments and stats.write_segments for stats in transports)


def test_sixteen_connections_on_v3(cluster):
    assert_sixteen_connections_carry_data(cluster, "3")


# 6.1's NFSv4 client ignores nconnect unless the transport is TCP.
@pytest.mark.cluster(kernels=["6.12"])
def test_sixteen_connections_on_v4(cluster):
    assert_sixteen_connections_carry_data(cluster, "4.2")
