# SPDX-License-Identifier: GPL-2.0
"""The `xprt: rdma` line of mountstats is true, and the usual tools can read it."""

import re

import pytest

from features import four_configurations
from harness import debian
from harness.client import XprtStats
from inguest import attributes, transfers

pytestmark = four_configurations

# Too large to go inline, and small enough for one segment.
BLOCK = 32 * 1024
WRITES, READS = 5, 7
EXPORTER = "prometheus-node-exporter"

MOUNTSTATS_LABELS = {
    "Connect count": "connects", "RPC requests": "sends", "RPC replies": "receives",
    "XIDs not found": "bad_xids", "Read segments": "read_segments",
    "Write segments": "write_segments", "Reply segments": "reply_segments",
    "Registered": "bytes_offered", "RDMA received": "bytes_returned",
    "Total pull-up": "pullup_bytes", "Total fix-up": "fixup_bytes",
    "Failed marshals": "failed_marshals", "Bad replies": "bad_replies",
    "RDMA_NOMSG calls": "nomsg_calls", "Allocated MRs": "mrs_allocated",
    "Local Invalidates needed": "local_invalidations",
    "Replies that waited for Send completion": "replies_waiting"}
EXPORTER_METRICS = {"bind": "binds", "connect": "connects", "sends": "sends",
                    "receives": "receives", "bad_transaction_ids": "bad_xids",
                    "backlog_queue": "backlog_sum"}


def growth(mount, before):
    return XprtStats(*(new - old for new, old in zip(mount.stats(), before)))


def do_known_io(mount):
    pieces = [(index * BLOCK, BLOCK, 0) for index in range(WRITES)]
    assert mount.client.run(transfers.write_and_read_back, f"{mount.path}/data", pieces, True) == []
    mount.client.run(f"dd if={mount.path}/data of=/dev/null bs={BLOCK} count={READS - WRITES}"
                     " iflag=direct")


def test_counts_match_known_io(cluster):
    # A call that asks for an ACL would offer a Reply chunk.
    mount = cluster.client.mount("3", "noacl")
    assert re.fullmatch(r"\txprt:\trdma( \d+){27} ?\n",
                        cluster.client.run("grep xprt: /proc/self/mountstats"))
    before = mount.stats()
    with cluster.server.histogram("sunrpc:svc_process") as served:
        do_known_io(mount)
    grown = growth(mount, before)

    assert before.connects == 1 and grown.connects == 0
    assert grown.sends == grown.receives == served.total()
    assert (grown.request_sum, grown.backlog_sum) == (grown.sends, 0)
    assert (grown.read_segments, grown.write_segments, grown.reply_segments) == (WRITES, READS, 0)
    assert grown.bytes_returned == READS * BLOCK
    assert grown.bad_xids == grown.bad_replies == grown.nomsg_calls == grown.mrs_recovered == 0
    assert mount.stats().mrs_allocated > 0
    if cluster.client.ours:
        assert grown.bytes_offered == READS * BLOCK
        assert grown.failed_marshals == 0


@pytest.mark.nfs("4.2")
def test_long_calls_and_idle_time_are_counted(cluster, mount):
    cluster.client.run(f"touch {mount.path}/file")
    before = mount.stats()
    for name in ("user.one", "user.two"):
        cluster.client.run(attributes.store_text, f"{mount.path}/file", name, "x" * 30_000)
    assert growth(mount, before).nomsg_calls == 2
    cluster.client.await_true("awk '/xprt:/ { exit $7 < 2 }' /proc/self/mountstats")
    cluster.client.run(f"touch {mount.path}/file; awk '/xprt:/ {{ exit $7 >= 2 }}'"
                       " /proc/self/mountstats")


@pytest.fixture(scope="session")
def exporter():
    """Debian 12's own rejects an RDMA line, whichever module wrote it."""
    return debian.from_next_release(EXPORTER) / "usr/bin" / EXPORTER


@pytest.mark.cluster(pairings=["ours/ours", "in-tree/ours"])
@pytest.mark.nfs("3")
def test_stock_tools_report_the_same_numbers(exporter, cluster, mount):
    client = cluster.client
    do_known_io(mount)
    stats = mount.stats()

    report = dict(re.findall(r"\t(.*): (\w+)", client.run(f"mountstats --xprt {mount.path}")))
    assert report["Transport protocol"] == "rdma"
    assert {field: int(report[label]) for label, field in MOUNTSTATS_LABELS.items()} == {
        field: getattr(stats, field) for field in MOUNTSTATS_LABELS.values()}

    # nfsiostat divides each total by the age of the mount.
    (calls, _), (reads, _, read_kib, *_), (writes, _, write_kib, *_) = (
        [float(word) for word in line.split()[:3]]
        for line in client.run(f"nfsiostat {mount.path}").splitlines() if re.match(r" +\d", line))
    assert (reads / calls, writes / calls) == pytest.approx(
        (READS / stats.sends, WRITES / stats.sends), rel=0.05)
    assert (read_kib, write_kib) == pytest.approx((BLOCK / 1024, BLOCK / 1024), abs=0.5)

    metrics = client.run(f"""{exporter} --collector.disable-defaults --collector.mountstats \\
            --web.listen-address=127.0.0.1:9100 &
        until busybox wget -qO- http://127.0.0.1:9100/metrics; do kill -0 $!; sleep 0.5; done
        kill $!""")
    assert 'node_scrape_collector_success{collector="mountstats"} 1' in metrics
    found = dict(re.findall(r'nfs_transport_(\w+)_total{.*protocol="rdma".*} (\d+)', metrics))
    assert {field: int(found[name]) for name, field in EXPORTER_METRICS.items()} == {
        field: getattr(stats, field) for field in EXPORTER_METRICS.values()}
