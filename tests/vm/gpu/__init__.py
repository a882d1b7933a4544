# SPDX-License-Identifier: GPL-2.0
"""GPUDirect Storage, with tests/fakegpu in the place of nvidia-fs and a GPU."""
