# SPDX-License-Identifier: GPL-2.0
"""Our server with a scripted client: Read and Write chunks in shapes that Linux never sends."""

import itertools

import pytest

from wirepeer import nfs3, nfs4, rpc, wire
from wirepeer.files import differences, pattern
from wirepeer.nfs3 import Failed
from wirepeer.nfs4 import consecutive_reads, page_filling
from wirepeer.wire import ERR_CHUNK

pytest_plugins = ["wirepeer.fixtures"]
pytestmark = pytest.mark.cluster(pairings=["ours/ours"], ours="server", spread=1)

MIB = 1 << 20
MOST_CHUNKS = 16
MOST_SEGMENTS = 1024
FIRST, SECOND = page_filling(1, pad=3), page_filling(1, pad=2)


def ragged(total):
    """Segment lengths that add up to `total`: 1 MiB makes over 400, few of them aligned."""
    lengths = []
    for length in itertools.cycle([1, 4095, 3, 4097, 1, 8190, 517]):
        if total <= length:
            return [*lengths, total]
        lengths.append(length)
        total -= length


def single_bytes(total):
    return [1] * total


def lengths_of(chunks):
    return [[segment.length for segment in chunk] for chunk in chunks]


@pytest.mark.parametrize("version, length, padded", [
    (3, MIB, False), (3, MIB - 3, False), (3, MIB - 3, True), (4, MIB - 1, False),
    (4, MIB - 1, True)])
def test_read_chunk_of_many_segments(connect_peer, peer_files, version, length, padded):
    client, file, data = connect_peer(), peer_files.create("file"), pattern(length)
    if version == 3:
        call, expected = nfs3.write(file, data), length
    else:
        call = nfs4.compound(nfs4.putfh(file), nfs4.write(data), nfs4.getfh())
        expected = [length, file]
    message = client.chunked(call, ragged, padded)
    assert len(message.reads) > 256
    assert client.exchange(call, message).result == expected
    assert not differences(peer_files.contents(file), data)


@pytest.mark.parametrize("padded", [False, True])
def test_read_chunk_of_one_byte_segments(connect_peer, peer_files, padded):
    """With `padded`, each byte of the pad is a segment of its own."""
    client = connect_peer()
    for length in 1, 2, 3, 4, 301:
        file, data = peer_files.create(f"file-{length}"), pattern(length)
        call = nfs4.compound(nfs4.putfh(file), nfs4.write(data), nfs4.getfh())
        message = client.chunked(call, single_bytes, padded)
        assert client.exchange(call, message).result == [length, file]
        assert peer_files.contents(file) == data


def test_empty_read_chunk_and_empty_segments(connect_peer, peer_files):
    client, file = connect_peer(), peer_files.create("file")
    for data, lengths in (b"", [0]), (pattern(101), [0, 100, 0, 1, 0]):
        call = nfs3.write(file, data)
        message = client.chunked(call, lambda total: lengths)
        assert client.exchange(call, message).result == len(data)
        assert peer_files.contents(file) == data


def test_call_that_begins_near_the_end_of_a_page(connect_peer, peer_files):
    """The transport header leaves 12 bytes of the Receive's first page for the RPC header."""
    client, file, data = connect_peer(), peer_files.create("file"), pattern(5001)
    call = nfs3.write(file, data)
    message = client.inline(call, writes=[client.sink(*[1] * 253)])
    assert len(message.encode()) - len(message.inline) == nfs4.PAGE_SIZE - 12
    assert client.exchange(call, message).result == len(data)
    assert not differences(peer_files.contents(file), data)


def test_symlink_text_in_a_read_chunk(connect_peer, peer_files):
    client, target = connect_peer(), pattern(500).hex().encode()[:999]
    call = nfs3.symlink(peer_files.directory, "link", target)
    link = client.exchange(call, client.chunked(call, lambda total: [1, total - 1])).result
    assert peer_files.target(link) == target


@pytest.mark.parametrize("long_call", [False, True], ids=["inline", "position-zero"])
@pytest.mark.parametrize("padded", [False, True], ids=["unpadded", "padded"])
def test_two_read_chunks(connect_peer, peer_files, padded, long_call):
    client = connect_peer()
    first, second = peer_files.create("first"), peer_files.create("second")
    one, other = pattern(70_001), pattern(9_002)
    call = nfs4.compound(nfs4.putfh(first), nfs4.write(one),
                         nfs4.putfh(second), nfs4.write(other), nfs4.getfh())
    message = client.chunked(call, ragged, padded)
    if long_call:
        message = client.long(message, lambda total: [5, 90, total - 95])
    assert client.exchange(call, message).result == [len(one), len(other), second]
    assert not differences(peer_files.contents(first), one)
    assert not differences(peer_files.contents(second), other)


def test_procedure_zero_never_gets_a_head_of_more_than_a_page(connect_peer):
    """RPCSEC_GSS would copy the token in it to a single page."""
    client = connect_peer()
    call = rpc.Call(3, nfs3.NULL, [bytes(8000), rpc.Movable(bytes(4000))], lambda results: None)
    assert client.exchange(call, client.long(client.chunked(call))).error == (ERR_CHUNK,)
    client.assert_usable()


def test_small_read_chunk_followed_by_an_inline_write(connect_peer, peer_files):
    """nfsd finds the second WRITE's data only if the whole call is in the head."""
    client = connect_peer()
    first, second = peer_files.create("first"), peer_files.create("second")
    one, other = pattern(101), pattern(203)[::-1]
    call = nfs4.compound(nfs4.putfh(first), nfs4.write(one), nfs4.putfh(second), nfs4.write(other))
    message = client.chunked(call)
    message.inline += other + bytes(1)
    del message.reads[1:]
    assert client.exchange(call, message).result == [len(one), len(other)]
    assert (peer_files.contents(first), peer_files.contents(second)) == (one, other)


@pytest.mark.cluster(spread=2)
def test_position_zero_chunk(connect_peer, peer_files):
    client = connect_peer()
    null = nfs3.null()
    assert client.exchange(null, client.long(client.inline(null), single_bytes)).result is None

    for length in 5001, MIB:
        file, data = peer_files.create(f"file-{length}"), pattern(length)
        write = nfs3.write(file, data)
        assert client.exchange(write, client.long(client.inline(write), ragged)).result == length
        assert not differences(peer_files.contents(file), data)


def test_position_zero_chunk_with_another_read_chunk(connect_peer, peer_files):
    client, file, data = connect_peer(), peer_files.create("file"), pattern(50_003)
    write = nfs3.write(file, data)
    assert client.exchange(write, client.long(client.chunked(write, ragged))).result == len(data)
    assert not differences(peer_files.contents(file), data)


@pytest.mark.cluster(spread=2)
def test_every_kind_of_chunk_in_one_call(connect_peer, peer_files):
    client, file, data = connect_peer(b""), peer_files.create("file"), pattern(20_001)
    reads, pieces = consecutive_reads(data, FIRST, 5000)
    call = nfs4.compound(nfs4.putfh(file), nfs4.write(data), *reads)
    message = client.chunked(call, writes=[client.sink(1, FIRST)], reply=client.sink(3000, 3000))
    reply = client.exchange(call, client.long(message))
    assert reply.result == [len(data), *pieces]
    assert reply.message.kind == wire.NOMSG


@pytest.mark.parametrize("version, length", [(3, MIB), (3, 100_001), (4, MIB - 1)])
def test_write_chunk_of_many_segments(connect_peer, peer_files, version, length):
    client, data = connect_peer(), pattern(length)
    file = peer_files.create("file", data)
    call = nfs3.read(file, MIB) if version == 3 else nfs4.compound(nfs4.putfh(file), nfs4.read(MIB))
    reply = client.call(call, writes=[client.sink(*ragged(MIB))])
    assert not differences(reply.result if version == 3 else reply.result[0], data)


@pytest.mark.cluster(spread=2)
def test_three_write_chunks(connect_peer, peer_files):
    client, long = connect_peer(), page_filling(17, pad=1)
    data = pattern(long + SECOND + 19_997)
    file = peer_files.create("file", data)
    reads, pieces = consecutive_reads(data, long, SECOND, 30_000)
    writes = [client.sink(*ragged(long)), client.sink(1, SECOND - 1, 8), client.sink(9999, 20_001)]
    reply = client.call(nfs4.compound(nfs4.putfh(file), *reads, nfs4.getfh()), writes=writes)
    assert reply.result == [*pieces, file]
    assert lengths_of(reply.message.writes[1:]) == [[1, SECOND - 1, 0], [9999, 9998]]


def test_results_beyond_the_write_list_go_inline(connect_peer, peer_files):
    client, data = connect_peer(), pattern(10_000)
    file = peer_files.create("file", data)
    reads, pieces = consecutive_reads(data, FIRST, SECOND, 397)
    reply = client.call(nfs4.compound(nfs4.putfh(file), *reads),
                        writes=[client.sink(5000), client.sink(5000)])
    assert (reply.result, lengths_of(reply.message.writes)) == (pieces, [[FIRST], [SECOND]])


def test_empty_write_chunk_keeps_its_result_inline(connect_peer, peer_files):
    client, data = connect_peer(), pattern(10_000)
    file = peer_files.create("file", data)
    reads, pieces = consecutive_reads(data, FIRST, SECOND, 397)
    reply = client.call(nfs4.compound(nfs4.putfh(file), *reads),
                        writes=[client.sink(5000), [], client.sink(5000)])
    assert (reply.result, lengths_of(reply.message.writes)) == (pieces, [[FIRST], [], [397]])

    reply = client.call(nfs3.read(file, 999), writes=[[]])
    assert (reply.result, reply.message.writes) == (data[:999], [[]])


def test_unused_write_chunks_are_returned_with_zero_lengths(connect_peer, peer_files):
    client, data = connect_peer(), pattern(101)
    file = peer_files.create("file", data)
    for call, result, used in [
        (nfs3.null(), None, 0),
        (nfs3.read(peer_files.directory, 200), Failed(nfs3.ISDIR), 0),
        (nfs3.read(file, 200, offset=101), b"", 0),
        (nfs3.read(file, 200), data, 101),
        (nfs4.compound(nfs4.putfh(file), nfs4.read(200),
                       nfs4.putfh(peer_files.directory), nfs4.read(200)),
         [data, Failed(nfs4.ISDIR)], 101),
    ]:
        reply = client.call(call, writes=[client.sink(200, 8), client.sink(100, 100, 100)])
        assert (reply.result, lengths_of(reply.message.writes)) == (result, [[used, 0], [0, 0, 0]])


def test_read_at_end_of_file_still_takes_its_write_chunk(connect_peer, peer_files):
    client, data = connect_peer(), pattern(page_filling(1, pad=1, between=nfs4.READ_HEADING))
    file = peer_files.create("file", data)
    call = nfs4.compound(nfs4.putfh(file), nfs4.read(len(data)), nfs4.read(200, offset=len(data)),
                         nfs4.read(101))
    reply = client.call(call, writes=[client.sink(5000) for _ in range(3)])
    assert reply.result == [data, b"", data[:101]]
    assert lengths_of(reply.message.writes) == [[len(data)], [0], [101]]


@pytest.mark.parametrize("version", [3, 4])
def test_readlink_into_a_write_chunk(connect_peer, peer_files, version):
    client = connect_peer()
    for length in 1, 6, 1000, 1003:
        target = pattern(length).hex().encode()[:length]
        link = peer_files.symlink(f"link-{length}", target)
        compound = nfs4.compound(nfs4.putfh(link), nfs4.readlink(), nfs4.getfh())
        call = nfs3.readlink(link) if version == 3 else compound
        reply = client.call(call, writes=[client.sink(3, 4093)])
        assert reply.result == (target if version == 3 else [target, link])


@pytest.mark.cluster(spread=2)
def test_readlink_between_two_reads(connect_peer, peer_files):
    """The example of RFC 8267, 6.4.3."""
    client, data, target = connect_peer(), pattern(10_000), b"some/where/else"
    file, link = peer_files.create("file", data), peer_files.symlink("link", target)
    # The results of PUTFH, READLINK and PUTFH take 8, 28 and 8 bytes.
    reads, pieces = consecutive_reads(data, page_filling(1, pad=1, between=44), 5001)
    for for_link in client.sink(5001), []:
        call = nfs4.compound(nfs4.putfh(file), reads[0], nfs4.putfh(link), nfs4.readlink(),
                             nfs4.putfh(file), reads[1])
        reply = client.call(call, writes=[client.sink(5001), for_link, client.sink(5001)])
        assert reply.result == [pieces[0], target, pieces[1]]


def test_write_chunk_must_hold_the_data_but_not_its_pad(connect_peer, peer_files):
    client, data = connect_peer(), pattern(5001)
    file = peer_files.create("file", data)
    for lengths in (5000,), (2500, 2500), (1,):
        reply = client.call(nfs3.read(file, 5001), writes=[client.sink(*lengths)])
        assert reply.error == (ERR_CHUNK,), lengths
    second_short = nfs4.compound(nfs4.putfh(file), nfs4.read(100), nfs4.read(100))
    reply = client.call(second_short, writes=[client.sink(200), client.sink(99)])
    assert reply.error == (ERR_CHUNK,)
    reply = client.call(nfs3.read(file, 5001), writes=[client.sink(5001)])
    assert not differences(reply.result, data)


@pytest.mark.parametrize("role", ["writes", "reply"])
def test_chunk_whose_lengths_add_up_to_4_gib(connect_peer, peer_files, role):
    client, data = connect_peer(b""), pattern(5001)
    chunk = client.sink(8, 8000, 8)
    chunk[1:] = chunk[1]._replace(length=0x80000000), chunk[2]._replace(length=0x80000000 - 8)
    offer = {role: [chunk] if role == "writes" else chunk}
    reply = client.call(nfs3.read(peer_files.create("file", data), len(data)), **offer)
    assert not differences(reply.result, data)


def test_limit_on_read_chunks(connect_peer, peer_files):
    client, file = connect_peer(), peer_files.create("file")

    def write_pieces(count):
        data = pattern(count * 101)
        writes = [nfs4.write(data[start:start + 101], start) for start in range(0, len(data), 101)]
        call = nfs4.compound(nfs4.putfh(file), *writes)
        return data, client.exchange(call, client.chunked(call))

    data, reply = write_pieces(MOST_CHUNKS)
    assert reply.result == [101] * MOST_CHUNKS
    assert write_pieces(MOST_CHUNKS + 1)[1].error == (ERR_CHUNK,)
    assert not differences(peer_files.contents(file), data)


def test_limit_on_write_chunks(connect_peer, peer_files):
    client, data = connect_peer(), pattern((MOST_CHUNKS + 1) * FIRST)
    file = peer_files.create("file", data)

    def read_pieces(count):
        reads, pieces = consecutive_reads(data, *[FIRST] * count)
        writes = [client.sink(FIRST) for _ in reads]
        return pieces, client.call(nfs4.compound(nfs4.putfh(file), *reads), writes=writes)

    assert read_pieces(MOST_CHUNKS + 1)[1].error == (ERR_CHUNK,)
    pieces, reply = read_pieces(MOST_CHUNKS)
    assert reply.result == pieces


def test_limit_on_segments(connect_peer, peer_files):
    client, data = connect_peer(), pattern(3 * MOST_SEGMENTS)
    file = peer_files.create("file", data)
    most = [3] * MOST_SEGMENTS

    def read(**chunks):
        return client.call(nfs3.read(file, len(data)), **chunks)

    assert read(writes=[client.sink(*most, 3)]).error == (ERR_CHUNK,)
    # The limit is on the header, not on each chunk.
    reply = read(writes=[client.sink(*most)], reply=client.sink(1000))
    assert reply.error == (ERR_CHUNK,)
    assert not differences(read(writes=[client.sink(*most)]).result, data)
