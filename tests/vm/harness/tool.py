# SPDX-License-Identifier: GPL-2.0
"""pytest plug-in: rpcrdmactl, on the host and in guests."""

import json
import shutil
import subprocess

import pytest

from . import build
from .host import PROJECT, run

DOCTOR_SECONDS = 15


class HostTool:
    def __init__(self, program):
        self.program = program

    def run(self, *arguments, input=b"", **options):
        done = subprocess.run([self.program, *arguments], input=input, capture_output=True,
                              **options)
        # Decoding as ASCII fails on any byte that should have been escaped.
        done.stdout, done.stderr = done.stdout.decode("ascii"), done.stderr.decode("ascii")
        return done

    def json(self, *arguments, **options):
        """The document, once the exit status has been seen to agree with it."""
        done = self.run(*arguments, "--json", **options)
        assert done.stderr == ""
        document = json.loads(done.stdout)
        assert done.returncode == (not document.get("healthy", True))
        return document


class GuestTool:
    def __init__(self, program):
        self.program = program

    def run(self, node, arguments, status=0):
        job = node.start(f"{self.program} {arguments}")
        output = job.wait(check=False)
        assert status in (None, job.status), output
        return output

    def json(self, node, arguments, prefix=""):
        """The document, once the exit status has been seen to agree with it."""
        job = node.start(f"{prefix} {self.program} --json {arguments} 2>/dev/null")
        output = job.wait(check=False)
        assert job.status in (0, 1), f"exit {job.status}: {output}"
        document = json.loads(output)
        assert job.status == (not document.get("healthy", True))
        return document

    def doctor(self, node, arguments="", kind="findings"):
        """The summary and remedy of each finding, by its id. Fails if the doctor is late."""
        report = self.json(node, f"doctor {arguments}", prefix=f"timeout {DOCTOR_SECONDS}")
        return {entry["id"]: f"{entry['summary']} {entry['remedy']}"
                for entry in report[kind]}


@pytest.fixture(scope="session")
def host_tool():
    return HostTool(build.programs("tools/rpcrdmactl") / "bin/rpcrdmactl")


@pytest.fixture(scope="session")
def rails_stand_in(tmp_path_factory):
    """A library to preload, which plays the module's rails file."""
    library = tmp_path_factory.mktemp("control") / "control.so"
    run("cc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", library, PROJECT / "tests/tool/control.c")
    return library


@pytest.fixture
def tool(host_tool, cluster):
    """Guests run a copy, which a later build cannot change under them."""
    copy = cluster.work / "rpcrdmactl"
    if not copy.exists():
        shutil.copy(host_tool.program, copy)
    return GuestTool(copy)


@pytest.fixture
def no_past_losses(cluster):
    """Modules remember what earlier tests did to them, until they are loaded anew."""
    assert "proto=rdma" not in cluster.client.run("cat /proc/mounts"), "ask for this before `mount`"
    if any(len(node.records("totals")) > 1
           or {record["event"] for record in node.records("history")} - {"connected", "closed"}
           for node in cluster.nodes if node.ours):
        cluster.unload_transports()
        cluster.load_transports()
        for node in cluster.nodes:
            node.forget_log()
