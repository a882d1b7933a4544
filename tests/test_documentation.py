# SPDX-License-Identifier: GPL-2.0
"""The manual shows what the modules have. test_tool_manual.py does so for rpcrdmactl."""

import re

import pytest

from harness.host import PROJECT
from manual import (abi, abi_examples, code, constant, first_column, found, man_section, read_all,
                    section)

MODULES = ("xprtrdma", "svcrdma")
FOR_DEVELOPERS = ("architecture.md", "testing.md")


def test_cited_tests_exist():
    pages = read_all("*.md", "Documentation/*.md", "tests/*/README.md")
    cited = found(r"`(test_\w+)`", read_all("Documentation/*.md"))
    assert cited and cited <= found(r"(?:def|void) (test_\w+)",
                                    read_all("tests/**/*.py", "tests/**/*.c"))
    paths = found(r"\btests/[\w/.*]*[\w*]", pages)
    assert paths and [path for path in paths if not any(PROJECT.glob(path))] == []


def rows(title, heading):
    """The cells that follow each name, in the reference's table with this first heading."""
    table = section("reference", title).split(f"| {heading} |")[1].split("\n\n")[0]
    shown = {}
    for line in table.splitlines()[2:]:
        head, *cells = (cell.strip() for cell in line.split("|")[1:-2])
        names = re.findall(r"`(\w+)`", head)
        for at, name in enumerate(names):
            shown[re.sub("^_", "rdma_stat_", name)] = tuple(
                cell and cell.split(", ")[at] for cell in cells)
    return shown


def settings(module):
    """The sources that declare a module's parameters and sysctls."""
    texts = (path.read_text() for path in (PROJECT / module).rglob("*.c"))
    return "".join(text for text in texts if found(r"PARAMETER\(|module_param|SYSCTL\(", text))


def initial_value(source, variable):
    value, = found(rf"(?:^\t\.|, |int ){variable}\s+= (\w+)[,;]", source) or {"0"}
    return constant(value)


def parameters(module):
    source = settings(module)
    defaults = {name: initial_value(source, name) for name in found(r"^PARAMETER\((\w+)", source)}
    for name in found(r"^module_param\w*\((\w+)", source):
        defaults[name] = initial_value(source, name).replace("0", "N")
    for name, divisor in found(r"\.(\w+) = DIV_ROUND_UP\(memory_mib, (\w+)\)", source):
        part, = found(rf"^#define {divisor}\s+(\d+)", source)
        defaults[name] = f"A {'sixteen' if part == '16' else part}th of the memory"
    return defaults


@pytest.mark.parametrize("module", MODULES)
def test_reference_has_each_parameter_with_its_default(module):
    shown = {name: default for name, (default,) in rows("Module parameters", f"`{module}`").items()}
    assert shown and shown == parameters(module)


@pytest.mark.parametrize("module", MODULES)
def test_reference_has_each_sysctl_with_its_default_and_range(module):
    source = settings(module)
    defined = {f"rdma_stat_{name}": ("", "") for name in found(r'^\tCOUNTER\("(\w+)', source)}
    for name, variable in found(r'\.procname\s+= "(\w+)",\s+\.data\s+= &(\w+)', source):
        defined[name] = (initial_value(source, variable), "any")
    for name, variable, low, high in found(
            r'SYSCTL\("(\w+)",\s+(?:\w+\.)?(\w+),\s+(\w+),\s+(\w+)\)', source):
        defined[name] = (initial_value(source, variable), f"{constant(low)}-{constant(high)}")
    directory, = found(r'register_sysctl\("([\w/]+)"', source)
    assert defined and rows("Sysctls", f"Under `{directory.replace('/', '.')}.`") == defined


def test_parameters_that_other_pages_name_exist():
    pages = read_all("README.md", *(f"Documentation/{page.name}" for page in PROJECT.glob(
        "Documentation/*.md") if page.name not in FOR_DEVELOPERS))
    known = {(module, name) for module in MODULES for name in parameters(module)}
    used = found(r"options (\w+) (\w+)=", pages) | found(r"module/(\w+)/parameters/(\w+)", pages)
    assert used and used <= known
    with_units = found(r"`(\w+_(?:ms|s|mib))[`=]", pages)
    assert with_units and with_units <= {name for _, name in known}


def test_glossary_has_every_cause():
    source = code("include", "common")
    reasons, statuses = found(r"^\t+RPCRDMA_MEANS\((\w+)", source), found(r'{ "(\w+)", "', source)
    shown = first_column(section("glossary", "Causes"))
    assert reasons and shown - statuses == reasons


def test_reference_has_every_trace_event():
    shown = set()
    for table in section("reference", "Trace events").split("| Prefix `")[1:]:
        prefix, names = table.split("`", 1)
        shown |= {prefix + name for name in first_column(names) if not name.startswith("_")}
    defined = found(r"^\w+_EVENT\((\w+)", code())
    assert shown == {re.sub(r"_(flush|err)$", "", name) for name in defined}


def line_formats():
    """For each function that writes to a status file, its keys in order, its callees' included."""
    bodies = dict(found(r"(\w+)\(struct seq_file \*seq[^;{]*\n{\n((?s:.*?))^}", code()))

    def keys(function):
        for callee, text in re.findall(r'\b(\w+)\(seq,\s+(?:"(.*?)")?', bodies[function]):
            if callee == "seq_printf":
                yield from re.findall(r"(?<![\w%])(\w+)=(?:0x)?%", text)
            elif callee in bodies:
                yield from [text.strip()] if text else keys(callee)

    return [list(keys(function)) for function in bodies]


def test_status_files_have_the_fields_and_events_that_the_abi_names():
    written = ({key for keys in line_formats() for key in keys}
               | found(r'RPCRDMA_EVENT_\w+\] = "(\w+)"', code())
               | found(r'"(\w+)",', read_all("include/rpcrdma/histogram.h")))
    text = re.sub(r"\b(total|wait|round_trip)_us=", "", read_all("Documentation/ABI/*"))
    in_tables = found(r"^\t\t([a-z_]+)(?:  |$)", text)
    assert in_tables | found(r"\b([a-z_]+)=(?!value|PORT)", text) == written


@pytest.mark.parametrize("file, own_key", [
    ("status", "state_ms"), ("history", "time"), ("totals", "connected"), ("rails", "health")])
def test_examples_in_the_abi_could_have_been_written(file, own_key):
    formats = [keys for keys in line_formats() if own_key in keys]
    names = found(r'"(\w+)"', code()) | found(r"RPCRDMA_MEANS\((\w+)", code())
    assert abi_examples(file)
    for line in abi_examples(file):
        assert list(line) in ([key for key in keys if key in line] for keys in formats)
        assert {line[key] for key in ("state", "event", "cause", "last_cause", "operation",
                                      "health", "secure") if key in line} <= names
        # A device has a port, and a client's connection has a rail.
        assert ("device" in line) == ("port" in line)
        assert {"server", "rail"} <= set(line) or not {"xprt", "conn"} <= set(line)


def test_rails_take_the_commands_that_the_abi_names():
    shown = found(r"^\t\t  (\w+) SERVER", abi("rails"))
    assert shown and shown == found(r'strcmp\(command, "(\w+)"\)', code("xprtrdma"))


def test_limits_on_rails_are_those_of_the_module():
    limits = (str(int(constant("RPCRDMA_MAX_RAILS")) - 1), constant("RPCRDMA_MAX_ALTERNATES"))
    for text in (read_all("Documentation/rails.md"), man_section("RAILS")):
        assert found(r"(\d+) alternates, and a (?:network )?namespace (\d+)", text) == {limits}
