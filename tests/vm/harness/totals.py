# SPDX-License-Identifier: GPL-2.0
"""pytest plug-in: totals in which each test counts once, whichever of its phases failed."""

from pathlib import Path


def pytest_addoption(parser):
    parser.addoption("--totals", type=Path, metavar="FILE",
                     help="write the numbers of passed and failed tests to this file")


def pytest_terminal_summary(terminalreporter, config):
    def tests(outcome):
        return {report.nodeid for report in terminalreporter.stats.get(outcome, [])}

    if config.option.totals:
        failed = tests("failed") | tests("error")
        config.option.totals.write_text(f"{len(tests('passed') - failed)} {len(failed)}\n")
