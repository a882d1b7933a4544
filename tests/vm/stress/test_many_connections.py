# SPDX-License-Identifier: GPL-2.0
"""A server with as many connections as a guest can hold, from several addresses."""

import time

import pytest

from features.checks import CONNECTED_QPS, MIB
from features.pausing import paused
from features.recovery import ours_on_both_ends
from harness.network import address
from harness.server import EXPORT, TRUST_CLIENTS
from inguest import crowd, witnessing

PER_MOUNT = 16
MOUNTS = 8
CONNECTIONS = MOUNTS * PER_MOUNT
# For queues, XFS, and packets on their way.
OTHER_MEMORY = 16 * MIB


def mount_many(cluster, count=MOUNTS):
    """Each mount has a pair of addresses to itself, as if it were another node's."""
    client, server = cluster.client, cluster.server
    pairs = [(address(100 + index, 0), address(200 + index, 0)) for index in range(count)]
    for node, side in (server, 0), (client, 1):
        for verb, run in ("add", node.run), ("del", node.after_test):
            run("\n".join(f"ip addr {verb} {pair[side]}/32 dev eth0" for pair in pairs))
    client.run("\n".join(f"ip route add {there} dev eth0 src {here}" for there, here in pairs))
    mounts = [client.mount("3", f"nconnect={PER_MOUNT},noacl", path=f"/mnt/{there}", server=there)
              for there, _ in pairs]
    # Each connection is made by its first call.
    client.run(crowd.statfs, [mount.path for mount in mounts], PER_MOUNT)
    client.await_true(f"[ {CONNECTED_QPS} = {count * PER_MOUNT} ]")
    return mounts


@pytest.mark.cluster(spread=1)
@pytest.mark.unsanitized
def test_each_connection_is_set_up_once_after_a_restart(cluster):
    """The export is `secure`, and nfsd's caches are empty. A call that fails ends the job."""
    client, server, setup_ms = cluster.client, cluster.server, 100
    if server.ours and not client.ours:
        server.override(TRUST_CLIENTS, "Y")
        server.export_for_test("secure")
    mounts = mount_many(cluster)
    with paused(client, crowd.statfs_after_pause, [each.path for each in mounts], PER_MOUNT) as job:
        server.stop_nfsd()
        client.await_true(f"[ {CONNECTED_QPS} = 0 ]")
        server.inject(setup_ms=setup_ms, queue_pairs=0)
    time.sleep(3)
    assert not job.done()
    server.run("exportfs -f")
    server.start_nfsd()
    began = client.call(time.time)
    took, least = job.wait() - began, CONNECTIONS * setup_ms / 1000
    print(f"served after {took:.1f} s, at best {least} s")
    assert server.faults_left("queue_pairs") == CONNECTIONS
    assert least / 2 < took < least * 1.5


@ours_on_both_ends
@pytest.mark.unsanitized
def test_data_in_flight_stays_within_the_budget_while_the_export_is_frozen(cluster):
    client, server, depth = cluster.client, cluster.server, 4
    budget = int(server.run("cat /sys/module/svcrdma/parameters/data_budget_mib")) * MIB
    memory = int(server.run("awk '/MemTotal/ { print $2 }' /proc/meminfo")) * 1024
    assert abs(budget - memory / 16) <= MIB and CONNECTIONS * depth * MIB > 4 * budget
    # All 128 share one emulated CPU, where a Send can wait for seconds behind a budget's worth of
    # data. Soft-RoCE must not retransmit it: it would repeat the next call's registration and fail.
    client.inject(ack_timeout=22)
    mounts = mount_many(cluster)
    with paused(client, crowd.write_after_pause,
                [f"{mount.path}/{index}" for index, mount in enumerate(mounts)],
                PER_MOUNT * depth) as job:
        server.run("fsfreeze -f /export")
        before = server.call(witnessing.kernel_memory)
    server.await_true(f"[ $(grep -c ' calls={depth} ' /proc/net/svcrdma/status) = {CONNECTIONS} ]")
    growth = 0
    for _ in range(10):
        time.sleep(0.5)
        growth = max(growth, server.call(witnessing.kernel_memory) - before)
    server.run("fsfreeze -u /export")
    print(f"grew by {growth / MIB:.0f} MiB, with a budget of {budget // MIB} MiB")
    assert budget / 2 < growth < budget + OTHER_MEMORY

    assert job.wait() == CONNECTIONS * depth * MIB
    files = [f"{EXPORT}/{index}" for index in range(MOUNTS)]
    assert server.run(crowd.count_right_blocks, files) == CONNECTIONS * depth
    assert sum(mount.stats().connects for mount in mounts) == CONNECTIONS


def read_over_a_slow_link(cluster, connections, megabits):
    client, server = cluster.client, cluster.server
    mount = client.mount("3", f"nconnect={connections}")
    server.run(crowd.create, f"{EXPORT}/data", connections)
    assert client.run(crowd.read_at_once, f"{mount.path}/data", connections)
    server.shape(f"rate {megabits}mbit")
    began = time.monotonic()
    assert client.run(crowd.read_at_once, f"{mount.path}/data", connections)
    print(f"took {time.monotonic() - began:.1f} s")
    assert time.monotonic() - began > connections * 8 / megabits
    assert client.causes() + server.causes() == [] and mount.stats().connects == connections


@ours_on_both_ends
@pytest.mark.parametrize("connections, megabits", [(16, 50), (1, 2)])
def test_connections_that_share_a_slow_link_are_left_alone(cluster, connections, megabits):
    """Every Send Queue is overdue, and each is slow, not dead."""
    read_over_a_slow_link(cluster, connections, megabits)


@pytest.mark.cluster(kernels=["6.1"], pairings=["ours/ours"])
def test_ack_timeouts_outlast_a_long_queue(cluster):
    """With 0.54 s at either end, as on 6.12, Soft-RoCE's retries would run out."""
    read_over_a_slow_link(cluster, 16, 20)
