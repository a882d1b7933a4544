# SPDX-License-Identifier: GPL-2.0
"""Our client with a scripted server that accepts connections, and does not serve on them."""

import pytest

from wirepeer import nfs3, storm
from wirepeer.reading import start_reads

pytest_plugins = ["wirepeer.fixtures"]
pytestmark = pytest.mark.cluster(pairings=["ours/ours"], ours="client", spread=1)

GREETING_TIMEOUT = 60


@pytest.fixture
def recover(cluster, witness, relay, peer_mount, peer_files):
    """Drops the connection under a READ. Returns a function that serves that READ after all."""
    witness.tune(cluster.client, max_backoff_ms=100)
    mount = peer_mount()
    job, expected = start_reads(mount, peer_files, 1)
    read = relay.hold(nfs3.READ)
    read.connection.close()
    witness.expect(cluster.client, "lost", "DISCONNECTED", calls="1")

    def serve():
        relay.answer_resent(read)
        assert mount.finish(job) == expected
    return serve


def test_server_with_no_receive_posted(cluster, witness, relay, recover):
    relay.accept(receives=0).await_end()
    witness.expect(cluster.client, "failed", "RNR_RETRY_EXC_ERR", operation="send")
    recover()


@pytest.mark.full
@pytest.mark.timeout(600, func_only=True)
def test_server_that_never_speaks(cluster, witness, relay, recover):
    """Its adapter acknowledges the probes, so only the RPC timeout can tell."""
    greeting = relay.next_call()
    assert greeting.procedure == nfs3.NULL
    witness.check()
    assert relay.engine.wait(lambda: greeting.connection.ended, 4 * GREETING_TIMEOUT)
    assert not greeting.connection.received, "a second call before any grant"
    witness.expect(cluster.client, "lost", "RPC_TIMEOUT", xid=f"{greeting.xid:#010x}")
    recover()


@pytest.mark.parametrize("count", storm.SIZES)
def test_server_that_hangs_up_on_each_greeting(cluster, witness, relay, recover, count):
    for _ in range(count // storm.ROUND):
        for _ in range(storm.ROUND):
            connection = relay.accept(receives=1)
            connection.receive("the greeting")
            connection.close()
        witness.expect(cluster.client, "failed", "DISCONNECTED", storm.ROUND, state="GREETING")
        witness.check()
    recover()
