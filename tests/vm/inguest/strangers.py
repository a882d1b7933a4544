# SPDX-License-Identifier: GPL-2.0
"""Calls to the guest's own nfsd that do not count as secure."""

import socket
import struct

NFS_PORT, NFS_PROGRAM, LAST_FRAGMENT = 2049, 100003, 1 << 31


def call_null():
    """Over TCP, from a port that is not reserved."""
    with socket.create_connection(("127.0.0.1", NFS_PORT), timeout=30) as connection:
        connection.sendall(struct.pack(">7I16x", LAST_FRAGMENT | 40, 1, 0, 2, NFS_PROGRAM, 3, 0))
        assert connection.recv(100), "nfsd closed the connection"
