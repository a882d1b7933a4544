# SPDX-License-Identifier: GPL-2.0
"""What each side does when a connection, a device or its peer fails."""
