# SPDX-License-Identifier: GPL-2.0
"""pytest plug-in: with two xdist workers, tests that only compute get the CPUs' idle time."""

import os

import pytest

TIMEOUT = 3600


def pytest_configure(config):
    config.addinivalue_line("markers", "background: needs no guest and measures no time")


def _in_background(item):
    return hasattr(item.config, "workerinput") and item.get_closest_marker("background")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        item.add_marker(pytest.mark.xdist_group("background" if _in_background(item) else "main"))
        if _in_background(item):
            item.add_marker(pytest.mark.timeout(TIMEOUT, func_only=True), append=False)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    if _in_background(item):
        os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))
