# SPDX-License-Identifier: GPL-2.0
"""Our server with scripted clients."""
