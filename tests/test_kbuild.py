# SPDX-License-Identifier: GPL-2.0
"""What the build finds out about a kernel and its RDMA stack, and whose modules depmod prefers."""

import os
import shutil

import pytest

from harness import packages
from harness.host import JOBS, PROJECT, HarnessError, run
from harness.kernel import SERIES, Kernel

pytestmark = pytest.mark.timeout(900)
ARCH = os.uname().machine


def touch(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()
    return path


def find_ofed(root, release):
    return run(PROJECT / "kbuild/find-ofed", release, root).strip().removeprefix(str(root))


def test_ofed_is_found_only_for_the_kernels_that_load_it(tmp_path):
    module = touch(tmp_path / "lib/modules/one/extra/mlnx-ofa_kernel/compat/mlx_compat.ko.xz")
    for release in "one", "plain":
        touch(tmp_path / f"usr/src/ofa_kernel/{ARCH}/{release}/Module.symvers")
    (tmp_path / "lib/modules/weak/weak-updates").mkdir(parents=True)
    (tmp_path / "lib/modules/weak/weak-updates/mlx_compat.ko.xz").symlink_to(module)
    assert find_ofed(tmp_path, "one") == f"/usr/src/ofa_kernel/{ARCH}/one"
    assert find_ofed(tmp_path, "weak") == f"/usr/src/ofa_kernel/{ARCH}/one"
    assert find_ofed(tmp_path, "plain") == ""

    touch(tmp_path / f"usr/src/ofa_kernel-dkms/{ARCH}/one/Module.symvers")
    assert find_ofed(tmp_path, "one") == f"/usr/src/ofa_kernel-dkms/{ARCH}/one"
    module.unlink()
    assert find_ofed(tmp_path, "weak") == ""


def build(checkout, headers, *arguments):
    """Stops at the first source file, as these tests are about what comes before."""
    (checkout / "xprtrdma/Kbuild").write_text("$(error probed)\n")
    (checkout / "svcrdma/Kbuild").write_text("$(error probed)\n")
    with pytest.raises(HarnessError) as failure:
        run("make", JOBS, "modules", f"KDIR={headers}", *arguments, cwd=checkout)
    return str(failure.value)


def test_missing_ofed_headers_stop_the_build_with_the_remedy(tmp_path):
    said = build(packages.copy_checkout(tmp_path), Kernel(SERIES[0]).headers, "OFED_DIR=/nowhere")
    assert said.count("are not in /nowhere. Install mlnx-ofa_kernel-devel") == 1


def test_answers_follow_the_kernel(tmp_path):
    checkout = packages.copy_checkout(tmp_path)
    for series, has_it in ("6.12", False), ("6.1", True):
        assert "*** probed" in build(checkout, Kernel(series).headers, "OFED_DIR=none")
        answers = (checkout / "kbuild/generated/probed.h").read_text().split()
        assert ("RPCRDMA_HAVE_XPO_SECURE_PORT" in answers) == has_it
        assert "RPCRDMA_EXPORTS_RPC_TASK_GFP_MASK" in answers


@pytest.mark.parametrize("header, complaint", [
    ("#include <linux/sunrpc/svc_xprt.h>\n#define xpo_release_ctxt not_yet_there\n",
     "is too old: its SUNRPC lacks xpo_release_ctxt"),
    ("#include <nonesuch.h>\n", "nonesuch.h: No such file")], ids=["old kernel", "broken headers"])
def test_build_stops_with_the_true_reason(tmp_path, header, complaint):
    (tmp_path / "first.h").write_text(header)
    said = build(packages.copy_checkout(tmp_path / "checkout"), Kernel(SERIES[0]).headers,
                 f"KCFLAGS=-include {tmp_path}/first.h")
    assert said.count(complaint) == 1 and "*** probed" not in said
    assert ("too old" in said) == ("too old" in complaint)


@pytest.mark.parametrize("ours, theirs", [
    ("extra", "extra/mlnx-ofa_kernel/net/sunrpc/xprtrdma"),
    ("extra", "weak-updates/mlnx-ofa_kernel/net/sunrpc/xprtrdma"),
    ("updates/dkms", "updates/net/sunrpc/xprtrdma"),
    ("updates/rpcrdma", "updates/dkms"),
    ("updates/rpcrdma", "extra")])
def test_our_modules_win_over_ofeds_empty_ones(tmp_path, ours, theirs):
    kernel = Kernel(SERIES[1])
    tree = tmp_path / "lib/modules" / kernel.release
    any_module = kernel.modules / kernel.module_files("overlay")[0]
    for place in ours, theirs:
        shutil.copy(any_module, touch(tree / place / "svcrdma.ko"))
    touch(tmp_path / "etc/depmod.d/zz01-mlnx-ofa_kernel-svcrdma.conf").write_text(
        f"override svcrdma * {theirs}\n")

    def chosen():
        run("depmod", "-b", tmp_path, "-C", tmp_path / "etc/depmod.d",
            "-C", tmp_path / "usr/lib/depmod.d", kernel.release)
        return (tree / "modules.dep").read_text()

    assert chosen() == f"{theirs}/svcrdma.ko:\n"
    run("make", "-C", PROJECT, "install-rules", f"DESTDIR={tmp_path}")
    assert chosen() == f"{ours}/svcrdma.ko:\n"
