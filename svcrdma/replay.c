// SPDX-License-Identifier: GPL-2.0
/*
 * Runs a resent call only if its original never has and never will.
 *
 * While the original runs, the duplicate is held back: nfsd would drop it, or from
 * another address run it too. Afterwards our client is answered from its lineage's
 * cache, and others from nfsd's. Two calls that merely share an XID only run one after
 * the other.
 */
#include <rpcrdma/greeting.h>

#include "lineage.h"
#include "replay.h"
#include "report.h"
#include "trace.h"

void svcrdma_replay_note(struct svcrdma_call *call)
{
	struct svcrdma_lineage *lineage = call->conn->lineage;
	u32 slot = rpcrdma_header_slot(&call->header);
	int status = 0;

	lockdep_assert_held(&call->conn->mutex);
	call->slot = RPCRDMA_NO_SLOT;
	call->is_resent = false;
	/* A reply that leaves its data in Write chunks is not ours to keep. */
	if (!lineage || slot == RPCRDMA_NO_SLOT || call->header.write_count)
		return;
	svcrdma_lineage_make_room();
	mutex_lock(&lineage->cache.lock);
	if (!svcrdma_lineage_has_replaced(lineage, call->conn)) {
		status = svcrdma_cache_assign(&lineage->cache, slot, call->header.xid);
		call->slot = status < 0 ? RPCRDMA_NO_SLOT : slot;
		call->is_resent = status > 0;
	}
	mutex_unlock(&lineage->cache.lock);
	if (status < 0)
		svcrdma_report_unkept(call->conn, status);
}

static struct svcrdma_call *svcrdma_replay_find(struct list_head *calls, u32 xid)
{
	struct svcrdma_call *call;

	list_for_each_entry(call, calls, node)
		if (call->header.xid == xid)
			return call;
	return NULL;
}

/*
 * Returns false if the call must not run now. It becomes ready again if it ever may.
 * Under the lock, an original either is seen to run or sees that it has been replaced.
 */
bool svcrdma_replay_begin(struct svcrdma_call *call)
{
	struct svcrdma_conn *conn = call->conn;
	struct svcrdma_lineage *lineage = svcrdma_conn_lineage(conn);
	struct svcrdma_running *running = lineage ? &lineage->running : &conn->client->running;
	bool may_run = false;

	call->running = running;
	spin_lock(&running->lock);
	if (READ_ONCE(conn->closed) || (lineage && svcrdma_lineage_has_replaced(lineage, conn)))
		goto unlock;
	may_run = !svcrdma_replay_find(&running->calls, call->header.xid);
	if (!may_run)
		trace_svcrdma_park(conn, call->header.xid);
	list_add_tail(&call->node, may_run ? &running->calls : &running->parked);
unlock:
	spin_unlock(&running->lock);
	return may_run;
}

/* Copies the reply that the original has had to @page. Returns its length, or zero. */
u32 svcrdma_replay_copy_reply(struct svcrdma_call *call, void *page)
{
	struct svcrdma_cache *cache = &call->conn->lineage->cache;
	struct kvec reply;

	mutex_lock(&cache->lock);
	reply = svcrdma_cache_find(cache, call->slot, call->header.xid);
	if (reply.iov_len)
		memcpy(page, reply.iov_base, reply.iov_len);
	mutex_unlock(&cache->lock);
	return reply.iov_len;
}

/* Also if the connection is gone: that is when the reply will be asked for. */
void svcrdma_replay_keep(struct svcrdma_call *call, const struct xdr_buf *reply)
{
	struct svcrdma_cache *cache;
	int error;

	if (call->slot == RPCRDMA_NO_SLOT)
		return;
	cache = &call->conn->lineage->cache;
	svcrdma_lineage_make_room();
	mutex_lock(&cache->lock);
	error = svcrdma_cache_store(cache, call->slot, call->header.xid, reply);
	mutex_unlock(&cache->lock);
	if (error)
		svcrdma_report_unkept(call->conn, error);
}

void svcrdma_replay_end(struct svcrdma_call *call)
{
	struct svcrdma_running *running = call->running;
	struct svcrdma_call *duplicate;

	spin_lock(&running->lock);
	list_del(&call->node);
	while ((duplicate = svcrdma_replay_find(&running->parked, call->header.xid))) {
		list_del(&duplicate->node);
		svcrdma_call_ready(duplicate);
	}
	spin_unlock(&running->lock);
}

static void svcrdma_replay_unpark(struct svcrdma_running *running, const struct svcrdma_conn *conn)
{
	struct svcrdma_call *call, *next;

	spin_lock(&running->lock);
	list_for_each_entry_safe(call, next, &running->parked, node)
		if (call->conn == conn)
			list_del(&call->node);
	spin_unlock(&running->lock);
}

/* Parked calls hold no reference of their own. A connection that is closed parks no more. */
void svcrdma_replay_forget(struct svcrdma_conn *conn)
{
	WARN_ON_ONCE(!conn->closed || !conn->shut);
	svcrdma_replay_unpark(&conn->client->running, conn);
	if (conn->lineage)
		svcrdma_replay_unpark(&conn->lineage->running, conn);
}
