// SPDX-License-Identifier: GPL-2.0
/*
 * Ends a connection whose Send Queue has died without a word; see stall.h. It runs
 * only while posted work is not known to be complete, and calls wait or it is overdue.
 */
#include <linux/sched/mm.h>

#include "base/tunables.h"
#include "queue.h"
#include "watchdog.h"

/* A reply shows that its call was sent, but not that a queue which is overdue still lives. */
static bool xprtrdma_watchdog_is_needed(const struct xprtrdma_rdma_conn *conn)
{
	const struct rpcrdma_stall *stall = &conn->watchdog.stall;

	if (conn->base.shut || conn->sendq.completed == conn->sendq.posted)
		return false;
	return conn->base.pending.count || (stall->pinged_ms && stall->waited_ms < RPCRDMA_STALL_LONGEST_MS);
}

static enum rpcrdma_stall_verdict xprtrdma_watchdog_look(struct xprtrdma_rdma_conn *conn)
{
	struct xprtrdma_watchdog *watchdog = &conn->watchdog;
	enum rpcrdma_stall_verdict verdict;

	lockdep_assert_held(&conn->base.lock);
	watchdog->armed = xprtrdma_watchdog_is_needed(conn);
	if (!watchdog->armed)
		return RPCRDMA_STALL_MOVING;
	if (conn->sendq.completed == watchdog->stall.completed &&
	    rpcrdma_poller_is_busy(&conn->verbs.poller)) {
		xprtrdma_queue_watch_later(conn);
		return RPCRDMA_STALL_WAITING;
	}
	verdict = rpcrdma_stall_look(&watchdog->stall, &conn->sendq, RPCRDMA_STALL_INLINE_WINDOWS,
				     rpcrdma_ping_round_trip(watchdog->ping),
				     rpcrdma_verbs_ack_timeout_ms(conn->cm_id),
				     max(xprtrdma_tunable(connect_timeout_ms), RPCRDMA_STALL_OVERDUE_MS));
	if (verdict == RPCRDMA_STALL_UNSIGNALLED) {
		watchdog->armed = xprtrdma_conn_may_probe(&conn->base);
		/* Calls that are being answered need no probe on their account. */
		if (watchdog->armed && xprtrdma_now() >= conn->base.quiet_since + RPCRDMA_STALL_TICK_MS)
			xprtrdma_queue_post_probe(conn);
	}
	if (watchdog->armed)
		xprtrdma_queue_watch_later(conn);
	return verdict;
}

static void xprtrdma_watchdog_work(struct work_struct *work)
{
	struct xprtrdma_rdma_conn *conn = container_of(work, struct xprtrdma_rdma_conn, watchdog.work.work);
	struct xprtrdma_watchdog *watchdog = &conn->watchdog;
	unsigned int flags = memalloc_nofs_save();
	enum rpcrdma_stall_verdict verdict;

	spin_lock(&conn->base.lock);
	verdict = xprtrdma_watchdog_look(conn);
	spin_unlock(&conn->base.lock);

	if (verdict == RPCRDMA_STALL_DEAD)
		xprtrdma_conn_fault(&conn->base, RPCRDMA_CAUSE(SEND_QUEUE_STALLED));
	if (rpcrdma_stall_forgets_ping(verdict, rpcrdma_ping_is_querying(watchdog->ping)))
		rpcrdma_ping_drop(&watchdog->ping);
	if (rpcrdma_stall_is_overdue(verdict) && !watchdog->ping)
		watchdog->ping = rpcrdma_ping_start(conn->base.owner->net, conn->base.params.from,
						    conn->base.params.to, conn->cm_id);
	memalloc_nofs_restore(flags);
}

void xprtrdma_watchdog_init(struct xprtrdma_rdma_conn *conn)
{
	INIT_DELAYED_WORK(&conn->watchdog.work, xprtrdma_watchdog_work);
}

void xprtrdma_watchdog_stop(struct xprtrdma_rdma_conn *conn)
{
	cancel_delayed_work_sync(&conn->watchdog.work);
	rpcrdma_ping_drop(&conn->watchdog.ping);
}
