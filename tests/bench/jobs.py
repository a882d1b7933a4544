# SPDX-License-Identifier: GPL-2.0
"""What is measured."""

from dataclasses import dataclass

KIB, MIB = 1 << 10, 1 << 20


@dataclass(frozen=True)
class Job:
    operation: str
    size: int
    depth: int

    def fio(self, directory):
        if self.operation == "stat":
            return (f"--ioengine=filestat --directory={directory} --filesize=4k --nrfiles=16"
                    " --openfiles=1 --rw=read")
        order = "" if self.size == MIB else "rand"
        return (f"--filename={directory}/data --size=64M --direct=1 --ioengine=libaio"
                f" --rw={order}{self.operation} --bs={self.size} --iodepth={self.depth}")


JOBS = {
    "stat": Job("stat", 0, 1),
    "read-4k-qd1": Job("read", 4 * KIB, 1),
    "read-4k-qd16": Job("read", 4 * KIB, 16),
    "write-4k-qd1": Job("write", 4 * KIB, 1),
    "write-4k-qd16": Job("write", 4 * KIB, 16),
    "write-16k-qd1": Job("write", 16 * KIB, 1),
    "read-64k-qd1": Job("read", 64 * KIB, 1),
    "read-1m-qd4": Job("read", MIB, 4),
    "write-1m-qd4": Job("write", MIB, 4),
}
