# SPDX-License-Identifier: GPL-2.0
"""What is compared. Each runs a job, and says how many operations and RPCs it made."""

import json
import shutil
from collections import Counter, namedtuple
from contextlib import contextmanager

from harness import build
from harness.cluster import Cluster
from harness.config import BASELINE, PAIRINGS, Config
from harness.server import PORT
from inguest import effort

TUNED_INLINE = 32768
Run = namedtuple("Run", "rate effort")


class Contender:
    def __init__(self, cluster):
        self.cluster, self.client, self.server = cluster, cluster.client, cluster.server

    def _effort(self):
        client, server = (Counter(node.call(effort.so_far)) for node in (self.client, self.server))
        # What one guest sends the other receives.
        del server["packets"]
        client.update(server)
        return client

    @contextmanager
    def counting_verbs(self):
        """The probes that count slow the guests down, so such a run is not timed."""
        for node in self.cluster.nodes:
            node.inject(counting=1)
        yield
        for node in self.cluster.nodes:
            node.heal()


class Nfs(Contender):
    def __init__(self, cluster, version, transport=f"rdma,port={PORT}"):
        super().__init__(cluster)
        export = self.server.export_tmpfs("memory")
        self.server.run(f"head -c 64M /dev/urandom > {export}/data")
        self.mount = self.client.mount(version, "actimeo=0", export=export, transport=transport)

    def run(self, job, seconds):
        """fio starts at rest, so that its own start counts for nothing."""
        fio = self.client.start(f"fio --name=job {job.fio(self.mount.path)} --time_based"
                                f" --runtime={seconds} --output-format=json"
                                f" --exec_prerun='{effort.PAUSE}' --exec_postrun='{effort.PAUSE}'")
        marks = []
        for _ in range(2):
            self.client.call(effort.await_pause)
            marks.append(self._effort())
            self.client.call(effort.resume)
        output = fio.wait()
        result = json.loads(output[output.index("{"):])["jobs"][0]
        marks[1].subtract(marks[0])
        return Run(result["read"]["iops"] + result["write"]["iops"], marks[1])


class TunedNfs(Nfs):
    def __init__(self, cluster, version):
        cluster.client.run(f"cd /proc/sys/sunrpc; echo {TUNED_INLINE} |"
                           " tee rdma_max_inline_read rdma_max_inline_write")
        cluster.server.run(f"echo {TUNED_INLINE} > /proc/sys/sunrpc/svc_rdma/max_req_size")
        super().__init__(cluster, version)


class RawVerbs(Contender):
    def __init__(self, cluster):
        super().__init__(cluster)
        self.program = shutil.copy(build.programs("tests/bench") / "rawverbs", cluster.work)

    def run(self, job, seconds):
        arguments = f"{self.server.address} {job.operation} {job.size} {job.depth}"
        serving = self.server.start(f"{self.program} server {arguments}")
        self.server.await_true("rdma resource show cm_id | grep -q 'LISTEN.*rawverbs'")
        operations, took = self.client.run(f"{self.program} client {arguments} {seconds}").split()
        self.server.run("kill $(rdma resource show cm_id |"
                        " sed -n 's/.*LISTEN.* pid \\([0-9]*\\) comm rawverbs.*/\\1/p')")
        serving.wait(check=False)
        return Run(int(operations) / float(took), None)


def boot(stack, kernel, pairing):
    cluster = Cluster(Config(kernel=kernel, pairing=pairing, rails=1, netem=False))
    stack.callback(cluster.close)
    cluster.boot()
    return cluster


def line_up(stack, kernel, version, pairing=PAIRINGS[0]):
    """Each NFS mount has guests of its own, since NFSv4 would share a connection between them."""
    stock = boot(stack, kernel, BASELINE)
    return {
        "ours": Nfs(boot(stack, kernel, pairing), version),
        "in-tree": Nfs(stock, version),
        "in-tree, tuned": TunedNfs(boot(stack, kernel, BASELINE), version),
        "TCP": Nfs(boot(stack, kernel, BASELINE), version, "proto=tcp"),
        "raw verbs": RawVerbs(stock),
    }
