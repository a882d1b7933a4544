// SPDX-License-Identifier: GPL-2.0
/*
 * The Send and Receive Queues of a connection, and the buffers behind them.
 * Buffers are added as the load demands, and kept until the fence.
 *
 * A failed completion only reports a fault. It frees nothing, so it may be lost
 * or come twice. Counting and posting happen together, under conn->base.lock.
 */
#include <rpcrdma/credits.h>

#include "base/trace.h"
#include "base/workqueues.h"
#include "queue.h"

/* Each starts with a page. With these no Send is signalled early, and writeback needs no more. */
#define PREALLOC_SENDS RPCRDMA_SIGNAL_INTERVAL

/* Handles any Receive Queue completion. Returns NULL unless it has brought a message. */
struct xprtrdma_receive *xprtrdma_queue_take_receive(struct xprtrdma_rdma_conn *conn,
						     const struct ib_wc *wc)
{
	struct xprtrdma_receive *receive = container_of(wc->wr_cqe, struct xprtrdma_receive,
							message.cqe);
	bool usable;

	trace_xprtrdma_wc_receive(conn->base.id, wc, 0);
	if (wc->status != IB_WC_SUCCESS)
		xprtrdma_conn_fault(&conn->base, rpcrdma_completion_cause(wc, RPCRDMA_OP_RECEIVE, 0));

	spin_lock(&conn->base.lock);
	usable = rpcrdma_receive_complete(&receive->message, &conn->verbs, wc);
	if (usable) {
		xprtrdma_conn_note_heard(&conn->base);
		conn->base.waiting_since = conn->base.heard_at;
	}
	spin_unlock(&conn->base.lock);
	return usable ? receive : NULL;
}

void xprtrdma_queue_post_receive(struct xprtrdma_rdma_conn *conn, struct xprtrdma_receive *receive)
{
	int error;

	lockdep_assert_held(&conn->base.lock);
	if (conn->base.shut)
		return;
	error = rpcrdma_receive_post(&receive->message, &conn->verbs);
	if (error)
		xprtrdma_conn_fault(&conn->base, RPCRDMA_CAUSE(POST_FAILED, RPCRDMA_OP_RECEIVE,
							.error = error));
}

/* Receives keep the size that we offered, in case the server oversteps a lower one. */
int xprtrdma_queue_add_receive(struct xprtrdma_rdma_conn *conn,
			       void (*on_receive)(struct ib_cq *, struct ib_wc *))
{
	struct xprtrdma_receive *receive = kzalloc(sizeof(*receive), XPRTRDMA_GFP);

	if (!receive || rpcrdma_receive_alloc(&receive->message, &conn->verbs,
					      conn->offered.receive_size, XPRTRDMA_GFP)) {
		kfree(receive);
		return -ENOMEM;
	}
	receive->message.cqe.done = on_receive;

	spin_lock(&conn->base.lock);
	list_add(&receive->node, &conn->receives);
	xprtrdma_queue_post_receive(conn, receive);
	spin_unlock(&conn->base.lock);
	return 0;
}

/* Handles any Send Queue completion. Returns true if it is a success, seen for the first time. */
bool xprtrdma_queue_complete(struct xprtrdma_rdma_conn *conn, const struct ib_wc *wc,
			     enum rpcrdma_operation operation)
{
	struct xprtrdma_work *work = container_of(wc->wr_cqe, struct xprtrdma_work, cqe);
	struct xprtrdma_send *send, *next;
	ktime_t timed_since = 0;
	bool fresh;

	if (wc->status != IB_WC_SUCCESS) {
		xprtrdma_conn_fault(&conn->base, rpcrdma_completion_cause(wc, operation, work->xid));
		return false;
	}

	spin_lock(&conn->base.lock);
	fresh = rpcrdma_sendq_complete(&conn->sendq, work->serial);
	list_for_each_entry_safe(send, next, &conn->posted_sends, node) {
		if (!rpcrdma_sendq_is_complete(&conn->sendq, send->work.serial))
			break;
		list_move(&send->node, &conn->free_sends);
	}
	if (rpcrdma_sendq_is_complete(&conn->sendq, conn->timed))
		swap(timed_since, conn->timed_since);
	conn->base.sender_waits = false;
	spin_unlock(&conn->base.lock);
	if (timed_since && conn->base.owner->ops)
		conn->base.owner->ops->on_path_time(&conn->base, ktime_get() - timed_since);
	xprtrdma_conn_note_room(&conn->base);
	return fresh;
}

static void xprtrdma_queue_on_send(struct ib_cq *cq, struct ib_wc *wc)
{
	struct xprtrdma_work *work = container_of(wc->wr_cqe, struct xprtrdma_work, cqe);
	struct xprtrdma_rdma_conn *conn = xprtrdma_rdma_of_poller(cq->cq_context);

	trace_xprtrdma_wc_send(conn->base.id, wc, work->xid);
	xprtrdma_queue_complete(conn, wc, RPCRDMA_OP_SEND);
}

static struct xprtrdma_send *xprtrdma_queue_alloc_send(struct xprtrdma_rdma_conn *conn)
{
	struct xprtrdma_send *send = kzalloc(sizeof(*send), XPRTRDMA_GFP);

	if (!send)
		return NULL;
	rpcrdma_buffer_init(&send->buffer, conn->offered.send_size, DMA_TO_DEVICE);
	if (rpcrdma_buffer_grow(&send->buffer, &conn->verbs, 1, XPRTRDMA_GFP)) {
		rpcrdma_buffer_free(&send->buffer);
		kfree(send);
		return NULL;
	}
	send->work.cqe.done = xprtrdma_queue_on_send;
	return send;
}

static bool xprtrdma_queue_has_room(struct xprtrdma_rdma_conn *conn, u32 requests, bool needs_credit)
{
	lockdep_assert_held(&conn->base.lock);
	if (needs_credit &&
	    (xprtrdma_conn_has_failed(&conn->base) || !xprtrdma_pending_has_credit(&conn->base.pending)))
		return false;
	if (rpcrdma_sendq_room(&conn->sendq) >= conn->reserved + requests)
		return true;
	conn->base.owner->counters.send_queue_waits++;
	return false;
}

/* What a message in @send can take at present, less our server's trailer. */
static u32 xprtrdma_queue_send_room(struct xprtrdma_rdma_conn *conn, const struct xprtrdma_send *send)
{
	u32 room = xprtrdma_conn_room(&conn->base).send_size, agreed = conn->base.agreed.send_size;

	return room - (agreed - min(agreed, rpcrdma_buffer_capacity(&send->buffer)));
}

static void xprtrdma_queue_empty_send(struct xprtrdma_rdma_conn *conn, struct xprtrdma_send *send,
				      u32 xid)
{
	if (send->cursor.offset)
		rpcrdma_buffer_claim(&send->buffer, xprtrdma_rdma_device(conn),
				     xprtrdma_send_length(send));
	send->work.xid = xid;
	send->cursor = rpcrdma_buffer_cursor(&send->buffer, xprtrdma_queue_send_room(conn, send));
}

struct xprtrdma_send *xprtrdma_queue_take_send(struct xprtrdma_rdma_conn *conn, u32 xid)
{
	struct xprtrdma_send *send = list_first_entry(&conn->free_sends, struct xprtrdma_send, node);

	lockdep_assert_held(&conn->base.lock);
	list_del(&send->node);
	xprtrdma_queue_empty_send(conn, send, xid);
	return send;
}

/*
 * Returns an empty buffer if the Send Queue has room for @requests. That room
 * stays, because whatever others post has a reservation or leaves it free.
 */
struct xprtrdma_send *xprtrdma_queue_get_send(struct xprtrdma_rdma_conn *conn, u32 requests,
					      bool needs_credit, u32 xid)
{
	const struct xprtrdma_pending *pending = &conn->base.pending;
	struct xprtrdma_send *send;
	u32 credits;

	spin_lock(&conn->base.lock);
	if (!xprtrdma_queue_has_room(conn, requests, needs_credit)) {
		xprtrdma_conn_note_full(&conn->base);
		spin_unlock(&conn->base.lock);
		return ERR_PTR(-EAGAIN);
	}
	credits = conn->base.features & RPCRDMA_GRANTS_ON_DEMAND ?
		  xprtrdma_pending_demand(pending, RPCRDMA_LEAST_CREDITS) : pending->requested;
	send = list_first_entry_or_null(&conn->free_sends, struct xprtrdma_send, node);
	if (send)
		list_del(&send->node);
	spin_unlock(&conn->base.lock);

	if (!send)
		send = xprtrdma_queue_alloc_send(conn);
	if (!send)
		return ERR_PTR(-ENOBUFS);
	xprtrdma_queue_empty_send(conn, send, xid);
	send->credits = credits;
	return send;
}

/* Grows an empty buffer for @length bytes, as far as the threshold and memory allow. Returns its room. */
u32 xprtrdma_queue_fit_send(struct xprtrdma_rdma_conn *conn, struct xprtrdma_send *send, u32 length)
{
	if (length > send->cursor.end - send->cursor.offset) {
		rpcrdma_buffer_grow(&send->buffer, &conn->verbs,
				    min(length + RPCRDMA_TRAILER_SIZE, conn->base.agreed.send_size),
				    XPRTRDMA_GFP);
		send->cursor = rpcrdma_buffer_cursor(&send->buffer,
						     xprtrdma_queue_send_room(conn, send));
	}
	return send->cursor.end - send->cursor.offset;
}

void xprtrdma_queue_put_send(struct xprtrdma_rdma_conn *conn, struct xprtrdma_send *send)
{
	spin_lock(&conn->base.lock);
	list_add(&send->node, &conn->free_sends);
	spin_unlock(&conn->base.lock);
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

void xprtrdma_queue_watch_later(struct xprtrdma_rdma_conn *conn)
{
	queue_delayed_work(xprtrdma_workqueue, &conn->watchdog.work, RPCRDMA_STALL_TICK_JIFFIES);
}

static void xprtrdma_queue_arm_watchdog(struct xprtrdma_rdma_conn *conn)
{
	struct xprtrdma_watchdog *watchdog = &conn->watchdog;

	if (watchdog->armed || !rpcrdma_ping_is_possible(conn->cm_id))
		return;
	watchdog->armed = true;
	watchdog->stall = (struct rpcrdma_stall){ conn->sendq.completed };
	xprtrdma_queue_watch_later(conn);
}

/*
 * A probe or a signalled Send completes when the peer's adapter has it, whatever nfsd is
 * doing. That is the path's own round trip. iWARP completes them before they have left.
 */
static void xprtrdma_queue_time(struct xprtrdma_rdma_conn *conn, const struct ib_send_wr *signalled)
{
	if (conn->timed_since || conn->base.is_iwarp || signalled->opcode == IB_WR_LOCAL_INV)
		return;
	conn->timed = conn->sendq.posted;
	conn->timed_since = ktime_get();
}

/* If a post fails, part of the chain may be queued. Only the fence settles that. */
static void xprtrdma_queue_post(struct xprtrdma_rdma_conn *conn, struct xprtrdma_work *work,
				struct rpcrdma_chain chain, bool signal)
{
	const struct ib_send_wr *refused = chain.first;
	int error;

	lockdep_assert_held(&conn->base.lock);
	if (conn->base.shut)
		return;
	WARN_ON_ONCE(rpcrdma_sendq_room(&conn->sendq) < chain.length);
	work->serial = rpcrdma_sendq_post(&conn->sendq, chain.length);
	if (rpcrdma_sendq_signal(&conn->sendq, signal)) {
		chain.last->send_flags |= IB_SEND_SIGNALED;
		xprtrdma_queue_time(conn, chain.last);
	}
	xprtrdma_queue_arm_watchdog(conn);
	error = ib_post_send(conn->verbs.qp, chain.first, &refused);
	if (error)
		xprtrdma_conn_fault(&conn->base, RPCRDMA_CAUSE(POST_FAILED, xprtrdma_queue_operation(refused),
							.error = error, .xid = work->xid));
}

void xprtrdma_queue_post_signalled(struct xprtrdma_rdma_conn *conn, struct xprtrdma_work *work,
				   struct rpcrdma_chain chain)
{
	xprtrdma_queue_post(conn, work, chain, true);
}

/* Ends the message, and gives its buffer to the device until a completion covers it. */
static struct ib_send_wr xprtrdma_queue_seal(struct xprtrdma_rdma_conn *conn,
					     struct xprtrdma_send *send)
{
	if (conn->base.features & RPCRDMA_WANTS_PROOF)
		rpcrdma_put_trailer(&send->cursor, conn->proof, send->work.xid);
	list_add_tail(&send->node, &conn->posted_sends);
	return (struct ib_send_wr){
		.wr_cqe = &send->work.cqe,
		.sg_list = send->buffer.sges,
		.num_sge = rpcrdma_buffer_lend(&send->buffer, xprtrdma_rdma_device(conn),
					       xprtrdma_send_length(send)),
		.opcode = IB_WR_SEND,
	};
}

/* Posts @chain, then @send. Taking the last buffer asks for a completion, to get them back. */
void xprtrdma_queue_post_send(struct xprtrdma_rdma_conn *conn, struct xprtrdma_send *send,
			      struct rpcrdma_chain chain)
{
	struct ib_send_wr wr = xprtrdma_queue_seal(conn, send);

	rpcrdma_chain_add(&chain, &wr);
	trace_xprtrdma_post_send(conn->base.id, send->work.xid, xprtrdma_send_length(send), chain.length);
	xprtrdma_queue_post(conn, &send->work, chain, list_empty(&conn->free_sends) ||
			    rpcrdma_verbs_must_signal(&conn->verbs, xprtrdma_send_length(send)));
}

/* Sends a short message @count times. @requests has room for as many. */
void xprtrdma_queue_post_copies(struct xprtrdma_rdma_conn *conn, struct xprtrdma_send *send,
				struct ib_send_wr *requests, u32 count)
{
	struct ib_send_wr wr = xprtrdma_queue_seal(conn, send);
	struct rpcrdma_chain chain = {};

	while (count--) {
		*requests = wr;
		rpcrdma_chain_add(&chain, requests++);
	}
	xprtrdma_queue_post(conn, &send->work, chain, true);
}

static void xprtrdma_queue_on_probe(struct ib_cq *cq, struct ib_wc *wc)
{
	struct xprtrdma_rdma_conn *conn = xprtrdma_rdma_of_poller(cq->cq_context);

	trace_xprtrdma_wc_probe(conn->base.id, wc, 0);
	if (!xprtrdma_queue_complete(conn, wc, RPCRDMA_OP_PROBE))
		return;
	spin_lock(&conn->base.lock);
	conn->probe_posted = false;
	conn->base.probes++;
	if (!conn->iwarp.is_answered)
		xprtrdma_conn_note_heard(&conn->base);
	spin_unlock(&conn->base.lock);
}

void xprtrdma_queue_post_probe(struct xprtrdma_rdma_conn *conn)
{
	struct ib_rdma_wr write = rpcrdma_verbs_probe(&conn->probe.cqe);
	struct rpcrdma_chain chain = {};

	rpcrdma_chain_add(&chain, &write.wr);
	if (!conn->probe_posted)
		xprtrdma_queue_post_signalled(conn, &conn->probe, chain);
	conn->probe_posted = true;
}

int xprtrdma_queue_prealloc(struct xprtrdma_rdma_conn *conn)
{
	int i;

	conn->probe.cqe.done = xprtrdma_queue_on_probe;
	conn->reserved = RPCRDMA_KEPT_FREE;
	for (i = 0; i < PREALLOC_SENDS; i++) {
		struct xprtrdma_send *send = xprtrdma_queue_alloc_send(conn);

		if (!send)
			return -ENOMEM;
		xprtrdma_queue_put_send(conn, send);
	}
	return 0;
}

void xprtrdma_queue_free_all(struct xprtrdma_rdma_conn *conn)
{
	struct xprtrdma_receive *receive, *next_receive;
	struct xprtrdma_send *send, *next_send;

	list_splice(&conn->posted_sends, &conn->free_sends);
	list_for_each_entry_safe(send, next_send, &conn->free_sends, node) {
		rpcrdma_buffer_unmap(&send->buffer, xprtrdma_rdma_device(conn));
		rpcrdma_buffer_free(&send->buffer);
		kfree(send);
	}
	list_for_each_entry_safe(receive, next_receive, &conn->receives, node) {
		rpcrdma_buffer_unmap(&receive->message.buffer, xprtrdma_rdma_device(conn));
		rpcrdma_buffer_free(&receive->message.buffer);
		kfree(receive);
	}
}
