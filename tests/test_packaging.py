# SPDX-License-Identifier: GPL-2.0
"""What the install targets and the packages put where. Nothing is installed on the host."""

import pytest

from harness import packages
from harness.host import JOBS, HarnessError, run
from harness.kernel import SERIES, Kernel

pytestmark = pytest.mark.timeout(900)
VERSION = "97.8.9"
RULES = {"usr/lib/modprobe.d/rpcrdma.conf", "usr/lib/udev/rules.d/60-rpcrdma.rules",
         "usr/lib/depmod.d/zz99-rpcrdma.conf"}
WARNING = "usr/share/rpcrdma/say-what-changes"
TOOL_FILES = ["sbin/rpcrdmactl", "share/man/man8/rpcrdmactl.8",
              "share/bash-completion/completions/rpcrdmactl", "share/rpcrdmactl/alerts.yml",
              "lib/systemd/system/rpcrdma-rails.service"]


@pytest.fixture
def checkout(tmp_path):
    """With a version that only the one header knows."""
    copy = packages.copy_checkout(tmp_path / "checkout")
    run("sed", "-i", f's/".*"/"{VERSION}"/', copy / "include/rpcrdma/version.h")
    return copy


def files(root):
    return {str(path.relative_to(root)) for path in root.rglob("*") if path.is_file()}


def assert_warns_of_secure_exports(root):
    (root / "etc").mkdir(exist_ok=True)
    (root / "etc/exports").write_text("/home *(rw)\n")
    assert "/home" in run(root / WARNING, root)


def assert_is_packaged(root, checkout):
    assert VERSION in run(root / "usr/sbin/rpcrdmactl", "--version")
    source = root / f"usr/src/rpcrdma-{VERSION}"
    assert f"PACKAGE_VERSION={VERSION}\n" in (source / "dkms.conf").read_text()
    assert files(source) == {"dkms.conf"} | {
        name for name in files(checkout)
        if name.split("/")[0] in ("Kbuild", "kbuild", "include", "common", "xprtrdma", "svcrdma")}
    assert RULES <= files(root)
    assert_warns_of_secure_exports(root)


@pytest.mark.full
def test_install_and_uninstall(checkout, tmp_path):
    kernel, root = Kernel(SERIES[0]), tmp_path / "staged root"
    make = ("make", JOBS, "-C", checkout, f"KDIR={kernel.headers}", f"DESTDIR={root}",
            "PREFIX=/opt/nfs", "CONFIG_DEBUG_INFO_BTF_MODULES=")
    modules = [f"usr/lib/modules/{kernel.release}/updates/rpcrdma/{name}.ko"
               for name in ("xprtrdma", "svcrdma")]
    run(*make, "install")
    assert files(root) == {*RULES, *modules, *(f"opt/nfs/{name}" for name in TOOL_FILES)}
    assert 'ExecStart="/opt/nfs/sbin/rpcrdmactl"' in next(root.rglob("*.service")).read_text()
    for module in modules:
        assert run("modinfo", "-F", "version", root / module) == f"{VERSION}\n"
    run(*make, "uninstall")
    assert files(root) == set()


@pytest.mark.parametrize("target", ["install", "uninstall"])
def test_files_of_the_dkms_package_are_left_alone(checkout, tmp_path, target):
    make = ("make", "-C", checkout, f"DESTDIR={tmp_path}/root")
    run(*make, "install-dkms")
    packaged = files(tmp_path / "root")
    with pytest.raises(HarnessError, match="Remove the rpcrdma-dkms package first"):
        run(*make, target)
    assert files(tmp_path / "root") == packaged


def test_installing_warns_of_secure_exports(checkout, tmp_path):
    run("make", "-C", checkout, f"DESTDIR={tmp_path}/root", "install-dkms")
    assert_warns_of_secure_exports(tmp_path / "root")
    # With these taken as made, a dry run starts no other build.
    steps = run("make", "-C", checkout, "--dry-run", "-o", "modules", "-o", "tools", "install",
                f"KDIR={Kernel(SERIES[0]).headers}")
    assert "\npackaging/say-what-changes\n" in steps


@pytest.mark.full
def test_debian_packages(checkout, tmp_path):
    for package in packages.debs(checkout):
        assert run("dpkg-deb", "--field", package, "Version") == f"{VERSION}\n"
        run("dpkg-deb", "--extract", package, tmp_path / "root")
    assert_is_packaged(tmp_path / "root", checkout)
    dkms, = checkout.glob("build/deb/rpcrdma-dkms_*.deb")
    assert f"/{WARNING}\n" in run("dpkg-deb", "--info", dkms, "postinst")
    run("lintian", "--fail-on=error,warning,override", *checkout.glob("build/deb/*.changes"))


@pytest.mark.full
def test_rpms(checkout, tmp_path):
    # Debian's rpm does not know which of the build's requirements are installed.
    run("make", "rpm", "ARGS=--nodeps", cwd=checkout)
    dkms, tools = sorted(checkout.glob("build/rpm/RPMS/*/*.rpm"), key=lambda path: path.name)
    (tmp_path / "root").mkdir()
    for package in (dkms, tools):
        assert run("rpm", "-qp", "--queryformat=%{VERSION}", package) == VERSION
        run("sh", "-c", 'rpm2archive - < "$0" | tar -xz', package, cwd=tmp_path / "root")
    assert_is_packaged(tmp_path / "root", checkout)
    assert f"dkms install rpcrdma/{VERSION}\n" in run("rpm", "-qp", "--scripts", dkms)
    assert f"/{WARNING}\n" in run("rpm", "-qp", "--scripts", dkms)
    assert "librdmacm.so" in run("rpm", "-qp", "--requires", tools)


@pytest.mark.parametrize("option", ["CONFIG_INFINIBAND_ADDR_TRANS", "CONFIG_SUNRPC_BACKCHANNEL"])
def test_unfit_kernel_stops_the_build_with_one_sentence(checkout, option):
    with pytest.raises(HarnessError) as failure:
        run("make", JOBS, "modules", f"KDIR={Kernel(SERIES[0]).headers}", f"{option}=",
            cwd=checkout)
    assert str(failure.value).count(f"This kernel lacks {option}: ") == 1
    assert not any(checkout.rglob("*.o"))
