// SPDX-License-Identifier: GPL-2.0
/*
 * On RoCE the client chooses the path MTU from its own port alone. If ours is
 * smaller, full-sized packets vanish, and the queue pair retries for seconds or
 * for ever. So we end such a connection, by name, before it needs one.
 */
#include <linux/ip.h>
#include <linux/netdevice.h>
#include <rdma/ib_pack.h>

#include "mtu.h"

/* Between the IP header and the payload of an RDMA Write's first packet, and after that. */
#define RDMA_HEADER_BYTES	16
#define TRANSPORT_BYTES		(IB_UDP_BYTES + IB_BTH_BYTES + RDMA_HEADER_BYTES + IB_ICRC_BYTES)

static int svcrdma_mtu_note_largest(struct net_device *device, struct netdev_nested_priv *walk)
{
	u32 *largest = walk->data;

	*largest = max(*largest, READ_ONCE(device->mtu));
	return 0;
}

/* An adapter heeds its port's MTU, not that of a VLAN or other device on top. Zero if unknown. */
static u32 svcrdma_mtu_of_port(const struct rdma_dev_addr *address)
{
	u32 mtu = 0;
	struct netdev_nested_priv walk = { .data = &mtu };
	struct net_device *device;

	rcu_read_lock();
	device = dev_get_by_index_rcu(address->net, address->bound_dev_if);
	if (device) {
		svcrdma_mtu_note_largest(device, &walk);
		netdev_walk_all_lower_dev_rcu(device, svcrdma_mtu_note_largest, &walk);
	}
	rcu_read_unlock();
	return mtu;
}

/* Returns zero if a full-sized packet fits. */
static u32 svcrdma_mtu_packet_limit(const struct svcrdma_conn *conn)
{
	u32 headers = TRANSPORT_BYTES +
		      (conn->peer.ss_family == AF_INET ? sizeof(struct iphdr) : IB_GRH_BYTES);
	u32 mtu = svcrdma_mtu_of_port(&conn->cm_id->route.addr.dev_addr);

	if (!rdma_protocol_roce(conn->cm_id->device, conn->cm_id->port_num) || mtu <= headers ||
	    mtu - headers >= conn->identity.mtu)
		return 0;
	return mtu - headers;
}

/* For a connection that is listed already, so that it misses no change. */
void svcrdma_mtu_check(struct svcrdma_conn *conn)
{
	mutex_lock(&svcrdma_conns.lock);
	WRITE_ONCE(conn->packet_limit, svcrdma_mtu_packet_limit(conn));
	mutex_unlock(&svcrdma_conns.lock);
}

/* Packets that no longer fit may be on their way already. */
static void svcrdma_mtu_check_again(struct svcrdma_conn *conn)
{
	u32 before = conn->packet_limit ?: U32_MAX;

	lockdep_assert_held(&svcrdma_conns.lock);
	WRITE_ONCE(conn->packet_limit, svcrdma_mtu_packet_limit(conn));
	if (!svcrdma_mtu_allows(conn, before))
		svcrdma_conn_fault(conn, RPCRDMA_CAUSE(MTU_MISMATCH));
}

static int svcrdma_mtu_on_event(struct notifier_block *watch, unsigned long event, void *data)
{
	struct svcrdma_conn *conn;

	if (event != NETDEV_CHANGEMTU)
		return NOTIFY_DONE;
	mutex_lock(&svcrdma_conns.lock);
	list_for_each_entry(conn, &svcrdma_conns.members, node)
		svcrdma_mtu_check_again(conn);
	mutex_unlock(&svcrdma_conns.lock);
	return NOTIFY_DONE;
}

static struct notifier_block svcrdma_mtu_watch = { .notifier_call = svcrdma_mtu_on_event };

int svcrdma_mtu_start(void)
{
	return register_netdevice_notifier(&svcrdma_mtu_watch);
}

void svcrdma_mtu_stop(void)
{
	unregister_netdevice_notifier(&svcrdma_mtu_watch);
}
