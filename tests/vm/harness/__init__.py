# SPDX-License-Identifier: GPL-2.0
"""QEMU guests on Debian's kernels, joined by software RDMA. See Documentation/testing.md."""
