# SPDX-License-Identifier: GPL-2.0
"""Memory, and time for an RPC, as the connections to one server grow in number."""

import json
import statistics

from harness.network import address

PER_MOUNT = 16
MOUNTS = (1, 4, 10)
FIRST_ALIAS = 100
ROUNDS = 5


def _free_kib(node):
    return int(node.run("sync; echo 3 > /proc/sys/vm/drop_caches; sleep 3;"
                        " grep MemFree /proc/meminfo").split()[1])


def _microseconds(client, mounts):
    """Small reads, one at a time, that take turns among all the connections."""
    files = ":".join(f"{mount.path}/data" for mount in mounts)
    output = client.run(f"fio --name=job --filename={files} --filesize=4M --direct=1 --rw=randread"
                        " --bs=4k --time_based --runtime=3 --output-format=json")
    return 1e6 / json.loads(output[output.index("{"):])["jobs"][0]["read"]["iops"]


def measure(cluster):
    """Yields connections, KiB for each on the client and on the server, and microseconds."""
    client, server = cluster.client, cluster.server
    export = server.export_tmpfs("memory")
    server.run(f"head -c 4M /dev/urandom > {export}/data")
    # What only the first mount and the first fio cost is no connection's.
    first = client.mount("3", export=export)
    _microseconds(client, [first])
    first.unmount()
    idle, mounts = [_free_kib(node) for node in (client, server)], []
    for count in MOUNTS:
        for index in range(len(mounts), count):
            alias = address(FIRST_ALIAS + index, 0)
            server.run(f"ip addr add {alias}/24 dev eth0")
            mounts.append(client.mount("3", f"nconnect={PER_MOUNT}", f"/mnt/{index}", export,
                                       alias))
        times = [_microseconds(client, mounts) for _ in range(ROUNDS)]
        connections = sum(mount.stats().connects for mount in mounts)
        yield (connections, *((before - _free_kib(node)) // connections
                              for before, node in zip(idle, (client, server))),
               statistics.median(times))
