# SPDX-License-Identifier: GPL-2.0
"""The harness keeps its promises, as seen from outside a pytest run of its own."""

import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from harness import debian, host
from harness.alone import host_turn
from harness.config import BASELINE, PAIRINGS
from harness.host import PROJECT
from harness.kernel import SERIES
from harness.network import SERVER

# The inner run may have to fill the cache.
pytestmark = pytest.mark.timeout(900)


@pytest.fixture
def scratch():
    # Not tmp_path, whose names are too long to hold Unix sockets.
    with tempfile.TemporaryDirectory() as directory:
        yield Path(directory)


@pytest.fixture
def start_pytest(scratch):
    runs = []

    def start(body, pairing=BASELINE):
        (scratch / "test_inner.py").write_text(f"import pytest\n{body}\n")
        runs.append(subprocess.Popen(
            [sys.executable, "-Bm", "pytest", "-p", "harness.matrix", "-p", "harness.fixtures",
             f"--kernel={SERIES[0]}", f"--pairing={pairing}"],
            cwd=scratch, env={**os.environ, "PYTHONPATH": PROJECT / "tests/vm", "TMPDIR": scratch,
                              "PYTEST_ADDOPTS": ""},
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
            # Started in the background, a run would inherit a SIGINT that is ignored.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)))
        return runs[-1]

    yield start
    for run in runs:
        run.kill()
        run.wait()
        run.stdout.close()


def test_one_that_is_alone_waits_for_the_others_and_is_not_overtaken(scratch):
    path, order = scratch / "host", []

    def take_turn(name):
        with host_turn(name == "alone", path):
            time.sleep(0.2 if name == "alone" else 0)
            order.append(name)

    with ThreadPoolExecutor() as threads, host_turn(False, path):
        take_turn("beside")
        threads.submit(take_turn, "alone")
        while f" -> FLOCK  ADVISORY  WRITE {os.getpid()} " not in Path("/proc/locks").read_text():
            time.sleep(0.01)
        threads.submit(take_turn, "later")
        time.sleep(0.2)
        order.append("first")
    assert order == ["beside", "first", "alone", "later"]


@pytest.mark.full
def test_interrupted_bootstrap_leaves_nothing_mounted(scratch, monkeypatch):
    root = scratch / "root"

    def run(*argv):
        if "debootstrap" not in argv:
            return host.run(*argv)
        (root / "proc").mkdir(parents=True)
        host.run(*argv[:argv.index("debootstrap")], "mount", "-t", "proc", "proc", root / "proc")
        raise KeyboardInterrupt

    monkeypatch.setattr(debian, "run", run)
    with pytest.raises(KeyboardInterrupt):
        debian.bootstrap(debian.RELEASE, [], root)
    assert not os.path.ismount(root / "proc")


def guests_of(scratch):
    """How many QEMU processes keep their files in `scratch`."""
    return int(subprocess.run(["pgrep", "--count", "--full", f"^qemu-system.*{scratch}/"],
                              stdout=subprocess.PIPE).stdout)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL], ids=lambda ending: ending.name)
def test_no_guest_outlives_its_run(scratch, start_pytest, ending):
    run = start_pytest("def test(cluster): cluster.client.run('sleep 100')")
    while guests_of(scratch) < 2:
        assert run.poll() is None, run.stdout.read()
        time.sleep(0.2)
    run.send_signal(ending)
    run.communicate(timeout=20)
    deadline = time.monotonic() + 5
    while guests_of(scratch) and time.monotonic() < deadline:
        time.sleep(0.1)
    assert guests_of(scratch) == 0


@pytest.mark.full
def test_hung_task_and_timeout_fail_their_tests_and_no_other(start_pytest):
    output = start_pytest('''
def test_hung_task(cluster):
    cluster.server.run("""echo 1 > /proc/sys/kernel/hung_task_timeout_secs
        fsfreeze -f /export; touch /export/file & sleep 15; fsfreeze -u /export""")

@pytest.mark.timeout(2, func_only=True)
def test_timeout(cluster):
    cluster.client.run("sleep 100")

def test_innocent(mount):
    assert mount.stats().connects == 1
''').communicate()[0]
    assert "2 failed, 2 passed" in output, output
    assert re.search(r"kernel complained:\nserver: .* blocked for more than", output)
    assert "Timeout >2" in output
    kept = re.findall(r"consoles kept in -+\n(.*)", output)
    assert len(kept) == 2
    assert "blocked for more than" in Path(kept[0], "server.console").read_text()


@pytest.mark.full
def test_guest_that_does_not_answer_shows_its_stack(start_pytest):
    output = start_pytest('''
import time

def test(cluster):
    cluster.server.start(time.sleep, 1000, direct=True).wait(1)
''').communicate()[0]
    kept = re.search(r"consoles kept in -+\n(.*)", output)[1]
    assert re.search(r"(?s)Kernel panic.*NMI.*RIP:", Path(kept, "server.console").read_text())
    assert "Kernel panic" not in Path(kept, "client.console").read_text()


@pytest.mark.full
def test_used_up_guests_are_checked_for_leaks_and_complaints(start_pytest):
    output = start_pytest('''
import harness.node

def test_innocent(cluster):
    cluster.client.mount("3")
    cluster.client.mount("4.2", path="/mnt/other")
    cluster.client.run("dd if=/dev/zero of=/mnt/nfs/file bs=4k oflag=direct >/dev/null 2>&1 &")
    cluster.client.start("cd /mnt/other; sleep 1000")
    cluster.server.await_true("[ -s /export/file ]")
    cluster.server.power_off()

def test_leak(cluster):
    harness.node.RELEASE_TIMEOUT = 2
    cluster.reusable = False
    cluster.client.power_off()
    cluster.server.run("echo 'rdma 20050' > /proc/fs/nfsd/portlist")

def test_late_complaint(cluster):
    cluster.reusable = False
    cluster.client.after_test("echo '<2>WARNING: on the way out' > /dev/kmsg")
''', PAIRINGS[0]).communicate()[0]
    assert "3 passed, 2 errors" in output, output
    assert re.search(r"teardown of test_leak.*\nRDMA resources were leaked: .*cm_id", output)
    assert re.search(r"kernel complained:\nclient: .* on the way out", output)


@pytest.mark.cluster(spread=1)
def test_guests_clock_keeps_the_hosts_time(cluster):
    def read():
        before = time.monotonic()
        uptime = float(cluster.client.run("cut -d' ' -f1 /proc/uptime"))
        return before, uptime, time.monotonic()

    before_first, first, after_first = read()
    time.sleep(3)
    before_last, last, after_last = read()
    assert 0.98 * (before_last - after_first) < last - first < 1.02 * (after_last - before_first)


@pytest.mark.full
@pytest.mark.cluster(clients=2, kernels=["6.12"], pairings=["ours/ours"], ours="both")
def test_hub_keeps_frames_in_order_while_a_cable_is_blocked(cluster):
    """Soft-RoCE can need seconds to recover from reordering, which a test would blame on us."""
    client, other = cluster.clients
    count = "cat /sys/class/infiniband/rxe0/ports/1/hw_counters/out_of_seq_request"
    mount = client.mount("3")
    cluster.server.run("head -c 16M /dev/zero > /export/large")
    before = client.run(count)
    with other.paused():
        client.run(f"dd if={mount.path}/large of=/dev/null bs=4M iflag=direct")
        cable = cluster.work / f"rail0-{SERVER}-{other.address.rpartition('.')[2]}"
        unread = int(host.run("ss", "--unix", "--all", "--no-header", "src", cable).split()[3])
    assert 0 < unread < 16 << 20, "the cable was not blocked"
    assert client.run(count) == before


@pytest.mark.cluster(spread=1)
def test_no_impairment_outlives_its_test(cluster):
    show = "tc qdisc show dev eth0"
    server, before = cluster.server, cluster.server.run(show)
    server.shape("delay 1ms loss 1% duplicate 1% corrupt 1% reorder 1% rate 2mbit")
    assert server.run(show) != before
    server.heal()
    assert server.run(show).partition(" seed ")[0] == before.partition(" seed ")[0]


@pytest.mark.cluster(spread=1)
@pytest.mark.nfs("3")
def test_load_notices_a_write_that_was_undone(cluster, mount):
    """The block is written anew before the end, so only the late read can have noticed."""
    with cluster.verified_load((), reread_after=5) as load:
        cluster.server.run(f"""cd {mount.export}; set -- *-twice-1021
            dd if=/dev/zero of="$1" bs=1021 count=1 conv=notrunc
            while cmp -sn 1021 "$1" /dev/zero; do sleep 0.2; done""")
    assert (load.errors, load.mismatches) == ([], 1) and load.rereads


@pytest.mark.cluster(spread=1)
@pytest.mark.nfs("4.2")
def test_load_notices_a_lock_that_was_lost(cluster, mount):
    with cluster.verified_load((), lock=True) as load:
        cluster.server.run("echo expire | tee /proc/fs/nfsd/clients/*/ctl")
        load.await_progress()
    assert load.errors and all("Input/output error" in error for error in load.errors)
