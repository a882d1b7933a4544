# SPDX-License-Identifier: GPL-2.0
"""The faults that the soak draws. Each returns once it is known to have fired, and is over.

One that makes the mount give up a rail returns the seconds for which that stopped the load.
"""

import json
import time

from .recovery import MANY, kill_once

LOST = "awk -F '[ =]' '/lost=/ { sum += $4 } END { print sum + 0 }' /proc/net/xprtrdma/totals"
# Beyond a failover, so that packets which are so late arrive after their calls were resent.
LATEST_PACKET = 9


def patch_kernels(cluster):
    """Have idle guests patch the code that a fault would, for the reason in `load_injector`."""
    for node in cluster.nodes:
        node.load_injector()
        # The first filter switches a static key, and so does the first TCP connection.
        node.run("tc qdisc add dev lo ingress\n"
                 "tc filter add dev lo ingress protocol ip u32 match u32 0 0 action pass")
        node.after_test("tc qdisc del dev lo ingress")
    cluster.client.run(f"rpcinfo -t {cluster.server.address} nfs 3")


class Saboteur:
    def __init__(self, cluster, rails, mount, load, dice):
        self.client, self.server = cluster.client, cluster.server
        self.rails, self.mount, self.load, self.dice = rails, mount, load, dice

    def either(self):
        return self.dice.choice([self.client, self.server])

    def _rails_in_use(self):
        return [int(record.get("rail", 0)) for record in self.client.records("status")]

    def _busy_rail(self):
        self.load.await_progress()
        return self.dice.choice(self._rails_in_use())

    def spoil_request(self):
        fault = self.dice.choice(["bad_lkey", "fail_post_send", "fail_post_recv"])
        self.either().fire(**{fault: 1})

    def overrun_receive(self):
        self.either().overrun_next_receive(again_after=10)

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

    def reconnect_on_slow_adapter(self):
        node = self.either()
        node.inject(queue_pairs=0, setup_ms=self.dice.randint(100, 1500),
                    teardown_ms=self.dice.randint(0, 500), mr_setup_ms=self.dice.randint(0, 10))
        self.spoil_rkey()
        node.await_true("[ $(cat /sys/module/wrfault/parameters/queue_pairs) -gt 0 ]")
        self.load.await_progress()
        node.inject(setup_ms=0, teardown_ms=0, mr_setup_ms=0)

    def fail_during_slow_call(self):
        with self.server.frozen():
            self.server.await_frozen_call()
            self.client.inject(bad_lkey=1)
            self.client.run(f"stat -f {self.mount.path} >/dev/null 2>&1 &")
            self.client.await_faults("bad_lkey")

    def _impair(self, netem, seconds, count):
        """Until this count of the qdisc's has risen."""
        node, rail = self.either(), self._busy_rail()

        def counted():
            return json.loads(node.run(f"tc -j -s qdisc show dev eth{rail}"))[0][count]

        before = counted() if count == "drops" else 0
        node.shape(netem, rail)
        time.sleep(seconds)
        while counted() == before:
            time.sleep(0.1)
        node.shape(rail=rail)

    def lose_packets(self):
        self._impair("loss 5%", 0.5, "drops")

    def cut_briefly(self):
        self._impair("loss 100%", self.dice.uniform(0.1, 1), "drops")

    def delay_packets(self):
        """They arrive during later faults, behind those that were sent in their place."""
        self._impair(f"delay {self.dice.uniform(1, LATEST_PACKET):.1f}s", 0.2, "qlen")

    def _until_lost(self):
        return f"[ $({LOST}) -gt {int(self.client.run(LOST))} ]"

    def cut_until_noticed(self):
        node, rail, lost = self.either(), self._busy_rail(), self._until_lost()
        node.shape("loss 100%", rail)
        self.client.await_true(lost)
        time.sleep(self.dice.uniform(0, 2))
        node.shape(rail=rail)

    def mismatch_mtu(self):
        rail, lost = self._busy_rail(), self._until_lost()
        self.server.run(f"ip link set eth{rail} mtu 1500")
        self.client.await_true(lost)
        self.server.run(f"ip link set eth{rail} mtu 9000")

    def replug_device(self):
        self.either().replug(round(self.dice.uniform(0, 1), 1), self._busy_rail())

    def restart_nfsd(self):
        # The reply cache and the locks die with nfsd, whatever the transport does.
        with self.load.state_released():
            self.server.stop_nfsd()
            self.server.start_nfsd()

    def kill_reader(self):
        assert kill_once(self.client, f"dd if={self.mount.path}/large of=/dev/null bs=256k"
                         " iflag=direct", "grep -qs nfs /proc/$!/stack") < 3

    def _await_departure(self, *rails):
        began = time.monotonic()
        while set(self._rails_in_use()) & set(rails):
            assert time.monotonic() < began + 60, self.client.records("rails")
            time.sleep(0.1)
        self.load.await_progress()
        return time.monotonic() - began

    def cut_rail(self):
        node, rail = self.either(), self._busy_rail()
        node.shape(self.dice.choice(["loss 100%", f"delay {LATEST_PACKET}s"]), rail)
        stall = self._await_departure(rail)
        node.shape(rail=rail)
        return stall

    def _add_tcp(self):
        """Returns the numbers of the RDMA rails."""
        self.rails.add_tcp()
        return range(len(self.client.records("rails")) - 1)

    def _delete_tcp(self):
        self.rails.tool.run(self.client, f"rail del {self.rails.first} {self.rails.first} --tcp")

    def visit_tcp(self):
        """Both moves wait for their replies, so NFSv3 makes them by default too."""
        rdma = self._add_tcp()
        self.rails.tool.run(self.client,
                            f"reconnect {self.rails.first} --to {self.rails.first} --tcp")
        self._await_departure(*rdma)
        self._delete_tcp()
        self._await_departure(len(rdma))

    def fall_back_to_tcp(self):
        rdma, node = self._add_tcp(), self.either()
        if self.dice.random() < 0.5:
            self.rails.delete_devices(node)
        else:
            self.rails.drop_roce(rdma)
        stall = self._await_departure(*rdma)
        for each in (self.server, self.client):
            each.end_impairments()
        self._await_departure(len(rdma))
        self._delete_tcp()
        return stall

    WEIGHTS = {spoil_request: 24, overrun_receive: 12, spoil_rkey: 14, raise_event: 16,
               fail_in_a_row: 3, mishandle_flushes: 8, fail_reconnect: 6,
               reconnect_on_slow_adapter: 3, fail_during_slow_call: 3, lose_packets: 2,
               cut_briefly: 2, delay_packets: 3, cut_until_noticed: 1, mismatch_mtu: 1,
               replug_device: 3, restart_nfsd: 1, kill_reader: 4, cut_rail: 3, visit_tcp: 1,
               fall_back_to_tcp: 1}
    SPARE_THE_CONNECTION = {lose_packets, cut_briefly, delay_packets, kill_reader}
