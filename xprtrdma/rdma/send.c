// SPDX-License-Identifier: GPL-2.0
/*
 * All that the client sends: greetings, calls, and replies to callbacks.
 */
#include "base/trace.h"
#include "conn/calls.h"
#include "reply.h"
#include "send.h"

/* Enough to keep writeback going when no more can be allocated. */
#define PREALLOC_CALLS 4

/* Registrations are never signalled, so only failures come here. */
static void xprtrdma_send_on_registration(struct ib_cq *cq, struct ib_wc *wc)
{
	struct xprtrdma_work *work = container_of(wc->wr_cqe, struct xprtrdma_work, cqe);
	struct xprtrdma_rdma_conn *conn = xprtrdma_rdma_of_poller(cq->cq_context);

	trace_xprtrdma_wc_fastreg(conn->base.id, wc, work->xid);
	if (wc->status != IB_WC_SUCCESS)
		xprtrdma_queue_complete(conn, wc, RPCRDMA_OP_REGISTER);
}

/* Each call comes with a Receive, so there is always one for its reply (RFC 8166, 3.3.1). */
static struct xprtrdma_call *xprtrdma_send_alloc_call(struct xprtrdma_rdma_conn *conn)
{
	struct xprtrdma_call *call = kzalloc(sizeof(*call), XPRTRDMA_GFP);

	if (!call || xprtrdma_queue_add_receive(conn, xprtrdma_reply_on_receive)) {
		kfree(call);
		return NULL;
	}
	xprtrdma_chunk_init(&call->chunks[XPRTRDMA_READ_CHUNK], DMA_TO_DEVICE);
	xprtrdma_chunk_init(&call->chunks[XPRTRDMA_WRITE_CHUNK], DMA_FROM_DEVICE);
	xprtrdma_chunk_init(&call->chunks[XPRTRDMA_REPLY_CHUNK], DMA_FROM_DEVICE);
	call->registration.cqe.done = xprtrdma_send_on_registration;
	call->invalidation.cqe.done = xprtrdma_reply_on_invalidation;
	return call;
}

static struct xprtrdma_call *xprtrdma_send_get_call(struct xprtrdma_rdma_conn *conn, u32 xid)
{
	struct xprtrdma_call *call;

	spin_lock(&conn->base.lock);
	call = list_first_entry_or_null(&conn->free_calls, struct xprtrdma_call, entry.node);
	if (call)
		list_del(&call->entry.node);
	spin_unlock(&conn->base.lock);

	if (!call)
		call = xprtrdma_send_alloc_call(conn);
	if (!call)
		return NULL;
	call->entry.xid = xid;
	call->registration.xid = xid;
	call->invalidation.xid = xid;
	call->entry.is_own = false;
	call->has_chunks = false;
	call->entry.exposes_pages = false;
	return call;
}

int xprtrdma_send_prealloc(struct xprtrdma_rdma_conn *conn)
{
	int i;

	/* For callbacks, and a stray message. */
	for (i = 0; i < XPRTRDMA_CALLBACK_CREDITS + 1; i++)
		if (xprtrdma_queue_add_receive(conn, xprtrdma_reply_on_receive))
			return -ENOMEM;
	for (i = 0; i < min_t(u32, PREALLOC_CALLS, conn->base.pending.requested); i++) {
		struct xprtrdma_call *call = xprtrdma_send_alloc_call(conn);

		if (!call)
			return -ENOMEM;
		xprtrdma_call_put(conn, call);
	}
	return 0;
}

/* Returns a call with its empty Send, for which there is a credit and room. */
static struct xprtrdma_call *xprtrdma_send_begin(struct xprtrdma_rdma_conn *conn, u32 requests, u32 xid)
{
	struct xprtrdma_send *send = xprtrdma_queue_get_send(conn, requests, true, xid);
	struct xprtrdma_call *call;

	if (IS_ERR(send))
		return ERR_CAST(send);
	call = xprtrdma_send_get_call(conn, xid);
	if (!call) {
		xprtrdma_queue_put_send(conn, send);
		return ERR_PTR(-ENOBUFS);
	}
	call->send = send;
	return call;
}

void xprtrdma_send_post(struct xprtrdma_conn *base, struct xprtrdma_pending_entry *entry)
{
	struct xprtrdma_call *call = container_of(entry, struct xprtrdma_call, entry);
	struct xprtrdma_rdma_conn *conn = xprtrdma_rdma_of(base);
	struct rpcrdma_chain registrations = {};
	struct xprtrdma_chunk *chunk;

	xprtrdma_for_each_chunk(chunk, call)
		xprtrdma_chunk_register(chunk, &registrations, &call->registration.cqe);

	spin_lock(&conn->base.lock);
	xprtrdma_calls_add(base, entry);
	conn->reserved += registrations.length;
	xprtrdma_queue_post_send(conn, call->send, registrations);
	spin_unlock(&conn->base.lock);
	/* Until a waiter that was woken has polled, this call's reply would raise no interrupt. */
	if (READ_ONCE(base->pending.count) > 1)
		rpcrdma_poller_recall(&conn->verbs.poller);
}

/*
 * A connection opens with an RPC NULL, to learn the grant. A resent call could be
 * dropped as a duplicate, and would then have spent the only credit.
 */
int xprtrdma_send_own_call(struct xprtrdma_conn *base, const struct xprtrdma_own_call *own)
{
	struct xprtrdma_rdma_conn *conn = xprtrdma_rdma_of(base);
	struct xprtrdma_call *call = xprtrdma_send_begin(conn, 1, own->xid);

	if (IS_ERR(call))
		return PTR_ERR(call);
	call->entry.is_own = true;
	call->entry.timeout_ms = own->timeout_ms;
	base->has_taken_over |= own->takes_over;
	xprtrdma_marshal_own_call(conn, call->send, own);
	xprtrdma_send_post(base, &call->entry);
	return 0;
}

struct xprtrdma_pending_entry *xprtrdma_send_prepare(struct xprtrdma_conn *base,
						     const struct xprtrdma_request *request)
{
	struct xprtrdma_rdma_conn *conn = xprtrdma_rdma_of(base);
	u32 xid = be32_to_cpu(request->rqst->rq_xid);
	struct xprtrdma_call *call = xprtrdma_send_begin(conn, XPRTRDMA_LARGEST_CALL, xid);
	int error = IS_ERR(call) ? PTR_ERR(call) : xprtrdma_marshal_call(conn, call, request);

	if (!error) {
		call->entry.timeout_ms = request->timeout_ms;
		return &call->entry;
	}
	if (!IS_ERR(call)) {
		xprtrdma_queue_put_send(conn, call->send);
		xprtrdma_call_unmap(conn, call);
		xprtrdma_call_put(conn, call);
	}
	if (error != -EAGAIN) {
		trace_xprtrdma_marshal_failed(conn->base.id, xid, error);
		conn->base.owner->counters.failed_marshals++;
	}
	return ERR_PTR(error);
}

/* With no @reply, or one that is too long, the callback is refused (RFC 8167, 5.3). */
int xprtrdma_send_callback_reply(struct xprtrdma_conn *base, u32 xid, const struct xdr_buf *reply)
{
	struct xprtrdma_rdma_conn *conn = xprtrdma_rdma_of(base);
	struct xprtrdma_send *send = xprtrdma_queue_get_send(conn, 1, false, xid);
	u32 length = RPCRDMA_MIN_HEADER + (reply ? reply->len : 0);

	if (IS_ERR(send))
		return PTR_ERR(send);
	if (reply)
		trace_xprtrdma_cb_reply(conn->base.id, xid, reply->len);
	if (reply && length <= xprtrdma_queue_fit_send(conn, send, length)) {
		rpcrdma_put_plain(&send->cursor, xid, XPRTRDMA_CALLBACK_CREDITS);
		rpcrdma_copy_from_xdr(send->buffer.pages, send->cursor.offset, reply, 0, reply->len);
		send->cursor.offset += reply->len;
	} else {
		rpcrdma_put_error(&send->cursor, xid, RPCRDMA_VERSION, XPRTRDMA_CALLBACK_CREDITS,
				  RPCRDMA_ERR_CHUNK);
	}
	spin_lock(&conn->base.lock);
	xprtrdma_queue_post_send(conn, send, (struct rpcrdma_chain){});
	spin_unlock(&conn->base.lock);
	return 0;
}
