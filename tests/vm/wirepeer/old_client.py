# SPDX-License-Identifier: GPL-2.0
"""The scripted client with the manners of Linux before 4.14."""

from . import wire

PAGE = 4096


def pages(length):
    return [min(PAGE, length - start) for start in range(0, length, PAGE)]


class OldClient:
    """It offers a segment for each page, and puts a pad in a segment of its own."""

    def __init__(self, requester):
        self.requester = requester

    def _exchange(self, call, message):
        reply = self.requester.exchange(call, message)
        assert reply.message.kind != wire.MSG or reply.message.reply is None, (
            "RDMA_MSG with a Reply chunk gives such a client EIO")
        return reply.result

    def call_with_long_reply(self, call, room):
        return self._exchange(call, self.requester.inline(
            call, reply=self.requester.sink(*pages(room))))

    def read(self, call, count):
        pad = [-count % 4] if count % 4 else []
        return self._exchange(call, self.requester.inline(
            call, writes=[self.requester.sink(*pages(count), *pad)]))

    def write(self, call, count):
        pad = [-count % 4] if count % 4 else []
        return self._exchange(call, self.requester.chunked(
            call, split=lambda _: [*pages(count), *pad], padded=True))
