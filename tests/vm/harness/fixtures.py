# SPDX-License-Identifier: GPL-2.0
"""pytest plug-in: lends booted guests to tests, and fails a test whose guests complain or leak."""

import pytest

from .cluster import Cluster

CLUSTER = pytest.StashKey[Cluster]()
FAILED = pytest.StashKey[bool]()


class Pool:
    """Keeps the last cluster running for as long as tests can use it."""

    def __init__(self):
        self.cluster = None

    def prepare(self, item, config):
        if self.cluster and not self.cluster.config.boots_like(config):
            self.retire()
        fresh = not self.cluster
        if fresh:
            self.cluster = Cluster(config)
        item.stash[CLUSTER] = self.cluster
        if fresh:
            self.cluster.boot()
        elif self.cluster.config != config:
            self.cluster.switch(config)
        return self.cluster

    def retire(self):
        """Discard guests that are in good order. A scan for leaks is slow, so it comes only now."""
        try:
            if self.cluster and self.cluster.config.finds_leaks:
                if leaks := self.cluster.leaked_memory():
                    pytest.fail(f"earlier tests leaked memory:\n{leaks}", pytrace=False)
                _fail_on_splats(self.cluster)
        except (Exception, pytest.fail.Exception):
            self.discard(failed=True)
            raise
        self.discard()

    def discard(self, failed=False):
        cluster, self.cluster = self.cluster, None
        if cluster:
            try:
                if failed:
                    cluster.dump_state()
            finally:
                cluster.close(keep_consoles=failed)


def _fail_on_splats(cluster):
    if splats := cluster.splats():
        pytest.fail("a guest's kernel complained:\n" + "\n".join(splats), pytrace=False)


@pytest.fixture(scope="session")
def cluster_pool():
    pool = Pool()
    yield pool
    pool.retire()


@pytest.fixture
def cluster(request, cluster_pool, cluster_config):
    """Booted guests with their transports loaded, an empty export, and nothing mounted."""
    try:
        cluster = cluster_pool.prepare(request.node, cluster_config)
    except Exception:
        cluster_pool.discard(failed=True)
        raise
    yield cluster
    failed = request.node.stash.get(FAILED, None)
    # With no verdict the run was interrupted, and the guests may be in any state.
    if failed is not False:
        cluster_pool.discard(failed=bool(failed))
        return
    used_up = cluster.used_up or request.node.get_closest_marker("uses_up_guests")
    try:
        if used_up:
            cluster.wind_down()
        else:
            cluster.reset()
        if leaks := cluster.leaks():
            pytest.fail(f"RDMA resources were leaked: {leaks}", pytrace=False)
        _fail_on_splats(cluster)
    except (Exception, pytest.fail.Exception):
        cluster_pool.discard(failed=True)
        raise
    if used_up:
        cluster_pool.discard()
        return
    for node in cluster.nodes:
        node.forget_log()


@pytest.fixture
def mount(cluster, nfs_version):
    """The export, mounted over RDMA on the first client."""
    return cluster.client.mount(nfs_version)


@pytest.hookimpl(trylast=True)
def pytest_runtest_call(item):
    """Runs after a test's body has passed."""
    if CLUSTER in item.stash:
        _fail_on_splats(item.stash[CLUSTER])


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item, call):
    report = (yield).get_result()
    if call.when != "setup" or not report.passed:
        item.stash[FAILED] = report.failed
    if report.failed and CLUSTER in item.stash:
        cluster = item.stash[CLUSTER]
        for node in cluster.nodes:
            tail = "\n".join(node.log().splitlines()[-25:])
            report.sections.append((f"end of {node.name}'s console", tail))
        report.sections.append(("consoles kept in", str(cluster.work)))
