/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_RDMA_QUEUE_H
#define XPRTRDMA_RDMA_QUEUE_H

#include <rpcrdma/buffer.h>

#include "conn.h"
#include "plan.h"

/* Work requests for a call of two chunks, the most that a plan has, and for invalidating them. */
#define XPRTRDMA_LARGEST_CALL	(1 + 2 * 2 * XPRTRDMA_CHUNK_SEGMENTS)
/* The largest call must fit behind the unsignalled requests. */
#define XPRTRDMA_SENDQ_SPARE	(XPRTRDMA_LARGEST_CALL + RPCRDMA_SIGNAL_INTERVAL + RPCRDMA_KEPT_FREE)
/* Receives beyond the credits: for callbacks, a stray message, and the replies of two workers. */
#define XPRTRDMA_RECVQ_SPARE	(XPRTRDMA_CALLBACK_CREDITS + 3)

struct xprtrdma_receive {
	struct list_head node;
	struct rpcrdma_receive message;
	struct {
		struct list_head node;
		struct xprtrdma_answer message;
		u32 xid;
	} callback;			/* that it holds; see callbacks.c */
};

struct xprtrdma_send {
	struct list_head node;
	struct xprtrdma_work work;
	struct rpcrdma_cursor cursor;	/* ends up at the end of the message */
	struct rpcrdma_buffer buffer;
	u32 credits;			/* to ask for */
};

static inline u32 xprtrdma_send_length(const struct xprtrdma_send *send)
{
	return send->cursor.offset - send->buffer.start;
}

int xprtrdma_queue_prealloc(struct xprtrdma_rdma_conn *conn);
void xprtrdma_queue_free_all(struct xprtrdma_rdma_conn *conn);
int xprtrdma_queue_add_receive(struct xprtrdma_rdma_conn *conn,
			       void (*on_receive)(struct ib_cq *, struct ib_wc *));
struct xprtrdma_receive *xprtrdma_queue_take_receive(struct xprtrdma_rdma_conn *conn,
						     const struct ib_wc *wc);
bool xprtrdma_queue_complete(struct xprtrdma_rdma_conn *conn, const struct ib_wc *wc,
			     enum rpcrdma_operation operation);

/* For the one sender. */
struct xprtrdma_send *xprtrdma_queue_get_send(struct xprtrdma_rdma_conn *conn, u32 requests,
					      bool needs_credit, u32 xid);
u32 xprtrdma_queue_fit_send(struct xprtrdma_rdma_conn *conn, struct xprtrdma_send *send, u32 length);
void xprtrdma_queue_put_send(struct xprtrdma_rdma_conn *conn, struct xprtrdma_send *send);

/* Under conn->base.lock, if one is free. */
struct xprtrdma_send *xprtrdma_queue_take_send(struct xprtrdma_rdma_conn *conn, u32 xid);

/* A failure comes back as a fault. */
void xprtrdma_queue_post_receive(struct xprtrdma_rdma_conn *conn, struct xprtrdma_receive *receive);
void xprtrdma_queue_post_send(struct xprtrdma_rdma_conn *conn, struct xprtrdma_send *send,
			      struct rpcrdma_chain chain);
void xprtrdma_queue_post_copies(struct xprtrdma_rdma_conn *conn, struct xprtrdma_send *send,
				struct ib_send_wr *requests, u32 count);
void xprtrdma_queue_post_probe(struct xprtrdma_rdma_conn *conn);
void xprtrdma_queue_post_signalled(struct xprtrdma_rdma_conn *conn, struct xprtrdma_work *work,
				   struct rpcrdma_chain chain);
void xprtrdma_queue_watch_later(struct xprtrdma_rdma_conn *conn);

#endif
