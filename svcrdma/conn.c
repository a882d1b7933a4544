// SPDX-License-Identifier: GPL-2.0
/*
 * What any file can do with a connection: drop a reference, report a fault, and wake
 * its worker or nfsd. The worker itself is in lifecycle.c.
 */
#include "conn.h"

struct rpcrdma_status_list svcrdma_conns = RPCRDMA_STATUS_LIST_INIT(svcrdma_conns);
struct workqueue_struct *svcrdma_workqueue;

void svcrdma_conn_put(struct svcrdma_conn *conn)
{
	kref_put(&conn->ref, conn->release);
}

void svcrdma_conn_kick(struct svcrdma_conn *conn)
{
	mod_delayed_work(svcrdma_workqueue, &conn->work, 0);
}

/* A fault has queued the work already, and during an unload it could not be queued again. */
void svcrdma_conn_note_first_message(struct svcrdma_conn *conn)
{
	spin_lock_irq(&conn->cause_lock);
	if (!conn->cause.reason)
		svcrdma_conn_kick(conn);
	spin_unlock_irq(&conn->cause_lock);
}

/* The kick is inside the lock, so a worker that has seen the cause can cancel it. */
void svcrdma_conn_fault(struct svcrdma_conn *conn, struct rpcrdma_cause cause)
{
	unsigned long flags;

	if (!cause.reason)
		return;
	spin_lock_irqsave(&conn->cause_lock, flags);
	if (rpcrdma_cause_replaces(cause.reason, conn->cause.reason)) {
		if (conn->cause.reason)
			complete(&conn->cause_replaced);
		else
			svcrdma_conn_kick(conn);
		conn->cause = cause;
	}
	spin_unlock_irqrestore(&conn->cause_lock, flags);
}

struct rpcrdma_cause svcrdma_conn_cause(struct svcrdma_conn *conn)
{
	struct rpcrdma_cause cause;

	spin_lock_irq(&conn->cause_lock);
	cause = conn->cause;
	spin_unlock_irq(&conn->cause_lock);
	return cause;
}

bool svcrdma_conn_may_probe(const struct svcrdma_conn *conn)
{
	return svcrdma_tunable(probe_interval_ms) && !READ_ONCE(conn->client->refuses_probes);
}

void svcrdma_conn_wake_nfsd(struct svcrdma_conn *conn)
{
	lockdep_assert_held(&conn->lock);
	if (!conn->attached)
		return;
	if (!list_empty(&conn->ready))
		set_bit(XPT_DATA, &conn->xprt.xpt_flags);
	smp_mb();	/* either we see XPT_BUSY clear, or the thread that clears it sees our news */
	svc_xprt_enqueue(&conn->xprt);
}

void svcrdma_conn_close_xprt(struct svcrdma_conn *conn)
{
	spin_lock(&conn->lock);
	if (conn->attached)
		svc_xprt_deferred_close(&conn->xprt);
	spin_unlock(&conn->lock);
}
