# SPDX-License-Identifier: GPL-2.0
"""pytest plug-in: the scripted peer on either side. Each test gets programs of its own."""

import pytest

from harness import build
from harness.fixtures import FAILED
from harness.server import PORT

from .engine import Engine
from .files import Files
from .mount import RelayedMount
from .pipe import GuestPipe
from .requester import Requester
from .responder import Responder
from .wire import Terms
from .witness import Witness

ROOMY = Terms(20480, 20480)
WITNESS = pytest.StashKey[Witness]()


def _passed(request):
    """After a failure the guests are thrown away, and may be in no state to be tidied."""
    return request.node.stash.get(FAILED, None) is False


def _engine(request, node, program):
    pipe = GuestPipe(node, program)
    yield Engine(pipe)
    pipe.close(keep_transcript=not _passed(request))


@pytest.fixture(scope="session")
def peer_program():
    return build.programs("tests/peer") / "peer"


@pytest.fixture
def witness(request, cluster):
    """Every case that starts a peer has one."""
    witness = request.node.stash[WITNESS] = Witness(cluster)
    yield witness
    if _passed(request):
        witness.leave()


@pytest.hookimpl(trylast=True)
def pytest_runtest_call(item):
    """Runs after a test's body has passed, while the peer's connections are as it left them."""
    if WITNESS in item.stash:
        item.stash[WITNESS].check()


@pytest.fixture
def peer_on_client(request, cluster, witness, peer_program):
    witness.tune(cluster.server, trust_clients=1)
    yield from _engine(request, cluster.client, peer_program)


@pytest.fixture
def peer_on_server(request, cluster, witness, peer_program):
    yield from _engine(request, cluster.server, peer_program)


@pytest.fixture
def peer_files(peer_on_server):
    return Files(peer_on_server)


@pytest.fixture
def connect_peer(cluster, peer_on_client):
    """Connects a scripted client to the kernel's server, with `Terms` or raw private data."""
    def connect(terms=ROOMY, **options):
        private_data = terms.encode() if isinstance(terms, Terms) else terms
        return Requester(peer_on_client, cluster.server.address, PORT, private_data, **options)
    return connect


@pytest.fixture
def relay(cluster, peer_on_server):
    return Responder(peer_on_server, cluster.server.address)


@pytest.fixture
def peer_mount(request, cluster, relay, peer_files):
    """Mounts `peer_files` through `relay`, once the test has set the relay's terms."""
    mounts = []

    def mount(version="3"):
        mounts.append(RelayedMount(cluster, relay, peer_files.name, version))
        return mounts[-1]

    yield mount
    if _passed(request):
        for mounted in mounts:
            mounted.unmount()
