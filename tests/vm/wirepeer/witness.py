# SPDX-License-Identifier: GPL-2.0
"""What must hold in every case, whatever the peer does.

An ordinary mount between the same two guests keeps working. The modules lose
only the connections that the case names. Memory and log output stay bounded.
"""

import re
import time
from collections import Counter

from harness.server import EXPORT, PORT
from inguest import witnessing

from .engine import PATIENCE

BYSTANDER = "/mnt/bystander"
MIB = 1 << 20
# For the few connections that a case leaves open, the peer's own queues, and XFS's buffers.
MEMORY_ALLOWANCE = 16 * MIB
# KASAN holds freed objects back, up to a 32nd of memory, and keeps their stack traces.
KASAN_ALLOWANCE = 64 * MIB
LOG_PERIOD = 30
OUR_LINES_PER_PERIOD = 10
OTHER_LINES_PER_PERIOD = 20
# Soft-RoCE logs each failed completion, at the kernel's usual limit of 11 lines in 5 s.
RXE_LINE = re.compile(r"(do_complete|make_send_cqe): (non-flush error|\d+ callbacks suppressed)")
RXE_LINES_PER_PERIOD = 11 * LOG_PERIOD // 5


def eventually(condition):
    """Poll until `condition()` holds, and say whether it did in time."""
    deadline = time.monotonic() + PATIENCE
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.05)
    return True


def _failures(node):
    return Counter({(event, line["cause"]): int(line[event])
                    for line in node.records("totals")[1:] for event in ("lost", "failed")})


class Witness:
    def __init__(self, cluster):
        self.cluster, self.began = cluster, time.monotonic()
        self.nodes = [node for node in (cluster.server, cluster.client) if node.ours]
        self.old_parameters = []
        if cluster.client.ours:
            # The relay accepts and answers only as fast as the test does.
            self.tune(cluster.client, connect_timeout_ms=PATIENCE * 500, resend_timeout_ms=0)
        address = cluster.server.address
        cluster.client.run(witnessing.mount, f"{address}:{EXPORT}", BYSTANDER,
                           f"vers=3,proto=rdma,port={PORT},addr={address},mountproto=tcp,"
                           "nolock,noacl,hard")
        self.memory = {node: node.call(witnessing.kernel_memory) for node in self.nodes}
        self.log_start = {node: len(node.log()) for node in self.nodes}
        self.failures = {node: _failures(node) for node in self.nodes}
        self.expected = {node: Counter() for node in self.nodes}

    def tune(self, node, **parameters):
        """Set our module's parameters until the test is over."""
        for name, value in parameters.items():
            path = f"/sys/module/{node.our_module}/parameters/{name}"
            self.old_parameters.append((node, path, node.call(witnessing.swap, path, value)))

    def leave(self):
        self.cluster.client.run(witnessing.unmount, BYSTANDER)
        for node, path, value in reversed(self.old_parameters):
            node.call(witnessing.swap, path, value)

    def _new_failures(self, node):
        return _failures(node) - self.failures[node]

    def expect(self, node, event, cause, count=1, **fields):
        """`count` more connections are "lost", or attempts "failed", and the history says why."""
        self.expected[node][event, cause] += count
        eventually(lambda: self._new_failures(node).total() >= self.expected[node].total())
        assert self._new_failures(node) == self.expected[node], node.history()
        wanted, records = {"cause": cause, **fields}, node.history(event)
        assert any(wanted.items() <= record.items() for record in records), records

    def connection_status(self, client):
        """The server's status line for a scripted client."""
        peer = f"{self.cluster.client.address}:{client.connection.source_port}"
        [line] = [line for line in self.cluster.server.records("status") if line["peer"] == peer]
        return line

    def growth(self, node):
        """Bytes that the guest's kernel has taken since the case began."""
        return node.call(witnessing.kernel_memory) - self.memory[node]

    def check_memory(self, extra=0):
        for node in self.nodes:
            allowed = MEMORY_ALLOWANCE + extra
            if self.growth(node) <= allowed:
                continue
            allowed += KASAN_ALLOWANCE if node.run(witnessing.has_kasan) else 0
            assert eventually(lambda: self.growth(node) <= allowed), (
                f"{node.name}'s kernel has grown by {self.growth(node) // MIB} MiB")

    def _check_log(self, node):
        # The case can begin at the end of one period, and end at the start of another.
        periods = 2 + (time.monotonic() - self.began) // LOG_PERIOD
        lines = node.log()[self.log_start[node]:].splitlines()
        ours = sum(f"{node.our_module}: " in line for line in lines)
        assert ours <= periods * OUR_LINES_PER_PERIOD, f"{node.our_module} floods the log"
        rxe = sum(bool(RXE_LINE.search(line)) for line in lines)
        assert rxe <= periods * RXE_LINES_PER_PERIOD, f"Soft-RoCE floods the log on {node.name}"
        assert len(lines) - ours - rxe <= periods * OTHER_LINES_PER_PERIOD, f"{node.name} floods"

    def check(self, extra_memory=0):
        """Runs at the end of each case. One that holds the module in a bad state runs it then."""
        assert self.cluster.client.run(witnessing.round_trip, f"{BYSTANDER}/bystander")
        self.check_memory(extra_memory)
        for node in self.nodes:
            assert self._new_failures(node) == self.expected[node], node.history()
            self._check_log(node)
