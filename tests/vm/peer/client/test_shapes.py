# SPDX-License-Identifier: GPL-2.0
"""Our client with a scripted server: thresholds, and the legal shapes of calls and replies."""

from dataclasses import replace

import pytest

from wirepeer import nfs3, wire
from wirepeer.files import differences, pattern
from wirepeer.mount import IO_SIZE, digest
from wirepeer.wire import ERR_CHUNK, NOMSG, Message, Terms

pytest_plugins = ["wirepeer.fixtures"]
pytestmark = pytest.mark.cluster(pairings=["ours/ours"], ours="client", spread=1)

LARGEST_INLINE = 20480
READ_OVERHEAD = wire.SMALLEST_HEADER + nfs3.READ_REPLY_OVERHEAD
READ_FILE = f"dd if=file iflag=direct bs={IO_SIZE} count=1 status=none"


def last(relay, procedure):
    return [request for request in relay.requests if request.procedure == procedure][-1]


@pytest.mark.parametrize("send_kib, receive_kib", [(3, 5), (19, 1), (256, 256)])
def test_odd_thresholds_of_a_server(relay, peer_mount, peer_files, send_kib, receive_kib):
    relay.private_data = Terms(send_kib * 1024, receive_kib * 1024).encode()
    calls, replies = (min(kib * 1024, LARGEST_INLINE) for kib in (receive_kib, send_kib))
    mount, data = peer_mount(), pattern(IO_SIZE)
    status = mount.status()
    assert (int(status["inline_send"]), int(status["inline_receive"])) == (calls, replies)
    peer_files.create("source", data)
    copy = peer_files.create("copy")

    def transfer(size):
        mount.run(f"dd if=source of=copy iflag=direct oflag=direct bs={size} count=1")
        assert not differences(peer_files.contents(copy), data[:size]), size
        return last(relay, nfs3.READ), last(relay, nfs3.WRITE)

    fits = calls - transfer(4)[1].size + 4
    assert transfer(fits)[1].size == calls
    assert transfer(fits + 1)[1].message.reads
    # SUNRPC's estimate of a reply is a few words above its size.
    assert not transfer(replies - READ_OVERHEAD - 64)[0].message.writes
    assert transfer(replies - READ_OVERHEAD + 1)[0].message.writes


def test_data_inline_although_a_write_chunk_was_offered(relay, peer_mount, peer_files):
    """The reply is also above the 4 KiB agreed, though within what the client offered."""
    mount, data = peer_mount(), pattern(9001)
    peer_files.create("file", data)
    for name, returned in {"unused": lambda chunk: [wire.filled(chunk, 0)],
                           "empty": lambda chunk: [[]],
                           "left out": lambda chunk: []}.items():
        job = mount.start(f"{READ_FILE} | sha256sum")
        read = relay.hold(nfs3.READ)
        [chunk] = read.message.writes
        relay.send(read, Message(read.xid, writes=returned(chunk), inline=relay.true_reply(read)))
        assert mount.finish(job) == digest(data), name
        assert last(relay, nfs3.READ) is read, name


def test_write_chunk_returned_with_many_empty_segments(relay, peer_mount, peer_files):
    mount, data = peer_mount(), pattern(9001)
    peer_files.create("file", data)
    job = mount.start(f"{READ_FILE} | sha256sum")
    read = relay.hold(nfs3.READ)
    reply = relay.prepare(read)
    relay.send(read, replace(reply, writes=[reply.writes[0] + [wire.Segment(0, 0, 0)] * 200]))
    assert mount.finish(job) == digest(data) and last(relay, nfs3.READ) is read


def test_failed_read_leaves_its_write_chunk_unused(relay, peer_mount, peer_files):
    mount = peer_mount()
    peer_files.create("file", pattern(IO_SIZE))
    job = mount.start(f"{READ_FILE} 2>&1 || true")
    read = relay.hold(nfs3.READ)
    reply = relay.prepare(read, nfs3.failed_read(read.xid, nfs3.ISDIR))
    assert reply.writes == [wire.filled(read.message.writes[0], 0)]
    relay.send(read, reply)
    assert "Is a directory" in mount.finish(job)


def test_read_data_in_a_reply_chunk(relay, peer_mount, peer_files):
    mount, data = peer_mount(), pattern(IO_SIZE - 3)
    peer_files.create("file", data)
    job = mount.start(f"{READ_FILE} | sha256sum")
    relay.refuse(relay.hold(nfs3.READ), ERR_CHUNK)
    read = relay.hold(nfs3.READ)
    assert read.message.reply and not read.message.writes
    relay.answer(read, nfs3.without_attributes(relay.true_reply(read)))
    assert mount.finish(job) == digest(data)


def test_symlink_text_in_chunks_and_in_a_long_call(relay, peer_mount, peer_files):
    relay.private_data = b""
    mount, target = peer_mount(), pattern(500).hex()[:999]
    peer_files.symlink("theirs", target.encode())
    assert mount.run("readlink theirs") == f"{target}\n"
    assert last(relay, nfs3.READLINK).message.reply

    # Once the call has to offer a Reply chunk too, its name no longer fits inline.
    name = "n" * 255
    job = mount.start(f"ln -s {target} {name}")
    reduced = relay.hold(nfs3.SYMLINK)
    assert reduced.message.kind == wire.MSG and reduced.message.reads
    relay.refuse(reduced, ERR_CHUNK)
    long = relay.hold(nfs3.SYMLINK)
    assert long.message.kind == NOMSG and long.message.reply and long.repeats(reduced)
    relay.answer(long)
    mount.finish(job)
    assert peer_files.target(peer_files.find(name)) == target.encode()
