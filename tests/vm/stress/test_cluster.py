# SPDX-License-Identifier: GPL-2.0
"""One head node and nine compute nodes, under verified I/O while things break."""

import random
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

NODES = 9
SIZES = (32768,)
RESUME_SECONDS = 15
# A node that is cut off would, if it held nfsd's threads, delay the others by 16 s or more.
UNDELAYED_SECONDS = 5
# For each node, in each second of an outage, and in all once the head node is back.
ATTEMPTS_A_SECOND = 1
CONNECTS_TO_RESUME = 3


def on_each(function, items):
    with ThreadPoolExecutor(len(items)) as threads:
        return list(threads.map(function, items))


def slowest(loads):
    return max(on_each(lambda load: load.await_progress(), loads))


def attempts(node):
    opened, *causes = node.records("totals")
    return int(opened["connected"]) + sum(int(cause["failed"]) for cause in causes)


def break_connections(cluster, loads):
    dice = random.Random(1)
    for _ in range(20):
        if dice.random() < 0.5:
            cluster.server.fire(**{dice.choice(["bad_rkey", "bad_lkey", "qp_fatal"]): 1})
        else:
            dice.choice(cluster.clients).fire(**{dice.choice(["bad_lkey", "cq_error"]): 1})
        time.sleep(dice.uniform(0, 0.5))
    assert slowest(loads) < RESUME_SECONDS


def cut_off_three(cluster, loads):
    """The others are timed from the cut until the head node has dropped the three."""
    victims = cluster.clients[:3]
    on_each(lambda node: node.shape("loss 100%"), victims)
    delay, deadline = 0, time.monotonic() + 90
    while len(cluster.server.records("status")) > NODES - 3 or not delay:
        assert time.monotonic() < deadline
        delay = max(delay, slowest(loads[3:]))
    assert all(node.dropped() for node in victims)
    on_each(lambda node: node.shape(), victims)
    resumed = slowest(loads)
    print(f"partition: the others took {delay:.1f} s for two rounds; resumed in {resumed:.1f} s")
    assert delay < UNDELAYED_SECONDS and resumed < RESUME_SECONDS


def outlast(cluster, loads, outage):
    """NFSv3 is served as soon as nfsd listens, and NFSv4 once the grace period is over."""
    server, began = cluster.server, time.monotonic()
    before, accepted = on_each(attempts, cluster.clients), attempts(server)
    outage(server)
    length = time.monotonic() - began

    def resume(index):
        if index % 2:
            server.await_true("grep -q Y /proc/fs/nfsd/v4_end_grace", timeout=120)
        return loads[index].await_progress()

    resumed = max(on_each(resume, range(NODES)))
    most = max(now - then for now, then in zip(on_each(attempts, cluster.clients), before))
    accepted = attempts(server) - (accepted if outage is restart_nfsd else 0)
    print(f"{outage.__name__}: down for {length:.0f} s; resumed in {resumed:.1f} s;"
          f" at most {most} attempts by one node; {accepted} reached the head node")
    assert resumed < RESUME_SECONDS
    assert most <= ATTEMPTS_A_SECOND * length + CONNECTS_TO_RESUME + 5
    assert NODES <= accepted <= CONNECTS_TO_RESUME * NODES


def restart_nfsd(server):
    server.stop_nfsd()
    time.sleep(5)
    server.start_nfsd(grace=True)


def power_cycle(server):
    server.power_cycle()


@pytest.mark.full
@pytest.mark.timeout(900, func_only=True)
@pytest.mark.cluster(kernels=["6.12"], pairings=["ours/ours"], ours="both", clients=NODES,
                     client_mib=512, rails=1)
def test_nine_nodes_outlast_errors_a_partition_and_the_head_nodes_loss(cluster):
    cluster.reusable = False
    on_each(lambda index: cluster.clients[index].mount("4.2" if index % 2 else "3"), range(NODES))
    with ExitStack() as stack:
        loads = [stack.enter_context(cluster.verified_load(SIZES, client))
                 for client in cluster.clients]
        break_connections(cluster, loads)
        cut_off_three(cluster, loads)
        outlast(cluster, loads, restart_nfsd)
        outlast(cluster, loads, power_cycle)
    assert [(load.errors, load.mismatches) for load in loads] == [([], 0)] * NODES
