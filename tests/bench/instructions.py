# SPDX-License-Identifier: GPL-2.0
"""The instructions that a guest's kernel runs, less what an adapter would do, and its tick."""

import mmap
import struct
from itertools import groupby

from harness import build

# As in tally.c.
UNCOUNTED, HOST, CORE, TICK_BEGINS, INTERRUPT_ENDS = ROLES = range(5)
HEAD, RANGE, MOST_RANGES = struct.Struct("3Q"), struct.Struct("2Q"), 1024

HOST_MODULES = {"xprtrdma", "svcrdma", "rpcrdma", "sunrpc", "auth_rpcgss", "nfs", "nfsv3", "nfsv4",
                "nfsd", "lockd", "xfs", "ib_core", "ib_cm", "rdma_cm"}
CORE_ROLES = {"asm_sysvec_apic_timer_interrupt": TICK_BEGINS, "error_return": INTERRUPT_ENDS}


def _role(name, module=None):
    if module:
        return HOST if module.strip("[]") in HOST_MODULES else UNCOUNTED
    return CORE_ROLES.get(name, CORE)


class Tally:
    """Made before the guest boots, and started once its modules are loaded."""

    def __init__(self, node):
        self.node, path = node, node.work / f"{node.name}.ledger"
        path.write_bytes(bytes(HEAD.size + MOST_RANGES * RANGE.size))
        with path.open("r+b") as file:
            self._ledger = mmap.mmap(file.fileno(), 0)
        node.accelerator = "tcg"
        node.hardware += ["-plugin", f"{build.programs('tests/bench')}/tally.so,ledger={path}"]

    def start(self):
        text = self.node.run("grep -i ' t ' /proc/kallsyms", timeout=600)
        symbols = sorted((int(address, 16), _role(*names))
                         for address, _, *names in map(str.split, text.splitlines()))
        assert {role for _, role in symbols} == set(ROLES)
        ranges = [(0, UNCOUNTED), *(next(run) for _, run in groupby(symbols, lambda pair: pair[1]))]
        for index, pair in enumerate(ranges):
            RANGE.pack_into(self._ledger, HEAD.size + index * RANGE.size, *pair)
        HEAD.pack_into(self._ledger, 0, 0, 0, len(ranges))

    def so_far(self):
        return HEAD.unpack_from(self._ledger)[HOST]
