# SPDX-License-Identifier: GPL-2.0
"""The harness finds the parts of a kernel that the user brings, or says what is missing."""

import os

import pytest

from features.checks import assert_carries_data
from harness import debian, own
from harness.cluster import Cluster
from harness.config import Config
from harness.host import HarnessError, run
from harness.kernel import HEADERS_PACKAGE, OWN

pytestmark = pytest.mark.timeout(900)


@pytest.mark.parametrize("source, files, complaint", [
    ("", [], "set RPCRDMA_KERNEL"),
    ("nonesuch", [], "nor a folder"),
    (".", [], "lacks the kernel's modules"),
    (".", ["lib/modules/1/x", "lib/modules/2/x"], "more than one kernel"),
    (".", ["lib/modules/1/x"], "lacks the kernel's headers"),
    (".", ["lib/modules/1/x", "usr/src/kernels/1/x"], "lacks the kernel's image"),
    (".", ["include/config/kernel.release"], "there is no arch/x86/boot/bzImage")])
def test_what_is_missing_is_named(tmp_path, monkeypatch, source, files, complaint):
    for file in files:
        (tmp_path / file).parent.mkdir(parents=True)
        (tmp_path / file).touch()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("RPCRDMA_KERNEL", source)
    with pytest.raises(HarnessError, match=complaint):
        own.OwnKernel()


@pytest.mark.full
def test_unpacked_packages_boot_and_pass_for_a_running_kernel(tmp_path, monkeypatch):
    headers = debian.dependency(HEADERS_PACKAGE["6.1"], "linux-headers-6.1.")
    release, folder = headers.removeprefix("linux-headers-"), tmp_path / "my kernel"
    run("apt-get", "-q", "download", f"linux-image-{release}", headers, cwd=tmp_path,
        *(debian.dependency(headers, f"linux-{part}-") for part in ("headers", "kbuild")))
    for package in tmp_path.glob("*.deb"):
        run("dpkg-deb", "-x", package, folder)
    monkeypatch.setenv("RPCRDMA_KERNEL", str(folder))
    cluster = Cluster(Config(kernel=OWN))
    try:
        cluster.boot()
        assert cluster.client.run("uname -r") == f"{release}\n"
        assert_carries_data(cluster, cluster.client.mount())
    finally:
        cluster.close()

    monkeypatch.setenv("RPCRDMA_KERNEL", "running")
    monkeypatch.setattr(own, "HOST", folder)
    monkeypatch.setattr(os, "uname", lambda: os.uname_result(["", "", release, "", ""]))
    running = own.OwnKernel()
    assert running.image.read_bytes() == cluster.kernel.image.read_bytes()
    assert str(running.headers) == f"/lib/modules/{release}/build"
