# SPDX-License-Identifier: GPL-2.0
"""NFS operations and their data on a healthy connection."""
