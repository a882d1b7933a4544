# SPDX-License-Identifier: GPL-2.0
"""The data tests again, under iWARP's rules.

There an RDMA Read needs a registered buffer, which costs the server more Send Queue entries.
`siw` is iWARP proper; `force_mr` makes the RDMA core treat Soft-RoCE in the same way.
"""

import time

import pytest

from data import test_data, test_names
from features import four_configurations
from features.checks import MIB
from features.recovery import assert_unharmed
from monitoring import test_diagnosis

DEEP_WRITES = 24


@four_configurations
class DataTests:
    """Each runs in one NFS version. The transport sees little difference, and time is short."""

    @pytest.mark.parametrize("direct", [pytest.param(False, marks=pytest.mark.full, id="buffered"),
                                        pytest.param(True, id="direct")])
    @pytest.mark.nfs("4.2")
    def test_any_size_and_alignment(self, cluster, mount, direct):
        test_data.test_one_byte_to_one_megabyte_at_any_alignment(cluster, mount, direct)

    @pytest.mark.full
    @pytest.mark.unsanitized
    @pytest.mark.nfs("3")
    def test_every_size_near_the_inline_limits(self, cluster, nfs_version):
        test_data.test_every_size_near_the_inline_limits(cluster, nfs_version, direct=True)

    @pytest.mark.full
    @pytest.mark.unsanitized
    @pytest.mark.nfs("3")
    def test_large_directory(self, cluster, mount):
        test_names.test_directory_of_ten_thousand_entries(cluster, mount)

    @pytest.mark.nfs("3")
    def test_long_symbolic_links(self, cluster, nfs_version):
        test_names.test_long_symbolic_links(cluster, nfs_version)

    @pytest.mark.nfs("3")
    def test_deep_megabyte_writes_keep_the_connection(self, cluster, mount):
        # The client issues all the calls of a direct write at once.
        pieces = [(0, DEEP_WRITES * MIB, 0)]
        before = mount.stats()
        test_data.transfer_and_verify(cluster, mount, pieces, direct=True)
        after = mount.stats()
        assert mount.calls("WRITE") == DEEP_WRITES
        mean_in_flight = (after.request_sum - before.request_sum) / (after.sends - before.sends)
        assert mean_in_flight > 4


class TestSiw(DataTests):
    pytestmark = pytest.mark.cluster(provider="siw")

    @pytest.fixture(autouse=True)
    def only_siw(self, cluster):
        for node in cluster.nodes:
            assert node.run("ls /sys/class/infiniband").split() == ["siw0", "siw1"]

    @pytest.mark.nfs("3")
    @pytest.mark.parametrize("side, sizes", [
        pytest.param("client", (MIB // 4,) * 2 + (32768,) * 4, id="Sends overtake Reads"),
        pytest.param("client", (16000,) * 24, id="TCP holds the calls"),
        pytest.param("server", (16000,) * 24, id="TCP holds the replies")])
    def test_early_completions_spoil_no_data(self, cluster, mount, side, sizes):
        """It completes a Send as soon as TCP has taken it, whatever else is unfinished."""
        getattr(cluster, side).shape("rate 20mbit")
        with cluster.verified_load(sizes) as load:
            time.sleep(2)
        assert_unharmed(load)
        assert mount.stats().connects == 1

    @pytest.mark.cluster(ours="client")
    def test_wrong_port_is_named(self, cluster, no_past_losses):
        test_diagnosis.test_failed_mount_logs_why(cluster, "NO_LISTENER", 20555)


class TestForcedRegistration(DataTests):
    pytestmark = [pytest.mark.cluster(cmdline="ib_core.force_mr=1"), pytest.mark.full,
                  pytest.mark.unsanitized]

    def test_server_registers_memory(self, cluster):
        with cluster.server.histogram("rdma_core:mr_alloc") as regions:
            cluster.client.mount("3").unmount()
        assert regions, "force_mr is not in effect"
