# SPDX-License-Identifier: GPL-2.0
"""Daemons that run in a guest for the length of one test."""


def start_daemon(node, command, ready):
    """`command` must stay in the foreground; `ready` is a shell condition."""
    pid = node.run(f"{command} >>/run/daemons.log 2>&1 & echo $!").strip()
    node.after_test(f"kill {pid}; while [ -e /proc/{pid}/fd/0 ]; do sleep 0.1; done")
    node.run(f"""until {ready}; do
            [ -e /proc/{pid}/fd/0 ] || {{ cat /run/daemons.log; exit 1; }}
            sleep 0.1
        done""")
    return pid
