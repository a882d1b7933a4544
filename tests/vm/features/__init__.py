# SPDX-License-Identifier: GPL-2.0
"""What the tests in guests share, above the harness."""

import pytest

pytest.register_assert_rewrite(*(f"{__name__}.{module}"
                                 for module in ("callbacks", "checks", "recovery")))

# All pairings on 6.12 and ours/ours on 6.1, of which `make check` runs the first.
four_configurations = pytest.mark.cluster(spread=1)
# For what goes over the wire, where the in-tree modules of the two kernels differ.
six_configurations = pytest.mark.cluster(mixed_on=["6.12", "6.1"])
# Both versions, of which `make check` runs the one named.
v3_first = pytest.mark.nfs("3", full=["4.2"])
v4_first = pytest.mark.nfs("4.2", full=["3"])
