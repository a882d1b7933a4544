# SPDX-License-Identifier: GPL-2.0
"""Where each fuzzer starts: its seeds, its dictionary and its longest input."""

import re
from typing import NamedTuple

from harness.host import PROJECT
from test_tool_explain import INPUTS, PASTES
from wirepeer.wire import (DONE, ERR_CHUNK, ERR_VERS, ERROR, GREETING_MAGIC, MSGP, NOMSG, Message,
                           Segment, Terms, at)
from wirepeer.xdr import words

XID = 1


class Start(NamedTuple):
    seeds: list
    dictionary: list
    longest: int


def chunk(*lengths):
    return [Segment(0x100, length, index << 20) for index, length in enumerate(lengths)]


def wire():
    """Each form of call, reply and error, and headers at the decoder's limits."""
    call = words(XID, 0, 2, 100003, 3, 0, 0, 0, 0, 0)
    reply = words(XID, 1, 0, 0, 0, 0)
    forms = [
        {},
        {"reads": at(24, chunk(4096, 0, 1001))},
        {"reads": at(8, chunk(5001)) + at(5016, chunk(16))},
        {"reads": [entry for index in range(16) for entry in at(8 + 4 * index, chunk(3))]},
        {"writes": [chunk(4096, 1 << 20)]},
        {"writes": [[], chunk(0), chunk(100, 1 << 20)], "reply": chunk(512, 1 << 24)},
        {"writes": [chunk(1 << 20)] * 16},
        {"writes": [[Segment(handle, 4096, 0) for handle in range(300)]]},
        {"reply": chunk(*[4096] * 1024)},
    ]
    messages = [Message(XID, inline=body, **form) for form in forms for body in (call, reply)]
    messages += [
        Message(XID, NOMSG, reads=at(0, chunk(100, 8000))),
        Message(XID, NOMSG, reads=at(0, chunk(64, 64)) + at(96, chunk(999)), reply=chunk(8192)),
        Message(XID, NOMSG, reply=chunk(2048)),
        Message(XID, ERROR, error=(ERR_CHUNK,)),
        Message(XID, ERROR, error=(ERR_VERS, 1, 1)),
        Message(XID, inline=reply, credits=0),
        Message(XID, inline=call, version=2),
        Message(XID, inline=call, credits=0x20080),
        Message(XID, inline=call + words(GREETING_MAGIC, 0, 0, 1)),
        Message(XID, MSGP),
        Message(XID, DONE),
    ]
    segment = chunk(4096)[0].encode()
    edges = (0, 1, 2, 16, 1024, 4096, 1 << 20, 1 << 31, 0xfffffffc, 0xffffffff)
    return Start([message.encode() for message in messages],
                 [segment, words(1, 8) + segment, words(1, 1) + segment, *map(words, edges)], 28672)


def server():
    """The same, and a call from each kind of client, which its last bytes choose."""
    start = wire()
    calls = [start.seeds[0] + words(0x100 | claim, 0) for claim in range(4)]
    return start._replace(seeds=start.seeds + calls)


def handshake():
    offers = [Terms().encode(), Terms(20480, 262144, True).encode()]
    offers.append(offers[0] + b"\x9dLIN\x02" + bytes(27))
    offers.append(offers[0] + b"\x9dSRV\x01\x07" + bytes(10))
    return Start([bytes(before) + offer for offer in offers for before in (0, 3, 48)],
                 [offers[0][:5], offers[2][8:13], offers[3][8:13]], 255)


def key_delivery():
    """The key that the client has is held by number 1."""
    delivery = b"\x9dKEY\x01" + bytes(3) + words(0, 1) + bytes(range(16))
    return Start([delivery, bytes(3) + delivery, b"\x9dGOT\x01"], [delivery[:5]], 255)


def stream():
    """Replies and a callback as records: whole, in fragments, empty and too long."""
    def record(data, last=True):
        return words(last << 31 | len(data)) + data

    replies = [words(xid, 1, 0, 0, 0, 0) + bytes(size)
               for xid, size in ((1, 100), (2, 0), (3, 4004))]
    callback = words(9, 0, 2, 0x40000000, 1, 1, 0, 0, 0, 0)
    seeds = [record(message) for message in (*replies, callback)]
    seeds += [b"".join(seeds), record(replies[2][:6], False) + record(b"", False)
              + record(replies[2][6:]), record(replies[1] + bytes(5000)), words(0xffffffff, 1, 1)]
    return Start(seeds, [words(1 << 31 | size) for size in (0, 4, 8, 24)], 16384)


def query():
    """For each version and step: a refusal, a bare success, and one with room for results."""
    replies = [words(XID, 1, 1, 1, 5), words(XID, 1, 0, 0, 0, 0) + bytes(200),
               words(XID, 1, 0, 0, 0, 0, 70),
               words(XID, 1, 0, 0, 0, 0, 0, 0, 3, 22, 0, 3, 0, 63, 63, 9, 0, 2, 0x100100, 0x100000,
                     36) + bytes(36)]
    return Start([bytes([first]) + reply for first in range(32) for reply in replies],
                 [words(number) for number in (3, 9, 22, 42, 43, 53, 10008, 10016, 10052)], 1024)


def explain():
    """The logs of the tool's tests, and every string that its readers mention."""
    logs = [text for text, _, _ in INPUTS.values()]
    stamps = ["Jun 13 08:00:00 n1 kernel: ", "[Tue Dec 31 23:59:59 2024] ", "<4>[10.5][ T71] ",
              "2025-03-30T01:59:59.250000+01:00 n1 kernel: ", "1750000000.000000 n1 kernel: "]
    seeds = [log.encode() for log in (*logs, "".join(logs))]
    seeds += [paste(logs[0]) for paste in PASTES.values()]
    seeds += [re.sub(r"(?m)^\[.*?\] ", stamp, logs[0]).encode() for stamp in stamps]
    # The length and the last bytes of these lay them across the end of the scanner's window.
    seeds += [logs[0].encode().ljust(509) + bytes([cut, 0, 0]) for cut in range(32, 256, 32)]
    tool = PROJECT / "tools/rpcrdmactl/explain"
    sources = [tool / "scanner.c", tool / "stamp.c", *tool.glob("read_*.c")]
    strings = {string for source in sources
               for string in re.findall(rb'"((?:[^"\\\n]|\\.)*)"', source.read_bytes())}
    return Start(seeds, sorted(string for string in strings if 2 < len(string) <= 64), 4096)


STARTS = {"fuzz_client": wire, "fuzz_client_keys": key_delivery, "fuzz_client_query": query,
          "fuzz_client_stream": stream, "fuzz_explain": explain,
          "fuzz_handshake": handshake, "fuzz_layout": wire, "fuzz_server": server}
