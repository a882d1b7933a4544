# SPDX-License-Identifier: GPL-2.0
"""rpcrdmactl explain, on each kind of input and in each way that people paste it."""

import random
import re
import subprocess
import textwrap

import pytest

from harness.host import PROJECT

OURS = "xprtrdma: 192.0.2.1:20049 via rxe0, QP 18:"
LOST = (f"{OURS} connection lost: LOC_PROT_ERR on Send, WRITE call, XID 0x1a2b3c4d (a local key or"
        " range was wrong, error -22); 3 calls will be resent")
BACK = f"{OURS} connected after an outage of 0.312 s"
ZEROES = " 00" * 16
LAST_ROW = "00000030: 00 00 00 00 00 00 89 12 0a 00 02 a7 00 1c 3e d3"


def dmesg(*messages):
    return "".join(f"[{100 + 2 * at:5}.250000] {text}\n" for at, text in enumerate(messages))


def trace(*events):
    return "".join(f"   kworker/1:2-71   [001]   {50 + at}.000100: {text}\n"
                   for at, text in enumerate(events))


INPUTS = {
    "our log": (dmesg("eth0: link up", LOST, BACK), {
        "cause": "LOC_PROT_ERR", "operation": "Send", "procedure": "WRITE", "xid": "0x1a2b3c4d",
        "qp": 18, "error": -22, "peer": "192.0.2.1:20049", "time": "102.250000"}, "client"),
    "our server's log": (dmesg(
        "svcrdma: [2001:db8::2]:41234 via rxe0, QP 17: connection lost: REM_ACCESS_ERR on RDMA"
        " Write, NFSv3 procedure 6, XID 0x00000007 (the peer refused the key or range)"), {
        "cause": "REM_ACCESS_ERR", "operation": "RDMA Write", "procedure": "NFSv3 procedure 6",
        "xid": "0x00000007", "peer": "[2001:db8::2]:41234", "side": "server"}, "client"),
    "failed mount": (dmesg("xprtrdma: 192.0.2.1:20049: cannot connect: NO_LISTENER (nothing)"),
                     {"cause": "NO_LISTENER"}, "server"),
    "failed accept": (dmesg("svcrdma: 192.0.2.2:4 via rxe0: cannot accept: SETUP_FAILED (a queue"
                            " or buffer could not be created, error -12)"),
                      {"cause": "SETUP_FAILED", "error": -12}, "server"),
    "refusal": (dmesg(f"{OURS} READ call, XID 0x00000002, failed: the server answered ERR_CHUNK",
                      "eth0: link up"), {"cause": "ERR_CHUNK", "procedure": "READ"}, "server"),
    "unmappable": (dmesg(f"{OURS} READ call, XID 0x00000002, cannot be mapped for the device"
                         " (error -5); retrying it"),
                   {"cause": "MAPPING_FAILED", "error": -5}, "client"),
    "summary": (dmesg("xprtrdma: 2001:db8::1: 37 more events in 30 s, of them 1 lost connection;"
                      " the last cause was RETRY_EXC_ERR; now connected"),
                {"cause": "RETRY_EXC_ERR", "peer": "2001:db8::1"}, "network"),
    "hang-up first": (dmesg(f"{OURS} connection lost: DISCONNECTED (the peer closed it); 1 call",
                            f"{OURS} cannot connect: NO_LISTENER (nothing listens)"),
                      {"cause": "NO_LISTENER"}, "server"),
    "bound calls": (dmesg(f"{OURS} cannot connect: CALLS_BOUND (calls wait)",
                          f"{OURS} cannot connect: NO_ANSWER (the peer did not answer in time)"),
                    {"cause": "NO_ANSWER"}, "network"),
    "failed proof": (dmesg("svcrdma: 192.0.2.2:4 via rxe0: cannot accept: NOT_PROVEN (no proof)"),
                     {"cause": "NOT_PROVEN"}, "network"),
    "forgery": (dmesg("svcrdma: 192.0.2.2:4 via rxe0: connection lost: FORGED_MESSAGE (not its)"),
                {"cause": "FORGED_MESSAGE"}, "client"),
    "our trace": (trace(
        "xprtrdma_wc_send:     conn=4 xid=0x00000009 status=SUCCESS (0/0x0)",
        "xprtrdma_wc_receive:  conn=4 xid=0x00000000 status=WR_FLUSH_ERR (5/0x0)",
        "xprtrdma_wc_fastreg:  conn=4 xid=0x0000000a status=MW_BIND_ERR (6/0x0)",
        "xprtrdma_state:       conn=4 xprt=1 READY -> FENCING event=FAULT cause=MW_BIND_ERR",
        "xprtrdma_disconnect:  conn=4 peer=192.0.2.1:20049 event=lost calls=1 cause=MW_BIND_ERR"
        " xid=0x0000000a error=0 operation=memory registration",
        "xprtrdma_connect:     conn=5 peer=192.0.2.1:20049 device=rxe0 qp=20"), {
        "cause": "MW_BIND_ERR", "operation": "memory registration", "xid": "0x0000000a",
        "peer": "192.0.2.1:20049", "time": "52.000100"}, "client"),
    "in-tree trace": (trace(
        "svcrdma_wc_send:      cq.id=3 cid=11",
        "rpc_call_status:      task:00000001@00000002 status=-107",
        "svcrdma_wc_read_err:  cq.id=3 cid=12 status=RETRY_EXC_ERR (12/0x81)",
        "svcrdma_wc_recv_flush: cq.id=4 cid=13 status=WR_FLUSH_ERR (5/0x0)"),
        {"cause": "RETRY_EXC_ERR", "operation": "RDMA Read", "side": "server"}, "network"),
    "connection manager": (trace("cm_event_handler:     cm.id=2 src=192.0.2.2:5 dst=192.0.2.1:99"
                                 " tos=0 REJECTED (8/8)"),
                           {"cause": "NO_LISTENER", "peer": "192.0.2.1:99"}, "server"),
    "after our ping": (trace(*(f"cm_event_handler:     cm.id=2 src=192.0.2.2:5 dst=192.0.2.1:{port}"
                               f" tos=0 REJECTED (8/{reason})"
                               for port, reason in [(0, 8), (20049, 10)])),
                       {"cause": "STALE_CONNECTION", "peer": "192.0.2.1:20049"}, "client"),
    "old status": (dmesg("rpcrdma: Recv: local length error (1/0x0)"),
                   {"cause": "LOC_LEN_ERR", "operation": "Receive"}, "server"),
    "mlx5 bytes": (dmesg("mlx5_1: dump_cqe:280:(pid 5): dump error cqe", f"00000000:{ZEROES}",
                         f"00000010:{ZEROES}", f"00000020:{ZEROES}", LAST_ROW, "eth0: link up"), {
        "cause": "REM_INV_REQ_ERR", "operation": "Send", "qp": 0x2a7, "syndrome": 0x12,
        "vendor_syndrome": 0x89, "opcode": 0x0a}, "peer"),
    "mlx5 with status": (dmesg("mlx5_0: WC error: 10, Message: remote access error",
                               "cqe_dump: " + LAST_ROW.replace("12 0a", "13 10")), {
        "cause": "REM_ACCESS_ERR", "operation": "RDMA Read", "syndrome": 0x13}, "client"),
    "mlx5 words": (dmesg("mlx5_0:dump_cqe:262:(pid 0): dump error cqe",
                         *["00000000 00000000 00000000 00000000"] * 3,
                         "00000000 0000d701 0000004b 000000e2"),
                   {"cause": "LOC_LEN_ERR", "operation": "Receive", "qp": 0x4b}, "peer"),
    "other stack": (dmesg("svcrdma: disagrees about version of symbol ib_alloc_mr",
                          "svcrdma: Unknown symbol ib_alloc_mr (err -22)"),
                    {"cause": "OTHER_RDMA_STACK", "side": "server"}, "module"),
    "other kernel": (dmesg("rpcrdma: disagrees about version of symbol module_layout"),
                     {"cause": "OTHER_KERNEL"}, "module"),
    "not installed": ("modprobe: FATAL: Module xprtrdma not found in directory /lib/modules/6.8\n",
                      {"cause": "NO_MODULE", "side": "client"}, "module"),
    "unsigned": ("modprobe: ERROR: could not insert 'svcrdma': Key was rejected by service\n",
                 {"cause": "UNSIGNED_MODULE"}, "module"),
    "unfit": (dmesg("rpcrdma: 'frwr' mode is not supported by device qib0"),
              {"cause": "DEVICE_UNFIT"}, "client"),
    "eviction": (dmesg("nfsd: too many open connections, consider increasing the number of"
                       " threads"),
                 {"cause": "EVICTED"}, "server"),
    "adapter": (dmesg("mlx5_core 0000:5e:00.1: poll_health:9:(pid 0): device's health compromised",
                      f"{OURS} connection lost: FLUSHED (the queue pair failed)"),
                {"cause": "ADAPTER_FAILED", "device": "5e:00.1", "time": "100.250000"}, "adapter"),
    "iommu": (dmesg("mlx4_core 0000:41:00.0: AMD-Vi: Event logged [IO_PAGE_FAULT domain=0x0012]"),
              {"cause": "IOMMU_FAULT", "device": "41:00.0"}, "adapter"),
    "crash": (dmesg("BUG: kernel NULL pointer dereference, address: 0000000000000008",
                    "RIP: 0010:__list_del_entry_valid+0x29/0x90", "Call Trace:",
                    "svcrdma_call_take+0x41/0xb0 [svcrdma]", "---[ end trace 0 ]---"),
              {"cause": "KERNEL_CRASH", "side": "server", "time": "100.250000"}, "kernel"),
}


def quote(text, mark):
    return "".join(mark + line for line in text.splitlines(keepends=True))


def wrap(text):
    return "".join(textwrap.fill(line, 37, break_long_words=False, break_on_hyphens=False) + "\n"
                   for line in text.splitlines())


PASTES = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "quoted": lambda text: quote(text, "> > ").encode(),
    "wrapped and quoted": lambda text: quote(wrap(text), ">> ").encode(),
    "joined": lambda text: text.replace("\n", " ").encode(),
    "glued": lambda text: text.replace("\n", "").encode(),
    "from a web page": lambda text: text.replace(" ", "\N{NO-BREAK SPACE}").encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "coloured": lambda text: re.sub(r"(\w+):", "\x1b[33m\\1\x1b[0m:", text).encode(),
    "in a mail": lambda text: f"Hello,\n\nI see: \n\n{text}\nAny idea?\n".encode(),
}


@pytest.fixture
def explain(host_tool):
    return lambda text: host_tool.json("explain", input=text.encode())


@pytest.mark.parametrize("name", INPUTS)
def test_first_cause_however_it_is_pasted(host_tool, explain, name):
    text, expected, look_at = INPUTS[name]
    verdict = explain(text)
    assert {key: verdict["first_cause"].get(key) for key in expected} == expected
    assert verdict["look_at"] == look_at and not verdict["healthy"]
    for paste, change in PASTES.items():
        assert host_tool.json("explain", input=change(text)) == verdict, paste


def test_answer_in_words(host_tool, tmp_path):
    (tmp_path / "log").write_text(INPUTS["mlx5 bytes"][0] + dmesg(LOST, BACK))
    done = host_tool.run("explain", tmp_path / "log")
    assert done.returncode == 1
    for line in ("First cause: REM_INV_REQ_ERR on Send, QP 0x2a7 (the peer refused the request",
                 "syndrome 0x12, vendor syndrome 0x89, opcode 0x0a", "Also seen: LOC_PROT_ERR\n",
                 "and reconnected after 0.312 s.", "Look at: the peer\nNext step: "):
        assert line in done.stdout


OLD = ["RPC: rpcrdma_sendcq_process_wc: frmr ffff8800aa (stale): WR flushed",
       "rpcrdma: connection to 192.0.2.1:20049 on mlx4_0, memreg 5 slots 32 ird 16"]


@pytest.mark.parametrize("before, after, time, seconds", [
    ("[   10.500000] ", "[   12.000000] ", "10.500000", 1.5),
    ("<4>[10.500000][ T71] ", "<6>[12.000000][ T71] ", "10.500000", 1.5),
    ("Jun  3 23:59:50 n1 kernel: ", "Jun  4 00:01:00 n1 kernel: ", "Jun 3 23:59:50", 70),
    ("Jun 13 08:00:00 n1 kernel: [1.000000] ", "Jun 13 08:00:09 n1 kernel: [2.000000] ",
     "Jun 13 08:00:00", 9),
    ("[Tue Dec 31 23:59:59 2024] ", "[Wed Jan  1 00:00:02 2025] ", "Dec 31 23:59:59 2024", 3),
    ("2025-03-30T01:59:59.250000+01:00 n1 kernel: ", "2025-03-30T03:00:01.000000+02:00 n1 kernel: ",
     "2025-03-30T01:59:59.250000+01:00", 1.75),
    ("2025-06-03T08:00:00,000000+00:00 ", "2025-06-03T08:00:00,500000+00:00 ",
     "2025-06-03T08:00:00,000000+00:00", 0.5),
    ("1750000000.000000 n1 kernel: ", "1750000004.000000 n1 kernel: ", "1750000000.000000", 4),
    ("Mär 03 08:00:00 n1 kernel: ", "Mär 03 08:00:05 n1 kernel: ", "08:00:00", 5),
    ("Feb 29 23:59:50 n1 kernel: ", "Mar  1 00:00:10 n1 kernel: ", "Feb 29 23:59:50", 20),
    ("Dec 31 23:59:50 n1 kernel: ", "Jan  1 00:00:10 n1 kernel: ", "Dec 31 23:59:50", 20),
    ("[   10.500000 <    0.000100>] ", "[   12.000000 <    1.500000>] ", "10.500000", 1.5),
    ("[Tue Jun  3 08:00:00 2025 <    0.000100>] ", "[Tue Jun  3 08:00:02 2025 <    2.000000>] ",
     "Jun 3 08:00:00 2025", 2),
    ("[Jun 3 08:00] ", "[  +0.400000] ", "Jun 3 08:00", None),
    ("", "", None, None)])
@pytest.mark.parametrize("newline", ["\n", " ", ""])
def test_timestamps(explain, before, after, time, seconds, newline):
    outage, = explain(before + OLD[0] + newline + after + OLD[1])["outages"]
    assert (outage.get("time"), outage.get("seconds"), outage["recovered"]) == (time, seconds, True)


@pytest.mark.parametrize("tag", ["kernel:", "kernel[0]:", "kernel - - -"])
def test_hosts_of_a_central_log_are_told_apart(explain, tag):
    verdict = explain(f"<4>1 2025-06-03T08:00:00Z n1 {tag} {LOST}\n"
                      f"<4>1 2025-06-03T08:00:01Z n2 {tag} {BACK}\n")
    assert [(outage["host"], outage["recovered"]) for outage in verdict["outages"]] == [
        ("n1", False)]


def test_line_cut_by_a_pager_gives_no_wrong_value(explain):
    whole = explain(dmesg(LOST))["first_cause"]
    for length in range(LOST.index("LOC_PROT_ERR"), LOST.index(";")):
        verdict = explain(dmesg(LOST[:length] + ">", "eth0: up, 9000"))
        first = verdict.get("first_cause", {})
        assert all(first[key] == whole[key] for key in first if key != "message"), LOST[:length]
        assert first or "cut short" in verdict["next_step"]
    outage, = explain(dmesg(LOST, BACK.removesuffix("12 s") + ">"))["outages"]
    assert outage["seconds"] == 2, "the time between the lines"


def test_failed_mount_is_no_lost_connection(host_tool):
    words = host_tool.run("explain", input=INPUTS["failed mount"][0].encode()).stdout
    assert "could not connect to 192.0.2.1:20049 at 100.250000 and never connected" in words


@pytest.mark.parametrize("failure, look_at", [
    ("LOC_LEN_ERR on Receive", "server"), ("LOC_QP_OP_ERR on Receive", "server"),
    ("LOC_LEN_ERR on Send", "client"), ("LOC_QP_OP_ERR on Send", "client")])
def test_only_a_receive_is_overrun_by_the_peer(explain, failure, look_at):
    assert explain(f"{OURS} connection lost: {failure} (words)")["look_at"] == look_at


def test_old_log_has_outages_but_no_cause(host_tool, explain):
    text = textwrap.dedent(f"""\
        Jun 13 08:00:00 n1 kernel: {OLD[0]}
        Jun 13 08:00:01 n2 kernel: rpcrdma: connection to 192.0.2.1:20049 closed (-103)
        Jun 13 08:00:02 big kernel: svcrdma: Error -107 posting RDMA_READ
        Jun 13 08:00:03 big kernel: svcrdma: hello
        Jun 13 08:00:03 big kernel: nvme: remote access error
        Jun 13 08:01:30 n1 kernel: {OLD[1]}
        """)
    verdict = explain(text)
    assert "first_cause" not in verdict and not verdict["healthy"]
    assert [(outage["host"], outage.get("seconds"), outage.get("error"))
            for outage in verdict["outages"]] == [("n2", None, -103), ("n1", 90, None)]
    words = host_tool.run("explain", input=text.encode()).stdout
    assert "(error -103, Software caused connection abort) and never reconnected" in words
    assert "not recorded" in words


def test_flushes_are_no_cause_and_an_unmount_is_no_fault(explain):
    for fields in ("cq.id=2 cid=7", "conn=4 xid=0x00000000"):
        flushes = [f"xprtrdma_wc_receive: {fields} status=WR_FLUSH_ERR (5/0x0)"] * 30
        verdict = explain(trace(*flushes))
        assert "first_cause" not in verdict and not verdict["healthy"]
        assert [entry["count"] for entry in verdict["timeline"]] == [30]
    assert explain(trace(*flushes, "xprtrdma_disconnect: conn=4 peer=192.0.2.1:20049 event=closed"
                         " calls=0 cause=CLOSED xid=0x00000000 error=0 operation="))["healthy"]


@pytest.mark.parametrize("module", ["xprtrdma", "svcrdma"])
@pytest.mark.parametrize("event", ["closed", "lost"])
def test_trace_says_whether_a_hang_up_was_a_loss(explain, module, event):
    assert explain(trace(f"{module}_disconnect: conn=4 peer=192.0.2.1:20049 event={event} calls=0"
                         " cause=DISCONNECTED xid=0x00000000 error=0 operation=")
                   )["healthy"] == (event == "closed")


def test_each_server_has_its_own_outage(explain):
    other = LOST.replace("192.0.2.1:", "192.0.2.11:")
    verdict = explain(dmesg(other, LOST, "xprtrdma: 192.0.2.1: 2 more events in 30 s, of them 0"
                                         " lost connections; now connected"))
    assert [(outage["peer"], outage["recovered"]) for outage in verdict["outages"]] == [
        ("192.0.2.11:20049", False), ("192.0.2.1:20049", True)]


@pytest.mark.parametrize("line, step", [
    ("svcrdma: the in-tree rpcrdma module is loaded. Unmount", "rmmod rpcrdma"),
    ("svcrdma: 192.0.2.2:4 via rxe0, QP 9: served as insecure, so `secure`", "secure export"),
    ("svcrdma: 192.0.2.2:4 via rxe0, QP 9: cannot keep a reply, so its", "reply_cache_mib"),
    (f"{OURS} calls wait for a rail from 192.0.2.2: from", "--unsafe-resend"),
    ("svcrdma: 192.0.2.1:20049: not listening until an RDMA device has this address", "Restore"),
    (f"{OURS} READ call, XID 0x00000002, has broken 5 connections; retrying it", "MTU")])
def test_faults_without_a_named_cause(explain, line, step):
    assert step in explain(dmesg(line))["next_step"]


def test_every_cause_has_its_words_and_a_next_step(explain):
    source = (PROJECT / "common/cause.c").read_text()
    causes = re.findall(r'(?:MEANS\(|\{ ")([A-Z_]+)"?,\s+"([^"]+)"', source)
    assert len(causes) > 50
    for name, words in causes:
        verdict = explain(f"{OURS} connection lost: {name} ({words})")
        assert verdict["first_cause"]["meaning"] == words
        assert verdict["look_at"] in ("client", "server", "network")
        assert verdict["next_step"].endswith(".") and "$" not in verdict["next_step"]


@pytest.mark.parametrize("text", [
    b"", b"usb 1-1: new device\n", random.Random(1).randbytes(200_000),
    dmesg("mlx5_core 0000:01:00.0 eth2: Error cqe on cqn 0x1", LAST_ROW).encode(),
    dmesg("00000030: 11 22 33 44 00 00 88 13 08 00 00 01 00 00 00 d2").encode()],
    ids=["empty", "unrelated", "noise", "ethernet", "other dump"])
def test_finding_nothing_is_said(host_tool, text):
    done = host_tool.run("explain", "-", input=text)
    assert done.returncode == 0 and done.stdout.startswith("Found nothing")
    assert ("is empty" in done.stderr) == (not text)


def test_text_from_the_log_stays_text(host_tool):
    text = (b'Jun 3 08:00:00 h"\x1b]0;x\x07\x9b\xff"st kernel: xprtrdma: "%n%s\x1b[2J": connection'
            b' lost: LOC_LEN_ERR on Send, <"\x08\\> call, XID 0x00000001 (x)')
    first = host_tool.json("explain", input=text)["first_cause"]
    assert (first["peer"], first["cause"]) == ('"%n%s"', "LOC_LEN_ERR")
    assert re.fullmatch(r"[ -~\n]+", host_tool.run("explain", input=text).stdout)


def test_cut_messages_do_no_harm(host_tool):
    whole = "".join(text for text, _, _ in INPUTS.values()).splitlines()
    text = "".join(f"{line[:length]}\n" for line in whole for length in range(len(line)))
    assert host_tool.json("explain", input=text.encode())["timeline_omitted"] > 0


def test_messages_are_found_wherever_buffers_end(explain):
    text = "".join(f"{'x' * (at % 61)} {LOST}\n" for at in range(20_000))
    assert [entry["count"] for entry in explain(text)["timeline"]] == [20_000]


def peak_kib(tool, block, mebibytes):
    with subprocess.Popen(["time", "-qf", "%M", tool.program, "explain"], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        for _ in range((mebibytes << 20) // len(block)):
            process.stdin.write(block)
        words, peak = process.communicate(f" {LOST}".encode())
    assert b"First cause: LOC_PROT_ERR" in words and words.count(b"\n") < 50
    return int(peak)


@pytest.mark.parametrize("mebibytes, newline", [
    (32, "\n"), (32, " "), pytest.param(1024, "\n", marks=pytest.mark.full)])
def test_memory_is_flat(host_tool, mebibytes, newline):
    block = "".join(f"Jun 13 08:00:00 n{at} kernel: {line}{newline}" for at in range(500)
                    for line in (*OLD, "eth0: link up", OLD[0])).encode()
    assert peak_kib(host_tool, block, mebibytes) < peak_kib(host_tool, block, 1) + 1024
