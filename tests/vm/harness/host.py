# SPDX-License-Identifier: GPL-2.0
"""Commands and the cache on the machine that runs the tests."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from filelock import FileLock

PROJECT = Path(__file__).resolve().parents[3]
CACHE = Path(os.environ.get("RPCRDMA_CACHE")
             or Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "rpcrdma"
             ).resolve()
JOBS = f"-j{len(os.sched_getaffinity(0))}"


class HarnessError(Exception):
    """Something that the harness needs has failed; the message names it."""


def progress(message):
    print(f"  {message}", file=sys.stderr, flush=True)


def run(*argv, **options):
    """Run a command and return its output, with standard error mixed in."""
    argv = [str(word) for word in argv]
    # A calling make's variables and job server must not reach the builds started here.
    env = {name: value for name, value in os.environ.items()
           if name not in ("MAKEFLAGS", "MFLAGS", "MAKELEVEL")}
    env.update(LC_ALL="C", PATH=f"{env['PATH']}:/usr/sbin:/sbin")
    try:
        done = subprocess.run(argv, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, env=env,
                              stderr=subprocess.STDOUT, text=True, errors="replace", **options)
    except FileNotFoundError:
        raise HarnessError(f"{argv[0]} is not installed: run tools/install-deps") from None
    if done.returncode:
        raise HarnessError(f"exit {done.returncode} from {' '.join(argv)}\n{done.stdout}")
    return done.stdout


def tsc_khz():
    """The rate of the time-stamp counter, of which x86 reports twice as its BogoMIPS."""
    return round(500 * float(re.search(r"bogomips\s*: (.*)", Path("/proc/cpuinfo").read_text())[1]))


def locked(path):
    """Keep other runs of the harness away from `path`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    return FileLock(f"{path}.lock")


def cached(name, fill):
    """Return a directory of the cache, which `fill` populates if it is not yet there."""
    final = CACHE / name
    with locked(final):
        if not final.exists():
            partial = Path(f"{final}.partial")
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir()
            fill(partial)
            partial.rename(final)
    return final
