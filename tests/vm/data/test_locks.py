# SPDX-License-Identifier: GPL-2.0
"""Byte-range locks conflict between the client and a process on the server."""

import pytest

from features import four_configurations
from features.daemons import start_daemon
from features.pausing import paused
from inguest import held

pytestmark = four_configurations
STATD_ANSWERS = "rpcinfo -T tcp 127.0.0.1 status"


def start_status_monitors(cluster):
    """NFSv3 locks go through lockd, over TCP beside the RDMA mount, and lockd needs statd."""
    server, client = cluster.server, cluster.client
    for node in (server, client):
        node.run("mkdir -p /run/rpcbind /var/lib/nfs/sm /var/lib/nfs/sm.bak")
    # This one stays, since lockd calls it when nfsd is next stopped.
    server.run(f"{STATD_ANSWERS} || rpc.statd --no-notify")
    server.await_true(STATD_ANSWERS)
    start_daemon(client, "rpcbind -f", "rpcinfo -p")
    start_daemon(client, "rpc.statd --foreground --no-notify", STATD_ANSWERS)


@pytest.mark.nfs("3", "4.0", "4.2")
def test_locks_conflict(cluster, nfs_version):
    if nfs_version == "3":
        start_status_monitors(cluster)
    mount = cluster.client.mount(nfs_version, "lock")
    assert mount.options().items() >= {"proto": "rdma", "local_lock": "none"}.items()
    cluster.server.run(f"touch {mount.export}/file")
    ends = [(cluster.server, f"{mount.export}/file"), (cluster.client, f"{mount.path}/file")]
    for (holder, here), (rival, there) in (ends, ends[::-1]):
        with paused(holder, held.keep_locked, here, 100, 100) as holding:
            assert not rival.run(held.can_lock, there, 199, 10)
            assert rival.run(held.can_lock, there, 200, 10)
        holding.wait()
        assert rival.run(held.can_lock, there, 199, 10)
