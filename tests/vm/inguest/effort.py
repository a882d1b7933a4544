# SPDX-License-Identifier: GPL-2.0
"""The work that a guest has done since its boot."""

import os
from pathlib import Path

from . import faults
from .waiting import until

MARKER = Path("/run/paused")
# A shell command that waits for resume().
PAUSE = f"mkfifo {MARKER}; read -r line < {MARKER}"
VERBS = ("requests", "completions", "registrations")


def await_pause():
    until(MARKER.exists, "nothing paused", 120)


def resume():
    with MARKER.open("w") as fifo:
        MARKER.unlink()
        fifo.write("\n")


def _fields(path):
    return {words[0]: words[1:] for words in map(str.split, Path(path).read_text().splitlines())}


def verbs():
    """What tests/wrfault has counted. A Receive is a request too."""
    return {name: faults.left(name) for name in VERBS}


def so_far():
    stat, calls = _fields("/proc/stat"), _fields("/proc/net/rpc/nfs") if os.path.exists(
        "/proc/net/rpc/nfs") else {}
    user, nice, system, _, _, interrupts, softirqs = map(int, stat["cpu"][:7])
    return {
        "rpcs": int(calls.get("rpc", [0])[0]),
        "switches": int(stat["ctxt"][0]),
        "cpu_ms": (user + nice + system + interrupts + softirqs) * 1000 / os.sysconf("SC_CLK_TCK"),
        "packets": sum(int(Path(f"/sys/class/net/eth0/statistics/{way}_packets").read_text())
                       for way in ("rx", "tx")),
        **(verbs() if os.path.exists(faults.PARAMETERS) else {}),
    }
