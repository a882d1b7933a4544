# SPDX-License-Identifier: GPL-2.0
"""The rails file, as people write and save it, and the commands that the module then gets."""

import time

import pytest

from harness.host import PROJECT

SAMPLES = PROJECT / "tests/tool"
CLEAN = """\
# The head node
192.0.2.1 198.51.100.1
192.0.2.1 2001:db8::1 from 2001:db8::2
"""
RAILS = [{"server": "192.0.2.1", "address": "198.51.100.1"},
         {"server": "192.0.2.1", "address": "2001:db8::1", "from": "2001:db8::2"}]
SAME = {
    "clean": CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "byte order mark": "\ufeff" + CLEAN,
    "no final newline": CLEAN.rstrip(),
    "tabs and blank lines": "\n \n" + CLEAN.replace(" ", " \t ").replace("\n", " \n\n  "),
    "no-break spaces": CLEAN.replace(" ", "\xa0"),
    "comments": CLEAN.replace("\n", "# café\n"),
    "repeated lines": CLEAN * 2,
    "other spellings": CLEAN.replace("2001:db8::1 from ", "[2001:DB8:0::01] --from="),
}


def declared(tool, text):
    return tool.json("rail", "apply", "--dry-run", "-", input=text.encode())["rails"]


def complaint(tool, content):
    done = tool.run("rail", "apply", "--dry-run", "-", input=content)
    assert (done.returncode, done.stdout) == (2, "")
    return done.stderr


@pytest.mark.parametrize("variant", SAME)
def test_file_declares_the_same_rails(host_tool, variant):
    assert declared(host_tool, SAME[variant]) == RAILS


def test_file_can_be_empty(host_tool):
    assert declared(host_tool, "# none\n") == []


def test_file_of_the_first_release_loads_unchanged(host_tool):
    assert host_tool.json("rail", "apply", "--dry-run", SAMPLES / "rails-0.1.0.conf")["rails"] == [
        {"server": "192.0.2.1", "address": "198.51.100.1"},
        {"server": "192.0.2.1", "address": "192.0.2.1", "from": "203.0.113.7"},
        {"server": "192.0.2.2", "address": "2001:db8::1", "from": "2001:db8::7"},
        {"server": "192.0.2.2", "address": "2001:db8::2", "from": "2001:db8::7"},
        {"server": "2001:db8::9", "address": "198.51.100.9", "from": "198.51.100.7"}]


@pytest.mark.parametrize("rest", [
    "from 2001:db8::2 unsafe-resend", "unsafe-resend from 2001:db8::2\r\n",
    "--from=2001:db8::2\t--unsafe-resend# why", "FROM 2001:db8::2\xa0Unsafe-Resend "])
def test_unsafe_resend_is_for_its_line_alone(host_tool, rest):
    text = f"192.0.2.1 198.51.100.1 # unsafe-resend\n192.0.2.1 2001:db8::1 {rest}"
    assert declared(host_tool, text) == [RAILS[0], {**RAILS[1], "unsafe_resend": 1}]


@pytest.mark.parametrize("rest", [
    "tcp port 2050 backup", "backup port 2050 tcp\r\n", "--tcp\t--port=2050 --backup# why",
    "TCP\xa0Port 02050 Backup ", "tcp port = 2050 backup"])
def test_tcp_and_backup_are_for_their_line_alone(host_tool, rest):
    text = f"192.0.2.1 198.51.100.1 # tcp\n192.0.2.1 198.51.100.1 {rest}"
    assert declared(host_tool, text) == [RAILS[0], {**RAILS[0], "tcp_port": 2050, "backup": 1}]


def test_tcp_rail_can_be_the_servers_own_address(host_tool):
    assert declared(host_tool, "192.0.2.1 192.0.2.1 tcp") == [
        {"server": "192.0.2.1", "address": "192.0.2.1", "tcp_port": 2049}]


def test_waiting_is_mentioned_or_else_the_risk(host_tool):
    def said(text):
        return host_tool.run("rail", "apply", "--dry-run", "-", input=text.encode()).stdout

    assert "waits for a rail" in said(CLEAN) and "unsafe-resend" not in said(CLEAN)
    risky = said(f"{CLEAN}192.0.2.1 192.0.2.1 unsafe-resend")
    assert "undo a later write" in risky and "run twice" in risky
    assert "waits for RDMA" in said("192.0.2.1 192.0.2.1 tcp")


def listing(*rails):
    return "".join(f"rail={number} server=192.0.2.1 address={rail} health=up\n"
                   for number, rail in enumerate(rails))


OWN, OTHER, WORD = "192.0.2.1", "198.51.100.1", " unsafe_resend=1"
SEVEN = [f"198.51.100.{number}" for number in range(1, 8)]


@pytest.mark.parametrize("present, command, file, expected", [
    ([], f"add {OWN} {OTHER}", "", [f"add {OTHER}"]),
    ([], f"add {OWN} {OTHER} --unsafe-resend --from 198.51.100.7", "",
     [f"add {OTHER} 198.51.100.7 unsafe-resend"]),
    ([OWN, *SEVEN], f"add {OWN} {OTHER} --unsafe-resend", "", [f"add {OTHER} unsafe-resend"]),
    ([OWN, *SEVEN], f"add {OWN} {OWN} --unsafe-resend", "", [f"add {OWN} unsafe-resend"]),
    ([OWN + WORD, *SEVEN[1:]], f"add {OWN} {OTHER}", "", [f"add {OTHER}"]),
    ([OWN, OTHER + WORD], f"add {OWN} {OTHER} --unsafe-resend", "", []),
    ([OWN, OTHER + WORD], f"add {OWN} {OTHER}", "", [f"add {OTHER}"]),
    ([OWN], f"add {OWN} {OWN} --tcp --backup", "", [f"add {OWN} tcp=2049 backup"]),
    ([OWN, OTHER, OTHER + " tcp_port=2049"], f"del {OWN} {OTHER}", "", [f"del {OTHER}"]),
    ([OWN, OTHER, OTHER + " tcp_port=2049"], f"del {OWN} {OTHER} --tcp", "",
     [f"del {OTHER} tcp=2049"]),
    ([OWN, OWN + " tcp_port=2049 automatic=1"], "apply -", "", []),
    ([OWN + WORD], f"add {OWN} {OWN}", "", [f"add {OWN}"]),
    ([OWN + WORD, OTHER + WORD], f"del {OWN} {OTHER}", "", [f"del {OTHER}"]),
    ([OWN + WORD, OTHER + WORD], f"del {OWN}", "", [f"add {OWN}", f"del {OTHER}"]),
    ([OWN, OTHER], "apply -", f"{OWN} {OTHER} unsafe-resend\n{OWN} {OWN} unsafe-resend",
     [f"add {OTHER} unsafe-resend", f"add {OWN} unsafe-resend"]),
    ([OWN + WORD, OTHER + WORD], "apply -", f"{OWN} 203.0.113.1\n{OWN} {OTHER}",
     [f"add {OWN}", f"add {OTHER}", "add 203.0.113.1"]),
    ([OWN + WORD, OTHER], "apply -", f"{OWN} {OTHER}\n{OWN} {OWN} unsafe-resend", []),
    ([OWN, OTHER + WORD], "apply -", "", [f"del {OTHER}"])], ids=lambda value: "")
def test_module_is_told_only_what_differs(host_tool, rails_stand_in, tmp_path, present, command,
                                          file, expected):
    (tmp_path / "listing").write_text(listing(*present))
    (tmp_path / "commands").touch()
    host_tool.json("rail", *command.split(), input=file.encode(), env={
        "LD_PRELOAD": rails_stand_in, "RAILS_LISTING": tmp_path / "listing",
        "RAILS_COMMANDS": tmp_path / "commands"})
    assert [line.split() for line in (tmp_path / "commands").read_text().splitlines()[1:]] == [
        [verb, OWN, *rest] for verb, *rest in map(str.split, expected)]


@pytest.mark.parametrize("rails, shown", [
    ([OWN, OTHER + WORD], ["-", "unsafe-resend"]), ([OWN + WORD], ["unsafe-resend"])])
def test_list_shows_unsafe_resend_and_its_risk(host_tool, tmp_path, rails, shown):
    (tmp_path / "proc/net/xprtrdma").mkdir(parents=True)
    (tmp_path / "proc/net/xprtrdma/rails").write_text(listing(*rails))
    table, warning = host_tool.run("rail", "list", "--root", tmp_path).stdout.split("\n\n")
    assert [line.split()[-1] for line in table.splitlines()] == ["OPTIONS", *shown]
    assert "undo a later write" in warning
    assert host_tool.json("rail", "list", "--root", tmp_path)["rails"][-1]["unsafe_resend"] == 1


@pytest.mark.parametrize("line, cause", [
    ("192.0.2.1", "expected 'SERVER ALTERNATE'"),
    ("192.0.2.1 192.0.2.2 192.0.2.3", "expected"),
    ("192.0.2.1 192.0.2.2 from", "expected"),
    ("192.0.2.1 unsafe-resend", "expected"),
    ("192.0.2.1 192.0.2.2 unsafe", "'unsafe-resend'"),
    ("192.0.2.1 192.0.2.2 unsafe-resend=0", "expected"),
    ("192.0.2.1 192.0.2.2 from unsafe-resend", "expected"),
    ("192.0.2.1 192.0.2.2 from 192.0.2.3 from 192.0.2.4", "expected"),
    ("192.0.2.1 198.51.100.1 unsafe-resend", "both with and without"),
    ("192.0.2.1 192.0.2.2 port 2049", "only a TCP rail"),
    ("192.0.2.1 192.0.2.2 tcp port 65536", "1 to 65535"),
    ("192.0.2.1 192.0.2.2 tcp port", "expected"),
    ("192.0.2.1 192.0.2", "'192.0.2' is neither"),
    ("192.0.2.1 192.0.2.256", "neither"),
    ("192.0.2.1 192.0.2.2:20049", "give no port"),
    ("192.0.2.1 192.0.2.2/24", "prefix length"),
    ("192.0.2.1 0.0.0.0", "no RDMA port"),
    ("192.0.2.1 ff02::1", "no RDMA port"),
    ("192.0.2.1 192.0.2.2 from localhost", "'localhost' stands for"),
    ("192.0.2.1 192.0.2.1", "own address"),
    ("192.0.2.1 192.0.2.2 from 2001:db8::2", "one is IPv4"),
    ("192.0.2.1 \x1b[2J", "\\033[2J")], ids=lambda text: text[-20:])
def test_bad_line_is_named(host_tool, line, cause):
    first, last = complaint(host_tool, f"{CLEAN}{line}\n{CLEAN}".encode()).splitlines()
    assert "line 4: " in first and cause in first and "nothing was changed" in last


def test_other_encoding_is_named(host_tool):
    assert "save it as UTF-8" in complaint(host_tool, CLEAN.encode("utf-16"))


@pytest.mark.parametrize("content, cause", [
    ("".join(f"192.0.2.1 198.51.100.{host}\n" for host in range(1, 9)), "line 8: 192.0.2.1 has 7"),
    ("".join(f"2001:db8::{host} 192.0.2.1\n" for host in range(1, 999)), "line 257: there are 256"),
    ("".join(f"2001:db8::{n} 2001:db8::{n} unsafe-resend\n" for n in range(1, 999)), "line 257: "),
    ("#" * (1 << 20) + "\n", "larger than 1 MiB")], ids=["rails", "servers", "own", "size"])
def test_limits_are_refused_quickly(host_tool, content, cause):
    began = time.monotonic()
    assert cause in complaint(host_tool, content.encode())
    assert time.monotonic() - began < 10
