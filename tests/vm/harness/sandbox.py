# SPDX-License-Identifier: GPL-2.0
"""A Debian 12 of its own, in which packages are installed at the host's speed. Guests boot it."""

import shutil

from . import debian
from .host import CACHE, cached, run
from .kernel import BOOT_MODULES, Kernel

PACKAGES = ("dkms", "gcc-12", "kmod", "libelf1", "pahole", "rpm", "librdmacm1", "libjson-c5",
            "ibverbs-providers", "xz-utils")
# Only these and what they need: depmod would take long to read all.
MODULES = (*BOOT_MODULES, *Kernel.sharing.modules, *Kernel.rxe_modules.split(), "virtio_net",
           "virtio_blk", "sch_netem", "xfs", "rdma_ucm", "rpcrdma", "nfsd", "nfsv3", "nfsv4",
           "rpcsec_gss_krb5")


def _pristine():
    return cached("sandbox",
                  lambda to: debian.bootstrap(debian.RELEASE, PACKAGES, to / "root")) / "root"


class Sandbox:
    def __init__(self, root, original=None):
        self.root = root
        run("rsync", "-a", "--exclude=/dev/*", f"{original or _pristine()}/", root)
        # The guests' kernels check no signature.
        if not original:
            (root / "etc/dkms/framework.conf").write_text("sign_file=/bin/true\n")

    def run(self, script):
        return run("bwrap", "--unshare-user", "--uid", 0, "--gid", 0, "--unshare-net",
                   "--bind", self.root, "/", "--dev", "/dev", "--proc", "/proc",
                   "--ro-bind", CACHE, CACHE, "--chdir", "/", "--clearenv",
                   "--setenv", "PATH", "/usr/sbin:/usr/bin",
                   "--setenv", "DEBIAN_FRONTEND", "noninteractive", "sh", "-ec", script)

    def add(self, *files):
        """Returns their paths inside, for a command line."""
        for file in files:
            shutil.copy(file, self.root / "root")
        return " ".join(f"/root/{file.name}" for file in files)

    def add_kernel(self, kernel):
        """With its headers, and through the hook that their package runs."""
        tree = f"/usr/lib/modules/{kernel.release}"
        files = " ".join(map(str, kernel.module_files(*MODULES)))
        return self.run(f"""mkdir -p {tree}; cd {kernel.modules}
            cp --parents modules.builtin* modules.order {files} {tree}
            ln -s {kernel.headers} {tree}/build
            touch /boot/vmlinuz-{kernel.release} /boot/config-{kernel.release}
            depmod {kernel.release}
            /etc/kernel/header_postinst.d/dkms {kernel.release}""")

    def bootable(self, kernel):
        """That kernel, with the modules and the rules for modprobe that are installed here."""
        booted = Kernel(kernel.series)
        booted.initrd, booted.root = kernel.initrd, self.root
        booted.setup = (f"cp {self.root}/usr/lib/modprobe.d/rpcrdma.conf /etc/modprobe.d",
                        "rm /etc/modprobe.d/no-autoload.conf")
        # The mount and the listener ask for their modules.
        booted.load_own_transport = "true"
        return booted
