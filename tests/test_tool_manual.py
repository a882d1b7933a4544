# SPDX-License-Identifier: GPL-2.0
"""The manual shows the commands, output and rails file that rpcrdmactl really has."""

import re
from ipaddress import ip_address

import pytest

from manual import (abi_examples, abi_fields, bold, code, found, man_paragraphs, man_section,
                    read_all, section)
from test_tool_explain import BACK, INPUTS, LOST

SERVER = "192.0.2.1"
ADDRESSES = {"server": SERVER, "address": "198.51.100.1", "from": "198.51.100.7"}


def fields(file):
    return abi_fields(file) | ({"server", "rail"} if file == "rails" else abi_fields(""))


def as_line(record):
    return " ".join(f"{key}={value}" for key, value in record.items()) + "\n"


@pytest.fixture
def root(tmp_path):
    """A client whose files have the ABI's examples, and a line with every field that it names."""
    directory = tmp_path / "proc/net/xprtrdma"
    directory.mkdir(parents=True)
    for file in ("status", "history", "totals", "rails"):
        records = abi_examples(file)
        if file != "totals":
            records.append({key: ADDRESSES.get(key, 1) for key in sorted(fields(file))})
        (directory / file).write_text("".join(map(as_line, records)))
    (directory / "status").write_text((directory / "status").read_text() + "protocol=tcp credits=1")
    (tmp_path / "proc/mounts").write_text(
        f"head:/ /home nfs4 vers=4.2,proto=rdma,addr={SERVER} 0 0\n")
    return tmp_path


@pytest.fixture
def busy_root(root):
    """A server too, and both have had calls."""
    stats = "".join(f"{name}_us=1 {name}=1 " for name in abi_fields("stats"))
    for name, text in {"xprtrdma/stats": f"{stats}\nxprt=3 {stats}\n",
                       "svcrdma/stats": f"{stats}\nconn=1 {stats}\n",
                       "svcrdma/status": "conn=1 peer=192.0.2.7:1 state=OPEN\n",
                       "svcrdma/listeners": "state=listening port=20049\n",
                       "../../sys/class/infiniband/rxe0/ports/1/state": "4: ACTIVE\n"}.items():
        (root / "proc/net" / name).parent.mkdir(parents=True, exist_ok=True)
        (root / "proc/net" / name).write_text(text)
    return root


def members(value):
    """The names in a JSON document, at any depth."""
    if isinstance(value, dict):
        return set(value) | members(list(value.values()))
    return set().union(*map(members, value)) if isinstance(value, list) else set()


def documented(command):
    return bold(man_paragraphs("JSON")[command])


def test_manual_uses_only_commands_and_options_that_the_tool_has(host_tool):
    usage = host_tool.run("--help").stdout
    lines = found(r"(?:`|[#$] |^)rpcrdmactl ([^`#|\n]*)", read_all("*.md", "Documentation/*.md"))
    commands = {re.match(r"(rail )?\S*", line)[0] for line in lines if not line.startswith("-")}
    assert commands and commands <= found(r"^  ((?:rail )?[a-z]+) ", usage)
    assert found(r"--[\w-]+", " ".join(lines)) <= found(r"--[\w-]+", usage)


@pytest.mark.parametrize("command, file", [
    ("status", "status"), ("history", "history"), ("rail list", "rails")])
def test_json_of_a_status_file(host_tool, root, command, file):
    text = man_paragraphs("JSON")[command.split()[0]]
    left_out = found(r"except\n\.BR? (\w+)", text)
    printed = members(host_tool.json(*command.split(), "--root", root))
    assert printed == (bold(text) | fields(file)) - left_out


def test_json_of_top(host_tool, busy_root):
    assert members(host_tool.json("top", "--root", busy_root)) | {"seconds"} == documented("top")


def test_json_of_reconnect(host_tool, root, rails_stand_in):
    (root / "commands").touch()
    printed = members(host_tool.json("reconnect", SERVER, "--timeout=1", env={
        "LD_PRELOAD": rails_stand_in, "RAILS_LISTING": root / "proc/net/xprtrdma/rails",
        "RAILS_COMMANDS": root / "commands"}))
    assert man_paragraphs("JSON")["reconnect"].startswith("The same")
    assert printed == documented("rail") | fields("rails")


def test_json_of_explain(host_tool):
    logs = [text for text, _, _ in INPUTS.values()]
    logs.append(f"Jun  3 08:00:00 n1 kernel: {LOST}\nJun  3 08:00:01 n1 kernel: {BACK}\n")
    verdicts = [host_tool.json("explain", input=log.encode()) for log in logs]
    names, places = man_paragraphs("JSON")["explain"].split(".B look_at\nis\n")
    assert members(verdicts) == bold(names)
    assert {verdict["look_at"] for verdict in verdicts} <= {
        place.strip('"') for place in bold(places)}


def test_json_of_doctor(host_tool, root):
    # A server cannot be tested without an RDMA device, so its member is sought in the source.
    of_server = found(r'doc_set_\w+\(doctor->doc, "(\w+)"', code("tools"))
    assert members(host_tool.json("doctor", "--root", root)) | of_server == documented("doctor")


def test_json_of_ping():
    """It needs an RDMA device, so the source stands in for its output."""
    source = read_all("tools/**/ping.c")
    stages = found(r'note_\w*failure\([\w.>-]*doc, (?:&?session, )?"(\w+)"', source)
    assert found(r'doc_(?:set|add)_\w+\([\w.>-]+, "(\w+)"', source) | stages == documented(
        "ping")


def test_json_of_metrics(host_tool, busy_root):
    document = host_tool.json("metrics", "--root", busy_root)
    for family in document["metrics"]:
        for sample in family["samples"]:
            sample["labels"].clear()
    assert members(document) == documented("metrics")


def test_metrics_have_the_names_and_labels_of_the_manual(host_tool, busy_root):
    printed = {family["name"]: members([sample["labels"] for sample in family["samples"]]) - {"le"}
               for family in host_tool.json("metrics", "--root", busy_root)["metrics"]}
    common = found(r"the label\n\.BR (\w+)", man_section("METRICS"))
    assert printed == {
        name: bold("".join(re.split(r"\bby\n", text)[1:])) | (set() if "port" in name else common)
        for name, text in man_paragraphs("METRICS").items()}


def test_troubleshooting_shows_real_columns_and_findings(host_tool, root):
    page = read_all("Documentation/troubleshooting.md")
    titles, = found(r"rpcrdmactl status\n(.*)", page)
    assert titles.split() == host_tool.run("status", "--root", root).stdout.split("\n")[0].split()
    findings = found(r"^Problem \[(.*?)\]", page)
    assert findings and findings <= set(man_paragraphs("FINDINGS"))


def rails_of(example):
    """What a reader takes the lines to mean."""
    for line in example.splitlines():
        if words := line.split("#")[0].split():
            rail = dict(zip(("server", "address"), words))
            if "from" in words:
                rail["from"] = words[words.index("from") + 1]
            port = int(words[words.index("port") + 1]) if "port" in words else 2049
            yield ({key: str(ip_address(value)) for key, value in rail.items()}
                   | {word.replace("-", "_"): 1 for word in ("backup", "unsafe-resend")
                      if word in words}
                   | ({"tcp_port": port} if "tcp" in words else {}))


@pytest.mark.parametrize("page", ["rails.md", "man page"])
def test_example_rails_file_declares_its_rails(host_tool, page):
    example = (section("rails", "Making it permanent").split("```\n")[1] if page == "rails.md"
               else re.search(r"\.EX\n(.*)\.EE", man_section("RAILS"), re.DOTALL)[1])
    # The examples' host names must not reach a name server.
    example = re.sub(r"\bhead\S*", lambda name: f"203.0.113.{100 + len(name[0])}", example)
    meant = list(rails_of(example))
    applied = host_tool.json("rail", "apply", "--dry-run", "-", input=example.encode())
    assert meant and applied["rails"] == meant


def test_rails_file_is_where_the_manual_says():
    path, = found(r'define RAILS_FILE\s+"(.*)"', code("tools"))
    for text in (read_all("Documentation/*.md"), read_all("tools/**/*.8"),
                 read_all("tools/**/*.service")):
        assert found(r"/etc/[\w/]*rails[\w.]*\w", text) == {path}
