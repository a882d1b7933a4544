# SPDX-License-Identifier: GPL-2.0
"""The README and install.md, word for word, on fresh machines. Commands are read from the pages."""

import re
import shutil
from contextlib import contextmanager

import pytest

import manual
from harness import fresh

pytestmark = [pytest.mark.full, pytest.mark.timeout(3600)]
BUILD_SECONDS = 1800
# Ends at its first error, or with a round that began after /run/stop was made.
JOB = """cd /mnt; head -c 300000 /dev/urandom > /run/data
    until [ "$last" ]; do
        [ ! -e /run/stop ] || last=yes
        dd if=/run/data of=data bs=100000 oflag=direct status=none
        dd if=data bs=100000 iflag=direct status=none | cmp - /run/data
        sleep 0.2
    done; rm /run/stop"""


def blocks(text):
    return [[line.strip() for line in block.splitlines() if line.strip()]
            for block in re.findall(r"```(?:sh)?\n(.*?)```", text, re.DOTALL)]


def install_md(title):
    return manual.section("install", title)


def quoted(text, start):
    """The command in running text that begins so."""
    return re.search(rf"`({re.escape(start)}[^`]*)`", text)[1]


def start(machine, lines):
    """As a reader would, who heeds the comments."""
    script = [f"cd {fresh.CHECKOUT}"]
    for line in lines:
        command, _, comment = line.partition("  # ")
        if re.search("on the (head node|server)", comment) and machine.name != "server":
            continue
        if "mount " in command and machine.name != "client":
            continue
        if "try again" in comment:
            command = f"while {command} 2>&1 | grep 'in use'; do sleep 1; done"
        if "if the in-tree module is loaded" in comment:
            command = f"[ ! -e /sys/module/rpcrdma ] || {command}"
        # "sh -e" overlooks a failure on the left of "&&".
        script.append(f"{{ {command}; }} || exit")
    return machine.start("\n".join(script))


def follow(machines, lines):
    return [job.wait(BUILD_SECONDS) for job in [start(machine, lines) for machine in machines]]


@contextmanager
def job(client):
    running = client.start(JOB)
    yield
    client.run("touch /run/stop")
    running.wait(240)


def assert_served(server, client, ours):
    with job(client):
        assert "xprt:\trdma" in client.run("cat /proc/self/mountstats")
    assert server.run("md5sum < /export/data") == client.run("md5sum < /run/data")
    for machine, module in ((server, "svcrdma"), (client, "xprtrdma")):
        loaded = machine.loaded_transports()
        if ours:
            assert module in loaded and "rpcrdma" not in loaded
            assert "secure=proven" in server.run("cat /proc/net/svcrdma/status")
        else:
            assert loaded == {"rpcrdma"}


@contextmanager
def fresh_machines(work, preparation, rehearsal, more_packages=()):
    """They have no network, so what `preparation` asks of apt is installed beforehand."""
    packages = [word for word in preparation.removeprefix("sudo apt install").split()
                if re.fullmatch(r"[a-z][\w+-]+", word)]
    server, client = machines = fresh.machines(work, [*packages, *more_packages], rehearsal)
    try:
        for machine in machines:
            machine.power_on()
        server.run("""mkdir -m 777 /export; echo '/export client(rw)' >> /etc/exports
            nfsconf --set nfsd grace-time 10; systemctl restart nfs-server""")
        yield machines
        assert server.splats() + client.splats() == []
    finally:
        for machine in machines:
            machine.power_off()
    shutil.rmtree(work)


def listen_on_rdma(server):
    for setting in ("rdma=y", "rdma-port=20049"):
        assert f"`{setting}`" in install_md("Switching over")
        server.run(f"nfsconf --set nfsd {setting.replace('=', ' ')}")


def go_back(server, client, removal):
    *_, switch = blocks(install_md("Switching over"))
    text = install_md("Going back")
    for said in follow([server, client], [quoted(text, removal)]):
        assert "go on serving" in said
    assert_served(server, client, ours=True)
    switch = [line.replace("rmmod rpcrdma", quoted(text, "rmmod")) for line in switch
              if not re.search("rpcrdmactl|rpcrdma-rails", line)]
    with job(client):
        follow([server], switch)
    follow([client], switch)
    assert_served(server, client, ours=False)


def test_from_source_through_a_reboot_and_back(tmp_path):
    (preparation, _), = blocks(install_md("From source"))
    readme, = (lines for lines in blocks(manual.read_all("README.md")) if "mount " in lines[-1])
    with fresh_machines(tmp_path, preparation, "make -j$(nproc)") as machines:
        server, client = machines
        follow(machines, [preparation, *readme[:-1]])
        follow([client], readme[-1:])
        assert_served(server, client, ours=True)

        (fstab,), = blocks(install_md("Mounting at boot"))
        listen_on_rdma(server)
        server.run("echo sunrpc.svc_rdma.max_requests = 41 > /etc/sysctl.d/nfs.conf")
        client.run(f"""echo '{fstab}' >> /etc/fstab
            echo sunrpc.rdma_slot_table_entries = 37 > /etc/sysctl.d/nfs.conf
            mkdir -p /etc/rpcrdma; echo 'server server tcp' > /etc/rpcrdma/rails.conf
            systemctl enable --now rpcrdma-rails""")
        client.shut_down()
        server.shut_down()
        client.power_on()
        client.run("! mountpoint -q /mnt")
        server.power_on()
        client.await_true("mountpoint -q /mnt", timeout=240)
        # If the server answers there first, the mount starts on its TCP rail.
        client.await_true("rpcrdmactl metrics | grep -x 'rpcrdma_tcp_connections.* 0'")
        assert_served(server, client, ours=True)
        assert server.run("sysctl -n sunrpc.svc_rdma.max_requests") == "41\n"
        assert client.run("sysctl -n sunrpc.rdma_slot_table_entries") == "37\n"
        assert len(client.run("cat /proc/net/xprtrdma/rails").splitlines()) == 2

        go_back(server, client, "sudo make uninstall")


def test_packages_take_over_a_running_cluster_and_go_again(tmp_path):
    (preparation, *installation), = blocks(install_md("From packages"))
    switching = install_md("Switching over")
    end_of_trust, switch = blocks(switching)
    with fresh_machines(tmp_path, preparation, "make deb; dpkg -i build/deb/*.deb",
                        ["dkms", "ibverbs-providers"]) as machines:
        server, client = machines
        listen_on_rdma(server)
        server.run("systemctl restart nfs-server")
        follow([client], [line for line in switch if line.startswith("sudo mount")])
        assert_served(server, client, ours=False)

        on_server, on_client = follow(machines, [preparation, *installation])
        assert "'rmmod rpcrdma'" in on_client and "these exports are 'secure'" in on_server
        assert "only the reboot is safe" in on_server
        assert_served(server, client, ours=False)

        with job(client):
            follow([server], [quoted(switching, "echo 'options")])
            assert "Reboot the head node" in switching
            server.shut_down()
            server.power_on()
        assert "192.0.2.2" in server.run("rpcrdmactl doctor", check=False)
        follow([client], switch)
        with job(client):
            follow([server], end_of_trust)
        server.run("rpcrdmactl doctor")
        assert_served(server, client, ours=True)

        go_back(server, client, "sudo apt remove")
