# SPDX-License-Identifier: GPL-2.0
"""Evidence that the server's callbacks reach the client on the mount's own connection."""

import re
from contextlib import ExitStack, contextmanager

from inguest import copying, held

from .pausing import paused


def xids(events, name):
    return {re.search(r"xid=(0x\w+)", line)[1] for line in events if f" {name}: " in line}


@contextmanager
def callback_over_rdma(cluster, operation, tcp_connections=0):
    """The block must make the client serve this operation, with no error, on the backchannel."""
    traced = {cluster.client: ["xprtrdma_cb_call", "xprtrdma_cb_reply", f"nfs4:{operation}"]}
    if cluster.server.ours and not tcp_connections:
        traced[cluster.server] = ["svcrdma_cb_call", "svcrdma_cb_reply"]
    with ExitStack() as stack:
        client, *server = [stack.enter_context(node.trace(*names))
                           for node, names in traced.items()]
        yield
        # The operation's effect can show before its reply has been sent, or has arrived.
        for node, names in traced.items():
            node.await_true(f"[ $(grep -c {names[0]} /sys/kernel/tracing/trace)"
                            f" = $(grep -c {names[1]} /sys/kernel/tracing/trace) ]")
    assert any(f" {operation}: error=0 " in line for line in client), client
    calls = xids(client, "xprtrdma_cb_call")
    assert calls and xids(client, "xprtrdma_cb_reply") == calls
    for events in server:
        assert xids(events, "svcrdma_cb_call") == xids(events, "svcrdma_cb_reply") == calls
    sockets = cluster.client.run(f"ss -Htn state established dst {cluster.server.address}")
    assert len(sockets.splitlines()) == tcp_connections


def copy_on_server(cluster, mount, size):
    cluster.server.run(f"head -c {size} /dev/urandom > {mount.export}/original")
    cluster.client.run(copying.copy_range, f"{mount.path}/original", f"{mount.path}/copy")
    cluster.server.run(f"cmp {mount.export}/original {mount.export}/copy")
    assert mount.calls("COPY") > 0 and mount.calls("READ", "READ_PLUS", "WRITE") == 0


def assert_delegation_is_recalled(cluster, mount):
    cluster.server.run(f"echo first > {mount.export}/file")
    cluster.server.await_true("grep -q 'callback state: UP' /proc/fs/nfsd/clients/*/info")
    with paused(cluster.client, held.keep_open, f"{mount.path}/file") as reader:
        assert "type: deleg" in cluster.server.run("cat /proc/fs/nfsd/clients/*/states")
        assert cluster.client.run(f"cat {mount.path}/file") == "first\n"
        with callback_over_rdma(cluster, "nfs4_cb_recall"):
            cluster.server.run(f"echo second >> {mount.export}/file")
        assert cluster.client.run(f"cat {mount.path}/file") == "first\nsecond\n"
        assert mount.calls("DELEGRETURN") > 0
    reader.wait()
