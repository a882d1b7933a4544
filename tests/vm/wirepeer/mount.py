# SPDX-License-Identifier: GPL-2.0
"""The kernel client's mount of the scripted server, which moves only while that is serving."""

import hashlib

from harness.client import MOUNT_POINT, Mount
from harness.server import EXPORT

IO_SIZE = 32768


def digest(data):
    """What `sha256sum` prints for this input."""
    return f"{hashlib.sha256(data).hexdigest()}  -\n"


class RelayedMount:
    """A hard mount of one directory. NFSv3's MOUNT goes to the real server.

    NFSv4.1 is only good for its backchannel: the relay can place none of its results.
    """

    def __init__(self, cluster, relay, directory, version):
        self.client, self.relay = cluster.client, relay
        self.stats = Mount(self.client, version, MOUNT_POINT, f"{EXPORT}/{directory}").stats
        root, extra = (EXPORT, ",mountproto=tcp,nolock,noacl") if version == "3" else ("", "")
        options = (f"vers={version},proto=rdma,port={relay.port},hard,retry=0,"
                   f"rsize={IO_SIZE},wsize={IO_SIZE}{extra}")
        source = f"{cluster.server.address}:{root}/{directory}"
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

    def status(self):
        """Its line of the client's status file."""
        [line] = [line for line in self.client.records("status")
                  if line["peer"].endswith(f":{self.relay.port}")]
        return line

    def unmount(self):
        self.finish(self.client.start(f"umount {MOUNT_POINT}"))
