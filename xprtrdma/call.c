// SPDX-License-Identifier: GPL-2.0
/*
 * A call's life on one connection: admitted, posted, and then answered,
 * abandoned, overdue or lost with the connection.
 */
#include <linux/sunrpc/clnt.h>
#include <rpcrdma/features.h>

#include "call.h"
#include "marshal.h"
#include "reply.h"
#include "report.h"
#include "trace.h"
#include "tunables.h"

/* Enough to keep writeback going when no more can be allocated. */
#define PREALLOC_CALLS 4

/* Registrations are never signalled, so only failures come here. */
static void xprtrdma_call_on_registration(struct ib_cq *cq, struct ib_wc *wc)
{
	struct xprtrdma_work *work = container_of(wc->wr_cqe, struct xprtrdma_work, cqe);

	trace_xprtrdma_wc_fastreg(cq->cq_context, wc, work->xid);
	if (wc->status != IB_WC_SUCCESS)
		xprtrdma_queue_complete(cq->cq_context, wc, RPCRDMA_OP_REGISTER);
}

/* Each call comes with a Receive, so there is always one for its reply (RFC 8166, 3.3.1). */
static struct xprtrdma_call *xprtrdma_call_alloc(struct xprtrdma_conn *conn)
{
	struct xprtrdma_call *call = kzalloc(sizeof(*call), XPRTRDMA_GFP);

	if (!call || xprtrdma_queue_add_receive(conn)) {
		kfree(call);
		return NULL;
	}
	xprtrdma_chunk_init(&call->chunks[XPRTRDMA_READ_CHUNK], DMA_TO_DEVICE);
	xprtrdma_chunk_init(&call->chunks[XPRTRDMA_WRITE_CHUNK], DMA_FROM_DEVICE);
	xprtrdma_chunk_init(&call->chunks[XPRTRDMA_REPLY_CHUNK], DMA_FROM_DEVICE);
	call->registration.cqe.done = xprtrdma_call_on_registration;
	call->invalidation.cqe.done = xprtrdma_reply_on_invalidation;
	return call;
}

static struct xprtrdma_call *xprtrdma_call_get(struct xprtrdma_conn *conn, u32 xid)
{
	struct xprtrdma_call *call;

	spin_lock(&conn->link->lock);
	call = list_first_entry_or_null(&conn->free_calls, struct xprtrdma_call, entry.node);
	if (call)
		list_del(&call->entry.node);
	spin_unlock(&conn->link->lock);

	if (!call)
		call = xprtrdma_call_alloc(conn);
	if (!call)
		return NULL;
	call->entry.xid = xid;
	call->registration.xid = xid;
	call->invalidation.xid = xid;
	call->is_greeting = false;
	call->exposes_pages = false;
	return call;
}

void xprtrdma_call_unmap(struct xprtrdma_conn *conn, struct xprtrdma_call *call)
{
	struct xprtrdma_chunk *chunk;

	xprtrdma_for_each_chunk(chunk, call)
		xprtrdma_chunk_unmap(conn, chunk);
}

/* For a call that is unmapped and not in flight. */
void xprtrdma_call_put(struct xprtrdma_conn *conn, struct xprtrdma_call *call)
{
	struct xprtrdma_chunk *chunk;

	xprtrdma_for_each_chunk(chunk, call)
		rpcrdma_pages_put(&chunk->staged);
	spin_lock(&conn->link->lock);
	if (call->answer.receive)
		xprtrdma_queue_post_receive(conn, call->answer.receive);
	call->answer = (struct xprtrdma_answer){};
	list_add(&call->entry.node, &conn->free_calls);
	spin_unlock(&conn->link->lock);
}

int xprtrdma_call_prealloc(struct xprtrdma_conn *conn)
{
	int i;

	for (i = 0; i < min_t(u32, PREALLOC_CALLS, conn->pending.requested); i++) {
		struct xprtrdma_call *call = xprtrdma_call_alloc(conn);

		if (!call)
			return -ENOMEM;
		xprtrdma_call_put(conn, call);
	}
	return 0;
}

struct xprtrdma_call *xprtrdma_call_find(struct xprtrdma_conn *conn, u32 xid)
{
	struct xprtrdma_pending_entry *entry = xprtrdma_pending_find(&conn->pending, xid);

	return entry ? container_of(entry, struct xprtrdma_call, entry) : NULL;
}

static void xprtrdma_call_post(struct xprtrdma_conn *conn, struct xprtrdma_call *call,
			       struct xprtrdma_send *send, struct xprtrdma_slot *slot)
{
	struct xprtrdma_link *link = conn->link;
	struct rpcrdma_chain registrations = {};
	struct xprtrdma_chunk *chunk;
	u64 now = xprtrdma_now();

	xprtrdma_for_each_chunk(chunk, call)
		xprtrdma_chunk_register(chunk, &registrations, &call->registration.cqe);

	spin_lock(&link->lock);
	call->slot = slot;
	if (slot) {
		slot->in_flight = true;
		xprtrdma_suspect_sent(&link->quarantine, &slot->record, now);
	}
	if (!conn->pending.count) {
		conn->quiet_since = now;
		conn->waiting_since = now;
	}
	xprtrdma_pending_add(&conn->pending, &call->entry, now);
	conn->reserved += registrations.length;
	xprtrdma_queue_post_send(conn, send, registrations);
	spin_unlock(&link->lock);
}

/*
 * Opens with an RPC NULL, to learn the grant. A resent call could be dropped as
 * a duplicate, and would then have spent the only credit.
 */
void xprtrdma_call_greet(struct xprtrdma_conn *conn)
{
	struct rpc_xprt *xprt = &conn->link->xprt;
	struct xprtrdma_send *send;
	struct xprtrdma_call *call;
	u32 xid;

	spin_lock(&xprt->reserve_lock);
	xid = be32_to_cpu((__force __be32)xprt->xid++);
	spin_unlock(&xprt->reserve_lock);

	/* A new connection has both preallocated. */
	send = xprtrdma_queue_get_send(conn, 1, xid);
	call = xprtrdma_call_get(conn, xid);
	call->is_greeting = true;
	call->timeout_ms = jiffies_to_msecs(xprt->timeout->to_initval);
	xprtrdma_marshal_greeting(conn, &send->cursor, xid);
	xprtrdma_call_post(conn, call, send, NULL);
}

/* Returns 1 if @rqst is to be sent now, and otherwise what to tell SUNRPC. */
static int xprtrdma_call_admit(struct xprtrdma_conn *conn, struct rpc_rqst *rqst)
{
	struct xprtrdma_slot *slot = xprtrdma_slot_of(rqst);
	u32 limit = xprtrdma_tunable(poison_limit);
	struct xprtrdma_link *link = conn->link;
	u64 now = xprtrdma_now();

	/* An XID is never sent twice on one connection. If it is lost, the timer will tell. */
	slot->park_ms = 0;
	slot->quarantined = false;
	if (READ_ONCE(rqst->rq_reply_bytes_recvd) || slot->in_flight)
		return 0;
	if (limit && slot->record.strikes >= limit && slot->record.solo_failures) {
		xprtrdma_slot_fail(rqst);
		return 0;
	}
	slot->record.force_reply_chunk |= now < link->quarantine.force_reply_until;
	slot->quarantined = xprtrdma_suspect_wait(&link->quarantine, &slot->record, now);
	if (slot->quarantined)
		return 0;
	/* A move waits for our replies to callbacks, which must not queue behind this call. */
	if (conn->leaving.reason && !xprtrdma_conn_has_failed(conn)) {
		slot->park_ms = XPRTRDMA_RETRY_MS;
		return 0;
	}
	if (xprtrdma_conn_has_failed(conn) || !xprtrdma_pending_has_credit(&conn->pending)) {
		xprt_wait_for_buffer_space(&link->xprt);
		return -EAGAIN;
	}
	return 1;
}

/*
 * The call is parked, not refused. An error would leave it at the head of SUNRPC's
 * queue, ahead of the very WRITEs that would free memory.
 */
static int xprtrdma_call_postpone(struct xprtrdma_conn *conn, struct rpc_rqst *rqst, int error)
{
	trace_xprtrdma_marshal_failed(conn, be32_to_cpu(rqst->rq_xid), error);
	conn->link->counters.failed_marshals++;
	if (error != -ENOBUFS)
		xprtrdma_report_unmappable(conn, rqst, error);
	xprtrdma_slot_of(rqst)->park_ms = XPRTRDMA_RETRY_MS;
	return 0;
}

int xprtrdma_call_send(struct xprtrdma_conn *conn, struct rpc_rqst *rqst)
{
	struct xprtrdma_slot *slot = xprtrdma_slot_of(rqst);
	u32 xid = be32_to_cpu(rqst->rq_xid);
	struct xprtrdma_send *send;
	struct xprtrdma_call *call;
	struct xprtrdma_plan plan;
	int status;

	spin_lock(&conn->link->lock);
	status = xprtrdma_call_admit(conn, rqst);
	spin_unlock(&conn->link->lock);
	if (status <= 0)
		return status;

	plan = xprtrdma_marshal_plan(conn, rqst);
	send = xprtrdma_queue_get_send(conn, XPRTRDMA_LARGEST_CALL, xid);
	if (IS_ERR(send))
		return PTR_ERR(send);
	call = xprtrdma_call_get(conn, xid);
	status = call ? xprtrdma_marshal_call(conn, call, rqst, &plan, &send->cursor) : -ENOBUFS;
	if (status)
		goto undo;

	if (conn->link->session.is_unbound && xprtrdma_session_is_bound_by(rqst->rq_task))
		WRITE_ONCE(conn->link->session.is_unbound, false);
	if (slot->record.solo_failures)
		xprtrdma_report_poison(conn, rqst);
	call->timeout_ms = jiffies_to_msecs(max(rqst->rq_task->tk_client->cl_timeout->to_initval,
						conn->link->xprt.timeout->to_initval));
	rqst->rq_xtime = ktime_get();
	rqst->rq_xmit_bytes_sent += rqst->rq_snd_buf.len;
	xprtrdma_call_post(conn, call, send, slot);
	return 0;

undo:
	if (call) {
		xprtrdma_call_unmap(conn, call);
		xprtrdma_call_put(conn, call);
	}
	xprtrdma_queue_put_send(conn, send);
	return xprtrdma_call_postpone(conn, rqst, status);
}

static void xprtrdma_call_disown(struct xprtrdma_conn *conn, struct xprtrdma_call *call)
{
	if (!call->slot)
		return;
	WRITE_ONCE(call->slot->in_flight, false);
	call->slot = NULL;
	if (call->exposes_pages && wq_has_sleeper(&conn->link->fenced))
		wake_up_all(&conn->link->fenced);
}

/* Ends the flight of an unmapped call: frees its credit, and lets its task end. */
void xprtrdma_call_complete(struct xprtrdma_conn *conn, struct xprtrdma_call *call)
{
	xprtrdma_pending_remove(&conn->pending, &call->entry);
	xprtrdma_call_disown(conn, call);
	xprtrdma_conn_leave_if_quiet(conn);
}

/* Leaves the call to finish by itself. Returns false if the server can reach the task's pages. */
bool xprtrdma_call_abandon(struct xprtrdma_conn *conn, struct rpc_rqst *rqst)
{
	struct xprtrdma_call *call = xprtrdma_call_find(conn, be32_to_cpu(rqst->rq_xid));

	if (call->exposes_pages)
		return false;
	xprtrdma_call_disown(conn, call);
	return true;
}

/* For the worker: the waits that SUNRPC's timer does not bound, or not tightly enough. */
struct rpcrdma_cause xprtrdma_call_find_overdue(struct xprtrdma_conn *conn, u64 now)
{
	struct xprtrdma_backoff *backoff = &conn->link->backoff;
	u32 patience = conn->features & RPCRDMA_HOLDS_DUPLICATES ? 0 :
		       xprtrdma_backoff_resend(backoff, xprtrdma_tunable(resend_timeout_ms));
	struct xprtrdma_call *call;
	bool resends_wait = false;

	list_for_each_entry(call, &conn->pending.entries, entry.node) {
		if (!call->slot && now >= call->entry.sent_at + call->timeout_ms)
			return RPCRDMA_CAUSE(RPC_TIMEOUT, .xid = call->entry.xid);
		if (!call->slot || !call->slot->record.resent)
			continue;
		if (patience &&
		    now >= max(call->entry.sent_at, conn->resend_answered_at) + patience)
			return RPCRDMA_CAUSE(RESEND_IGNORED, .xid = call->entry.xid);
		resends_wait = true;
	}
	if (!resends_wait && conn->served)
		backoff->impatience = 0;
	return RPCRDMA_CAUSE(NONE);
}

/*
 * SUNRPC's timer has fired. A call can be sent again only on a new connection.
 * The timer counts from when the RPC began, so it can fire on one just sent.
 */
void xprtrdma_call_timed_out(struct rpc_xprt *xprt, struct rpc_task *task)
{
	u32 patience = jiffies_to_msecs(task->tk_client->cl_timeout->to_initval) / 2;
	struct xprtrdma_link *link = xprtrdma_link_of(xprt);
	u32 xid = be32_to_cpu(task->tk_rqstp->rq_xid);
	struct xprtrdma_call *call;

	spin_lock(&link->lock);
	if (link->conn && test_bit(RPC_TASK_NEED_RECV, &task->tk_runstate) &&
	    task->tk_rqstp->rq_connect_cookie == READ_ONCE(xprt->connect_cookie)) {
		call = xprtrdma_call_find(link->conn, xid);
		if (!call || xprtrdma_now() >= call->entry.sent_at + patience)
			xprtrdma_conn_fault(link->conn, RPCRDMA_CAUSE(RPC_TIMEOUT, .xid = xid));
	}
	spin_unlock(&link->lock);
}

/* nfsd's reply cache, which goes by our address, would be all that keeps it from running again. */
static bool xprtrdma_call_would_bind(const struct xprtrdma_conn *conn,
				     const struct xprtrdma_call *call)
{
	return call->slot && call->slot->is_changing && !(conn->features & RPCRDMA_KEEPS_REPLIES);
}

bool xprtrdma_call_any_would_bind(struct xprtrdma_conn *conn)
{
	struct xprtrdma_call *call;
	bool would_bind = false;

	spin_lock(&conn->link->lock);
	list_for_each_entry(call, &conn->pending.entries, entry.node)
		would_bind |= xprtrdma_call_would_bind(conn, call);
	spin_unlock(&conn->link->lock);
	return would_bind;
}

static void xprtrdma_call_bind(struct xprtrdma_conn *conn, struct xprtrdma_slot *slot)
{
	struct xprtrdma_link *link = conn->link;

	WRITE_ONCE(link->bound_calls, link->bound_calls + !slot->is_bound);
	slot->is_bound = true;
	link->bound_to = conn->cm_id->route.addr.src_addr;
	rpc_set_port((struct sockaddr *)&link->bound_to, 0);
}

static void xprtrdma_call_lose(struct xprtrdma_conn *conn, struct xprtrdma_call *call,
			       const struct rpcrdma_cause *cause)
{
	struct xprtrdma_link *link = conn->link;
	struct xprtrdma_chunk *chunk;

	xprtrdma_for_each_chunk(chunk, call)
		link->counters.mrs_recovered += chunk->segments;
	xprtrdma_call_unmap(conn, call);

	spin_lock(&link->lock);
	if (xprtrdma_call_would_bind(conn, call))
		xprtrdma_call_bind(conn, call->slot);
	if (call->slot)
		xprtrdma_suspect_lost(&link->quarantine, &call->slot->record, cause,
				      xprtrdma_tunable(max_backoff_ms), xprtrdma_now());
	xprtrdma_call_complete(conn, call);
	spin_unlock(&link->lock);
	xprtrdma_call_put(conn, call);
}

/* The queue pair is gone, so only the worker still changes the lists. */
void xprtrdma_call_free_all(struct xprtrdma_conn *conn)
{
	struct rpcrdma_cause cause = xprtrdma_conn_cause(conn);
	struct xprtrdma_call *call, *next;
	struct xprtrdma_chunk *chunk;

	list_for_each_entry_safe(call, next, &conn->pending.entries, entry.node)
		xprtrdma_call_lose(conn, call, &cause);
	list_for_each_entry_safe(call, next, &conn->free_calls, entry.node) {
		xprtrdma_for_each_chunk(chunk, call)
			rpcrdma_pages_free(&chunk->staged);
		kfree(call);
	}
}
