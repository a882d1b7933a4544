# SPDX-License-Identifier: GPL-2.0
"""Which module a mount loads, once our rules for modprobe are installed."""

import pytest

from features.checks import assert_carries_data
from harness.host import PROJECT

NEEDED = ("rpcrdma", "nfsv4", "rpcsec_gss_krb5")


def allow_autoloading(node):
    """Only of the modules that are needed: depmod would take minutes to read them all."""
    kernel = node.kernel
    files = " ".join(map(str, kernel.module_files(*NEEDED)))
    node.run(f"""rm /etc/modprobe.d/no-autoload.conf
        mount -t tmpfs empty /usr/lib/modules
        mkdir /usr/lib/modules/{kernel.release}; cd {kernel.modules}
        cp --parents modules.builtin* modules.order {files} /usr/lib/modules/{kernel.release}
        depmod""")


@pytest.mark.full
@pytest.mark.uses_up_guests
@pytest.mark.cluster(kernels=["6.12"], pairings=["ours/ours"], ours="client")
def test_kernel_uses_the_in_tree_module_until_it_has_ours(cluster):
    client = cluster.client
    allow_autoloading(client)
    client.run(f"cp {PROJECT}/packaging/modprobe.conf /etc/modprobe.d; rmmod xprtrdma")
    cluster.server.export_for_test("insecure")
    mount = client.mount("3")
    assert client.loaded_transports() == {"rpcrdma"}
    mount.unmount()
    client.await_true("rmmod rpcrdma")

    client.run(f"""install -D -t /usr/lib/modules/$(uname -r)/updates {cluster.work}/xprtrdma.ko
        depmod""")
    assert_carries_data(cluster, client.mount("3"))
    assert client.loaded_transports() == {"xprtrdma"}
