# SPDX-License-Identifier: GPL-2.0
"""A compute node, and its NFS mounts."""

import time
from collections import namedtuple
from dataclasses import dataclass

from .machine import GuestError
from .network import SERVER, address
from .node import Node
from .server import EXPORT, PORT

MOUNT_POINT = "/mnt/nfs"

XprtStats = namedtuple("XprtStats", """port binds connects connect_time idle_time sends receives
    bad_xids request_sum backlog_sum read_segments write_segments reply_segments bytes_offered
    bytes_returned pullup_bytes fixup_bytes buffer_growth failed_marshals bad_replies nomsg_calls
    mrs_recovered mrs_orphaned mrs_allocated local_invalidations sends_exhausted
    replies_waiting""")


@dataclass
class Mount:
    """The server's directory `export`, as `client` sees it at `path`."""

    client: "Client"
    version: str
    path: str
    export: str

    def _stats_lines(self, label):
        text = self.client.run("cat /proc/self/mountstats")
        section = text.split(f" mounted on {self.path} ")[1].split("\ndevice ")[0]
        return [words[1:] for words in map(str.split, section.splitlines())
                if words[:1] == [label]]

    def options(self):
        """The options in effect, as a dictionary."""
        options = self._stats_lines("opts:")[0][0]
        return dict(option.partition("=")[::2] for option in options.split(","))

    def transports(self):
        """The `xprt: rdma` lines of mountstats."""
        rows = [XprtStats(*map(int, words[1:28])) for words in self._stats_lines("xprt:")
                if words[0] == "rdma"]
        if not rows:
            raise GuestError(f"{self.path} is not mounted over RDMA")
        return rows

    def stats(self):
        """The sum over the mount's transports."""
        return XprtStats(*map(sum, zip(*self.transports())))

    def await_connects(self, count, seconds=60):
        deadline = time.monotonic() + seconds * self.client.kernel.slowdown
        while self.stats().connects < count:
            if time.monotonic() > deadline:
                raise GuestError(f"{self.path} has not connected {count} times")
            time.sleep(0.1)

    def calls(self, *operations):
        """How many RPCs of these kinds have completed."""
        return sum(int(words[0]) for operation in operations
                   for words in self._stats_lines(f"{operation}:"))

    def unmount(self):
        self.client.run(f"umount {self.path}")


class Client(Node):
    side = "client"
    our_module = "xprtrdma"

    def bring_up(self):
        super().bring_up()
        self.run("modprobe -a nfsv3 nfsv4")

    def mount(self, version="4.2", options="", path=MOUNT_POINT, export=EXPORT,
              server=address(SERVER, 0), transport=f"rdma,port={PORT}"):
        """Mount the export, `hard` unless `options` say otherwise."""
        source, extra = ((export, "nolock,mountproto=tcp") if version == "3"
                         else (export.removeprefix(EXPORT) or "/", ""))
        options = ",".join(filter(None, [f"vers={version},retry=0", transport, extra, options]))
        self.run(f"mkdir -p {path}; mount -t nfs -o {options} {server}:{source} {path}")
        return Mount(self, version, path, export)

    def unmount_all(self):
        self.run("umount -a -t nfs,nfs4", timeout=60)
