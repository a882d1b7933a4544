# SPDX-License-Identifier: GPL-2.0
"""An MIT Kerberos realm, with its KDC in the server guest."""


from .daemons import start_daemon

DOMAIN = "rdma.test"
REALM = DOMAIN.upper()
STATE = "/run/kerberos"
# An account that every Debian system has.
USER, USER_ID = "daemon", 1


def _configure(cluster, node):
    hosts = "\n".join(f"{each.address} {each.name}.{DOMAIN}" for each in cluster.nodes)
    node.run(f"""modprobe -a rpcsec_gss_krb5 cts
mkdir -p {STATE}/pipefs
rm -f /etc/krb5.conf /etc/krb5.keytab /etc/idmapd.conf
echo '{hosts}' >> /etc/hosts
printf '[General]\\nDomain = {DOMAIN}\\n' > /etc/idmapd.conf
cat > /etc/krb5.conf <<END
[libdefaults]
default_realm = {REALM}
dns_lookup_kdc = false
dns_lookup_realm = false
dns_canonicalize_hostname = false
rdns = false
[realms]
{REALM} = {{
    kdc = {cluster.server.address}
    database_name = {STATE}/principals
    key_stash_file = {STATE}/stash
}}
END""")


def _create_realm(cluster):
    for node in cluster.nodes:
        _configure(cluster, node)
    keytabs = {f"nfs/server.{DOMAIN}": "/etc/krb5.keytab",
               f"nfs/client.{DOMAIN}": f"{STATE}/client.keytab", USER: f"{STATE}/client.keytab"}
    requests = "\n".join(f"addprinc -randkey {principal}\nktadd -k {keytab} {principal}"
                         for principal, keytab in keytabs.items())
    cluster.server.run(f"""kdb5_util create -s -P "$(cat /proc/sys/kernel/random/uuid)"
        echo '{requests}' | kadmin.local
        cp {STATE}/client.keytab {cluster.work}""")
    cluster.client.run(f"cp {cluster.work}/client.keytab /etc/krb5.keytab")


def start(cluster, context_seconds=0):
    """Let the export be mounted with any Kerberos flavour until the test is over.

    The realm is made once per boot. The daemons do not stay, for with rpc.gssd running
    every NFSv4 mount would use Kerberos for its lease.
    """
    server, client = cluster.server, cluster.client
    if not server.run(f"[ ! -e {STATE}/principals ] || echo made"):
        _create_realm(cluster)
    start_daemon(server, "krb5kdc -n", "ss -Hltn sport 88 | grep -q .")
    start_daemon(server, "rpc.svcgssd -f -n", "ls -l /proc/[0-9]*/fd | grep -q rpcsec.init")
    server.export_for_test("sec=sys:krb5:krb5i:krb5p")
    client.run(f"mount -t rpc_pipefs pipefs {STATE}/pipefs")
    client.after_test(f"umount {STATE}/pipefs")
    # If a mount makes its pipes between rpc.gssd's two looks for them, that takes the legacy one,
    # is told of no encryption type, and fails. So no mount may preempt it, or run beside it: all
    # that the agent starts shares one CPU.
    client.run("taskset -p 1 $PPID")
    client.after_test("taskset -p ffffffff $PPID")
    start_daemon(client,
                 f"chrt -f 1 rpc.gssd -f -p {STATE}/pipefs -d {STATE} -t {context_seconds}",
                 "ls -l /proc/[0-9]*/fd | grep -q pipefs/gssd/")


def log_in(client):
    """Get a ticket for USER."""
    cache = f"{STATE}/krb5cc_{USER_ID}"
    client.run(f"kinit -k -c {cache} {USER}; chown {USER} {cache}")
