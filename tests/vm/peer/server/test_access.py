# SPDX-License-Identifier: GPL-2.0
"""Our server with a scripted client whose Sends or keys the adapters refuse."""

import pytest

from wirepeer import nfs3
from wirepeer.files import differences, pattern
from wirepeer.nfs4 import PAGE_SIZE
from wirepeer.wire import UNUSED_HANDLE

pytest_plugins = ["wirepeer.fixtures"]
pytestmark = pytest.mark.cluster(pairings=["ours/ours"], ours="server", spread=1)

SPOILERS = {
    "unknown-handle": lambda segment: segment._replace(handle=UNUSED_HANDLE),
    "past-the-end": lambda segment: segment._replace(offset=segment.offset + 100),
}


@pytest.mark.parametrize("spoil", SPOILERS.values(), ids=SPOILERS)
def test_read_chunk_that_cannot_be_read(cluster, witness, connect_peer, peer_files, spoil):
    client, file = connect_peer(), peer_files.create("file")
    message = client.chunked(nfs3.write(file, pattern(5000)))
    message.reads = [(position, spoil(segment)) for position, segment in message.reads]
    client.send(message.encode())
    client.connection.await_end()
    witness.expect(cluster.server, "lost", "REM_ACCESS_ERR", operation="read", procedure="WRITE",
                   xid=f"{message.xid:#010x}")
    assert not client.connection.received and peer_files.contents(file) == b""


@pytest.mark.parametrize("role", ["writes", "reply"])
def test_chunk_that_cannot_be_written(cluster, witness, connect_peer, peer_files, role):
    client, call = connect_peer(b""), nfs3.read(peer_files.create("file", pattern(5000)), 5000)
    chunk = [client.sink(8000)[0]._replace(handle=UNUSED_HANDLE)]
    client.send(client.inline(call, **{role: [chunk] if role == "writes" else chunk}).encode())
    client.connection.await_end()
    witness.expect(cluster.server, "lost", "REM_ACCESS_ERR", operation="write", procedure="READ",
                   xid=f"{call.xid:#010x}")
    assert not client.connection.received


def test_call_that_invalidates_a_key(cluster, witness, connect_peer, peer_files):
    """The server shows a client no key at all."""
    client, create = connect_peer(), nfs3.create(peer_files.directory, "never")
    client.assert_usable()
    client.connection.send(client.inline(create).encode(), invalidate=UNUSED_HANDLE)
    client.connection.await_end()
    witness.expect(cluster.server, "lost", "REM_INV_REQ_ERR", operation="receive")
    assert not client.connection.received and not peer_files.exists("never")


def test_oversized_send(cluster, witness, connect_peer, peer_files):
    """The threshold is 1 KiB, but a Receive is made of whole pages."""
    client, file = connect_peer(b""), peer_files.create("file")
    data = pattern(PAGE_SIZE - len(client.inline(nfs3.write(file, b"")).encode()))
    fitting = nfs3.write(file, data)
    client.connection.send(client.inline(fitting).encode())
    assert client.results([fitting]) == [len(data)]

    client.connection.send(client.inline(nfs3.write(file, bytes(len(data) + 1))).encode())
    client.connection.await_end()
    witness.expect(cluster.server, "lost", "LOC_QP_OP_ERR", operation="receive")
    assert not client.connection.received and not differences(peer_files.contents(file), data)
