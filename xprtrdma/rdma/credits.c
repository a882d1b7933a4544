// SPDX-License-Identifier: GPL-2.0
/*
 * Our server's credits come and go with the load; see rpcrdma/credits.h.
 */
#include <rpcrdma/credits.h>

#include "credits.h"
#include "queue.h"

/* Credits go back once a whole period has not needed them. */
#define PERIOD_MS	10000
/* So many requests fit in a page. Beyond them, the next look goes on. */
#define MOST_RETURNS	32U

void xprtrdma_credits_take_notice(struct xprtrdma_rdma_conn *conn,
				  const struct rpcrdma_header *header)
{
	spin_lock(&conn->base.lock);
	xprtrdma_pending_regrant(&conn->base.pending, header->credits, header->xid);
	conn->base.sender_waits = false;
	spin_unlock(&conn->base.lock);
	xprtrdma_conn_note_room(&conn->base);
}

/* The sender may be between taking its credit and its room, and posting. */
static u32 xprtrdma_credits_count_returnable(struct xprtrdma_rdma_conn *conn)
{
	u32 room = rpcrdma_sendq_room(&conn->sendq), promised = conn->reserved + XPRTRDMA_LARGEST_CALL + 1;

	lockdep_assert_held(&conn->base.lock);
	if (list_empty(&conn->free_sends) || room <= promised)
		return 0;
	return min(room - promised, MOST_RETURNS);
}

void xprtrdma_credits_return_unused(struct xprtrdma_conn *base)
{
	struct xprtrdma_rdma_conn *conn = xprtrdma_rdma_of(base);
	struct ib_send_wr *requests;
	u32 most, count, peak;

	if (!(base->features & RPCRDMA_GRANTS_ON_DEMAND) || xprtrdma_now() < conn->returns_credits_at ||
	    READ_ONCE(base->pending.granted) <= RPCRDMA_LEAST_CREDITS)
		return;
	requests = kcalloc(MOST_RETURNS, sizeof(*requests), XPRTRDMA_GFP);
	if (!requests)
		return;

	spin_lock(&base->lock);
	peak = base->pending.peak;
	most = xprtrdma_credits_count_returnable(conn);
	count = xprtrdma_pending_return(&base->pending, RPCRDMA_LEAST_CREDITS, most);
	if (count) {
		struct xprtrdma_send *send = xprtrdma_queue_take_send(conn, RPCRDMA_RETURN_XID);

		rpcrdma_put_credit_return(&send->cursor);
		xprtrdma_queue_post_copies(conn, send, requests, count);
	}
	if (count && count == most)
		base->pending.peak = peak;
	else
		conn->returns_credits_at = xprtrdma_now() + PERIOD_MS;
	spin_unlock(&base->lock);
	kfree(requests);
}
