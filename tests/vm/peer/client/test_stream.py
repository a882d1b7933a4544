# SPDX-License-Identifier: GPL-2.0
"""Our client on a TCP rail, with a scripted server that bends the stream."""

import pytest

from features.checks import assert_round_trip
from features.pausing import paused
from features.rails import Rails
from features.recovery import full, ours_on_both_ends
from inguest import stream

pytestmark = ours_on_both_ends
PORT = 2051


@pytest.mark.nfs("3")
@pytest.mark.parametrize("bend, causes", [
    ("fragments", []), full("unknown-xid", []), full("twice", []), full("stray-callback", []),
    full("empty", ["BAD_REPLY"]), full("unaligned", ["BAD_REPLY"]),
    full("no-direction", ["BAD_REPLY"]), ("huge", ["BAD_REPLY"]), full("endless", ["BAD_REPLY"]),
    full("cut-short", ["DISCONNECTED"])], ids=lambda value: value if isinstance(value, str) else "")
def test_read_is_whole_whatever_the_stream_does(cluster, tool, mount, bend, causes):
    client, server = cluster.client, cluster.server
    rails = Rails(cluster, tool)
    with paused(server, stream.relay, server.address, PORT, bend) as relay:
        rails.add_tcp(f"--port {PORT}")
        tool.run(client, f"reconnect {rails.first} --to {rails.first} --tcp --port {PORT}")
        assert_round_trip(cluster, mount, [(0, 65537, 0)])
        assert client.causes() == causes
        tool.run(client, f"rail del {rails.first}")
        rails.await_column("connections", 1)
    assert relay.wait(), "no reply was bent"
