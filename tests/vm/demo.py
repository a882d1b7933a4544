# SPDX-License-Identifier: GPL-2.0
"""Copy a file over NFS/RDMA between two guests, and break the connection on the way."""

import argparse
import shutil
import sys
import time

from harness import build
from harness.cluster import Cluster
from harness.config import BASELINE, PAIRINGS, Config
from harness.host import HarnessError
from harness.kernel import OWN, SERIES

MIB = 1 << 20
FILE_MIB = 160
COPY_TIMEOUT = 300
SOURCE = "/run/dataset"
BEGAN = time.monotonic()


def step(title):
    print(f"\n[{time.monotonic() - BEGAN:3.0f} s] {title}", flush=True)


def show(text):
    for line in text.splitlines():
        print(f"        {line}", flush=True)


def require(condition, complaint):
    if not condition:
        raise HarnessError(complaint)


def follow_copy(server, path, copy, until_mib):
    """Show the file growing on the server's disk until it has this size or the copy has ended."""
    deadline, stored = time.monotonic() + COPY_TIMEOUT, 0
    while stored < until_mib and not copy.done():
        require(time.monotonic() < deadline, f"the copy is stuck at {stored} MiB")
        time.sleep(1)
        stored = int(server.run(f"stat -c %s {path}")) // MIB
        show(f"{stored:3} of {FILE_MIB} MiB on the head node")


def checksum(node, path):
    return node.start(f"dd if={path} bs=1M status=none | sha256sum")


def copy_through_a_fault(cluster, mount):
    client, server = cluster.client, cluster.server
    target, stored = f"{mount.path}/dataset", f"{mount.export}/dataset"
    step(f"Copying {FILE_MIB} MiB of random data to the mount")
    client.run(f"head -c {FILE_MIB}M /dev/urandom > {SOURCE}; : > {target}")
    # However fast the host, the copy must still be under way when the fault is ready.
    client.shape("rate 200mbit")
    server.inject()
    connects = mount.stats().connects
    for node in cluster.nodes:
        node.forget_log()
    copy = client.start(f"dd if={SOURCE} of={target} bs=1M oflag=direct")
    follow_copy(server, stored, copy, FILE_MIB // 5)

    step("Breaking the connection: the head node's next RDMA Read gets a wrong key")
    server.spoil_next_rkey()
    follow_copy(server, stored, copy, FILE_MIB)
    copy.wait()
    reconnects = mount.stats().connects - connects
    require(reconnects, "the fault did not break the connection")

    step(f"The copy ended without an error. Reconnects: {reconnects}. Comparing SHA-256 checksums")
    jobs = {"the original": checksum(client, SOURCE),
            "on the head node's disk": checksum(server, stored),
            "read back over RDMA": checksum(client, target)}
    sums = {where: job.wait(COPY_TIMEOUT).split()[0] for where, job in jobs.items()}
    show("\n".join(f"{digest}  {where}" for where, digest in sums.items()))
    require(len(set(sums.values())) == 1, "the checksums differ")


def show_the_cause(cluster):
    """What an administrator would type, with nothing switched on beforehand."""
    shutil.copy(build.programs("tools/rpcrdmactl") / "bin/rpcrdmactl", cluster.work)
    client, server = cluster.client, cluster.server
    for role, node, command in (("compute", client, f"dmesg | grep {client.module}:.*conn"),
                                ("compute", client, "rpcrdmactl status"),
                                ("head", server, f"dmesg | grep {server.module}:.*conn"),
                                ("head", server, "dmesg | rpcrdmactl explain")):
        show(f"\n{role}# {command}")
        output = node.run(f"PATH=$PATH:{cluster.work}; {command}", check=False)
        show(output)
    require(not server.ours or "REM_ACCESS_ERR" in output, "the cause was not named")


def demonstrate(cluster):
    step(f"Booting a head node and a compute node on Linux {cluster.kernel.release}")
    cluster.boot()
    for role, node in (("head node", cluster.server), ("compute node", cluster.client)):
        loaded = node.run("grep -Eo '^(xprt|svc|rpc)rdma' /proc/modules").split()
        show(f"{role} {node.address}: {', '.join(loaded)} on Soft-RoCE")
    step("Mounting with -o rdma,port=20049")
    mount = cluster.client.mount()
    show(cluster.client.run(f"grep {mount.path} /proc/mounts"))
    copy_through_a_fault(cluster, mount)
    require(not cluster.splats(), "\n".join(["a guest's kernel complained:", *cluster.splats()]))
    step("The data survived. Why did the connection break?")
    show_the_cause(cluster)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kernel", choices=(*SERIES, OWN), default=SERIES[0])
    parser.add_argument("--pairing", choices=(*PAIRINGS, BASELINE), default=PAIRINGS[0])
    config = Config(**vars(parser.parse_args()))
    step("Building the modules")
    cluster, failed = Cluster(config), False
    try:
        demonstrate(cluster)
    except HarnessError as error:
        failed = True
        raise HarnessError(f"{error}\nThe consoles are in {cluster.work}") from None
    finally:
        cluster.close(keep_consoles=failed)


if __name__ == "__main__":
    try:
        main()
    except HarnessError as error:
        sys.exit(f"The demo failed: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
