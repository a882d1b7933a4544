# SPDX-License-Identifier: GPL-2.0
"""A mount is made slow in each of five ways, and the doctor names that one."""

import json
import re
from contextlib import contextmanager

import pytest

from features.recovery import ours_on_both_ends
from harness.server import EXPORT

pytestmark = [ours_on_both_ends, pytest.mark.alone, pytest.mark.usefixtures("no_past_losses")]

CREDITS = "/proc/sys/sunrpc/svc_rdma/max_requests"
FIO = "fio --name=load --direct=1 --ioengine=libaio --bs=4k --time_based --output-format=json"


def prepare(server, export, name):
    server.run(f"dd if=/dev/zero of={export}/{name} bs=1M count=4 conv=fsync")


@contextmanager
def load(cluster, mount, options, name="data"):
    """The block begins once the load's calls are being answered."""
    client = cluster.client
    prepare(cluster.server, mount.export, name)
    before = mount.calls("READ", "WRITE")
    job = client.start(f"echo $$ > /run/{name}; exec {FIO} --filename={mount.path}/{name}"
                       f" --size=4M --runtime=170 --thread {options}")
    while mount.calls("READ", "WRITE") < before + 10:
        assert not job.done(), job.wait()
    yield
    assert not job.done()
    client.run(f"kill $(cat /run/{name})")
    job.wait(check=False)


def diagnose(cluster, tool):
    """The findings of the client and of the server. What they show is printed for the manual."""
    findings = []
    for node in (cluster.client, cluster.server):
        report = tool.json(node, "doctor")
        print(node.side, report["findings"], report["notes"])
        findings.append([entry["id"] for entry in report["findings"]])
    return findings


def export_slow_disk(server, delay_ms):
    """Only writes are delayed, and only once the filesystem is made."""
    path, device = f"{EXPORT}/slow", "/dev/mapper/slow"
    table = f"0 {320 << 11} delay /dev/ram0 0 0 /dev/ram0 0"
    server.run(f"""modprobe brd rd_nr=1 rd_size={320 << 10}; modprobe dm-delay
        dmsetup --noudevsync create slow --table '{table} 0'; dmsetup mknodes
        mkfs.xfs -qf {device}; mkdir {path}; mount {device} {path}
        exportfs -io {server.export_options},fsid=77 '*:{path}'
        dmsetup reload slow --table '{table} {delay_ms}'; dmsetup --noudevsync resume slow""")
    server.after_test(f"exportfs -u '*:{path}'; exportfs -f; umount {path};"
                      " dmsetup --noudevsync remove --retry slow; rmmod brd")
    return path


@pytest.mark.parametrize("options", ["--rw=randrw --iodepth=32", "--rw=rw --bs=1M --iodepth=4"])
@pytest.mark.nfs("4.2", full=["3"])
def test_healthy_and_busy(cluster, tool, mount, options):
    with load(cluster, mount, options):
        assert diagnose(cluster, tool) == [[], []]
        for node in cluster.nodes:
            print(tool.run(node, "top"))


def looks_like_a_slow_disk(report):
    """By the service time and the threads alone."""
    summary = " ".join(note["summary"] for note in report["notes"])
    found = re.search(r"([\d.]+)ms in service.* ([\d.]+) run and ([\d.]+) are blocked", summary)
    return found and float(found[1]) > 21 and float(found[3]) > 3 * float(found[2])


@pytest.mark.nfs("4.2")
def test_busy_processors_are_not_taken_for_a_slow_disk(cluster, tool, mount):
    """Writers to one file block on its lock, however fast the disk is."""
    server, reports = cluster.server, []
    server.override("/proc/fs/nfsd/threads", 32)
    with load(cluster, mount, "--rw=randwrite --iodepth=32"):
        while len(reports) < 10 and not any(map(looks_like_a_slow_disk, reports)):
            # How many it takes depends on the host. To renice nfsd instead would leave its
            # threads runnable, where they should be blocked.
            server.impair("for i in 1 2 3; do sha1sum /dev/zero >/dev/null 2>&1 & echo $!;"
                          " done >> /run/hogs", "kill $(cat /run/hogs); rm /run/hogs")
            reports.append(tool.json(server, "doctor"))
            assert reports[-1]["findings"] == []
        server.heal()
    print(len(reports), reports[-1]["notes"])
    assert looks_like_a_slow_disk(reports[-1])


@pytest.mark.nfs("3")
def test_network(cluster, tool, mount):
    with load(cluster, mount, "--rw=randread --iodepth=4"):
        cluster.server.shape("delay 40ms")
        assert diagnose(cluster, tool) == [["slow-network"], []]


@pytest.mark.nfs("3")
def test_credits(cluster, tool, nfs_version):
    cluster.server.override(CREDITS, 4)
    with load(cluster, cluster.client.mount(nfs_version), "--rw=randread --iodepth=64"):
        assert diagnose(cluster, tool) == [["few-credits"], []]


@pytest.mark.nfs("3")
def test_threads(cluster, tool, mount):
    cluster.server.after_test("rpc.nfsd 8")
    cluster.server.run("rpc.nfsd 1")
    with load(cluster, mount, "--rw=randwrite --iodepth=48"):
        client, server = diagnose(cluster, tool)
    assert server == ["few-threads"] and client in ([], ["slow-server"])


@pytest.mark.nfs("3")
def test_disk(cluster, tool, nfs_version):
    mount = cluster.client.mount(nfs_version, export=export_slow_disk(cluster.server, 60))
    with load(cluster, mount, "--rw=randwrite --iodepth=2"):
        assert diagnose(cluster, tool) == [["slow-server"], ["slow-disk"]]


@pytest.mark.nfs("3")
def test_one_client(cluster, tool, mount):
    """To the server, the second rail's address is another client."""
    client, server = cluster.client, cluster.server
    greedy = client.mount("3", path="/mnt/greedy", server=server.addresses[1],
                          export=export_slow_disk(server, 100))
    with load(cluster, mount, "--rw=randread"):
        with load(cluster, greedy, "--rw=randwrite --iodepth=32", "greedy"):
            findings = tool.doctor(server)
            print(tool.run(server, "top"))
            busiest = tool.json(server, "top")["server"]["peers"][0]
    assert list(findings) == ["one-client"] and busiest["address"] == client.addresses[1]
    assert findings["one-client"].startswith(f"{client.addresses[1]} takes ")


def test_percentiles_agree_with_fios(cluster, tool, mount):
    """The path is slowed, or fio's own work in an emulated guest would outweigh the call's."""
    client, server = cluster.client, cluster.server
    prepare(server, mount.export, "data")
    # With a rate, netem keeps the order. A packet out of order costs a retransmission's timeout.
    server.shape("delay 12ms 6ms rate 1gbit")
    job = json.loads(client.run(f"{FIO} --filename={mount.path}/data --size=4M --rw=randread"
                                " --runtime=10 --lat_percentiles=1"))["jobs"][0]["read"]
    ours, = tool.json(client, "top --root /")["client"]["peers"]
    for percent in (50, 90, 99):
        theirs = job["lat_ns"]["percentile"][f"{percent}.000000"] / 1000
        print(f"P{percent}: {ours['total'][f'p{percent}_us']} us, and fio has {theirs:.0f}")
        assert 0.5 <= ours["total"][f"p{percent}_us"] / theirs <= 2
    assert 6000 < ours["path"]["mean_us"] < 2 * ours["round_trip"]["mean_us"]

    counted = [node.records("stats")[1] for node in (client, server)]
    calls = [sum(map(int, record["total"].split(","))) for record in counted]
    assert all(job["total_ios"] <= count < job["total_ios"] + 50 for count in calls)
    assert int(counted[0]["bytes_received"]) > job["io_bytes"] < int(counted[1]["bytes_sent"])
