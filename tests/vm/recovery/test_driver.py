# SPDX-License-Identifier: GPL-2.0
"""Drivers and adapters that misbehave, on either side."""

import pytest

from features.recovery import (LIGHT, MANY, PROMPTLY, assert_unharmed, either_side, full,
                               our_client, our_server, ours_on_both_ends, ours_on_that_side,
                               slow_to_close)

pytestmark = [ours_on_that_side, pytest.mark.nfs("3")]


@pytest.mark.parametrize("side, fault", [
    ("client", "lose_flush"), ("server", "repeat_flush"),
    full("client", "repeat_flush"), full("server", "lose_flush")])
def test_teardown_needs_no_flush_completions(cluster, mount, side, fault):
    node = getattr(cluster, side)
    with cluster.verified_load(LIGHT) as load, slow_to_close(cluster.client):
        node.inject(**{fault: MANY})
        cluster.server.spoil_next_rkey()
    assert_unharmed(load)
    assert node.faults_left(fault) < MANY and mount.stats().connects == 2


@either_side
@pytest.mark.nfs("4.2")
@pytest.mark.parametrize("fault, cause", [
    full("qp_fatal", "QP_FATAL"), ("cq_error", "CQ_ERR"),
    full("qp_request_error", "QP_REQ_ERR"), full("qp_access_error", "QP_ACCESS_ERR"),
    ("fail_post_send", "POST_FAILED"), full("fail_post_recv", "POST_FAILED")])
def test_event_or_refused_post_is_survived_and_named(cluster, mount, side, fault, cause):
    node = getattr(cluster, side)
    with cluster.verified_load(LIGHT) as load:
        node.fire(**{fault: 1})
    assert_unharmed(load)
    assert node.causes() == [cause] and mount.stats().connects == 2


@pytest.mark.parametrize("side, fault", [
    ("server", "fail_qp"), full("server", "fail_cq"),
    full("client", "fail_qp"), full("client", "fail_cq"), full("client", "fail_mr")])
@ours_on_both_ends
def test_reconnect_outlasts_failing_allocations(cluster, mount, side, fault):
    node = getattr(cluster, side)
    with cluster.verified_load(LIGHT) as load:
        node.inject(**{fault: 3})
        with slow_to_close(cluster.client):
            cluster.server.spoil_next_rkey()
        node.await_faults(fault)
    assert_unharmed(load)
    assert node.await_event("failed", cause="SETUP_FAILED")
    if side == "server":
        assert cluster.client.await_event("failed", cause="REJECTED")


@our_client
def test_shortage_of_memory_regions_costs_no_connection(cluster, mount):
    threads = 32
    cluster.client.inject(fail_mr=MANY)
    with cluster.verified_load([65536] * threads) as load:
        for _ in range(5):
            load.await_progress()
    print(f"{load.rounds} rounds; longest stall: {load.stall:.1f} s")
    assert_unharmed(load)
    # Each thread gets through about 20 rounds while the slowest does its own, and 50 or more if
    # calls do not take turns. Seconds would measure the host, which this load keeps busy.
    assert load.rounds < 36 * threads
    assert cluster.client.faults_left("fail_mr") < MANY
    assert mount.stats().failed_marshals > 0 and mount.stats().connects == 1


@pytest.mark.full
@pytest.mark.unsanitized
@pytest.mark.cluster(cmdline="ib_core.force_mr=1")
@our_server
def test_deep_writes_never_exhaust_the_servers_regions(cluster, mount):
    with cluster.verified_load([1048576] * 48) as load:
        assert cluster.server.rdma_resources()["mr"] > 0, "force_mr is not in effect"
    # Even unhindered, a round of these takes 10 s on a busy host.
    assert_unharmed(load, 3 * PROMPTLY)
    assert mount.stats().connects == 1
