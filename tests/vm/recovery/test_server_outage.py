# SPDX-License-Identifier: GPL-2.0
"""While the server is away, a soft mount reports an error and a hard mount waits."""

import time

from features import four_configurations, v3_first, v4_first
from features.checks import MIB, assert_carries_data
from features.pausing import paused
from inguest import held, transfers

pytestmark = four_configurations
SHORT_TIMEOUT = "timeo=20,retrans=1"


def write_to_stopped_server(cluster, mount):
    with paused(cluster.client, held.write_after_pause, f"{mount.path}/file", MIB) as write:
        cluster.server.stop_nfsd()
    return write


@v3_first
def test_soft_mount_reports_an_error_and_recovers(cluster, nfs_version):
    mount = cluster.client.mount(nfs_version, f"soft,{SHORT_TIMEOUT}")
    assert write_to_stopped_server(cluster, mount).wait() == "EIO"
    assert cluster.server.run(f"stat -c %s {mount.export}/file").strip() == "0"
    cluster.server.start_nfsd()
    # Calls go on failing until the client's next attempt to connect.
    cluster.client.await_true(f"touch {mount.path}/back")
    assert_carries_data(cluster, mount)


@v4_first
def test_hard_mount_waits_and_finishes(cluster, nfs_version):
    mount = cluster.client.mount(nfs_version, f"hard,{SHORT_TIMEOUT}")
    write = write_to_stopped_server(cluster, mount)
    # This is logged at the point where a soft mount gives up.
    while "not responding, still trying" not in cluster.client.log() and not write.done():
        time.sleep(0.2)
    assert not write.done(), write.wait()
    cluster.server.start_nfsd()
    assert write.wait() == MIB
    assert cluster.server.run(transfers.check_stored, f"{mount.export}/file", [(0, MIB, 0)]) == []
