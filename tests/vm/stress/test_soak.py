# SPDX-License-Identifier: GPL-2.0
"""Random faults under verified I/O, a lock, and operations that must run exactly once.

RPCRDMA_SOAK_SEED lists the seeds, and RPCRDMA_SOAK_FAULTS is the length of each one's sequence.
RPCRDMA_SOAK_KINDS can name the only kinds to draw, all equally often.
"""

import os
import random
import statistics
import time
from collections import defaultdict

import pytest

from features.rails import PARAMETERS, Rails
from features.sabotage import LATEST_PACKET, Saboteur, patch_kernels

SEEDS = [int(seed) for seed in os.environ.get("RPCRDMA_SOAK_SEED", "1 2 3 4").split()]
FAULTS = int(os.environ.get("RPCRDMA_SOAK_FAULTS", 25))
KINDS = [getattr(Saboteur, name) for name in os.environ.get("RPCRDMA_SOAK_KINDS", "").split()]
# RDMA rails and connections. The seeds take turns with these.
SETUPS = ((1, 3), (1, 1), (2, 1), (2, 4))
LONGEST_STALL, LONGEST_FAILOVER = 5, 10
WORTH_A_LOOK = 0.8
SIZES = (1021, 16384, 65536, 262144)
REREAD_AFTER = 2 * LATEST_PACKET


def draw(dice, rails, version):
    weights = dict.fromkeys(KINDS, 1) or dict(Saboteur.WEIGHTS)
    if rails == 1:
        weights.pop(Saboteur.cut_rail, None)
    # An unanswered write would wait for RDMA.
    if version == "3":
        weights.pop(Saboteur.fall_back_to_tcp, None)
    return dice.choices(list(weights), weights.values(), k=FAULTS)


def explain(cluster):
    """The history is too short to keep these until the end."""
    for node in cluster.nodes:
        print(node.run(f"echo {node.name} at $(date +%s.%3N);"
                       f" tail -n 24 /proc/net/{node.module}/history"))


def summarize(times):
    for name, each in sorted(times.items()):
        print(f"{name}: {len(each)} times, median {statistics.median(each):.2f} s,"
              f" longest {max(each):.2f} s")
    return max(map(max, times.values()), default=0)


@pytest.mark.full
@pytest.mark.cluster(pairings=["ours/ours"], ours="both", cpus=2)
@pytest.mark.parametrize("seed", SEEDS, ids=lambda seed: "-".join(
    [f"seed {seed}", f"{FAULTS} faults", *(kind.__name__ for kind in KINDS)]))
@pytest.mark.timeout(300 + 8 * FAULTS, func_only=True)
def test_soak(cluster, tool, nfs_version, seed):
    rail_count, connections = SETUPS[seed % len(SETUPS)]
    dice, rails = random.Random(f"{seed} {nfs_version}"), Rails(cluster, tool)
    kinds = draw(dice, rail_count, nfs_version)
    stalls, failovers = defaultdict(list), defaultdict(list)
    cluster.client.override(f"{PARAMETERS}/connections", connections)
    # Lost packets can make Soft-RoCE warn, and cut a Read short. The load shows if that does harm.
    cluster.server.excuse_warning("rxe_completer")
    cluster.server.run("truncate -s 1G /export/large")
    patch_kernels(cluster)
    mount = cluster.client.mount(nfs_version)
    if rail_count == 2:
        rails.add()
    # NFSv3's locks do not pass through the transport.
    with cluster.verified_load(SIZES, names=True, lock=nfs_version != "3",
                               reread_after=REREAD_AFTER) as load:
        saboteur = Saboteur(cluster, rails, mount, load, dice)
        for number, kind in enumerate(kinds):
            time.sleep(dice.uniform(0, 0.4))
            if failover := kind(saboteur):
                failovers[f"{kind.__name__}, until the move"].append(failover)
            stalls[kind.__name__].append(stall := load.await_progress())
            print(f"fault {number}, {kind.__name__}: I/O flowed {stall:.2f} s after its end"
                  + (f", and {failover:.2f} s after its start" if failover else ""))
            if max(stall / LONGEST_STALL, (failover or 0) / LONGEST_FAILOVER) > WORTH_A_LOOK:
                explain(cluster)
        time.sleep(LATEST_PACKET)

    connects = mount.stats().connects - connections
    print(f"seed {seed}: {FAULTS} faults, {connects} reconnects, {rails.moves()} moves,"
          f" {load.rounds} rounds, {load.rereads} late reads,"
          f" {cluster.server.log().count('RIP: 0010:rxe_completer')} warnings from Soft-RoCE")
    stall, failover = summarize(stalls), summarize(failovers)
    assert (load.errors, load.mismatches) == ([], 0) and load.rereads
    assert stall <= LONGEST_STALL and failover <= LONGEST_FAILOVER
    assert len(mount.transports()) == connections
    assert connects >= sum(kind not in Saboteur.SPARE_THE_CONNECTION for kind in kinds)
