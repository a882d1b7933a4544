# SPDX-License-Identifier: GPL-2.0
"""ACLs and extended attributes, whose replies land in pages that the transport must allocate.

What one guest sets, the other reads, so no cache can answer.
"""

import pytest

from features import four_configurations
from inguest import attributes

pytestmark = four_configurations
# Each fits inline, or needs a chunk. nfsd refuses much longer NFSv3 lists over TCP too.
ACL_LENGTHS = (2, 300)
VALUE_SIZES = (0, 1, 1021, 3900, 4096, 4097, 20_001, 65_536)


def users(count):
    return range(5000, 5000 + count)


def posix_entries(count, prefixes=("",)):
    return [f"{prefix}user:{uid}:{('r--', 'rw-')[uid % 2]}"
            for prefix in prefixes for uid in users(count)]


def named_posix_entries(node, path):
    return [line for line in node.run(f"getfacl -cnpE {path}").split()
            if "user:" in line and "user::" not in line]


@pytest.mark.nfs("3")
def test_v3_acls(cluster, mount):
    ends = [(cluster.client, mount.path), (cluster.server, mount.export)]
    for count in ACL_LENGTHS:
        entries = posix_entries(count, ("", "default:"))
        for (writer, here), (reader, there) in (ends, ends[::-1]):
            name = f"{writer.name}{count}"
            writer.run(f"mkdir {here}/{name}; setfacl -m {','.join(entries)} {here}/{name}")
            assert named_posix_entries(reader, f"{there}/{name}") == entries
    assert mount.stats().bad_replies == 0


@pytest.mark.nfs("4.0", "4.2")
def test_v4_acls(cluster, mount):
    for count in ACL_LENGTHS:
        aces = [f"A::{uid}:{('r', 'rwa')[uid % 2]}tcy" for uid in users(count)]
        cluster.client.run(f"""cd {mount.path}; touch up{count}
            nfs4_setfacl -s A::OWNER@:rwatTcCy,{','.join(aces)} up{count}""")
        assert named_posix_entries(cluster.server, f"{mount.export}/up{count}"
                                   ) == posix_entries(count)
        cluster.server.run(f"""cd {mount.export}; touch down{count}
            setfacl -m {','.join(posix_entries(count))} down{count}""")
        listing = cluster.client.run(f"nfs4_getfacl {mount.path}/down{count}")
        assert [ace for ace in listing.split() if ace.startswith("A:") and "@" not in ace] == aces
    assert mount.stats().bad_replies == 0


@pytest.mark.nfs("4.2")
def test_extended_attributes(cluster, mount):
    sizes = {f"user.size{size}": size for size in VALUE_SIZES}
    # Enough names that listing them takes several pages.
    sizes.update({f"user.{index:0200}": index for index in range(60)})
    ends = [(cluster.client, mount.path), (cluster.server, mount.export)]
    for (writer, here), (reader, there) in (ends, ends[::-1]):
        writer.run(f"touch {here}/{writer.name}")
        writer.run(attributes.store, f"{here}/{writer.name}", sizes)
        assert reader.run(attributes.list_names, f"{there}/{writer.name}") == sorted(sizes)
        assert reader.run(attributes.find_wrong, f"{there}/{writer.name}", sizes) == []
    cluster.client.run(attributes.remove, f"{mount.path}/server", list(sizes))
    assert cluster.server.run(attributes.list_names, f"{mount.export}/server") == []
    assert mount.stats().bad_replies == 0


# The in-tree client offers no room for this reply, so no server can deliver it.
@pytest.mark.cluster(ours="client")
@pytest.mark.nfs("4.2")
def test_value_longer_than_the_callers_first_guess(cluster, mount):
    """GETXATTR names no limit, so the reply outgrows its chunk. Callers try again on ERANGE."""
    sizes = {"user.large": max(VALUE_SIZES)}
    cluster.server.run(f"touch {mount.export}/file")
    cluster.server.run(attributes.store, f"{mount.export}/file", sizes)
    error = cluster.client.run(attributes.error_from_fetch, f"{mount.path}/file", "user.large", 128)
    assert error == "ERANGE"
    assert cluster.client.run(attributes.find_wrong, f"{mount.path}/file", sizes) == []
