# SPDX-License-Identifier: GPL-2.0
"""Operations on names, in bulk, and the reading of text files."""

import os


def create_entries(directory, names):
    """Hard links, which cost the server far less than files do."""
    os.mkdir(directory)
    os.chdir(directory)
    open(names[0], "x").close()
    for name in names[1:]:
        os.link(names[0], name)


def read_lines(path):
    with open(path) as file:
        return file.read().splitlines()


def list_entries(directory):
    return os.listdir(directory)


def create_symlinks(directory, targets):
    for name, target in targets.items():
        os.symlink(target, f"{directory}/{name}")


def read_symlinks(directory, names):
    return {name: os.readlink(f"{directory}/{name}") for name in names}
