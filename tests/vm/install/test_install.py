# SPDX-License-Identifier: GPL-2.0
"""Installing, switching over and going back, with the commands of Documentation/install.md.

The software goes onto the head node, which also mounts its own export. The other node runs the
in-tree module throughout.
"""

import re

import pytest

from features.checks import PIECES, assert_carries_data
from features.installing import BUILD_SECONDS, add_kernel, make_ordinary
from harness import packages
from harness.config import BASELINE
from harness.host import PROJECT, run
from harness.kernel import SERIES, Kernel
from inguest import transfers

pytestmark = [
    pytest.mark.full, pytest.mark.timeout(3 * BUILD_SECONDS, func_only=True),
    pytest.mark.cluster(kernels=[SERIES[0]], pairings=[BASELINE], cpus=2, server_mib=3072)]
OURS = ["svcrdma", "xprtrdma"]


def switch(cluster, old_modules):
    """Nothing names the modules that are to be loaded."""
    server = cluster.server
    server.run("umount -a -t nfs,nfs4; rpc.nfsd 0")
    for module in old_modules:
        server.await_true(f"rmmod {module}")
    server.run(f"""rpc.nfsd --grace-time 10 --rdma=20049 8
        mkdir -p /mnt/own
        mount -t nfs -o rdma,port=20049 {server.address}:/ /mnt/own""")


def assert_serves(cluster, mount, modules):
    server = cluster.server
    assert server.loaded_transports() == set(modules)
    assert_carries_data(cluster, mount, server.run("mktemp -u XXXXXX").strip())
    if "/mnt/own" in server.run("cat /proc/mounts"):
        assert server.run(transfers.write_and_read_back, "/mnt/own/own", PIECES, True) == []
        assert "xprt:\trdma" in server.run("rm /mnt/own/own; cat /proc/self/mountstats")


def install_use_and_remove(cluster, install, remove, after_install=lambda: None):
    server, mount = cluster.server, cluster.client.mount("4.2")
    said = server.run(install, timeout=2 * BUILD_SECONDS)
    assert "The in-tree rpcrdma module is loaded" in said and "'rmmod rpcrdma'" in said
    assert_serves(cluster, mount, ["rpcrdma"])
    assert mount.stats().connects == 1
    assert "these exports are 'secure'" in said
    after_install()

    server.run("echo 'options svcrdma trust_clients=1' > /etc/modprobe.d/rpcrdma-trust.conf")
    switch(cluster, ["rpcrdma"])
    assert_serves(cluster, mount, OURS)
    assert "READY" in server.run("PATH=$PATH:/usr/local/sbin rpcrdmactl status")

    assert "'rmmod xprtrdma svcrdma'" in server.run(remove, timeout=BUILD_SECONDS)
    assert_serves(cluster, mount, OURS)
    switch(cluster, OURS)
    assert_serves(cluster, mount, ["rpcrdma"])
    assert server.run("find /usr/lib/modules -name xprtrdma.ko* -o -name svcrdma.ko*") == ""


def test_packages(cluster):
    server, other = cluster.server, Kernel(SERIES[1])
    cluster.reusable = False
    dkms, tools = packages.debs(packages.copy_checkout(cluster.work / "checkout"))
    run("apt-get", "-q", "download", "dkms", cwd=cluster.work)
    make_ordinary(server)

    def build_for_a_new_kernel():
        add_kernel(server, other)
        server.run(f"/etc/kernel/header_postinst.d/dkms {other.release}", timeout=BUILD_SECONDS)
        for module in OURS:
            vermagic = server.run(f"modinfo -k {other.release} -F vermagic {module}")
            assert vermagic.startswith(f"{other.release} ")

    install_use_and_remove(cluster, f"dpkg -i {cluster.work}/dkms_*.deb {dkms} {tools}",
                           "dpkg --purge rpcrdma-dkms rpcrdma-tools", build_for_a_new_kernel)


def test_clone_make_and_install(cluster):
    cluster.reusable = False
    run("git", "clone", "-q", PROJECT, cluster.work / "clone")
    make_ordinary(cluster.server)
    install_use_and_remove(
        cluster, f"cp -r {cluster.work}/clone /root; cd /root/clone; make -j2 && make install",
        "make -C /root/clone uninstall")


@pytest.mark.cluster(pairings=["ours/ours"], ours="client", cpus=1, server_mib=1024)
def test_rules_choose_the_module_and_apply_its_sysctls(cluster):
    """Without udevd, so the test runs the rule's command."""
    client = cluster.client
    cluster.reusable = False
    make_ordinary(client)
    client.run(f"cp {PROJECT}/packaging/modprobe.conf /etc/modprobe.d; rmmod xprtrdma")
    mount = client.mount("3")
    assert client.loaded_transports() == {"rpcrdma"}
    mount.unmount()
    client.await_true("rmmod rpcrdma")

    client.run(f"""install -D -t /usr/lib/modules/$(uname -r)/updates {cluster.work}/xprtrdma.ko
        depmod; echo 'sunrpc.rdma_slot_table_entries = 37' > /etc/sysctl.d/nfs.conf""")
    assert_carries_data(cluster, client.mount("3"))
    assert client.loaded_transports() == {"xprtrdma"}
    rules = (PROJECT / "packaging/sysctl.rules").read_text()
    client.run(re.search(r'KERNEL=="xprtrdma", RUN\+="(.*)"', rules)[1])
    assert client.run("sysctl -n sunrpc.rdma_slot_table_entries") == "37\n"
