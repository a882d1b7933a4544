// SPDX-License-Identifier: GPL-2.0
/*
 * Calls that get no reply: when to give their connection up, and from where they may
 * be sent again. A changing call that is lost to a server which keeps no replies is
 * bound to its path, and that path to its source address. One that is lost to our server
 * may take any rail but TCP.
 */
#include <rpcrdma/internals.h>

#include "base/tunables.h"
#include "resend.h"
#include "slot.h"

/* Are any calls in flight on @path, or bound to it? */
bool xprtrdma_resend_is_pending(struct xprtrdma_link *link, struct xprtrdma_path *path)
{
	struct xprtrdma_slot *slot;
	bool is_pending;

	spin_lock(&link->lock);
	is_pending = path->selector.bound.calls;
	list_for_each_entry(slot, &link->sent_slots, node)
		is_pending |= xprtrdma_path_of(slot->conn) == path;
	spin_unlock(&link->lock);
	return is_pending;
}

/*
 * SUNRPC's timer has fired. A call in flight is sent again only on a new connection.
 * The timer counts from when the RPC began, so it can fire on one just sent.
 */
void xprtrdma_resend_on_timeout(struct rpc_xprt *xprt, struct rpc_task *task)
{
	u32 patience = jiffies_to_msecs(task->tk_client->cl_timeout->to_initval) / 2;
	struct xprtrdma_slot *slot = xprtrdma_slot_of(task->tk_rqstp);
	struct rpcrdma_cause cause = RPCRDMA_CAUSE(RPC_TIMEOUT,
						   .xid = be32_to_cpu(slot->rqst->rq_xid));
	struct xprtrdma_link *link = xprtrdma_link_of(xprt);

	spin_lock(&link->lock);
	if (rpcrdma_task_awaits_reply(task)) {
		if (slot->conn && xprtrdma_now() >= slot->sent_at + patience)
			xprtrdma_conn_fault(slot->conn, cause);
		else if (!slot->conn &&
			 task->tk_rqstp->rq_connect_cookie == READ_ONCE(xprt->connect_cookie))
			xprtrdma_path_fault(link->active, cause);
	}
	spin_unlock(&link->lock);
}

/* Another server may drop a resent call, and SUNRPC's timer is too slow for that. */
static u32 xprtrdma_resend_patience(struct xprtrdma_link *link, struct xprtrdma_path *path)
{
	if (path->conn->features & RPCRDMA_HOLDS_DUPLICATES)
		return 0;
	/* A deleted rail gets no other connection, so its calls would wait for good. */
	if (xprtrdma_selector_has_lost_rail(&path->selector) && xprtrdma_resend_needs_source(link, path))
		return 0;
	return xprtrdma_backoff_resend(&path->backoff, xprtrdma_tunable(resend_timeout_ms));
}

/* Over TCP the source port is part of a call's identity, and a whole cluster may share one link. */
static bool xprtrdma_resend_may_be_dropped(const struct xprtrdma_slot *slot)
{
	/* The server has answered this duplicate before. */
	if (slot->pauses)
		return false;
	if (!xprtrdma_conn_is_tcp(slot->conn))
		return slot->record.resent;
	return slot->record.resent && slot->bound_to &&
	       rpc_cmp_addr_port((struct sockaddr *)&slot->bound_to->selector.bound.source,
				 (struct sockaddr *)&slot->conn->source);
}

struct rpcrdma_cause xprtrdma_resend_find_overdue(struct xprtrdma_link *link,
						  struct xprtrdma_path *path)
{
	u32 patience = xprtrdma_resend_patience(link, path);
	struct rpcrdma_cause cause = {};
	struct xprtrdma_slot *slot;
	bool resends_wait = false;

	spin_lock(&link->lock);
	list_for_each_entry(slot, &link->sent_slots, node) {
		if (slot->conn != path->conn || !xprtrdma_resend_may_be_dropped(slot))
			continue;
		/* The oldest comes first. */
		if (patience &&
		    xprtrdma_now() >= max(slot->sent_at, link->resend_answered_at) + patience)
			cause = RPCRDMA_CAUSE(RESEND_IGNORED, .xid = slot->xid);
		resends_wait = true;
		break;
	}
	spin_unlock(&link->lock);
	if (!resends_wait && xprtrdma_conn_traffic(path->conn).served)
		path->backoff.impatience = 0;
	return cause;
}

/* Is a changing call in flight on @path? */
bool xprtrdma_resend_has_changing(struct xprtrdma_link *link, struct xprtrdma_path *path)
{
	struct xprtrdma_slot *slot;
	bool has_changing = false;

	spin_lock(&link->lock);
	list_for_each_entry(slot, &link->sent_slots, node)
		has_changing |= slot->is_changing && xprtrdma_path_of(slot->conn) == path;
	spin_unlock(&link->lock);
	return has_changing;
}

/* Could its calls in flight all be sent again at once over @next, and run only once? */
bool xprtrdma_resend_is_harmless(struct xprtrdma_link *link, struct xprtrdma_path *path,
				 const struct xprtrdma_conn *next)
{
	bool keeps = path->conn->features & next->features & RPCRDMA_KEEPS_REPLIES;
	bool is_harmless = !READ_ONCE(path->selector.bound.calls);
	struct xprtrdma_slot *slot;

	spin_lock(&link->lock);
	list_for_each_entry(slot, &link->sent_slots, node)
		if (slot->conn == path->conn)
			is_harmless &= (!slot->is_changing || (keeps && slot->is_kept)) &&
				       !(slot->is_gpu && xprtrdma_conn_is_tcp(next));
	spin_unlock(&link->lock);
	return is_harmless;
}

/* nfsd's reply cache, which goes by our address, would be all that keeps one from running again. */
static bool xprtrdma_resend_would_bind(struct xprtrdma_link *link, struct xprtrdma_path *path)
{
	return !(path->conn->features & RPCRDMA_KEEPS_REPLIES) &&
	       xprtrdma_resend_has_changing(link, path);
}

/* Would calls have to wait for the source address of @path, if its connection ended now? */
bool xprtrdma_resend_needs_source(struct xprtrdma_link *link, struct xprtrdma_path *path)
{
	return READ_ONCE(path->selector.bound.calls) || xprtrdma_resend_would_bind(link, path);
}

void xprtrdma_resend_bind_all(struct xprtrdma_link *link, struct xprtrdma_path *path)
{
	struct xprtrdma_binding *bound = &path->selector.bound;
	struct xprtrdma_slot *slot;

	if (!xprtrdma_resend_would_bind(link, path))
		return;
	spin_lock(&link->lock);
	list_for_each_entry(slot, &link->sent_slots, node) {
		if (slot->conn != path->conn || !slot->is_changing)
			continue;
		WARN_ON_ONCE(slot->bound_to && slot->bound_to != path);
		WRITE_ONCE(bound->gpu_calls, bound->gpu_calls + (slot->is_gpu && !slot->bound_to));
		WRITE_ONCE(bound->calls, bound->calls + !slot->bound_to);
		bound->source = path->conn->source;
		slot->bound_to = path;
	}
	spin_unlock(&link->lock);
}

/* After the fence. SUNRPC hears only of the active connection's end, so we wake a spare's tasks. */
void xprtrdma_resend_lose_all(struct xprtrdma_link *link, struct xprtrdma_path *path,
			      const struct rpcrdma_cause *cause)
{
	struct xprtrdma_slot *slot, *next;

	xprtrdma_resend_bind_all(link, path);
	spin_lock(&link->xprt.queue_lock);
	spin_lock(&link->lock);
	list_for_each_entry_safe(slot, next, &link->sent_slots, node) {
		if (slot->conn != path->conn)
			continue;
		slot->was_lost_on_rdma |= slot->is_changing &&
					  path->conn->features & RPCRDMA_KEEPS_REPLIES;
		xprtrdma_suspect_lost(&link->quarantine, &slot->record, cause,
				      xprtrdma_tunable(max_backoff_ms), xprtrdma_now());
		xprtrdma_slot_note_ended(link, slot);
		if (path != link->active)
			xprtrdma_slot_resend(slot->rqst);
	}
	spin_unlock(&link->lock);
	spin_unlock(&link->xprt.queue_lock);
}
