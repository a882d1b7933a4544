# SPDX-License-Identifier: GPL-2.0
"""A GPU's data arrives whole and by DMA alone, or its I/O fails and says why."""

import pytest

from features import kerberos
from features.checks import MIB
from features.recovery import LIGHT, assert_unharmed
from harness import build
from harness.kernel import SANITIZED
from inguest import gpu, transfers

pytestmark = pytest.mark.cluster(ours="client", spread=1)
PARAMETERS = "/sys/module/fakegpu/parameters"
SIZES = (512, 513, 1024, 4095, 4096, 8704, 20480, 65536, 65537, MIB, MIB + 512, 4 * MIB)


def pieces(sizes=SIZES):
    offset = 0
    for index, size in enumerate(sizes):
        yield offset, size, (0, 512, 4095)[index % 3]
        offset += size


@pytest.fixture
def client(cluster):
    build.fakegpu(cluster.kernel, cluster.work)
    if cluster.config.kernel == SANITIZED:
        # The RDMA core unmaps buffers through the stand-in's device that it mapped without one.
        cluster.client.override("/sys/kernel/debug/dma-api/num_errors", 0)
    cluster.client.run(f"insmod {cluster.work}/fakegpu.ko; echo Y > {PARAMETERS}/registered")
    cluster.client.after_test("rmmod fakegpu")
    return cluster.client


def test_every_size_arrives_whole(cluster, client, mount):
    assert client.run(gpu.write_and_read_back, f"{mount.path}/file", list(pieces())) == [[], 1]
    assert cluster.server.run(transfers.check_stored, f"{mount.export}/file", list(pieces())) == []
    assert client.run(gpu.read, f"{mount.path}/file", 16 * MIB, 512) == 0


@pytest.mark.nfs("3")
def test_stand_in_shows_a_copy_by_the_cpu(cluster, client, mount):
    client.run(f"rmmod fakegpu; insmod {cluster.work}/fakegpu.ko unmarked=Y")
    client.run(f"echo Y > {PARAMETERS}/registered")
    assert client.run(gpu.write, f"{mount.path}/file", 0, 512) == 512
    client.run(f"echo N > {PARAMETERS}/registered")
    assert client.run(gpu.read, f"{mount.path}/file", 0, 512) == "copied by the CPU"


def test_data_arrives_whole_through_reconnects(cluster, client, mount):
    client.after_test("rm -f /run/stop")
    wanted = list(pieces((512, 4 * MIB, 4096, 65537)))
    job = client.start(gpu.write_and_read_back, f"{mount.path}/file", wanted, "/run/stop")
    for node, faults in ((cluster.server, {"min_length": 4096, "bad_rkey": 3}),
                         (client, {"bad_lkey": 3}), (client, {"qp_fatal": 1})):
        connects = mount.stats().connects
        node.inject(**faults)
        node.await_faults(list(faults)[-1])
        # Or the next faults could all be spent on attempts to connect.
        mount.await_connects(connects + 1)
    client.run("touch /run/stop")
    assert job.wait()[0] == []
    assert mount.stats().connects > 3 and client.history("gpu_failed") == []
    assert cluster.server.run(transfers.check_stored, f"{mount.export}/file", wanted) == []


def assert_explained(client, tool, words):
    assert client.history("gpu_failed")[-1]["cause"] == "GPU_NOT_DIRECT"
    assert words in client.log()
    assert "GPU_NOT_DIRECT" in tool.run(client, "history")


@pytest.mark.usefixtures("no_past_losses")
def test_refused_mapping_fails_the_io_and_no_other(cluster, client, tool, mount):
    path = f"{mount.path}/file"
    assert client.run(gpu.write, path, 0, 8192) == 8192
    client.run(f"echo Y > {PARAMETERS}/refuses")
    assert [client.run(call, path, 0, 8000) for call in (gpu.write, gpu.read)] == ["EIO", "EIO"]
    assert client.run(f"cat {PARAMETERS}/mappings") == "0\n"
    assert_explained(client, tool, "nvidia-fs would not map it")
    client.run(f"echo N > {PARAMETERS}/refuses")
    assert client.run(gpu.read, path, 0, 8192) == "whole"
    assert client.run(gpu.write_mixture, path) == "EIO"
    assert client.run(gpu.read, path, 0, 8192) == "whole" and mount.stats().connects == 1


@pytest.mark.nfs("4.2")
@pytest.mark.parametrize("change", ["Y > forgets", "N > registered"])
def test_pages_that_nvidia_fs_no_longer_knows_spoil_no_file(cluster, client, mount, change):
    path = f"{mount.path}/file"
    assert client.run(gpu.write, path, 0, 8192) == 8192
    client.run(f"cd {PARAMETERS}; echo {change}")
    assert [client.run(call, path, 0, 512) for call in (gpu.write, gpu.read)] == ["EIO", "EIO"]
    assert cluster.server.run(transfers.check_stored, f"{mount.export}/file", [[0, 8192, 0]]) == []


@pytest.mark.nfs("4.2")
@pytest.mark.cluster(pairings=["ours/ours"])
def test_kerberos_works_only_if_it_leaves_the_data_alone(cluster, client, tool, nfs_version):
    kerberos.start(cluster)
    paths = {flavour: f"{client.mount(nfs_version, f'sec={flavour}', f'/mnt/{flavour}').path}/file"
             for flavour in ("krb5", "krb5i", "krb5p")}
    assert client.run(gpu.write, paths["krb5"], 0, 8192) == 8192
    for flavour in "krb5i", "krb5p":
        assert [client.run(call, paths[flavour], 0, 4096)
                for call in (gpu.write, gpu.read)] == ["EIO", "EIO"]
    assert client.run(gpu.read, paths["krb5"], 0, 8192) == "whole"
    assert client.history("gpu_failed")[-1]["error"] == "-95"


@pytest.mark.nfs("3")
def test_unregistering_waits_for_the_io_that_is_mapped(cluster, client, mount):
    path, server = f"{mount.path}/file", cluster.server
    client.run(f"touch {path}")
    with cluster.verified_load(LIGHT) as load:
        with load.outage(), server.frozen():
            mapped = client.start(gpu.write, path, 0, MIB)
            client.await_true(f"grep -qx 256 {PARAMETERS}/mappings")
            leaving = client.start(f"echo N > {PARAMETERS}/registered")
            client.await_true("grep -qs rpcrdma_unregister /proc/[0-9]*/stack /proc/[0-9]*/wchan")
            assert client.run(gpu.read, path, 0, 512, 8 * MIB) == "EIO"
            assert not leaving.done()
        assert mapped.wait() == MIB
        leaving.wait()
        client.run(f"for round in $(seq 200); do echo Y; echo N; done |"
                   f" while read -r word; do echo $word > {PARAMETERS}/registered; done")
    assert_unharmed(load)
    assert server.run(transfers.check_stored, f"{mount.export}/file", [[0, MIB, 0]]) == []
    assert client.history("gpu_failed")[-1]["error"] == "-108"


@pytest.mark.nfs("4.2", full=["3"])
def test_unregistering_outlasts_a_stuck_server_by_one_timeout(cluster, client, nfs_version):
    path = f"{client.mount(nfs_version, 'timeo=30').path}/file"
    client.run(f"touch {path}")
    with cluster.server.frozen():
        mapped = client.start(gpu.write, path, 0, MIB)
        client.await_true(f"grep -qx 256 {PARAMETERS}/mappings")
        client.start(f"echo N > {PARAMETERS}/registered").wait(15)
        assert client.causes()[0] == "RPC_TIMEOUT"
    assert mapped.wait() == "EIO"
