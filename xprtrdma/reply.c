// SPDX-License-Identifier: GPL-2.0
/*
 * From a Receive to a completed RPC: check the reply against what its call
 * offered, fence the call's chunks, and only then hand it to SUNRPC.
 *
 * This runs in the connection's completion handler, one message at a time. Only a
 * long reply is finished elsewhere, as the handler holds up all others on its CPU.
 * A request is pinned only for the copy, never across a wait on the wire.
 */
#include "backchannel.h"
#include "call.h"
#include "reply.h"
#include "report.h"
#include "trace.h"

enum { NOTHING_TO_INVALIDATE, INVALIDATED_REMOTELY, INVALIDATING_LOCALLY };

/*
 * The payload is in the pages already. SUNRPC only guessed the length of the
 * head, and would shift the payload to make up for the difference.
 */
static u32 xprtrdma_reply_copy_around_payload(struct rpc_rqst *rqst,
					      const struct xprtrdma_answer *answer)
{
	struct xdr_buf *buf = &rqst->rq_rcv_buf;

	buf->head[0].iov_len = answer->length;
	buf->tail[0].iov_base = buf->head[0].iov_base + answer->length;
	buf->tail[0].iov_len = XDR_UNIT;
	memset(buf->tail[0].iov_base, 0, XDR_UNIT);
	buf->buflen = answer->length + buf->page_len + XDR_UNIT;
	memcpy(&rqst->rq_private_buf, buf, sizeof(*buf));

	rpcrdma_copy_to_xdr(buf, 0, answer->pages, answer->offset, answer->length);
	return answer->length + xdr_align_size(answer->placed);
}

/* As over TCP, what does not fit is cut off, and the decoder says whether it mattered. */
static u32 xprtrdma_reply_copy_whole(struct rpc_rqst *rqst, const struct xprtrdma_answer *answer)
{
	const struct xdr_buf *buf = &rqst->rq_rcv_buf;
	u32 room = buf->head[0].iov_len + buf->page_len + buf->tail[0].iov_len;
	u32 length = min(answer->length, room);

	rpcrdma_copy_to_xdr(buf, 0, answer->pages, answer->offset, length);
	return round_down(length, XDR_UNIT);
}

/* Drops the lock for the copy, and returns with @rqst pinned. */
static void xprtrdma_reply_deliver(struct xprtrdma_conn *conn, struct rpc_rqst *rqst,
				   const struct xprtrdma_answer *answer)
	__must_hold(&rqst->rq_xprt->queue_lock)
{
	struct rpc_xprt *xprt = rqst->rq_xprt;
	u32 length;

	xprt_pin_rqst(rqst);
	spin_unlock(&xprt->queue_lock);
	length = answer->placed ? xprtrdma_reply_copy_around_payload(rqst, answer) :
				  xprtrdma_reply_copy_whole(rqst, answer);
	spin_lock(&xprt->queue_lock);
	conn->link->counters.bytes_copied_in += answer->length;
	xprt_complete_rqst(rqst->rq_task, length);
}

/*
 * ERR_CHUNK may only mean that the reply did not fit, so that call gets a second
 * chance. Otherwise the server's refusal is final (RFC 8166, 4.5).
 */
static void xprtrdma_reply_deliver_error(struct xprtrdma_conn *conn, struct rpc_rqst *rqst,
					 const struct xprtrdma_answer *answer)
{
	struct xprtrdma_record *record = &xprtrdma_slot_of(rqst)->record;

	xprt_pin_rqst(rqst);
	if (answer->error == RPCRDMA_ERR_CHUNK && !record->force_reply_chunk) {
		spin_lock(&conn->link->lock);
		xprtrdma_suspect_overflowed(&conn->link->quarantine, record, xprtrdma_now());
		spin_unlock(&conn->link->lock);
		xprtrdma_slot_resend(rqst);
		return;
	}
	xprtrdma_report_refusal(conn, rqst, answer->error);
	xprtrdma_slot_fail(rqst);
	xprt_complete_rqst(rqst->rq_task, 0);
}

static void xprtrdma_reply_complete(struct xprtrdma_conn *conn, struct xprtrdma_call *call)
{
	struct xprtrdma_link *link = conn->link;
	bool next_suspect = false;

	spin_lock(&link->lock);
	if (call->slot && call->slot->record.resent) {
		conn->resend_answered_at = xprtrdma_now();
		next_suspect = xprtrdma_suspect_answered(&link->quarantine, &call->slot->record);
	}
	conn->served += !call->is_greeting;
	xprtrdma_call_complete(conn, call);
	spin_unlock(&link->lock);
	if (next_suspect)
		rpc_wake_up(&link->parked);
}

static bool xprtrdma_reply_has_xid(const struct xprtrdma_answer *answer, u32 xid)
{
	struct rpcrdma_cursor cursor = { answer->pages, answer->offset,
					 answer->offset + answer->length };

	return rpcrdma_get(&cursor) == xid && rpcrdma_get(&cursor) == RPC_REPLY;
}

static void xprtrdma_reply_count_bad(struct xprtrdma_link *link)
{
	spin_lock(&link->lock);
	link->counters.bad_replies++;
	spin_unlock(&link->lock);
}

static void xprtrdma_reply_reject(struct xprtrdma_conn *conn, struct rpcrdma_cause cause)
{
	xprtrdma_reply_count_bad(conn->link);
	xprtrdma_conn_fault(conn, cause);
}

/*
 * The call's keys are all invalid. It completes under queue_lock, so that a task
 * which is encoding it again either gets this reply or finds it no longer in flight.
 */
static void xprtrdma_reply_finish(struct xprtrdma_conn *conn, struct xprtrdma_call *call)
{
	const struct xprtrdma_answer *answer = &call->answer;
	struct rpc_xprt *xprt = &conn->link->xprt;
	struct rpc_rqst *rqst = NULL;
	u32 xid = call->entry.xid;

	xprtrdma_call_unmap(conn, call);
	if (!answer->error && !xprtrdma_reply_has_xid(answer, xid)) {
		xprtrdma_reply_reject(conn, RPCRDMA_CAUSE(BAD_REPLY, .xid = xid));
		return;
	}
	if (call->is_greeting) {
		WRITE_ONCE(conn->greeted, true);
		xprtrdma_conn_raise(conn, XPRTRDMA_ON_GREETED);
	}

	spin_lock(&xprt->queue_lock);
	if (READ_ONCE(call->slot))
		rqst = xprt_lookup_rqst(xprt, cpu_to_be32(xid));
	if (rqst && answer->error)
		xprtrdma_reply_deliver_error(conn, rqst, answer);
	else if (rqst)
		xprtrdma_reply_deliver(conn, rqst, answer);
	xprtrdma_reply_complete(conn, call);
	if (rqst)
		xprt_unpin_rqst(rqst);
	spin_unlock(&xprt->queue_lock);

	xprtrdma_call_put(conn, call);
	xprt_write_space(xprt);
}

/* The fence cancels this. Calls that are left are still in flight, and so are sent again. */
void xprtrdma_reply_deliver_long(struct work_struct *work)
{
	struct xprtrdma_conn *conn = container_of(work, struct xprtrdma_conn, delivery);
	struct xprtrdma_call *call, *next;
	LIST_HEAD(calls);

	spin_lock(&conn->link->lock);
	list_splice_tail_init(&conn->long_replies, &calls);
	spin_unlock(&conn->link->lock);
	list_for_each_entry_safe(call, next, &calls, long_reply) {
		xprtrdma_reply_finish(conn, call);
		cond_resched();
	}
}

static void xprtrdma_reply_fenced(struct xprtrdma_conn *conn, struct xprtrdma_call *call)
{
	if (call->answer.length <= RPCRDMA_MAX_INLINE) {
		xprtrdma_reply_finish(conn, call);
		return;
	}
	spin_lock(&conn->link->lock);
	list_add_tail(&call->long_reply, &conn->long_replies);
	spin_unlock(&conn->link->lock);
	queue_work(xprtrdma_link_queue, &conn->delivery);
}

void xprtrdma_reply_on_invalidation(struct ib_cq *cq, struct ib_wc *wc)
{
	struct xprtrdma_call *call = container_of(wc->wr_cqe, struct xprtrdma_call,
						  invalidation.cqe);

	trace_xprtrdma_wc_li(cq->cq_context, wc, call->invalidation.xid);
	if (xprtrdma_queue_complete(cq->cq_context, wc, RPCRDMA_OP_INVALIDATE))
		xprtrdma_reply_fenced(cq->cq_context, call);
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
		answer->offset = header->length;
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

static void xprtrdma_reply_fence(struct xprtrdma_conn *conn, struct xprtrdma_call *call,
				 const struct rpcrdma_header *header)
{
	struct xprtrdma_link *link = conn->link;
	struct rpcrdma_chain invalidations = {};
	struct xprtrdma_chunk *chunk;
	u32 segments = 0;

	xprtrdma_for_each_chunk(chunk, call) {
		xprtrdma_chunk_invalidate(chunk, &invalidations, &call->invalidation.cqe);
		segments += chunk->segments;
	}
	trace_xprtrdma_reply(conn, header, invalidations.length ? INVALIDATING_LOCALLY :
			     segments ? INVALIDATED_REMOTELY : NOTHING_TO_INVALIDATE);
	link->counters.local_invalidations += invalidations.length;
	link->counters.bytes_returned += call->answer.placed;
	if (header->type == RPCRDMA_NOMSG)
		link->counters.bytes_returned += call->answer.length;

	spin_lock(&link->lock);
	/* An error's direction is unknown, so its credits mean nothing (RFC 8167, 4.1). */
	if (header->type != RPCRDMA_ERROR)
		xprtrdma_pending_grant(&conn->pending, header->credits);
	conn->reserved -= segments;
	if (invalidations.length)
		xprtrdma_queue_post_signalled(conn, &call->invalidation, invalidations);
	spin_unlock(&link->lock);

	if (!invalidations.length)
		xprtrdma_reply_fenced(conn, call);
}

/* Returns the call that awaits this message, if any, having dealt with all else. */
static struct xprtrdma_call *xprtrdma_reply_match(struct xprtrdma_conn *conn,
						  const struct rpcrdma_header *header,
						  enum rpcrdma_verdict verdict)
{
	struct xprtrdma_link *link = conn->link;
	struct xprtrdma_call *call;

	if (verdict == RPCRDMA_DECODED && rpcrdma_carries(header, RPC_CALL)) {
		xprtrdma_backchannel_receive(conn, header);
		return NULL;
	}
	/* Silently discarded (RFC 8166, 4.5 and 4.6). */
	if (verdict == RPCRDMA_RUNT || verdict == RPCRDMA_BAD_VERSION ||
	    header->type == RPCRDMA_MSGP || header->type == RPCRDMA_DONE ||
	    (header->type == RPCRDMA_ERROR && header->error != RPCRDMA_ERR_VERS &&
	     header->error != RPCRDMA_ERR_CHUNK)) {
		xprtrdma_reply_count_bad(link);
		return NULL;
	}

	/* A call that has its reply can complete at any moment. */
	spin_lock(&link->lock);
	call = xprtrdma_call_find(conn, header->xid);
	if (call && call->answer.receive)
		call = NULL;
	spin_unlock(&link->lock);
	if (call)
		return call;
	spin_lock(&link->xprt.queue_lock);
	link->xprt.stat.bad_xids++;
	spin_unlock(&link->xprt.queue_lock);
	return NULL;
}

void xprtrdma_reply_receive(struct xprtrdma_conn *conn, struct xprtrdma_receive *receive,
			    const struct ib_wc *wc)
{
	struct rpcrdma_header header;
	enum rpcrdma_verdict verdict = rpcrdma_decode(&header, receive->message.buffer.pages,
						      wc->byte_len);
	struct xprtrdma_call *call = xprtrdma_reply_match(conn, &header, verdict);

	if ((wc->wc_flags & IB_WC_WITH_INVALIDATE) &&
	    !(call && xprtrdma_reply_owns_key(call, wc->ex.invalidate_rkey))) {
		xprtrdma_reply_reject(conn, RPCRDMA_CAUSE(BAD_INVALIDATION, .xid = header.xid));
		return;
	}
	if (!call) {
		spin_lock(&conn->link->lock);
		xprtrdma_queue_post_receive(conn, receive);
		spin_unlock(&conn->link->lock);
		return;
	}

	/* Waiting for a better reply would cost an RPC timeout, so a bad one ends the connection. */
	call->answer.receive = receive;
	if (verdict == RPCRDMA_DECODED && xprtrdma_reply_check(call, &header))
		xprtrdma_reply_fence(conn, call, &header);
	else
		xprtrdma_reply_reject(conn, RPCRDMA_CAUSE(BAD_REPLY, .xid = header.xid));
}
