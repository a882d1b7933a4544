# SPDX-License-Identifier: GPL-2.0
"""What a cluster is made of."""

from dataclasses import dataclass, fields, replace

from .kernel import KERNELS, OWN, SANITIZED, SERIES

OURS = "ours"
# A pairing names the client's transport, then the server's.
PAIRINGS = ("ours/ours", "ours/in-tree", "in-tree/ours")
BASELINE = "in-tree/in-tree"
PROVIDERS = ("rxe", "siw")


@dataclass(frozen=True, order=True)
class Config:
    kernel: str = SERIES[0]
    cpus: int = 1
    client_mib: int = 1024
    server_mib: int = 1024
    export_mib: int = 2048
    cmdline: str = ""
    provider: str = "rxe"
    rails: int = 2
    netem: bool = True
    clients: int = 1
    # Last, so that sorting brings together the configurations that can share a boot.
    pairing: str = PAIRINGS[0]

    def __post_init__(self):
        for name, choices in (("kernel", KERNELS), ("pairing", (*PAIRINGS, BASELINE)),
                              ("provider", PROVIDERS), ("rails", (1, 2, 3))):
            if getattr(self, name) not in choices:
                raise ValueError(f"{name} is {getattr(self, name)!r}, not one of {choices}")

    @property
    def finds_leaks(self):
        return self.kernel == SANITIZED and "kmemleak=off" not in self.cmdline

    @property
    def resets_queue_pairs(self):
        """Whether Soft-RoCE needs tests/rxereset."""
        return self.kernel == OWN or self.cpus > 1

    def transport(self, side):
        return dict(zip(("client", "server"), self.pairing.split("/")))[side]

    def boots_like(self, other):
        return replace(self, pairing=other.pairing) == other

    def __str__(self):
        unusual = [f"{field.name}={getattr(self, field.name)}" for field in fields(self)
                   if field.name not in ("kernel", "pairing")
                   and getattr(self, field.name) != field.default]
        return ",".join([self.kernel, self.pairing, *unusual])
