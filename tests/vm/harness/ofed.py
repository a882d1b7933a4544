# SPDX-License-Identifier: GPL-2.0
"""A stand-in for NVIDIA's OFED, whose own Soft-RoCE does nothing.

It is Debian's RDMA core with another `struct ib_device`, and so with other symbol versions.
"""

import shutil
import zlib

from . import debian
from .host import JOBS, PROJECT, cached, progress, run

SKELETON = PROJECT / "tests/ofed"
PARTS = ("drivers/infiniband/core", "drivers/infiniband/sw/rxe", "include/rdma")
SHADOWED = ("rbtree.h", "sunrpc/svc.h", "sunrpc/xprt.h")
NAME, VERSION = "mlnx-ofed-kernel", "25.10"
# DKMS goes by the alphabet unless told otherwise, so this puts the stand-in's turn after ours.
PREREQUISITE = "zz-prerequisite"


def built_for(kernel):
    """A tree with its `modules`, and the `headers` that others build against."""
    def fill(root):
        source = root / "source"
        shutil.copytree(SKELETON, source)
        debian.unpack_kernel_source(kernel.series, source, PARTS)
        run("sed", "-i", "/^struct ib_device {/a char padding[256];",
            source / "include/rdma/ib_verbs.h")
        progress(f"building the stand-in for OFED on {kernel.release}")
        run("make", "-s", JOBS, "-C", kernel.headers, f"M={source}", "KCFLAGS=-g0",
            "CONFIG_DEBUG_INFO_BTF_MODULES=", "modules")
        (root / "modules").mkdir()
        for module in source.rglob("*.ko"):
            shutil.copy(module, root / "modules")
        shutil.copytree(source / "include", root / "headers/include")
        shutil.copy(source / "Module.symvers", root / "headers")
        (root / "headers/include/linux/sunrpc").mkdir()
        for header in SHADOWED:
            (root / "headers/include/linux" / header).write_text("#error not the kernel's own\n")
        shutil.rmtree(source)

    files = sorted(path for path in SKELETON.rglob("*") if path.is_file())
    version = zlib.crc32(b"".join(path.read_bytes() for path in files))
    return cached(f"ofed-{kernel.release}-{version:08x}", fill)


def _write_dkms_conf(tree, name, modules, *lines):
    (tree / "dkms.conf").write_text("\n".join([
        f"PACKAGE_NAME={name}", f"PACKAGE_VERSION={VERSION}", "AUTOINSTALL=yes", "CLEAN=true",
        *lines, *(f"BUILT_MODULE_NAME[{index}]={module}\nDEST_MODULE_LOCATION[{index}]=/updates"
                  for index, module in enumerate(modules)), ""]))


def add_dkms_sources(root, kernels):
    """As with the real one, a kernel's headers appear when it is built. Returns what to add."""
    tree, first = (root / f"usr/src/{name}-{VERSION}" for name in (NAME, PREREQUISITE))
    first.mkdir()
    for kernel in kernels:
        shutil.copytree(built_for(kernel), tree / kernel.release)
        shutil.copy(tree / kernel.release / "modules/svcrdma.ko", first / kernel.release)
    # Its modules have no version, so DKMS would take them for the kernel's and leave them out.
    forced = root / "usr/share/dkms/modules_to_force_install"
    forced.mkdir(parents=True, exist_ok=True)
    (forced / NAME).write_text(f"{NAME}\n")
    headers = "/usr/src/ofa_kernel/x86_64"
    _write_dkms_conf(
        tree, NAME, [path.stem for path in (tree / kernels[0].release / "modules").iterdir()],
        f"BUILD_DEPENDS=({PREREQUISITE})",
        f'MAKE[0]="cp $kernelver/modules/* . && mkdir -p {headers}'
        f' && cp -rT $kernelver/headers {headers}/$kernelver"')
    _write_dkms_conf(first, PREREQUISITE, ["prerequisite"],
                     'MAKE[0]="cp $kernelver prerequisite.ko"')
    return [f"{name}/{VERSION}" for name in (PREREQUISITE, NAME)]
