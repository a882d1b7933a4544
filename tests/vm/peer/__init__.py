# SPDX-License-Identifier: GPL-2.0
"""Each module with the scripted peer; see tests/peer/README.md."""
