# SPDX-License-Identifier: GPL-2.0
"""Processes that are killed, mounts that give up or are forced off, and clients that vanish."""

import time

import pytest

from features.checks import CONNECTED_QPS, MIB, assert_carries_data
from features.pausing import paused
from features.recovery import (AFTER_A_RETRY, AT_ONCE, LIGHT, MANY, PROMPTLY, SILENT_CAUSES,
                               assert_unharmed, full, kill_once, our_client, our_server,
                               ours_on_both_ends, ours_on_that_side)
from inguest import files, held

pytestmark = our_client

# Each has a file of its own, and none dirties the page cache. Behind a killed direct call on the
# same file, and for its own writeback, a process waits in the NFS layer whatever the transport.
COMMANDS = {
    "read": "dd if={}/first of=/dev/null bs=1M",
    "direct read": "dd if={}/second of=/dev/null bs=1M iflag=direct",
    "direct write": "dd if=/dev/zero of={}/third bs=1M count=2 conv=notrunc oflag=direct",
    "listing": "ls -f {}/directory",
    "lookup": "stat {}/absent",
}
FILES = "cd /export; mkdir directory; head -c 2M /dev/urandom | tee first second > third"


def test_killed_process_leaves_at_once_and_spares_the_connection(cluster):
    client, server = cluster.client, cluster.server
    mount = client.mount("3", "actimeo=600,nocto")
    names = [f"{index:0200}" for index in range(200)]
    server.run(files.create_entries, f"{mount.export}/directory", names)
    client.run(f": < {mount.path}/directory")
    server.override("/proc/fs/nfsd/threads", 1)
    with server.frozen(), client.trace("xprtrdma_chunk_reply"):
        blocker = client.start(f"mkdir {mount.path}/blocker")
        server.await_frozen_call()
        assert kill_once(client, f"ls -f {mount.path}/directory",
                         "grep -q xprtrdma_chunk_reply /sys/kernel/tracing/trace") < 3
    blocker.wait()
    assert sorted(client.run(files.list_entries, f"{mount.path}/directory")) == names
    assert mount.stats().connects == 1


@pytest.mark.full
def test_call_of_a_killed_process_gets_the_mounts_whole_timeout(cluster):
    client, server = cluster.client, cluster.server
    mount = client.mount("3", "timeo=3000")
    with server.frozen():
        kill_once(client, f"mkdir {mount.path}/slow",
                  "grep -qE 'oldest_ms=[0-9]{4}' /proc/net/xprtrdma/status")
        time.sleep(65)
        assert int(client.records("status")[0]["oldest_ms"]) > 65_000
    server.await_true("[ -d /export/slow ]")
    assert mount.stats().connects == 1


@pytest.mark.parametrize("link", [full("silent"), "reconnecting"])
def test_killed_process_leaves_whatever_the_state_of_the_link(cluster, link):
    client, server = cluster.client, cluster.server
    mount = client.mount("3", "actimeo=600,nocto")
    server.run(FILES)
    client.run(f"cd {mount.path}; for name in first second third directory; do : < $name; done")
    dropped = server.dropped()
    server.shape("loss 100%")
    if link == "reconnecting":
        client.inject(qp_fatal=1)
    took = {name: kill_once(client, command.format(mount.path),
                            "sleep 0.5; grep -qE 'nfs|rpc|folio' /proc/$!/stack")
            for name, command in COMMANDS.items()}
    server.shape()
    assert max(took.values()) < 3, took
    assert server.dropped() > dropped
    assert link == "silent" or "QP_FATAL" in client.causes()
    assert_carries_data(cluster, mount)


@pytest.mark.parametrize("fault", ["cut path", full("slow disk")])
def test_soft_mount_times_out_as_configured(cluster, fault):
    client, server = cluster.client, cluster.server
    # Two tries of 3 s and 6 s.
    mount = client.mount("3", "soft,timeo=30,retrans=1")
    with paused(client, held.write_after_pause, f"{mount.path}/file", MIB) as write:
        server.run("fsfreeze -f /export")
        server.shape("loss 100%" if fault == "cut path" else "")
    began = time.monotonic()
    assert write.wait(30) == "EIO"
    assert 3 <= time.monotonic() - began < 12
    server.run("fsfreeze -u /export")
    server.shape()
    client.await_true(f"touch {mount.path}/back")
    assert_carries_data(cluster, mount)


@pytest.mark.parametrize("fault", ["slow disk", full("cut path")])
def test_forced_unmount_ends_a_write_that_gets_no_reply(cluster, fault):
    client, server = cluster.client, cluster.server
    mount = client.mount("3")
    with paused(client, held.write_after_pause, f"{mount.path}/file", MIB) as write:
        server.run("fsfreeze -f /export")
    server.await_frozen_call()
    server.shape("loss 100%" if fault == "cut path" else "")
    # The first umount ends the RPCs, and finds the file still open. Neither looks at the path.
    client.run(f"umount -f -i -c {mount.path}", timeout=PROMPTLY, check=False)
    # SUNRPC ends them as if by a signal, and a direct write passes that on.
    assert write.wait(PROMPTLY) == "ERESTARTSYS"
    client.run(f"umount -f -i -c {mount.path}", timeout=PROMPTLY)
    client.await_true(f"[ {CONNECTED_QPS} = 0 ]", timeout=PROMPTLY)
    assert client.causes() == ["CALL_ABANDONED"]
    server.run("fsfreeze -u /export")


@pytest.mark.parametrize("side", ["client", full("server")])
@pytest.mark.uses_up_guests
@pytest.mark.cluster(kernels=["6.1", "6.12"])
@ours_on_that_side
def test_shutdown_is_not_held_up(cluster, side):
    node, client = getattr(cluster, side), cluster.client
    mount = client.mount("3")
    client.run(f"(dd if=/dev/zero of={mount.path}/file bs=1M count=1000 oflag=direct)"
               " >/dev/null 2>&1 &")
    cluster.server.await_true("[ -s /export/file ]")
    for each in cluster.nodes:
        each.shape("loss 100%")
    node.inject(lose_flush=MANY)
    stop = "rpc.nfsd 0" if side == "server" else f"umount -f -i -c {mount.path} || true"
    node.start(f"""{stop}
        while [ $(cat /sys/module/wrfault/parameters/lose_flush) = {MANY} ]; do sleep 0.05; done
        busybox reboot -n -f""")
    deadline = time.monotonic() + PROMPTLY
    while node.powered and time.monotonic() < deadline:
        time.sleep(0.2)
    assert not node.powered and "Restarting system" in node.log()


@pytest.mark.full
@pytest.mark.cluster(cpus=2)
@pytest.mark.timeout(300, func_only=True)
def test_calls_that_end_during_disconnects_harm_nobody(cluster):
    """Timeouts and signals end RPCs at the moment at which their connections are fenced."""
    client, server = cluster.client, cluster.server
    server.run(FILES)
    client.load_injector()
    soft = client.mount("3", "soft,timeo=10,retrans=1,nconnect=8,nosharecache", path="/mnt/soft")
    client.mount("4.2")
    loops = [client.start(f"""while [ ! -e /run/enough ]; do
            patience=$(shuf -n 1 -e 0.2 0.5 0.9 20)
            timeout -s KILL $patience {command.format(soft.path)} 2>&1 >/dev/null ||
                echo "ended with $?"
        done""") for command in COMMANDS.values()]
    client.after_test("rm /run/enough")
    with cluster.verified_load(LIGHT) as load:
        for turn in range(9):
            with load.outage():
                server.shape("loss 100%")
                client.inject(qp_fatal=turn % 3)
                time.sleep(2 + 2 * (turn % 3))
                server.shape()
            load.await_progress()
        client.inject(qp_fatal=0)
    client.run("touch /run/enough")
    output = "".join(loop.wait() for loop in loops)
    assert_unharmed(load, AFTER_A_RETRY)
    assert "ended with 137" in output and "timed out" in client.log()
    assert len(client.causes()) >= 9
    client.await_true(f"touch {soft.path}/back")


@pytest.mark.full
@pytest.mark.unsanitized
@pytest.mark.cluster(clients=2)
@pytest.mark.parametrize("fate", ["powered off", "paused"])
@ours_on_both_ends
def test_vanished_client_delays_no_other_and_is_let_go(cluster, fate):
    survivor, victim = cluster.clients
    server = cluster.server
    survivor.mount("3")
    server.override("/proc/fs/nfsd/threads", 2)
    server.run("head -c 32M /dev/urandom > /export/large")
    mount = victim.mount("3")
    reader = f"dd if={mount.path}/large bs=32M iflag=direct status=none | md5sum"
    with cluster.verified_load(LIGHT) as load:
        # This must be looking already, as a busy guest can take longer to start it than to read.
        victim.run("rm -f /run/looking")
        busy = victim.start("""until grep -q ' calls=[1-9][0-9]' /proc/net/xprtrdma/status; do
            sleep 0.05; : > /run/looking; done""")
        victim.await_true("[ -e /run/looking ]")
        job = victim.start(reader)
        busy.wait(60)
        with victim.paused():
            lost = server.await_event("lost", seconds=30)
            server.await_true(f"[ {CONNECTED_QPS} = 1 ]")
            if fate == "powered off":
                victim.power_off()
    assert_unharmed(load, AT_ONCE)
    assert lost["cause"] in SILENT_CAUSES and victim.address in lost["peer"]
    if fate == "paused":
        assert job.wait() == server.run("md5sum < /export/large")
    else:
        victim.power_cycle()


@our_server
def test_idle_client_that_vanishes_is_let_go(cluster):
    client, server = cluster.client, cluster.server
    mount = client.mount("3")
    client.shape("loss 100%")
    assert server.await_event("lost", seconds=45)["cause"] in SILENT_CAUSES
    server.await_true(f"[ {CONNECTED_QPS} = 0 ]")
    client.shape()
    assert_carries_data(cluster, mount)
