# SPDX-License-Identifier: GPL-2.0
"""The ways to make nfsd listen for RDMA, and whom it then lets in."""

import pytest

from features import four_configurations
from features.checks import assert_round_trip
from features.recovery import LIGHT
from harness.machine import GuestError
from harness.server import PORT
from inguest import listeners

pytestmark = four_configurations

PORTLIST = "/proc/fs/nfsd/portlist"
OTHER_PORT = 20555
PIECES = [(0, 100_001, 0)]


@pytest.fixture
def stopped_server(cluster):
    cluster.server.stop_nfsd()
    yield cluster.server
    cluster.client.unmount_all()
    cluster.server.stop_nfsd()
    cluster.server.start_nfsd()


def use_and_unmount(cluster, mount):
    assert mount.options()["proto"] == "rdma"
    assert_round_trip(cluster, mount, PIECES)
    mount.unmount()
    cluster.server.empty_export()


def mount_at(cluster, rail, port):
    return cluster.client.mount("3", server=cluster.server.addresses[rail],
                                transport=f"rdma,port={port}")


def assert_refused(cluster, rail, port):
    with pytest.raises(GuestError, match="Connection refused"):
        mount_at(cluster, rail, port)


@pytest.mark.parametrize("command, port", [
    pytest.param(f"rpc.nfsd 8; echo rdma {OTHER_PORT} > {PORTLIST}", OTHER_PORT, id="portlist"),
    # A bare --rdma looks its port up by a name that Debian's /etc/services lacks.
    pytest.param(f"echo nfsrdma {PORT}/tcp >> /etc/services; rpc.nfsd --rdma 8", PORT,
                 id="rpc.nfsd")])
def test_wildcard_listener_serves_every_rail(cluster, stopped_server, command, port):
    stopped_server.run(command)
    # One for IPv4 and one for IPv6.
    assert stopped_server.run(f"grep rdma {PORTLIST}").splitlines() == [f"rdma {port}"] * 2
    for rail in (0, 1):
        use_and_unmount(cluster, mount_at(cluster, rail, port))


def test_port_in_use_is_refused_and_its_listener_lives_on(cluster):
    before = cluster.server.run(f"cat {PORTLIST}")
    assert "write error" in cluster.server.run(f"! env echo rdma {PORT} > {PORTLIST}")
    assert cluster.server.run(f"cat {PORTLIST}") == before
    use_and_unmount(cluster, mount_at(cluster, 0, PORT))


# The nfsd of 6.1 has no netlink interface, and portlist takes no address.
@pytest.mark.cluster(kernels=["6.12"])
def test_bound_listener_serves_only_its_address(cluster, stopped_server):
    first, second = stopped_server.addresses
    stopped_server.run(listeners.set_listeners,
                       [["rdma", first, OTHER_PORT], ["rdma", second, PORT]])
    stopped_server.run("echo 8 > /proc/fs/nfsd/threads")
    use_and_unmount(cluster, mount_at(cluster, 0, OTHER_PORT))
    use_and_unmount(cluster, mount_at(cluster, 1, PORT))
    assert_refused(cluster, 0, PORT)


@pytest.mark.full
@pytest.mark.cluster(kernels=["6.12"], pairings=["ours/ours"], ours="server")
def test_bound_listener_follows_its_address_and_its_device(cluster, stopped_server):
    client, server, floating = cluster.client, stopped_server, "203.0.113.1"
    client.after_test(f"ip route del {floating}")
    server.after_test(f"ip addr del {floating}/32 dev eth0")
    server.run(f"ip addr add {floating}/32 dev eth1")
    client.run(f"ip route add {floating} dev eth1")
    server.run(listeners.set_listeners, [["rdma", floating, PORT]])
    server.run("echo 8 > /proc/fs/nfsd/threads")
    client.mount("3", server=floating)
    with cluster.verified_load(LIGHT) as load:
        server.run(f"ip addr del {floating}/32 dev eth1")
        server.await_event("unbound")
        server.run(f"ip addr add {floating}/32 dev eth0")
        client.run(f"ip route replace {floating} dev eth0")
        load.await_progress()
        server.replug(1)
    assert (load.errors, load.mismatches) == ([], 0)
    assert [event["device"] for event in client.history("connected")] == ["rxe1", "rxe0", "rxe0"]
