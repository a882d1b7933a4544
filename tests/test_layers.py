# SPDX-License-Identifier: GPL-2.0
"""The tool's includes point only downwards, in the order that architecture.md gives."""

import re
from collections import defaultdict
from graphlib import CycleError, TopologicalSorter

import pytest

from harness.host import PROJECT

TOOL = PROJECT / "tools/rpcrdmactl"


def includes(root):
    """What each unit includes. A C file and its header are one unit."""
    graph = defaultdict(set)
    for source in root.rglob("*.[ch]"):
        unit = source.relative_to(root).with_suffix("")
        for name in re.findall(r'^#include "(.*)"', source.read_text(), re.MULTILINE):
            header = source.parent / name if (source.parent / name).exists() else root / name
            graph[unit] |= {header.resolve().relative_to(root).with_suffix("")} - {unit}
    return graph


def upward(graph, folders):
    """`folders` starts with the highest. Files outside any folder are higher still."""
    def depth(unit):
        return folders.index(unit.parts[0]) if len(unit.parts) > 1 else -1

    return [f"{unit} includes {other}" for unit in graph for other in graph[unit]
            if depth(other) < depth(unit)]


def documented_folders():
    manual = (PROJECT / "Documentation/architecture.md").read_text()
    return re.findall(r"^\| `(\w+)/` \|", manual.split("## The tool")[1], re.MULTILINE)


def test_no_folder_includes_one_above_it():
    assert set(documented_folders()) == {path.parent.name for path in TOOL.glob("*/*.c")}
    assert upward(includes(TOOL), documented_folders()) == []


def test_includes_form_no_circle():
    graph = includes(TOOL)
    assert graph.keys() <= set(TopologicalSorter(graph).static_order())


def test_both_faults_are_noticed(tmp_path):
    for folder, other in ("high", "low"), ("low", "high"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "part.h").touch()
        (tmp_path / folder / "part.c").write_text(f'#include "{other}/part.h"\n')
    graph = includes(tmp_path)
    assert upward(graph, ["high", "low"]) == ["low/part includes high/part"]
    with pytest.raises(CycleError):
        TopologicalSorter(graph).prepare()
