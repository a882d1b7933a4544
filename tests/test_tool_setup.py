# SPDX-License-Identifier: GPL-2.0
"""What doctor and status make of mounts, nfs.conf and module files that are amiss."""

import os
import shutil

import pytest

from harness import build, debian
from harness.host import run
from harness.kernel import Kernel
from test_tool_files import READY, SERVER, machine  # noqa: F401

ON_TCP = "head:/ /mnt/a\\040b nfs4 rw,vers=4.2,proto=tcp,addr=192.0.2.1 0 0\n"
ON_RDMA = ON_TCP.replace("tcp", "rdma,port=20049")
FSTAB = "# NFS\nhead:/\t/mnt/a\\040b/  nfs  rdma,port=20049{}\n"
UTAB = "SRC=head:/ TARGET=/mnt/a\\040b ROOT=/ ATTRS={},addr=192.0.2.1\n"


def ids(entries):
    return [entry["id"] for entry in entries]


@pytest.mark.parametrize("files, finding", [
    ({"proc/mounts": ON_TCP}, None),
    ({"proc/mounts": ON_RDMA, "etc/fstab": FSTAB.format("")}, None),
    ({"proc/mounts": ON_TCP, "etc/fstab": FSTAB.format("")}, "mounted-on-tcp"),
    ({"proc/mounts": ON_TCP, "etc/fstab": "#" + FSTAB.format("")[6:]}, None),
    ({"proc/mounts": ON_TCP, "run/mount/utab": UTAB.format("proto=rdma6")}, "mounted-on-tcp"),
    ({"proc/mounts": ON_TCP.replace("tcp", "tcp,port=20049")}, "mounted-on-tcp"),
    ({"proc/mounts": ON_RDMA, "etc/fstab": FSTAB.format(",nconnect=4")}, "nconnect-ignored"),
    ({"proc/mounts": ON_RDMA, "etc/fstab": FSTAB.format(",nconnect=4\r")}, "nconnect-ignored"),
    ({"proc/mounts": ON_RDMA, "run/mount/utab": UTAB.format("nconnect=2")}, "nconnect-ignored"),
    ({"proc/mounts": ON_RDMA, "run/mount/utab": UTAB.format("nconnect=2"),
      "xprtrdma/status": READY * 2}, None)])
def test_mount_is_held_against_what_was_asked(host_tool, machine, files, finding):  # noqa: F811
    assert ids(host_tool.json("doctor", machine(files))["findings"]) == [finding] * bool(finding)


@pytest.mark.parametrize("text, is_there", [
    ("[nfsd]\nrdma=y\n", True), ("[nfsd]\n  rdma = 20049\n", True), ("[nfsd]\n# rdma=y\n", False),
    ("[nfsd]\nrdma=n\n", False), ("[mountd]\nrdma=y\n", False)])
def test_nfs_conf(host_tool, machine, text, is_there):  # noqa: F811
    def doctor(files):
        return host_tool.json("doctor", machine(files),
                              env={"PATH": debian.guest_packages() / "usr/sbin"})

    assert ids(doctor({**SERVER, "etc/nfs.conf": text})["notes"]) == ["nfs-conf"] * (not is_there)
    finding, = doctor({"proc/fs/nfsd/portlist": "tcp 2049\n"})["findings"]
    assert ("lacks rdma=y" in finding["summary"]) != is_there


def test_port_that_is_asked_for_must_have_a_listener(host_tool, machine):  # noqa: F811
    finding, = host_tool.json("doctor", machine(), "--port=20049")["findings"]
    assert finding["summary"] == "svcrdma is not loaded, and nfsd is not running."


def test_server_without_listener_or_device_is_not_healthy(
        host_tool, machine, tmp_path):  # noqa: F811
    root = machine({**SERVER, "svcrdma/listeners": "state=unbound port=20049\n"})
    assert host_tool.json("status", root)["healthy"], "a client may have both modules"
    machine({"proc/net/rpc/nfsd": "rc 0 0 0\nth 8 0\n"})
    assert "does not listen" in host_tool.json("status", root)["problem"]
    machine({"svcrdma/listeners": "state=listening port=20049\n"})
    assert host_tool.json("status", root)["healthy"]
    shutil.rmtree(tmp_path / "sys/class/infiniband")
    assert "no RDMA device" in host_tool.json("status", root)["problem"]


@pytest.fixture
def modules(host_tool, tmp_path):
    """Real modules in a tree of their own, and the doctor's findings on them."""
    kernel = Kernel("6.12")
    tree = tmp_path / "lib/modules" / kernel.release
    tree.mkdir(parents=True)
    build.transport(kernel, tree)
    shutil.copy(next(kernel.modules.rglob("ib_core.ko*")), tree)
    (tmp_path / "modprobe").write_text(
        f'#!/bin/sh\nexec /sbin/modprobe -C /dev/null -d {tmp_path} -S {kernel.release} "$@"\n')
    (tmp_path / "modprobe").chmod(0o755)

    def findings():
        run("depmod", "-b", tmp_path, kernel.release)
        report = host_tool.json("doctor", "--port=20049",
                                env={"PATH": f"{tmp_path}:{os.environ['PATH']}"})
        return {entry["id"]: entry["summary"] for entry in report["findings"]
                if entry["id"] in ("cannot-load", "empty-module")
                and "signed" not in entry["summary"]}

    return tree / "svcrdma.ko", findings


def test_module_that_could_not_serve_is_named(modules):
    module, findings = modules
    original = module.read_bytes()
    assert findings() == {}

    version = next(line for line in run("modprobe", "--show-modversions", module).splitlines()
                   if line.endswith("ib_dealloc_pd_user"))[:10]
    module.write_bytes(original.replace(int(version, 16).to_bytes(4, "little"), b"OFED"))
    assert "about ib_dealloc_pd_user" in findings()["cannot-load"]

    module.write_bytes(original.replace(b"description=RPC-over-RDMA", b"description=dummy module "))
    assert list(findings()) == ["empty-module"]

    module.unlink()
    assert "not installed for this kernel" in findings()["cannot-load"]
