# SPDX-License-Identifier: GPL-2.0
"""Our server with a client like those of Linux before 4.14."""

import pytest

from wirepeer import nfs3
from wirepeer.files import differences, pattern
from wirepeer.old_client import OldClient
from wirepeer.wire import Terms

pytest_plugins = ["wirepeer.fixtures"]
pytestmark = pytest.mark.cluster(pairings=["ours/ours"], ours="server", spread=1)


@pytest.fixture(params=[b"", Terms(4096, 4096, remote_invalidation=True)],
                ids=["before-4.9", "4.9"])
def old_client(request, connect_peer):
    return OldClient(connect_peer(request.param))


def test_small_directory_is_listed_in_the_reply_chunk(old_client, peer_files):
    peer_files.create("only")
    names = old_client.call_with_long_reply(nfs3.readdir(peer_files.directory, 32768), 33000)
    assert sorted(names) == [".", "..", "only"]


@pytest.mark.parametrize("size", [1, 4097, 131071])
def test_data_in_one_page_segments_with_a_pad(old_client, peer_files, size):
    file, data = peer_files.create("file"), pattern(size)
    assert old_client.write(nfs3.write(file, data), size) == size
    assert not differences(peer_files.contents(file), data)
    assert not differences(old_client.read(nfs3.read(file, size), size), data)
