// SPDX-License-Identifier: GPL-2.0
/*
 * The Send and Receive Queues of a connection, and the buffers behind them.
 * Buffers are added as the load demands, and kept until the fence.
 *
 * A failed completion only reports a fault. It frees nothing, so it may be lost
 * or come twice. Counting and posting happen together, under link->lock.
 */
#include "queue.h"
#include "reply.h"
#include "trace.h"

/* Enough to keep writeback going when no more can be allocated. */
#define PREALLOC_SENDS 8

/* The caller holds link->lock. */
static void xprtrdma_queue_note_heard(struct xprtrdma_conn *conn)
{
	conn->heard_at = xprtrdma_now();
	conn->quiet_since = conn->heard_at;
	if (conn->probing)
		xprtrdma_conn_raise(conn, XPRTRDMA_ON_HEARD);
	conn->probing = false;
}

static void xprtrdma_queue_on_receive(struct ib_cq *cq, struct ib_wc *wc)
{
	struct xprtrdma_receive *receive = container_of(wc->wr_cqe, struct xprtrdma_receive,
							message.cqe);
	struct xprtrdma_conn *conn = cq->cq_context;
	bool usable;

	trace_xprtrdma_wc_receive(conn, wc, 0);
	if (wc->status != IB_WC_SUCCESS)
		xprtrdma_conn_fault(conn, rpcrdma_completion_cause(wc, RPCRDMA_OP_RECEIVE, 0));

	spin_lock(&conn->link->lock);
	usable = rpcrdma_receive_complete(&receive->message, &conn->verbs, wc);
	if (usable) {
		xprtrdma_queue_note_heard(conn);
		conn->waiting_since = conn->heard_at;
	}
	spin_unlock(&conn->link->lock);

	if (usable)
		xprtrdma_reply_receive(conn, receive, wc);
}

void xprtrdma_queue_post_receive(struct xprtrdma_conn *conn, struct xprtrdma_receive *receive)
{
	int error;

	if (conn->shut)
		return;
	error = rpcrdma_receive_post(&receive->message, &conn->verbs);
	if (error)
		xprtrdma_conn_fault(conn, RPCRDMA_CAUSE(POST_FAILED, RPCRDMA_OP_RECEIVE,
							.error = error));
}

/* Receives keep the size that we offered, in case the server oversteps a lower one. */
int xprtrdma_queue_add_receive(struct xprtrdma_conn *conn)
{
	struct xprtrdma_receive *receive = kzalloc(sizeof(*receive), XPRTRDMA_GFP);

	if (!receive || rpcrdma_buffer_alloc(&receive->message.buffer, xprtrdma_conn_device(conn),
					     conn->offered.receive_size, DMA_FROM_DEVICE,
					     XPRTRDMA_GFP)) {
		kfree(receive);
		return -ENOMEM;
	}
	receive->message.cqe.done = xprtrdma_queue_on_receive;

	spin_lock(&conn->link->lock);
	list_add(&receive->node, &conn->receives);
	xprtrdma_queue_post_receive(conn, receive);
	spin_unlock(&conn->link->lock);
	return 0;
}

/* Handles any Send Queue completion. Returns true if it is a success, seen for the first time. */
bool xprtrdma_queue_complete(struct xprtrdma_conn *conn, const struct ib_wc *wc,
			     enum rpcrdma_operation operation)
{
	struct xprtrdma_work *work = container_of(wc->wr_cqe, struct xprtrdma_work, cqe);
	struct xprtrdma_send *send, *next;
	bool fresh;

	if (wc->status != IB_WC_SUCCESS) {
		xprtrdma_conn_fault(conn, rpcrdma_completion_cause(wc, operation, work->xid));
		return false;
	}

	spin_lock(&conn->link->lock);
	fresh = rpcrdma_sendq_complete(&conn->sendq, work->serial);
	list_for_each_entry_safe(send, next, &conn->posted_sends, node) {
		if (!rpcrdma_sendq_is_complete(&conn->sendq, send->work.serial))
			break;
		list_move(&send->node, &conn->free_sends);
	}
	spin_unlock(&conn->link->lock);
	xprt_write_space(&conn->link->xprt);
	return fresh;
}

static void xprtrdma_queue_on_send(struct ib_cq *cq, struct ib_wc *wc)
{
	struct xprtrdma_work *work = container_of(wc->wr_cqe, struct xprtrdma_work, cqe);

	trace_xprtrdma_wc_send(cq->cq_context, wc, work->xid);
	xprtrdma_queue_complete(cq->cq_context, wc, RPCRDMA_OP_SEND);
}

static struct xprtrdma_send *xprtrdma_queue_alloc_send(struct xprtrdma_conn *conn)
{
	struct xprtrdma_send *send = kzalloc(sizeof(*send), XPRTRDMA_GFP);

	if (!send || rpcrdma_buffer_alloc(&send->buffer, xprtrdma_conn_device(conn),
					  conn->offered.send_size, DMA_TO_DEVICE, XPRTRDMA_GFP)) {
		kfree(send);
		return NULL;
	}
	send->work.cqe.done = xprtrdma_queue_on_send;
	return send;
}

/*
 * Returns an empty buffer if the Send Queue has room for @requests. That room
 * stays, because whatever is posted without the send mutex has a reservation.
 */
struct xprtrdma_send *xprtrdma_queue_get_send(struct xprtrdma_conn *conn, u32 requests, u32 xid)
{
	struct xprtrdma_link *link = conn->link;
	struct xprtrdma_send *send;

	spin_lock(&link->lock);
	if (rpcrdma_sendq_room(&conn->sendq) < conn->reserved + requests) {
		link->counters.send_queue_waits++;
		xprt_wait_for_buffer_space(&link->xprt);
		spin_unlock(&link->lock);
		return ERR_PTR(-EAGAIN);
	}
	send = list_first_entry_or_null(&conn->free_sends, struct xprtrdma_send, node);
	if (send)
		list_del(&send->node);
	spin_unlock(&link->lock);

	if (!send)
		send = xprtrdma_queue_alloc_send(conn);
	if (!send)
		return ERR_PTR(-ENOBUFS);
	rpcrdma_buffer_claim(&send->buffer, xprtrdma_conn_device(conn), send->cursor.offset);
	send->work.xid = xid;
	send->cursor = (struct rpcrdma_cursor){
		send->buffer.pages, .end = xprtrdma_conn_room(conn).send_size
	};
	return send;
}

void xprtrdma_queue_put_send(struct xprtrdma_conn *conn, struct xprtrdma_send *send)
{
	spin_lock(&conn->link->lock);
	list_add(&send->node, &conn->free_sends);
	spin_unlock(&conn->link->lock);
}

static enum rpcrdma_operation xprtrdma_queue_operation(const struct ib_send_wr *wr)
{
	switch (wr->opcode) {
	case IB_WR_REG_MR:
		return RPCRDMA_OP_REGISTER;
	case IB_WR_LOCAL_INV:
		return RPCRDMA_OP_INVALIDATE;
	case IB_WR_RDMA_WRITE:
		return RPCRDMA_OP_PROBE;
	default:
		return RPCRDMA_OP_SEND;
	}
}

/* If a post fails, part of the chain may be queued. Only the fence settles that. */
static void xprtrdma_queue_post(struct xprtrdma_conn *conn, struct xprtrdma_work *work,
				struct rpcrdma_chain chain, bool signal)
{
	const struct ib_send_wr *refused = chain.first;
	int error;

	if (conn->shut)
		return;
	work->serial = rpcrdma_sendq_post(&conn->sendq, chain.length);
	if (rpcrdma_sendq_signal(&conn->sendq, signal))
		chain.last->send_flags |= IB_SEND_SIGNALED;
	xprtrdma_watchdog_arm(conn);
	error = ib_post_send(conn->verbs.qp, chain.first, &refused);
	if (error)
		xprtrdma_conn_fault(conn, RPCRDMA_CAUSE(POST_FAILED, xprtrdma_queue_operation(refused),
							.error = error, .xid = work->xid));
}

void xprtrdma_queue_post_signalled(struct xprtrdma_conn *conn, struct xprtrdma_work *work,
				   struct rpcrdma_chain chain)
{
	xprtrdma_queue_post(conn, work, chain, true);
}

/* Posts @chain, then @send. Taking the last buffer asks for a completion, to get them back. */
void xprtrdma_queue_post_send(struct xprtrdma_conn *conn, struct xprtrdma_send *send,
			      struct rpcrdma_chain chain)
{
	struct ib_sge sges[RPCRDMA_BUFFER_PAGES];
	struct ib_send_wr wr = { .wr_cqe = &send->work.cqe, .sg_list = sges, .opcode = IB_WR_SEND };

	if (conn->features & RPCRDMA_WANTS_PROOF)
		rpcrdma_put_trailer(&send->cursor, conn->proof, send->work.xid);
	wr.num_sge = rpcrdma_buffer_lend(&send->buffer, conn->verbs.pd, send->cursor.offset, sges);
	rpcrdma_chain_add(&chain, &wr);
	list_add_tail(&send->node, &conn->posted_sends);
	trace_xprtrdma_post_send(conn, send->work.xid, send->cursor.offset, chain.length);
	xprtrdma_queue_post(conn, &send->work, chain, list_empty(&conn->free_sends) ||
			    rpcrdma_verbs_must_signal(&conn->verbs, send->cursor.offset));
}

static void xprtrdma_queue_on_probe(struct ib_cq *cq, struct ib_wc *wc)
{
	struct xprtrdma_conn *conn = cq->cq_context;

	trace_xprtrdma_wc_probe(conn, wc, 0);
	if (!xprtrdma_queue_complete(conn, wc, RPCRDMA_OP_PROBE))
		return;
	spin_lock(&conn->link->lock);
	conn->probe_posted = false;
	xprtrdma_queue_note_heard(conn);
	spin_unlock(&conn->link->lock);
}

void xprtrdma_queue_post_probe(struct xprtrdma_conn *conn)
{
	struct ib_rdma_wr write = rpcrdma_verbs_probe(&conn->probe.cqe);
	struct rpcrdma_chain chain = {};

	rpcrdma_chain_add(&chain, &write.wr);
	if (!conn->probe_posted)
		xprtrdma_queue_post_signalled(conn, &conn->probe, chain);
	conn->probe_posted = true;
}

void xprtrdma_queue_probe(struct xprtrdma_conn *conn)
{
	spin_lock(&conn->link->lock);
	conn->probing = true;
	xprtrdma_queue_post_probe(conn);
	spin_unlock(&conn->link->lock);
}

/* Each call brings the Receive for its own reply; these are the others. */
int xprtrdma_queue_prealloc(struct xprtrdma_conn *conn)
{
	int i;

	conn->probe.cqe.done = xprtrdma_queue_on_probe;
	conn->reserved = RPCRDMA_KEPT_FREE;
	for (i = 0; i < XPRTRDMA_CALLBACK_CREDITS + 1; i++)
		if (xprtrdma_queue_add_receive(conn))
			return -ENOMEM;
	for (i = 0; i < PREALLOC_SENDS; i++) {
		struct xprtrdma_send *send = xprtrdma_queue_alloc_send(conn);

		if (!send)
			return -ENOMEM;
		xprtrdma_queue_put_send(conn, send);
	}
	return 0;
}

void xprtrdma_queue_free_all(struct xprtrdma_conn *conn)
{
	struct xprtrdma_receive *receive, *next_receive;
	struct xprtrdma_send *send, *next_send;

	list_splice(&conn->posted_sends, &conn->free_sends);
	list_for_each_entry_safe(send, next_send, &conn->free_sends, node) {
		rpcrdma_buffer_unmap(&send->buffer, xprtrdma_conn_device(conn));
		rpcrdma_buffer_free(&send->buffer);
		kfree(send);
	}
	list_for_each_entry_safe(receive, next_receive, &conn->receives, node) {
		rpcrdma_buffer_unmap(&receive->message.buffer, xprtrdma_conn_device(conn));
		rpcrdma_buffer_free(&receive->message.buffer);
		kfree(receive);
	}
}
