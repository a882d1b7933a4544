# SPDX-License-Identifier: GPL-2.0
"""rpcrdmactl's status, history, metrics and doctor, on saved copies of /proc and /sys."""

import json
import os
import re
import signal
import subprocess
import time

import pytest

from harness import debian, host

NOW = 1_800_000_000
PEER = "peer=192.0.2.1:20049"
READY = (f"xprt=1 conn=9 {PEER} device=mlx5_0 port=1 qp=77 state=READY state_ms=65000 credits=64"
         " inline_send=20480 inline_receive=4096 mtu=4096 calls=2 oldest_ms=1500 served=10"
         " reconnects=4 last_cause=LOC_LEN_ERR from_the_future=1\n")
WAITING = ("xprt=2 peer=[2001:db8::1]:20049 state=BACKOFF state_ms=40 reconnects=0 outage_ms=9250"
           " last_cause=NO_LISTENER\n")
BOUND = ("xprt=3 peer=198.51.100.1:20049 server=192.0.2.1 rail=1 state=BACKOFF outage_ms=900"
         " last_cause=CALLS_BOUND bound_calls=2 bound_to=192.0.2.7\n")
SERVING = "conn=3 peer=192.0.2.7:40000 device=mlx5_0 port=1 qp=80 state=OPEN state_ms=5 calls=1\n"
ODD_NAME = 'conn=4 peer=192.0.2.8:1 device=a\\040"b\\033[2J\x1b\xff state=O"\\134\\012N\n'
PORT = "sys/class/infiniband/mlx5_0/ports"
MODULES = ("xprtrdma/", "svcrdma/")


@pytest.fixture
def machine(tmp_path):
    """A healthy client with one RoCE port. Calling it writes files, and gives the option."""
    def write(files=()):
        for name, text in dict(files).items():
            path = tmp_path / (f"proc/net/{name}" if name.startswith(MODULES) else name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text.encode("latin-1"))
            os.utime(path, (NOW, NOW))
        return f"--root={tmp_path}"

    write({"xprtrdma/status": READY, "xprtrdma/history": "", "xprtrdma/totals": "connected=1\n",
           f"{PORT}/1/state": "4: ACTIVE\n", f"{PORT}/1/link_layer": "Ethernet\n",
           f"{PORT}/1/gid_attrs/ndevs/0": "ens1\n",
           f"{PORT}/1/gids/2": "0000:0000:0000:0000:0000:ffff:c000:0202\n"})
    return write


def test_status_has_a_row_for_each_connection(host_tool, machine):
    done = host_tool.run("status", machine({"svcrdma/status": SERVING}))
    titles, client, server = map(str.split, done.stdout.splitlines())
    assert done.returncode == 0
    assert dict(zip(titles, client, strict=True)) == {
        "SIDE": "client", "PEER": "192.0.2.1:20049", "RAIL": "-", "DEVICE": "mlx5_0", "QP": "77",
        "STATE": "READY", "AGE": "1m05s", "CREDITS": "64", "INLINE": "20480/4096", "MTU": "4096",
        "CALLS": "2", "OLDEST": "1.5s", "RECONNECTS": "4", "OUTAGE": "-",
        "LAST-CAUSE": "LOC_LEN_ERR", "SECURE": "-", "NFS": "-", "MOUNTS": "-"}
    assert server[:2] == ["server", "192.0.2.7:40000"] and len(server) == len(titles)


def test_status_fails_during_an_outage(host_tool, machine):
    status = host_tool.json("status", machine({"xprtrdma/status": READY + WAITING}))
    assert not status["healthy"] and "from_the_future" not in status["connections"][0]
    assert status["connections"][1] == {
        "side": "client", "xprt": 2, "peer": "[2001:db8::1]:20049", "state": "BACKOFF",
        "state_ms": 40, "reconnects": 0, "outage_ms": 9250, "last_cause": "NO_LISTENER"}


def test_calls_that_wait_for_their_rail_are_explained(host_tool, machine):
    root = machine({"xprtrdma/status": READY + BOUND})
    ready, bound = host_tool.json("status", root)["connections"]
    assert (bound["bound_calls"], bound["bound_to"]) == (2, "192.0.2.7") and "waiting" not in ready
    assert "2 unanswered calls to 192.0.2.1 wait for the rail from 192.0.2.7" in bound["waiting"]
    done = host_tool.run("status", root)
    assert done.returncode == 1 and bound["waiting"] in done.stdout and "SECURE" not in done.stdout
    finding, = host_tool.json("doctor", root)["findings"]
    assert finding["summary"] == bound["waiting"]
    for words in ("Mend the rail", "svcrdma", "NFSv4.1", "--unsafe-resend", "undo a later write"):
        assert words in finding["remedy"]


def test_failed_proof_is_explained(host_tool, machine):
    root = machine({"xprtrdma/status": WAITING.replace("NO_LISTENER", "NOT_PROVEN")})
    finding, = host_tool.json("doctor", root)["findings"]
    port = re.search(r"define RPCRDMA_KEY_PORT\s+(\d+)",
                     (host.PROJECT / "include/rpcrdma/proof.h").read_text())[1]
    assert f"RDMA port {port} " in finding["remedy"] and "iwpmd" in finding["remedy"]


def test_watch_shows_changes(host_tool, machine):
    with subprocess.Popen([host_tool.program, "status", "--watch", "--json", machine()],
                          stdout=subprocess.PIPE) as watch:
        try:
            assert json.loads(watch.stdout.readline())["healthy"]
            machine({"xprtrdma/status": WAITING})
            assert any(not json.loads(line)["healthy"] for line in watch.stdout)
        finally:
            watch.send_signal(signal.SIGTERM)


@pytest.mark.parametrize("command", ["status", "history"])
def test_missing_modules_are_named(host_tool, tmp_path, command):
    done = host_tool.run(command, "--root", tmp_path)
    assert done.returncode == 1 and "neither xprtrdma nor svcrdma" in done.stderr
    (tmp_path / "sys/module/rpcrdma").mkdir(parents=True)
    assert "in-tree" in host_tool.run(command, "--root", tmp_path).stderr


def test_other_namespace_is_not_taken_for_missing_modules(host_tool, tmp_path):
    (tmp_path / "sys/module/xprtrdma/parameters").mkdir(parents=True)
    done = host_tool.run("status", "--root", tmp_path)
    assert done.returncode == 1 and "initial network namespace" in done.stderr
    notes = host_tool.json("doctor", "--root", tmp_path)["notes"]
    assert [note["id"] for note in notes] == ["other-namespace"]
    metrics = host_tool.run("metrics", "--root", tmp_path).stdout
    assert 'loaded{side="client"} 1\n' in metrics and 'visible{side="client"} 0\n' in metrics


def test_file_that_cannot_be_read_is_named(host_tool, tmp_path):
    (tmp_path / "proc/net/xprtrdma/status").mkdir(parents=True)
    done = host_tool.run("status", "--root", tmp_path)
    assert done.returncode == 2 and "xprtrdma/status: Is a directory" in done.stderr


def test_connection_that_is_still_being_accepted_is_no_problem(host_tool, machine):
    root = machine({**SERVER, "svcrdma/status": SERVING.replace("OPEN", "NEW")})
    status = host_tool.json("status", root)
    assert status["healthy"] and status["connections"][1]["state"] == "NEW"
    assert host_tool.json("doctor", root)["healthy"]
    assert 'connections{side="server",state="NEW"} 1\n' in host_tool.run("metrics", root).stdout


@pytest.mark.parametrize("field", ["qp=seven", "qp=", "qp", "time=1e99", f"calls={10 ** 30}"])
def test_damaged_line_is_refused(host_tool, machine, field):
    done = host_tool.run("status", machine({"xprtrdma/status": f"{READY}xprt=2 {field}\n"}))
    assert done.returncode == 2 and "status, line 2" in done.stderr


def test_copy_saved_with_crlf_reads_the_same(host_tool, machine):
    clean = host_tool.json("status", machine({"xprtrdma/status": WAITING}))
    root = machine({"xprtrdma/status": WAITING[:-1] + "\r\n\r\n"})
    assert host_tool.json("status", root) == clean


def test_odd_names_stay_text(host_tool, machine):
    root = machine({"svcrdma/status": ODD_NAME})
    escaped = 'a "b\\033[2J\\033\\377'
    assert host_tool.json("status", root)["connections"][1]["device"] == escaped
    assert escaped in host_tool.run("status", root).stdout


def test_history_is_in_words_and_in_order(host_tool, machine):
    root = machine({"xprtrdma/history": f"""\
time={NOW}.005 event=lost xprt=1 {PEER} device=rxe0 qp=5 cause=LOC_PROT_ERR operation=send \
xid=0x0000beef procedure=WRITE calls=3
time={NOW + 2}.000 event=failed {PEER} cause=REJECTED error=28 count=4 last={NOW + 3}.500
time={NOW + 4}.000 event=connected {PEER} outage_ms=3995
time={NOW + 5}.000 event=poison {PEER} xid=0x00000001 procedure=READ strikes=5
time={NOW + 6}.000 event=novel {PEER} cause=NOVEL
""", "svcrdma/history": f"time={NOW + 1}.000 event=closed peer=192.0.2.7:9 cause=DISCONNECTED\n"})
    assert host_tool.run("history", root, env={"TZ": "XXX-1"}).stdout.splitlines() == [
        "2027-01-15 09:00:00.005  client  192.0.2.1:20049 via rxe0, QP 5: connection lost:"
        " LOC_PROT_ERR on Send, WRITE call, XID 0x0000beef (a local key or range was wrong);"
        " 3 calls in flight",
        "2027-01-15 09:00:01.000  server  192.0.2.7:9: closed in good order (the peer closed the"
        " connection)",
        "2027-01-15 09:00:02.000  client  192.0.2.1:20049: cannot connect: REJECTED (the peer"
        " refused the connection, error 28); 4 times until 2027-01-15 09:00:03.500",
        "2027-01-15 09:00:04.000  client  192.0.2.1:20049: connected after an outage of 3.995 s",
        "2027-01-15 09:00:05.000  client  192.0.2.1:20049: READ call, XID 0x00000001, has broken 5"
        " connections",
        "2027-01-15 09:00:06.000  client  192.0.2.1:20049: novel: NOVEL (a cause that this release"
        " does not know)"]
    assert host_tool.json("history", root)["events"][0]["time"] == NOW + 0.005


@pytest.mark.parametrize("since, count", [
    ("90s", 1), ("2m", 1), ("-11min", 2), ("2 hours ago", 2), ("1D", 3), ("08:45", 2), ("23:00", 3),
    ("2027-01-15 08:59:00.001", 0), ("2027-01-15T08:59", 1), ("2027-01-15", 3),
    (f"@{NOW - 60}", 1)])
def test_history_since(host_tool, machine, since, count):
    root = machine({"xprtrdma/history": f"""time={NOW - 9000}.000 event=connected {PEER}
time={NOW - 8000}.000 event=failed {PEER} count=9 last={NOW - 600}.000
time={NOW - 60}.000 event=connected {PEER}
"""})
    events = host_tool.json("history", root, f"--since={since}", env={"TZ": "XXX-1"})["events"]
    assert len(events) == count


def test_history_explains_a_reply_that_was_not_kept(host_tool, machine):
    root = machine({"svcrdma/history": f"time={NOW}.000 event=unkept {PEER} error=-28\n"})
    assert "would run again if resent (error -28)" in host_tool.run("history", root).stdout


@pytest.fixture(scope="session")
def promtool():
    """Installing its package would start a server."""
    return host.cached("prometheus", lambda root: debian.unpack(["prometheus"], root)
                       ) / "usr/bin/promtool"


def test_metrics(host_tool, machine, promtool):
    text = host_tool.run("metrics", machine({
        "xprtrdma/status": READY + READY + WAITING + WAITING.replace("9250", "100"),
        "xprtrdma/totals": "connected=7 outage_ms=1250\ncause=LOC_LEN_ERR lost=3 failed=0\n"
                           "cause=NO_ANSWER lost=1 failed=6\n",
        "svcrdma/status": SERVING + ODD_NAME, "svcrdma/totals": "connected=2\n"})).stdout
    checked = subprocess.run([promtool, "check", "metrics"], input=text, text=True,
                             capture_output=True)
    assert (checked.returncode, checked.stdout + checked.stderr) == (0, "")
    samples = [line.removeprefix("rpcrdma_") for line in text.splitlines() if line[0] != "#"]
    assert len({sample.rsplit(" ", 1)[0] for sample in samples}) == len(samples)
    assert set(samples) >= {
        'module_loaded{side="server"} 1', 'connects_total{side="client"} 7',
        'connections_lost_total{side="client"} 4', 'connections_lost_total{side="server"} 0',
        'disconnects_total{side="client",cause="LOC_LEN_ERR"} 3',
        'connect_failures_total{side="client",cause="NO_ANSWER"} 6',
        'outage_seconds_total{side="client"} 1.250', 'connections{side="client",state="READY"} 2',
        'current_outage_seconds{side="client",peer="[2001:db8::1]:20049"} 9.250',
        'calls_in_flight{side="client"} 4', 'oldest_call_seconds{side="client"} 1.500'}


def test_metrics_without_modules(host_tool, tmp_path):
    done = host_tool.run("metrics", "--root", tmp_path)
    assert done.returncode == 0 and done.stdout.splitlines()[2:] == [
        'rpcrdma_module_loaded{side="client"} 0', 'rpcrdma_module_loaded{side="server"} 0']


def losses(count, ago, who=f"xprt=1 {PEER}", together=1, more=""):
    def lines(event):
        return "".join(f"time={NOW - ago}.000 {event} {who.format(port)}\n"
                       for port in range(together))
    return (lines(f"event=lost cause=RETRY_EXC_ERR {more}") + lines("event=connected")) * count


SERVER = {"svcrdma/status": "", "proc/fs/nfsd/portlist": "rdma 20049\ntcp 2049\n"}
BARE_INFINIBAND = {f"{PORT}/1/gid_attrs/ndevs/0": "", f"{PORT}/1/link_layer": "InfiniBand\n"}
LISTENER = "state=listening port=20049 threads=1 connections={} connection_limit=80\n"
CLIENTS = "peer=192.0.2.7:4000{}"


@pytest.mark.parametrize("files, findings, notes", [
    ({}, "", ""),
    ({"xprtrdma/history": losses(2, 5)}, "", ""),
    ({"xprtrdma/history": losses(50, 600)}, "", ""),
    ({"xprtrdma/history": losses(5, 30)}, "reconnect-storm", ""),
    ({"xprtrdma/history": losses(1, 600, more=f"count=300 last={NOW}.000")}, "reconnect-storm", ""),
    ({"xprtrdma/history": losses(1, 600, more=f"count=300 last={NOW - 300}.000")}, "", ""),
    ({"xprtrdma/history": losses(1, 86400, more=f"count=3000 last={NOW - 100}.000")}, "", ""),
    ({**SERVER, "svcrdma/history": losses(1, 1, CLIENTS, more=f"count=40 last={NOW}.000")}, "", ""),
    ({"xprtrdma/history": losses(1, 5, "xprt={} " + PEER, together=16)}, "", ""),
    ({**SERVER, "svcrdma/history": losses(1, 5, CLIENTS, together=9)}, "", ""),
    ({**SERVER, "svcrdma/history": losses(5, 5, CLIENTS, together=2)}, "reconnect-storm", ""),
    ({**SERVER, "svcrdma/history": losses(3, 5, CLIENTS, more="xid=0x1")}, "poison-call", ""),
    ({"xprtrdma/history": f"time={NOW}.000 event=poison {PEER} strikes=4\n"}, "poison-call", ""),
    ({"xprtrdma/status": WAITING}, "outage", ""),
    ({"xprtrdma/status": BOUND}, "calls-bound", ""),
    ({"xprtrdma/status": READY.replace("\n", " bound_calls=1\n")}, "calls-bound", ""),
    ({"xprtrdma/status": BOUND.replace("CALLS_BOUND", "FLUSHED")}, "", ""),
    ({"xprtrdma/status": WAITING.replace("\n", " bound_calls=1\n")}, "calls-bound outage", ""),
    ({**SERVER, "svcrdma/history": f"time={NOW}.000 event=insecure {PEER}\n" * 9}, "", ""),
    ({f"{PORT}/2/state": "1: DOWN\n"}, "", "port-down"),
    ({f"{PORT}/1/state": "2: INIT\n"}, "port-down", ""),
    ({f"{PORT}/1/state": "1: DOWN\n", f"{PORT}/2/state": "4: ACTIVE\n"}, "port-down", ""),
    ({f"{PORT}/1/gids/2": "fe80:0000:0000:0000:0000:0000:0000:0001\n"}, "wrong-interface", ""),
    ({f"{PORT}/1/gids/2": "", f"{PORT}/1/link_layer": "InfiniBand\n"}, "", ""),
    ({**BARE_INFINIBAND, "xprtrdma/status": ""}, "no-ipoib", ""),
    (BARE_INFINIBAND, "", "no-ipoib"),
    ({"sys/module/svcrdma/refcnt": "0\n"}, "empty-module", ""),
    ({"xprtrdma/history": losses(1, 5, "xprt={} " + PEER, together=100)}, "reconnect-storm", ""),
    ({**SERVER, "svcrdma/listeners": LISTENER.format(63)}, "", ""),
    ({**SERVER, "svcrdma/listeners": LISTENER.format(64) * 2}, "connection-limit", ""),
    ({**SERVER, "svcrdma/listeners": "state=unbound address=192.0.2.1\n"}, "no-listener", ""),
    ({**SERVER, "svcrdma/listeners": "state=listening threads=0\n"}, "no-listener", ""),
    ({"sys/module/rpcrdma/refcnt": "0\n"}, "in-tree-module", ""),
    ({"svcrdma/status": ""}, "", ""),
    ({"proc/fs/nfsd/portlist": "tcp 2049\n"}, "", ""),
    ({**SERVER, "proc/fs/nfsd/portlist": "tcp 2049\n"}, "no-listener", ""),
    ({**SERVER, "proc/fs/nfsd/portlist": "rdma 2050\n"}, "", "wrong-port")])
def test_doctor_tells_faults_from_ordinary_life(host_tool, machine, files, findings, notes):
    report = host_tool.json("doctor", machine(files))
    assert [entry["id"] for entry in report["findings"]] == findings.split()
    assert [entry["id"] for entry in report["notes"]] == notes.split()


def test_doctor_names_only_counters_that_rise(host_tool, machine, tmp_path):
    """The last counter is a pipe, which holds the doctor back while the others change."""
    readings = {"counters/symbol_error": (3, 5), "hw_counters/out_of_buffer": (900, 900),
                "hw_counters/packet_seq_err": (0, 4)}
    root = machine({f"{PORT}/1/{name}": f"{first}\n" for name, (first, _) in readings.items()})
    last = tmp_path / PORT / "1/hw_counters/rcvd_seq_err"
    os.mkfifo(last)
    with subprocess.Popen([host_tool.program, "doctor", root], stdout=subprocess.PIPE,
                          text=True) as doctor:
        with last.open("w"):
            last.unlink()
            machine({f"{PORT}/1/{name}": f"{then}\n" for name, (_, then) in readings.items()})
        assert "mlx5_0 port 1 (ens1) are rising: symbol_error +2.\n" in doctor.stdout.read()
    assert doctor.returncode == 1


def test_doctor_is_on_time_when_a_check_never_returns(host_tool, machine, tmp_path):
    """Opening a pipe that nobody writes stands for a wait on nfsd's mutex."""
    root = machine({**SERVER, "sys/module/rpcrdma/refcnt": "0\n", "xprtrdma/status": WAITING})
    portlist = tmp_path / "proc/fs/nfsd/portlist"
    portlist.unlink()
    os.mkfifo(portlist)
    began = time.monotonic()
    report = host_tool.json("doctor", root, timeout=60)
    assert time.monotonic() - began < 15 and set(report) == {"findings", "notes", "healthy"}
    assert [entry["id"] for entry in report["findings"]] == [
        "in-tree-module", "unfinished", "outage"]
    assert "nfsd/portlist" in report["findings"][1]["summary"]
