# SPDX-License-Identifier: GPL-2.0
"""The packages beside a stand-in for NVIDIA's OFED, from release 0.1.0 to a kernel update."""

import re

import pytest

from features.recovery import assert_unharmed
from harness import ofed, packages
from harness.cluster import Cluster
from harness.config import BASELINE, Config
from harness.host import PROJECT
from harness.kernel import SERIES, Kernel
from harness.sandbox import Sandbox

pytestmark = [pytest.mark.full, pytest.mark.timeout(3600)]
OURS = ("xprtrdma", "svcrdma")
RELEASE = re.search(r'"(.*)"', (PROJECT / "include/rpcrdma/version.h").read_text())[1]


def assert_ours_win(sandbox, kernel, with_ofed=True):
    for module in OURS:
        fields = sandbox.run(f"modinfo -k {kernel.release} {module}")
        assert re.search(rf"^version: +{RELEASE}$", fields, re.MULTILINE), fields
        assert ("mlx_compat" in fields) == with_ofed, fields


def assert_carries_load_through_a_fault(sandbox, kernel):
    """Nothing names our modules: the guests are set up as for the in-tree one."""
    cluster = Cluster(Config(kernel=kernel.series, pairing=BASELINE), sandbox.bootable(kernel))
    try:
        cluster.boot()
        client, server = cluster.client, cluster.server
        mount = client.mount("4.2")
        for node in cluster.nodes:
            assert node.run(f"cat /sys/module/{node.our_module}/version") == f"{RELEASE}\n"
            assert "O" in node.run("cat /sys/module/ib_core/taint")
        with cluster.verified_load() as load:
            client.replug(1)
        assert "cause=DEVICE_REMOVED" in client.run("cat /proc/net/xprtrdma/history")
        assert mount.stats().connects > 1
        assert_unharmed(load)

        # What install.md has the administrator do before "openibd restart".
        mount.unmount()
        server.stop_nfsd()
        for node in cluster.nodes:
            node.await_true("modprobe -r xprtrdma svcrdma")
            node.run("rmmod rdma_ucm rdma_cm; [ ! -e /sys/module/mlx_compat ]")
        assert cluster.splats() == []
    finally:
        cluster.close()


def test_upgrade_kernel_update_and_fault(tmp_path):
    newer, older = map(Kernel, SERIES)
    sandbox = Sandbox(tmp_path / "root")
    sandbox.add_kernel(older)
    for source in ofed.add_dkms_sources(sandbox.root, [older, newer]):
        sandbox.run(f"dkms install {source} -k {older.release}")
    assert "25.10" in sandbox.run(f"modinfo -k {older.release} -F version xprtrdma")

    # That release cannot be loaded beside OFED, and DKMS leaves the empty modules in its place.
    released = sandbox.add(*packages.debs(packages.released_checkout(tmp_path / "released")))
    sandbox.run(f"dpkg -i {released} || dkms status rpcrdma | grep 0.1.0")
    sandbox.run(f"dpkg -i {sandbox.add(*packages.debs(packages.copy_checkout(tmp_path / 'new')))}")
    assert "0.1.0" not in sandbox.run("dkms status rpcrdma; rpcrdmactl --version")
    assert_ours_win(sandbox, older)
    assert_carries_load_through_a_fault(sandbox, older)

    sandbox.add_kernel(newer)
    assert_ours_win(sandbox, newer)
    assert_carries_load_through_a_fault(sandbox, newer)


def test_upgrade_without_ofed_then_with_it(tmp_path):
    kernel, sandbox = Kernel(SERIES[1]), Sandbox(tmp_path / "root")
    sandbox.add_kernel(kernel)
    released = sandbox.add(*packages.debs(packages.released_checkout(tmp_path / "released")))
    sandbox.run(f"dpkg -i {released}")
    assert sandbox.run(f"modinfo -k {kernel.release} -F version svcrdma") == "0.1.0\n"
    sandbox.run(f"dpkg -i {sandbox.add(*packages.debs(packages.copy_checkout(tmp_path / 'new')))}")
    assert_ours_win(sandbox, kernel, with_ofed=False)

    # Its empty modules take the place of ours, until the step that install.md gives.
    for source in ofed.add_dkms_sources(sandbox.root, [kernel]):
        sandbox.run(f"dkms install {source} -k {kernel.release}")
    assert "25.10" in sandbox.run(f"modinfo -k {kernel.release} -F version xprtrdma")
    sandbox.run("/usr/share/rpcrdma/rebuild")
    assert_ours_win(sandbox, kernel)

    sandbox.run("dpkg --purge rpcrdma-dkms rpcrdma-tools")
    assert sandbox.run("dkms status rpcrdma; find /usr/lib/depmod.d /usr/src -name '*rpcrdma*'"
                       " 2>/dev/null || true") == ""
