# SPDX-License-Identifier: GPL-2.0
"""Our server with a scripted client that answers callbacks oddly, or not at all."""

from dataclasses import replace

import pytest

from wirepeer import nfs3
from wirepeer.session import Session

pytest_plugins = ["wirepeer.fixtures"]
pytestmark = pytest.mark.cluster(pairings=["ours/ours"], ours="server", spread=1)


@pytest.fixture
def session(cluster, connect_peer, peer_files):
    # Its delegations would keep the export from being emptied.
    cluster.server.after_test(f"""
        for info in $(grep -l {peer_files.name} /proc/fs/nfsd/clients/*/info); do
            echo expire > ${{info%info}}ctl
        done""")
    return Session(connect_peer(), peer_files.name)


@pytest.fixture
def delegated(session, peer_files):
    files = [peer_files.create(name) for name in ("first", "second")]
    for file in files:
        session.get_delegation(file)
    return files


def provoke_recall(files, file):
    write = nfs3.write(file, b"conflict")
    assert write.result(files.engine.forward(write.whole())) == nfs3.Failed(nfs3.JUKEBOX)


def assert_reply_was_taken(session, files, answered, other_file):
    """nfsd moves on to the next sequence number only after a reply that it could decode."""
    provoke_recall(files, other_file)
    recall = session.next_recall()
    assert (recall.file, recall.sequence) == (other_file, answered.sequence + 1)
    session.client.send(session.reply(recall).encode())
    session.client.assert_usable()


def test_callback_reply_with_no_credits_and_excess_bytes(session, delegated, peer_files):
    provoke_recall(peer_files, delegated[0])
    recall = session.next_recall()
    reply = session.reply(recall)
    session.client.send(replace(reply, credits=0, inline=reply.inline + bytes(9001)).encode())
    assert_reply_was_taken(session, peer_files, recall, delegated[1])


def test_unknown_and_duplicate_callback_replies_are_ignored(session, delegated, peer_files):
    provoke_recall(peer_files, delegated[0])
    recall = session.next_recall()
    for answered in recall._replace(xid=recall.xid ^ 0x80000000), recall, recall:
        session.client.send(session.reply(answered).encode())
    session.client.assert_usable()
    assert_reply_was_taken(session, peer_files, recall, delegated[1])


@pytest.mark.full
def test_unanswered_callback_ends_the_connection(cluster, witness, session, delegated, peer_files):
    """It keeps the only credit, so the callback after nfsd's timeout cannot be sent."""
    for file in delegated:
        provoke_recall(peer_files, file)
    assert session.next_recall().file == delegated[0]
    session.client.connection.await_end()
    assert not session.client.connection.received
    witness.expect(cluster.server, "lost", "RPC_TIMEOUT")
