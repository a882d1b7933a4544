# SPDX-License-Identifier: GPL-2.0
"""Files too large to hold in memory, in which no two megabytes are alike."""

import os

from .transfers import content

MIB = 1 << 20


def _blocks(count):
    noise = content(0, MIB + count)
    return (noise[index:index + MIB] for index in range(count))


def write_buffered(path, mebibytes):
    with open(path, "wb") as file:
        file.writelines(_blocks(mebibytes))
        file.flush()
        os.fsync(file.fileno())


def wrong_blocks(path, mebibytes):
    with open(path, "rb") as file:
        return [index for index, block in enumerate(_blocks(mebibytes)) if file.read(MIB) != block]
