// SPDX-License-Identifier: GPL-2.0
/*
 * A callback's way in. Its owner sleeps for memory, which a completion handler must not,
 * so the callback waits in its Receive for a worker.
 */
#include "base/workqueues.h"
#include "callbacks.h"

/* A callback is inline (RFC 8167, 5.3). */
void xprtrdma_callbacks_queue(struct xprtrdma_rdma_conn *conn, struct xprtrdma_receive *receive,
			      const struct rpcrdma_header *header)
{
	bool has_chunks = header->read_count || header->write_count || header->has_reply;

	receive->callback.xid = header->xid;
	receive->callback.message = (struct xprtrdma_answer){
		header->pages, header->body, rpcrdma_inline_length(header),
		.error = has_chunks ? RPCRDMA_ERR_CHUNK : 0,
	};
	spin_lock(&conn->base.lock);
	list_add_tail(&receive->callback.node, &conn->callbacks);
	conn->base.callbacks++;
	spin_unlock(&conn->base.lock);
	queue_work(xprtrdma_workqueue, &conn->callback_delivery);
}

/* The fence cancels this. To the server, those callbacks were lost with the connection. */
void xprtrdma_callbacks_deliver(struct work_struct *work)
{
	struct xprtrdma_rdma_conn *conn = container_of(work, struct xprtrdma_rdma_conn, callback_delivery);
	const struct xprtrdma_conn_ops *ops = conn->base.owner->ops;
	struct xprtrdma_receive *receive, *next;
	LIST_HEAD(receives);

	spin_lock(&conn->base.lock);
	list_splice_tail_init(&conn->callbacks, &receives);
	spin_unlock(&conn->base.lock);
	list_for_each_entry_safe(receive, next, &receives, callback.node) {
		if (ops)
			ops->on_callback(&conn->base, receive->callback.xid, &receive->callback.message);
		spin_lock(&conn->base.lock);
		xprtrdma_queue_post_receive(conn, receive);
		conn->base.callbacks--;
		spin_unlock(&conn->base.lock);
	}
	/* A move may have waited for one that was refused, or has been answered already. */
	xprtrdma_conn_note_room(&conn->base);
}
