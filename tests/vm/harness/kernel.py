# SPDX-License-Identifier: GPL-2.0
"""Debian's kernels with their headers, and the initial RAM disk that boots them."""

import re
import shutil
import zlib
from pathlib import Path

from . import debian
from .host import PROJECT, cached, run
from .shares import NineP

HEADERS_PACKAGE = {"6.12": "linux-headers-6.12-amd64", "6.1": "linux-headers-amd64"}
SERIES = tuple(HEADERS_PACKAGE)
NEWEST, SANITIZED, OWN = "newest", "sanitized", "own"
KERNELS = (*SERIES, NEWEST, SANITIZED, OWN)
BOOT_MODULES = ["virtio_pci", "virtio_console", "overlay"]
DECOMPRESS = {".ko": "cat", ".xz": "xzcat", ".gz": "zcat", ".zst": "zstdcat"}
INIT = PROJECT / "tests/vm/inguest/init"


def relocate_headers(headers):
    """Debian's Makefile names the common headers by the path at which they would be installed."""
    makefile = headers / "Makefile"
    makefile.write_text("here := $(dir $(lastword $(MAKEFILE_LIST)))\n"
                        + makefile.read_text().replace("/usr/src/", "$(abspath $(here)..)/"))


def unpack_headers(package, root, apt_options=()):
    """Returns their kernel's release."""
    common = debian.dependency(package, "linux-headers-", apt_options)
    debian.unpack([package, common], root, apt_options)
    relocate_headers(root / "usr/src" / package)
    return package.removeprefix("linux-headers-")


def index_modules(root, release):
    (root / "lib").symlink_to("usr/lib")
    run("depmod", "-b", root, release)


class Kernel:
    """The release of a series that was the newest when it entered the cache."""

    make = ("make",)
    warnings = transport_options = ("W=1",)
    chipset = "pc"
    emulator_options = cpu_options = nic_options = ""
    cmdline = ""
    setup = ()
    load_own_transport = "modprobe --ignore-install rpcrdma"
    sharing = NineP()
    rxe_modules = "crc32_generic rdma_rxe"
    slowdown = 1

    def __init__(self, series):
        self.series = series
        self.root = self._fetch()
        self.headers = next(self.root.glob("usr/src/linux-headers-*/Module.symvers")).parent
        self.release = self.headers.name.removeprefix("linux-headers-")
        self.image = self.root / f"boot/vmlinuz-{self.release}"

    def _fetch(self):
        return cached(f"kernel-{self.series}", self._download)

    def _download(self, root):
        headers = debian.dependency(HEADERS_PACKAGE[self.series], f"linux-headers-{self.series}.")
        release = unpack_headers(headers, root)
        debian.unpack([f"linux-image-{release}", debian.dependency(headers, "linux-kbuild-")], root)
        index_modules(root, release)

    @property
    def modules(self):
        return self.root / "usr/lib/modules" / self.release

    def has(self, module):
        """Built in or not."""
        listed = "".join((self.modules / f"modules.{kind}").read_text()
                         for kind in ("dep", "builtin"))
        return f"/{module}.ko" in re.sub(":.*", "", listed).replace("-", "_")

    def module_files(self, *modules):
        """These and what they need, in the order of loading, from `self.modules`."""
        plan = run("modprobe", "-C", "/dev/null", "-d", self.root, "-S", self.release,
                   "--show-depends", "-a", *modules)
        return list(dict.fromkeys(
            Path(line.split()[1]).relative_to(self.root / "lib/modules" / self.release)
            for line in plan.splitlines() if line.startswith("insmod")))

    def initrd(self):
        version = zlib.crc32(INIT.read_bytes() + repr(BOOT_MODULES).encode())
        return cached(f"{self.root.name}/initrd-{version:08x}", self._pack_initrd) / "initrd.cpio"

    def _pack_initrd(self, where):
        stage = where / "stage"
        (stage / "modules").mkdir(parents=True)
        for order, path in enumerate(self.module_files(*BOOT_MODULES, *self.sharing.modules)):
            run("sh", "-c", f'{DECOMPRESS[path.suffix]} "$0" > modules/{order:02}.ko',
                self.modules / path, cwd=stage)
        shutil.copy(debian.guest_packages() / "usr/bin/busybox", stage)
        shutil.copy(INIT, stage)
        run("sh", "-c", "find . | ./busybox cpio -o -H newc > ../initrd.cpio", cwd=stage)
        shutil.rmtree(stage)
