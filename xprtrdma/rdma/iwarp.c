// SPDX-License-Identifier: GPL-2.0
/*
 * On iWARP the probe's RDMA Write completes without the peer, so a TCP SYN goes the same
 * way. A firewall may drop those. They count only once one has been answered, and the
 * first goes with the connect request.
 */
#include "iwarp.h"

static void xprtrdma_iwarp_work(struct work_struct *work)
{
	struct xprtrdma_rdma_conn *conn = container_of(work, struct xprtrdma_rdma_conn,
						       iwarp.work.work);

	if (!xprtrdma_socket_round_trip(&conn->iwarp.syn))
		return;
	spin_lock(&conn->base.lock);
	conn->iwarp.is_answered = true;
	xprtrdma_conn_note_heard(&conn->base);
	spin_unlock(&conn->base.lock);
}

void xprtrdma_iwarp_init(struct xprtrdma_rdma_conn *conn)
{
	INIT_DELAYED_WORK(&conn->iwarp.work, xprtrdma_iwarp_work);
}

void xprtrdma_iwarp_stop(struct xprtrdma_rdma_conn *conn)
{
	xprtrdma_socket_close(&conn->iwarp.syn);
	cancel_delayed_work_sync(&conn->iwarp.work);
}

void xprtrdma_iwarp_probe(struct xprtrdma_rdma_conn *conn)
{
	struct xprtrdma_conn *base = &conn->base;

	if (!base->is_iwarp)
		return;
	xprtrdma_iwarp_stop(conn);
	if (!xprtrdma_socket_ping(&conn->iwarp.syn, base->owner->net, base->source, base->params.to,
				  &conn->iwarp.work))
		return;
	/* The Write's completion has to do. */
	spin_lock(&base->lock);
	conn->iwarp.is_answered = false;
	xprtrdma_conn_note_heard(base);
	spin_unlock(&base->lock);
}
