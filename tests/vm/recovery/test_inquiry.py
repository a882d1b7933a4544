# SPDX-License-Identifier: GPL-2.0
"""Our client tells a connect request that was lost from one that waits its turn."""

import re

import pytest

from features.rails import ROCE_PORT
from features.recovery import full, ours_on_both_ends

pytestmark = [ours_on_both_ends, pytest.mark.nfs("3")]


def reconnect(mount):
    mount.client.run(f"stat -f {mount.path}")
    mount.client.inject(qp_fatal=1)
    mount.client.run(f"stat -f {mount.path}; stat -f {mount.path}")


def drop_every_other(node, attribute):
    """Of these messages to its connection manager, the first and so on; but no ping or inquiry."""
    add = "tc filter add dev eth0 ingress protocol ip"
    # Offsets in the IP packet: of the queue pair that it is for, its kind, and a request's own.
    message = (f"u32 match ip dport {ROCE_PORT} 0xffff match u32 1 0xffffff at 32"
               f" match u16 {attribute:#x} 0xffff at 64")
    node.impair(f"""{add} prio 1 {message} match u32 0x100 0xffffff00 at 104 action pass
                    {add} prio 2 {message} action drop random determ pass 2""",
                "tc filter del dev eth0 ingress")


@pytest.mark.unsanitized  # Only Debian's kernels are sure to have GACT_PROB.
@pytest.mark.debian_only
@pytest.mark.parametrize("side, attribute", [("server", 0x10), full("client", 0x13)],
                         ids=["request", "answer"])
def test_lost_half_of_a_handshake_is_not_waited_for(cluster, no_past_losses, mount, side,
                                                    attribute):
    """The connection manager would resend it only after four seconds."""
    client, node = cluster.client, getattr(cluster, side)
    drop_every_other(node, attribute)
    reconnect(mount)
    counts = node.run("tc -s filter show dev eth0 ingress prio 2")
    assert re.findall(r"dropped (\d+)", counts) == ["1"]
    assert [record["cause"] for record in client.history("failed")] == ["NO_ANSWER"]
    assert int(client.history("connected")[-1]["outage_ms"]) < 4000


def test_request_that_waits_for_the_firmware_is_not_taken_for_lost(cluster, no_past_losses, mount):
    client, server = cluster.client, cluster.server
    server.inject(queue_pairs=0, setup_ms=6000)
    with server.trace("rdma_cma:cm_send_rej") as rejects:
        reconnect(mount)
    assert len(rejects) == 1, "no inquiry"
    assert server.faults_left("queue_pairs") == 1 and client.history("failed") == []
