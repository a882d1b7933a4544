# SPDX-License-Identifier: GPL-2.0
"""Probing of sysctls."""

import glob
import os
from pathlib import Path


def describe(pattern):
    """The mode and value of each sysctl that matches."""
    return {path.name: [path.stat().st_mode & 0o777, int(path.read_text())]
            for path in map(Path, glob.glob(pattern))}


def _try(path, value):
    fd = os.open(path, os.O_WRONLY)
    try:
        os.write(fd, f"{value}\n".encode())
        error = 0
    except OSError as refusal:
        error = refusal.errno
    os.close(fd)
    return [error, int(path.read_text())]


def try_values(directory, trials):
    """Write each sysctl's values in turn, then restore it. Each gives an errno and a reading."""
    outcomes = {}
    for name, values in trials.items():
        path = Path(directory, name)
        original = int(path.read_text())
        outcomes[name] = [_try(path, value) for value in values]
        _try(path, original)
    return outcomes
