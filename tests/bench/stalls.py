# SPDX-License-Identifier: GPL-2.0
"""What a fault costs verified I/O on a hard mount. Each returns once it has fired, and is over."""

import time
from collections import namedtuple
from contextlib import suppress

from features.recovery import LIGHT, MANY
from harness.machine import GuestError

# How long a lasting fault is held.
SECONDS = 20
# Twice the RPC timeout.
PATIENCE = 120
Outcome = namedtuple("Outcome", "stall reconnects errors mismatches")


def client_length_error(client, server, mount):
    client.overrun_next_receive()


def server_length_error(client, server, mount):
    server.overrun_next_receive()


def remote_access_error(client, server, mount):
    server.fire(bad_rkey=1)


def lost_flushes(client, server, mount):
    client.inject(lose_flush=MANY)
    client.overrun_next_receive()
    client.await_faults("lose_flush", left=MANY - 1)


def reconnect_cannot_allocate(client, server, mount):
    client.inject(fail_qp=1)
    client.overrun_next_receive()
    client.await_faults("fail_qp")


def error_during_slow_call(client, server, mount):
    with server.frozen():
        server.await_frozen_call()
        client.inject(bad_lkey=1)
        client.run(f"stat -f {mount.path} >/dev/null 2>&1 &")
        client.await_faults("bad_lkey")
        time.sleep(2)


def path_cut_while_calls_wait(client, server, mount):
    with server.frozen():
        server.await_frozen_call()
        time.sleep(1)
        server.shape("loss 100%")
    time.sleep(SECONDS)
    server.shape()
    assert server.dropped()


def server_loses_power(client, server, mount):
    server.run("fsfreeze -f /export")
    server.await_frozen_call()
    server.power_cycle()


def client_device_replugged(client, server, mount):
    client.replug(2)


def server_device_replugged(client, server, mount):
    server.replug(2)


def every_transfer_fails(client, server, mount):
    server.inject(bad_rkey=MANY)
    server.await_faults("bad_rkey", left=MANY - 1)
    time.sleep(SECONDS)
    server.inject(bad_rkey=0)


FAULTS = {fault.__name__.replace("_", "-"): fault for fault in (
    client_length_error, server_length_error, remote_access_error, lost_flushes,
    reconnect_cannot_allocate, error_during_slow_call, path_cut_while_calls_wait,
    server_loses_power, client_device_replugged, server_device_replugged, every_transfer_fails)}


class Hang(Exception):
    pass


def _await_resumption(client, load):
    began = time.monotonic()
    while time.monotonic() < began + PATIENCE:
        with suppress(GuestError):
            load.await_progress()
            return time.monotonic() - began
        if not client.powered:
            raise GuestError(f"the client has crashed:\n{client.log()}")
    raise Hang


def measure(cluster, version, fault):
    """Raises Hang, after which the guests are of no further use."""
    client, server = cluster.client, cluster.server
    mount = client.mount(version)
    with cluster.verified_load(LIGHT) as load:
        fault(client, server, mount)
        stall = _await_resumption(client, load)
    return Outcome(stall, mount.stats().connects - 1, load.errors, load.mismatches)
