# SPDX-License-Identifier: GPL-2.0
"""pytest plug-in: which configurations each test runs in, and in what order."""

import re
import zlib
from collections import defaultdict
from dataclasses import replace

import pytest

from .config import BASELINE, OURS, PAIRINGS, Config
from .kernel import KERNELS, NEWEST, OWN, SANITIZED, SERIES
from .sanitized import SanitizedKernel

NFS_VERSIONS = ("3", "4.2")
DEFAULT_SPREAD = 2
MIXED = ("ours/in-tree", "in-tree/ours")
# The modules whose tests for 6.12 also run on another kernel.
CORE_SUITES = r"data\.test_(callbacks|chunks|data)|recovery\.test_(?!reconnect|server_outage)\w+"
ALSO_ON = {
    NEWEST: re.compile(rf"{CORE_SUITES}|rails\.test_(proof|tcp)"),
    SANITIZED: re.compile(rf"{CORE_SUITES}|(gpu|peer|rails)\..+|data\.test_(iwarp|nfsd_caches)"
                          r"|security\.test_secure"
                          r"|setup\.test_(?!mount$)\w+|stress\.test_adapters"),
    OWN: re.compile(r"data\.test_(?!effort|iwarp|workloads)\w+|recovery\.\w+|tool\.test_selftest"),
}


def pytest_addoption(parser):
    group = parser.getgroup("guests")
    group.addoption("--full", action="store_true",
                    help="run every test in all of its configurations, not a spread")
    group.addoption("--kernel", action="append", choices=KERNELS,
                    help="run on this kernel only (repeatable)")
    group.addoption("--pairing", action="append", choices=(*PAIRINGS, BASELINE),
                    help="run with these transports, as CLIENT/SERVER (repeatable)")
    group.addoption("--nfs", action="append", metavar="VERSION",
                    help="mount this NFS version only (repeatable)")
    group.addoption("--cpus", type=int, help="give each guest this many CPUs")
    group.addoption("--cmdline", default="", help="add to the guests' kernel command line")


def pytest_configure(config):
    config.addinivalue_line(
        "markers",
        "cluster(kernels, pairings, mixed_on, ours, in_tree, spread, **config): where it runs")
    config.addinivalue_line(
        "markers", "nfs(*versions, full): what the mount fixture mounts, and also with --full")
    config.addinivalue_line("markers", "full: runs only with --full")
    config.addinivalue_line("markers", "uses_up_guests: no other test can follow, so it runs last")
    config.addinivalue_line("markers", "unsanitized: the sanitized kernel is too slow or too small")
    config.addinivalue_line("markers", "debian_only: another kernel fails it with any transport")


def _wishes(node):
    """The arguments of a test's `cluster` markers; the nearest marker wins."""
    return {name: value for marker in reversed(list(node.iter_markers("cluster")))
            for name, value in marker.kwargs.items()}


def _sanitized(config):
    """Races need two CPUs, and the checkers take half of the memory."""
    return replace(config, cpus=max(config.cpus, 2), client_mib=2 * config.client_mib,
                   server_mib=2 * config.server_mib)


def _configs(option, module, kernels=SERIES, pairings=PAIRINGS, mixed_on=SERIES[:1], ours=None,
             in_tree=None, spread=None, **settings):
    if option.cpus:
        settings["cpus"] = option.cpus
    settings["cmdline"] = f"{settings.get('cmdline', '')} {option.cmdline}".strip()
    # A user's kernel may be like either series.
    kernels = [*kernels, *(name for name in ALSO_ON if ALSO_ON[name].fullmatch(module)
                           and set(kernels) >= set(SERIES if name == OWN else SERIES[:1]))]
    wanted = option.kernel or (set(KERNELS) - {OWN} if option.full else SERIES)
    configs = [Config(kernel=kernel, pairing=pairing, **settings)
               for kernel in kernels if kernel in wanted
               for pairing in dict.fromkeys(option.pairing or pairings)
               if option.pairing or kernel in (*mixed_on, NEWEST, OWN) or pairing not in MIXED]
    return [_sanitized(config) if config.kernel == SANITIZED else config for config in configs]


def pytest_generate_tests(metafunc):
    option = metafunc.config.option
    # None stands for a test that the options rule out, which is deselected rather than skipped.
    if "cluster_config" in metafunc.fixturenames:
        configs = _configs(option, metafunc.module.__name__, **_wishes(metafunc.definition))
        metafunc.parametrize("cluster_config", configs or [None], ids=str)
    if "nfs_version" in metafunc.fixturenames:
        marker = metafunc.definition.get_closest_marker("nfs")
        versions = [*marker.args] if marker else NFS_VERSIONS
        if marker and (option.full or option.nfs):
            versions += marker.kwargs.get("full", [])
        versions = [version for version in versions if not option.nfs or version in option.nfs]
        metafunc.parametrize("nfs_version", versions or [None], ids="v{}".format)


def _parameters(item):
    return item.callspec.params if hasattr(item, "callspec") else {}


def config_of(item):
    return _parameters(item).get("cluster_config")


def _our_sides(item):
    ours = _wishes(item).get("ours")
    if ours == "side":
        return [_parameters(item)["side"]]
    return {None: [], "client": ["client"], "server": ["server"],
            "both": ["client", "server"]}[ours]


def _can_run(item, config):
    in_tree = _wishes(item).get("in_tree")
    return (config and all(config.transport(side) == OURS for side in _our_sides(item))
            and not (in_tree and config.transport(in_tree) == OURS)
            and not (config.kernel == SANITIZED and item.get_closest_marker("unsanitized"))
            and not (config.kernel == OWN and item.get_closest_marker("debian_only")))


def _take_turns(items, option):
    """Of one test's configurations the first has every NFS version, and each other has one."""
    if not option.full or option.nfs:
        return items
    versions = defaultdict(list)
    for item in items:
        config, wishes = config_of(item), _wishes(item)
        first = (wishes.get("kernels", SERIES)[0], wishes.get("pairings", PAIRINGS)[0])
        name = item.name.replace(str(config), f"{config.kernel},{config.pairing}")
        has_all = config.kernel == OWN or (config.kernel, config.pairing) == first
        if not has_all:
            name = name.replace(f"-v{_parameters(item).get('nfs_version')}", "")
        versions[f"{item.parent.nodeid}::{name}"].append(item)
    return [each[zlib.crc32(case.encode()) % len(each)] for case, each in versions.items()]


def _spread(case, items, option):
    """Of one case's configurations: the first, and others picked by the name of the case."""
    if option.full or option.kernel or option.pairing:
        return items
    count = _wishes(items[0]).get("spread", DEFAULT_SPREAD)
    first, *others = items
    start = zlib.crc32(case.encode()) % len(others) if others else 0
    return [first, *others[start:], *others[:start]][:count]


def _allow_for_checkers(item):
    marker = item.get_closest_marker("timeout")
    seconds = marker.args[0] if marker else float(item.config.getini("timeout"))
    item.add_marker(pytest.mark.timeout(SanitizedKernel.slowdown * seconds, func_only=True),
                    append=False)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    on_host, cases = [], defaultdict(list)
    for item in items:
        parameters = _parameters(item)
        if item.get_closest_marker("full") and not config.option.full:
            continue
        if "cluster_config" not in parameters:
            # They go with one kernel, so that a run for each does no work twice.
            if SERIES[0] in (config.option.kernel or SERIES):
                on_host.append(item)
        elif _can_run(item, parameters["cluster_config"]) and parameters.get("nfs_version", True):
            name = item.name.replace(str(parameters["cluster_config"]), "")
            cases[f"{item.parent.nodeid}::{name}"].append(item)
    chosen = set(_take_turns([item for case, variants in cases.items()
                              for item in _spread(case, variants, config.option)], config.option))
    in_guests = sorted((item for item in items if item in chosen),
                       key=lambda item: (_parameters(item)["cluster_config"],
                                         bool(item.get_closest_marker("uses_up_guests"))))
    for item in in_guests:
        if _parameters(item)["cluster_config"].kernel == SANITIZED:
            _allow_for_checkers(item)
    config.hook.pytest_deselected(items=list(set(items) - chosen - set(on_host)))
    items[:] = on_host + in_guests
