# SPDX-License-Identifier: GPL-2.0
"""How many connections in a row either side has to bear."""

import pytest

# The witness looks after each round, which also keeps its mount from being closed as idle.
ROUND = 20
SIZES = [ROUND, pytest.param(1000, marks=[pytest.mark.full, pytest.mark.unsanitized,
                                          pytest.mark.timeout(3600, func_only=True)])]
