# SPDX-License-Identifier: GPL-2.0
"""A guest that looks like an ordinary Debian machine, on which software can be installed."""

from harness.host import PROJECT

# Compiling on an emulated CPU.
BUILD_SECONDS = 3600
NEEDED = ("rpcrdma", "nfsv4", "rpcsec_gss_krb5")


def add_kernel(node, kernel):
    """Only the modules that are needed: depmod would take minutes to read them all."""
    files = " ".join(map(str, kernel.module_files(*NEEDED)))
    tree = f"/usr/lib/modules/{kernel.release}"
    node.run(f"""mkdir {tree}; cd {kernel.modules}
        cp --parents modules.builtin* modules.order {files} {tree}
        ln -s {kernel.headers} {tree}/build
        depmod {kernel.release}""")


def make_ordinary(node):
    """Give it its kernel's headers, let modules load by themselves, and hide our source."""
    node.run(f"""rm /etc/modprobe.d/no-autoload.conf
        for directory in /usr/lib/modules {PROJECT}/include {PROJECT}/*rdma {PROJECT}/tools; do
            mount -t tmpfs empty $directory
        done""")
    add_kernel(node, node.kernel)
