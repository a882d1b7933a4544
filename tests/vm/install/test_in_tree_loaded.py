# SPDX-License-Identifier: GPL-2.0
"""With the in-tree module loaded, ours refuse to load, say why, and leave it unharmed."""

import pytest

from harness.kernel import SERIES
from harness.matrix import MIXED
from harness.node import TRACING

EVENTS = {"client": "xprtrdma_reply", "server": "svcrdma_decode_rqst"}
INVENTORY = f"""cat /proc/sys/sunrpc/rdma_* /proc/sys/sunrpc/svc_rdma/max_*
    cd {TRACING}/events/rpcrdma; ls; cat {' '.join(f'{name}/format' for name in EVENTS.values())}"""


@pytest.mark.cluster(pairings=MIXED, mixed_on=SERIES, spread=1)
@pytest.mark.nfs("3")
def test_our_modules_refuse_to_load_beside_the_in_tree_one(cluster, mount):
    node, = (node for node in cluster.nodes if not node.ours)
    inventory = node.run(INVENTORY)

    for module in ("xprtrdma", "svcrdma"):
        assert "busy" in node.run(f"! insmod {cluster.work}/{module}.ko")
        node.run(f"[ ! -d /sys/module/{module} ]")
        message, = (line for line in node.log().splitlines()
                    if f"{module}: the in-tree rpcrdma module is loaded" in line)
        assert "rmmod rpcrdma" in message and "reboot instead" in message

    # 6.1's loader complains of the event names that both modules have, before our code runs.
    assert cluster.config.kernel == "6.1" or "Could not create" not in node.log()
    assert node.run(INVENTORY) == inventory
    with node.trace(EVENTS[node.side]) as events, cluster.verified_load([4096]) as load:
        pass
    assert load.errors == [] and load.mismatches == 0
    assert len(events) >= 2 * load.rounds
