# SPDX-License-Identifier: GPL-2.0
"""After a completion error the client connects again and resends, and no data is lost."""

import pytest

from features import v3_first, v4_first
from features.rails import ROCE_PORT
from features.recovery import full, ours_on_both_ends
from harness.node import Node

pytestmark = pytest.mark.cluster(spread=1)


def assert_survived(cluster, mount, node, fault, cause):
    connects = mount.stats().connects
    with cluster.verified_load() as load:
        fault(node)
    assert load.errors == [] and load.mismatches == 0
    assert mount.stats().connects > connects
    if node.ours:
        assert cause in node.causes()


@v3_first
def test_client_length_error_is_survived(cluster, mount):
    assert_survived(cluster, mount, cluster.client, Node.overrun_next_receive, "LOC_LEN_ERR")


@v4_first
def test_server_length_error_is_survived(cluster, mount):
    assert_survived(cluster, mount, cluster.server, Node.overrun_next_receive, "LOC_LEN_ERR")


@v4_first
def test_remote_access_error_is_survived(cluster, mount):
    assert_survived(cluster, mount, cluster.server, Node.spoil_next_rkey, "REM_ACCESS_ERR")


@pytest.mark.cluster(pairings=["ours/in-tree", "ours/ours"], ours="client", spread=1)
@pytest.mark.nfs("3")
def test_read_that_breaks_two_connections_is_sent_another_way(cluster, mount):
    checksum = cluster.server.run(f"head -c 300001 /dev/urandom | tee {mount.export}/data | md5sum")
    cluster.server.inject(min_length=4096, bad_rkey=2)
    with cluster.client.trace("xprtrdma_marshal") as calls:
        assert cluster.client.run(f"dd if={mount.path}/data bs=1M count=1 iflag=direct status=none"
                                  " | md5sum", timeout=30) == checksum
    reads = [call for call in calls if "procedure=READ " in call]
    assert [" reply=0" in read for read in reads[:3]] == [True, True, False]
    assert mount.stats().connects == 3


def drop_every_other(node, attribute):
    """Of these messages to its connection manager, the first and so on; but no ping or inquiry."""
    add = "tc filter add dev eth0 ingress protocol ip"
    # Offsets in the IP packet: of the queue pair that it is for, its kind, and a request's own.
    message = (f"u32 match ip dport {ROCE_PORT} 0xffff match u32 1 0xffffff at 32"
               f" match u16 {attribute:#x} 0xffff at 64")
    node.impair(f"""{add} prio 1 {message} match u32 0x100 0xffffff00 at 104 action pass
                    {add} prio 2 {message} action drop random determ pass 2""",
                "tc filter del dev eth0 ingress")


@ours_on_both_ends
@pytest.mark.nfs("3")
@pytest.mark.parametrize("side, attribute", [("server", 0x10), full("client", 0x13)],
                         ids=["request", "answer"])
def test_lost_half_of_a_handshake_is_not_waited_for(cluster, no_past_losses, mount, side,
                                                    attribute):
    """The connection manager would resend it only after four seconds."""
    client = cluster.client
    drop_every_other(getattr(cluster, side), attribute)
    client.inject(qp_fatal=1)
    client.run(f"stat -f {mount.path}; stat -f {mount.path}")
    assert [record["cause"] for record in client.history("failed")] == ["NO_ANSWER"]
    assert int(client.history("connected")[-1]["outage_ms"]) < 4000
