# SPDX-License-Identifier: GPL-2.0
"""One mount on several queue pairs, whatever the kernel makes of `nconnect`."""

import json
import re

import pytest

from features import kerberos
from features.checks import assert_carries_data
from features.rails import PARAMETERS, Rails
from features.recovery import LIGHT, assert_unharmed

pytestmark = pytest.mark.cluster(ours="client", pairings=["ours/ours", "ours/in-tree"])
COUNT = 4
RATE = "rate 16mbit"


def mount_with(cluster, connections, version, options=""):
    client = cluster.client
    client.override(f"{PARAMETERS}/connections", connections)
    mount = client.mount(version, options)
    client.run(f"dd if=/dev/zero of={mount.path}/first oflag=direct count=1")
    client.await_true(f"[ $(grep -c xprt= /proc/net/xprtrdma/status) -ge {connections} ]")
    client.run(f"dd if=/dev/zero of={mount.path}/first oflag=direct count={4 * connections}")
    return mount


@pytest.mark.nfs("3", "4.2", full=["4.0", "4.1"])
def test_each_connection_carries_calls(cluster, nfs_version):
    mount = mount_with(cluster, COUNT, nfs_version)
    assert_carries_data(cluster, mount)
    transports = mount.transports()
    assert [each.connects for each in transports] == [1] * COUNT
    assert all(each.receives >= 3 for each in transports)


def test_connections_wait_for_data_and_count_those_of_nconnect(cluster):
    client = cluster.client
    client.override(f"{PARAMETERS}/connections", 3)
    mount = client.mount("3", "nconnect=2")
    client.run(f"mkdir {mount.path}/empty; ls -lR {mount.path}; stat -f {mount.path}")
    assert len(mount.transports()) == 2
    assert_carries_data(cluster, mount)
    assert len(mount.transports()) == 3


@pytest.mark.nfs("4.2")
def test_each_is_bound_to_the_session_under_krb5i(cluster, nfs_version):
    """nfsd then refuses a connection that is not bound, also one that has come back."""
    kerberos.start(cluster)
    with cluster.client.trace("nfs4:nfs4_sequence_done") as sequences:
        mount = mount_with(cluster, COUNT, nfs_version, "sec=krb5i")
    assert any("CONN_NOT_BOUND" in line for line in sequences)
    assert_carries_data(cluster, mount)
    assert all(each.receives >= 3 for each in mount.transports())
    with cluster.verified_load(LIGHT) as load:
        for _ in range(COUNT):
            load.await_progress()
            cluster.client.fire(qp_fatal=1)
    assert_unharmed(load)
    assert len(mount.transports()) == COUNT < mount.stats().connects


@pytest.mark.nfs("3", "4.2")
def test_fault_costs_only_its_own_connection(cluster, nfs_version):
    mount = mount_with(cluster, COUNT, nfs_version)
    with cluster.verified_load(LIGHT, names=True) as load:
        cluster.client.fire(qp_fatal=1)
        mount.await_connects(COUNT + 1)
    assert_unharmed(load)
    assert sorted(each.connects for each in mount.transports()) == [1] * (COUNT - 1) + [2]


def read_rate(cluster, mount):
    output = cluster.client.run(
        f"fio --name=rate --filename={mount.path}/data --size=16M --direct=1 --ioengine=libaio"
        " --rw=read --bs=64k --iodepth=4 --ramp_time=2 --runtime=6 --time_based"
        " --output-format=json")
    return json.loads(re.search(r"(?s){.*", output)[0])["jobs"][0]["read"]["bw_bytes"]


@pytest.mark.cluster(kernels=["6.1"], spread=1)
@pytest.mark.unsanitized
def test_two_limited_rails_add_up(cluster, tool):
    """6.1 ignores nconnect on NFSv4."""
    client, server, rails = cluster.client, cluster.server, Rails(cluster, tool)
    server.run("head -c 16M /dev/urandom > /export/data")
    mount = client.mount("4.2")
    for rail in 0, 1:
        server.shape(RATE, rail)
    one = read_rate(cluster, mount)
    rails.add()
    rails.await_column("health", "up", "up")
    client.override(f"{PARAMETERS}/connections", 2)
    two = read_rate(cluster, mount)
    print(f"{one / 1e6:.2f} MB/s on one rail, {two / 1e6:.2f} on two: {two / one:.2f} times")
    assert sorted(record["rail"] for record in client.records("status")) == ["0", "1"]
    assert two >= 1.7 * one
