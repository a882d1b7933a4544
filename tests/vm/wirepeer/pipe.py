# SPDX-License-Identifier: GPL-2.0
"""A peer program in a guest, reached through two growing files in the shared directory."""

import itertools
import time

from .engine import PATIENCE

_numbers = itertools.count()


class GuestPipe:
    def __init__(self, node, program):
        stem = node.work / f"peer-{next(_numbers)}-{node.name}"
        self.paths = stem.with_suffix(".commands"), stem.with_suffix(".events")
        self.commands, self.events = self.paths[0].open("wb"), self.paths[1].open("w+b")
        self.partial = b""
        self.job = node.start(f"exec {program} /proc/self/fd/0 < {self.paths[0]}"
                              f" >> {self.paths[1]}")

    def write(self, text):
        self.commands.write(text.encode())
        self.commands.flush()

    def readline(self, deadline):
        """The next line, or None if it is not there by the deadline."""
        while True:
            exited = self.job.done()
            self.partial += self.events.readline()
            if self.partial.endswith(b"\n"):
                line, self.partial = self.partial, b""
                return line.decode()
            assert not exited, f"the peer exited: {self.job.wait(check=False)}"
            if time.monotonic() > deadline:
                return None
            time.sleep(0.001)

    def close(self, keep_transcript):
        self.write("quit\n")
        self.commands.close()
        self.events.close()
        if not keep_transcript:
            self.job.wait(PATIENCE)
            for path in self.paths:
                path.unlink()
