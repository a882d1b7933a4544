# SPDX-License-Identifier: GPL-2.0
"""A client and a server that each live in a network namespace, as in a container.

Each namespace gets a macvlan on the second rail, and with it a GID. Address resolution,
listening and connecting then happen in the namespace, as they do with hardware. But rxe moves
packets through the initial namespace only, which is therefore set up to pass them. It gets no
route to the peer, so a transport that connected from there would fail.
"""

from features import four_configurations
from features.checks import assert_carries_data, await_connections
from harness.client import MOUNT_POINT, Mount
from harness.server import EXPORT, PORT

pytestmark = four_configurations
SERVER, CLIENT = "203.0.113.1", "203.0.113.2"
INSIDE = "nsenter --net=/run/netns/tenant"
RDMA_PORT = "/sys/class/infiniband/rxe1/ports/1"
# How many GIDs stand for an address in 203.0.113.0/24.
TENANT_GIDS = f"$(grep -ls ffff:cb00:71 {RDMA_PORT}/gids/* | wc -l)"


def create_namespace(node, address, peer, peer_address):
    peer_mac = peer.run("cat /sys/class/net/eth1/address").strip()
    neighbour = f"ip neigh replace {peer_address} lladdr {peer_mac} dev"
    # rxe looks the macvlan's index up in the initial namespace, where it must mean eth1.
    node.run(f"""ip netns add tenant
        ip link add link eth1 name tenant0 type macvlan
        ip link set tenant0 netns tenant index $(cat /sys/class/net/eth1/ifindex)
        {INSIDE} sh -ec 'ip link set lo up; ip link set tenant0 up
            ip addr add {address}/24 dev tenant0; {neighbour} tenant0'
        """)
    node.await_true(f"[ {TENANT_GIDS} = 1 ]")
    # rxe receives only for GIDs of eth1 itself. The connection manager takes the earlier entry.
    node.run(f"ip addr add {address}/32 dev eth1; {neighbour} eth1")
    node.after_test(f"ip addr del {address}/32 dev eth1; ip neigh del {peer_address} dev eth1")
    node.await_true(f"[ {TENANT_GIDS} = 2 ]")


def destroy_namespace(node):
    """The macvlan and its GID go only when the last reference to the namespace has gone."""
    node.run("ip netns delete tenant")
    node.await_true(f"[ {TENANT_GIDS} = 1 ]")


def start_nfsd_inside(server):
    """Returns a process that is in the new server's namespaces."""
    # An empty /run keeps this server from registering with the other's rpcbind.
    pid = server.run(f"""{INSIDE} unshare --mount sh -ec '
        mount -t tmpfs empty /run
        mount -t nfsd nfsd /proc/fs/nfsd
        echo 1048576 > /proc/fs/nfsd/max_block_size
        rpc.mountd --foreground --no-nfs-version 3 >/dev/null 2>&1 &
        echo $!
        rpc.nfsd --no-nfs-version 3 --grace-time 10 2
        echo rdma {PORT} > /proc/fs/nfsd/portlist' 2>/dev/console""")
    return int(pid)


def test_both_ends_in_namespaces_that_can_then_be_destroyed(cluster):
    server, client = cluster.server, cluster.client
    create_namespace(server, SERVER, client, CLIENT)
    create_namespace(client, CLIENT, server, SERVER)
    mountd = start_nfsd_inside(server)
    client.run(f"""mkdir -p {MOUNT_POINT}
        {INSIDE} mount -t nfs -o vers=4.2,proto=rdma,port={PORT},retry=0 {SERVER}:/ {MOUNT_POINT}
        """)
    mount = Mount(client, "4.2", MOUNT_POINT, EXPORT)

    assert_carries_data(cluster, mount)
    tenants = server.run(f"cat /proc/{mountd}/root/proc/fs/nfsd/clients/*/info")
    assert f'address: "{CLIENT}:' in tenants

    mount.unmount()
    await_connections(cluster, 0)
    server.run(f"nsenter --target {mountd} --mount --net rpc.nfsd 0; kill {mountd}")
    for node in cluster.nodes:
        if node.ours or node is client:
            destroy_namespace(node)
        else:
            # The in-tree server keeps its namespace alive after nfsd has stopped.
            cluster.reusable = False
    assert_carries_data(cluster, client.mount("4.2"), "outside")
