# SPDX-License-Identifier: GPL-2.0
"""Server-side copy, and NFSv4.1 callbacks on the mount's own RDMA connection (RFC 8167)."""

import re
from contextlib import ExitStack, contextmanager

import pytest

from features import four_configurations
from features.checks import MIB
from features.pausing import paused
from inguest import copying, held

pytestmark = four_configurations


def xids(events, name):
    return {re.search(r"xid=(0x\w+)", line)[1] for line in events if f" {name}: " in line}


@contextmanager
def callback_over_rdma(cluster, operation):
    """The block must make the client serve this operation, with no error, on the backchannel."""
    traced = {cluster.client: ["xprtrdma_cb_call", "xprtrdma_cb_reply", f"nfs4:{operation}"]}
    if cluster.server.ours:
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
    assert cluster.client.run(f"ss -Htn state established dst {cluster.server.address}") == ""


def copy_on_server(cluster, mount, size):
    cluster.server.run(f"head -c {size} /dev/urandom > {mount.export}/original")
    cluster.client.run(copying.copy_range, f"{mount.path}/original", f"{mount.path}/copy")
    cluster.server.run(f"cmp {mount.export}/original {mount.export}/copy")
    assert mount.calls("COPY") > 0 and mount.calls("READ", "READ_PLUS", "WRITE") == 0


@pytest.fixture
def mount_without_clone(cluster):
    """On XFS the client would share the blocks with CLONE, and send no COPY."""
    return cluster.client.mount("4.2", export=cluster.server.export_tmpfs("copies"))


@pytest.mark.nfs("4.1", "4.2")
def test_delegation_is_recalled(cluster, mount):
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


def test_server_side_copy(cluster, mount_without_clone):
    copy_on_server(cluster, mount_without_clone, MIB + 1021)


# 6.12's nfsd makes every COPY synchronous, so only 6.1's sends CB_OFFLOAD.
@pytest.mark.cluster(kernels=["6.1"], mixed_on=["6.1"])
def test_asynchronous_copy_ends_with_a_callback(cluster, mount_without_clone):
    with callback_over_rdma(cluster, "nfs4_cb_offload"):
        copy_on_server(cluster, mount_without_clone, 8 * MIB + 1021)
