# SPDX-License-Identifier: GPL-2.0
"""Static checks of every source file."""

import re
from concurrent.futures import ThreadPoolExecutor
from subprocess import DEVNULL, PIPE, STDOUT, run

import pytest

from harness import build, debian, host
from harness.foreign import Arm64Headers, NewestKernel
from harness.host import PROJECT
from harness.kernel import SERIES, Kernel

pytestmark = [pytest.mark.background, pytest.mark.timeout(900)]

LISTING = host.run("rsync", "-r", "--list-only", "--exclude=/.git", "--exclude-from=.gitignore",
                   ".", cwd=PROJECT)
FILES = [line.split(maxsplit=4)[4] for line in LISTING.splitlines() if line.startswith("-")]


def head(name):
    with open(PROJECT / name, errors="replace") as file:
        return file.readline() + file.readline()


def sources(suffixes, interpreter=None):
    return [name for name in FILES if name.endswith(suffixes)
            or interpreter and re.match(rf"#!.*\b{interpreter}\b", head(name))]


C = sources((".c", ".h"))
SHELL = sources((".sh", ".bash"), "(ba)?sh")
PYTHON = sources(".py", "python3")
TYPED_PYTHON = [name for name in PYTHON if not name.startswith("tests/")]
KBUILD_TREES = {"transport": PROJECT, "wrfault": PROJECT / "tests/wrfault",
                "rxereset": PROJECT / "tests/rxereset",
                "fakegpu": PROJECT / "tests/fakegpu"}


def complaints(*argv):
    done = run(argv, cwd=PROJECT, stdin=DEVNULL, stdout=PIPE, stderr=STDOUT, text=True)
    return (done.stdout or f"exit {done.returncode} from {argv}") if done.returncode else ""


def require_silence(output):
    if output:
        pytest.fail(output, pytrace=False)


def test_sources_name_their_licence():
    names = C + SHELL + PYTHON + sources(("Makefile", "Kbuild", ".mk"))
    assert [name for name in names if "SPDX-License-Identifier: GPL-2.0" not in head(name)] == []


def require_silent_build(kernel, name, *arguments):
    with build.kbuild_tree(kernel, name, KBUILD_TREES[name]) as (tree, make):
        require_silence(make("W=1", *arguments).replace(f"{tree}/", ""))
        assert any(tree.rglob("*.ko")), "no module was built"


# These come first, in the order in which the guests need them.
@pytest.mark.parametrize("name", KBUILD_TREES)
@pytest.mark.parametrize("series", sorted(SERIES))
def test_sparse_and_extra_warnings(name, series):
    require_silent_build(Kernel(series), name, "C=2")


@pytest.mark.full
@pytest.mark.parametrize("kernel", [NewestKernel, Arm64Headers])
def test_extra_warnings_with_another_compiler(kernel):
    require_silent_build(kernel(), "transport")


def test_checkpatch():
    script = debian.kernel_source(SERIES[0]) / "scripts/checkpatch.pl"
    with ThreadPoolExecutor(4) as threads:
        require_silence("".join(threads.map(
            lambda name: complaints("perl", script, "--file", name), C)))


def test_tool_with_sparse_and_extra_warnings():
    assert host.run("make", "-s", "-C", PROJECT / "tools/rpcrdmactl", "lint") == ""


def test_flake8():
    require_silence(complaints("/usr/bin/python3", "-m", "flake8", *PYTHON))


def test_shellcheck():
    require_silence(complaints("shellcheck", *SHELL))


if TYPED_PYTHON:
    def test_mypy():
        require_silence(complaints("/usr/bin/python3", "-m", "mypy", "--scripts-are-modules",
                                   *TYPED_PYTHON))
