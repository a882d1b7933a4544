# SPDX-License-Identifier: GPL-2.0
"""The sanitized kernel's fault injection, leak detector and line counts."""

import time
from pathlib import Path

DEBUG = Path("/sys/kernel/debug")
# kmemleak ignores younger objects, and those whose contents changed since its last scan.
LEAK_AGE = 5


def configure(injector, settings):
    for name, value in settings.items():
        (DEBUG / injector / name).write_text(str(value))


def faults_left(injector):
    return int((DEBUG / injector / "times").read_text())


def text_range(module):
    start = int(Path(f"/sys/module/{module}/sections/.text").read_text(), 16)
    with open("/proc/kallsyms") as symbols:
        functions = [int(line.split()[0], 16) for line in symbols
                     if line.endswith(f"[{module}]\n") and line.split()[1] in "tT"]
    return start, max(functions)


def unreferenced_objects():
    time.sleep(LEAK_AGE)
    for _ in range(2):
        (DEBUG / "kmemleak").write_text("scan")
    return (DEBUG / "kmemleak").read_text()


def line_counts(tree):
    """The contents of each .gcda file, by its path within the tree that it was built in."""
    top = DEBUG / "gcov" / tree.lstrip("/")
    return {str(path.relative_to(top)): path.read_bytes().hex() for path in top.rglob("*.gcda")}
