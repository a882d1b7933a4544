// SPDX-License-Identifier: GPL-2.0
/*
 * A call on its connection: sent, answered, abandoned by its task, or overdue.
 */
#include "calls.h"

void xprtrdma_calls_add(struct xprtrdma_conn *conn, struct xprtrdma_pending_entry *call)
{
	u64 now = xprtrdma_now();

	lockdep_assert_held(&conn->lock);
	WARN_ON_ONCE(!conn->established);
	call->is_awaited = !call->is_own;
	if (!conn->pending.count) {
		conn->quiet_since = now;
		conn->waiting_since = now;
	}
	xprtrdma_pending_add(&conn->pending, call, now);
}

/* Its memory is fenced. Its XID is free before its task can send that again. */
void xprtrdma_calls_complete(struct xprtrdma_conn *conn, struct xprtrdma_pending_entry *call,
			     const struct xprtrdma_answer *answer)
{
	bool is_awaited;

	spin_lock(&conn->lock);
	is_awaited = call->is_awaited;
	conn->served += !call->is_own;
	conn->sender_waits = false;
	xprtrdma_pending_remove(&conn->pending, call);
	spin_unlock(&conn->lock);

	if (is_awaited)
		conn->owner->ops->on_reply(conn, call->xid, answer);
	if (call->is_own)
		conn->owner->on_own_reply(conn, answer);
}

/* Leaves the call to finish by itself. Returns false if the server can reach the task's pages. */
bool xprtrdma_calls_abandon(struct xprtrdma_conn *conn, u32 xid)
{
	struct xprtrdma_pending_entry *call;
	bool is_exposed;

	/* One that is no longer found is fenced, and its reply is on its way up. */
	spin_lock(&conn->lock);
	call = xprtrdma_pending_find(&conn->pending, xid);
	is_exposed = call && call->exposes_pages;
	if (call && !is_exposed)
		call->is_awaited = false;
	spin_unlock(&conn->lock);
	return !is_exposed;
}

/* SUNRPC's timer bounds only the calls that a task waits for. */
struct rpcrdma_cause xprtrdma_calls_find_overdue(struct xprtrdma_conn *conn, u64 now)
{
	struct xprtrdma_pending_entry *call;
	struct rpcrdma_cause cause = {};

	spin_lock(&conn->lock);
	list_for_each_entry(call, &conn->pending.entries, node) {
		if (!call->is_awaited && now >= call->sent_at + call->timeout_ms) {
			cause = RPCRDMA_CAUSE(RPC_TIMEOUT, .xid = call->xid);
			break;
		}
	}
	spin_unlock(&conn->lock);
	return cause;
}
