# SPDX-License-Identifier: GPL-2.0
"""rpcrdmactl with real modules and devices."""
