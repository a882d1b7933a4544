# SPDX-License-Identifier: GPL-2.0
"""Evidence that a mount works, and of the connections beneath it."""

import re

from inguest import transfers

MIB = 1 << 20
# Inline, chunked and the largest, mostly unaligned.
PIECES = [(0, 1, 0), (4097, 1021, 4095), (8192, 4099, 2), (20483, 65537, 1021), (MIB, MIB, 0)]
CONNECTED_QPS = "$(rdma resource show qp | grep -c 'type RC')"


def assert_round_trip(cluster, mount, pieces, name="data", direct=True):
    """Write a new file, read it back, and have the server check its own disk."""
    assert cluster.client.run(transfers.write_and_read_back, f"{mount.path}/{name}", pieces,
                              direct) == []
    assert cluster.server.run(transfers.check_stored, f"{mount.export}/{name}", pieces) == []


def assert_carries_data(cluster, mount, name="data", pieces=PIECES, direct=True):
    """A round trip, whose data must come back by RDMA."""
    before = mount.stats()
    assert_round_trip(cluster, mount, pieces, name, direct)
    after = mount.stats()
    assert after.bytes_returned - before.bytes_returned >= max(size for _, size, _ in pieces)
    assert after.bad_replies == 0


def assert_lock_was_never_lost(cluster, mount):
    """The one lock was taken once, and the log knows of no loss but that of a connection."""
    log = re.sub(r"connection lost|\d+ lost connection", "", cluster.client.log())
    assert mount.calls("LOCK") == 1 and not re.search("lost|reclaim", log, re.IGNORECASE)


def await_connections(cluster, count):
    for node in (cluster.client, cluster.server):
        node.await_true(f"[ {CONNECTED_QPS} = {count} ]")
