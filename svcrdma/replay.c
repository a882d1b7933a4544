// SPDX-License-Identifier: GPL-2.0
/*
 * Holds back a resent call while its original is still running.
 *
 * nfsd would drop the duplicate and send the original's reply to the dead
 * connection. Once the original is done, the reply cache answers instead. Two
 * calls that merely share an XID only run one after the other.
 */
#include <linux/sunrpc/addr.h>

#include "replay.h"
#include "trace.h"

/* All connections from one address. */
struct svcrdma_client {
	struct list_head node;
	u32 connections;		/* under svcrdma_clients_lock */
	const struct net *net;
	struct sockaddr_storage address;
	spinlock_t lock;		/* guards both lists */
	struct list_head running;
	struct list_head parked;
};

/* Taken only as connections come and go. */
static DEFINE_SPINLOCK(svcrdma_clients_lock);
static LIST_HEAD(svcrdma_clients);

struct svcrdma_client *svcrdma_client_get(const struct net *net,
					  const struct sockaddr_storage *address)
{
	struct svcrdma_client *client, *fresh = kzalloc(sizeof(*fresh), GFP_KERNEL);

	if (!fresh)
		return NULL;
	fresh->connections = 1;
	fresh->net = net;
	fresh->address = *address;
	spin_lock_init(&fresh->lock);
	INIT_LIST_HEAD(&fresh->running);
	INIT_LIST_HEAD(&fresh->parked);

	spin_lock(&svcrdma_clients_lock);
	list_for_each_entry(client, &svcrdma_clients, node) {
		if (client->net == net && rpc_cmp_addr((struct sockaddr *)&client->address,
						       (const struct sockaddr *)address)) {
			client->connections++;
			spin_unlock(&svcrdma_clients_lock);
			kfree(fresh);
			return client;
		}
	}
	list_add(&fresh->node, &svcrdma_clients);
	spin_unlock(&svcrdma_clients_lock);
	return fresh;
}

void svcrdma_client_put(struct svcrdma_client *client)
{
	spin_lock(&svcrdma_clients_lock);
	if (!--client->connections) {
		list_del(&client->node);
		kfree(client);
	}
	spin_unlock(&svcrdma_clients_lock);
}

static struct svcrdma_call *svcrdma_replay_find(struct list_head *calls, u32 xid)
{
	struct svcrdma_call *call;

	list_for_each_entry(call, calls, node)
		if (call->header.xid == xid)
			return call;
	return NULL;
}

/* Returns false if the call must not run now. It becomes ready again when it may. */
bool svcrdma_replay_begin(struct svcrdma_call *call)
{
	struct svcrdma_client *client = call->conn->client;
	bool duplicate;

	spin_lock(&client->lock);
	duplicate = svcrdma_replay_find(&client->running, call->header.xid);
	if (!duplicate) {
		list_add(&call->node, &client->running);
	} else if (!READ_ONCE(call->conn->closed)) {
		trace_svcrdma_park(call->conn, call->header.xid);
		list_add_tail(&call->node, &client->parked);
	}
	spin_unlock(&client->lock);
	return !duplicate;
}

void svcrdma_replay_end(struct svcrdma_call *call)
{
	struct svcrdma_client *client = call->conn->client;
	struct svcrdma_call *duplicate;

	spin_lock(&client->lock);
	list_del(&call->node);
	while ((duplicate = svcrdma_replay_find(&client->parked, call->header.xid))) {
		list_del(&duplicate->node);
		svcrdma_receive_ready(duplicate);
	}
	spin_unlock(&client->lock);
}

/* Parked calls hold no reference of their own. @conn is closed, so it parks no more. */
void svcrdma_replay_forget(struct svcrdma_conn *conn)
{
	struct svcrdma_client *client = conn->client;
	struct svcrdma_call *call, *next;

	spin_lock(&client->lock);
	list_for_each_entry_safe(call, next, &client->parked, node)
		if (call->conn == conn)
			list_del(&call->node);
	spin_unlock(&client->lock);
}
