# SPDX-License-Identifier: GPL-2.0
"""pytest plug-in: keeps each test's result by commit, so that a long run can be resumed."""

import hashlib
import json
from collections import Counter

import pytest

from .host import CACHE, run

# A property of a test under kmemleak: whether its guests were scanned after it.
SCANNED = "scanned"


def pytest_addoption(parser):
    parser.addoption("--resume", action="store_true",
                     help="keep results by commit, and run only the tests that have none")
    parser.addoption("--left", action="store_true", help="show what --resume has yet to run")


def pytest_configure(config):
    if config.option.resume or config.option.left:
        if config.getoption("numprocesses", None):
            raise pytest.UsageError("with --resume, start a run for each --kernel in place of -n")
        config.pluginmanager.register(Results(config))


def _state(tree):
    """The commit, with a digest of whatever differs from it."""
    def git(*arguments):
        return run("git", "-C", tree, *arguments)

    changes = git("diff", "--binary", "HEAD").encode()
    for name in git("ls-files", "-z", "--others", "--exclude-standard").split("\0")[:-1]:
        changes += name.encode() + (tree / name).read_bytes()
    commit = git("rev-parse", "--short=12", "HEAD").strip()
    return f"{commit}+{hashlib.sha256(changes).hexdigest()[:8]}" if changes else commit


class Results:
    """A failure stands, since a test that passes only at a second try has found a bug."""

    def __init__(self, config):
        self.config, self.state = config, _state(config.rootpath)
        self.path = CACHE / "results" / self.state
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.touch()
        self.selected, self.reports, self.unscanned = [], [], []

    def _outcomes(self):
        records = list(map(json.loads, self.path.read_text().splitlines()))
        return {record["test"]: record["outcome"]
                for record in sorted(records, key=lambda record: record["outcome"] == "failed")}

    def _with(self, outcome):
        outcomes = self._outcomes()
        return [test for test in self.selected if outcomes.get(test) == outcome]

    def _keep(self, *records):
        if _state(self.config.rootpath) != self.state:
            pytest.exit("the files have changed, so no further result is kept")
        with self.path.open("a") as file:
            file.writelines(json.dumps(record) + "\n" for record in records)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_collection_modifyitems(self, items):
        yield
        self.selected = [item.nodeid for item in items]
        left = set() if self.config.option.left else set(self._with(None))
        self.config.hook.pytest_deselected(
            items=[item for item in items if item.nodeid not in left])
        items[:] = [item for item in items if item.nodeid in left]

    def pytest_runtest_makereport(self, call):
        """A clean-up that fails after Ctrl-C must neither hide that nor count against the test."""
        error = call.excinfo and call.excinfo.value
        while error:
            if isinstance(error, KeyboardInterrupt):
                raise error
            error = error.__context__

    def pytest_runtest_logreport(self, report):
        self.reports.append(report)
        if report.when != "teardown":
            return
        reports, self.reports = self.reports, []
        passed = all(each.passed for each in reports)
        record = {"test": report.nodeid, "outcome": "passed" if passed else "failed",
                  "seconds": round(sum(each.duration for each in reports), 1)}
        if passed:
            self.unscanned.append(record)
            if dict(report.user_properties).get(SCANNED, True):
                self._keep(*self.unscanned)
                self.unscanned = []
            return
        # Its guests are gone unscanned. One that did not start, as for a failed download, is left.
        self.unscanned = []
        if reports[0].passed:
            self._keep(record)

    def pytest_sessionfinish(self, session, exitstatus):
        if self.selected and exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED):
            whole = self._with("passed") == self.selected
            session.exitstatus = pytest.ExitCode.OK if whole else pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter):
        passed, failed, left = map(self._with, ("passed", "failed", None))
        terminalreporter.section(f"all runs on {self.state}")
        for file, count in sorted(Counter(test.partition("::")[0] for test in left).items()):
            terminalreporter.write_line(f"left: {count} in {file}")
        for test in failed:
            terminalreporter.write_line(f"failed: {test}")
        terminalreporter.write_line(f"{len(passed)} passed, {len(failed)} failed, {len(left)} left;"
                                    f" the results are in {self.path}")
