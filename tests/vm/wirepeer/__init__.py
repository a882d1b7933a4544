# SPDX-License-Identifier: GPL-2.0
"""Drives tests/peer in a guest, as an NFS client or server that does what a test tells it."""

import pytest

pytest.register_assert_rewrite(*(f"{__name__}.{module}" for module in (
    "files", "fixtures", "nfs3", "nfs4", "reading", "requester", "responder", "rpc", "session",
    "wire", "witness", "xdr")))
