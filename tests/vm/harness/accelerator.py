# SPDX-License-Identifier: GPL-2.0
"""The choice between KVM and emulation.

/dev/kvm can exist and not work, under nested virtualization above all, and QEMU then does not
fall back. Only a guest that has booted counts as proof.
"""

import os
import tempfile
import zlib
from pathlib import Path

from .host import HarnessError, cached, progress, run
from .machine import CPU, GuestError, Machine

KVM_BOOT_TIMEOUT = 30


def _boots_with_kvm(kernel):
    with tempfile.TemporaryDirectory(prefix="rpcrdma-kvm-") as work:
        machine = Machine("probe", kernel, Path(work), "kvm", 512)
        try:
            machine.power_on()
            machine.await_boot(KVM_BOOT_TIMEOUT)
            machine.run("true", timeout=KVM_BOOT_TIMEOUT)
            return True
        except GuestError:
            return False
        finally:
            machine.power_off()


def choose(kernel):
    if forced := os.environ.get("RPCRDMA_ACCEL"):
        if forced not in CPU:
            raise HarnessError(f"RPCRDMA_ACCEL is {forced!r}, not one of {', '.join(CPU)}")
        return forced
    if not os.access("/dev/kvm", os.R_OK | os.W_OK):
        return "tcg"

    def probe(where):
        progress("trying KVM")
        works = _boots_with_kvm(kernel)
        progress("KVM works" if works else "no guest boots with KVM here: emulating instead")
        (where / "verdict").write_text("kvm" if works else "tcg")

    host = zlib.crc32(f"{os.uname()}{run('qemu-system-x86_64', '--version')}".encode())
    return (cached(f"accelerator-{host:08x}", probe) / "verdict").read_text()
