# SPDX-License-Identifier: GPL-2.0
"""What is compared. While a contender is `ready` for a job, each `run` is one turn at it."""

import shutil
from collections import Counter, namedtuple
from contextlib import contextmanager, nullcontext

from harness import build
from harness.cluster import Cluster
from harness.config import BASELINE, Config
from harness.machine import GuestError
from harness.server import PORT
from inguest import effort
from instructions import Tally

TUNED_INLINE = 32768
RIVALS = ("tuned", "TCP", "verbs")
Run = namedtuple("Run", "rate effort")


@contextmanager
def running(node, command, has_begun):
    """Yield the program's job and process id, once a shell condition says that it has begun."""
    job = node.start(f"cd /run; echo $$ > program.pid; exec {command}")
    node.await_true(has_begun)
    pid = int(node.run("cat /run/program.pid"))
    yield job, pid
    node.run(f"kill -KILL {pid} || :")
    job.wait(check=False)


class Nfs:
    def __init__(self, cluster, version, transport=f"rdma,port={PORT}"):
        self.nodes, self.client, self.server = cluster.nodes, cluster.client, cluster.server
        export = self.server.export_tmpfs("memory")
        self.server.run(f"head -c 64M /dev/urandom > {export}/data")
        self.mount = self.client.mount(version, "actimeo=0", export=export, transport=transport)

    def _effort(self):
        client, server = (Counter(node.call(effort.so_far)) for node in (self.client, self.server))
        # What one guest sends the other receives.
        del server["packets"]
        client.update(server)
        return client

    @contextmanager
    def counting_verbs(self):
        """The probes that count slow the guests down, so such a run is not timed."""
        for node in self.nodes:
            node.inject(counting=1)
        yield
        for node in self.nodes:
            node.heal()

    @contextmanager
    def ready(self, job):
        """fio takes longer to start than a turn lasts, so it is only stopped between turns."""
        command = (f"fio --name=job {job.fio(self.mount.path)} --thread --time_based --runtime=1d"
                   " --exec_prerun='touch begun'")
        with running(self.client, command, "rm /run/begun") as (self._fio, self._pid):
            self.run(job, 0)
            yield

    def run(self, job, seconds):
        before = self._effort()
        rate = self.client.call(effort.rate_while_running, self._pid, seconds)
        spent = self._effort()
        if self._fio.done():
            raise GuestError(f"fio has ended:\n{self._fio.wait(check=False)}")
        spent.subtract(before)
        return Run(rate, spent)


class TunedNfs(Nfs):
    def __init__(self, cluster, version):
        cluster.client.run(f"cd /proc/sys/sunrpc; echo {TUNED_INLINE} |"
                           " tee rdma_max_inline_read rdma_max_inline_write")
        cluster.server.run(f"echo {TUNED_INLINE} > /proc/sys/sunrpc/svc_rdma/max_req_size")
        super().__init__(cluster, version)


class RawVerbs:
    def __init__(self, client, server):
        self.client, self.server = client, server
        self.program = shutil.copy(build.programs("tests/bench") / "rawverbs", client.work)

    ready = nullcontext

    def run(self, job, seconds):
        arguments = f"{self.server.address} {job.operation} {job.size} {job.depth}"
        with running(self.server, f"{self.program} server {arguments}",
                     "rdma resource show cm_id | grep -q 'LISTEN.*rawverbs'"):
            count, took = self.client.run(f"{self.program} client {arguments} {seconds}").split()
        return Run(int(count) / float(took), None)


def boot(stack, kernel, pairing, counted=False, netem=False, **settings):
    cluster = Cluster(Config(kernel=kernel, pairing=pairing, rails=1, netem=netem, **settings))
    stack.callback(cluster.close)
    if counted:
        cluster.tallies = [Tally(node) for node in (cluster.client, cluster.server)]
    cluster.boot()
    return cluster


def line_up(stack, kernel, version, pairings, rivals):
    """Each NFS mount has guests of its own, since NFSv4 would share a connection between them."""
    field = {pairing: Nfs(boot(stack, kernel, pairing), version)
             for pairing in (*pairings, BASELINE)}
    if "tuned" in rivals:
        field["tuned"] = TunedNfs(boot(stack, kernel, BASELINE), version)
    if "TCP" in rivals:
        field["TCP"] = Nfs(boot(stack, kernel, BASELINE), version, "proto=tcp")
    if "verbs" in rivals:
        field["verbs"] = RawVerbs(field[BASELINE].client, field[BASELINE].server)
    return field
