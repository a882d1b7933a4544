# SPDX-License-Identifier: GPL-2.0
"""The driver's end of the line protocol that tests/peer/README.md describes."""

import time
from collections import deque

PATIENCE = 60
READ_DEPTH = 16


class ConnectionEnded(AssertionError):
    pass


def _word(argument):
    if isinstance(argument, bytes):
        return argument.hex() or "-"
    return str(int(argument) if isinstance(argument, bool) else argument)


def _bytes(word):
    return b"" if word == "-" else bytes.fromhex(word)


class Engine:
    """One running peer program. `pipe` has write(text) and readline(deadline)."""

    def __init__(self, pipe):
        self.pipe = pipe
        self.connections = {}
        self.requests = deque()
        self.answers = deque()
        self.unwanted_answers = 0

    def tell(self, *command):
        """Give a command without waiting for it."""
        self.pipe.write(" ".join(map(_word, command)) + "\n")
        self.unwanted_answers += 1

    def ask(self, *command):
        self.pipe.write(" ".join(map(_word, command)) + "\n")
        self.expect(lambda: self.answers, f"an answer to {command[0]}")
        return self.answers.popleft()

    def wait(self, condition, seconds):
        """Take in events until `condition` holds, and say whether it did in time."""
        deadline = time.monotonic() + seconds
        while not condition():
            if (line := self.pipe.readline(deadline)) is None:
                return False
            self._take_in(*line.split())
        return True

    def expect(self, condition, what):
        assert self.wait(condition, PATIENCE), f"waited {PATIENCE} s for {what}"

    def _take_in(self, kind, *words):
        if kind != "ok":
            self._connection(words[0]).take_in(kind, words[1:])
        elif self.unwanted_answers:
            self.unwanted_answers -= 1
        else:
            self.answers.append(words)

    def _connection(self, number):
        return self.connections.setdefault(number, Connection(self, number))

    def listen(self, address):
        """Listen on a free port, and return it. Connect requests gather in `requests`."""
        return int(self.ask("listen", address, 0)[0])

    def dial(self, address, port, receive_size=1024, receive_count=0, private_data=b"",
             read_depth=READ_DEPTH, endless_retries=False):
        """Begin to connect, without waiting for the outcome."""
        [number] = self.ask("connect", address, port, receive_size, receive_count, private_data,
                            read_depth, endless_retries)
        return self._connection(number)

    def forward(self, call):
        """The reply of the NFS server in the engine's own guest, asked over TCP."""
        return _bytes(self.ask("forward", call)[0])


class Connection:
    """One queue pair. `received` holds (bytes, invalidated handle or None) for each Receive."""

    def __init__(self, engine, number):
        self.engine, self.number = engine, number
        self.source_port = None
        self.private_data = b""
        self.established = False
        self.received = deque()
        self.fetched = deque()
        self.ended = []

    def take_in(self, kind, words):
        match kind:
            case "request":
                self.private_data = _bytes(words[0])
                self.engine.requests.append(self)
            case "established":
                self.private_data = self.private_data or _bytes(words[1])
                self.source_port = int(words[0])
                self.established = True
            case "received":
                self.received.append((_bytes(words[1]), int(words[0]) or None))
            case "fetched":
                self.fetched.append(_bytes(words[0]))
            case "ended":
                self.ended.append(" ".join(words))
            case _:
                raise AssertionError(f"unknown event {kind}")

    def expect(self, condition, what):
        self.engine.expect(lambda: condition() or self.ended, what)
        if not condition():
            raise ConnectionEnded(f"waiting for {what}: {self.ended[0]}")

    def await_established(self):
        self.expect(lambda: self.established, "the connection")

    def await_end(self):
        """Returns the first thing that the engine said of the end."""
        self.engine.expect(lambda: self.ended, "the end of the connection")
        return self.ended[0]

    def stock(self, receive_count):
        self.engine.tell("stock", self.number, receive_count)

    def accept(self, receive_size, receive_count, private_data):
        self.engine.tell("accept", self.number, receive_size, receive_count, private_data)

    def close(self):
        self.engine.ask("close", self.number)
        self.ended.append("closed by the test")

    def expose(self, contents, invalidatable):
        """Open a copy of `contents` to the other side. Returns buffer number, handle, offset."""
        return tuple(map(int, self.engine.ask("expose", self.number, invalidatable, contents)))

    def dump(self, buffer):
        return _bytes(self.engine.ask("dump", self.number, buffer)[0])

    def send(self, data, invalidate=None):
        self.engine.tell("send", self.number, invalidate or 0, data)

    def receive(self, what="a message"):
        self.expect(lambda: self.received, what)
        return self.received.popleft()

    def write(self, segment, data):
        self.engine.tell("write", self.number, segment.handle, segment.offset, data)

    def read(self, segment):
        self.engine.tell("read", self.number, segment.handle, segment.offset, segment.length)
        self.expect(lambda: self.fetched, "an RDMA Read")
        return self.fetched.popleft()
