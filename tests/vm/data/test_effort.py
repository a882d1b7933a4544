# SPDX-License-Identifier: GPL-2.0
"""The work for an RPC, counted from outside the modules. Unlike time, it needs no quiet host."""

import re
from collections import Counter
from contextlib import contextmanager

import pytest

from features import v4_first
from harness.config import PAIRINGS
from harness.node import TRACING
from harness.server import EXPORT
from inguest import effort

pytestmark = pytest.mark.cluster(kernels=["6.12"], pairings=["ours/ours"], ours="both")
KIB, MIB = 1 << 10, 1 << 20
CALLS = 16
DEPTH = 256
PAGE = 4 * KIB
# More than the server's Receives, each of which keeps the arrays that its calls have needed.
WARM_UP = 70
# The mount allocates these, and no connection does.
PREALLOC_SLOTS = 4
ALLOCATION = re.compile(r"(?:\[(?:xprt|svc)rdma\]|sg_alloc_table).*"
                        r"bytes_req: +(\d+) } hitcount: +(\d+)")


def transfer(mount, operation, size, calls):
    ends = (f"if={mount.path}/file of=/dev/null iflag=direct" if operation == "read" else
            f"if=/dev/zero of={mount.path}/file oflag=direct conv=nocreat,notrunc")
    mount.client.run(f"dd {ends} bs={size} count={calls}")


def client_work(cluster, operation, size):
    """Returns the registrations, and the work requests beyond each RPC's Send and Receive."""
    mount = cluster.client.mount("3")
    cluster.server.run(f"truncate -s {CALLS * size} {mount.export}/file")
    cluster.client.inject(counting=1)
    before = mount.stats()
    transfer(mount, operation, size, CALLS)
    work, rpcs = cluster.client.call(effort.verbs), mount.stats().sends - before.sends
    assert mount.calls(operation.upper()) == CALLS
    return work["registrations"], work["requests"] - 2 * rpcs


@pytest.mark.parametrize("operation", ["read", "write"])
def test_sixteen_kilobytes_take_a_send_and_a_receive(cluster, operation):
    assert client_work(cluster, operation, 16 * KIB) == (0, 0)


@pytest.mark.cluster(pairings=["ours/ours", "ours/in-tree"], ours="client")
@pytest.mark.parametrize("operation", ["read", "write"])
def test_megabyte_takes_one_registration_more(cluster, operation):
    assert client_work(cluster, operation, MIB) == (CALLS, CALLS)


@contextmanager
def allocations(node):
    """Yield a Counter that, after the block, says how often our module allocated each size."""
    event, keys = f"{TRACING}/events/kmem/kmalloc", "hist:keys=call_site.sym,bytes_req"
    node.run(f"echo {keys}:size=8192 >> {event}/trigger")
    sizes = Counter()
    yield sizes
    text = node.run(f"cat {event}/hist; echo '!{keys}' >> {event}/trigger")
    assert "Dropped: 0\n" in text
    for size, count in ALLOCATION.findall(text):
        sizes[int(size)] += int(count)


def test_connecting_needs_single_pages_and_calls_need_no_kmalloc(cluster):
    def work():
        for operation in ("write", "read"):
            transfer(mount, operation, 32 * KIB, WARM_UP)

    cluster.server.run(f"touch {EXPORT}/file")
    with allocations(cluster.client) as on_client, allocations(cluster.server) as on_server:
        mount = cluster.client.mount("3")
        work()
    assert on_client.pop(2 * PAGE) == PREALLOC_SLOTS
    assert max(on_client) <= PAGE and max(on_server) <= PAGE
    with allocations(cluster.client) as on_client, allocations(cluster.server) as on_server:
        work()
    # A pool may still grow by a few.
    assert on_client.total() + on_server.total() < WARM_UP / 5


@pytest.mark.nfs("4.2")
def test_stocked_slots_hold_a_call_of_more_than_a_page(cluster, mount):
    """SETATTR, which needs 5.5 KiB, stands in for a WRITE with Kerberos."""
    cluster.server.run(f"touch {mount.export}/file")
    cluster.client.run(f"chmod 600 {mount.path}/file")
    assert mount.calls("SETATTR") == 1
    assert mount.stats().buffer_growth == 0


@pytest.mark.cluster(pairings=PAIRINGS, ours=None, spread=1)
@v4_first
def test_depth_of_256_costs_no_connection(cluster, mount):
    jobs = " ".join(f"--name={size} --bs={size} --size={2 * DEPTH * size} --stonewall"
                    for size in (4 * KIB, 32 * KIB))
    cluster.client.run(f"fio --directory={mount.path} --ioengine=libaio --direct=1 --rw=randwrite"
                       f" --iodepth={DEPTH} --iodepth_batch={DEPTH} --verify=crc32c"
                       f" --verify_fatal=1 --verify_state_save=0 {jobs}")
    assert mount.calls("READ", "WRITE") >= 8 * DEPTH
    assert mount.stats().connects == 1


@pytest.mark.full
@pytest.mark.cluster(cpus=2)
def test_connections_spread_over_the_completion_vectors(cluster):
    event = "rdma_core:cq_alloc"
    with cluster.client.histogram(event, "comp_vector") as on_client, \
            cluster.server.histogram(event, "comp_vector") as on_server:
        mount = cluster.client.mount("3", "nconnect=4")
        cluster.client.run(f"dd if=/dev/zero of={mount.path}/file oflag=direct count={CALLS}")
    assert on_client == on_server == {0: 2, 1: 2}
