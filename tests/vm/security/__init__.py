# SPDX-License-Identifier: GPL-2.0
"""Kerberos and `secure` exports."""
