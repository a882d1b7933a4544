// SPDX-License-Identifier: GPL-2.0
/*
 * The memory of a call: unmapped, kept for the next, or freed with the connection.
 */
#include "call.h"

struct xprtrdma_call *xprtrdma_call_find(struct xprtrdma_rdma_conn *conn, u32 xid)
{
	struct xprtrdma_pending_entry *entry;

	lockdep_assert_held(&conn->base.lock);
	entry = xprtrdma_pending_find(&conn->base.pending, xid);
	return entry ? container_of(entry, struct xprtrdma_call, entry) : NULL;
}

void xprtrdma_call_unmap(struct xprtrdma_rdma_conn *conn, struct xprtrdma_call *call)
{
	struct xprtrdma_chunk *chunk;

	xprtrdma_for_each_chunk(chunk, call)
		xprtrdma_chunk_unmap(conn, chunk);
}

/* For a call that is unmapped and not in flight. */
void xprtrdma_call_put(struct xprtrdma_rdma_conn *conn, struct xprtrdma_call *call)
{
	struct xprtrdma_chunk *chunk;

	xprtrdma_for_each_chunk(chunk, call)
		rpcrdma_pages_put(&chunk->staged);
	spin_lock(&conn->base.lock);
	if (call->receive)
		xprtrdma_queue_post_receive(conn, call->receive);
	call->receive = NULL;
	call->answer = (struct xprtrdma_answer){};
	list_add(&call->entry.node, &conn->free_calls);
	spin_unlock(&conn->base.lock);
}

/* With no handler and no sender left, the list stands still. */
void xprtrdma_call_unmap_all(struct xprtrdma_rdma_conn *conn)
{
	struct xprtrdma_chunk *chunk;
	struct xprtrdma_call *call;

	list_for_each_entry(call, &conn->base.pending.entries, entry.node) {
		xprtrdma_for_each_chunk(chunk, call)
			conn->base.owner->counters.mrs_recovered += chunk->segments;
		xprtrdma_call_unmap(conn, call);
	}
}

/* Nobody else can find the connection any more. */
void xprtrdma_call_free_all(struct xprtrdma_rdma_conn *conn)
{
	struct xprtrdma_call *call, *next;
	int kind;

	list_splice(&conn->base.pending.entries, &conn->free_calls);
	list_for_each_entry_safe(call, next, &conn->free_calls, entry.node) {
		/* The arrays of earlier uses are still there. */
		for (kind = 0; kind < XPRTRDMA_CHUNKS; kind++)
			rpcrdma_pages_free(&call->chunks[kind].staged);
		kfree(call);
	}
}
