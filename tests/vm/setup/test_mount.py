# SPDX-License-Identifier: GPL-2.0
"""Mounting, and loading and unloading the modules."""

import time

import pytest

from harness.config import PAIRINGS
from harness.kernel import SERIES

EVERYWHERE = len(SERIES) * len(PAIRINGS)


def settled_resources(node, expected):
    """The node's RDMA resources, once they are as expected or have had time to become so."""
    deadline = time.monotonic() + 10
    while (found := node.rdma_resources()) != expected and time.monotonic() < deadline:
        time.sleep(0.2)
    return found


@pytest.mark.cluster(mixed_on=SERIES, spread=EVERYWHERE)
def test_mount_carries_data_in_megabyte_calls(cluster, mount):
    options = mount.options()
    assert (options["proto"], options["rsize"], options["wsize"]) == ("rdma", "1048576", "1048576")
    with cluster.verified_load() as load:
        pass
    assert load.errors == [] and load.mismatches == 0
    for node in cluster.nodes:
        assert node.loaded_transports() == {node.module}


@pytest.mark.cluster(spread=1)
def test_modules_unload_without_a_trace_and_load_again(cluster):
    cluster.unload_transports()
    baselines = {node: node.rdma_resources() for node in cluster.nodes}
    for version in ("3", "4.2"):
        cluster.load_transports()
        cluster.client.mount(version)
        with cluster.verified_load() as load:
            for node, baseline in baselines.items():
                assert node.rdma_resources()["qp"] > baseline["qp"]
        assert load.errors == [] and load.mismatches == 0
        cluster.unload_transports()
        for node, baseline in baselines.items():
            assert node.loaded_transports() == set()
            assert settled_resources(node, baseline) == baseline
    cluster.load_transports()
