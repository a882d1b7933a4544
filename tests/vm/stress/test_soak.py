# SPDX-License-Identifier: GPL-2.0
"""A thousand random faults under verified I/O, and operations that must run exactly once.

RPCRDMA_SOAK_SEED and RPCRDMA_SOAK_FAULTS choose another sequence, and its length.
"""

import os
import random
import statistics
import time
from collections import defaultdict

import pytest

from features.recovery import MANY, kill_once

SEED = int(os.environ.get("RPCRDMA_SOAK_SEED", 1))
FAULTS = int(os.environ.get("RPCRDMA_SOAK_FAULTS", 1000))
LONGEST_STALL = 5
SIZES = (1021, 16384, 65536, 262144)
LOST = "awk -F '[ =]' '/lost=/ { sum += $4 } END { print sum + 0 }' /proc/net/xprtrdma/totals"


class Saboteur:
    """Each kind of fault returns once it is known to have fired, and is over."""

    def __init__(self, cluster, mount, load, dice):
        self.client, self.server = cluster.client, cluster.server
        self.mount, self.load, self.dice = mount, load, dice

    def either(self):
        return self.dice.choice([self.client, self.server])

    def spoil_request(self):
        fault = self.dice.choice(["bad_lkey", "fail_post_send", "fail_post_recv"])
        self.either().fire(**{fault: 1})

    def overrun_receive(self):
        self.either().overrun_next_receive()

    def spoil_rkey(self):
        self.server.fire(bad_rkey=1)

    def raise_event(self):
        self.either().fire(**{self.dice.choice(["qp_fatal", "cq_error"]): 1})

    def fail_in_a_row(self):
        self.server.fire(bad_rkey=self.dice.randint(2, 3))

    def mishandle_flushes(self):
        node, fault = self.either(), self.dice.choice(["lose_flush", "repeat_flush"])
        node.inject(**{fault: MANY})
        self.spoil_rkey()
        node.await_faults(fault, left=MANY - 1)
        node.inject(**{fault: 0})

    def fail_reconnect(self):
        node, fault = self.dice.choice([
            (self.client, "fail_qp"), (self.client, "fail_cq"), (self.client, "fail_mr"),
            (self.server, "fail_qp"), (self.server, "fail_cq")])
        node.inject(**{fault: self.dice.randint(1, 2)})
        self.spoil_rkey()
        node.await_faults(fault)

    def fail_during_slow_call(self):
        with self.server.frozen():
            self.server.await_frozen_call()
            self.client.inject(bad_lkey=1)
            self.client.run(f"stat -f {self.mount.path} >/dev/null 2>&1 &")
            self.client.await_faults("bad_lkey")

    def _impair(self, netem, seconds):
        node = self.either()
        dropped = "tc -s qdisc show dev eth0 | grep -o 'dropped [0-9]*'"
        before = node.run(dropped).strip()
        node.shape(netem)
        node.await_true(f"sleep {seconds:.1f}; [ \"$({dropped})\" != '{before}' ]")
        node.shape()

    def lose_packets(self):
        self._impair("loss 5%", 0.5)

    def cut_briefly(self):
        self._impair("loss 100%", self.dice.uniform(0.1, 1))

    def _until_lost(self):
        return f"[ $({LOST}) -gt {int(self.client.run(LOST))} ]"

    def cut_until_noticed(self):
        node, lost = self.either(), self._until_lost()
        node.shape("loss 100%")
        self.client.await_true(lost)
        time.sleep(self.dice.uniform(0, 2))
        node.shape()

    def mismatch_mtu(self):
        lost = self._until_lost()
        self.server.run("ip link set eth0 mtu 1500")
        self.client.await_true(lost)
        self.server.run("ip link set eth0 mtu 9000")

    def replug_device(self):
        self.either().replug(round(self.dice.uniform(0, 1), 1))

    def restart_nfsd(self):
        # The reply cache dies with nfsd, so NFS itself cannot run a call exactly once here.
        with self.load.names_held():
            self.server.stop_nfsd()
            self.server.start_nfsd()

    def kill_reader(self):
        assert kill_once(self.client, f"dd if={self.mount.path}/large of=/dev/null bs=256k"
                         " iflag=direct", "grep -qs nfs /proc/$!/stack") < 3

    WEIGHTS = {spoil_request: 24, overrun_receive: 12, spoil_rkey: 14, raise_event: 16,
               fail_in_a_row: 3, mishandle_flushes: 8, fail_reconnect: 6, fail_during_slow_call: 3,
               lose_packets: 2, cut_briefly: 2, cut_until_noticed: 1, mismatch_mtu: 1,
               replug_device: 3, restart_nfsd: 1, kill_reader: 4}
    SPARE_THE_CONNECTION = {lose_packets, cut_briefly, kill_reader}


@pytest.mark.full
@pytest.mark.cluster(kernels=["6.12"], pairings=["ours/ours"], ours="both", cpus=2)
@pytest.mark.timeout(300 + 6 * FAULTS, func_only=True)
def test_soak(cluster, mount):
    dice = random.Random(f"{SEED} {mount.version}")
    kinds = dice.choices(list(Saboteur.WEIGHTS), Saboteur.WEIGHTS.values(), k=FAULTS)
    stalls = defaultdict(list)
    cluster.server.run("truncate -s 1G /export/large")
    with cluster.verified_load(SIZES, names=True) as load:
        saboteur = Saboteur(cluster, mount, load, dice)
        for number, kind in enumerate(kinds):
            time.sleep(dice.uniform(0, 0.4))
            kind(saboteur)
            stalls[kind.__name__].append(stall := load.await_progress())
            print(f"fault {number}, {kind.__name__}: I/O flowed {stall:.2f} s after its end")

    connects = mount.stats().connects
    print(f"seed {SEED}: {FAULTS} faults, {connects - 1} reconnects, {load.rounds} rounds")
    for name, times in sorted(stalls.items()):
        print(f"{name}: {len(times)} times, median stall {statistics.median(times):.2f} s,"
              f" longest {max(times):.2f} s")
    assert (load.errors, load.mismatches) == ([], 0)
    assert max(map(max, stalls.values())) <= LONGEST_STALL
    assert connects > sum(kind not in Saboteur.SPARE_THE_CONNECTION for kind in kinds)
