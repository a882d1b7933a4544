# SPDX-License-Identifier: GPL-2.0
"""Debian's kernels with their headers, and the initial RAM disk that boots them."""

import lzma
import shutil
import zlib
from pathlib import Path

from . import debian
from .host import PROJECT, cached, run

HEADERS_PACKAGE = {"6.12": "linux-headers-6.12-amd64", "6.1": "linux-headers-amd64"}
SERIES = tuple(HEADERS_PACKAGE)
NEWEST, SANITIZED = "newest", "sanitized"
KERNELS = (*SERIES, NEWEST, SANITIZED)
BOOT_MODULES = ["virtio_pci", "virtio_console", "9pnet_virtio", "9p", "overlay"]
INIT = PROJECT / "tests/vm/inguest/init"


def unpack_headers(package, root, apt_options=()):
    """Returns their kernel's release."""
    common = debian.dependency(package, "linux-headers-", apt_options)
    debian.unpack([package, common], root, apt_options)
    # Debian's Makefile names the common headers by the path at which they would be installed.
    makefile = root / "usr/src" / package / "Makefile"
    makefile.write_text("here := $(dir $(lastword $(MAKEFILE_LIST)))\n"
                        + makefile.read_text().replace("/usr/src/", "$(abspath $(here)..)/"))
    return package.removeprefix("linux-headers-")


def index_modules(root, release):
    (root / "lib").symlink_to("usr/lib")
    run("depmod", "-b", root, release)


class Kernel:
    """The release of a series that was the newest when it entered the cache."""

    make = ("make",)
    transport_options = ("W=1",)
    chipset = "pc"
    emulator_options = ""
    setup = ()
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

    def initrd(self):
        version = zlib.crc32(INIT.read_bytes() + repr(BOOT_MODULES).encode())
        return cached(f"{self.root.name}/initrd-{version:08x}", self._pack_initrd) / "initrd.cpio"

    def _pack_initrd(self, where):
        stage = where / "stage"
        (stage / "modules").mkdir(parents=True)
        plan = run("modprobe", "-C", "/dev/null", "-d", self.root, "-S", self.release,
                   "--show-depends", "-a", *BOOT_MODULES)
        paths = dict.fromkeys(Path(line.split()[1]) for line in plan.splitlines()
                              if line.startswith("insmod"))
        for order, path in enumerate(paths):
            content = path.read_bytes()
            (stage / f"modules/{order:02}.ko").write_bytes(
                lzma.decompress(content) if path.suffix == ".xz" else content)
        shutil.copy(debian.guest_packages() / "usr/bin/busybox", stage)
        shutil.copy(INIT, stage)
        run("sh", "-c", "find . | ./busybox cpio -o -H newc > ../initrd.cpio", cwd=stage)
        shutil.rmtree(stage)
