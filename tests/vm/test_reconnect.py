# SPDX-License-Identifier: GPL-2.0
"""After a completion error the client connects again and resends, and no data is lost."""


def assert_survived(load, mount, connects_before):
    assert load.errors == [] and load.mismatches == 0
    assert mount.stats().connects > connects_before


def assert_logged(node, cause):
    if node.ours:
        assert cause in node.causes()


def test_client_length_error_is_survived(cluster, mount):
    connects = mount.stats().connects
    with cluster.verified_load() as load:
        cluster.client.overrun_next_receive()
    assert_survived(load, mount, connects)
    assert_logged(cluster.client, "LOC_LEN_ERR")


def test_server_length_error_is_survived(cluster, mount):
    connects = mount.stats().connects
    with cluster.verified_load() as load:
        cluster.server.overrun_next_receive()
    assert_survived(load, mount, connects)
    assert_logged(cluster.server, "LOC_LEN_ERR")


def test_remote_access_error_is_survived(cluster, mount):
    connects = mount.stats().connects
    with cluster.verified_load() as load:
        cluster.server.spoil_next_rkey()
    assert_survived(load, mount, connects)
    assert_logged(cluster.server, "REM_ACCESS_ERR")
