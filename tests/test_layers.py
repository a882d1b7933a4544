# SPDX-License-Identifier: GPL-2.0
"""Includes form no circle, and point only downwards in the order that architecture.md gives."""

import re
from collections import defaultdict
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import pytest

from harness.host import PROJECT

MANUAL = (PROJECT / "Documentation/architecture.md").read_text()
# The heading of each one's table of layers.
LAYERED = {"xprtrdma": "Folder in `xprtrdma/`", "svcrdma": "File in `svcrdma/`",
           "tools/rpcrdmactl": "Folder in `tools/rpcrdmactl/`"}
SHARED = [PROJECT / "common", PROJECT / "include/rpcrdma"]


def includes(root):
    """What each unit includes. A C file and its header are one unit."""
    graph = defaultdict(set)
    for source in root.rglob("*.[ch]"):
        unit = source.relative_to(root).with_suffix("")
        for name in re.findall(r'^#include "(.*\.h)"', source.read_text(), re.MULTILINE):
            header = source.parent / name if (source.parent / name).exists() else root / name
            graph[unit] |= {header.resolve().relative_to(root).with_suffix("")} - {unit}
    return graph


def shared_includes():
    graph = defaultdict(set)
    for source in (source for folder in SHARED for source in folder.glob("*.[ch]")):
        text = source.read_text()
        assert '#include "' not in text, f"{source} must include no file of a module"
        graph[source.stem] |= set(re.findall(r"^#include <rpcrdma/(\w+)", text, re.MULTILINE))
        graph[source.stem] -= {source.stem}
    return graph


def documented_layers(heading):
    """The row of each folder or file, from the top."""
    rows = MANUAL.split(f"| {heading} |")[1].split("\n\n")[0].splitlines()[2:]
    return {Path(name).stem: depth for depth, row in enumerate(rows)
            for name in re.findall(r"`([\w./]+)`", row.split("|")[1])}


def upward(graph, layers):
    """A file that is in no layer stands above all."""
    def depth(unit):
        return layers.get(unit.parts[0], -1)

    return [f"{unit} includes {other}" for unit in graph for other in graph[unit]
            if depth(other) < depth(unit)]


def undeclared(source, header):
    """A function that is declared in another's header could be called from below."""
    defined = re.findall(r"^(?!static)(?:[a-z][^(=;\n]*[ *])(\w+)\([^;{]*\)\n{",
                         source.read_text(), re.MULTILINE)
    declared = header.read_text() if header.exists() else ""
    return [f"{source}: {name}" for name in defined if f"{name}(" not in declared]


@pytest.mark.parametrize("part", LAYERED)
def test_no_layer_includes_one_above_it(part):
    layers, graph = documented_layers(LAYERED[part]), includes(PROJECT / part)
    assert {unit.parts[0] for used in graph.values() for unit in used} <= set(layers)
    assert upward(graph, layers) == []


@pytest.mark.parametrize("part", [*LAYERED, "common"])
def test_includes_form_no_circle(part):
    graph = shared_includes() if part == "common" else includes(PROJECT / part)
    assert graph and graph.keys() <= set(TopologicalSorter(graph).static_order())


@pytest.mark.parametrize("part", ["xprtrdma", "svcrdma", "common"])
def test_functions_are_declared_by_their_own_unit(part):
    def header(source):
        return (SHARED[1] / source.name if part == "common" else source).with_suffix(".h")

    assert [name for source in (PROJECT / part).rglob("*.c")
            for name in undeclared(source, header(source))] == []


def test_each_fault_is_noticed(tmp_path):
    for folder, other in ("high", "low"), ("low", "high"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "part.h").touch()
        (tmp_path / folder / "part.c").write_text(f'#include "{other}/part.h"\nint f()\n{{}}')
    graph = includes(tmp_path)
    assert upward(graph, {"high": 0, "low": 1}) == ["low/part includes high/part"]
    with pytest.raises(CycleError):
        TopologicalSorter(graph).prepare()
    assert undeclared(tmp_path / "high/part.c", tmp_path / "high/part.h")
