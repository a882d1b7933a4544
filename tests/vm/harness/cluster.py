# SPDX-License-Identifier: GPL-2.0
"""A server and its clients, from boot to power-off."""

import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from inguest import checkers, leftovers

from . import accelerator, build
from .client import MOUNT_POINT, Client
from .config import BASELINE
from .foreign import NewestKernel
from .kernel import NEWEST, OWN, SANITIZED, Kernel
from .load import SIZES, VerifiedLoad
from .machine import GuestError
from .network import SERVER
from .own import OwnKernel
from .sanitized import SanitizedKernel
from .server import EXPORT, Server


def kernel_named(name):
    special = {NEWEST: NewestKernel, SANITIZED: SanitizedKernel, OWN: OwnKernel}
    return special[name]() if name in special else Kernel(name)


def _at_once(nodes, step):
    threads = ThreadPoolExecutor(len(nodes) or 1)
    try:
        return list(threads.map(step, nodes))
    finally:
        # After Ctrl-C the threads end only once their guests have been powered off.
        threads.shutdown(wait=False)


class Cluster:
    """Builds what its configuration needs. `work` holds the consoles and is shared with guests."""

    def __init__(self, config, kernel=None):
        self.config = config
        self.kernel = kernel or kernel_named(config.kernel)
        self.work = Path(tempfile.mkdtemp(prefix="rpcrdma-"))
        self.reusable = True
        try:
            self._build()
            common = (config, self.kernel, self.work, accelerator.choose(self.kernel))
            hosts = [SERVER + 1 + index for index in range(config.clients)]
            self.server = Server(hosts, *common)
        except BaseException:
            shutil.rmtree(self.work)
            raise
        self.clients = [Client(f"client{index or ''}", host, [SERVER], *common)
                        for index, host in enumerate(hosts)]
        self.client = self.clients[0]
        self.nodes = [self.server, *self.clients]

    def _build(self):
        if self.config.pairing != BASELINE:
            build.transport(self.kernel, self.work)
        if self.config.provider == "siw" and not self.kernel.has("siw"):
            build.siw(self.kernel, self.work)
        build.wrfault(self.kernel, self.work)
        if self.config.resets_queue_pairs:
            build.rxereset(self.kernel, self.work)

    def build_for(self, pairing):
        """For a test that switches the guests one by one. Returns their new configuration."""
        build.transport(self.kernel, self.work)
        return replace(self.config, pairing=pairing)

    def boot(self):
        for node in self.nodes:
            node.power_on()
        _at_once(self.nodes, lambda node: node.bring_up())
        self._take_stock()

    def _take_stock(self):
        self._resources = {node: node.rdma_resources() for node in self.nodes if node.ours}

    def leaks(self):
        """With nothing mounted: the RDMA resources that our modules should have let go."""
        nodes = [node for node in self._resources if node.powered]
        found = _at_once(nodes, lambda node: node.leaks(self._resources[node]))
        return {node.name: leaks for node, leaks in zip(nodes, found) if leaks}

    def leaked_memory(self):
        """On the sanitized kernel: what nothing points to."""
        scans = [node.start(checkers.unreferenced_objects) for node in self.nodes if node.powered]
        return "".join(scan.wait() for scan in scans)

    def close(self, keep_consoles=False):
        for node in self.nodes:
            node.power_off()
        self.server.disk.close()
        if not keep_consoles:
            shutil.rmtree(self.work)

    def unload_transports(self):
        for client in self.clients:
            client.unmount_all()
            client.unload_transport()
        self.server.stop_nfsd()
        self.server.unload_transport()

    def load_transports(self):
        for node in self.nodes:
            node.load_transport()
        self.server.start_nfsd()

    def switch(self, config):
        """Rebuild and reload the transports for another pairing, which is cheaper than a boot."""
        self.unload_transports()
        for holder in (self, *self.nodes):
            holder.config = config
        self._build()
        self.server.run(self.server.export_command())
        self.load_transports()
        self._take_stock()

    def reset(self):
        """Undo what a test has done."""
        # Unmounting needs a working network, and an export can go only once it is unmounted.
        _at_once(self.nodes, lambda node: node.heal())
        _at_once(self.clients, lambda client: client.unmount_all())
        _at_once(self.nodes, lambda node: node.undo())
        self.server.empty_export()

    @property
    def used_up(self):
        return not self.reusable or any(node.busy or not node.powered for node in self.nodes)

    def wind_down(self):
        """In place of `reset` for guests that are used up: only make them let go of everything."""
        running = [node for node in self.nodes if node.powered]
        for node in running:
            node.heal()
            node.run(leftovers.end_jobs)
        for job in [node.start(leftovers.force_off_mounts) for node in running]:
            job.wait()
        for node in running:
            # The test may have taken away what its own tidying needs.
            with suppress(GuestError):
                node.undo()

    def splats(self):
        return [f"{node.name}: {line}" for node in self.nodes for line in node.splats()]

    def dump_state(self):
        with suppress(GuestError):
            for node, job in [(node, node.dump_state()) for node in self.nodes if node.powered]:
                with suppress(GuestError):
                    job.wait(timeout=20, check=False)
                if not job.done():
                    node.panic()

    def verified_load(self, sizes=SIZES, client=None, names=False, lock=False, reread_after=0):
        """One thread per size writes blocks to a mount with O_DIRECT and reads them back.

        With `names` another loops over operations that fail if they are run twice, and with
        `lock` one writes under a lock. With `reread_after` two notice a write that is undone
        within so many seconds.
        """
        return VerifiedLoad(client or self.client, self.server, MOUNT_POINT, EXPORT, sizes, names,
                            lock, reread_after)
