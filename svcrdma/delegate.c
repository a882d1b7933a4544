// SPDX-License-Identifier: GPL-2.0
/*
 * Lets a completion interrupt wake an nfsd thread, which then polls for its own call.
 */
#include "delegate.h"

/* Transfers are left to the worker, so that they neither wait for a thread nor take one. */
bool svcrdma_delegate_to_nfsd(struct rpcrdma_poller *poller)
{
	struct svcrdma_conn *conn = svcrdma_conn_of_poller(poller);

	lockdep_assert_held(&poller->lock);
	conn->interrupted_at = ktime_get();
	if (!conn->delegates || poller->is_neglected || READ_ONCE(conn->closed) ||
	    READ_ONCE(conn->busy_transfers) || READ_ONCE(conn->last_was_pulled) ||
	    !svcrdma_conn_has_write_space(conn))
		return false;
	smp_mb__before_atomic();	/* pairs with svcrdma_call_take() */
	set_bit(XPT_DATA, &conn->xprt.xpt_flags);
	smp_mb__after_atomic();		/* as in svcrdma_conn_wake_nfsd() */
	compat_enqueuer_run(&conn->enqueuer, &conn->xprt);
	return true;
}

static void svcrdma_delegate_enable(struct svcrdma_conn *conn, bool enable)
{
	spin_lock_irq(&conn->verbs.poller.lock);
	conn->delegates = enable;
	spin_unlock_irq(&conn->verbs.poller.lock);
}

void svcrdma_delegate_start(struct svcrdma_conn *conn)
{
	compat_enqueuer_init(&conn->enqueuer, &conn->xprt);
	svcrdma_delegate_enable(conn, true);
}

/* Afterwards no interrupt reaches the RPC service. */
void svcrdma_delegate_stop(struct svcrdma_conn *conn)
{
	svcrdma_delegate_enable(conn, false);
	compat_enqueuer_flush(&conn->enqueuer);
}
