# SPDX-License-Identifier: GPL-2.0
"""pytest plug-in: lends booted guests to tests, and fails a test whose guests complain or leak."""

import time

import pytest

from .cluster import Cluster
from .matrix import config_of
from .results import SCANNED

CLUSTER = pytest.StashKey[Cluster]()
FAILED = pytest.StashKey[bool]()
NEXT_TEST = pytest.StashKey[pytest.Item]()
# A scan for leaks is slow, and ends the guests. Yet a run that is stopped loses all since the last.
SCAN_INTERVAL = 1200


class Pool:
    """Keeps the last cluster running for as long as tests can use it."""

    def __init__(self):
        self.cluster = None

    def prepare(self, item, config):
        if self.cluster and not self.cluster.config.boots_like(config):
            self.discard()
        fresh = not self.cluster
        if fresh:
            self.cluster, self.scan_due = Cluster(config), time.monotonic() + SCAN_INTERVAL
        item.stash[CLUSTER] = self.cluster
        if fresh:
            self.cluster.boot()
        elif self.cluster.config != config:
            self.cluster.switch(config)
        return self.cluster

    def is_time_to_scan(self, following):
        """Also before a test that may take the guests, and the leaks in them, with it."""
        config = following and config_of(following)
        return (not config or not self.cluster.config.boots_like(config)
                or following.get_closest_marker("uses_up_guests")
                or time.monotonic() > self.scan_due)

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
    pool.discard()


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
        is_last = used_up or any(node.has_lost_its_cm() for node in cluster.nodes)
        scans = cluster.config.finds_leaks and (
            is_last or cluster_pool.is_time_to_scan(request.node.stash[NEXT_TEST]))
        if scans and not used_up:
            cluster.unload_transports()
        if scans and (leaks := cluster.leaked_memory()):
            pytest.fail(f"this test or an earlier one leaked memory:\n{leaks}", pytrace=False)
        _fail_on_splats(cluster)
    except (Exception, pytest.fail.Exception):
        cluster_pool.discard(failed=True)
        raise
    if cluster.config.finds_leaks:
        request.node.user_properties.append((SCANNED, bool(scans)))
    if is_last or scans:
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


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_teardown(item, nextitem):
    item.stash[NEXT_TEST] = nextitem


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
