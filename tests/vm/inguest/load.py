# SPDX-License-Identifier: GPL-2.0
"""Work whose every result is checked, until told to stop."""

import fcntl
import mmap
import os
import threading
import time
import zlib
from collections import deque

from .held import pause
from .waiting import until

BLOCKS_PER_FILE = 4
# A prime, so that a block never gets the content that it had on its last few turns.
VARIANTS = 251
# One goes inline, and the other in a chunk.
REWRITTEN_SIZES = (1021, 32768)


class Worker(threading.Thread):
    def __init__(self, name, control):
        super().__init__(daemon=True)
        self.control = control
        self.flowing = threading.Event()
        self.report = {"name": name, "rounds": 0, "stall": 0, "errors": [], "mismatches": 0,
                       "rereads": 0}

    def run(self):
        os.read(self.gate, 1)
        stopping = False
        # One round starts after the request to stop, to show that I/O has resumed.
        while not stopping:
            stopping = os.path.exists(f"{self.control}/stop")
            began = time.monotonic()
            try:
                self.do_round(self.report["rounds"])
            except OSError as error:
                self.report["errors"].append(str(error))
                time.sleep(0.5)
            self.report["stall"] = max(self.report["stall"], time.monotonic() - began)
            self.rounds[0] = self.report["rounds"] = self.report["rounds"] + 1
            self.flowing.set()

    def is_to_hold(self):
        return os.path.exists(f"{self.control}/hold")

    def hold(self):
        pause(f"{self.control}/{self.held_flag}")

    def begin(self, rounds, gate):
        self.rounds, self.gate = rounds, gate
        self.start()

    def finish(self):
        self.join()
        return self.report


class Writer(Worker):
    """Direct writes, each read back and compared."""

    def __init__(self, directory, name, size, control):
        super().__init__(name, control)
        self.fd = os.open(f"{directory}/{name}", os.O_RDWR | os.O_CREAT | os.O_DIRECT)
        self.size = size
        self.source, self.sink = mmap.mmap(-1, size), mmap.mmap(-1, size)
        self.noise = memoryview(os.urandom(size + VARIANTS))
        self.stored = {}

    def write(self, offset, turn):
        self.source[:] = data = self.noise[turn % VARIANTS:][:self.size]
        self.stored.pop(offset, None)
        self.report["mismatches"] += os.pwrite(self.fd, self.source, offset) != self.size
        self.stored[offset] = data

    def check(self, offset):
        read = os.preadv(self.fd, [self.sink], offset)
        self.report["mismatches"] += self.sink[:read] != self.stored[offset].tobytes()

    def do_round(self, turn):
        offset = turn % BLOCKS_PER_FILE * self.size
        self.write(offset, turn)
        self.check(offset)

    def finish(self):
        return super().finish() | {"size": self.size, "checksums": [
            (offset, zlib.crc32(data)) for offset, data in self.stored.items()]}


class Rewriter(Writer):
    """Writes a block twice, and reads it only `age` seconds later.

    A first write that runs again in that time undoes the second.
    """

    def __init__(self, directory, name, size, control, age):
        super().__init__(directory, name, size, control)
        self.age, self.written = age, deque()

    def do_round(self, turn):
        if self.written and self.written[0][0] < time.monotonic() - self.age:
            _, offset = self.written.popleft()
            self.check(offset)
            self.report["rereads"] += 1
        else:
            offset = len(self.stored) * self.size
        self.write(offset, 2 * turn)
        self.write(offset, 2 * turn + 1)
        self.written.append((time.monotonic(), offset))


class Locker(Writer):
    """Writes under a lock. NFSv4 fails them with EIO once that is lost."""

    held_flag = "lock-held"

    def __init__(self, directory, name, control):
        super().__init__(directory, name, REWRITTEN_SIZES[0], control)
        fcntl.lockf(self.fd, fcntl.LOCK_EX | fcntl.LOCK_NB)

    def do_round(self, turn):
        if self.is_to_hold():
            fcntl.lockf(self.fd, fcntl.LOCK_UN)
            self.hold()
            fcntl.lockf(self.fd, fcntl.LOCK_EX | fcntl.LOCK_NB)
        super().do_round(turn)


class Renamer(Worker):
    """One operation a round. Each fails if it is run twice, and the next if it is not run."""

    held_flag = "names-held"

    def __init__(self, directory, name, control):
        super().__init__(name, control)
        self.stem = f"{directory}/{name}"

    def do_round(self, turn):
        if self.is_to_hold():
            self.hold()
        cycle, step = divmod(turn, 7)
        old, new = f"{self.stem}-{cycle}-old", f"{self.stem}-{cycle}-new"
        operation, *arguments = [
            (os.mkdir, old), (os.rename, old, new), (os.mkfifo, f"{new}/first"),
            (os.link, f"{new}/first", f"{new}/second"), (os.unlink, f"{new}/first"),
            (os.unlink, f"{new}/second"), (os.rmdir, new)][step]
        operation(*arguments)


def _counters(control):
    """How many rounds each worker has finished, shared between processes."""
    with open(f"{control}/rounds", "r+b") as file:
        return memoryview(mmap.mmap(file.fileno(), 0)).cast("Q")


def run(directory, sizes, names, lock, reread_after, control):
    """Creates `flowing` and `exited` in the directory `control`, and watches it for `stop`."""
    os.mkdir(control)
    try:
        prefix = f"{os.uname().nodename}-{os.path.basename(control)}"
        workers = [Writer(directory, f"{prefix}-{index}", size, control)
                   for index, size in enumerate(sizes)]
        if names:
            workers.append(Renamer(directory, f"{prefix}-names", control))
        if lock:
            workers.append(Locker(directory, f"{prefix}-locked", control))
        if reread_after:
            workers += [Rewriter(directory, f"{prefix}-twice-{size}", size, control, reread_after)
                        for size in REWRITTEN_SIZES]
        with open(f"{control}/rounds", "wb") as file:
            file.write(bytes(8 * len(workers)))
        # Busy workers delay the start of the rest. Closing a pipe lets all go at once, where
        # a threading.Barrier would pass them through its lock one by one.
        gate, latch = os.pipe()
        for index, worker in enumerate(workers):
            worker.begin(_counters(control)[index:], gate)
        os.close(latch)
        for worker in workers:
            worker.flowing.wait()
        open(f"{control}/flowing", "w").close()
        return [worker.finish() for worker in workers]
    finally:
        open(f"{control}/exited", "w").close()


def await_control(control, names):
    """A shell loop would start a process for each look, and starve the workers of CPU time."""
    while not any(os.path.exists(f"{control}/{name}") for name in names):
        time.sleep(0.1)


def await_progress(control):
    began, rounds = time.monotonic(), _counters(control)
    for index, before in enumerate(list(rounds)):
        until(lambda: rounds[index] >= before + 2, f"thread {index} made no progress")
    return time.monotonic() - began


def count_wrong_blocks(directory, reports):
    """On the server: compare what is stored with what each worker last wrote."""
    wrong = 0
    for report in filter(lambda report: "checksums" in report, reports):
        with open(f"{directory}/{report['name']}", "rb") as file:
            for offset, checksum in report["checksums"]:
                wrong += zlib.crc32(os.pread(file.fileno(), report["size"], offset)) != checksum
    return wrong
