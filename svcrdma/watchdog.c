// SPDX-License-Identifier: GPL-2.0
/*
 * Ends a connection whose Send Queue has died without a word; see stall.h. It runs
 * only while posted work is not known to be complete.
 *
 * A fabric can slow a queue pair and let a ping pass. So connections that are
 * overdue together are taken to share a link, and one that has been overdue shows
 * its progress in small steps until it is quick again.
 */
#include <rpcrdma/wire.h>

#include "tunables.h"
#include "watchdog.h"

#define WINDOWS_PER_TRANSFER	(RPCRDMA_MAX_PAYLOAD / RPCRDMA_STALL_WINDOW)
/* So many requests between two looks make a connection quick. */
#define QUICK_REQUESTS		(2 * WINDOWS_PER_TRANSFER)

static struct workqueue_struct *svcrdma_watchdog_queue;
static atomic_t svcrdma_overdue_conns;

int svcrdma_watchdog_create_workqueue(void)
{
	svcrdma_watchdog_queue = alloc_workqueue("svcrdma_watchdog", WQ_UNBOUND, 0);
	return svcrdma_watchdog_queue ? 0 : -ENOMEM;
}

void svcrdma_watchdog_destroy_workqueue(void)
{
	destroy_workqueue(svcrdma_watchdog_queue);
}

static void svcrdma_watchdog_look_later(struct svcrdma_watchdog *watchdog)
{
	queue_delayed_work(svcrdma_watchdog_queue, &watchdog->work, RPCRDMA_STALL_TICK_JIFFIES);
}

void svcrdma_watchdog_arm(struct svcrdma_conn *conn)
{
	struct svcrdma_watchdog *watchdog = &conn->watchdog;

	lockdep_assert_held(&conn->mutex);
	WARN_ON_ONCE(conn->shut);
	if (watchdog->armed || !rpcrdma_ping_is_possible(conn->cm_id))
		return;
	watchdog->armed = true;
	watchdog->stall = (struct rpcrdma_stall){ conn->sendq.completed };
	svcrdma_watchdog_look_later(watchdog);
}

static void svcrdma_watchdog_note_overdue(struct svcrdma_watchdog *watchdog, bool overdue)
{
	if (overdue != watchdog->is_overdue)
		atomic_add(overdue ? 1 : -1, &svcrdma_overdue_conns);
	watchdog->is_overdue = overdue;
	watchdog->is_slow |= overdue;
}

static u32 svcrdma_watchdog_count_windows(const struct svcrdma_conn *conn)
{
	const struct svcrdma_work *work;
	u32 length = 0;

	/* The count is not used before the queue has stood still for a while. */
	if (!conn->busy_transfers || !conn->watchdog.stall.waited_ms)
		return RPCRDMA_STALL_INLINE_WINDOWS;
	list_for_each_entry(work, &conn->posted, node) {
		length += work->length;
		if (length >= RPCRDMA_MAX_PAYLOAD)
			break;
	}
	return clamp(DIV_ROUND_UP(length, RPCRDMA_STALL_WINDOW), RPCRDMA_STALL_INLINE_WINDOWS,
		     WINDOWS_PER_TRANSFER) * max(atomic_read(&svcrdma_overdue_conns), 1);
}

static enum rpcrdma_stall_verdict svcrdma_watchdog_look(struct svcrdma_conn *conn)
{
	struct svcrdma_watchdog *watchdog = &conn->watchdog;
	enum rpcrdma_stall_verdict verdict;

	lockdep_assert_held(&conn->mutex);
	if (conn->sendq.completed == watchdog->stall.completed &&
	    rpcrdma_poller_is_busy(&conn->verbs.poller)) {
		svcrdma_watchdog_look_later(watchdog);
		return RPCRDMA_STALL_WAITING;
	}
	if (watchdog->is_slow && conn->sendq.completed - watchdog->stall.completed >= QUICK_REQUESTS) {
		watchdog->is_slow = false;
		WRITE_ONCE(conn->client->is_slow, false);
	}
	/* A cut makes thousands of connections overdue, so their pings keep getting rarer. */
	verdict = rpcrdma_stall_look(&watchdog->stall, &conn->sendq,
				     svcrdma_watchdog_count_windows(conn),
				     rpcrdma_ping_round_trip(watchdog->ping),
				     rpcrdma_verbs_ack_timeout_ms(conn->cm_id), RPCRDMA_STALL_LONGEST_MS);
	svcrdma_watchdog_note_overdue(watchdog, rpcrdma_stall_is_overdue(verdict) && conn->busy_transfers);

	if (verdict == RPCRDMA_STALL_UNSIGNALLED && svcrdma_conn_may_probe(conn))
		watchdog->post_probe(conn);
	else if (verdict == RPCRDMA_STALL_UNSIGNALLED || conn->sendq.completed == conn->sendq.posted)
		watchdog->armed = false;
	if (watchdog->armed)
		svcrdma_watchdog_look_later(watchdog);
	return verdict;
}

static void svcrdma_watchdog_work(struct work_struct *work)
{
	struct svcrdma_conn *conn = container_of(work, struct svcrdma_conn, watchdog.work.work);
	enum rpcrdma_stall_verdict verdict = RPCRDMA_STALL_MOVING;
	struct svcrdma_watchdog *watchdog = &conn->watchdog;

	mutex_lock(&conn->mutex);
	if (!conn->shut && svcrdma_tunable(probe_interval_ms))
		verdict = svcrdma_watchdog_look(conn);
	else
		watchdog->armed = false;
	mutex_unlock(&conn->mutex);

	if (verdict == RPCRDMA_STALL_DEAD)
		svcrdma_conn_fault(conn, RPCRDMA_CAUSE(SEND_QUEUE_STALLED));
	if (rpcrdma_stall_forgets_ping(verdict, rpcrdma_ping_is_querying(watchdog->ping)))
		rpcrdma_ping_drop(&watchdog->ping);
	if (rpcrdma_stall_is_overdue(verdict) && !watchdog->ping)
		watchdog->ping = rpcrdma_ping_start(conn->cm_id->route.addr.dev_addr.net,
						    conn->local, conn->peer, conn->cm_id);
}

void svcrdma_watchdog_init(struct svcrdma_conn *conn, void (*post_probe)(struct svcrdma_conn *))
{
	conn->watchdog.post_probe = post_probe;
	INIT_DELAYED_WORK(&conn->watchdog.work, svcrdma_watchdog_work);
}

void svcrdma_watchdog_stop(struct svcrdma_conn *conn)
{
	WARN_ON_ONCE(!conn->shut);
	cancel_delayed_work_sync(&conn->watchdog.work);
	rpcrdma_ping_drop(&conn->watchdog.ping);
	svcrdma_watchdog_note_overdue(&conn->watchdog, false);
}
