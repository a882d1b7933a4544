# SPDX-License-Identifier: GPL-2.0
"""The in-tree module's sysctls exist, take its values, and have their effect.

Where a pairing runs the in-tree module, it checks the expectations themselves.
"""

import re
import time
from collections import namedtuple
from errno import EINVAL

import pytest

from features import four_configurations
from features.checks import assert_round_trip
from harness.capture import capture
from inguest import sysctls

pytestmark = four_configurations

CLIENT, SERVER = "/proc/sys/sunrpc", "/proc/sys/sunrpc/svc_rdma"
KIB, MIB = 1 << 10, 1 << 20
INT_MAX = 2**31 - 1

Setting = namedtuple("Setting", "default lowest highest too_low")
CLIENT_SETTINGS = {
    "rdma_slot_table_entries": Setting(128, 4, 16384, 1),
    "rdma_max_inline_read": Setting(4096, 1024, 65536, 1023),
    "rdma_max_inline_write": Setting(4096, 1024, 65536, 1023),
    "rdma_inline_write_padding": Setting(0, 0, 4096, -1),
    "rdma_memreg_strategy": Setting(5, 0, 6, -1),
    "rdma_pad_optimize": Setting(0, -INT_MAX - 1, INT_MAX, -INT_MAX - 2),
}
SERVER_SETTINGS = {
    "max_requests": Setting(64, 4, 16384, 3),
    "max_req_size": Setting(4096, 4096, 65536, 4095),
    "max_outbound_read_requests": Setting(16, 1, 255, 0),
}
OUR_DEFAULTS = dict.fromkeys(["rdma_max_inline_read", "rdma_max_inline_write", "max_req_size"],
                             20480)
LIVE_COUNTERS = [f"rdma_stat_{name}" for name in ("recv", "read", "write", "sq_starve")]
IDLE_COUNTERS = [f"rdma_stat_{name}"
                 for name in ("rq_starve", "rq_poll", "rq_prod", "sq_poll", "sq_prod")]


def counters(server):
    return {name: value
            for name, (_, value) in server.run(sysctls.describe, f"{SERVER}/rdma_stat_*").items()}


def reset_counters(server):
    server.run(f"for counter in {SERVER}/rdma_stat_*; do echo 0 > $counter; done")


def transfer(cluster, mount, pieces):
    """Returns the mount's statistics from before and after."""
    before = mount.stats()
    assert_round_trip(cluster, mount, pieces)
    return before, mount.stats()


def test_names_modes_and_defaults(cluster):
    def expected(node, settings):
        defaults = OUR_DEFAULTS if node.ours else {}
        return {name: [0o644, defaults.get(name, setting.default)]
                for name, setting in settings.items()}

    client, server = cluster.client, cluster.server
    assert client.run(sysctls.describe, f"{CLIENT}/rdma_*") == expected(client, CLIENT_SETTINGS)
    reset_counters(server)
    zeros = dict.fromkeys(LIVE_COUNTERS + IDLE_COUNTERS, [0o644, 0])
    assert server.run(sysctls.describe, f"{SERVER}/*") == expected(server, SERVER_SETTINGS) | zeros


def test_values_out_of_range_are_refused_and_leave_the_old_one(cluster):
    for node, directory, settings in ((cluster.client, CLIENT, CLIENT_SETTINGS),
                                      (cluster.server, SERVER, SERVER_SETTINGS)):
        trials = {name: [low, high + 1, 2**32 + high, high, too_low, "many"]
                  for name, (_, low, high, too_low) in settings.items()}
        assert node.run(sysctls.try_values, directory, trials) == {
            name: [[0, low], [EINVAL, low], [EINVAL, low],
                   [0, high], [EINVAL, high], [EINVAL, high]]
            for name, (_, low, high, _) in settings.items()}


@pytest.mark.cluster(pairings=["ours/ours"], ours="both")
def test_parameters_take_the_range_that_modinfo_gives(cluster):
    for node in cluster.nodes:
        text = node.run(f"modinfo -p {cluster.work}/{node.module}.ko")
        ranges = {name: (int(low), int(high)) for name, low, high
                  in re.findall(r"^(\w+):.*\((\d+) to (\d+)\)", text, re.MULTILINE)}
        assert len(ranges) == len(text.splitlines()) - text.count("(bool)")
        trials = {name: [low, high + 1, high, low - 1, "many"]
                  for name, (low, high) in ranges.items()}
        assert node.run(sysctls.try_values, f"/sys/module/{node.module}/parameters", trials) == {
            name: [[0, low], [EINVAL, low], [0, high], [EINVAL, high], [EINVAL, high]]
            for name, (low, high) in ranges.items()}


@pytest.mark.parametrize("write, read, server, size, chunked", [
    pytest.param(64, 64, 64, 24, (False, False), id="all-raised"),
    pytest.param(1, 64, 64, 2, (True, False), id="small-calls"),
    pytest.param(64, 1, 64, 2, (False, True), id="small-replies"),
    pytest.param(64, 64, 4, 12, (True, True), id="small-server")])
def test_inline_sizes_decide_what_needs_a_chunk(cluster, write, read, server, size, chunked):
    """Sizes are in KiB. With our defaults, each case would come out differently."""
    cluster.client.override(f"{CLIENT}/rdma_max_inline_write", write * KIB)
    cluster.client.override(f"{CLIENT}/rdma_max_inline_read", read * KIB)
    cluster.server.override(f"{SERVER}/max_req_size", server * KIB)
    pieces = [(0, size * KIB, 0)]
    before, after = transfer(cluster, cluster.client.mount("3"), pieces)
    assert (after.read_segments > before.read_segments,
            after.write_segments > before.write_segments) == chunked


@pytest.mark.parametrize("slots, max_requests", [(6, 64), (128, 4), (160, 200)])
def test_slots_and_credits_limit_the_calls_in_flight(cluster, slots, max_requests):
    client, server, limit = cluster.client, cluster.server, min(slots, max_requests)
    client.override(f"{CLIENT}/rdma_slot_table_entries", slots)
    server.override(f"{SERVER}/max_requests", max_requests)
    mount = client.mount("3", "wsize=4096")
    client.run(f"head -c 1M /dev/urandom > /run/source; touch {mount.path}/data")

    def in_flight():
        stats = mount.stats()
        return stats.sends - stats.receives

    # One direct write makes 256 calls at once, and a frozen export answers none.
    with server.frozen():
        writer = client.start(f"dd if=/run/source of={mount.path}/data bs=1M oflag=direct"
                              " conv=notrunc")
        deadline = time.monotonic() + 30
        while in_flight() < limit and time.monotonic() < deadline:
            time.sleep(0.1)
        time.sleep(0.5)
        held = in_flight()
    writer.wait()

    assert held == limit
    assert server.run(f"md5sum < {mount.export}/data") == client.run("md5sum < /run/source")


@pytest.mark.cluster(ours="server")
def test_read_depth_is_what_the_server_tells_the_client(cluster):
    cluster.server.override(f"{SERVER}/max_outbound_read_requests", 3)
    with capture(cluster.server, cluster.client) as packets:
        mount = cluster.client.mount("3")
    field = "infiniband.cm.rep.initdepth"
    assert {packet[field][0] for packet in packets.dissect(field, field)} == {3}
    transfer(cluster, mount, [(0, 4 * MIB, 0)])


def test_counters_count_receives_reads_and_writes(cluster):
    # The in-tree server would return an ACL in a Reply chunk, and count that as a write.
    mount = cluster.client.mount("3", "noacl")
    reset_counters(cluster.server)
    # Each is too large to go inline, and small enough for one segment.
    before, _ = transfer(cluster, mount, [(index * MIB, 32 * KIB, 0) for index in range(5)])
    cluster.client.run(f"dd if={mount.path}/data of=/dev/null bs=32K count=2 iflag=direct")
    assert counters(cluster.server) == dict.fromkeys(IDLE_COUNTERS, 0) | {
        "rdma_stat_recv": mount.stats().sends - before.sends, "rdma_stat_read": 5,
        "rdma_stat_write": 7, "rdma_stat_sq_starve": 0}
    reset_counters(cluster.server)
    assert not any(counters(cluster.server).values())


@pytest.mark.full
@pytest.mark.cluster(ours="server")
def test_counter_shows_a_full_send_queue(cluster):
    server = cluster.server
    mount = cluster.client.mount("3")
    server.run(f"truncate -s 60M {mount.export}/holes")
    reset_counters(server)
    # Replies pile up behind a slow link.
    server.shape("delay 200ms")
    reader = cluster.client.start(f"dd if={mount.path}/holes bs=60M iflag=direct status=none"
                                  " | cksum")
    server.await_true(f"[ $(cat {SERVER}/rdma_stat_sq_starve) -gt 0 ]")
    server.shape()
    assert reader.wait() == server.run(f"cksum < {mount.export}/holes")
