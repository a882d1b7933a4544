# SPDX-License-Identifier: GPL-2.0
"""pytest plug-in: the modules' line coverage, from the guests that run the sanitized kernel."""

import json
import shutil
from pathlib import Path

import pytest

from inguest import checkers

from . import build
from .fixtures import CLUSTER
from .host import PROJECT, run
from .kernel import SANITIZED

MODULES = ("xprtrdma", "svcrdma")
LEAST_PERCENT = 95


def pytest_addoption(parser):
    parser.getgroup("guests").addoption(
        "--coverage", type=Path, metavar="DIRECTORY",
        help="add the sanitized guests' line counts to this directory, and report on all of them")


def _save(cluster, node, directory):
    """A guest's counts only grow, so each boot keeps its latest."""
    boot = directory / "counts" / f"{cluster.work.name}-{node.name}-{node.boots}"
    tree = build.tree(cluster.kernel, "transport")
    for name, counts in node.call(checkers.line_counts, str(tree)).items():
        (boot / name).parent.mkdir(parents=True, exist_ok=True)
        (boot / name).write_bytes(bytes.fromhex(counts))
        shutil.copy((tree / name).with_suffix(".gcno"), (boot / name).parent)
    (directory / "tree").write_text(f"{tree}\n{cluster.kernel.headers}")


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_call(item):
    outcome = yield
    directory, cluster = item.config.option.coverage, item.stash.get(CLUSTER, None)
    if directory and cluster and cluster.config.kernel == SANITIZED and not outcome.excinfo:
        for node in cluster.nodes:
            if node.powered and node.ours:
                _save(cluster, node, directory)


def _measure(directory, module):
    """Lines run and lines in all, with those of the shared files as this module uses them."""
    tree, headers = (directory / "tree").read_text().splitlines()
    summary = directory / f"{module}.json"
    # Run elsewhere, gcov cannot find the kernel's headers, and gcovr drops each file that uses one.
    run("gcovr", "--gcov-executable=gcov-12", f"--object-directory={headers}", f"--root={tree}",
        f"--filter={tree}/", f"--json-summary={summary}", f"--txt={directory}/{module}.txt",
        *directory.glob(f"counts/*/{module}"), cwd=PROJECT)
    totals = json.loads(summary.read_text())
    return totals["line_covered"], totals["line_total"]


def pytest_sessionfinish(session):
    if not (directory := session.config.option.coverage):
        return
    say = session.config.pluginmanager.get_plugin("terminalreporter").write_line
    if not (directory / "tree").exists():
        say("\nno test passed on the sanitized kernel, so there is no coverage")
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
        return
    for module in MODULES:
        covered, total = _measure(directory.resolve(), module)
        say(f"\n{module}: {covered} of {total} lines, {covered / total:.1%};"
            f" the others are listed in {directory}/{module}.txt")
        if 100 * covered < LEAST_PERCENT * total:
            say(f"{module} is below {LEAST_PERCENT}%")
            session.exitstatus = pytest.ExitCode.TESTS_FAILED
