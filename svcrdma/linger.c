// SPDX-License-Identifier: GPL-2.0
/*
 * nfsd drops a recall for good if it has no connection to send it on. So it is not
 * told at once that one of our client's has ended. Callbacks wait on that, and nfsd
 * sends them again when the client binds its next connection to the session.
 *
 * svcrdma_linger_lock guards the list. A connection is listed only while nfsd has it.
 */
#include <linux/sunrpc/xprt.h>
#include <rpcrdma/internals.h>

#include "lineage.h"
#include "linger.h"

#define REVIEW_INTERVAL	HZ
/* The news makes nfsd start its callbacks anew, which a client takes for a replay. */
#define QUIET_TIME	HZ

static void svcrdma_linger_review(struct work_struct *work);

static DEFINE_SPINLOCK(svcrdma_linger_lock);
static LIST_HEAD(svcrdma_lingering);
static DECLARE_DELAYED_WORK(svcrdma_linger_work, svcrdma_linger_review);

static bool svcrdma_linger_serves_session(struct svcrdma_conn *conn)
{
	struct rpc_xprt *callbacks = READ_ONCE(conn->xprt.xpt_bc_xprt);

	return callbacks && xprt_connected(callbacks) && rpcrdma_svc_xprt_has_session(&conn->xprt);
}

static bool svcrdma_linger_is_over(struct svcrdma_conn *conn)
{
	const struct svcrdma_lineage *lineage = conn->lineage;

	lockdep_assert_held(&svcrdma_linger_lock);
	if (time_after_eq(jiffies, conn->lingers_until) || !svcrdma_linger_serves_session(conn))
		return true;
	return rpcrdma_serial_is_later(READ_ONCE(lineage->callback_generation),
				       svcrdma_conn_generation(conn)) &&
	       time_after_eq(jiffies, READ_ONCE(lineage->called_back_at) + QUIET_TIME);
}

static void svcrdma_linger_review(struct work_struct *work)
{
	struct svcrdma_conn *conn, *next;

	spin_lock(&svcrdma_linger_lock);
	list_for_each_entry_safe(conn, next, &svcrdma_lingering, linger_node) {
		if (!svcrdma_linger_is_over(conn))
			continue;
		list_del_init(&conn->linger_node);
		svcrdma_conn_close_xprt(conn);
	}
	if (!list_empty(&svcrdma_lingering))
		queue_delayed_work(system_power_efficient_wq, &svcrdma_linger_work, REVIEW_INTERVAL);
	spin_unlock(&svcrdma_linger_lock);
}

/* For a connection that is ending. Returns false if nfsd is to be told now. */
bool svcrdma_linger_begin(struct svcrdma_conn *conn)
{
	u32 seconds = svcrdma_tunable(callback_hold_s);
	bool lingers;

	if (!seconds || !svcrdma_conn_lineage(conn))
		return false;
	spin_lock(&svcrdma_linger_lock);
	spin_lock(&conn->lock);
	lingers = conn->attached && svcrdma_linger_serves_session(conn);
	spin_unlock(&conn->lock);
	if (lingers) {
		conn->lingers_until = jiffies + seconds * HZ;
		list_add_tail(&conn->linger_node, &svcrdma_lingering);
		queue_delayed_work(system_power_efficient_wq, &svcrdma_linger_work, REVIEW_INTERVAL);
	}
	spin_unlock(&svcrdma_linger_lock);
	return lingers;
}

void svcrdma_linger_leave(struct svcrdma_conn *conn)
{
	WARN_ON_ONCE(conn->attached);
	spin_lock(&svcrdma_linger_lock);
	list_del_init(&conn->linger_node);
	spin_unlock(&svcrdma_linger_lock);
}

/* Once nfsd has no connection. */
void svcrdma_linger_stop(void)
{
	cancel_delayed_work_sync(&svcrdma_linger_work);
}
