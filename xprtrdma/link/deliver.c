// SPDX-License-Identifier: GPL-2.0
/*
 * A reply's way in: from its connection to the RPC that waits for it. A request is
 * pinned only for the copy, never across a wait on the wire.
 */
#include <rpcrdma/internals.h>
#include <rpcrdma/pages.h>

#include "deliver.h"
#include "in_progress.h"
#include "report.h"
#include "slot.h"

/*
 * The payload is in the pages already. SUNRPC only guessed the length of the
 * head, and would shift the payload to make up for the difference.
 */
static u32 xprtrdma_deliver_around_payload(struct rpc_rqst *rqst,
					   const struct xprtrdma_answer *answer)
{
	struct xdr_buf *buf = &rqst->rq_rcv_buf;

	/* The decoder must not move what came inline into pages that only stand for a GPU's. */
	if (xprtrdma_slot_of(rqst)->is_gpu)
		buf->page_len = answer->placed;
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
static u32 xprtrdma_deliver_whole(struct rpc_rqst *rqst, const struct xprtrdma_answer *answer)
{
	const struct xdr_buf *buf = &rqst->rq_rcv_buf;
	u32 room = buf->head[0].iov_len + buf->page_len + buf->tail[0].iov_len;
	u32 length = min(answer->length, room);

	rpcrdma_copy_to_xdr(buf, 0, answer->pages, answer->offset, length);
	return round_down(length, XDR_UNIT);
}

static bool xprtrdma_deliver_is_for_gpu(const struct rpc_rqst *rqst)
{
	return xprtrdma_slot_of(rqst)->is_gpu && rqst->rq_rcv_buf.page_len;
}

/* SUNRPC has read the clock for all of these already. */
static void xprtrdma_deliver_count(struct xprtrdma_link *link, const struct rpc_rqst *rqst, u32 length)
{
	ktime_t wait = rqst->rq_xtime - rqst->rq_task->tk_start;

	lockdep_assert_held(&link->xprt.queue_lock);
	rpcrdma_stats_add_bytes(&link->stats, rqst->rq_snd_buf.len, length);
	rpcrdma_stats_add_time(&link->stats, RPCRDMA_PHASE_WAIT, wait);
	rpcrdma_stats_add_time(&link->stats, RPCRDMA_PHASE_ROUND_TRIP, rqst->rq_rtt);
	rpcrdma_stats_add_time(&link->stats, RPCRDMA_PHASE_TOTAL, wait + rqst->rq_rtt);
}

/* Drops the lock for the copy. */
static void xprtrdma_deliver_message(struct xprtrdma_link *link, struct rpc_rqst *rqst,
				     const struct xprtrdma_answer *answer)
	__must_hold(&link->xprt.queue_lock)
{
	u32 length;

	spin_unlock(&link->xprt.queue_lock);
	if (answer->placed || xprtrdma_deliver_is_for_gpu(rqst))
		length = xprtrdma_deliver_around_payload(rqst, answer);
	else
		length = xprtrdma_deliver_whole(rqst, answer);
	spin_lock(&link->xprt.queue_lock);
	link->bytes_copied_in += answer->length;
	xprtrdma_deliver_count(link, rqst, length);
	xprt_complete_rqst(rqst->rq_task, length);
}

/* With no reply to decode, the task has to go round once more on older kernels. */
static void xprtrdma_deliver_failure(struct rpc_rqst *rqst)
{
	rpcrdma_task_fail(rqst->rq_task, -EIO);
	xprtrdma_slot_resend(rqst);
}

/*
 * ERR_CHUNK may only mean that the reply did not fit, so that call gets a second
 * chance. Otherwise the server's refusal is final (RFC 8166, 4.5).
 */
static void xprtrdma_deliver_error(struct xprtrdma_conn *conn, struct rpc_rqst *rqst, u32 error)
{
	struct xprtrdma_record *record = &xprtrdma_slot_of(rqst)->record;
	struct xprtrdma_link *link = xprtrdma_link_of_conn(conn);

	if (error == RPCRDMA_ERR_CHUNK && !record->force_reply_chunk) {
		spin_lock(&link->lock);
		xprtrdma_suspect_overflowed(&link->quarantine, record, xprtrdma_now());
		spin_unlock(&link->lock);
		xprtrdma_slot_resend(rqst);
		return;
	}
	xprtrdma_report_refusal(conn, rqst, error);
	xprtrdma_deliver_failure(rqst);
}

static void xprtrdma_deliver_answer(struct xprtrdma_conn *conn, struct rpc_rqst *rqst,
				    const struct xprtrdma_answer *answer)
{
	struct xprtrdma_link *link = xprtrdma_link_of_conn(conn);

	if (answer->error) {
		xprtrdma_deliver_error(conn, rqst, answer->error);
	} else if (xprtrdma_deliver_is_for_gpu(rqst) &&
		   answer->length > rqst->rq_rcvsize + XPRTRDMA_REPLY_SLACK) {
		xprtrdma_report_gpu_failure(conn, rqst, -EPROTO);
		xprtrdma_deliver_failure(rqst);
	} else if (!xprtrdma_in_progress_defer(link, rqst, answer)) {
		xprtrdma_deliver_message(link, rqst, answer);
	}
}

/* Replies come roughly in order, so the search is short. The task may have ended meanwhile. */
static void xprtrdma_deliver_end_call(struct xprtrdma_link *link, u32 xid)
{
	bool next_suspect = false;
	struct xprtrdma_slot *slot;

	spin_lock(&link->lock);
	list_for_each_entry(slot, &link->sent_slots, node) {
		if (slot->xid != xid)
			continue;
		if (slot->record.resent) {
			link->resend_answered_at = xprtrdma_now();
			next_suspect = xprtrdma_suspect_answered(&link->quarantine, &slot->record);
		}
		xprtrdma_slot_note_ended(link, slot);
		break;
	}
	spin_unlock(&link->lock);
	if (next_suspect)
		rpc_wake_up(&link->parked);
}

/*
 * The call ends under queue_lock, so that a task which is encoding it again either
 * gets this reply or finds it no longer in flight.
 */
void xprtrdma_deliver_reply(struct xprtrdma_conn *conn, u32 xid,
			    const struct xprtrdma_answer *answer)
{
	struct xprtrdma_link *link = xprtrdma_link_of_conn(conn);
	struct rpc_xprt *xprt = &link->xprt;
	struct rpc_rqst *rqst;

	spin_lock(&xprt->queue_lock);
	rqst = xprt_lookup_rqst(xprt, cpu_to_be32(xid));
	if (rqst) {
		xprt_pin_rqst(rqst);
		xprtrdma_deliver_answer(conn, rqst, answer);
	}
	xprtrdma_deliver_end_call(link, xid);
	if (rqst)
		xprt_unpin_rqst(rqst);
	spin_unlock(&xprt->queue_lock);
}
