# SPDX-License-Identifier: GPL-2.0
"""The rails file, as people write and save it."""

import time

import pytest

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


def test_reply_cache_is_mentioned(host_tool):
    done = host_tool.run("rail", "apply", "--dry-run", "-", input=CLEAN.encode())
    assert "NFSv3 and v4.0" in done.stdout and "can run twice" in done.stdout


@pytest.mark.parametrize("line, cause", [
    ("192.0.2.1", "expected 'SERVER ALTERNATE'"),
    ("192.0.2.1 192.0.2.2 192.0.2.3", "expected"),
    ("192.0.2.1 192.0.2.2 from", "expected"),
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
    ("#" * (1 << 20) + "\n", "larger than 1 MiB")], ids=["rails", "servers", "size"])
def test_limits_are_refused_quickly(host_tool, content, cause):
    began = time.monotonic()
    assert cause in complaint(host_tool, content.encode())
    assert time.monotonic() - began < 10
