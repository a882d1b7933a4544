# SPDX-License-Identifier: GPL-2.0
"""nfsd's netlink interface, the only way to bind an RDMA listener to one address."""

import os
import socket
import struct

NETLINK_GENERIC, GENL_ID_CTRL, CTRL_CMD_GETFAMILY = 16, 16, 3
CTRL_ATTR_FAMILY_ID, CTRL_ATTR_FAMILY_NAME = 1, 2
NLM_F_REQUEST, NLM_F_ACK, NLMSG_ERROR, NLA_F_NESTED = 1, 4, 2, 0x8000
NFSD_CMD_LISTENER_SET, NFSD_A_SERVER_SOCK_ADDR = 6, 1
NFSD_A_SOCK_ADDR, NFSD_A_SOCK_TRANSPORT_NAME = 1, 2
HEADERS = struct.Struct("IHHIIBBxx")


def _attribute(kind, value):
    return struct.pack("HH", 4 + len(value), kind) + value + bytes(-len(value) % 4)


def _request(family, command, attributes):
    with socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, NETLINK_GENERIC) as link:
        link.send(HEADERS.pack(HEADERS.size + len(attributes), family, NLM_F_REQUEST | NLM_F_ACK,
                               0, 0, command, 1) + attributes)
        reply = link.recv(65536)
    kind, status = struct.unpack_from("4xH10xi", reply)
    if kind == NLMSG_ERROR and status:
        raise OSError(-status, os.strerror(-status))
    return reply[HEADERS.size:]


def _nfsd_family():
    rest = _request(GENL_ID_CTRL, CTRL_CMD_GETFAMILY, _attribute(CTRL_ATTR_FAMILY_NAME, b"nfsd\0"))
    while True:
        length, kind, value = struct.unpack_from("HHH", rest)
        if kind == CTRL_ATTR_FAMILY_ID:
            return value
        rest = rest[length + -length % 4:]


def _listener(transport, address, port):
    sockaddr = (struct.pack("H", socket.AF_INET) + struct.pack("!H", port)
                + socket.inet_aton(address) + bytes(8))
    return _attribute(NFSD_A_SERVER_SOCK_ADDR | NLA_F_NESTED,
                      _attribute(NFSD_A_SOCK_ADDR, sockaddr)
                      + _attribute(NFSD_A_SOCK_TRANSPORT_NAME, f"{transport}\0".encode()))


def set_listeners(listeners):
    """Each is [transport, IPv4 address, port]. nfsd must have no threads."""
    _request(_nfsd_family(), NFSD_CMD_LISTENER_SET,
             b"".join(_listener(*listener) for listener in listeners))
