# SPDX-License-Identifier: GPL-2.0
"""Our client with a scripted server: callbacks that are unwanted, broken or too many."""

from contextlib import contextmanager

import pytest

from wirepeer import nfs3, wire
from wirepeer.reading import assert_working, start_reads
from wirepeer.rpc import null_callback
from wirepeer.wire import ERR_CHUNK, Message

pytest_plugins = ["wirepeer.fixtures"]
pytestmark = pytest.mark.cluster(pairings=["ours/ours"], ours="client", spread=1)

CALLBACK_CREDITS = 8
# The RPC header as far as the credential.
SMALLEST_CALLBACK = 24
FREEZER = "/run/freezer"
ROUND_TRIP = "stat -f . > /dev/null"


def send_callback(connection, length=None):
    """Send CB_NULL, cut or padded to `length` if given."""
    call = null_callback()
    stream = call.whole() if length is None else call.whole()[:length].ljust(length, b"\0")
    connection.send(Message(call.xid, inline=stream).encode())
    return call


def assert_answered(connection, call):
    reply = Message.decode(connection.receive("the reply to a callback")[0])
    assert (reply.xid, reply.credits, reply.handles()) == (call.xid, CALLBACK_CREDITS, set())
    assert call.result(reply.inline) is None


@contextmanager
def callback_threads_frozen(client):
    """Kernel threads take no SIGSTOP, but the first version of the cgroup freezer holds them."""
    client.run(f"""mkdir -p {FREEZER}; mount -t cgroup -o freezer freezer {FREEZER}
        cd {FREEZER}; mkdir held
        for name in $(grep -ls '^NFSv4 callback' /proc/[0-9]*/comm); do
            basename ${{name%/comm}} > held/tasks
        done
        grep -q . held/tasks; echo FROZEN > held/freezer.state""")
    client.await_true(f"grep -q FROZEN {FREEZER}/held/freezer.state")
    yield
    client.run(f"""cd {FREEZER}; echo THAWED > held/freezer.state
        for task in $(cat held/tasks); do echo $task > tasks; done
        rmdir held; cd /; umount {FREEZER}""")


def test_callback_with_a_chunk_draws_err_chunk(relay, peer_mount, peer_files):
    """It has the XID of a call in flight, which must not take it for its reply."""
    mount = peer_mount()
    job, expected = start_reads(mount, peer_files, 1)
    read, callback = relay.hold(nfs3.READ), nfs3.null()
    stream = read.stream[:4] + callback.whole()[4:]
    read.connection.send(wire.Message(read.xid, reply=[wire.Segment(1, 4096, 0)],
                                      inline=stream).encode())
    refusal = wire.Message.decode(read.connection.receive()[0])
    assert (refusal.xid, refusal.version, refusal.error) == (read.xid, 1, (ERR_CHUNK,))
    relay.answer(read)
    assert mount.finish(job) == expected
    assert len(relay.connections) == 1


def test_callback_without_a_backchannel_is_dropped(cluster, relay, peer_mount, peer_files):
    mount = peer_mount()
    with cluster.client.trace("xprtrdma_cb_call", "xprtrdma_cb_reply") as events:
        call = send_callback(relay.connections[0])
        assert_working(mount, peer_files)
    [event] = events
    assert "xprtrdma_cb_call" in event and f"{call.xid:08x}" in event


def test_callbacks_of_every_short_length_and_too_long(relay, peer_mount):
    mount = peer_mount("4.1")
    [connection] = relay.connections
    for length in range(8, SMALLEST_CALLBACK):
        send_callback(connection, length)
        assert_answered(connection, send_callback(connection))

    assert_answered(connection, send_callback(connection, 4096))
    call = send_callback(connection, 4100)
    refusal = Message.decode(connection.receive()[0])
    assert (refusal.xid, refusal.error) == (call.xid, (ERR_CHUNK,))
    mount.run(ROUND_TRIP)


def test_callbacks_beyond_the_credits_end_the_connection(cluster, witness, relay, peer_mount):
    """Twice the credits are taken, since the server can reuse one before it has been freed."""
    mount = peer_mount("4.1")
    [connection] = relay.connections
    with callback_threads_frozen(cluster.client):
        for _ in range(2):
            for _ in range(CALLBACK_CREDITS):
                send_callback(connection)
            mount.run(ROUND_TRIP)
        witness.check()
        excess = send_callback(connection)
        connection.await_end()
        witness.expect(cluster.client, "lost", "CREDIT_OVERRUN", xid=f"{excess.xid:#010x}")
        mount.run(ROUND_TRIP)

    # The relay would fail on a reply to one of the old connection's callbacks.
    mount.run(ROUND_TRIP)
    assert_answered(relay.connections[1], send_callback(relay.connections[1]))
