# SPDX-License-Identifier: GPL-2.0
"""Kernels that the host's own compiler cannot build for."""

from . import debian
from .host import CACHE, cached
from .kernel import NEWEST, SERIES, Kernel, index_modules, unpack_headers


class NewestKernel(Kernel):
    """From Debian 13's backports. Its compiler and build scripts run in a tree of that release."""

    rxe_modules = "rdma_rxe"
    # With these virtio_net uses no page pool, whose packets can deadlock Soft-RoCE.
    nic_options = ",mrg_rxbuf=off,host_mtu=9000"

    def __init__(self):
        super().__init__(NEWEST)
        self.image = self.root / f"usr/lib/modules/{self.release}/vmlinuz"
        self.make = ("bwrap", "--bind", self.root / "toolchain", "/", "--dev", "/dev",
                     "--proc", "/proc", "--tmpfs", "/tmp", "--bind", CACHE, CACHE, "make")

    def _download(self, root):
        with debian.archive(f"{debian.NEXT_RELEASE}-backports") as apt:
            headers = debian.dependency("linux-headers-amd64", "linux-headers-", apt)
            release = unpack_headers(headers, root, apt)
            debian.unpack([f"linux-{part}-{release}" for part in ("base", "binary", "modules")]
                          + [debian.dependency(headers, "linux-kbuild-", apt)], root, apt)
            compiler = debian.dependency(headers, "gcc-", apt).removesuffix("-for-host")
        index_modules(root, release)
        debian.bootstrap(debian.NEXT_RELEASE, [compiler, "make", "pahole"], root / "toolchain")


class Arm64Headers(Kernel):
    """Enough to compile for, with the cross compiler. No guest boots it."""

    make = ("make", "ARCH=arm64", "CROSS_COMPILE=aarch64-linux-gnu-")

    def __init__(self):
        super().__init__(SERIES[0])

    def _fetch(self):
        return cached(f"headers-{self.series}-arm64", self._download)

    def _download(self, root):
        with debian.archive(architecture="arm64") as apt:
            headers = debian.dependency(f"linux-headers-{self.series}-arm64",
                                        f"linux-headers-{self.series}.", apt)
            unpack_headers(headers, root, apt)
            scripts = debian.dependency(headers, "linux-kbuild-", apt)
        debian.unpack([scripts], root)
