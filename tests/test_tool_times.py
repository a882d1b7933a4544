# SPDX-License-Identifier: GPL-2.0
"""What top, metrics and doctor make of the modules' times, on saved copies of /proc."""

import json
import subprocess
import time

import pytest

from harness.host import PROJECT, run
from test_tool_files import SERVER, machine, promtool  # noqa: F401

MOUNTS = """head:/home /home nfs4 rw,vers=4.2,proto=rdma,port=20049,addr=192.0.2.1 0 0
head:/data /data\\040set nfs4 rw,vers=4.2,proto=rdma,port=20049,addr=192.0.2.1 0 0
head:/old /old nfs rw,vers=3,proto=rdma,port=20049,mountaddr=192.0.2.9,addr=192.0.2.1 0 0
head:/tcp /tcp nfs rw,vers=3,proto=tcp,addr=192.0.2.1 0 0
"""


def stats(calls, size=4096, **phases):
    """Each call takes just so many milliseconds in each phase."""
    phases["total"] = sum(ms for name, ms in phases.items() if name != "path")
    return f"bytes_sent={calls * size} bytes_received={calls * 100} " + " ".join(
        f"{name}_us={round(calls * ms * 1000)} {name}="
        + "0," * (round(ms * 1000) >> 3).bit_length() + str(calls) for name, ms in phases.items())


def client(line, credits=64, more=""):
    """A second of one connection."""
    return {"xprtrdma/status": f"xprt=1 peer=192.0.2.1:20049 server=192.0.2.1 state=READY"
                               f" age_ms=1000 credits={credits} version=4 {more}\n",
            "xprtrdma/stats": f"{line}\nxprt=1 {line}\n", "proc/mounts": MOUNTS}


def address(number):
    return f"10.100.{100 + number // 100}.{100 + number % 100}"


def server(*lines, threads="IIIIIIII", oldest_ms=0):
    """A second of each client. The first has done all, as far as the sum goes."""
    return {**SERVER, "xprtrdma/status": "", "proc/net/rpc/nfsd": f"th {len(threads)} 0\n",
            "svcrdma/status": "".join(
                f"conn={number} peer={address(number)}:700 state=OPEN age_ms=1000 credits=64"
                f" oldest_ms={oldest_ms}\n"
                for number in range(len(lines))),
            "svcrdma/stats": lines[0] + "\n" + "".join(
                f"conn={number} {line}\n" for number, line in enumerate(lines)),
            **{f"proc/{9 + pid}/comm": "nfsd\n" for pid in range(len(threads))},
            **{f"proc/{9 + pid}/status": f"State:\t{state} (so)\n"
               for pid, state in enumerate(threads)}}


@pytest.mark.parametrize("files, finding", [
    (client(stats(50_000, wait=0.01, round_trip=0.3, path=0.005)), None),
    (client(stats(1000, 1 << 20, wait=900, round_trip=64, path=20)), None),
    (client(stats(1000, wait=1, round_trip=30, path=5)), None),
    (client(stats(45, wait=0.01, round_trip=22, path=20)), "slow-network"),
    (client(stats(3, wait=0.01, round_trip=301), more="last_path_us=300000"), "slow-network"),
    (client(stats(20, wait=0.01, round_trip=50, path=0.005)), "slow-server"),
    (client("bytes_sent=0", more="calls=1 oldest_ms=9000"), "slow-server"),
    (client(stats(5, round_trip=0.2), more="calls=60 oldest_ms=9000"), "slow-server"),
    (client(stats(9, 1 << 20, wait=1, round_trip=7000, path=0.2)), "slow-server"),
    (client(stats(1, round_trip=30, path=0.005)), None),
    (client(stats(2000, wait=30, round_trip=2, path=0.5), credits=4), "few-credits"),
    (client(stats(2000, wait=30, round_trip=2, path=0.5)), None),
    (server(stats(50_000, pull=0, queue=0.01, service=0.1, send=0)), None),
    (server(stats(900, queue=50, service=30), threads="R" * 4096), None),
    (server(stats(20, queue=0.01, service=50)), "slow-disk"),
    (server(stats(900, queue=30, service=1), threads="R"), "few-threads"),
    (server(stats(900, queue=40, service=9), stats(9, queue=12, service=1), threads="RRRR"),
     "one-client"),
    (server(stats(900, queue=1, service=4), stats(9, queue=0.1, service=1), threads="RRRR"), None),
    (server(stats(1, queue=0.01, service=25)), None),
    (server("bytes_sent=0", threads="DIII"), None),
    (server("bytes_sent=0", threads="DIII", oldest_ms=2000), "slow-disk"),
    (server("bytes_sent=0", threads="DDDD", oldest_ms=2000), "nfsd-stuck"),
    (server("bytes_sent=0", threads="SSRR", oldest_ms=9000), "nfsd-stuck")])
def test_doctor_names_what_is_slow(host_tool, machine, files, finding):  # noqa: F811
    report = host_tool.json("doctor", machine(files))
    assert [entry["id"] for entry in report["findings"]] == [finding] * bool(finding)


def test_doctor_names_a_bad_line_of_a_copy(host_tool, machine):  # noqa: F811
    done = host_tool.run("doctor", machine(client("total_us=x")))
    assert done.returncode == 2 and "stats, line 1" in done.stderr


def test_top_of_a_client(host_tool, machine):  # noqa: F811
    root = machine(client(stats(2000, 65536, wait=0.25, round_trip=1.5, path=0.004)))
    peer, = host_tool.json("top", root)["client"]["peers"]
    assert (peer["mounts"], peer["versions"]) == (["/home", "/data set"], ["4.2"])
    assert (peer["calls_per_s"], peer["write_bytes_per_s"]) == (2000, 2000 * 65536)
    assert 1024 < peer["total"]["p50_us"] < peer["total"]["p99_us"] < 2048
    *_, titles, _, row = host_tool.run("top", root).stdout.replace(" +1", "+1").splitlines()
    assert dict(zip(titles.split(), row.split(), strict=True)).items() >= {
        "MOUNT": "/home+1", "CALLS": "2.00k", "READ": "200k", "WRITE": "131M", "WAIT": "250us",
        "TRIP": "1.50ms", "PATH": "4us", "NFS": "4.2", "SERVER": "192.0.2.1"}.items()


def test_two_thousand_clients_come_busiest_first_and_make_few_series(
        host_tool, machine, promtool):  # noqa: F811
    root = machine(server(*(stats(1 + number * 7 % 2000, service=1) for number in range(2000))))
    rates = [peer["calls_per_s"] for peer in host_tool.json("top", root)["server"]["peers"]]
    assert rates == list(range(2000, 0, -1))
    assert len(host_tool.json("top", root, "10.100.10[12].*")["server"]["peers"]) == 200
    text = host_tool.run("metrics", root).stdout
    checked = subprocess.run([promtool, "check", "metrics"], input=text, text=True,
                             capture_output=True)
    assert (checked.returncode, checked.stdout + checked.stderr) == (0, "")
    assert text.count("rpcrdma_peer_calls_total{") == 16 and text.count("\n") < 300
    for end, count in ("0.000512", 0), ("0.001024", 1), ("+Inf", 1):
        assert f'_bucket{{side="server",phase="service",le="{end}"}} {count}\n' in text


@pytest.mark.parametrize("filters, count", [
    ([], 1), (["/home/"], 1), (["/data set"], 1), (["head"], 1), (["head:/data"], 1), (["4.2"], 1),
    (["192.0.2.1", "ready"], 1), (["192.0.2.*"], 1), (["/old"], 0), (["/tcp"], 0), (["192.0.2"], 0),
    (["client", "3"], 0)])
def test_status_names_mounts_and_can_be_filtered(host_tool, machine, filters, count):  # noqa: F811
    root = machine(client("bytes_sent=0", more="state_ms=5"))
    status = host_tool.json("status", root, *filters)
    assert (len(status["connections"]), status["healthy"]) == (count, bool(count))
    row = host_tool.run("status", root).stdout.splitlines()[1]
    assert " 1.0s " in row and row.endswith(" 4.2  /home,/data set")


# For each alert: the series that raise it, and their values when it is quiet and when it fires.
ALERTS = {
    "RpcrdmaOutage": {'rpcrdma_current_outage_seconds': ("5x99", "60x99")},
    "RpcrdmaCallStuck": {'rpcrdma_oldest_call_seconds': ("0x99", "40x99")},
    "RpcrdmaNoListener": {'rpcrdma_listeners{state="listening"}': ("0x99", "0x99"),
                          'rpcrdma_module_loaded{side="client"}': ("1x99", "0x99")},
    "RpcrdmaNoDevice": {"rpcrdma_devices": ("1x99", "0x99")},
    "RpcrdmaReconnectStorm": {"rpcrdma_connections_lost_total": ("900+1x99", "0+20x99")},
    "RpcrdmaConnectionLimit": {"rpcrdma_nfsd_connections": ("0x99", "64x99"),
                               "rpcrdma_nfsd_connection_limit": ("0x99", "80x99")},
    "RpcrdmaOnTcp": {"rpcrdma_tcp_connections": ("0x99", "1x99")},
    "RpcrdmaRailUnusable": {"rpcrdma_rail_down": ("0x99", "0x99"),
                            "rpcrdma_rail_avoided": ("0x99", "1x99")},
    "RpcrdmaPinLeft": {"rpcrdma_rail_pinned": ("1x99", "1x1999")},
    "RpcrdmaSlow": {'rpcrdma_call_seconds_sum{phase="service"}': ("0+1x99", "0+90x99"),
                    'rpcrdma_call_seconds_count{phase="service"}': ("0+100x99", "0+100x99")}}


def test_each_alert_fires_when_it_should(host_tool, promtool, tmp_path):  # noqa: F811
    rules = PROJECT / "tools/rpcrdmactl/alerts.yml"
    assert f"SUCCESS: {len(ALERTS)} rules" in run(promtool, "check", "rules", rules)
    names = {family["name"] for family in host_tool.json("metrics", "--root", tmp_path)["metrics"]}
    assert {series.split("{")[0].removesuffix("_sum").removesuffix("_count")
            for inputs in ALERTS.values() for series in inputs} <= names
    (tmp_path / "test.yml").write_text(json.dumps({"rule_files": [str(rules)], "tests": [
        {"interval": "1m",
         "input_series": [{"series": series, "values": values[fires]}
                          for series, values in inputs.items()],
         "promql_expr_test": [{
             "expr": 'count by (alertname) (ALERTS{alertstate="firing"})',
             "eval_time": "25h" if fires and "Pin" in alert else "1h",
             "exp_samples": [{"labels": f'{{alertname="{alert}"}}', "value": 1}] * fires}]}
        for alert, inputs in ALERTS.items() for fires in (0, 1)]}))
    assert "SUCCESS" in run(promtool, "test", "rules", tmp_path / "test.yml")


@pytest.fixture
def screen(host_tool, machine, tmp_path):  # noqa: F811
    """top in a terminal, with a server's files in place of this machine's."""
    def tmux(*arguments):
        return run("tmux", "-S", tmp_path / "tmux", "-f", "/dev/null", *arguments)

    def await_text(text):
        deadline = time.monotonic() + 60
        while text not in (shown := tmux("capture-pane", "-p")):
            assert time.monotonic() < deadline, shown
            time.sleep(0.1)
        return shown.splitlines()

    machine(server(*(stats(1, service=1) for _ in range(2000))))
    tmux("new-session", "-d", "-x", "80", "-y", "24",
         f"bwrap --dev-bind / / --bind {tmp_path}/proc /proc {host_tool.program} top;"
         " echo status $?; stty -a; sleep 60")
    yield tmux, await_text
    tmux("kill-server")


def test_top_fits_its_terminal_and_gives_it_back(screen):
    tmux, await_text = screen
    lines = await_text("less busy")
    assert len(lines) == 24 and lines[0].startswith("rpcrdmactl top")
    assert lines[3].split() == "CLIENT CALLS READ WRITE P50 P99 PULL QUEUE SERVICE SEND".split()
    assert lines[5].startswith(address(0)) and lines[-1] == "... and 1982 more, less busy"
    tmux("resize-window", "-x", "132", "-y", "40")
    assert "CONNS" in await_text("and 1966 more")[3]
    tmux("send-keys", "q")
    assert any(line.endswith("status 0") for line in await_text(" icanon "))
