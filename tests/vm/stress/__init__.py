# SPDX-License-Identifier: GPL-2.0
"""Crowds, shortages, slow adapters and random faults."""
