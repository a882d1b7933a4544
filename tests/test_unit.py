# SPDX-License-Identifier: GPL-2.0
"""Builds and runs the programs of tests/unit, which test module sources in user space."""

import pytest

from harness import build, host

pytestmark = pytest.mark.background

PROGRAMS = sorted(source.stem for source in (host.PROJECT / "tests/unit").glob("test_*.c"))


@pytest.fixture(scope="module", params=[4096, pytest.param(65536, marks=pytest.mark.full)],
                ids="{}-byte pages".format)
def built(request):
    return build.programs("tests/unit", request.param)


@pytest.mark.parametrize("program", PROGRAMS)
def test_unit(built, program):
    assert "[  PASSED  ]" in host.run(built / program, cwd=built)
