# SPDX-License-Identifier: GPL-2.0
"""The manual names only tests that exist, and every parameter that does."""

import re

from harness.host import PROJECT


def read_all(pattern):
    return "".join(path.read_text() for path in PROJECT.glob(pattern))


def test_cited_tests_exist():
    cited = set(re.findall(r"`(test_\w+)`", read_all("Documentation/*.md")))
    assert cited and cited <= set(re.findall(r"def (test_\w+)", read_all("tests/**/*.py")))


def test_every_parameter_is_in_the_reference():
    names = re.findall(r'^\s*(?:PARAMETER\(|module_param_named\(|RPCRDMA_SYSCTL\(")(\w+)',
                       read_all("*/tunables.c"), re.MULTILINE)
    reference = read_all("Documentation/reference.md")
    assert names and [name for name in names if f"`{name}`" not in reference] == []
