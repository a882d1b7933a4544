# SPDX-License-Identifier: GPL-2.0
"""A job whose cgroup limits its CPU time shares a connection with others."""

import re

import pytest

from features.recovery import LIGHT, assert_unharmed, ours_on_both_ends

pytestmark = [ours_on_both_ends, pytest.mark.debian_only]

GROUPS = "/run/cgroups"
JOB = f"{GROUPS}/job"
# A trace line of the job. The first flag is "b" or "D" while softirqs are off.
JOBS_FLAGS = re.compile(r"^ *dash-\d+ +\[\d+\] (\S)")


@pytest.mark.nfs("3")
def test_throttled_job_is_never_preempted_in_a_poll(cluster, nfs_version):
    client = cluster.client
    mount = client.mount(nfs_version, "actimeo=0")
    client.run(f"""mkdir -p {GROUPS}; mount -t cgroup2 none {GROUPS}
        echo +cpu > {GROUPS}/cgroup.subtree_control; mkdir {JOB}
        echo 5000 100000 > {JOB}/cpu.max""")
    client.after_test(f"rmdir {JOB}; umount {GROUPS}")
    job = client.start(f"""exec dash -ec 'echo $$ > {JOB}/cgroup.procs
        until [ -e {mount.path}/stop ]; do :; done'""")
    with client.trace("xprtrdma_wc_receive") as completions:
        client.await_true("[ $(grep -c dash- /sys/kernel/tracing/trace) -gt 20 ]")
    with cluster.verified_load(LIGHT) as load:
        for _ in range(3):
            client.fire(qp_fatal=1)
            load.await_progress()
    client.run(f"touch {mount.path}/stop")
    job.wait()

    assert_unharmed(load)
    assert int(re.search(r"nr_throttled (\d+)", client.run(f"cat {JOB}/cpu.stat"))[1]) > 0
    flags = {found[1] for found in map(JOBS_FLAGS.match, completions) if found}
    assert flags and flags <= {"b", "D"}
