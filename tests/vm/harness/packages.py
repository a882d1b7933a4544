# SPDX-License-Identifier: GPL-2.0
"""A checkout of its own, for targets that write into the source tree."""

from .host import PROJECT, run

# Release 0.1.0.
RELEASED = "788dae5"


def copy_checkout(directory):
    run("rsync", "-rlp", f"--exclude-from={PROJECT}/.gitignore", "--exclude=/.git",
        f"{PROJECT}/", f"{directory}/")
    return directory


def released_checkout(directory):
    directory.mkdir()
    run("sh", "-c", f'git archive {RELEASED} | tar -x -C "$0"', directory, cwd=PROJECT)
    return directory


def debs(checkout):
    """The DKMS package, then the tool's."""
    run("make", "deb", cwd=checkout)
    return [next(checkout.glob(f"build/deb/rpcrdma-{name}_*.deb")) for name in ("dkms", "tools")]
