# SPDX-License-Identifier: GPL-2.0
"""Taking the place of the in-tree module."""
