# SPDX-License-Identifier: GPL-2.0
"""What the log, the history, mountstats and trace events report."""
