# SPDX-License-Identifier: GPL-2.0
"""A Send Queue that dies without a word, or with a report of success."""

import time

import pytest

from features.recovery import LIGHT, assert_unharmed, either_side, full, ours_on_both_ends

pytestmark = [ours_on_both_ends, pytest.mark.nfs("3")]
LONGEST_STALL = 5


@either_side
def test_dead_send_queue_is_named_and_its_stall_reported(cluster, no_past_losses, mount, side):
    node = getattr(cluster, side)
    with cluster.verified_load(LIGHT) as load:
        node.fire(silent_send_queue=1)
    assert_unharmed(load, LONGEST_STALL)
    assert node.causes() == ["SEND_QUEUE_STALLED"] and mount.stats().connects == 2
    outage = int(cluster.client.history("connected")[-1]["outage_ms"]) / 1000
    assert 3 <= outage and abs(outage - load.stall) < 1


@pytest.mark.cluster(kernels=["6.1", "6.12"])
@either_side
@pytest.mark.parametrize("count", [4, full(25)])
@pytest.mark.timeout(300, func_only=True)
def test_spoilt_sends_in_a_row_never_stall_for_long(cluster, mount, side, count):
    """Soft-RoCE on 6.1 reports no completion for some of them."""
    node = getattr(cluster, side)
    with cluster.verified_load() as load:
        for _ in range(count):
            node.fire(bad_lkey=1)
            load.await_progress()
    print(f"longest stall: {load.stall:.1f} s; {node.records('totals')}")
    assert_unharmed(load, LONGEST_STALL)
    assert mount.stats().connects == count + 1


def test_read_that_is_cut_short_and_reported_whole_spoils_no_data(cluster, mount):
    """Soft-RoCE does that if a response is out of sequence."""
    with cluster.verified_load((65536, 262144)) as load:
        for _ in range(3):
            cluster.server.fire(short_reads=1)
            load.await_progress()
    assert_unharmed(load, LONGEST_STALL)
    assert mount.stats().connects == 4


def test_idle_connection_is_not_watched(cluster, mount):
    """The server's probe for a vanished client comes much later."""
    cluster.client.run(f"stat -f {mount.path}")
    time.sleep(1)
    for node in cluster.nodes:
        node.inject(probes=0)
    with cluster.client.trace("rdma_cma:cm_send_req") as pings:
        time.sleep(3)
    assert pings == [] and [node.faults_left("probes") for node in cluster.nodes] == [0, 0]
