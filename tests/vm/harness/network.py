# SPDX-License-Identifier: GPL-2.0
"""Rails: Ethernet segments made of Unix sockets, on which the guests reach only each other."""

SUBNETS = ("192.0.2", "198.51.100", "203.0.113")
SERVER = 1


def address(host, rail):
    return f"{SUBNETS[rail]}.{host}"


def ipv6_address(host):
    return f"2001:db8::{host}"


def _cable(work, rail, here, there):
    return ["-netdev", f"dgram,id=cable{rail}-{there},"
                       f"local.type=unix,local.path={work}/rail{rail}-{here}-{there},"
                       f"remote.type=unix,remote.path={work}/rail{rail}-{there}-{here}"]


def adapters(work, rails, host, peers, properties=""):
    """QEMU's options for one host's adapters. A host with several peers is their hub."""
    options = []
    for rail in range(rails):
        for peer in peers:
            options += _cable(work, rail, host, peer)
        backend = f"cable{rail}-{peers[0]}"
        if len(peers) > 1:
            backend = f"hub{rail}"
            options += ["-netdev", f"hubport,id={backend},hubid={rail}"]
            # A frame that finds every port busy later overtakes those that wait for a cable.
            options += ["-netdev", f"hubport,id=never-busy{rail},hubid={rail}"]
            for peer in peers:
                options += ["-netdev", f"hubport,id=port{rail}-{peer},hubid={rail},"
                                       f"netdev=cable{rail}-{peer}"]
        # QEMU 7.2 can miss a guest's kick. With event_idx no other would ever follow.
        options += ["-device", f"virtio-net-pci,netdev={backend},romfile=,rx_queue_size=1024,"
                               f"event_idx=off,mac=52:54:00:00:{rail:02x}:{host:02x}{properties}"]
    return options
