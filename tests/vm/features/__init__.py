# SPDX-License-Identifier: GPL-2.0
"""What the tests of NFS features share."""

import pytest

# All pairings on 6.12 and ours/ours on 6.1, of which `make check` runs the first.
four_configurations = pytest.mark.cluster(mixed_on=["6.12"], spread=1)
