# SPDX-License-Identifier: GPL-2.0
"""Large directories and long symbolic links."""

import random
import string

import pytest

from features import v3_first
from inguest import files

LINK_LENGTHS = [1, 2, 3, 4, 255, 801, 1021, 1022, 1023, 1024, 3601, 3850, 4000, 4093, 4094, 4095]


def letters(length):
    return "".join(random.Random(length).choices(string.ascii_letters, k=length))


@pytest.mark.cluster(spread=1)
@v3_first
def test_directory_of_ten_thousand_entries(cluster, mount):
    names = [f"{index}-{letters(index % 41)}" for index in range(10_000)]
    cluster.server.run(files.create_entries, f"{mount.export}/large", names)
    assert sorted(cluster.client.run(files.list_entries, f"{mount.path}/large")) == sorted(names)


def test_long_symbolic_links(cluster, nfs_version):
    # XFS stops at 1,023 bytes; tmpfs takes a page.
    links = cluster.server.export_tmpfs("links")
    path = cluster.client.mount(nfs_version, export=links).path
    from_client = {f"client{length}": letters(length) for length in LINK_LENGTHS}
    from_server = {f"server{length}": letters(length)[::-1] for length in LINK_LENGTHS}

    cluster.client.run(files.create_symlinks, path, from_client)
    assert cluster.server.run(files.read_symlinks, links, list(from_client)) == from_client
    cluster.server.run(files.create_symlinks, links, from_server)
    assert cluster.client.run(files.read_symlinks, path, list(from_server)) == from_server
