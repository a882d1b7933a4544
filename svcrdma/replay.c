// SPDX-License-Identifier: GPL-2.0
/*
 * Holds back a resent call while its original is still running.
 *
 * nfsd would drop the duplicate and send the original's reply to the dead
 * connection. Once the original is done, the reply cache answers instead. Two
 * calls that merely share an XID only run one after the other.
 *
 * The client's lock guards its lists of calls.
 */
#include "replay.h"
#include "trace.h"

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
