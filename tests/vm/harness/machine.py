# SPDX-License-Identifier: GPL-2.0
"""One virtual machine: its QEMU process, its console, and the jobs that run in it."""

import itertools
import json
import os
import re
import signal
import socket
import subprocess
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress

from . import debian
from .host import PROJECT, HarnessError, tsc_khz
from .shares import Share

BOOT_TIMEOUT = 180
JOB_TIMEOUT = 120
# QEMU 7.2 corrupts EFLAGS after an emulated cmpxchg16b, which shows as rare double faults.
CPU = {"tcg": "Nehalem,-cx16", "kvm": "host"}
# Without norandmaps, QEMU translates the C library anew for every command that a guest runs.
# A guest has the host's TSC. If it is preempted while it measures that, its clock runs wild.
CMDLINE = ("console=ttyS0 panic=-1 unknown_nmi_panic quiet mitigations=off tsc=reliable"
           f" no_timer_check tsc_early_khz={tsc_khz()} init_on_alloc=0 cryptomgr.notests"
           " norandmaps")
SPLAT = re.compile(r"BUG[: ]|WARNING:|Oops|UBSAN:|blocked for more than|Kernel panic|rcu: INFO"
                   r"|general protection|corruption|cut here|KVM internal error")

# QEMU is killed when the thread that started it ends, so one lasting thread starts them all.
_launcher = ThreadPoolExecutor(max_workers=1)


class GuestError(HarnessError):
    """A job failed or did not finish, or its guest went down."""


class Job:
    """A script or function that is running in a guest."""

    def __init__(self, machine, description):
        self.guest, self.description = machine.name, description
        self.slowdown = machine.kernel.slowdown
        self.reply = Future()

    def done(self):
        return self.reply.done()

    def wait(self, timeout=JOB_TIMEOUT, check=True):
        """Return a script's output or a function's value, and set `status`."""
        __tracebackhide__ = True
        timeout *= self.slowdown
        try:
            reply = self.reply.result(timeout)
        except TimeoutError:
            raise GuestError(f"{self.guest}: still running after {timeout} s:\n"
                             f"{self.description}") from None
        self.status = reply["status"]
        if check and self.status:
            raise GuestError(f"{self.guest}: exit {self.status} from:\n"
                             f"{self.description}\n{reply['output']}")
        return reply.get("value", reply["output"])


class Machine:
    """Sees the host's root under a writable overlay, and `work` shared at the same path."""

    def __init__(self, name, kernel, work, accelerator, mib, hardware=(), cmdline="", pass_fds=()):
        self.name, self.kernel, self.work, self.accelerator = name, kernel, work, accelerator
        self.mib, self.hardware, self.cmdline, self.pass_fds = mib, hardware, cmdline, pass_fds
        self.console = work / f"{name}.console"
        self.console.touch()
        self.boots = 0
        self._log_start, self._excused = 0, None
        self._qemu = None
        self._processes = []
        self._jobs = {}
        self._job_ids = itertools.count()
        self._sending = threading.Lock()

    def _command(self, control, monitor):
        options = self.kernel.emulator_options if self.accelerator == "tcg" else ""
        return [
            "qemu-system-x86_64", "-name", self.name, "-m", str(self.mib),
            "-machine", self.kernel.chipset, "-accel", self.accelerator + options,
            "-cpu", CPU[self.accelerator] + self.kernel.cpu_options,
            "-nodefaults", "-display", "none", "-no-reboot",
            "-kernel", self.kernel.image, "-initrd", self.kernel.initrd(),
            "-append", f'{CMDLINE} vm_name={self.name} vm_kernel="{self.kernel.root}"'
                       f' vm_work="{self.work}" vm_code="{PROJECT}/tests/vm"'
                       f' vm_sharing={self.kernel.sharing.name} {self.kernel.cmdline}'
                       f' {self.cmdline}',
            "-chardev", f"file,id=log,path={self.console},append=on", "-serial", "chardev:log",
            "-chardev", f"socket,id=control,fd={control.fileno()}",
            "-device", "virtio-serial-pci", "-device", "virtserialport,chardev=control",
            "-chardev", f"socket,id=monitor,fd={monitor.fileno()}", "-mon", "monitor",
            *self.hardware]

    def _launch(self, command, fds):
        # Ctrl-C spares another process group. Another session would also be scheduled apart, and
        # so share the CPUs evenly with the tests in the background.
        with self.console.open("a") as console:
            self._processes.append(_launcher.submit(
                subprocess.Popen, ["setpriv", "--pdeathsig", "KILL", *command], pass_fds=fds,
                stdin=subprocess.DEVNULL, stdout=console, stderr=console, process_group=0).result())
        return self._processes[-1]

    def power_on(self):
        self.boots += 1
        self._control, theirs = socket.socketpair()
        self._monitor, monitor = socket.socketpair()
        shares = [Share("root", "/"), Share("packages", debian.guest_packages()),
                  Share("work", self.work, writable=True)]
        sharing = self.kernel.sharing.serve(shares, self.mib, self._launch)
        with theirs, monitor, sharing as (options, fds):
            self._qemu = self._launch([*self._command(theirs, monitor), *options],
                                      (theirs.fileno(), monitor.fileno(), *fds, *self.pass_fds))
        self._booted = threading.Event()
        self._reader = threading.Thread(target=self._read_replies, daemon=True)
        self._reader.start()

    def power_off(self):
        """Pull the plug: the guest says nothing to its peers."""
        while self._processes:
            self._processes[-1].kill()
            self._processes.pop().wait()
        if self._qemu:
            self._reader.join()
            self._control.close()
            self._monitor.close()
            self._qemu = None

    def panic(self):
        """By an NMI, so that the console shows where a guest spins with its interrupts off."""
        with suppress(OSError, subprocess.TimeoutExpired):
            self._monitor.sendall(b"nmi\n")
            self._qemu.wait(20)

    @contextmanager
    def paused(self):
        """During the block the guest does nothing at all, nor does its adapter."""
        qemu = self._qemu
        qemu.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            qemu.send_signal(signal.SIGCONT)

    @property
    def powered(self):
        return self._qemu is not None and self._qemu.poll() is None

    def await_boot(self, timeout=BOOT_TIMEOUT):
        deadline = time.monotonic() + timeout * self.kernel.slowdown
        while not self._booted.wait(0.2):
            if not self.powered or self.splats() or time.monotonic() > deadline:
                raise self._down("did not boot")

    def _down(self, how="is down"):
        return GuestError(f"{self.name} {how}; its console ends:\n{self.log()[-4000:]}")

    def _read_replies(self):
        with suppress(ConnectionError), self._control.makefile() as replies:
            for line in replies:
                if line == "ready\n":
                    self._booted.set()
                elif line.endswith("\n"):
                    reply = json.loads(line)
                    self._jobs.pop(reply["id"]).reply.set_result(reply)
        while self._jobs:
            self._jobs.popitem()[1].reply.set_exception(self._down())

    def start(self, task, *args, direct=False):
        """Start a script (`sh -e`), or a function of the `inguest` package with JSON arguments."""
        self.await_boot()
        if isinstance(task, str):
            job, request = Job(self, task), {"script": task}
        else:
            job = Job(self, f"{task.__module__}.{task.__name__}")
            request = {"module": task.__module__, "function": task.__name__, "args": args}
        with self._sending:
            request.update(id=next(self._job_ids), direct=direct)
            self._jobs[request["id"]] = job
            try:
                self._control.sendall(json.dumps(request).encode() + b"\n")
            except OSError:
                self._jobs.pop(request["id"], None)
                raise self._down() from None
        return job

    def run(self, task, *args, timeout=JOB_TIMEOUT, check=True):
        __tracebackhide__ = True
        return self.start(task, *args).wait(timeout, check)

    def call(self, function, *args):
        """Like `run`, and far quicker, for a function that cannot hang: other jobs wait for it."""
        __tracebackhide__ = True
        return self.start(function, *args, direct=True).wait()

    def await_true(self, condition, timeout=60):
        """Return once a shell condition holds."""
        __tracebackhide__ = True
        self.run(f"until {condition}; do sleep 0.1; done", timeout=timeout)

    @property
    def busy(self):
        return bool(self._jobs)

    def loaded_transports(self):
        return set(self.run("ls /sys/module").split()) & {"rpcrdma", "xprtrdma", "svcrdma"}

    def log(self):
        """The console since `forget_log`."""
        with self.console.open("rb") as console:
            console.seek(self._log_start)
            return console.read().decode(errors="replace").replace("\r", "")

    def forget_log(self):
        self._log_start, self._excused = os.path.getsize(self.console), None

    def excuse_warning(self, function):
        """Until the log is forgotten, one in this function of the kernel is no splat."""
        self._excused = re.compile(rf".*cut here.*\n.*WARNING: .* {function}\+.*")

    def splats(self):
        """Console lines that report a warning, oops, hung task or other kernel bug."""
        log = self._excused.sub("", self.log()) if self._excused else self.log()
        return [line for line in log.splitlines() if SPLAT.search(line)]
