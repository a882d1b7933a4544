# SPDX-License-Identifier: GPL-2.0
"""An idle mount gives up its connection and opens another when needed, and logs neither."""

import re

import pytest

from features import four_configurations
from features.checks import CONNECTED_QPS, assert_carries_data, await_connections

pytestmark = four_configurations
IN_TREE_IDLE_TIMEOUT = 300


def assert_closes_and_reopens_quietly(cluster, mount, patience):
    logged = {node: len(node.log()) for node in cluster.nodes}
    assert_carries_data(cluster, mount, "before")
    cluster.client.run(f"until [ {CONNECTED_QPS} = 0 ]; do sleep 1; done", timeout=patience)
    await_connections(cluster, 0)
    connects = mount.stats().connects
    assert_carries_data(cluster, mount, "after")
    assert mount.stats().connects > connects
    for node, start in logged.items():
        assert re.findall(r"(?im)^.*(?:rdma|rpc|nfs|svc).*$", node.log()[start:]) == []


@pytest.mark.cluster(ours="client")
@pytest.mark.nfs("3", full=["4.0"])
def test_our_client_closes_and_reopens(cluster, no_past_losses, nfs_version):
    cluster.client.override("/sys/module/xprtrdma/parameters/idle_timeout_s", 2)
    assert_closes_and_reopens_quietly(cluster, cluster.client.mount(nfs_version), patience=40)


# Its timeout is fixed, and on NFSv4 lease renewals come sooner.
@pytest.mark.full
@pytest.mark.cluster(pairings=["in-tree/ours"], in_tree="client")
@pytest.mark.timeout(IN_TREE_IDLE_TIMEOUT + 180, func_only=True)
@pytest.mark.nfs("3")
def test_five_idle_minutes(cluster, no_past_losses, mount):
    assert_closes_and_reopens_quietly(cluster, mount, patience=IN_TREE_IDLE_TIMEOUT + 60)
