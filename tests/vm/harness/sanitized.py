# SPDX-License-Identifier: GPL-2.0
"""A small 6.12 kernel with the kernel's own checkers, built once from Debian's source."""

import os
import shutil
import zlib
from pathlib import Path

from . import debian
from .host import JOBS, HarnessError, cached, progress, run
from .kernel import Kernel

SERIES = "6.12"
OPTIONS = Path(__file__).with_name("sanitized.config")


def _options(path):
    return {line for line in path.read_text().splitlines() if line.startswith("CONFIG_")}


class SanitizedKernel(Kernel):
    transport_options = ("GCOV_PROFILE=y",)
    # The other's firmware computes its interrupt routes, which takes minutes under the checkers.
    chipset = "q35"
    # It spins on locks far more. On a small host a guest's CPUs had better take turns than
    # wait for each other's threads.
    emulator_options = ",thread=single" if len(os.sched_getaffinity(0)) < 4 else ""
    slowdown = 5
    setup = ("grep -q kmemleak=off /proc/cmdline || echo scan=off > /sys/kernel/debug/kmemleak",)

    def __init__(self):
        super().__init__(SERIES)

    def _fetch(self):
        version = zlib.crc32(repr(sorted(_options(OPTIONS))).encode())
        return cached(f"kernel-sanitized-{version:08x}", self._build)

    def _build(self, root):
        source = root / "source"
        source.mkdir()
        debian.unpack_kernel_source(self.series, source)

        def make(*arguments):
            return run("make", "-s", JOBS, "-C", source, "LOCALVERSION=-sanitized", *arguments)

        make(f"KCONFIG_ALLCONFIG={OPTIONS}", "allnoconfig")
        if lost := _options(OPTIONS) - _options(source / ".config"):
            raise HarnessError(f"the kernel did not take these options: {' '.join(sorted(lost))}")
        progress("building the sanitized kernel; this is done once, and takes a while")
        make("bzImage", "modules")
        release = make("kernelrelease").strip()
        (root / "usr/lib").mkdir(parents=True)
        (root / "lib").symlink_to("usr/lib")
        make(f"INSTALL_MOD_PATH={root}", "modules_install")
        make("run-command", "KBUILD_RUN_COMMAND=scripts/package/install-extmod-build"
                            f" {root}/usr/src/linux-headers-{release}")
        (root / "boot").mkdir()
        shutil.copy(source / "arch/x86/boot/bzImage", root / f"boot/vmlinuz-{release}")
        shutil.rmtree(source)
