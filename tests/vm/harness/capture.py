# SPDX-License-Identifier: GPL-2.0
"""RoCE packets, captured in a guest and dissected by tshark on the host."""

from contextlib import contextmanager

from .host import run
from .machine import GuestError

ROCE_PORT = 4791
DISCARD_PORT = 9
END_MARK = "end-of-capture"


class Capture:
    def __init__(self, path):
        self.path = path

    def dissect(self, display_filter, *fields):
        """For each matching packet, a dictionary that lists each field's values as numbers."""
        text = run("tshark", "-n", "-r", self.path, "-Y", display_filter, "-T", "fields",
                   "-e", "frame.number", *(f"-e{field}" for field in fields))
        # Lines without a tab are tshark's own remarks.
        rows = [line.split("\t")[1:] for line in text.splitlines() if "\t" in line]
        return [{field: [int(value, 0) for value in column.split(",") if value]
                 for field, column in zip(fields, row)} for row in rows]


@contextmanager
def capture(node, peer):
    """Record the first rail. Mount inside the block: tshark needs to see the handshake."""
    result = Capture(node.work / f"{node.name}.pcap")
    node.run("rm -f /run/capture.*")
    job = node.start(f"""echo $$ > /run/capture.pid
        exec tcpdump -Z root -n -i eth0 -s 0 -B 32768 -U -w /run/capture.pcap \\
            udp port {ROCE_PORT} or udp port {DISCARD_PORT} 2> /run/capture.log""")
    node.await_true("grep -qs listening /run/capture.log")
    yield result
    # tcpdump drops what it has not yet read when it is stopped.
    node.run(f"bash -c 'echo {END_MARK} > /dev/udp/{peer.address}/{DISCARD_PORT}'")
    node.await_true(f"grep -q {END_MARK} /run/capture.pcap")
    node.run("kill $(cat /run/capture.pid)")
    job.wait()
    summary = node.run(f"mv /run/capture.pcap {result.path}; cat /run/capture.log")
    if "\n0 packets dropped by kernel" not in summary:
        raise GuestError(f"{node.name}: the capture is incomplete:\n{summary}")
