# SPDX-License-Identifier: GPL-2.0
"""File data arrives intact at every size and alignment.

The server checks its own disk, so that a wrong write and a wrong read cannot cancel out.
"""

import itertools
import re

import pytest

from features import six_configurations, v3_first
from features.checks import MIB, assert_round_trip

pytestmark = six_configurations
PAGE = 4096
SIZES = [*range(1, 10), 511, 1021, 1024, PAGE - 1, PAGE, PAGE + 1, 2 * PAGE - 3, 3 * PAGE + 2,
         32771, 65535, 65536, 65537, 262145, MIB - PAGE - 1, MIB - 1, MIB]
# Offsets within a page: in the file, and in the buffer.
ALIGNMENTS = [(0, 0), (1, PAGE - 1), (PAGE - 3, 2), (2050, 1021)]
LARGEST_HEADERS = 512
OUR_THRESHOLDS = r"send=(\d+) recv=(\d+)$"
IN_TREE_THRESHOLDS = r"neg send/recv=(\d+)/(\d+)"


def lay_out(shapes):
    """Give each (size, file alignment, buffer alignment) pages of its own in one file."""
    pieces, end = [], 0
    for size, in_file, in_buffer in shapes:
        offset = (end + PAGE - 1) // PAGE * PAGE + in_file
        pieces.append((offset, size, in_buffer))
        end = offset + size
    return pieces


def transfer_and_verify(cluster, mount, pieces, direct):
    before = mount.stats()
    assert_round_trip(cluster, mount, pieces, direct=direct)
    after = mount.stats()
    assert mount.calls("READ", "READ_PLUS") >= len(pieces), "reads were served from the cache"
    assert after.connects == before.connects, "the connection broke on the way"
    assert after.bad_replies == 0


@pytest.mark.parametrize("direct", [pytest.param(False, marks=pytest.mark.cluster(spread=1)), True],
                         ids=["buffered", "direct"])
def test_one_byte_to_one_megabyte_at_any_alignment(cluster, mount, direct):
    pieces = lay_out((size, *alignment) for size in SIZES for alignment in ALIGNMENTS)
    transfer_and_verify(cluster, mount, pieces, direct)


@pytest.mark.unsanitized
@pytest.mark.cluster(spread=1)
@pytest.mark.parametrize("direct", [pytest.param(False, marks=pytest.mark.full), True],
                         ids=["buffered", "direct"])
@v3_first
def test_every_size_near_the_inline_limits(cluster, nfs_version, direct):
    with cluster.client.trace("xprtrdma_inline_thresh") as events:
        mount = cluster.client.mount(nfs_version)
    thresholds = OUR_THRESHOLDS if cluster.client.ours else IN_TREE_THRESHOLDS
    limits = set(map(int, re.search(thresholds, events[-1]).groups()))
    sizes = sorted({size for limit in limits for size in range(limit - LARGEST_HEADERS, limit + 9)})
    skews = itertools.cycle(in_buffer for _, in_buffer in ALIGNMENTS[1:])
    transfer_and_verify(cluster, mount, lay_out((size, 0, next(skews)) for size in sizes), direct)
