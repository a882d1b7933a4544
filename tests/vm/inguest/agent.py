# SPDX-License-Identifier: GPL-2.0
"""Runs the host's requests, each in a process of its own, and reports how they ended.

Requests and replies are lines of JSON on a virtio serial port. Forking from here spares each
function the start of an interpreter, which takes seconds under emulation.
"""

import fcntl
import importlib
import json
import os
import signal
import sys
import traceback


def evaluate(request):
    function = getattr(importlib.import_module(request["module"]), request["function"])
    return function(*request["args"])


def execute(request, result):
    """Become the job. Never returns."""
    status = 1
    try:
        if "script" in request:
            for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
                signal.signal(ignored_by_python, signal.SIG_DFL)
            os.execv("/bin/sh", ["sh", "-ec", request["script"]])
        result.write(json.dumps(evaluate(request)).encode())
        status = 0
    except BaseException:
        sys.excepthook(*sys.exc_info())
    finally:
        for stream in (result, sys.stdout, sys.stderr):
            stream.flush()
        os._exit(status)


def supervise(request, port, port_lock):
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    # Files, not pipes: a daemon that a job leaves behind keeps them open.
    output, result = (open(os.memfd_create("job"), "r+b") for _ in range(2))
    if not (job := os.fork()):
        os.setsid()
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(output.fileno(), 1)
        os.dup2(output.fileno(), 2)
        execute(request, result)
    reply = {"id": request["id"], "status": os.waitstatus_to_exitcode(os.waitpid(job, 0)[1])}
    output.seek(0)
    reply["output"] = output.read().decode(errors="replace")
    result.seek(0)
    if value := result.read():
        reply["value"] = json.loads(value)
    send(reply, port, port_lock)


def send(reply, port, port_lock):
    fcntl.lockf(port_lock, fcntl.LOCK_EX)
    with open(port, "wb", closefd=False) as replies:
        replies.write(json.dumps(reply).encode() + b"\n")
    fcntl.lockf(port_lock, fcntl.LOCK_UN)


def answer_directly(request):
    try:
        return {"id": request["id"], "status": 0, "output": "", "value": evaluate(request)}
    except Exception:
        return {"id": request["id"], "status": 1, "output": traceback.format_exc()}


def main():
    port = os.open(f"/dev/{os.listdir('/sys/class/virtio-ports')[0]}", os.O_RDWR)
    port_lock = os.memfd_create("port-lock")
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    os.write(port, b"ready\n")
    for line in open(port, "rb", closefd=False):
        request = json.loads(line)
        if request["direct"]:
            send(answer_directly(request), port, port_lock)
            continue
        if "module" in request:
            try:
                importlib.import_module(request["module"])
            except Exception:
                pass  # The job fails in the same way, and reports it.
        if not os.fork():
            try:
                supervise(request, port, port_lock)
            finally:
                os._exit(0)


if __name__ == "__main__":
    main()
