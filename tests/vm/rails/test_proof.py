# SPDX-License-Identifier: GPL-2.0
"""A rail carries no call until it has led to the mount's server, with the mount's rights."""

import pytest

from features.checks import assert_carries_data
from features.rails import Rails
from features.recovery import LIGHT, assert_unharmed, full
from harness.server import EXPORT, PORT

pytestmark = pytest.mark.cluster(ours="client", spread=1)


@pytest.fixture
def rails(cluster, tool, no_past_losses):
    rails = Rails(cluster, tool)
    rails.hurry()
    return rails


def export_to_first_subnet_only(cluster):
    server = cluster.server
    subnet = f"{server.address.rpartition('.')[0]}.0/24:{EXPORT}"
    server.run(f"exportfs -io {server.export_options},fsid=0 {subnet}; exportfs -u '*:{EXPORT}'")
    server.after_test(f"{server.export_command()}; exportfs -u {subnet}")


def start_another_server(node):
    """With the same export's path and file system ID."""
    node.run(f"""modprobe nfsd; insmod {node.work}/svcrdma.ko
        mkdir -p {EXPORT} /var/lib/nfs/v4recovery /run/rpcbind; touch /var/lib/nfs/etab
        mount -t tmpfs other {EXPORT}; mount -t nfsd nfsd /proc/fs/nfsd
        rpcbind -i
        exportfs -io rw,insecure,no_root_squash,no_subtree_check,fsid=0 '*:{EXPORT}'
        rpc.mountd; rpc.nfsd 2; echo 'rdma {PORT}' > /proc/fs/nfsd/portlist""")
    node.after_test("rpc.nfsd 0")


def assert_held_back(cluster, rails, tool, alternate, cause):
    with cluster.verified_load(LIGHT, names=True) as load:
        assert cause in rails.add(alternate, status=1)
        assert rails.column("health") == ["up", "wrong"]
        tool.run(cluster.client, f"reconnect {rails.first} --to {alternate}", status=1)
        load.await_progress()
    assert_unharmed(load)
    assert rails.moves() == 0 and rails.column("connections")[1] == "0"
    assert cause in tool.doctor(cluster.client)["rail-wrong"]
    assert f"rail 1 of {rails.first} is avoided" in cluster.client.log()


@pytest.mark.parametrize("version", ["3", full("4.0"), "4.2"])
def test_subnet_that_the_export_does_not_cover(cluster, rails, tool, version):
    export_to_first_subnet_only(cluster)
    cluster.client.mount(version, "nconnect=2")
    assert_held_back(cluster, rails, tool, rails.second, "NOT_EXPORTED")
    cluster.server.run(cluster.server.export_command())
    rails.add()
    assert rails.column("proof")[1] == ("session" if version == "4.2" else "evidence")


def test_export_beneath_the_root_of_its_filesystem(cluster, rails, tool):
    """The superblock's root is the parent, which both subnets may read."""
    server, options = cluster.server, cluster.server.export_options
    subnet, home = f"{server.address.rpartition('.')[0]}.0/24", f"{EXPORT}/shared/home"
    exports = {f"'*:{EXPORT}/shared'": "ro", f"'*:{home}'": "ro", f"{subnet}:{home}": "rw"}
    # nfsd enters an export beneath another only at a mount point.
    server.run(f"""mkdir -p {home}; cd {EXPORT}
        mount --bind shared shared; mount --bind {home} {home}""")
    server.after_test(f"umount --lazy {EXPORT}/shared")
    for export, access in exports.items():
        server.run(f"exportfs -io {options},{access} {export}")
        server.after_test(f"exportfs -u {export}")
    cluster.client.mount("4.2", export=home)
    assert "NOT_EXPORTED" in rails.add(status=1)


@pytest.mark.uses_up_guests
@pytest.mark.parametrize("version", [full("3"), "4.2"])
def test_address_of_another_server(cluster, rails, tool, version):
    start_another_server(cluster.client)
    cluster.client.mount(version, "nconnect=2")
    assert_held_back(cluster, rails, tool, cluster.client.addresses[1], "WRONG_SERVER")
    assert cluster.client.run(f"ls -A {EXPORT}") == ""


@pytest.mark.full
def test_rail_that_is_out_of_reach_is_checked_when_it_answers(cluster, rails, nfs_version):
    export_to_first_subnet_only(cluster)
    mount = cluster.client.mount(nfs_version, "nconnect=2")
    rails.cut(1)
    rails.add()
    assert rails.column("proof")[1] == "pending"
    rails.mend(1)
    rails.await_column("cause", None, "NOT_EXPORTED")
    assert_carries_data(cluster, mount)
    assert rails.moves() == 0


@pytest.mark.full
def test_failover_does_not_take_a_wrong_rail_that_was_never_checked(cluster, rails, nfs_version):
    export_to_first_subnet_only(cluster)
    cluster.client.mount(nfs_version)
    with cluster.verified_load(LIGHT) as load, load.outage():
        rails.cut(0)
        rails.add(options="--unsafe-resend", status=None)
        rails.await_column("cause", None, "NOT_EXPORTED")
        rails.mend(0)
    assert_unharmed(load)
    assert rails.moves() == 0
