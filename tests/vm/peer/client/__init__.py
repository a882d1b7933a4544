# SPDX-License-Identifier: GPL-2.0
"""Our client with a scripted server."""
