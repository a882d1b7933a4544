# SPDX-License-Identifier: GPL-2.0
"""The kernel that RPCRDMA_KERNEL names: "running", unpacked packages, or a build folder."""

import os
import re
import shutil
import zlib
from pathlib import Path

from .host import CACHE, HarnessError, cached, progress, run
from .kernel import OWN, Kernel, index_modules, relocate_headers
from .shares import NineP, Virtiofs

# tools/in-debian sets this. Only the host has the kernel's compiler, and can run its build scripts.
HOST = Path(os.environ.get("RPCRDMA_HOST_ROOT", "/"))
MAKE = ("make",) if HOST == Path("/") else (
    "bwrap", "--dev-bind", HOST, "/", "--bind", CACHE, CACHE, "make")
NEEDED = {"rdma_rxe": "Soft-RoCE", "rdma_ucm": "the RDMA connection manager", "nfsd": "nfsd",
          "nfsv3": "NFSv3", "nfsv4": "NFSv4", "rpcrdma": "the in-tree transport", "xfs": "XFS",
          "sch_netem": "netem", "overlay": "overlayfs", "virtio_net": "virtio"}


def _one(what, where, *patterns):
    for pattern in patterns:
        found = sorted(where.glob(pattern))
        if len(found) > 1:
            raise HarnessError(f"{where} holds more than one kernel's {what}")
        if found:
            return found[0]
    raise HarnessError(f"{where} lacks the kernel's {what}: there is no {' or '.join(patterns)}")


def _copy(source, destination):
    shutil.copytree(source, destination, symlinks=True, dirs_exist_ok=True)


class OwnKernel(Kernel):
    """Its image and modules are copied to the cache, so nothing of the user's is changed."""

    make = MAKE
    # Some of these kernels' own headers fail the extra warnings.
    warnings = transport_options = ()
    # 5.15's Soft-RoCE frees a queue pair that its packets still point to. With this, the adapter
    # lets go of each packet's owner at once.
    cmdline = "virtio_net.napi_tx=0 random.trust_cpu=on"
    # EL 8's waits only 0.2 s for them, and a packet can wait longer for a neighbour's answer.
    # So no neighbour is asked again, be it confirmed or only overheard.
    setup = ("modprobe virtio_net",
             "echo 3600000 | tee /proc/sys/net/ipv4/neigh/*/base_reachable_time_ms",
             "echo 3600 | tee /proc/sys/net/ipv4/neigh/*/delay_first_probe_time")
    # EL 9 can crash while it makes entropy of its own.
    cpu_options = ",+rdrand"

    def __init__(self):
        source = os.environ.get("RPCRDMA_KERNEL")
        if not source:
            raise HarnessError('set RPCRDMA_KERNEL to "running", or to a kernel\'s folder')
        folder = Path(source).resolve()
        if source == "running":
            self._take_running()
        elif (folder / "include/config/kernel.release").exists():
            self._take_build(folder)
        elif folder.is_dir():
            self._take_packages(folder)
        else:
            raise HarnessError(f'RPCRDMA_KERNEL is {source!r}: neither "running" nor a folder')
        self.series = OWN
        if lacking := [what for module, what in NEEDED.items() if not self.has(module)]:
            raise HarnessError(f"kernel {self.release} lacks {', '.join(lacking)}; "
                               "some distributions keep these in a package of extra modules")
        self.sharing = NineP() if self.has("9p") else Virtiofs()
        self.rxe_modules = " ".join(filter(self.has, ("crc32_generic", "rdma_rxe")))

    def _cache(self, image, fill):
        def fill_and_index(root):
            progress(f"copying kernel {self.release}")
            try:
                shutil.copy(image, root / "vmlinuz")
            except PermissionError:
                raise HarnessError(f"only root can read {image}: make it readable") from None
            fill(root / "usr/lib/modules" / self.release)
            index_modules(root, self.release)

        version = zlib.crc32(f"{image} {image.stat().st_mtime}".encode())
        self.root = cached(f"kernel-{self.release}-{version:08x}", fill_and_index)
        self.image = self.root / "vmlinuz"

    def _find_image(self, root):
        return _one("image", root, f"boot/vmlinuz-{self.release}",
                    f"lib/modules/{self.release}/vmlinuz",
                    f"usr/lib/modules/{self.release}/vmlinuz")

    def _take_running(self):
        self.release = os.uname().release
        modules = _one("modules", HOST, f"lib/modules/{self.release}")
        self.headers = Path(f"/lib/modules/{self.release}/build")
        self._cache(self._find_image(HOST), lambda to: _copy(modules, to))

    def _take_build(self, folder):
        self.release = (folder / "include/config/kernel.release").read_text().strip()
        self.headers = folder
        self._cache(_one("image", folder, "arch/x86/boot/bzImage"),
                    lambda to: run(*self.make, "-s", "-C", folder, "modules_install", "DEPMOD=true",
                                   "INSTALL_MOD_STRIP=1", f"MODLIB={to}"))

    def _take_packages(self, folder):
        modules = _one("modules", folder, "usr/lib/modules/*", "lib/modules/*")
        self.release = modules.name
        headers = _one("headers", folder, f"usr/src/kernels/{self.release}",
                       f"usr/src/linux-headers-{self.release}").relative_to(folder)

        def fill(to):
            root = to.parents[3]
            _copy(modules, to)
            _copy(folder / "usr/src", root / "usr/src")
            for scripts in folder.glob("usr/lib/linux-kbuild-*"):
                _copy(scripts, root / scripts.relative_to(folder))
            if re.search("^include /usr/src/", (root / headers / "Makefile").read_text(), re.M):
                relocate_headers(root / headers)

        self._cache(self._find_image(folder), fill)
        self.headers = self.root / headers
