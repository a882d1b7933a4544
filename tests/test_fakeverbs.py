# SPDX-License-Identifier: GPL-2.0
"""Builds and runs the programs of tests/fakeverbs, which test both modules on a fake adapter."""

import pytest

from harness import build, host

pytestmark = pytest.mark.background

PROGRAMS = sorted(source.stem for source in (host.PROJECT / "tests/fakeverbs").glob("test_*.c"))


@pytest.fixture(scope="module")
def built():
    return build.programs("tests/fakeverbs")


@pytest.mark.parametrize("program", PROGRAMS)
def test_fakeverbs(built, program):
    assert "[  PASSED  ]" in host.run(built / program, cwd=built)


@pytest.mark.parametrize("program", ["test_server_memory", "test_server_polling",
                                     "test_client_credits", "test_client_polling"])
def test_buffers_share_pages_of_64_kib(program):
    built = build.programs("tests/fakeverbs", 65536)
    assert "[  PASSED  ]" in host.run(built / program, cwd=built)
