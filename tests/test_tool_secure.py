# SPDX-License-Identifier: GPL-2.0
"""What the doctor and the installer say of `secure` exports, before and after the switch."""

import pytest

from harness.host import PROJECT, run

ETAB = "var/lib/nfs/etab"
TRUST = "sys/module/svcrdma/parameters/trust_clients"
STATUS = "proc/net/svcrdma/status"
IN_TREE = {"sys/module/rpcrdma/refcnt": "1\n"}


def exported(path="/home", port="secure", flavours=None, client="*"):
    """A line of etab, which repeats some options for each group of flavours."""
    groups = "".join(f",sec={names},rw,{own_port},root_squash,no_all_squash"
                     for names, own_port in (flavours or {"sys": port}).items())
    return (f"{path}\t{client}(rw,sync,wdelay,hide,nocrossmnt,{port},root_squash,no_all_squash,"
            f"no_subtree_check,secure_locks,acl,no_pnfs,anonuid=65534,anongid=65534{groups})\n")


def serving(trust, *connections):
    return {TRUST: f"{trust}\n", STATUS: "".join(
        f"conn={port} peer={address}:{port} state=OPEN secure={secure}\n"
        for port, (address, secure) in enumerate(connections, 40000))}


@pytest.fixture
def head(tmp_path):
    """A head node with a secure export. Calling it writes files, and gives its root."""
    def write(files=()):
        for name, text in dict(files).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(text.encode())
        return tmp_path

    write({ETAB: exported(), "proc/fs/nfsd/portlist": "rdma 20049\n",
           "sys/class/infiniband/mlx5_0/ports/1/state": "4: ACTIVE\n",
           "sys/class/infiniband/mlx5_0/ports/1/link_layer": "InfiniBand\n",
           "sys/class/infiniband/mlx5_0/device/net/ib0/dev_port": "0\n"})
    return write


@pytest.fixture
def doctor(host_tool, head):
    """The findings, then the notes."""
    def ask(files):
        report = host_tool.json("doctor", "--root", head(files))
        return [{entry["id"]: f"{entry['summary']} {entry['remedy']}" for entry in report[kind]}
                for kind in ("findings", "notes")]
    return ask


@pytest.fixture
def installer(head):
    return lambda files: run(PROJECT / "packaging/say-what-changes", head(files))


def listed(said):
    return [line.strip() for line in said.splitlines() if line.startswith("    /")]


@pytest.mark.parametrize("files, expected", [
    (IN_TREE, ["in-tree-module"]), ({}, []),
    ({STATUS: "conn=1 peer=192.0.2.7:1 state=OPEN\n"}, [])], ids=["in-tree", "none", "0.1.0"])
def test_doctor_says_what_will_change(doctor, files, expected):
    findings, notes = doctor(files)
    assert list(findings) == expected
    for words in ("will refuse", "secure: /home.", "trust_clients=1", "install.md"):
        assert words in notes["secure-exports"]


@pytest.mark.parametrize("table, concerned", [
    (exported(), True),
    (exported(port="insecure"), False),
    (exported(port="insecure") + exported(client="192.0.2.0/24"), True),
    (exported(flavours={"krb5:krb5i:krb5p": "secure"}), False),
    (exported(flavours={"krb5p:sys": "secure"}), True),
    (exported(flavours={"krb5": "secure", "sys": "insecure"}), False),
    (exported(port="insecure", flavours={"sys": "secure", "krb5": "insecure"}), True),
    (exported(flavours={"null": "secure"}), True),
    (exported(client="gss/krb5i"), False),
    (exported(port="insecure").replace("secure_locks", "insecure_locks"), False),
    (exported().replace("secure_locks", "insecure_locks"), True),
    (exported("/insecure,sec=krb5").replace("\n", "\r\n"), True),
    ("", False)], ids=lambda value: "")
def test_only_secure_exports_without_kerberos_count(doctor, installer, table, concerned):
    assert ("secure-exports" in doctor({ETAB: table})[1]) == concerned
    assert bool(installer({})) == concerned
    assert ("insecure-clients" in doctor(serving("N", ("192.0.2.7", "no")))[0]) == concerned


def test_proven_clients_are_no_finding(doctor):
    files = serving("N", ("192.0.2.7", "proven"))
    files[STATUS] += "conn=2 peer=192.0.2.8:1 state=NEW secure=no\n"
    assert doctor(files) == [{}, {}]


def test_insecure_clients_are_named_once_with_the_remedies(doctor):
    findings, notes = doctor(serving("N", ("192.0.2.7", "no"), ("192.0.2.8", "proven"),
                                     ("192.0.2.7", "no"), ("[2001:db8::9]", "no")))
    assert (list(findings), notes) == (["insecure-clients"], {})
    for words in ("insecure: 192.0.2.7, [2001:db8::9]. ", "refuse them: /home. ", "xprtrdma",
                  "'insecure'", "sec=krb5", f"echo Y > /{TRUST}"):
        assert words in findings["insecure-clients"]


def test_long_lists_are_counted(doctor):
    clients = [(f"[2001:db8::{host:x}]", "no") for host in range(2000)]
    table = "".join(exported(f"/{n}{'long' * 200}") for n in range(3))
    finding = doctor({**serving("N", *clients), ETAB: table})[0]["insecure-clients"]
    assert f" and {2000 - finding.count('[')} more. " in finding and " and 2 more. " in finding


@pytest.mark.parametrize("connections, verdict", [
    ([("192.0.2.7", "proven"), ("192.0.2.8", "trusted")], "still need it: 192.0.2.8. "),
    ([("192.0.2.7", "proven")], "Every connection is proven, so it can be turned off."),
    ([], "No connection shows")])
def test_trust_is_warned_of(doctor, connections, verdict):
    findings, notes = doctor(serving("Y", *connections))
    assert (findings, list(notes)) == ({}, ["trust-clients"])
    assert verdict in notes["trust-clients"] and f"echo N > /{TRUST}" in notes["trust-clients"]


def test_table_that_cannot_be_read_is_named(doctor, tmp_path):
    (tmp_path / ETAB).unlink()
    (tmp_path / ETAB).mkdir()
    assert "etab: Is a directory" in doctor(serving("N"))[1]["exports-unread"]


def test_odd_path_stays_text(doctor, installer):
    table = {ETAB: exported("/my\\040files\x1b[2J$(id)%s")}
    assert "/my files\\033[2J$(id)%s." in doctor(table)[1]["secure-exports"]
    assert listed(installer(table)) == ["/my files?[2J$(id)%s"]


def test_status_and_history_show_who_is_secure(host_tool, head):
    root = head({**serving("N", ("192.0.2.7", "proven"), ("192.0.2.8", "no")),
                 "proc/net/svcrdma/history": "time=9.000 event=insecure peer=192.0.2.8:40001\n"})
    lines = host_tool.run("status", "--root", root).stdout.splitlines()
    assert [line.split()[-1] for line in lines] == ["SECURE", "proven", "no"]
    rows = host_tool.json("status", "--root", root)["connections"]
    assert [row["secure"] for row in rows] == ["proven", "no"]
    event, = host_tool.json("history", "--root", root)["events"]
    assert event["message"].startswith("served as insecure: ")
    assert 'state="OPEN"} 2\n' in host_tool.run("metrics", "--root", root).stdout


@pytest.mark.parametrize("exports, paths", [
    ("/a *(rw)\n/b *(rw,insecure)\n/c n1(insecure) n2\n/d\n", ["/a", "/c", "/d"]),
    ("# /a *(rw)\n/b *(insecure) # n2(rw)\n\n/c#1 (rw)", ["/c#1"]),
    ("/a -rw,insecure n1 n2(ro)\n/b -insecure n1(secure)\n/c -insecure\n/d -ro\n", ["/b", "/d"]),
    ("/a \\\n\tn1(insecure) \\\n\tn2(insecure)\n/b n1(insecure) \\\n n2(rw)\n", ["/b"]),
    ("\ufeff/a *(rw)\r\n/b \\\r\n *(insecure)\r\n", ["/a"]),
    ('"/a b" *(insecure)\n"/c #d" *(rw)\n/c\\040#d n1\n', ["/c #d"]),
    ("/a *(sec=krb5:krb5p)\n/b -sec=krb5i n1(rw)\n/c *(sec=krb5,insecure,sec=sys)\n", []),
    ("/a *(sec=sys,sec=krb5,insecure)\n/b -sec=krb5 n1(sec=sys)\n", ["/a", "/b"]),
    ("/a -sec=sys n1(insecure)\n/b -sec=sys,insecure n1(rw)\n", ["/a"])],
    ids="plain comments defaults continued Windows quoted Kerberos mixed inherited".split())
@pytest.mark.parametrize("file", ["etc/exports", "etc/exports.d/site.exports"])
def test_installer_reads_exports_while_nfsd_is_stopped(installer, file, exports, paths):
    assert listed(installer({ETAB: "", file: exports})) == paths


def test_installer_says_what_will_change(installer):
    said = installer({**IN_TREE, "etc/exports": "/home *(rw)\n", "etc/exports.d/old.bak": "/old\n"})
    assert listed(said) == ["/home"]
    assert "will refuse" in said and "trust_clients=1" in said and "install.md" in said
    assert "and 21 more" in installer({"etc/exports": "".join(f"/{n}\n" for n in range(30))})


def test_installer_is_silent_if_nothing_will_change(installer, tmp_path):
    assert installer(serving("N")) == ""
    for name in (TRUST, ETAB):
        (tmp_path / name).unlink()
    assert installer({}) == ""
