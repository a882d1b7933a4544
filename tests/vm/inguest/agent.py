# SPDX-License-Identifier: GPL-2.0
"""Runs the host's requests, each in a process of its own, and reports how they ended.

Requests and replies are lines of JSON on a virtio serial port. Forking from here spares each
function the start of an interpreter, which takes seconds under emulation. A script is spared
even the fork.
"""

import importlib
import json
import os
import select
import signal
import sys
import traceback


def function_of(request):
    return getattr(importlib.import_module(request["module"]), request["function"])


def become(function, arguments, output, result):
    """Never returns."""
    status = 1
    try:
        signal.set_wakeup_fd(-1)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        os.setsid()
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(output, 1)
        os.dup2(output, 2)
        result.write(json.dumps(function(*arguments)).encode())
        status = 0
    except BaseException:
        sys.excepthook(*sys.exc_info())
    finally:
        for stream in (result, sys.stdout, sys.stderr):
            stream.flush()
        os._exit(status)


class Job:
    def __init__(self, request):
        self.id = request["id"]
        # Files, not pipes: a daemon that a job leaves behind keeps them open.
        self.output, self.result = (open(os.memfd_create("job"), "r+b") for _ in range(2))
        output = self.output.fileno()
        if "script" in request:
            self.pid = os.posix_spawn(
                "/bin/sh", ["sh", "-ec", request["script"]], os.environb, setsid=True,
                setsigdef=(signal.SIGPIPE, signal.SIGXFSZ),
                file_actions=[(os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0),
                              (os.POSIX_SPAWN_DUP2, output, 1), (os.POSIX_SPAWN_DUP2, output, 2)])
        else:
            function = function_of(request)
            self.pid = os.fork() or become(function, request["args"], output, self.result)

    def has_ended(self):
        return os.waitid(os.P_PID, self.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT)

    def finish(self):
        reply = {"id": self.id, "status": os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])}
        with self.output, self.result:
            self.output.seek(0)
            reply["output"] = self.output.read().decode(errors="replace")
            self.result.seek(0)
            if reply["status"] == 0 and (value := self.result.read()):
                reply["value"] = json.loads(value)
        return reply


def send(reply, port):
    with open(port, "wb", closefd=False) as replies:
        replies.write(json.dumps(reply).encode() + b"\n")


def serve(request, port, jobs):
    try:
        if request["direct"]:
            value = function_of(request)(*request["args"])
            send({"id": request["id"], "status": 0, "output": "", "value": value}, port)
        else:
            jobs.append(Job(request))
    except Exception:
        send({"id": request["id"], "status": 1, "output": traceback.format_exc()}, port)


def watch_children():
    """A descriptor that is readable when one has ended. EL 8 has no pidfd_open()."""
    ended, alarm = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
    signal.set_wakeup_fd(alarm)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    signal.siginterrupt(signal.SIGCHLD, False)
    return ended


def main():
    port = os.open(f"/dev/{os.listdir('/sys/class/virtio-ports')[0]}", os.O_RDWR)
    jobs, partial, ended = [], b"", watch_children()
    os.write(port, b"ready\n")
    while True:
        for ready in select.select([port, ended], [], [])[0]:
            if ready == ended:
                os.read(ended, 65536)
                for job in [job for job in jobs if job.has_ended()]:
                    jobs.remove(job)
                    send(job.finish(), port)
                continue
            if not (data := os.read(port, 65536)):
                return
            *lines, partial = (partial + data).split(b"\n")
            for line in lines:
                serve(json.loads(line), port, jobs)


if __name__ == "__main__":
    main()
