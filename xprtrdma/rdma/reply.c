// SPDX-License-Identifier: GPL-2.0
/*
 * From a Receive to a completed RPC: check the reply against what its call
 * offered, fence the call's chunks, and only then hand it to the owner.
 *
 * This runs in the connection's completion handler, one message at a time. A reply that
 * takes long is finished by a worker, and so is one that may sleep if a task is polling.
 */
#include <rpcrdma/drain.h>

#include "base/trace.h"
#include "base/workqueues.h"
#include "call.h"
#include "callbacks.h"
#include "conn/calls.h"
#include "credits.h"
#include "reply.h"

enum { NOTHING_TO_INVALIDATE, INVALIDATED_REMOTELY, INVALIDATING_LOCALLY };

static bool xprtrdma_reply_has_xid(const struct xprtrdma_answer *answer, u32 xid)
{
	struct rpcrdma_cursor cursor = { answer->pages, answer->offset,
					 answer->offset + answer->length };

	return rpcrdma_get(&cursor) == xid && rpcrdma_get(&cursor) == RPC_REPLY;
}

static void xprtrdma_reply_count_bad(struct xprtrdma_rdma_conn *conn)
{
	spin_lock(&conn->base.lock);
	conn->base.owner->counters.bad_replies++;
	spin_unlock(&conn->base.lock);
}

static void xprtrdma_reply_reject(struct xprtrdma_rdma_conn *conn, struct rpcrdma_cause cause)
{
	xprtrdma_reply_count_bad(conn);
	xprtrdma_conn_fault(&conn->base, cause);
}

/* The call's keys are all invalid. */
static void xprtrdma_reply_finish(struct xprtrdma_rdma_conn *conn, struct xprtrdma_call *call)
{
	const struct xprtrdma_answer *answer = &call->answer;
	u32 xid = call->entry.xid;

	xprtrdma_call_unmap(conn, call);
	if (!answer->error && !xprtrdma_reply_has_xid(answer, xid)) {
		xprtrdma_reply_reject(conn, RPCRDMA_CAUSE(BAD_REPLY, .xid = xid));
		return;
	}
	if (call->has_chunks && conn->base.owner->ops)
		conn->base.owner->ops->on_unmapped(&conn->base);
	xprtrdma_calls_complete(&conn->base, &call->entry, answer);
	if (READ_ONCE(conn->awaited_xid) == xid) {
		WRITE_ONCE(conn->waiter_is_served, true);
		rpcrdma_poller_wake_waiter(&conn->verbs.poller);
	}
	xprtrdma_call_put(conn, call);
	xprtrdma_conn_note_room(&conn->base);
}

/* The fence cancels this. Calls that are left are still in flight, and so are sent again. */
void xprtrdma_reply_deliver_slow(struct work_struct *work)
{
	struct xprtrdma_rdma_conn *conn = container_of(work, struct xprtrdma_rdma_conn, delivery);
	struct xprtrdma_call *call, *next;
	LIST_HEAD(calls);

	spin_lock(&conn->base.lock);
	list_splice_tail_init(&conn->slow_replies, &calls);
	spin_unlock(&conn->base.lock);
	list_for_each_entry_safe(call, next, &calls, slow_reply) {
		xprtrdma_reply_finish(conn, call);
		cond_resched();
	}
}

/* A long copy would hold up all other handlers on this CPU, and nvidia-fs may sleep. */
static bool xprtrdma_reply_needs_worker(struct xprtrdma_call *call)
{
	struct xprtrdma_chunk *chunk;

	if (call->has_chunks && in_softirq())
		xprtrdma_for_each_chunk(chunk, call)
			if (chunk->segments && chunk->is_gpu)
				return true;
	return call->answer.length > RPCRDMA_MAX_INLINE;
}

static void xprtrdma_reply_fenced(struct xprtrdma_rdma_conn *conn, struct xprtrdma_call *call)
{
	if (!xprtrdma_reply_needs_worker(call)) {
		xprtrdma_reply_finish(conn, call);
		return;
	}
	spin_lock(&conn->base.lock);
	list_add_tail(&call->slow_reply, &conn->slow_replies);
	spin_unlock(&conn->base.lock);
	queue_work(xprtrdma_workqueue, &conn->delivery);
}

void xprtrdma_reply_on_invalidation(struct ib_cq *cq, struct ib_wc *wc)
{
	struct xprtrdma_call *call = container_of(wc->wr_cqe, struct xprtrdma_call,
						  invalidation.cqe);
	struct xprtrdma_rdma_conn *conn = xprtrdma_rdma_of_poller(cq->cq_context);

	trace_xprtrdma_wc_li(conn->base.id, wc, call->invalidation.xid);
	if (xprtrdma_queue_complete(conn, wc, RPCRDMA_OP_INVALIDATE))
		xprtrdma_reply_fenced(conn, call);
}

/* Is @echo a filling of @chunk from its start, without a hole and without excess? */
static bool xprtrdma_reply_echo_fits(const struct rpcrdma_header *header,
				     const struct rpcrdma_chunk *echo,
				     const struct xprtrdma_chunk *chunk)
{
	u64 left = echo->length;
	struct xprtrdma_mr *mr;
	u32 index = 0;

	list_for_each_entry(mr, &chunk->mrs, node) {
		struct rpcrdma_segment offered = xprtrdma_mr_segment(mr), used;

		if (!left)
			break;
		used = rpcrdma_segment(header, echo, index++);
		if (used.handle != offered.handle || used.offset != offered.offset ||
		    used.length != min_t(u64, left, offered.length))
			return false;
		left -= used.length;
	}
	return !left;
}

/* Fills in call->answer, or returns false if the header is no reply to this call. */
static bool xprtrdma_reply_check(struct xprtrdma_call *call, const struct rpcrdma_header *header)
{
	const struct xprtrdma_chunk *reply = &call->chunks[XPRTRDMA_REPLY_CHUNK];
	struct xprtrdma_answer *answer = &call->answer;

	if (header->type == RPCRDMA_ERROR) {
		answer->error = header->error;
		return true;
	}
	if (header->read_count || header->write_count > 1)
		return false;
	if (header->write_count) {
		if (!xprtrdma_reply_echo_fits(header, header->writes,
					      &call->chunks[XPRTRDMA_WRITE_CHUNK]))
			return false;
		answer->placed = header->writes[0].length;
	}

	if (header->type == RPCRDMA_MSG) {
		answer->pages = header->pages;
		answer->offset = header->body;
		answer->length = rpcrdma_inline_length(header);
	} else if (xprtrdma_reply_echo_fits(header, &header->reply, reply)) {
		answer->pages = reply->staged.pages;
		answer->length = header->reply.length;
	}
	return answer->length && !rpcrdma_pad(answer->length) &&
	       (!answer->placed || answer->length <= call->head_room);
}

static bool xprtrdma_reply_owns_key(struct xprtrdma_call *call, u32 rkey)
{
	struct xprtrdma_chunk *chunk;

	xprtrdma_for_each_chunk(chunk, call)
		if (xprtrdma_chunk_note_invalidated(chunk, rkey))
			return true;
	return false;
}

static void xprtrdma_reply_fence(struct xprtrdma_rdma_conn *conn, struct xprtrdma_call *call,
				 const struct rpcrdma_header *header)
{
	struct rpcrdma_chain invalidations = {};
	struct xprtrdma_chunk *chunk;
	u32 segments = 0;

	xprtrdma_for_each_chunk(chunk, call) {
		xprtrdma_chunk_invalidate(chunk, &invalidations, &call->invalidation.cqe);
		segments += chunk->segments;
	}
	trace_xprtrdma_reply(conn->base.id, header, invalidations.length ? INVALIDATING_LOCALLY :
			     segments ? INVALIDATED_REMOTELY : NOTHING_TO_INVALIDATE);
	conn->base.owner->counters.local_invalidations += invalidations.length;
	conn->base.owner->counters.bytes_returned += call->answer.placed;
	if (header->type == RPCRDMA_NOMSG)
		conn->base.owner->counters.bytes_returned += call->answer.length;

	spin_lock(&conn->base.lock);
	/* An error's direction is unknown, so its credits mean nothing (RFC 8167, 4.1). */
	if (header->type != RPCRDMA_ERROR)
		xprtrdma_pending_regrant(&conn->base.pending, header->credits, call->entry.returns);
	conn->reserved -= segments;
	if (invalidations.length)
		xprtrdma_queue_post_signalled(conn, &call->invalidation, invalidations);
	spin_unlock(&conn->base.lock);

	if (!invalidations.length)
		xprtrdma_reply_fenced(conn, call);
}

/* Returns the call that awaits this message, if any, having dealt with all else. */
static struct xprtrdma_call *xprtrdma_reply_match(struct xprtrdma_rdma_conn *conn,
						  const struct rpcrdma_header *header,
						  enum rpcrdma_verdict verdict)
{
	struct xprtrdma_call *call;

	if (verdict != RPCRDMA_RUNT && rpcrdma_is_drain_notice(header)) {
		WRITE_ONCE(conn->base.is_asked_to_leave, true);
		return NULL;
	}
	if (verdict == RPCRDMA_DECODED && header->type == RPCRDMA_DONE &&
	    conn->base.features & RPCRDMA_GRANTS_ON_DEMAND) {
		xprtrdma_credits_take_notice(conn, header);
		return NULL;
	}
	/* Silently discarded (RFC 8166, 4.5 and 4.6). */
	if (verdict == RPCRDMA_RUNT || verdict == RPCRDMA_BAD_VERSION ||
	    header->type == RPCRDMA_MSGP || header->type == RPCRDMA_DONE ||
	    (header->type == RPCRDMA_ERROR && header->error != RPCRDMA_ERR_VERS &&
	     header->error != RPCRDMA_ERR_CHUNK)) {
		xprtrdma_reply_count_bad(conn);
		return NULL;
	}

	/* A call that has its reply can complete at any moment. */
	spin_lock(&conn->base.lock);
	call = xprtrdma_call_find(conn, header->xid);
	if (call && call->receive)
		call = NULL;
	conn->base.owner->counters.bad_xids += !call;
	spin_unlock(&conn->base.lock);
	return call;
}

static void xprtrdma_reply_receive(struct xprtrdma_rdma_conn *conn, struct xprtrdma_receive *receive,
				   const struct ib_wc *wc)
{
	const struct rpcrdma_buffer *buffer = &receive->message.buffer;
	struct rpcrdma_header *header = &conn->header;
	enum rpcrdma_verdict verdict = rpcrdma_decode(header, buffer->pages, buffer->start, wc->byte_len);
	bool is_callback = verdict == RPCRDMA_DECODED && rpcrdma_carries(header, RPC_CALL);
	struct xprtrdma_call *call = is_callback ? NULL : xprtrdma_reply_match(conn, header, verdict);

	if ((wc->wc_flags & IB_WC_WITH_INVALIDATE) &&
	    !(call && xprtrdma_reply_owns_key(call, wc->ex.invalidate_rkey))) {
		xprtrdma_reply_reject(conn, RPCRDMA_CAUSE(BAD_INVALIDATION, .xid = header->xid));
		return;
	}
	if (is_callback) {
		xprtrdma_callbacks_queue(conn, receive, header);
		return;
	}
	if (!call) {
		spin_lock(&conn->base.lock);
		xprtrdma_queue_post_receive(conn, receive);
		spin_unlock(&conn->base.lock);
		return;
	}

	/* Waiting for a better reply would cost an RPC timeout, so a bad one ends the connection. */
	call->receive = receive;
	if (verdict == RPCRDMA_DECODED && xprtrdma_reply_check(call, header))
		xprtrdma_reply_fence(conn, call, header);
	else
		xprtrdma_reply_reject(conn, RPCRDMA_CAUSE(BAD_REPLY, .xid = header->xid));
}

void xprtrdma_reply_on_receive(struct ib_cq *cq, struct ib_wc *wc)
{
	struct xprtrdma_rdma_conn *conn = xprtrdma_rdma_of_poller(cq->cq_context);
	struct xprtrdma_receive *receive = xprtrdma_queue_take_receive(conn, wc);

	if (receive)
		xprtrdma_reply_receive(conn, receive, wc);
}
