# SPDX-License-Identifier: GPL-2.0
"""Memory, and the server's work for an RPC, as the connections to it grow in number."""

import time

from contenders import Nfs
from harness.network import address
from inguest import crowd, effort
from jobs import JOBS

PER_MOUNT = 16
MOUNTS = (1, 125)
MEMORY = {"client_mib": 4096, "server_mib": 2560}
FIRST_ALIAS = 100
JOB = JOBS["read-4k-qd16"]
# Two of the server's intervals between probes.
SECONDS = 20


def _mount(cluster, index, export):
    alias = address(FIRST_ALIAS + index, 0)
    cluster.server.run(f"ip addr add {alias}/24 dev eth0")
    mount = cluster.client.mount("3", f"nconnect={PER_MOUNT},noacl", f"/mnt/{index}", export, alias)
    cluster.client.run(crowd.statfs, [mount.path], PER_MOUNT)
    return mount


def _idle_instructions(tally):
    before = tally.so_far()
    time.sleep(SECONDS)
    return (tally.so_far() - before) / SECONDS


def measure(cluster):
    """Yields connections, KiB for each on both sides, and the server's instructions: for an
    idle second, and for an RPC of the first mount, with and without that upkeep."""
    client, server = nodes = cluster.client, cluster.server
    if client.ours:
        client.run("echo 0 > /sys/module/xprtrdma/parameters/idle_timeout_s")
    # What only the first mount and the first fio cost is no connection's.
    nfs = Nfs(cluster, "3")
    with nfs.ready(JOB):
        pass
    nfs.mount.unmount()
    _, tally = cluster.tallies
    tally.start()
    before, mounts = [node.run(effort.unreclaimable_kib) for node in nodes], []
    # The in-tree client would need 10 GiB for all.
    for count in MOUNTS if client.ours else MOUNTS[:1]:
        mounts += [_mount(cluster, index, nfs.mount.export) for index in range(len(mounts), count)]
        connections = int(server.run("rdma resource show qp | grep -c 'type RC.*state RTS'"))
        memory = [(node.run(effort.unreclaimable_kib) - was) // connections
                  for was, node in zip(before, nodes)]
        nfs.mount = mounts[0]
        with nfs.ready(JOB):
            began, counted = time.monotonic(), tally.so_far()
            rpcs = nfs.run(JOB, SECONDS).effort["rpcs"]
            took, counted = time.monotonic() - began, tally.so_far() - counted
        idle = _idle_instructions(tally)
        yield connections, *memory, idle, counted / rpcs, (counted - idle * took) / rpcs
