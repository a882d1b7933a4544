# SPDX-License-Identifier: GPL-2.0
"""A client that is short of memory."""

import pytest

from features import v4_first
from inguest import bulk

CLIENT_MIB = 160


def reclaimed_pages(node):
    return sum(map(int, node.run("awk '/^pgsteal_(kswapd|direct) / { print $2 }' /proc/vmstat")
                   .split()))


@pytest.mark.full
@pytest.mark.cluster(client_mib=CLIENT_MIB)
@pytest.mark.nfs("4.2")
@pytest.mark.timeout(600, func_only=True)
def test_buffered_writes_of_four_times_the_memory_finish(cluster, mount):
    client, size = cluster.client, 4 * CLIENT_MIB
    # Unlike an adapter, Soft-RoCE allocates each packet, atomically. With the default reserve of
    # 1 MiB that fails, and the connection crawls or breaks under the in-tree module too.
    client.override("/proc/sys/vm/min_free_kbytes", 16384)
    reclaimed, connects = reclaimed_pages(client), mount.stats().connects

    client.run(bulk.write_buffered, f"{mount.path}/large", size, timeout=500)

    assert cluster.server.run(bulk.wrong_blocks, f"{mount.export}/large", size) == []
    assert (reclaimed_pages(client) - reclaimed) * 4096 > (size - CLIENT_MIB) * bulk.MIB
    assert mount.stats().connects == connects
    assert "oom-killer" not in client.log()


@pytest.mark.cluster(ours="client", pairings=["ours/ours"], spread=1)
@v4_first
def test_swap_file_is_refused(cluster, mount):
    client, swap = cluster.client, f"{mount.path}/swap"
    cluster.server.run(f"cd {mount.export}; head -c 1M /dev/zero > swap; chmod 600 swap;"
                       " mkswap swap")
    assert "Invalid argument" in client.run(f"! swapon {swap}")
    assert swap not in client.run("cat /proc/swaps")
    with cluster.verified_load() as load:
        pass
    assert load.errors == [] and load.mismatches == 0

    # Over TCP the same file is accepted, so it was the transport that refused.
    mount.unmount()
    client.mount(mount.version, transport="proto=tcp")
    assert swap in client.run(f"swapon {swap}; cat /proc/swaps; swapoff {swap}")
