# SPDX-License-Identifier: GPL-2.0
"""Direct writes, each read back and compared, until told to stop."""

import mmap
import os
import threading
import time
import zlib

BLOCKS_PER_FILE = 4
# A prime, so that a block never gets the content that it had on its last few turns.
VARIANTS = 251


class Worker(threading.Thread):
    def __init__(self, directory, name, size, stop):
        super().__init__(daemon=True)
        self.fd = os.open(f"{directory}/{name}", os.O_RDWR | os.O_CREAT | os.O_DIRECT)
        self.size, self.stop = size, stop
        self.source, self.sink = mmap.mmap(-1, size), mmap.mmap(-1, size)
        self.noise = memoryview(os.urandom(size + VARIANTS))
        self.flowing = threading.Event()
        self.stored = {}
        self.report = {"name": name, "size": size, "rounds": 0, "stall": 0, "errors": [],
                       "mismatches": 0}

    def run(self):
        stopping = False
        # One round starts after the request to stop, to show that I/O has resumed.
        while not stopping:
            stopping = os.path.exists(self.stop)
            began = time.monotonic()
            try:
                self.write_and_read_back(self.report["rounds"])
            except OSError as error:
                self.report["errors"].append(str(error))
                time.sleep(0.5)
            self.report["stall"] = max(self.report["stall"], time.monotonic() - began)
            self.report["rounds"] += 1
            self.flowing.set()
        self.report["checksums"] = [(offset, zlib.crc32(data))
                                    for offset, data in self.stored.items()]

    def write_and_read_back(self, turn):
        offset = turn % BLOCKS_PER_FILE * self.size
        self.source[:] = data = self.noise[turn % VARIANTS:][:self.size]
        self.stored.pop(offset, None)
        written = os.pwrite(self.fd, self.source, offset)
        self.stored[offset] = data
        read = os.preadv(self.fd, [self.sink], offset)
        if (written, read) != (self.size, self.size) or self.sink[:] != self.source[:]:
            self.report["mismatches"] += 1


def run(directory, sizes, control):
    """Creates `flowing` and `exited` in the directory `control`, and watches it for `stop`."""
    os.mkdir(control)
    try:
        prefix = f"{os.uname().nodename}-{os.path.basename(control)}"
        workers = [Worker(directory, f"{prefix}-{index}", size, f"{control}/stop")
                   for index, size in enumerate(sizes)]
        for worker in workers:
            worker.start()
        for worker in workers:
            worker.flowing.wait()
        open(f"{control}/flowing", "w").close()
        for worker in workers:
            worker.join()
        return [worker.report for worker in workers]
    finally:
        open(f"{control}/exited", "w").close()


def count_wrong_blocks(directory, reports):
    """On the server: compare what is stored with what each worker last wrote."""
    wrong = 0
    for report in reports:
        with open(f"{directory}/{report['name']}", "rb") as file:
            for offset, checksum in report["checksums"]:
                wrong += zlib.crc32(os.pread(file.fileno(), report["size"], offset)) != checksum
    return wrong
