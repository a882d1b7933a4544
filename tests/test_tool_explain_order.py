# SPDX-License-Identifier: GPL-2.0
"""rpcrdmactl explain gives one answer, whatever the order, form and packing of a log."""

import bz2
import gzip
import io
import json
import lzma
import random
import struct
import subprocess
import zipfile
from datetime import datetime, timezone

import pytest

from test_tool_explain import BACK, LOST, OURS, PASTES, dmesg, trace

BEGAN = 1767225000  # Ten minutes before a new year.
SILENT = f"{OURS} connection lost: RETRY_EXC_ERR on Send (no acknowledgement)"
STORY = [(0, "n1", SILENT), (0.4, "n1", BACK), (5, "n2", "eth0: link up"), (590, "n2", SILENT),
         (620, "n2", BACK), (86400, "n3", LOST), (86500, "n3", "nfs: server head not responding")]


def clock(seconds, form):
    return datetime.fromtimestamp(BEGAN + seconds, timezone.utc).strftime(form)


def syslog(seconds, host, message):
    return f"{clock(seconds, '%b %e %T')} {host} kernel: {message}\n"


def iso(seconds, host, message):
    return f"{clock(seconds, '%FT%T.%f%z')} {host} kernel: {message}\n"


def fields(seconds, host, message):
    return {"__CURSOR": "s=5f;i=1", "__REALTIME_TIMESTAMP": str(round((BEGAN + seconds) * 1e6)),
            "_BOOT_ID": "ab" * 16, "MESSAGE": message, "_SOURCE_MONOTONIC_TIMESTAMP": "12",
            "_MACHINE_ID": "cd" * 16, "_HOSTNAME": host}


def as_json(*event):
    return json.dumps(dict(reversed(fields(*event).items())), separators=(",", ":")) + "\n"


def as_pretty_json(*event):
    return json.dumps(fields(*event), indent="\t", separators=(",", " : ")) + "\n"


def as_export(*event):
    return "".join(f"{key}={value}\n" for key, value in fields(*event).items()) + "\n"


def as_verbose(*event):
    return clock(event[0], "%a %F %T.%f UTC [s=5f;i=1;b=ab]\n") + "".join(
        f"    {key}={value}\n" for key, value in fields(*event).items() if key[:2] != "__")


FORMS = [syslog, iso, as_json, as_pretty_json, as_export, as_verbose]


def gist(verdict):
    return (verdict["first_cause"]["cause"], verdict["first_cause"].get("host"),
            [(outage.get("host"), outage["recovered"]) for outage in verdict["outages"]])


RIGHT = ("LOC_PROT_ERR", "n3", [("n3", False), ("n1", True), ("n2", True)])


@pytest.fixture
def explain(host_tool):
    return lambda text, *files: host_tool.json("explain", *files, input=text.encode())


@pytest.mark.parametrize("form", FORMS)
def test_open_outage_comes_first_in_any_order(explain, form):
    lines = [form(*event) for event in STORY]
    verdict = explain("".join(lines))
    assert gist(verdict) == RIGHT and verdict["other_causes"] == ["RETRY_EXC_ERR"]
    assert explain("".join(reversed(lines))) == verdict
    assert explain("".join(lines[5:] + lines[3:5] + lines[:3])) == verdict


@pytest.mark.parametrize("form", FORMS[2:])
@pytest.mark.parametrize("paste", PASTES)
def test_journals_forms_keep_times_and_hosts_however_they_are_pasted(host_tool, form, paste):
    text = "".join(form(*event) for event in STORY)
    if paste == "glued" and form in (as_export, as_verbose):
        text = text.replace("\n", " \n")
    verdict = host_tool.json("explain", input=PASTES[paste](text))
    assert gist(verdict) == RIGHT
    assert verdict["first_cause"]["time"].startswith("2026-01-01 23:50:00")


def test_dmesg_json_keeps_its_times(explain):
    text = json.dumps({"dmesg": [{"pri": 4, "time": "T1", "msg": LOST},
                                 {"pri": 4, "time": "T2", "msg": BACK.replace("0.312", "")}]},
                      indent=3).replace('"T1"', " 12.500000").replace('"T2"', " 14.000000")
    outage, = explain(text)["outages"]
    assert (outage["time"], outage["recovered"]) == ("12.500000", True)


def zipped(log):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("messages", log)
    return packed.getvalue()


def zstd(log):
    return subprocess.run("zstd", input=log, capture_output=True, check=True).stdout


@pytest.mark.parametrize("pack", [gzip.compress, lzma.compress, bz2.compress, zipped, zstd])
def test_rotated_files_may_be_packed(host_tool, explain, tmp_path, pack):
    lines = [syslog(*event) for event in STORY]
    older = pack("".join(lines[:4]).encode())
    (tmp_path / "messages").write_text("".join(lines[4:]))
    (tmp_path / "messages.1").write_bytes(older)
    assert gist(explain("", *sorted(tmp_path.iterdir()))) == RIGHT
    assert gist(host_tool.json("explain", tmp_path / "messages", "-", input=older)) == RIGHT
    done = host_tool.run("explain", input=older[:-9])
    assert (done.returncode, done.stdout) == (2, "") and "cut short" in done.stderr
    assert " needs " in host_tool.run("explain", input=older, env={"PATH": "/none"}).stderr


def test_files_without_hosts_are_of_one_machine_unless_they_overlap(explain, tmp_path):
    for name, text in {"lost": f"[10.000000] {LOST}\n", "back": f"[12.000000] {BACK}\n",
                       "one": dmesg(LOST, "x", "x", LOST), "other": dmesg("x", BACK, BACK)}.items():
        (tmp_path / name).write_text(text)
    assert gist(explain("", tmp_path / "back", tmp_path / "lost"))[2] == [(None, True)]
    assert gist(explain("", tmp_path / "one", tmp_path / "other"))[2] == [(None, False)]


def test_old_cause_is_not_blamed_for_an_outage_that_has_none(explain):
    closed = "rpcrdma: connection to 192.0.2.1:20049 closed (-103)"
    verdict = explain("".join(syslog(*event) for event in [*STORY[:2], (30, "n1", closed)]))
    assert "first_cause" not in verdict and verdict["other_causes"] == ["RETRY_EXC_ERR"]


@pytest.mark.parametrize("is_shuffled", [False, True])
def test_central_log_of_twenty_thousand_hosts(host_tool, is_shuffled):
    hosts = [f"node{number}" for number in range(20_000)]
    lines = [iso(number / 1000, host, LOST if host == "node17777" else SILENT)
             for number, host in enumerate(hosts)]
    lines += [iso(30 + number / 1000, host, BACK) for number, host in enumerate(hosts)
              if host != "node17777"]
    if is_shuffled:
        random.Random(1).shuffle(lines)
    verdict = host_tool.json("explain", input="".join(lines).encode())
    assert gist(verdict) == ("LOC_PROT_ERR", "node17777",
                             [("node17777", False), *((host, True) for host in hosts[:8])])
    assert (verdict["outages_open"], verdict["outages_omitted"]) == (1, 20_000 - 9)
    assert [row["host"] for row in verdict["timeline"]] == ["node17777"]


def test_what_is_left_out_is_counted(host_tool):
    text = "".join(syslog(0, f"node{number}", SILENT) for number in range(100_005))
    words = host_tool.run("explain", input=text.encode()).stdout
    assert "of them 99992 never ended" in words and " 5 further losses were not followed" in words


def test_failover_ends_an_outage(explain):
    other = "xprtrdma: 198.51.100.1:20049 via rxe1, QP 9:"
    outage, = explain(dmesg(
        SILENT, "xprtrdma: 203.0.113.1:20049: cannot connect: NO_ANSWER (no answer)",
        "xprtrdma: 203.0.113.1:20049: rail 1 of 192.0.2.1 is down: NO_ANSWER (no answer)",
        f"{other} moved from 192.0.2.1:20049 to rail 2 of 192.0.2.1",
        f"{other} connected after an outage of 4.100 s"))["outages"]
    assert (outage["peer"], outage["seconds"]) == ("192.0.2.1:20049", 4.1)
    outage, = explain(trace(
        "xprtrdma_state: conn=4 xprt=0 PROBING -> FENCING event=FAULT cause=PEER_SILENT",
        "xprtrdma_disconnect: conn=4 peer=192.0.2.1:20049 event=lost calls=1 cause=PEER_SILENT",
        "xprtrdma_state: conn=5 xprt=0 CONNECTING -> GREETING event=ESTABLISHED cause=NONE",
        "xprtrdma_connect: conn=5 peer=198.51.100.1:20049 device=rxe1 qp=9"))["outages"]
    assert outage["seconds"] == 2


def test_one_servers_return_ends_no_outage_of_another(explain):
    verdict = explain(dmesg(SILENT, "xprtrdma: 192.0.2.9:20049: cannot connect: NO_LISTENER", BACK))
    assert gist(verdict) == ("NO_LISTENER", None, [(None, False), (None, True)])


def test_outage_does_not_run_on_through_a_later_connection(explain):
    outage, = explain("".join(syslog(*event) for event in [
        (0, "n1", SILENT), (9000, "n1", LOST), (9001, "n1", BACK)]))["outages"]
    assert clock(9000, "%T") in json.dumps(outage)


def test_hosts_as_pdsh_shows_them(explain):
    verdict = explain(f"n1: [ 100.000000] {SILENT}\nn2: [ 200.000000] {LOST}\n"
                      f"n2: [ 204.000000] {BACK}\n")
    assert gist(verdict) == ("RETRY_EXC_ERR", "n1", [("n1", False), ("n2", True)])
    verdict = explain(f"DMAR: [DMA Read] Request device [af:00.0] fault addr 0\n{LOST}\n")
    assert gist(verdict)[:2] == ("IOMMU_FAULT", None)


def test_trace_dat_that_is_cut_short_is_refused(host_tool):
    """The guests' tests cut real ones."""
    header = b"\x17\x08\x44tracing6\0\0\x08" + struct.pack("<I", 4096)
    whole = (header + b"flyrecord\0" + struct.pack("<QQ", 4096, 4096)).ljust(8192, b"\0")
    for length in (12, 20, 30, 4096, 8191):
        done = host_tool.run("explain", input=whole[:length])
        assert (done.returncode, done.stdout) == (2, "") and "is cut short" in done.stderr
    assert "trace-cmd cannot read" in host_tool.run("explain", input=whole).stderr
    assert "needs trace-cmd" in host_tool.run("explain", input=whole, env={"PATH": "/x"}).stderr
