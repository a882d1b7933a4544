# SPDX-License-Identifier: GPL-2.0
"""Guests that boot Debian 12 from a disk of their own, with udev and systemd, as users' do."""

import shutil
import time
import zlib
from contextlib import suppress

from . import accelerator, debian, network
from .host import cached, run
from .kernel import SERIES, Kernel
from .machine import BOOT_TIMEOUT, GuestError, Machine
from .packages import copy_checkout
from .sandbox import Sandbox

PACKAGES = ("systemd-sysv", "udev", "dbus", "sudo", "kmod", "procps", "iproute2", "python3",
            "ccache", "initramfs-tools", "linux-image-amd64", "linux-headers-amd64", "rdma-core",
            "nfs-kernel-server")
# The others go, as depmod would take minutes to read them.
DRIVERS = ("block", "char", "infiniband/core", "infiniband/sw", "net/net_failover.ko",
           "net/virtio_net.ko", "virtio")
HOSTS = {"server": network.SERVER, "client": network.SERVER + 1}
CHECKOUT = "/root/rpcrdma"
COMPILER_CACHE = "var/cache/ccache"
PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin"
FILES = {
    "etc/fstab": "/dev/vda / ext4 defaults 0 0\n",
    "etc/hosts": "127.0.0.1 localhost\n" + "".join(f"{network.address(host, 0)} {name}\n"
                                                   for name, host in HOSTS.items()),
    "etc/resolv.conf": "",
    "etc/apt/apt.conf.d/tests": f'APT::Get::Assume-Yes "true";\nDPkg::Path "{PATH}";\n',
    "etc/ccache.conf": f"cache_dir = /{COMPILER_CACHE}\nsloppiness = locale, file_stat_matches,"
                       " file_stat_matches_ctime, include_file_ctime, include_file_mtime\n",
    "etc/systemd/system/agent.service": f"""[Unit]
After=nfs-server.service adapter.service
[Service]
Environment=HOME=/root PYTHONPATH={CHECKOUT}/tests/vm
ExecStart=/usr/bin/python3 -BS -m inguest.agent
[Install]
WantedBy=multi-user.target
""",
    "etc/systemd/system/adapter.service": """[Unit]
Requires=sys-subsystem-net-devices-eth0.device
After=sys-subsystem-net-devices-eth0.device
Before=network-online.target
[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=ip address add ${vm_address}/24 dev eth0
ExecStart=ip link set eth0 mtu 9000 up
ExecStart=modprobe -a crc32_generic rdma_rxe
ExecStart=rdma link add rxe0 type rxe netdev eth0
PassEnvironment=vm_address
[Install]
WantedBy=network-online.target multi-user.target
"""}


def _bootstrap(packages, directory):
    root = directory / "root"
    debian.bootstrap(debian.RELEASE, packages, root)
    kernel, = root.glob("usr/lib/modules/*/kernel")
    (kernel / "drivers").rename(directory / "drivers")
    run("rsync", "-aR", *DRIVERS, kernel / "drivers", cwd=directory / "drivers")
    for unneeded in (directory / "drivers", kernel / "sound", root / "var/cache/apt/archives"):
        shutil.rmtree(unneeded)
    run("depmod", "-b", root, kernel.parent.name)


class FreshKernel(Kernel):
    cmdline = "root=/dev/vda rw net.ifnames=0"

    def __init__(self, root):
        self.image, = root.glob("boot/vmlinuz-*")
        self.root, self.release = root, self.image.name.removeprefix("vmlinuz-")

    def initrd(self):
        return self.root / f"boot/initrd.img-{self.release}"


class FreshMachine(Machine):
    def __init__(self, name, kernel, work, disk):
        peers = [host for other, host in HOSTS.items() if other != name]
        super().__init__(name, kernel, work, accelerator.choose(Kernel(SERIES[1])), 2048,
                         ["-drive", f"file={disk},format=raw,if=virtio,cache=unsafe",
                          *network.adapters(work, 1, HOSTS[name], peers)],
                         f"systemd.hostname={name} vm_address={network.address(HOSTS[name], 0)}")

    def shut_down(self):
        with suppress(GuestError):
            self.run("systemctl reboot")
        deadline = time.monotonic() + BOOT_TIMEOUT
        while self.powered:
            if time.monotonic() > deadline:
                raise self._down("does not shut down")
            time.sleep(0.5)
        self.power_off()


def machines(work, packages, rehearsal):
    """A server and a client that have these packages, and a checkout in CHECKOUT.

    A guest would compile the modules for half an hour. So the `rehearsal` script runs first at
    the host's speed, in a copy of their root, and only its compiler's cache is kept.
    """
    packages = sorted({*PACKAGES, *packages})
    version = zlib.crc32(repr((packages, DRIVERS)).encode())
    pristine = cached(f"fresh-{version:08x}", lambda to: _bootstrap(packages, to)) / "root"
    kernel, system = FreshKernel(pristine), Sandbox(work / "root", pristine)
    for name, text in FILES.items():
        (system.root / name).write_text(text)
    copy_checkout(system.root / CHECKOUT.lstrip("/"))
    system.run("""for name in cc gcc gcc-12; do ln -s /usr/bin/ccache /usr/local/bin/$name; done
        systemctl enable agent adapter""")

    copy = Sandbox(work / "rehearsal", system.root)
    copy.run(f"export PATH={PATH} KDIR=/lib/modules/{kernel.release}/build; cd {CHECKOUT}\n"
             + rehearsal)
    (copy.root / COMPILER_CACHE).rename(system.root / COMPILER_CACHE)
    for name in HOSTS:
        run("unshare", "--map-root-user", "mkfs.ext4", "-qd", system.root, work / f"{name}.disk",
            "4G")
    for sandbox in (system, copy):
        shutil.rmtree(sandbox.root)
    return [FreshMachine(name, kernel, work, work / f"{name}.disk") for name in HOSTS]
