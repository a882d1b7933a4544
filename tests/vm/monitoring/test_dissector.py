# SPDX-License-Identifier: GPL-2.0
"""tshark finds on the wire the headers that our trace events say were sent and received."""

import re
from collections import defaultdict, namedtuple
from contextlib import ExitStack

from features import four_configurations
from harness.capture import capture
from harness.server import EXPORT
from inguest import attributes, files, transfers

pytestmark = four_configurations

MSG, NOMSG = 0, 1
TYPES = {"RDMA_MSG": MSG, "RDMA_NOMSG": NOMSG}
FIELDS = ("xid", "version", "flow_control", "msg_type", "reads_count", "writes_count",
          "reply_count", "segment_count", "position", "rdma_handle", "rdma_length", "rdma_offset")
CHUNK_EVENTS = ("chunk_read", "chunk_write", "chunk_reply")
EVENTS = {"xprtrdma": ("marshal", "reply", *CHUNK_EVENTS),
          "svcrdma": ("decode_rqst", "post_send", *CHUNK_EVENTS)}

# A segment is (handle, length, offset). Those of the Read list begin with their position.
Header = namedtuple("Header", "credits type read write reply")


def dissected(packets, sender):
    """The headers that a guest sent, by XID."""
    headers = {}
    for packet in packets.dissect(f"rpcordma.xid && ip.src == {sender.address}",
                                  *(f"rpcordma.{field}" for field in FIELDS)):
        found = {name.removeprefix("rpcordma."): values for name, values in packet.items()}
        assert found["version"] == [1]
        segments = list(zip(found["rdma_handle"], found["rdma_length"], found["rdma_offset"]))
        reads, = found["reads_count"]
        writes = sum(found["segment_count"][:found["writes_count"][0]])
        headers[found["xid"][0]] = Header(
            *found["flow_control"], *found["msg_type"],
            [(position, *segment) for position, segment in zip(found["position"], segments)],
            segments[reads:reads + writes], segments[reads + writes:])
    return headers


class Trace:
    """One module's events."""

    def __init__(self, lines):
        self.events = defaultdict(list)
        for line in lines:
            name, text = re.search(r" (?:xprt|svc)rdma_(\w+): (.*)", line).groups()
            self.events[name].append(dict(word.split("=") for word in text.split()))

    def headers(self, event):
        return {int(fields["xid"], 0): (int(fields["credits"]), TYPES.get(fields.get("type")))
                for fields in self.events[event]}

    def segments(self, kind):
        found = defaultdict(list)
        for fields in self.events[f"chunk_{kind}"]:
            found[int(fields["xid"], 0)].append(tuple(
                int(fields[name], 0) for name in ("position", "handle", "length", "offset")
                if name in fields))
        return found


def fixed_parts(headers):
    return {xid: (header.credits, header.type) for xid, header in headers.items()}


def chunks(headers, kind):
    """The chunks of one kind that are not empty, by XID."""
    return {xid: getattr(header, kind) for xid, header in headers.items()
            if any(length for *_, length, _ in getattr(header, kind))}


def check_client(trace, calls, replies):
    # The NULL call that opens a connection is the transport's own, and is not marshalled.
    greeting = next(iter(calls))
    assert trace.headers("marshal") == {xid: part for xid, part in fixed_parts(calls).items()
                                        if xid != greeting}
    assert trace.headers("reply").items() | {(greeting, fixed_parts(replies)[greeting])} \
        == fixed_parts(replies).items()
    for kind in ("read", "write", "reply"):
        assert trace.segments(kind) == chunks(calls, kind)


def check_server(trace, calls, replies):
    assert trace.headers("decode_rqst") == fixed_parts(calls)
    assert trace.headers("post_send") == {xid: (header.credits, None)
                                          for xid, header in replies.items()}
    assert trace.segments("read") == chunks(calls, "read")
    for kind in ("write", "reply"):
        assert trace.segments(kind) == chunks(replies, kind)


def use_every_kind_of_chunk(cluster):
    names = [f"{index:0200}" for index in range(300)]
    cluster.server.run(files.create_entries, f"{EXPORT}/directory", names)
    client, value = cluster.client, transfers.content(0, 20_000).hex()
    mount = client.mount("4.2")
    assert client.run(transfers.write_and_read_back, f"{mount.path}/data", [(0, 300_001, 0)],
                      True) == []
    assert sorted(client.run(files.list_entries, f"{mount.path}/directory")) == names
    client.run(attributes.store_text, f"{mount.path}/data", "user.large", value)
    assert cluster.server.run(attributes.fetch_text, f"{mount.export}/data", "user.large") == value
    mount.unmount()


def test_tshark_reads_the_headers_that_we_meant(cluster):
    client, server = cluster.client, cluster.server
    with capture(server, client) as packets, ExitStack() as stack:
        lines = {node: stack.enter_context(node.trace(*(f"{node.module}_{event}"
                                                        for event in EVENTS[node.module])))
                 for node in cluster.nodes if node.ours}
        use_every_kind_of_chunk(cluster)
    calls, replies = dissected(packets, client), dissected(packets, server)

    assert calls.keys() == replies.keys()
    positions = {(calls[xid].type, segments[0][0] == 0)
                 for xid, segments in chunks(calls, "read").items()}
    assert positions == {(MSG, False), (NOMSG, True)}
    assert [sum(length for _, length, _ in segments)
            for segments in chunks(replies, "write").values()] == [300_001]
    assert {replies[xid].type for xid in chunks(replies, "reply")} == {NOMSG}
    if client.ours:
        check_client(Trace(lines[client]), calls, replies)
    if server.ours:
        check_server(Trace(lines[server]), calls, replies)
