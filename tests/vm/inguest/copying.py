# SPDX-License-Identifier: GPL-2.0
"""Copying that leaves the work to the file system."""

import os


def copy_range(source, destination):
    with open(source) as reader, open(destination, "x") as writer:
        left = os.fstat(reader.fileno()).st_size
        while left and (copied := os.copy_file_range(reader.fileno(), writer.fileno(), left)):
            left -= copied
