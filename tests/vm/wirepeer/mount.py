# SPDX-License-Identifier: GPL-2.0
"""The kernel client's mount of the scripted server, which moves only while that is serving."""

import hashlib

from harness.client import MOUNT_POINT
from harness.server import EXPORT

IO_SIZE = 32768


def digest(data):
    """What `sha256sum` prints for this input."""
    return f"{hashlib.sha256(data).hexdigest()}  -\n"


class RelayedMount:
    """A hard NFSv3 mount of one directory. MOUNT itself goes to the real server."""

    def __init__(self, cluster, relay, directory):
        self.client, self.relay = cluster.client, relay
        options = (f"vers=3,proto=rdma,port={relay.port},mountproto=tcp,nolock,noacl,hard,retry=0,"
                   f"rsize={IO_SIZE},wsize={IO_SIZE}")
        source = f"{cluster.server.address}:{EXPORT}/{directory}"
        self.finish(self.client.start(
            f"mkdir -p {MOUNT_POINT}; mount -t nfs -o {options} {source} {MOUNT_POINT}"))

    def start(self, script):
        return self.client.start(f"export LC_ALL=C; cd {MOUNT_POINT}\n{script}")

    def finish(self, job, answer=None):
        """Serve, with `answer` if given, until the job is over. Returns its output."""
        self.relay.serve(job.done, answer)
        return job.wait()

    def run(self, script, answer=None):
        return self.finish(self.start(script), answer)

    def unmount(self):
        self.finish(self.client.start(f"umount {MOUNT_POINT}"))
