# SPDX-License-Identifier: GPL-2.0
"""Mounts with more than one way to their server."""
