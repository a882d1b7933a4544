# SPDX-License-Identifier: GPL-2.0
"""RPCSEC_GSS. With integrity or privacy, file data travels inside long calls and replies."""

import re
from contextlib import ExitStack

import pytest

from features import four_configurations, kerberos, v4_first
from features.checks import MIB, assert_carries_data
from features.pausing import paused
from inguest import held, transfers

pytestmark = four_configurations
FLAVOURS = ("krb5", "krb5i", "krb5p")
PAGE = 4096
# Sizes that need padding, on both sides of the inline limit, and the largest.
SIZES = [1, 2, 3, 4, 15, 17, 1021, 3700, 3803, 3901, 4002, PAGE, PAGE + 1, 65537, MIB]
CONTEXT_SECONDS = 3
# An NFSv4.1 session's reply limit counts the GSS wrapping, so nfsd cuts a full megabyte short.
ONE_READ = MIB - PAGE


def pieces():
    offset = 0
    for index, size in enumerate(SIZES):
        yield offset, size, (0, 1021, PAGE - 1)[index % 3]
        offset += size + index


def mount_each_flavour(cluster, version):
    mounts = [cluster.client.mount(version, f"sec={flavour}", f"/mnt/{flavour}")
              for flavour in FLAVOURS]
    for flavour, mount in zip(FLAVOURS, mounts):
        assert mount.options().items() >= {"sec": flavour, "proto": "rdma", "rsize": str(MIB),
                                           "wsize": str(MIB)}.items()
    return dict(zip(FLAVOURS, mounts))


@v4_first
def test_data_under_each_flavour(cluster, nfs_version):
    kerberos.start(cluster)
    for flavour, mount in mount_each_flavour(cluster, nfs_version).items():
        before = mount.stats()
        assert_carries_data(cluster, mount, f"{flavour}-direct", list(pieces()))
        assert_carries_data(cluster, mount, f"{flavour}-buffered", [(0, MIB - 1, 0)], False)
        after = mount.stats()
        assert after.connects == before.connects, flavour
        assert (after.nomsg_calls > before.nomsg_calls) == (flavour != "krb5")


@pytest.mark.full
def test_large_read_is_the_first_call_of_a_credential(cluster, nfs_version):
    """Opening a file takes calls of its own, so the credential that opened it is left to expire."""
    client = cluster.client
    kerberos.start(cluster, CONTEXT_SECONDS)
    kerberos.log_in(client)
    mounts = mount_each_flavour(cluster, nfs_version)
    secret = f"{mounts['krb5'].export}/secret"
    cluster.server.run(transfers.write_and_read_back, secret, [(0, ONE_READ, 0)], False)
    cluster.server.run(f"chown {kerberos.USER} {secret}; chmod 400 {secret}")
    connects = [mount.stats().connects for mount in mounts.values()]

    with client.trace("sunrpc:rpc_request", "rpcgss:rpcgss_seqno") as events:
        with ExitStack() as stack:
            reads = [stack.enter_context(paused(client, held.read_after_pause,
                                                f"{mount.path}/secret", ONE_READ,
                                                kerberos.USER_ID))
                     for mount in mounts.values()]
            client.run(f"sleep {CONTEXT_SECONDS + 1}")
        assert [read.wait() for read in reads] == [True] * len(FLAVOURS)

    # A context numbers its calls from 1. A READ that had to be sent again would show twice.
    tasks = re.findall(r"rpc_request: (task:\S+) nfsv\d READ(?:_PLUS)? ", "\n".join(events))
    numbers = re.findall(r"rpcgss_seqno: (task:\S+) .*seqno=(\d+)", "\n".join(events))
    assert [int(number) for task, number in numbers if task in tasks] == [1] * len(FLAVOURS)
    assert [mount.stats().connects for mount in mounts.values()] == connects
