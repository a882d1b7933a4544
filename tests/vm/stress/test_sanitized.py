# SPDX-License-Identifier: GPL-2.0
"""Faults that only the sanitized kernel can inject: disconnects, and failing allocations."""

from errno import ENOMEM
from itertools import count

import pytest

from features.checks import MIB, assert_carries_data
from features.recovery import LIGHT, MANY, assert_unharmed, either_side
from harness.kernel import SANITIZED
from harness.machine import GuestError
from harness.server import COUNT_FROZEN_CALLS
from inguest import checkers

pytestmark = [pytest.mark.full,
              pytest.mark.cluster(kernels=[SANITIZED], pairings=["ours/ours"], ours="both")]

# From the injector to our code, through a helper such as sg_alloc_table() at most.
STACK_DEPTH = 8
# Where x86-64 puts modules. One that is yet to be loaded has no address.
MODULE_SPACE = (0xffffffffa0000000, 0xffffffffff000000)
ALLOCATORS = {"failslab": {}, "fail_page_alloc": {"min-order": 0, "ignore-gfp-highmem": "N"}}


class FailingAllocator:
    """Fails allocations that our module asks for, and no others."""

    def __init__(self, node, name, functions="", text=None):
        self.node, self.name = node, name
        start, end = text or node.run(checkers.text_range, node.module, functions)
        node.after_test(f"echo 0 > /sys/kernel/debug/{name}/probability")
        self._configure({"times": 0, "verbose": 0, "ignore-gfp-wait": "N", "interval": 1,
                         "require-start": hex(start), "require-end": hex(end), "probability": 100,
                         "stacktrace-depth": STACK_DEPTH, **ALLOCATORS[name]})

    def _configure(self, settings):
        self.node.call(checkers.configure, self.name, settings)

    def fail(self, nth):
        # The kernel counts from the boot, and fails when the count is a multiple of the interval.
        seen = self.node.allocations_counted[self.name]
        self.node.allocations_counted[self.name] += nth if seen + nth > 1 else 0
        self._configure({"interval": seen + nth, "times": 1})

    def fail_all(self, can_wait=True):
        self._configure({"interval": 1, "times": MANY, "ignore-gfp-wait": "N" if can_wait else "Y"})

    def stop(self):
        """After `fail_all`. Returns how many have failed."""
        self._configure({"probability": 0})
        return MANY - self.node.call(checkers.faults_left, self.name)

    @property
    def fired(self):
        return self.node.call(checkers.faults_left, self.name) == 0


def test_the_checkers_are_on(cluster):
    for node in cluster.nodes:
        assert "KernelAddressSanitizer initialized" in node.run("dmesg")
        assert node.run("awk '/debug_locks:/ { print $2 }' /proc/lockdep_stats") == "1\n"
        assert node.run("cat /sys/kernel/debug/dma-api/disabled") == "N\n"
    if cluster.config.finds_leaks:
        cluster.client.run(f"insmod {cluster.work}/wrfault.ko leaks=4")
        leaks = cluster.leaked_memory().split("unreferenced object")[1:]
        assert leaks and all('(size 8192):\n  comm "insmod"' in leak for leak in leaks), leaks
        cluster.client.run("rmmod wrfault; echo clear > /sys/kernel/debug/kmemleak")


@either_side
def test_disconnects_injected_by_sunrpc_harm_nobody(cluster, mount, side):
    node, other = getattr(cluster, side), "client" if side == "server" else "server"
    node.after_test("echo 0 > /sys/kernel/debug/fail_sunrpc/probability")
    with cluster.verified_load(names=True) as load:
        node.call(checkers.configure, "fail_sunrpc", {
            f"ignore-{side}-disconnect": "N", f"ignore-{other}-disconnect": "Y",
            "ignore-cache-wait": "Y", "verbose": 0, "times": 20, "interval": 11,
            "probability": 50})
        node.await_true("[ $(cat /sys/kernel/debug/fail_sunrpc/times) = 0 ]", timeout=300)
    assert_unharmed(load)
    # One that comes while the connection is closing already adds none.
    assert mount.stats().connects > 10


@either_side
@pytest.mark.nfs("4.2")
@pytest.mark.parametrize("allocator, positions", [
    ("failslab", [*range(1, 16), 20, 27, 33, 34, 35, 41, 42, 43, 55, 89]),
    ("fail_page_alloc", [1, 2, 13, 55, 89, 144, 377])], ids=["slab", "pages"])
def test_failing_allocations_while_reconnecting_harm_nobody(cluster, mount, side, allocator,
                                                            positions):
    node = getattr(cluster, side)
    with cluster.verified_load(LIGHT, names=True) as load:
        failing = FailingAllocator(node, allocator)
        for position in positions:
            failing.fail(position)
            while not failing.fired:
                cluster.client.fire(qp_fatal=1)
                load.await_progress()
    assert_unharmed(load)
    assert "SETUP_FAILED" in {record["cause"] for record in node.history("failed")}


@either_side
@pytest.mark.nfs("3")
@pytest.mark.parametrize("allocator", ALLOCATORS)
def test_failing_allocations_as_the_load_grows_harm_nobody(cluster, mount, side, allocator):
    """A new connection has little preallocated, and deep I/O makes it allocate on the data path."""
    failing = FailingAllocator(getattr(cluster, side), allocator)
    cluster.server.run("cd /export; head -c 2M /dev/urandom > large; mkdir many; cd many;"
                       " seq -f %0200g 300 | xargs touch")
    expected = cluster.server.run("md5sum < /export/large") * 2 + "300\n"
    for position in range(1, 7):
        cluster.client.inject(qp_fatal=1)
        cluster.client.run(f"stat -f {mount.path}; stat -f {mount.path}")
        failing.fail(position)
        assert cluster.client.run(f"""cd {mount.path}; echo 3 > /proc/sys/vm/drop_caches
            for block in $(seq 0 15); do
                dd if=large of=copy bs=128k skip=$block seek=$block count=1 conv=notrunc \\
                    iflag=direct oflag=direct status=none &
            done
            wait; md5sum < large; md5sum < copy; ls many | wc -l; rm copy""") == expected
        assert failing.fired


def test_failing_allocations_fail_a_mount_cleanly_or_not_at_all(cluster):
    failing, outcomes = FailingAllocator(cluster.client, "failslab"), set()
    for position in range(1, 150, 13):
        failing.fail(position)
        while not failing.fired:
            try:
                cluster.client.mount("3").unmount()
                outcomes.add("mounted")
            except GuestError as error:
                assert "mount.nfs" in str(error)
                outcomes.add("refused")
    assert "refused" in outcomes
    assert_carries_data(cluster, cluster.client.mount("3"))


@either_side
def test_each_failing_allocation_fails_a_load_cleanly_or_not_at_all(cluster, side):
    node, refusals = getattr(cluster, side), 0
    cluster.unload_transports()
    FailingAllocator(node, "failslab", text=MODULE_SPACE)
    for position in count(1):
        error, fired = node.run(checkers.load_with_a_failure, f"{node.work}/{node.module}.ko",
                                position)
        assert error in ((0, ENOMEM) if fired else (0,))
        refusals += bool(error)
        if not error:
            node.unload_transport()
        assert node.run("find /proc/net/ /proc/sys/sunrpc -name '*rdma*'") == ""
        if not fired:
            break
    print(f"{refusals} of {position} loads were refused")
    # The others fail allocations that the kernel can do without, or are not ours.
    assert refusals >= 20
    cluster.load_transports()
    assert_carries_data(cluster, cluster.client.mount("3"))


@pytest.mark.nfs("3")
def test_server_that_must_wait_for_every_page_loses_no_connection(cluster, mount):
    failing = FailingAllocator(cluster.server, "fail_page_alloc")
    # Pages that an earlier test has left would be used first.
    cluster.server.run("sleep 10")
    failing.fail_all(can_wait=False)
    assert_carries_data(cluster, mount)
    assert failing.stop() and mount.stats().connects == 1


@pytest.mark.nfs("3")
def test_reply_that_cannot_be_kept_is_sent_and_reported(cluster, no_past_losses, mount):
    failing = FailingAllocator(cluster.server, "failslab", "svcrdma_cache_")
    failing.fail_all()
    cluster.client.run(f"mkdir {mount.path}/first")
    assert failing.stop() and mount.stats().connects == 1
    assert {event["error"] for event in cluster.server.history("unkept")} == {str(-ENOMEM)}
    assert "would run again if resent: out of memory" in cluster.server.log()


def assert_admitted(cluster, mount, admitted, drops=0):
    """Of four large WRITEs to a frozen export, so many reach nfsd, on each connection in turn."""
    client, server = cluster.client, cluster.server
    client.run(f"head -c {4 * MIB} /dev/urandom > /run/source; touch {mount.path}/data")
    with server.frozen():
        writer = client.start(f"dd if=/run/source of={mount.path}/data bs=4M oflag=direct"
                              " conv=notrunc")
        for drop in range(drops + 1):
            if drop:
                connects = mount.stats().connects
                client.run(f"echo drop {server.address} > /proc/net/xprtrdma/rails")
                mount.await_connects(connects + 1)
            server.await_true("grep -q 'state=OPEN.* calls=4 ' /proc/net/svcrdma/status &&"
                              f" [ $({COUNT_FROZEN_CALLS}) -ge {admitted} ]")
            assert int(server.run(f"sleep 3; {COUNT_FROZEN_CALLS}")) == admitted
    writer.wait()
    assert server.run(f"md5sum < {mount.export}/data") == client.run("md5sum < /run/source")


@pytest.mark.nfs("3")
def test_connection_that_is_lost_in_the_wait_for_the_budget_leaves_it_whole(cluster, mount):
    assert_admitted(cluster, mount, 4)
    # A lone client's share is then two WRITEs, and one if the charge for another has leaked.
    cluster.server.override("/sys/module/svcrdma/parameters/data_budget_mib", 8)
    assert_admitted(cluster, mount, 2, drops=2)
    assert_admitted(cluster, mount, 2)
