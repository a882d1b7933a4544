# SPDX-License-Identifier: GPL-2.0
"""Drives tests/peer in a guest, as an NFS client or server that does what a test tells it."""

import sys

# The guests, which import `guest`, have no pytest.
if pytest := sys.modules.get("pytest"):
    pytest.register_assert_rewrite(*(f"{__name__}.{module}" for module in (
        "files", "fixtures", "nfs3", "nfs4", "reading", "requester", "responder", "rpc",
        "session", "wire", "witness", "xdr")))
