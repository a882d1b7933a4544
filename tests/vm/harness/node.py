# SPDX-License-Identifier: GPL-2.0
"""What a client and a server have in common: RDMA devices, a transport module, and faults."""

import json
import re
import time
from collections import Counter
from contextlib import contextmanager

from inguest import faults, files

from . import network
from .config import OURS
from .machine import GuestError, Machine

# A change leaves these three as they were, unless it names them.
NETEM = "root netem limit 100000 rate 0 corrupt 0 reorder 0"
TRACING = "/sys/kernel/tracing"
RESOURCE_KINDS = ("qp", "cq", "mr", "pd", "cm_id")
RELEASE_TIMEOUT = 60
IB_WC_REM_ACCESS_ERR = 10


def _event_directory(event):
    return f"{TRACING}/events/{event.replace(':', '/') if ':' in event else f'rpcrdma/{event}'}"


class Node(Machine):
    side: str
    our_module: str

    def __init__(self, name, host, peers, config, kernel, work, accelerator,
                 hardware=(), pass_fds=()):
        memory = getattr(config, f"{self.side}_mib")
        super().__init__(name, kernel, work, accelerator, memory,
                         ["-smp", str(config.cpus), *hardware,
                          *network.adapters(work, config.rails, host, peers, kernel.nic_options)],
                         config.cmdline, pass_fds)
        self.config, self.host = config, host
        self.addresses = [network.address(host, rail) for rail in range(config.rails)]
        self.address = self.addresses[0]
        self._undo, self._cures, self._has_injector = [], set(), False

    @property
    def ours(self):
        return self.config.transport(self.side) == OURS

    @property
    def module(self):
        return self.our_module if self.ours else "rpcrdma"

    def bring_up(self):
        """Take a guest that has just been powered on to the point where a test can use it."""
        self._undo, self._cures, self._has_injector = [], set(), False
        self.allocations_counted = Counter()
        provider = self.config.provider
        script = [*self.kernel.setup, "modprobe -a virtio_net rdma_ucm sunrpc", "ip link set lo up"]
        if provider == "siw":
            script += [f"modprobe {module}" for module in ("crc32c_generic", "libcrc32c")
                       if self.kernel.has(module)]
            script += ["modprobe siw" if self.kernel.has("siw") else f"insmod {self.work}/siw.ko"]
        else:
            script += [f"modprobe -a {self.kernel.rxe_modules}"]
            # Where its tasks are tasklets, they hold no reference.
            if self.config.resets_queue_pairs:
                script += [f"! grep -q rxe_alloc_wq /proc/kallsyms ||"
                           f" insmod {self.work}/rxereset.ko"]
        for rail, address in enumerate(self.addresses):
            script += [f"ip addr add {address}/24 dev eth{rail}",
                       f"ip link set eth{rail} mtu 9000 up"]
            # First the qdisc: after a power cycle a client may be asking for an answer already.
            if self.config.netem:
                script += [f"tc qdisc add dev eth{rail} {NETEM}"]
            if self.config.netem and self.kernel.has("sch_ingress"):
                script += [f"tc qdisc add dev eth{rail} ingress"]
            script += [f"rdma link add {provider}{rail} type {provider} netdev eth{rail}"]
        self.run("\n".join(script))
        self.load_transport()
        self._test_began = 0

    def power_cycle(self):
        self.power_off()
        self.power_on()
        self.bring_up()

    def add_ipv6_address(self):
        """It stays: Soft-RoCE would not survive its removal under a late disconnect message."""
        self.run(f"ip addr replace {network.ipv6_address(self.host)}/64 dev eth0 nodad")

    def load_transport(self, parameters=""):
        # The kernel must never load the in-tree module by itself and pass a test in our place.
        self.run(f"insmod {self.work}/{self.module}.ko {parameters}" if self.ours
                 else self.kernel.load_own_transport)

    def unload_transport(self):
        # SUNRPC frees a transport, and with it a module reference, from a workqueue.
        self.await_true(f"[ $(cat /sys/module/{self.module}/refcnt) = 0 ]", timeout=30)
        self.run(f"rmmod {self.module}", timeout=30)

    def after_test(self, script):
        """Have a script run once the test is over and its mounts are gone, to tidy up."""
        if script not in self._undo:
            self._undo.append(script)

    def undo(self):
        script, self._undo = "\n".join(reversed(self._undo)), []
        if script:
            self.run(script)

    def end_impairments(self):
        """End whatever `impair` and `shape` have begun."""
        while self._cures:
            self.run(self._cures.pop())

    def heal(self):
        """End those, and whatever `inject` has begun."""
        self.end_impairments()
        if self._has_injector:
            self._has_injector = False
            self.run("rmmod wrfault")

    def impair(self, script, cure):
        self.run(script)
        self._cures.add(cure)

    def override(self, path, value):
        """Set a module parameter or sysctl until the test is over."""
        old = self.run(f"cat {path}; echo '{value}' > {path}").strip()
        self.after_test(f"echo '{old}' > {path}")

    def shape(self, netem="", rail=0):
        """Impair what this guest sends on a rail, as in "loss 100%"; with no argument, stop.

        The qdisc is only ever changed. Replacing it under traffic fails a transmit, and rxe then
        kills that queue pair for good, even the connection manager's own.
        """
        self._cures.add(f"tc qdisc change dev eth{rail} {NETEM}")
        self.run(f"tc qdisc change dev eth{rail} {NETEM} {netem}")

    def dropped(self, rail=0):
        """How many packets `shape` has dropped on a rail since the boot."""
        return self._qdisc(rail)["drops"]

    def delayed_bytes(self, rail=0):
        """How much `shape` is holding back on a rail now."""
        return self._qdisc(rail)["backlog"]

    def _qdisc(self, rail):
        return json.loads(self.run(f"tc -j -s qdisc show dev eth{rail}"))[0]

    def rdma_resources(self):
        """How many objects of each kind exist on all of the guest's RDMA devices."""
        devices = json.loads(self.run("rdma -j resource show"))
        return {kind: sum(device[kind] for device in devices) for kind in RESOURCE_KINDS}

    def has_lost_its_cm(self):
        """One failed transmit, as from an address that has just gone, ends Soft-RoCE's for good."""
        return "type GSI state ERR" in self.run("rdma resource show qp")

    def leaks(self, baseline):
        """The RDMA resources beyond `baseline` that do not go away."""
        deadline = time.monotonic() + RELEASE_TIMEOUT
        while (excess := Counter(self.rdma_resources()) - Counter(baseline)) and (
                time.monotonic() < deadline):
            time.sleep(0.1)
        return dict(excess)

    @contextmanager
    def trace(self, *events):
        """Yield a list that, after the block, holds a line for each of these events.

        An event is "system:name", or a bare name in the rpcrdma system.
        """
        switches = [f"{_event_directory(event)}/enable" for event in events]
        self.run(f": > {TRACING}/trace\n" + "\n".join(f"echo 1 > {path}" for path in switches))
        lines = []
        yield lines
        text = self.run("\n".join(f"echo 0 > {path}" for path in switches)
                        + f"\ncd {TRACING}; sed -n 's/^overrun/#&/p' per_cpu/*/stats; cat trace")
        if lost := sum(map(int, re.findall(r"^#overrun: (\d+)", text, re.MULTILINE))):
            raise GuestError(f"{self.name}: the trace buffer lost {lost} events")
        lines += [line for line in text.splitlines() if not line.startswith("#")]

    @contextmanager
    def histogram(self, event, field="common_cpu", where=None):
        """Yield a Counter that, after the block, says how often a numeric field had each value."""
        directory = _event_directory(event)
        condition = f" if {where}" if where else ""
        self.run(f"echo 'hist:keys={field}{condition}' >> {directory}/trigger")
        counts = Counter()
        yield counts
        text = self.run(f"cat {directory}/hist;"
                        f" echo '!hist:keys={field}{condition}' >> {directory}/trigger")
        for value, hits in re.findall(r"(-?\d+) } hitcount: +(\d+)", text):
            counts[int(value)] = int(hits)

    def count_work(self, function):
        """Like `histogram`, for the runs of a workqueue function."""
        address = self.run(f"grep -i ' t {function}\\b' /proc/kallsyms").split()[0]
        return self.histogram("workqueue:workqueue_execute_start", where=f"function == 0x{address}")

    def records(self, name):
        """One of our module's files in /proc/net, as a dictionary for each line."""
        return [dict(field.split("=", 1) for field in line.split())
                for line in self.call(files.read_lines, f"/proc/net/{self.our_module}/{name}")]

    def history(self, *events):
        """What our module has recorded during this test, of these events or of all."""
        return [record for record in self.records("history")
                if float(record.get("last", record["time"])) >= self._test_began
                and (not events or record["event"] in events)]

    def await_event(self, event, seconds=60, **fields):
        """Return the first such record of this test, once there is one."""
        deadline = time.monotonic() + seconds * self.kernel.slowdown
        while time.monotonic() < deadline:
            for record in self.history(event):
                if fields.items() <= record.items():
                    return record
            time.sleep(0.1)
        raise GuestError(f"{self.name}: no event '{event}' with {fields} in {self.history()}")

    def forget_log(self):
        super().forget_log()
        self._test_began = round(self.call(time.time), 3)

    def causes(self):
        """Why our module lost each connection during this test."""
        return [record["cause"] for record in self.history("lost")]

    def last_cause(self):
        return next(reversed(self.causes()), None)

    def load_injector(self):
        """Its kprobes patch the driver, so a guest with several CPUs needs this before any I/O.

        QEMU 7.2 can keep the breakpoint of a patch that another CPU ran into, and crash the guest.
        """
        if not self._has_injector:
            self.run(f"insmod {self.work}/wrfault.ko")
            self._has_injector = True

    def inject(self, **parameters):
        """Set parameters of tests/wrfault, in the order given."""
        self.load_injector()
        self.call(faults.inject, parameters)

    def faults_left(self, name):
        return self.call(faults.left, name)

    def await_faults(self, *names, left=0):
        """Return once these injected faults have fired; fail if one does not."""
        self.call(faults.await_fired, names, left)

    def fire(self, **parameters):
        """Inject faults, and return once they have all fired. Needs traffic."""
        self.inject(**parameters)
        self.await_faults(*parameters)

    def overrun_next_receive(self, again_after=60):
        """Shrink a Receive, and return once a message has overrun it.

        None does if its connection moves first, so another is shrunk after some seconds.
        """
        self.inject(length_status=1, short_recv=1)
        self.call(faults.await_overrun, again_after)

    def spoil_next_rkey(self):
        """Misdirect an RDMA Read or Write, and return once the peer has refused it.

        The peer's disconnect can overtake its refusal. The in-tree server then flushes the
        request first, so there we wait only until it has been posted.
        """
        self.fire(awaited_status=IB_WC_REM_ACCESS_ERR if self.ours else 0, bad_rkey=1)

    def replug(self, seconds, rail=0):
        """Take away a rail's RDMA device for a while."""
        self.run(f"rdma link delete rxe{rail}; sleep {seconds}\n"
                 f"rdma link add rxe{rail} type rxe netdev eth{rail}")

    def dump_state(self):
        """Write daemons' logs, blocked tasks, RPC tasks and RDMA resources to the console."""
        return self.start("""exec >/dev/console 2>&1; set +e
            tail -n 30 /run/daemons.log
            echo w > /proc/sysrq-trigger
            cd /sys/kernel/debug/sunrpc && cat rpc_clnt/*/tasks rpc_xprt/*/info
            grep xprt: /proc/self/mountstats
            tail -n 30 /proc/net/*rdma/*
            timeout 5 rdma resource show qp; sleep 1""")
