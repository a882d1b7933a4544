# SPDX-License-Identifier: GPL-2.0
"""Two rails between a client and its server, and ways to break them."""

import json
import time
from itertools import product

from harness.machine import GuestError

PARAMETERS = "/sys/module/xprtrdma/parameters"
ROCE_PORT = 4791


class Rails:
    def __init__(self, cluster, tool):
        self.client, self.server, self.tool = cluster.client, cluster.server, tool
        self.first, self.second = self.server.addresses
        self._earlier_moves = self._all_moves()

    def add(self, alternate=None, options="", status=0):
        self.client.after_test(f"{self.tool.program} rail apply /dev/null")
        return self.tool.run(self.client,
                             f"rail add {self.first} {alternate or self.second} {options}", status)

    def add_tcp(self, options=""):
        return self.add(self.first, f"--tcp {options}")

    def mount_with_two_connections(self):
        # 6.1 ignores nconnect on NFSv4.
        return self.client.mount("3" if self.client.kernel.series == "6.1" else "4.2", "nconnect=2")

    def hurry(self):
        """Shorten the waits that a test of the policy would otherwise sit through."""
        for name, value in {"probe_after_ms": 500, "failover_timeout_ms": 1500,
                            "connect_timeout_ms": 500, "rail_check_ms": 500,
                            "rail_hold_ms": 1000, "rail_ping_ms": 1000}.items():
            self.client.override(f"{PARAMETERS}/{name}", value)

    def cut(self, rail):
        for node in (self.server, self.client):
            node.shape("loss 100%", rail)

    def mend(self, rail):
        for node in (self.server, self.client):
            node.shape(rail=rail)

    def drop_roce(self, rails=(0,)):
        """The qdisc stays, for the reason that `Node.shape` gives."""
        for node, rail in product((self.server, self.client), rails):
            node.impair(f"tc filter add dev eth{rail} ingress protocol ip u32 match ip protocol 17"
                        f" 0xff match ip dport {ROCE_PORT} 0xffff action drop",
                        f"tc filter del dev eth{rail} ingress")

    def delete_devices(self, node):
        for rail in range(len(node.addresses)):
            node.impair(f"rdma link delete rxe{rail}",
                        f"rdma link add rxe{rail} type rxe netdev eth{rail}")

    def dropped_roce(self):
        return sum(action["stats"]["drops"] for node in (self.server, self.client)
                   for entry in json.loads(node.run("tc -j -s filter show dev eth0 ingress"))
                   for action in entry.get("options", {}).get("actions", []))

    def heal(self):
        for node in (self.server, self.client):
            node.heal()

    def column(self, field):
        return [record.get(field) for record in self.client.records("rails")]

    def _await(self, condition, complaint):
        deadline = time.monotonic() + 60 * self.client.kernel.slowdown
        while not condition():
            if time.monotonic() > deadline:
                raise GuestError(f"{complaint}: {self.client.records('rails')}")
            time.sleep(0.1)

    def await_column(self, field, *values):
        """None stands for a field that is left out."""
        wanted = [value if value is None else str(value) for value in values]
        self._await(lambda: self.column(field) == wanted, f"{field} is not {values}")

    def await_tcp(self):
        """After `add_tcp`, until the mount's one connection is on that rail."""
        self.await_column("connections", 0, 1)

    def await_rdma(self):
        self.await_column("connections", 1, 0)

    def await_proof(self):
        self._await(lambda: "pending" not in self.column("proof"), "a proof is pending")

    def _all_moves(self):
        return int(self.client.records("totals")[0].get("moves", 0))

    def moves(self):
        """How many connections have changed rails during this test."""
        return self._all_moves() - self._earlier_moves

    def await_moves(self, count):
        self._await(lambda: self.moves() >= count, f"no move {count}")

    def fail_over(self, load, count):
        """Cut whichever rail is in use, under `load`, until there have been `count` moves."""
        while (moves := self.moves()) < count:
            load.await_progress()
            rail = int(self.client.records("status")[0]["rail"])
            self.cut(rail)
            self.await_moves(moves + 1)
            self.mend(rail)
