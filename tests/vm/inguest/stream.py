# SPDX-License-Identifier: GPL-2.0
"""The scripted server over TCP: a relay to this guest's nfsd that bends one NFSv3 READ's reply."""

import itertools
import os
import select
import socket
import struct

LAST = 1 << 31
READ = struct.pack(">III", 100003, 3, 6)
CALLBACK = struct.pack(">10I", 7, 0, 2, 1 << 30, 1, 1, 0, 0, 0, 0)


def record(data, last=True):
    return struct.pack(">I", last * LAST | len(data)) + data


def _other_xid(reply):
    return bytes([reply[0] ^ 0x80]) + reply[1:]


# What is sent in the reply's place. None closes the connection.
BENDS = {
    "fragments": lambda reply: [record(b"", False), *(record(reply[at:at + 1], False)
                                                      for at in range(9)), record(reply[9:])],
    "unknown-xid": lambda reply: [record(_other_xid(reply)), record(reply)],
    "twice": lambda reply: [record(reply)] * 2,
    "stray-callback": lambda reply: [record(CALLBACK), record(reply)],
    "empty": lambda reply: [record(b"")],
    "unaligned": lambda reply: [record(reply + b"x")],
    "no-direction": lambda reply: [record(reply[:4] + b"\xff" * 4 + reply[8:])],
    "huge": lambda reply: [b"\xff" * 4],
    "endless": lambda reply: [record(bytes(1 << 19), False)] * 40,
    "cut-short": lambda reply: [record(reply)[:1000], None],
}


def _take(sock):
    """Linux sends each message as one fragment."""
    marker = sock.recv(4, socket.MSG_WAITALL)
    if len(marker) < 4:
        raise ConnectionResetError
    return sock.recv(int.from_bytes(marker, "big") & ~LAST, socket.MSG_WAITALL)


def _connect_to_nfsd(address):
    """From a reserved port, as the export is `secure`."""
    for port in itertools.count(600):
        try:
            return socket.create_connection((address, 2049), source_address=(address, port))
        except OSError:
            if port == 1023:
                raise


def relay(flag, address, port, bend):
    """Serves for as long as `flag` exists. Returns whether a reply has been bent."""
    bends = [BENDS[bend]]
    with socket.create_server((address, port)) as listener, _connect_to_nfsd(address) as nfsd:
        sockets = [listener]
        open(flag, "x").close()
        while os.path.exists(flag):
            for sock in select.select(sockets, [], [], 0.1)[0]:
                if sock is listener:
                    sockets.append(listener.accept()[0])
                    continue
                try:
                    call = _take(sock)
                    nfsd.sendall(record(call))
                    reply = _take(nfsd)
                    is_bent = bends and call[12:24] == READ
                    for piece in bends.pop()(reply) if is_bent else [record(reply)]:
                        if piece is None:
                            raise ConnectionResetError
                        sock.sendall(piece)
                except ConnectionError:
                    sockets.remove(sock)
                    sock.close()
    return not bends
