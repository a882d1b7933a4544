# SPDX-License-Identifier: GPL-2.0
"""A `secure` export serves the kernel of a compute node, and none of its users' programs."""

import json
import os
import shutil
from errno import ETIMEDOUT
from functools import partial

import pytest

from features import four_configurations
from features.checks import assert_carries_data
from features.recovery import LIGHT, full, ours_on_both_ends
from harness.config import OURS
from harness.machine import GuestError
from harness.network import ipv6_address
from harness.node import TRACING
from harness.server import PORT, TRUST_CLIENTS
from wirepeer import nfs3, wire
from wirepeer.engine import ConnectionEnded, Engine
from wirepeer.files import Files
from wirepeer.pipe import GuestPipe
from wirepeer.requester import Requester
from wirepeer.witness import eventually
from wirepeer.xdr import words

pytest_plugins = ["wirepeer.fixtures"]

AS_USER = "setpriv --reuid 1000 --regid 1000 --clear-groups"
NOT_PERMITTED = nfs3.Failed(nfs3.PERM)
SECRET = b"for root alone"


class User:
    """An ordinary user's program on the client, which names uid 0 in its calls."""

    def __init__(self, engine, server, address, files):
        self.engine, self.server, self.address = engine, server, address
        self.file = files.create("secret", SECRET)

    def connect(self, private_data=b""):
        requester = Requester(self.engine, self.address, PORT, private_data)
        # Soft-iWARP overlooks a call that comes before its accept has returned.
        assert eventually(lambda: all(line["state"] != "NEW"
                                      for line in self.server.records("status")))
        return requester

    def greet(self):
        """Connects as our client does, with a guess for a proof."""
        lineage = wire.LINEAGE.replace(wire.LINEAGE_NAME, os.urandom(len(wire.LINEAGE_NAME)))
        requester, greeting = self.connect(lineage), nfs3.null()
        greeting.parts = [greeting.parts[0], words(0, 0, 0, 0, wire.GREETING_MAGIC, 0, 7, 1)]
        requester.call(greeting)
        requester.proof = 7
        return requester

    def read(self):
        return self.connect().call(nfs3.read(self.file, 100)).result


@pytest.fixture
def engines(cluster, peer_program):
    program = shutil.copy(peer_program, cluster.work)
    cluster.client.run(f"cp {program} /run/peer")
    pipes = GuestPipe(cluster.client, f"{AS_USER} /run/peer"), GuestPipe(cluster.server, program)
    yield map(Engine, pipes)
    for pipe in pipes:
        pipe.close(keep_transcript=not cluster.client.powered)


@pytest.fixture
def no_key(cluster):
    """The client has none yet."""
    cluster.unload_transports()
    cluster.load_transports()


def prepare(cluster, engines, family):
    """Returns the user, and what makes a mount take the same way."""
    server, (on_client, on_server) = cluster.server, engines
    if family == "IPv4":
        return User(on_client, server, server.address, Files(on_server)), {}
    for node in cluster.nodes:
        node.add_ipv6_address()
    return (User(on_client, server, ipv6_address(server.host), Files(on_server)),
            {"server": f"[{ipv6_address(server.host)}]", "transport": f"proto=rdma6,port={PORT}"})


def assert_user_is_refused(cluster, engines, family):
    client, server = cluster.client, cluster.server
    user, way = prepare(cluster, engines, family)

    def assert_refused(error):
        assert user.read() == NOT_PERMITTED
        with pytest.raises(ConnectionEnded):
            user.connect(wire.LINEAGE)
        server.await_event("failed", cause="NOT_PROVEN", error=error)

    assert_refused(error="-111")
    assert f"{client.address if family == 'IPv4' else ipv6_address(client.host)}" in next(
        line for line in server.log().splitlines() if "served as insecure" in line)

    mount = client.mount("4.2", **way)
    assert_carries_data(cluster, mount, pieces=[(0, 65536, 0)])
    assert user.read() == NOT_PERMITTED
    with pytest.raises(ConnectionEnded):
        # On Soft-iWARP the kernel's refusal of that key passes for a receipt.
        user.greet() if cluster.config.provider == "siw" else user.connect(wire.LINEAGE)
    assert {line["secure"] for line in server.records("status")} == {"no", "proven"}

    server.stop_nfsd()
    server.start_nfsd()
    assert user.read() == NOT_PERMITTED
    assert_carries_data(cluster, mount, "after", pieces=[(0, 65536, 0)])

    server.export_for_test("insecure")
    assert user.read() == SECRET


@ours_on_both_ends
@pytest.mark.parametrize("family", ["IPv4", full("IPv6")])
def test_ordinary_user_is_refused(cluster, no_past_losses, engines, family):
    assert_user_is_refused(cluster, engines, family)


@pytest.mark.cluster(provider="siw")
@ours_on_both_ends
@pytest.mark.parametrize("family", [full("IPv4"), "IPv6"])
def test_ordinary_user_is_refused_on_iwarp(cluster, no_past_losses, engines, family):
    assert_user_is_refused(cluster, engines, family)


@ours_on_both_ends
def test_user_gains_nothing_by_a_greeting_or_once_trust_ends(cluster, engines):
    server = cluster.server
    user, _ = prepare(cluster, engines, "IPv4")
    server.override(TRUST_CLIENTS, "Y")
    forging = user.greet()
    forging.proof += 1
    with pytest.raises(ConnectionEnded):
        forging.call(nfs3.read(user.file, 100))
    server.await_event("lost", cause="FORGED_MESSAGE")

    plain, claiming = user.connect(), user.greet()
    for client in plain, claiming:
        assert client.call(nfs3.read(user.file, 100)).result == SECRET
    assert {line["secure"] for line in server.records("status")} == {"trusted"}

    server.run(f"echo N > {TRUST_CLIENTS}")
    assert plain.call(nfs3.read(user.file, 100)).result == NOT_PERMITTED
    with pytest.raises(ConnectionEnded):
        claiming.call(nfs3.read(user.file, 100))
    server.await_event("lost", cause="NOT_PROVEN")


@pytest.mark.cluster(kernels=["6.12"])
@ours_on_both_ends
def test_users_call_is_never_deferred(cluster, engines):
    """nfsd would replay it as secure if its thread's last call was."""
    server = cluster.server
    user, _ = prepare(cluster, engines, "IPv4")
    client = user.connect()
    assert client.call(nfs3.read(user.file, 100)).result == NOT_PERMITTED
    mountd = server.run("pidof rpc.mountd").strip()
    with server.trace("sunrpc:svc_defer", "sunrpc:cache_entry_upcall") as events:
        server.run(f"kill -STOP {mountd}; echo 1 > /proc/net/rpc/nfsd.fh/flush")
        assert client.call(nfs3.read(user.file, 100)).result == nfs3.Failed(nfs3.JUKEBOX)
        server.run(f"kill -CONT {mountd}; grep -q upcall {TRACING}/trace")
    assert not any("svc_defer" in line for line in events)


@four_configurations
def test_mount_needs_no_reserved_port_of_its_own(cluster):
    cluster.server.export_for_test("secure")
    if cluster.server.ours and not cluster.client.ours:
        with pytest.raises(GuestError, match="not permitted|access denied"):
            cluster.client.mount("4.2")
        cluster.server.override(TRUST_CLIENTS, "Y")
    with pytest.raises(GuestError, match="not permitted|access denied"):
        cluster.client.mount("4.2", "noresvport", transport="proto=tcp")
    assert_carries_data(cluster, cluster.client.mount("4.2", "noresvport"), pieces=[(0, 65536, 0)])


@ours_on_both_ends
def test_failed_proof_delays_a_hard_mount_and_says_why(cluster, no_past_losses, peer_program):
    """Another program of root's has the key port."""
    client, server = cluster.client, cluster.server
    squatter = GuestPipe(client, shutil.copy(peer_program, cluster.work))
    Engine(squatter).ask("listen", "198.51.100.2", 335)
    server.override(TRUST_CLIENTS, "Y")
    client.mount("3")
    with cluster.verified_load(LIGHT) as load:
        server.run(f"echo N > {TRUST_CLIENTS}")
        client.await_event("failed", cause="NOT_PROVEN", error="-99")
        squatter.close(keep_transcript=False)
    assert (load.errors, load.mismatches) == ([], 0)
    assert [line["secure"] for line in server.records("status")] == ["proven"]
    for node in cluster.nodes:
        assert "port 335" in node.log()


@pytest.mark.full
@pytest.mark.unsanitized  # Only Debian's kernels are sure to have GACT_PROB.
@pytest.mark.debian_only
@pytest.mark.cluster(provider="siw")
@ours_on_both_ends
def test_receipt_that_arrives_with_the_close_fails_no_mount(cluster, no_key):
    client, server = cluster.client, cluster.server
    # Of the segments with PSH and ACK, the first is dropped, so that the FIN is there before it.
    server.impair("tc filter add dev eth0 ingress protocol ip u32 match ip protocol 6 0xff"
                  " match ip sport 335 0xffff match u8 0x18 0xff at 33"
                  " action drop random determ pass 2", "tc filter del dev eth0 ingress")
    client.mount("3")
    filters = json.loads(server.run("tc -j -s filter show dev eth0 ingress"))
    assert filters[-1]["options"]["actions"][0]["stats"]["drops"] > 0
    assert server.history("failed") == []
    assert [line["secure"] for line in server.records("status")] == ["proven"]


@pytest.mark.full
@pytest.mark.cluster(provider="siw")
@ours_on_both_ends
def test_firewall_before_the_key_port_delays_a_hard_mount_and_is_named(cluster, no_key):
    client, server = cluster.client, cluster.server
    client.impair("tc filter add dev eth0 ingress protocol ip u32 match ip protocol 6 0xff"
                  " match ip dport 335 0xffff action drop", "tc filter del dev eth0 ingress")
    server.override(TRUST_CLIENTS, "Y")
    client.mount("3", "nconnect=2")
    with cluster.verified_load(LIGHT) as load:
        assert {line["secure"] for line in server.records("status")} == {"trusted"}
        server.run(f"echo N > {TRUST_CLIENTS}")
        server.await_event("failed", cause="NOT_PROVEN", error=str(-ETIMEDOUT))
        client.heal()
    assert (load.errors, load.mismatches) == ([], 0)
    assert {line["secure"] for line in server.records("status")} == {"proven"}
    assert "port 335" in server.log()


@pytest.mark.full
@pytest.mark.cluster(kernels=["6.12"], pairings=["in-tree/in-tree"], clients=2)
@pytest.mark.unsanitized
@pytest.mark.uses_up_guests
@pytest.mark.timeout(400, func_only=True)
def test_order_of_switching_disturbs_no_job(cluster, tool):
    """As install.md has it. A job runs on one node or the other throughout."""
    server, (first, second) = cluster.server, cluster.clients

    def switch(node):
        node.unload_transport()
        node.config = cluster.build_for(f"{OURS}/{OURS}")
        node.load_transport()

    def advice():
        return {note["id"]: f"{note['summary']} {note['remedy']}"
                for note in tool.json(server, "doctor")["notes"]}

    first.mount("3")
    second.mount("4.2")
    assert "will refuse" in advice()["secure-exports"]
    with cluster.verified_load(LIGHT, second) as longest:
        with cluster.verified_load(LIGHT, first) as old:
            server.stop_nfsd()
            server.config = cluster.build_for(f"{OURS}/{OURS}")
            server.load_transport = partial(server.load_transport, "trust_clients=1")
            server.power_cycle()
        first.unmount_all()
        switch(first)
        first.mount("3")
    with cluster.verified_load(LIGHT, first) as new:
        assert f"still need it: {second.address}" in advice()["trust-clients"]
        second.unmount_all()
        switch(second)
        second.mount("4.2")
        with cluster.verified_load(LIGHT, second) as last:
            assert "Every connection is proven" in advice()["trust-clients"]
            server.run(f"echo N > {TRUST_CLIENTS}")
            last.await_progress()
    for load in longest, old, new, last:
        assert (load.errors, load.mismatches) == ([], 0)
    assert server.history("insecure") == [] and tool.doctor(server) == {}
