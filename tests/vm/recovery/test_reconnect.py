# SPDX-License-Identifier: GPL-2.0
"""After a completion error the client connects again and resends, and no data is lost."""

import pytest

from features import v3_first, v4_first
from harness.node import Node

pytestmark = pytest.mark.cluster(spread=1)


def assert_survived(cluster, mount, node, fault, cause):
    connects = mount.stats().connects
    with cluster.verified_load() as load:
        fault(node)
    assert load.errors == [] and load.mismatches == 0
    assert mount.stats().connects > connects
    if node.ours:
        assert cause in node.causes()


@v3_first
def test_client_length_error_is_survived(cluster, mount):
    assert_survived(cluster, mount, cluster.client, Node.overrun_next_receive, "LOC_LEN_ERR")


@v4_first
def test_server_length_error_is_survived(cluster, mount):
    assert_survived(cluster, mount, cluster.server, Node.overrun_next_receive, "LOC_LEN_ERR")


@v4_first
def test_remote_access_error_is_survived(cluster, mount):
    assert_survived(cluster, mount, cluster.server, Node.spoil_next_rkey, "REM_ACCESS_ERR")


@pytest.mark.cluster(pairings=["ours/in-tree", "ours/ours"], ours="client", spread=1)
@pytest.mark.nfs("3")
def test_read_that_breaks_two_connections_is_sent_another_way(cluster, mount):
    checksum = cluster.server.run(f"head -c 300001 /dev/urandom | tee {mount.export}/data | md5sum")
    cluster.server.inject(min_length=4096, bad_rkey=2)
    with cluster.client.trace("xprtrdma_marshal") as calls:
        assert cluster.client.run(f"dd if={mount.path}/data bs=1M count=1 iflag=direct status=none"
                                  " | md5sum", timeout=30) == checksum
    reads = [call for call in calls if "procedure=READ " in call]
    assert [" reply=0" in read for read in reads[:3]] == [True, True, False]
    assert mount.stats().connects == 3
