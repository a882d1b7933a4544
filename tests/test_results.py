# SPDX-License-Identifier: GPL-2.0
"""`make check-full` goes on where it was stopped, and claims nothing for other code."""

import os
import subprocess
import sys

import pytest

from harness.host import PROJECT, run

pytestmark = pytest.mark.background
PRELUDE = """import os, pathlib, pytest

def told(what):
    return what in os.environ["TOLD"].split()
"""
THREE = """
def test_first(): assert not told("fail")
def test_second():
    if told("stop"): raise KeyboardInterrupt
def test_third(): pass
"""


class Checkout:
    def __init__(self, directory):
        self.cache, self.tree = directory / "cache", directory / "tree"
        run("git", "init", "-q", self.tree)

    def commit(self, tests):
        (self.tree / "test_inner.py").write_text(PRELUDE + tests)
        run("git", "-C", self.tree, "add", ".")
        run("git", "-C", self.tree, "-c", "user.name=test", "-c", "user.email=test@example.org",
            "commit", "-qm", "Test")

    def pytest(self, *options, told=""):
        """Returns the exit status, the tests that passed in this run, and the totals of all."""
        done = subprocess.run(
            [sys.executable, "-Bm", "pytest", "-v", "-p", "no:cacheprovider",
             "-p", "harness.results", "--resume", *options],
            cwd=self.tree, capture_output=True, text=True,
            env={**os.environ, "PYTHONPATH": PROJECT / "tests/vm", "RPCRDMA_CACHE": self.cache,
                 "PYTEST_ADDOPTS": "", "TOLD": told})
        self.lines = done.stdout.splitlines()
        ran = [line.split()[0].partition("::test_")[2] for line in self.lines if " PASSED" in line]
        totals, = (line.partition(";")[0] for line in self.lines if " left;" in line)
        return done.returncode, ran, totals


@pytest.fixture
def checkout(tmp_path):
    return Checkout(tmp_path)


def test_run_goes_on_where_it_was_stopped(checkout):
    checkout.commit(THREE)
    assert checkout.pytest(told="stop") == (2, ["first"], "1 passed, 0 failed, 2 left")
    assert checkout.pytest("--left") == (1, [], "1 passed, 0 failed, 2 left")
    assert "left: 2 in test_inner.py" in checkout.lines
    assert checkout.pytest() == (0, ["second", "third"], "3 passed, 0 failed, 0 left")
    assert checkout.pytest() == (0, [], "3 passed, 0 failed, 0 left")


def test_stop_is_no_failure_even_if_its_clean_up_fails(checkout):
    checkout.commit(THREE + """
def test_fourth():
    try: raise KeyboardInterrupt
    finally: raise OSError
def test_fifth(): pass
""")
    status, _, totals = checkout.pytest()
    assert (status, totals) == (2, "3 passed, 0 failed, 2 left")


def test_failure_stands_until_the_next_commit(checkout):
    checkout.commit(THREE)
    assert checkout.pytest(told="fail") == (1, ["second", "third"], "2 passed, 1 failed, 0 left")
    assert checkout.pytest() == (1, [], "2 passed, 1 failed, 0 left")
    assert "failed: test_inner.py::test_first" in checkout.lines
    checkout.commit(THREE + "# mended\n")
    assert checkout.pytest() == (0, ["first", "second", "third"], "3 passed, 0 failed, 0 left")


@pytest.mark.parametrize("name", ["test_inner.py", "new.c"])
def test_results_of_changed_files_are_not_the_commits(checkout, name):
    checkout.commit(THREE)
    with (checkout.tree / name).open("a") as file:
        file.write("\n")
    assert checkout.pytest()[0] == 0
    run("git", "-C", checkout.tree, "reset", "-q", "--hard")
    run("git", "-C", checkout.tree, "clean", "-qf")
    assert checkout.pytest("--left") == (1, [], "0 passed, 0 failed, 3 left")


def test_edit_during_a_run_ends_it(checkout):
    checkout.commit(THREE + """
def test_fourth(): pathlib.Path("new.c").touch()
def test_fifth(): pass
""")
    status, _, totals = checkout.pytest()
    assert (status, totals) == (2, "3 passed, 0 failed, 2 left")


def test_one_that_could_not_start_is_left(checkout):
    checkout.commit("""
@pytest.fixture
def download(): assert not told("offline")
def test_first(download): pass
""")
    assert checkout.pytest(told="offline") == (1, [], "0 passed, 0 failed, 1 left")
    assert checkout.pytest() == (0, ["first"], "1 passed, 0 failed, 0 left")


def test_pass_under_kmemleak_counts_only_after_the_scan(checkout):
    checkout.commit("""
def test_first(record_property): record_property("scanned", False)
def test_second(record_property):
    if told("stop"): raise KeyboardInterrupt
    record_property("scanned", True)
""")
    assert checkout.pytest(told="stop") == (2, ["first"], "0 passed, 0 failed, 2 left")
    assert checkout.pytest() == (0, ["first", "second"], "2 passed, 0 failed, 0 left")
