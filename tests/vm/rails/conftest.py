# SPDX-License-Identifier: GPL-2.0

import pytest

from features.rails import Rails


@pytest.fixture
def rails(cluster, tool, no_past_losses):
    return Rails(cluster, tool)
