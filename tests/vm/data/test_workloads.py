# SPDX-License-Identifier: GPL-2.0
"""Programs written by others run on the mount and judge the results for themselves."""

import re

import pytest

from features import four_configurations, v4_first
from harness.host import PROJECT

pytestmark = four_configurations
# A count of operations for each stressor, since a time limit can pass before a slow guest starts.
# The link and symlink stressors are left out: their smallest round is thousands of calls.
STRESSORS = {"access": 2, "chdir": 1, "chmod": 2, "chown": 5, "dentry": 32, "dir": 32,
             "fallocate": 2, "fcntl": 5, "flock": 5, "hdd": 64, "lockf": 40, "lockofd": 40,
             "rename": 20, "touch": 20, "utime": 10}
# stress-ng heeds these only if they follow their own stressor on the command line.
STRESSOR_SIZES = {"chdir": "--chdir-dirs 64", "dentry": "--dentries 16", "dir": "--dir-dirs 64",
                  "fallocate": "--fallocate-bytes 1m", "hdd": "--hdd-bytes 2m"}
FIO_JOBS = """--verify=crc32c --verify_fatal=1 --verify_state_save=0 --size=8m --rw=randwrite \\
    --name=direct --ioengine=libaio --direct=1 --iodepth=16 --bsrange=4k-1m \\
    --name=buffered --ioengine=psync --bsrange=1k-128k --end_fsync=1"""


@pytest.fixture
def steady_mount(mount):
    """A hard mount would hide a broken connection from the program."""
    connects = mount.stats().connects
    yield mount
    stats = mount.stats()
    assert (stats.connects, stats.bad_replies) == (connects, 0)


@pytest.mark.full
def test_dbench(cluster, steady_mount):
    # Its cleanup would delete files that it still has open, and trip over their .nfs names.
    output = cluster.client.run(
        f"dbench --directory {steady_mount.path} --timelimit 5 --skip-cleanup 3")
    # dbench takes the first semaphore of a boot, whose number is 0, for a failure.
    assert not re.search(r"(?i)error|failed(?! to create barrier)", output), output
    assert float(re.search(r"Throughput (\S+) MB/sec", output)[1]) > 0


@pytest.mark.full
@pytest.mark.nfs("4.2")
def test_stress_ng(cluster, steady_mount):
    stressors = " ".join(f"--{name} 1 --{name}-ops {count} {STRESSOR_SIZES.get(name, '')}"
                         for name, count in STRESSORS.items())
    output = cluster.client.run(f"stress-ng --temp-path {steady_mount.path} --verify"
                                f" --metrics-brief {stressors}", timeout=170)
    assert " successful run completed" in output and " fail: " not in output, output
    assert set(re.findall(r"\] (\S+) +[1-9]\d* +\d+\.\d+ ", output)) == set(STRESSORS), output


@v4_first
def test_fio_verifies(cluster, steady_mount):
    output = cluster.client.run(f"fio --directory={steady_mount.path} {FIO_JOBS}")
    assert len(re.findall(r"err= 0", output)) == 2
    # The direct job reads 8 MiB at most, and short replies are not counted.
    assert steady_mount.stats().bytes_returned > 12 << 20, "fio verified the page cache"


@pytest.mark.full
def test_git_clone_and_fsck(cluster, steady_mount):
    clone = f"{steady_mount.path}/clone"
    cluster.client.after_test("rm -r /run/origin")
    head = cluster.client.run(f"""git init -q /run/origin; cd /run/origin
        cp -r {PROJECT}/include {PROJECT}/xprtrdma .
        head -c 1500001 /dev/urandom > large
        git add .; git -c user.name=test -c user.email=test@rdma.test commit -qm Sources
        git clone -q --no-local . {clone}
        git rev-parse HEAD""")
    check = "git fsck --full --strict; git status --porcelain; git rev-parse HEAD"
    assert cluster.client.run(f"echo 1 > /proc/sys/vm/drop_caches; cd {clone}; {check}") == head
    assert cluster.server.run(f"cd {steady_mount.export}/clone; {check}") == head
