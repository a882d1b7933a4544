# SPDX-License-Identifier: GPL-2.0
"""Debian packages that are unpacked in the cache and never installed."""

import os
import re
import shutil
import tempfile
import zlib
from contextlib import contextmanager
from pathlib import Path

from .host import HarnessError, cached, progress, run

# Installing these would start a server on the host, or displace its busybox.
# The libraries that they need are listed in tools/install-deps.
GUEST_PACKAGES = ["busybox-static", "nfs-common", "nfs-kernel-server", "rpcbind",
                  "krb5-kdc", "krb5-admin-server", "krb5-user"]
SOURCE_PARTS = ["scripts/checkpatch.pl", "scripts/spelling.txt",
                "scripts/const_structs.checkpatch", "drivers/infiniband/sw/siw"]
RELEASE, NEXT_RELEASE = "bookworm", "trixie"
APT_ADVICE = "are the package lists current, with bookworm-security among them? (apt-get update)"


def dependency(package, prefix, apt_options=()):
    """The name of the package that `package` depends on and that starts with `prefix`."""
    listing = run("apt-cache", *apt_options, "depends", "--quiet=0", package)
    found = re.search(rf"Depends: <?({re.escape(prefix)}[^\s>]*)", listing)
    if not found:
        raise HarnessError(f"{package} depends on no {prefix}*: {APT_ADVICE}")
    return found[1]


def unpack(packages, root, apt_options=()):
    progress(f"downloading {', '.join(packages)}")
    with tempfile.TemporaryDirectory(dir=root.parent) as downloads:
        try:
            run("apt-get", "-q", *apt_options, "download", *packages, cwd=downloads)
        except HarnessError as error:
            raise HarnessError(f"{error}{APT_ADVICE}") from None
        for archive in Path(downloads).glob("*.deb"):
            run("dpkg-deb", "-x", archive, root)
    # As layers of a guest's root, these would hide the host's symbolic links into /usr.
    for name in ("bin", "sbin", "lib"):
        if (root / name).is_dir():
            shutil.copytree(root / name, root / "usr" / name, symlinks=True, dirs_exist_ok=True)
            shutil.rmtree(root / name)


def guest_packages():
    """A tree that guests see on top of the host's root."""
    def fill(root):
        unpack(GUEST_PACKAGES, root)
        # mount.nfs is set-user-ID, and here its owner is whoever runs the tests.
        run("chmod", "-R", "u-s", root)

    return cached(f"packages-{zlib.crc32(repr(GUEST_PACKAGES).encode()):08x}", fill)


def mirror():
    found = run("apt-get", "indextargets", "--format", "$(REPO_URI)", "Created-By: Packages",
                "Origin: Debian", "Codename: bookworm").split()
    if not found:
        raise HarnessError(f"apt knows no mirror of Debian 12: {APT_ADVICE}")
    return found[0]


@contextmanager
def archive(suite=None, architecture="amd64"):
    """Yields apt's options for another suite or architecture. The host's lists are left alone."""
    with tempfile.TemporaryDirectory() as state:
        Path(state, "lists/partial").mkdir(parents=True)
        options = [f"-oDir::State::Lists={state}/lists", f"-oDir::Cache={state}",
                   "-oDir::State::status=/dev/null", "-oAcquire::Languages=none",
                   f"-oAPT::Architecture={architecture}", f"-oAPT::Architectures={architecture}"]
        if suite:
            Path(state, "sources.list").write_text(f"deb {mirror()} {suite} main\n")
            options += [f"-oDir::Etc::SourceList={state}/sources.list", "-oDir::Etc::SourceParts=-"]
        run("apt-get", "-q", *options, "update")
        yield options


def from_next_release(package, *libraries):
    """A tree with a package of Debian 13."""
    def fill(root):
        with archive(NEXT_RELEASE) as options:
            unpack([package, *libraries], root, options)

    return cached(f"{NEXT_RELEASE}-{package}", fill)


def bootstrap(release, packages, root):
    """A Debian in which these packages can run."""
    progress(f"bootstrapping {release}, which takes root")
    sudo = ["sudo"] if os.geteuid() else []
    try:
        run(*sudo, "debootstrap", "--variant=minbase", f"--include={','.join(packages)}",
            release, root, mirror())
    finally:
        # Ctrl-C kills debootstrap before it has tidied up.
        if os.path.ismount(root / "proc"):
            run(*sudo, "umount", "--lazy", root / "proc")
        run(*sudo, "chown", "-fRh", f"{os.getuid()}:{os.getgid()}", root.parent)


def unpack_kernel_source(series, root, parts=()):
    """These parts of a kernel's source, or all of it."""
    name = f"linux-source-{series}"
    with tempfile.TemporaryDirectory(dir=root.parent) as package:
        unpack([name], Path(package))
        progress(f"unpacking {name}")
        run("tar", "-C", root, "--strip-components=1", "-xf", f"{package}/usr/src/{name}.tar.xz",
            *(f"{name}/{part}" for part in parts))


def kernel_source(series):
    """The few parts of the kernel's source that Debian ships in no other package."""
    return cached(f"source-{series}-{zlib.crc32(repr(SOURCE_PARTS).encode()):08x}",
                  lambda root: unpack_kernel_source(series, root, SOURCE_PARTS))
