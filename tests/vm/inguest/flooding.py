# SPDX-License-Identifier: GPL-2.0
"""Fills the reply cache of the guest's own nfsd."""

import random
import socket
import struct

from .strangers import LAST_FRAGMENT, NFS_PORT, NFS_PROGRAM

REMOVE, BATCH = 12, 100


def churn(count):
    """So many REMOVEs with a bad file handle, over TCP. nfsd keeps each refusal."""
    first = random.getrandbits(31)
    with socket.create_connection(("127.0.0.1", NFS_PORT), timeout=60) as connection:
        replies = connection.makefile("rb")
        for start in range(0, count, BATCH):
            xids = range(first + start, first + min(start + BATCH, count))
            connection.sendall(b"".join(
                struct.pack(">7I16xI4xI4s", LAST_FRAGMENT | 56, xid, 0, 2, NFS_PROGRAM, 3, REMOVE,
                            4, 4, b"name") for xid in xids))
            for _ in xids:
                replies.read(int.from_bytes(replies.read(4)) & ~LAST_FRAGMENT)
