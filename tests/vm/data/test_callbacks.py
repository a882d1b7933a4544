# SPDX-License-Identifier: GPL-2.0
"""Server-side copy, and NFSv4.1 callbacks on the mount's own RDMA connection (RFC 8167)."""

import pytest

from features import four_configurations
from features.callbacks import assert_delegation_is_recalled, callback_over_rdma, copy_on_server
from features.checks import MIB

pytestmark = four_configurations


@pytest.fixture
def mount_without_clone(cluster):
    """On XFS the client would share the blocks with CLONE, and send no COPY."""
    return cluster.client.mount("4.2", export=cluster.server.export_tmpfs("copies"))


@pytest.mark.nfs("4.1", "4.2")
def test_delegation_is_recalled(cluster, mount):
    assert_delegation_is_recalled(cluster, mount)


def test_server_side_copy(cluster, mount_without_clone):
    copy_on_server(cluster, mount_without_clone, MIB + 1021)


# 6.12's nfsd makes every COPY synchronous, so only 6.1's sends CB_OFFLOAD.
@pytest.mark.cluster(kernels=["6.1"], mixed_on=["6.1"])
def test_asynchronous_copy_ends_with_a_callback(cluster, mount_without_clone):
    with callback_over_rdma(cluster, "nfs4_cb_offload"):
        copy_on_server(cluster, mount_without_clone, 8 * MIB + 1021)
