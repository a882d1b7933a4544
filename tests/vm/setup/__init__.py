# SPDX-License-Identifier: GPL-2.0
"""Mounts, listeners and their settings."""
