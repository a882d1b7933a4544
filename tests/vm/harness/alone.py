# SPDX-License-Identifier: GPL-2.0
"""pytest plug-in: the guests of other runs stand idle during a test that is marked `alone`."""

import fcntl
from contextlib import contextmanager

import pytest

from .host import CACHE, locked


def pytest_configure(config):
    config.addinivalue_line("markers", "alone: other runs' guests would make its own look slow")


@contextmanager
def host_turn(is_alone, path=CACHE / "host"):
    # Whoever waits to be alone holds the outer lock, so that later tests cannot overtake.
    with locked(path):
        file = path.open("w")
        fcntl.flock(file, fcntl.LOCK_EX if is_alone else fcntl.LOCK_SH)
    with file:
        yield


@pytest.fixture(autouse=True)
def share_of_the_host(request):
    if "cluster_config" not in request.fixturenames:
        yield
        return
    with host_turn(bool(request.node.get_closest_marker("alone"))):
        yield
