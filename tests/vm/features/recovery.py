# SPDX-License-Identifier: GPL-2.0
"""What the tests of recovery share."""

from contextlib import contextmanager

import pytest

from harness.config import PAIRINGS

ours_on_both_ends = pytest.mark.cluster(pairings=["ours/ours"], ours="both", spread=1)
# For tests that need our module on one end. On the newest kernel they also meet the in-tree one.
our_client, our_server, ours_on_that_side = (
    pytest.mark.cluster(pairings=PAIRINGS, mixed_on=[], ours=ours, spread=1)
    for ours in ("client", "server", "side"))
either_side = pytest.mark.parametrize("side", ["client", "server"])

# Far below the RPC timeout of 60 s, which is what a lost call costs, and lenient to a busy host.
PROMPTLY = 15
# With no timer to wait for.
AT_ONCE = 5
# A connect that is lost, and the longest pause before the next.
AFTER_A_RETRY = AT_ONCE + 4
MANY = 1_000_000
# 64 KiB takes a chunk, and leaves the emulated CPUs time for the test's own commands.
LIGHT = (1021, 65536)
# Whether the adapter gives up before our probe does depends on the kernel's Soft-RoCE.
SILENT_CAUSES = ("RETRY_EXC_ERR", "PEER_SILENT")


def full(*values):
    """Parameters that only `make check-full` runs."""
    return pytest.param(*values, marks=pytest.mark.full)


def assert_unharmed(load, stall=PROMPTLY):
    """No call failed, and none waited for `stall` seconds beyond the test's own outage."""
    assert (load.errors, load.mismatches) == ([], 0)
    assert load.stall - load.longest_outage < stall * load.client.kernel.slowdown


def assert_reconnected_once(mount):
    """After a refusal, SUNRPC can close the in-tree client's next connection at once."""
    connects = mount.stats().connects
    assert connects == 2 if mount.client.ours else connects in (2, 3)


@contextmanager
def slow_to_close(client):
    """So that the server hears of a wrong key from its adapter, and not by a disconnect.

    The newest Soft-RoCE tells the client first, and sends no refusal once that has closed.
    """
    client.inject(teardown_ms=250)
    yield
    client.inject(teardown_ms=0)


def kill_once(client, command, condition):
    """Kill `command` when a shell condition holds. Returns the seconds that it took to go."""
    return float(client.run(f"""{command} >/dev/null 2>&1 &
        until {condition}; do sleep 0.05; done
        read -r began _ < /proc/uptime
        kill -KILL $!
        status=0; wait $! 2>/dev/null || status=$?
        read -r ended _ < /proc/uptime
        [ $status = 137 ]
        awk "BEGIN {{ print $ended - $began }}" """))
