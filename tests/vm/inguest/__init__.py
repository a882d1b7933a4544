# SPDX-License-Identifier: GPL-2.0
"""Code that runs inside the guests."""
