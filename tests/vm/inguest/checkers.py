# SPDX-License-Identifier: GPL-2.0
"""The sanitized kernel's fault injection, leak detector and line counts."""

import ctypes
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


def text_range(module, prefix):
    """Of the module's functions whose names begin so, and any between them."""
    with open("/proc/kallsyms") as symbols:
        functions = sorted((int(address, 16), name) for address, kind, name, *owner
                           in map(str.split, symbols) if owner == [f"[{module}]"] and kind in "tT")
    chosen = [index for index, (_, name) in enumerate(functions[:-1]) if name.startswith(prefix)]
    return functions[chosen[0]][0], functions[chosen[-1] + 1][0]


def load_with_a_failure(path, nth):
    """Fails this thread's nth allocation. Returns the load's errno, and whether it got so far."""
    image, counter = Path(path).read_bytes(), Path("/proc/thread-self/fail-nth")
    libc = ctypes.CDLL(None, use_errno=True)
    counter.write_text(str(nth))
    error = libc.init_module(image, ctypes.c_ulong(len(image)), b"") and ctypes.get_errno()
    left = int(counter.read_text())
    counter.write_text("0")
    return error, not left


def unreferenced_objects():
    time.sleep(LEAK_AGE)
    for _ in range(2):
        (DEBUG / "kmemleak").write_text("scan")
    return (DEBUG / "kmemleak").read_text()


def line_counts(tree):
    """The contents of each .gcda file, by its path within the tree that it was built in."""
    top = DEBUG / "gcov" / tree.lstrip("/")
    return {str(path.relative_to(top)): path.read_bytes().hex() for path in top.rglob("*.gcda")}
