# SPDX-License-Identifier: GPL-2.0
"""The manual shows the names that the tree has. test_tool_usage.py does so for the man page."""

import re

from harness.host import PROJECT


def read_all(*patterns):
    return "".join(path.read_text() for pattern in patterns for path in PROJECT.glob(pattern))


def found(pattern, text):
    return set(re.findall(pattern, text, re.MULTILINE))


def section(page, title):
    return read_all(f"Documentation/{page}.md").split(f"\n## {title}\n")[1].split("\n## ")[0]


def first_column(text):
    """The names that head the rows of the tables in `text`."""
    return found(r"`(\w+)`", " ".join(found(r"^\| ([^|]*)\|", text)))


def test_cited_tests_exist():
    cited = set(re.findall(r"`(test_\w+)`", read_all("Documentation/*.md")))
    assert cited and cited <= set(re.findall(r"def (test_\w+)", read_all("tests/**/*.py")))


def test_every_parameter_is_in_the_reference():
    names = re.findall(r'^\s*(?:PARAMETER\(|module_param_named\(|RPCRDMA_SYSCTL\(")(\w+)',
                       read_all("*/tunables.c"), re.MULTILINE)
    reference = read_all("Documentation/reference.md")
    assert names and [name for name in names if f"`{name}`" not in reference] == []


def test_every_parameter_in_the_reference_exists():
    tables = section("reference", "Sysctls") + section("reference", "Module parameters")
    shown = {re.sub(r"^(rdma_stat)?_", "", name) for name in first_column(tables)}
    assert shown - {"xprtrdma", "svcrdma"} <= found(r"\w+", read_all("*/tunables.c"))


def test_glossary_has_every_cause():
    source = read_all("include/rpcrdma/cause.h")
    reasons, statuses = found(r"^\t\tRPCRDMA_MEANS\((\w+)", source), found(r'{ "(\w+)", "', source)
    shown = first_column(section("glossary", "Causes"))
    assert reasons and shown - statuses == reasons


def test_reference_has_every_trace_event():
    shown = set()
    for table in section("reference", "Trace events").split("| Prefix `")[1:]:
        prefix, rows = table.split("`", 1)
        shown |= {prefix + name for name in first_column(rows) if not name.startswith("_")}
    defined = found(r"^\w+_EVENT\((\w+)", read_all("*/trace.h"))
    assert shown == {re.sub(r"_(flush|err)$", "", name) for name in defined}


def test_status_files_have_the_fields_and_events_that_the_abi_names():
    source = read_all("*/status.c", "xprtrdma/control.c", "include/rpcrdma/event.h",
                      "include/rpcrdma/history.h")
    formats = " ".join(found(r'seq_printf\(seq, "(.*?)"', source))
    written = (found(r"(\w+)=(?:0x)?%", formats) - {"s"}
               | found(r'show_\w+\(seq, " ?(\w+)"', source)
               | found(r'RPCRDMA_EVENT_\w+\] = "(\w+)"', source))
    abi = read_all("Documentation/ABI/procfs-rpcrdma")
    in_tables = found(r"^\t\t([a-z_]+)(?:  |$)", abi)
    assert in_tables | found(r"\b([a-z_]+)=(?!value)", abi) == written


def test_manual_uses_only_commands_and_options_that_the_tool_has(host_tool):
    usage = host_tool.run("--help").stdout
    lines = found(r"(?:`|[#$] |^)rpcrdmactl ([^`#|\n]*)", read_all("*.md", "Documentation/*.md"))
    commands = {re.match(r"(rail )?\S*", line)[0] for line in lines if not line.startswith("-")}
    assert commands and commands <= found(r"^  ((?:rail )?[a-z]+) ", usage)
    assert found(r"--[\w-]+", " ".join(lines)) <= found(r"--[\w-]+", usage)
