# SPDX-License-Identifier: GPL-2.0
"""Incremental builds in the cache, which leave the source tree clean."""

import shutil
import zlib
from contextlib import contextmanager

from . import debian
from .host import CACHE, JOBS, PROJECT, locked, run

BUILDS = CACHE / f"build-{PROJECT.name}-{zlib.crc32(bytes(PROJECT)):08x}"


def tree(kernel, name):
    return BUILDS / kernel.release / name


@contextmanager
def kbuild_tree(kernel, name, source):
    """An up-to-date copy of `source`, locked against other runs. Yields it and its `make`.

    Lint and the guests share a build. It is kept only if it drew no warning under `W=1`, as an
    object that is up to date would not repeat its warnings.
    """
    copy, keep = tree(kernel, name), True

    def make(*arguments):
        nonlocal keep
        keep = False
        output = run(*kernel.make, "-s", JOBS, "-C", kernel.headers, f"M={copy}",
                     "CONFIG_DEBUG_INFO_BTF_MODULES=", *arguments, "modules")
        keep = not (output and "W=1" in arguments)
        return output

    with locked(copy):
        # Comparing contents, not times, also catches a file that was replaced by an older one.
        run("rsync", "-rlp", "--checksum", "--delete", f"--exclude-from={PROJECT}/.gitignore",
            "--exclude=/.git", "--exclude=/tests", "--exclude=/Documentation",
            f"{source}/", f"{copy}/")
        try:
            yield copy, make
        finally:
            if not keep:
                shutil.rmtree(copy)


def _modules(kernel, name, source, destination, *arguments):
    with kbuild_tree(kernel, name, source) as (copy, make):
        make(*arguments)
        # Guests load a copy, which a later build cannot change under them.
        for module in copy.rglob("*.ko"):
            run("objcopy", "--strip-debug", module, destination / module.name)


def transport(kernel, destination):
    _modules(kernel, "transport", PROJECT, destination, *kernel.transport_options)


def wrfault(kernel, destination):
    _modules(kernel, "wrfault", PROJECT / "tests/wrfault", destination, *kernel.warnings)


def rxereset(kernel, destination):
    _modules(kernel, "rxereset", PROJECT / "tests/rxereset", destination, *kernel.warnings)


def fakegpu(kernel, destination):
    _modules(kernel, "fakegpu", PROJECT / "tests/fakegpu", destination, *kernel.warnings)


def siw(kernel, destination):
    source = debian.kernel_source(kernel.series) / "drivers/infiniband/sw/siw"
    _modules(kernel, "siw", source, destination, "CONFIG_RDMA_SIW=m")


def programs(directory, page_size=4096):
    """Build a directory of user-space programs by its Makefile, and return where they are."""
    out = BUILDS / f"programs-{page_size}" / directory
    with locked(out):
        out.mkdir(exist_ok=True)
        run("make", "-s", JOBS, "-C", PROJECT / directory, f"O={out}", f"PAGE_SIZE={page_size}")
    return out
