# SPDX-License-Identifier: GPL-2.0
"""What a connection costs the server follows its load."""

import time

import pytest

from features.recovery import ours_on_both_ends
from inguest import effort

pytestmark = [ours_on_both_ends, pytest.mark.unsanitized]
CONNECTIONS = 16
IDLE_KIB = 512
FIO = "fio --direct=1 --ioengine=libaio --size=16M --thread"


def grants(node):
    return [int(record["credits"]) for record in node.records("status")]


@pytest.mark.cluster(spread=1)
def test_server_gives_back_what_a_burst_took(cluster):
    client, server = cluster.client, cluster.server
    export = server.export_tmpfs("memory")
    server.run(f"head -c 16M /dev/urandom > {export}/data")
    first = client.mount("3", export=export)
    client.run(f"dd if={first.path}/data of=/dev/null bs=64k count=4 iflag=direct")
    first.unmount()
    before = server.run(effort.unreclaimable_kib)

    def each_kib():
        return (server.run(effort.unreclaimable_kib) - before) // CONNECTIONS

    mount = client.mount("3", f"nconnect={CONNECTIONS}", export=export)
    client.run(f"dd if=/dev/zero of={mount.path}/data bs=4k count=500 oflag=direct conv=notrunc")
    light = each_kib()
    client.run(f"{FIO} --filename={mount.path}/data --iodepth=1024"
               " --iodepth_batch=1024 --name=a --rw=read --bs=16k"
               " --name=b --stonewall --rw=write --bs=16k"
               " --name=c --stonewall --rw=rw --bs=256k --iodepth=64")
    ended, granted, busy = time.monotonic(), grants(server), each_kib()
    while (idle := each_kib()) > IDLE_KIB or grants(server) != [4] * CONNECTIONS:
        assert time.monotonic() < ended + 60, (idle, grants(server))
    print(f"KiB for each: {light} after small I/O, {busy} after the burst,"
          f" {idle} {time.monotonic() - ended:.0f} s later")
    assert max(granted) == 64 and busy > 2 * IDLE_KIB and light <= IDLE_KIB
    assert grants(client) == grants(server) and mount.stats().connects == CONNECTIONS


@pytest.mark.cluster(spread=1)
@pytest.mark.nfs("3")
def test_grant_grows_while_no_call_is_answered(cluster, mount):
    """Calls that are stuck must not keep the others waiting for a credit."""
    client, server, depth = cluster.client, cluster.server, 24
    server.run(f"truncate -s 16M {mount.export}/data")
    assert grants(server) == [4]
    with server.frozen():
        job = client.start(f"{FIO} --name=a --filename={mount.path}/data --rw=write --bs=4k"
                           f" --io_size={4 * depth}k --iodepth={depth}")
        server.await_true(f"grep -qw calls={depth} /proc/net/svcrdma/status")
        assert grants(client) == [64]
    job.wait()
