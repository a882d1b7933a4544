# SPDX-License-Identifier: GPL-2.0
"""Directories of the host in a guest: by 9p, or by virtiofs for kernels without it, like EL's."""

import socket
import tempfile
from contextlib import contextmanager
from typing import NamedTuple

from . import debian

# Debian 12's own daemon needs root. This one runs on its own release's libraries.
VIRTIOFSD = ("virtiofsd", "libc6", "libcap-ng0", "libgcc-s1", "libseccomp2")


class Share(NamedTuple):
    tag: str
    path: str
    writable: bool = False


class NineP:
    name = "9p"
    modules = ("9pnet_virtio", "9p")

    @contextmanager
    def serve(self, shares, mib, launch):
        """Yields QEMU's options, and the descriptors that they name."""
        yield [word for share in shares for word in (
            "-virtfs", f"local,security_model=none,multidevs=remap,path={share.path},"
                       f"mount_tag={share.tag},readonly={'off' if share.writable else 'on'}")], []


class Virtiofs:
    name = "virtiofs"
    modules = ("virtiofs",)

    def _daemon(self, share, listener):
        root = debian.from_next_release(*VIRTIOFSD)
        libraries = root / "usr/lib/x86_64-linux-gnu"
        return [libraries / "ld-linux-x86-64.so.2", "--library-path", libraries,
                root / "usr/libexec/virtiofsd", f"--fd={listener.fileno()}", "--sandbox=none",
                "--log-level=error", "--inode-file-handles=never", "--no-announce-submounts",
                f"--shared-dir={share.path}",
                *(["--cache=never"] if share.writable else ["--cache=always", "--readonly"])]

    @contextmanager
    def serve(self, shares, mib, launch):
        """Each daemon ends with its connection to QEMU."""
        options = ["-object", f"memory-backend-memfd,id=ram,size={mib}M,share=on",
                   "-machine", "memory-backend=ram"]
        connections = [socket.socket(socket.AF_UNIX) for _ in shares]
        for share, connection in zip(shares, connections):
            with socket.socket(socket.AF_UNIX) as listener, tempfile.TemporaryDirectory() as ours:
                listener.bind(f"{ours}/socket")
                listener.listen()
                connection.connect(listener.getsockname())
                launch(self._daemon(share, listener), [listener.fileno()])
            options += ["-chardev", f"socket,id={share.tag},fd={connection.fileno()}",
                        "-device", f"vhost-user-fs-pci,chardev={share.tag},tag={share.tag}"]
        try:
            yield options, [connection.fileno() for connection in connections]
        finally:
            for connection in connections:
                connection.close()
