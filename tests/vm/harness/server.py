# SPDX-License-Identifier: GPL-2.0
"""The head node: nfsd exporting an XFS disk."""

import tempfile
import uuid
from contextlib import contextmanager

from .host import run
from .network import SERVER
from .node import Node

EXPORT = "/export"
PORT = 20049
NFSD_THREADS = 8
GRACE_SECONDS = 10
EXPORT_OPTIONS = "rw,no_root_squash,no_subtree_check"
TRUST_CLIENTS = "/sys/module/svcrdma/parameters/trust_clients"
# A thread that closes a cached file can wait too. EL 8's wchan lacks the frame pointers it needs.
COUNT_FROZEN_CALLS = "grep -lsz 'percpu_rwsem_wait.*nfsd_dispatch' /proc/[0-9]*/stack | wc -l"


class Server(Node):
    side = "server"
    our_module = "svcrdma"

    def __init__(self, peers, config, kernel, work, accelerator):
        # With no name, the disk cannot outlast a run that is killed.
        self.disk = tempfile.TemporaryFile(dir=work)
        self.disk.truncate(config.export_mib << 20)
        fds = (self.disk.fileno(),)
        path = f"/proc/self/fd/{fds[0]}"
        run("mkfs.xfs", "-q", path, pass_fds=fds)
        super().__init__("server", SERVER, peers, config, kernel, work, accelerator,
                         ["-drive", f"file={path},format=raw,if=virtio,cache=unsafe"], fds)

    def bring_up(self, grace=False):
        super().bring_up()
        self.run(f"""modprobe -a virtio_blk xfs nfsd
            mkdir -p {EXPORT} /var/lib/nfs/v4recovery /run/rpcbind
            touch /var/lib/nfs/etab /var/lib/nfs/rmtab
            mount /dev/vda {EXPORT}
            chmod 777 {EXPORT}
            mount -t nfsd nfsd /proc/fs/nfsd
            rpcbind -i
            {self.export_command()}
            rpc.mountd""")
        self.start_nfsd(grace)

    @property
    def export_options(self):
        """Our server cannot count the in-tree client as secure."""
        return f"{EXPORT_OPTIONS},{'in' * (self.config.pairing == 'in-tree/ours')}secure"

    def export_command(self, *options):
        return f"exportfs -io {','.join([self.export_options, 'fsid=0', *options])} '*:{EXPORT}'"

    def export_for_test(self, *options):
        self.run(self.export_command(*options))
        self.after_test(self.export_command())

    def power_cycle(self):
        self.power_off()
        self.power_on()
        self.bring_up(grace=True)

    def start_nfsd(self, grace=False):
        """Serve TCP and RDMA. Clients that held state need the grace period to reclaim it."""
        # A kernel that keeps no record of clients refuses, and has to wait for the end.
        end_grace = """echo Y > v4_end_grace ||
                until grep -q Y v4_end_grace; do sleep 1; done
            echo Y > /proc/fs/lockd/nlm_end_grace"""
        self.run(f"""cd /proc/fs/nfsd
            echo 1048576 > max_block_size
            rpc.nfsd --grace-time {GRACE_SECONDS} --lease-time 90 {NFSD_THREADS}
            echo 'rdma {PORT}' > portlist
            {'' if grace else end_grace}""")

    def stop_nfsd(self):
        self.run("rpc.nfsd 0")

    @contextmanager
    def frozen(self):
        """During the block, any call that changes the export waits in its nfsd thread."""
        self.run(f"fsfreeze -f {EXPORT}")
        yield
        self.run(f"fsfreeze -u {EXPORT}")

    def await_frozen_call(self):
        self.await_true(f"[ $({COUNT_FROZEN_CALLS}) -gt 0 ]")

    def causes(self):
        # A loss is recorded after the fence, which the client's reconnect can overtake.
        for record in self.records("status"):
            if record.get("state") == "CLOSING":
                self.await_true(f"! grep -qw conn={record['conn']} /proc/net/svcrdma/status")
        return super().causes()

    def export_tmpfs(self, name):
        """Export an empty tmpfs beneath the main export until the test is over."""
        path = f"{EXPORT}/{name}"
        self.run(f"""mkdir {path}
            mount -t tmpfs {name} {path}
            exportfs -io {self.export_options},fsid={uuid.uuid4()} '*:{path}'""")
        self.after_test(f"exportfs -u '*:{path}'; umount --lazy {path}")
        return path

    def empty_export(self):
        self.run(f"find {EXPORT} -mindepth 1 -delete")
