# SPDX-License-Identifier: GPL-2.0
"""Calls that wait for nfsd's export caches, and calls that its reply cache answers."""

import re

import pytest

from features import four_configurations
from harness.node import TRACING
from harness.server import TRUST_CLIENTS
from inguest import files, strangers

pytestmark = four_configurations

# The client then sends only the calls that a test is about.
QUIET = "actimeo=600,nocto,noacl"
COMPLETED = "sunrpc:rpc_stats_latency"


def xids(lines, pattern):
    return [re.search(r"xid=(\w+)", line)[1] for line in lines if re.search(pattern, line)]


def defer_calls_with_chunks(cluster, cache):
    """Only NFSv3 defers: an NFSv4 call is told to come again."""
    client, server = cluster.client, cluster.server
    # 6.12 replays a call with the RQ_SECURE flag that its thread last had. Our server mends that.
    server.override("/proc/fs/nfsd/threads", 1)
    if server.ours and not client.ours:
        server.override(TRUST_CLIENTS, "Y")
    # EL 8 lists a directory in pieces that would fit our usual inline size.
    client.override("/proc/sys/sunrpc/rdma_max_inline_read", 4096)
    mount = client.mount("3", QUIET)
    names = [f"{index:0200}" for index in range(110)]
    server.run(files.create_entries, f"{mount.export}/directory", names)
    checksum = server.run(f"head -c 300001 /dev/urandom | tee {mount.export}/data | md5sum")
    client.run(f"cd {mount.path}; : < data; : < directory")
    before = mount.stats()

    with server.trace("sunrpc:svc_defer", "sunrpc:svc_defer_recv") as deferrals, \
            client.trace(COMPLETED) as calls:
        mountd = server.run("pidof rpc.mountd").strip()
        server.run(f"kill -STOP {mountd}; echo 1 > /proc/net/rpc/{cache}/flush")
        reader = client.start(f"dd if={mount.path}/data bs=1M count=1 iflag=direct status=none"
                              " | md5sum")
        lister = client.start(files.list_entries, f"{mount.path}/directory")
        server.await_true(f"[ $(grep -c svc_defer: {TRACING}/trace) -ge 2 ]")
        assert not reader.done() and not lister.done()
        if server.ours:
            server.run(strangers.call_null)
        server.run(f"kill -CONT {mountd}")
        assert reader.wait() == checksum
        assert sorted(lister.wait()) == names

    first_calls = {xids(calls, " READ ")[0], xids(calls, " READDIR")[0]}
    assert set(xids(deferrals, "svc_defer:")) == first_calls
    assert set(xids(deferrals, "svc_defer_recv:")) == first_calls
    after = mount.stats()
    assert after.write_segments > before.write_segments
    assert after.reply_segments > before.reply_segments
    assert after.bytes_returned - before.bytes_returned > 300_001 + 200 * len(names)
    assert after.connects == before.connects
    assert after.sends - before.sends == len(calls), "a call was sent twice"


# Once it has begun to decode a call's arguments, 6.1 saves the call without its RPC header.
# Whatever the transport, the replay is then garbage.
@pytest.mark.cluster(kernels=["6.12"])
def test_calls_deferred_for_an_export_are_answered(cluster):
    defer_calls_with_chunks(cluster, "nfsd.fh")


@pytest.mark.full
def test_calls_deferred_for_a_client_address_are_answered(cluster):
    defer_calls_with_chunks(cluster, "auth.unix.ip")


def test_call_whose_reply_was_lost_does_not_run_twice(cluster):
    client, server = cluster.client, cluster.server
    mount = client.mount("3", QUIET)
    client.run(f"mkdir {mount.path}/first")
    before = mount.stats()

    with server.trace("sunrpc:svc_process", "nfsd:nfsd_drc_found") as served, \
            client.trace(COMPLETED) as calls:
        server.inject(bad_lkey=1)
        # A second run would fail with EEXIST.
        client.run(f"mkdir {mount.path}/second")
        server.await_faults("bad_lkey")

    xid, = xids(calls, " MKDIR ")
    # Between our modules, nfsd does not even see it again.
    repeated = [] if client.ours and server.ours else [xid]
    assert xids(served, "svc_process: .*MKDIR") == [xid, *repeated]
    assert xids(served, "nfsd_drc_found: .*REPLY") == repeated
    assert mount.stats().connects > before.connects
    assert server.run(f"ls {mount.export}").split() == ["first", "second"]
