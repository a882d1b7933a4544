# SPDX-License-Identifier: GPL-2.0
"""Each kind of chunk is really used: by the client's counters, and by our modules' trace events."""

from contextlib import ExitStack, contextmanager

import pytest

from features import six_configurations
from features.checks import assert_round_trip
from inguest import attributes, files, transfers

pytestmark = six_configurations
LARGE = [(0, 256 * 1024, 0)]
REMOTE, LOCAL = 1, 2


@contextmanager
def chunks_traced(cluster, kind, field="common_cpu"):
    """Yield a histogram of one kind of chunk for each side that runs our module."""
    with ExitStack() as stack:
        yield [stack.enter_context(node.histogram(f"{node.module}_chunk_{kind}", field))
               for node in cluster.nodes if node.ours]


def test_file_data_travels_in_read_and_write_chunks(cluster, mount):
    before = mount.stats()
    with chunks_traced(cluster, "read", "position") as reads, \
            chunks_traced(cluster, "write") as writes:
        assert_round_trip(cluster, mount, LARGE)
    after = mount.stats()
    assert after.read_segments > before.read_segments
    assert after.write_segments > before.write_segments
    assert all(positions and 0 not in positions for positions in reads)
    assert all(writes)


def test_long_reply_travels_in_a_reply_chunk(cluster, mount):
    names = [f"{index:0200}" for index in range(300)]
    cluster.server.run(files.create_entries, f"{mount.export}/directory", names)
    before = mount.stats()
    with chunks_traced(cluster, "reply") as replies:
        assert sorted(cluster.client.run(files.list_entries, f"{mount.path}/directory")) == names
    after = mount.stats()
    assert after.reply_segments > before.reply_segments
    assert after.bytes_returned > before.bytes_returned
    assert all(replies)


@pytest.mark.nfs("4.2")
def test_long_call_travels_in_a_position_zero_chunk(cluster, mount):
    value = transfers.content(0, 20_000).hex() + "odd"
    cluster.client.run(f"touch {mount.path}/file")
    before = mount.stats()
    with chunks_traced(cluster, "read", "position") as reads:
        cluster.client.run(attributes.store_text, f"{mount.path}/file", "user.large", value)
    assert cluster.server.run(attributes.fetch_text, f"{mount.export}/file", "user.large") == value
    assert mount.stats().nomsg_calls > before.nomsg_calls
    assert all(positions[0] for positions in reads)


@pytest.mark.cluster(ours="client")
@pytest.mark.parametrize("allowed, used, unused", [("Y", REMOTE, LOCAL), ("N", LOCAL, REMOTE)],
                         ids=["remote", "local"])
def test_memory_is_invalidated(cluster, allowed, used, unused):
    cluster.client.override("/sys/module/xprtrdma/parameters/remote_invalidation", allowed)
    mount = cluster.client.mount("3")
    with cluster.client.histogram("xprtrdma_reply", "invalidation") as replies:
        assert_round_trip(cluster, mount, LARGE)
    assert replies[used] >= 2 and replies[unused] == 0
