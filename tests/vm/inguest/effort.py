# SPDX-License-Identifier: GPL-2.0
"""The work that a guest has done since its boot, and its rate of RPCs."""

import os
import re
import signal
import time
from pathlib import Path

from . import faults

VERBS = ("requests", "completions", "registrations")
RPC_COUNTS = "/proc/net/rpc/nfs"
# For a deep queue to fill, or to drain.
SETTLING_SECONDS = 0.3


def _fields(path):
    return {words[0]: words[1:] for words in map(str.split, Path(path).read_text().splitlines())}


def _rpcs():
    return int(_fields(RPC_COUNTS)["rpc"][0]) if os.path.exists(RPC_COUNTS) else 0


def rate_while_running(pid, seconds):
    """Let a stopped process run, and stop it again. Returns the RPCs a second in between."""
    os.kill(pid, signal.SIGCONT)
    time.sleep(SETTLING_SECONDS)
    rpcs, began = _rpcs(), time.monotonic()
    time.sleep(seconds)
    rate = (_rpcs() - rpcs) / (time.monotonic() - began)
    os.kill(pid, signal.SIGSTOP)
    time.sleep(SETTLING_SECONDS)
    return rate


def unreclaimable_kib():
    """The kernel's own memory once its caches are gone. Pages on a CPU's list are free too."""
    os.sync()
    Path("/proc/sys/vm/drop_caches").write_text("3")
    time.sleep(SETTLING_SECONDS)
    Path("/proc/sys/vm/stat_refresh").write_text("1")
    memory = {name: int(words[0]) for name, words in _fields("/proc/meminfo").items()}
    listed = sum(map(int, re.findall(r"count: +(\d+)", Path("/proc/zoneinfo").read_text())))
    return (memory["MemTotal:"] - memory["MemFree:"] - memory["Cached:"] - memory["AnonPages:"]
            - listed * os.sysconf("SC_PAGE_SIZE") // 1024)


def verbs():
    """What tests/wrfault has counted. A Receive is a request too."""
    return {name: faults.left(name) for name in VERBS}


def so_far():
    stat = _fields("/proc/stat")
    user, nice, system, _, _, interrupts, softirqs = map(int, stat["cpu"][:7])
    return {
        "rpcs": _rpcs(),
        "switches": int(stat["ctxt"][0]),
        "cpu_ms": (user + nice + system + interrupts + softirqs) * 1000 / os.sysconf("SC_CLK_TCK"),
        "packets": sum(int(Path(f"/sys/class/net/eth0/statistics/{way}_packets").read_text())
                       for way in ("rx", "tx")),
        **(verbs() if os.path.exists(faults.PARAMETERS) else {}),
    }
