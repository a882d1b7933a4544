// SPDX-License-Identifier: GPL-2.0
/*
 * The link's worker: takes events one at a time, looks them up in the table in
 * fsm.c, and carries out the actions. It alone creates and destroys connections.
 *
 * It never takes SUNRPC's send lock, so no task can hold up a fence.
 */
#include <linux/random.h>
#include <linux/sched/mm.h>
#include <linux/wait_bit.h>

#include "call.h"
#include "queue.h"
#include "rail_check.h"
#include "report.h"
#include "trace.h"
#include "tunables.h"

#define WATCH_INTERVAL_MS	500
#define SESSION_INTERVAL_MS	2000

struct rpcrdma_status_list xprtrdma_links = RPCRDMA_STATUS_LIST_INIT(xprtrdma_links);
struct workqueue_struct *xprtrdma_link_queue;

int xprtrdma_link_create_workqueue(void)
{
	xprtrdma_link_queue = alloc_workqueue("xprtrdma", WQ_UNBOUND | WQ_MEM_RECLAIM, 0);
	return xprtrdma_link_queue ? 0 : -ENOMEM;
}

void xprtrdma_link_destroy_workqueue(void)
{
	destroy_workqueue(xprtrdma_link_queue);
}

void xprtrdma_link_kick(struct xprtrdma_link *link)
{
	mod_delayed_work(xprtrdma_link_queue, &link->work, 0);
}

static void xprtrdma_link_raise(struct xprtrdma_link *link, enum xprtrdma_event event)
{
	if (!test_and_set_bit(event, &link->events))
		xprtrdma_link_kick(link);
}

static void xprtrdma_link_resolve(struct xprtrdma_link *link)
{
	struct xprtrdma_conn *conn = xprtrdma_conn_create(link);

	if (!conn) {
		xprtrdma_report_no_attempt(link);
		xprtrdma_rail_check_settle(link, RPCRDMA_CAUSE(NO_MEMORY));
		xprtrdma_link_raise(link, XPRTRDMA_ON_FAULT);
		return;
	}
	spin_lock(&link->lock);
	link->conn = conn;
	spin_unlock(&link->lock);
	xprtrdma_attempt_begin_step(conn);
	xprtrdma_conn_resolve(conn);
}

static void xprtrdma_link_connect(struct xprtrdma_link *link)
{
	if (xprtrdma_path_may_resend(link->conn))
		xprtrdma_conn_connect(link->conn);
	else
		xprtrdma_conn_fault(link->conn, RPCRDMA_CAUSE(CALLS_BOUND));
}

static void xprtrdma_link_greet(struct xprtrdma_link *link)
{
	struct xprtrdma_conn *conn = link->conn;

	WRITE_ONCE(conn->established, true);
	xprtrdma_attempt_drop_pings(conn);
	trace_xprtrdma_inline_thresh(conn);
	xprtrdma_backoff_connected(&link->backoff, xprtrdma_now() - conn->started_at);
	mutex_lock(&link->send_mutex);
	link->agreed = xprtrdma_conn_room(conn);
	xprtrdma_call_greet(conn);
	mutex_unlock(&link->send_mutex);
}

/* Ever less often, as a pNFS data server's session has no superblock to be found by. */
static void xprtrdma_link_attend_session(struct xprtrdma_link *link, u64 now)
{
	struct xprtrdma_conn *conn = link->conn;

	if (!READ_ONCE(link->takes_callbacks) || now < conn->session_due)
		return;
	conn->session_due = now + max_t(u64, now - conn->started_at, SESSION_INTERVAL_MS);
	xprtrdma_session_attend(link);
}

/* The send mutex is held across the wake-up, which would otherwise disturb a call just sent. */
static void xprtrdma_link_open(struct xprtrdma_link *link)
{
	struct xprtrdma_conn *conn = link->conn;
	struct rpc_xprt *xprt = &link->xprt;

	xprtrdma_backoff_connected(&link->backoff, xprtrdma_now() - conn->started_at);
	xprtrdma_report_open(conn);
	xprtrdma_path_opened(conn);
	xprtrdma_rail_check_settle(link, READ_ONCE(conn->greeted) ? RPCRDMA_CAUSE(NONE) :
							       RPCRDMA_CAUSE(RPC_TIMEOUT));
	spin_lock(&link->lock);
	conn->was_open = true;
	link->refusal = 0;
	xprtrdma_quarantine_reopen(&link->quarantine, xprtrdma_now());
	spin_unlock(&link->lock);

	mutex_lock(&link->send_mutex);
	link->open = conn;
	WRITE_ONCE(link->session.is_unbound, READ_ONCE(link->takes_callbacks));
	spin_lock(&xprt->transport_lock);
	xprt->connect_cookie++;
	xprt->stat.connect_count++;
	xprt->stat.connect_time += msecs_to_jiffies(xprtrdma_now() - conn->started_at);
	smp_mb__before_atomic();	/* a sender that sees the flag must see the new cookie */
	xprt_set_connected(xprt);
	xprt_wake_pending_tasks(xprt, -EAGAIN);
	spin_unlock(&xprt->transport_lock);
	rpc_wake_up(&link->parked);
	mutex_unlock(&link->send_mutex);
	xprtrdma_link_attend_session(link, xprtrdma_now());
}

/* The caller holds link->lock, or is the worker. */
bool xprtrdma_link_may_probe(const struct xprtrdma_link *link)
{
	return xprtrdma_tunable(probe_after_ms) && !link->probes_refused;
}

/* The silence that calls for a probe, or zero. A recall can come at any time. */
static u32 xprtrdma_link_probe_after(const struct xprtrdma_link *link)
{
	if (!xprtrdma_link_may_probe(link))
		return 0;
	if (link->conn->pending.count || test_bit(XPRT_WRITE_SPACE, &link->xprt.state))
		return xprtrdma_tunable(probe_after_ms);
	return link->takes_callbacks ? xprtrdma_tunable(idle_probe_ms) : 0;
}

static void xprtrdma_link_watch(struct xprtrdma_link *link)
{
	struct xprtrdma_conn *conn = link->conn;
	u64 now = xprtrdma_now();
	u32 silence;

	spin_lock(&link->lock);
	xprtrdma_conn_fault(conn, xprtrdma_call_find_overdue(conn, now));
	silence = xprtrdma_link_probe_after(link);
	if (silence && now >= conn->quiet_since + silence)
		xprtrdma_conn_raise(conn, XPRTRDMA_ON_SILENCE);
	spin_unlock(&link->lock);
	xprtrdma_path_review(conn);
	xprtrdma_link_attend_session(link, now);
}

static void xprtrdma_link_probe(struct xprtrdma_link *link)
{
	xprtrdma_queue_probe(link->conn);
}

static void xprtrdma_link_shut(struct xprtrdma_link *link)
{
	if (link->conn)
		xprtrdma_conn_shut(link->conn);
	mutex_lock(&link->send_mutex);
	link->open = NULL;
	xprt_clear_connected(&link->xprt);
	mutex_unlock(&link->send_mutex);
}

/* There is no pause and no refusal while a rail is still untried. */
static void xprtrdma_link_learn(struct xprtrdma_link *link, struct xprtrdma_conn *conn)
{
	struct rpcrdma_cause cause = xprtrdma_conn_cause(conn);
	u32 lifetime = xprtrdma_now() - conn->started_at;
	int refusal = 0;

	xprtrdma_rail_check_settle(link, cause);
	xprtrdma_backoff_ended(&link->backoff, &cause, lifetime);
	link->backoff_delay = 0;
	link->returns_at = jiffies;
	if (conn->was_open)
		link->returns_at += msecs_to_jiffies(xprtrdma_backoff_return(&link->backoff, &cause,
									     lifetime, get_random_u32()));
	if (!xprtrdma_path_ended(conn, &cause)) {
		link->backoff_delay = xprtrdma_backoff_delay(&link->backoff, &cause, conn->served,
							     lifetime, xprtrdma_tunable(max_backoff_ms),
							     get_random_u32());
		refusal = conn->was_open ? 0 : xprtrdma_backoff_refusal(&link->backoff, &cause);
	}
	spin_lock(&link->lock);
	link->conn = NULL;
	link->probes_refused |= rpcrdma_cause_is_refused_probe(&cause);
	link->wrong_key_invalidated |= cause.reason == RPCRDMA_CAUSE_BAD_INVALIDATION;
	link->refusal = refusal;
	link->refused_at = ktime_get();
	spin_unlock(&link->lock);
}

/* The report needs the final cause, which the fence settles, and the calls, which go with it. */
static void xprtrdma_link_fence(struct xprtrdma_conn *conn)
{
	if (!conn->established) {
		xprtrdma_report_end(conn);
		return;
	}
	rpcrdma_verbs_stop(&conn->verbs, conn->cm_id);
	cancel_work_sync(&conn->delivery);
	xprtrdma_report_end(conn);
	xprtrdma_conn_free_all(conn);
}

/* Only after the fence do the tasks hear that their calls must be sent again. */
static void xprtrdma_link_release(struct xprtrdma_link *link)
{
	struct xprtrdma_conn *conn = link->conn;
	struct rpc_xprt *xprt = &link->xprt;

	link->backoff_delay = xprtrdma_tunable(max_backoff_ms);
	if (conn) {
		xprtrdma_link_fence(conn);
		xprtrdma_link_learn(link, conn);
		xprtrdma_conn_destroy(conn);
	}
	spin_lock(&xprt->transport_lock);
	xprt->connect_cookie++;
	spin_unlock(&xprt->transport_lock);
	xprt_disconnect_done(xprt);
}

static void xprtrdma_link_wake(struct xprtrdma_link *link)
{
	xprt_wake_pending_tasks(&link->xprt, -EAGAIN);
	if (xprtrdma_path_is_moving(link) && !link->closing)
		xprtrdma_link_want(link);
}

static void (*const xprtrdma_link_actions[XPRTRDMA_ACTIONS])(struct xprtrdma_link *) = {
	[XPRTRDMA_DO_RESOLVE]	= xprtrdma_link_resolve,
	[XPRTRDMA_DO_CONNECT]	= xprtrdma_link_connect,
	[XPRTRDMA_DO_GREET]	= xprtrdma_link_greet,
	[XPRTRDMA_DO_OPEN]	= xprtrdma_link_open,
	[XPRTRDMA_DO_WATCH]	= xprtrdma_link_watch,
	[XPRTRDMA_DO_PROBE]	= xprtrdma_link_probe,
	[XPRTRDMA_DO_SHUT]	= xprtrdma_link_shut,
	[XPRTRDMA_DO_RELEASE]	= xprtrdma_link_release,
	[XPRTRDMA_DO_WAKE]	= xprtrdma_link_wake,
};

static u32 xprtrdma_link_timeout(struct xprtrdma_link *link)
{
	switch (xprtrdma_fsm[link->state].timer) {
	case XPRTRDMA_TIMER_CONNECT:
		return XPRTRDMA_PATIENCE_TICK;
	case XPRTRDMA_TIMER_GREET:
		return xprtrdma_backoff_greeting(&link->backoff,
						 xprtrdma_tunable(connect_timeout_ms));
	case XPRTRDMA_TIMER_WATCH:
		return WATCH_INTERVAL_MS;
	case XPRTRDMA_TIMER_PROBE:
		return xprtrdma_path_has_choice(link) ? xprtrdma_tunable(failover_timeout_ms) :
							xprtrdma_tunable(probe_timeout_ms);
	case XPRTRDMA_TIMER_FENCE:
		return xprtrdma_tunable(fence_timeout_ms);
	case XPRTRDMA_TIMER_BACKOFF:
		return link->backoff_delay;
	case XPRTRDMA_TIMER_NONE:
		break;
	}
	return 0;
}

static void xprtrdma_link_enter(struct xprtrdma_link *link, enum xprtrdma_event event,
				enum xprtrdma_state state)
{
	xprtrdma_report_step(link, event, state);
	spin_lock(&link->lock);
	link->state = state;
	link->state_since = xprtrdma_now();
	spin_unlock(&link->lock);
}

static void xprtrdma_link_step(struct xprtrdma_link *link, enum xprtrdma_event event)
{
	const struct xprtrdma_transition *step = &xprtrdma_fsm[link->state].on[event];

	if (step->action == XPRTRDMA_IGNORE)
		return;
	if (step->reason && link->conn)
		xprtrdma_conn_fault(link->conn, (struct rpcrdma_cause){ .reason = step->reason });
	if (step->next != link->state)
		xprtrdma_link_enter(link, event, step->next);
	if (xprtrdma_link_actions[step->action])
		xprtrdma_link_actions[step->action](link);
	link->deadline = jiffies + msecs_to_jiffies(xprtrdma_link_timeout(link));
}

static bool xprtrdma_link_has_deadline(const struct xprtrdma_link *link)
{
	return xprtrdma_fsm[link->state].timer != XPRTRDMA_TIMER_NONE;
}

static bool xprtrdma_link_is_overdue(struct xprtrdma_link *link)
{
	if (!xprtrdma_link_has_deadline(link) || time_before(jiffies, link->deadline))
		return false;
	if (xprtrdma_fsm[link->state].timer != XPRTRDMA_TIMER_CONNECT || !link->conn ||
	    !xprtrdma_attempt_keeps_waiting(link->conn))
		return true;
	link->deadline = jiffies + msecs_to_jiffies(xprtrdma_link_timeout(link));
	return false;
}

/* A recall can come at any time, so such a link does not wait for a task to ask. */
static bool xprtrdma_link_is_to_return(const struct xprtrdma_link *link)
{
	return link->state == XPRTRDMA_IDLE && READ_ONCE(link->takes_callbacks) && !link->closing;
}

/* Returns XPRTRDMA_EVENTS if nothing has happened. */
static enum xprtrdma_event xprtrdma_link_next_event(struct xprtrdma_link *link)
{
	enum xprtrdma_event event;

	for (event = 0; event < XPRTRDMA_ON_DEADLINE; event++)
		if (test_and_clear_bit(event, &link->events) ||
		    (link->conn && test_and_clear_bit(event, &link->conn->events)))
			return event;
	if (test_and_clear_bit(XPRTRDMA_ON_DEADLINE, &link->events) &&
	    xprtrdma_fsm[link->state].timer == XPRTRDMA_TIMER_WATCH)
		return XPRTRDMA_ON_DEADLINE;
	if (xprtrdma_link_is_to_return(link) && time_after_eq(jiffies, link->returns_at))
		return XPRTRDMA_ON_WANT;
	return xprtrdma_link_is_overdue(link) ? XPRTRDMA_ON_DEADLINE : XPRTRDMA_EVENTS;
}

static void xprtrdma_link_work(struct work_struct *work)
{
	struct xprtrdma_link *link = container_of(work, struct xprtrdma_link, work.work);
	unsigned int flags = memalloc_nofs_save();
	enum xprtrdma_event event;

	while ((event = xprtrdma_link_next_event(link)) != XPRTRDMA_EVENTS) {
		link->closing |= event == XPRTRDMA_ON_CLOSE;
		xprtrdma_link_step(link, event);
	}
	if (link->closing && !link->conn) {
		link->closing = false;
		xprtrdma_path_rest(link);
		complete(&link->closed);
	}
	/* This does nothing if an event has queued the work again meanwhile. */
	if (xprtrdma_link_has_deadline(link))
		queue_delayed_work(xprtrdma_link_queue, &link->work,
				   max_t(long, link->deadline - jiffies, 0));
	else if (xprtrdma_link_is_to_return(link))
		queue_delayed_work(xprtrdma_link_queue, &link->work,
				   max_t(long, link->returns_at - jiffies, 0));
	memalloc_nofs_restore(flags);
}

/* Brings forward the periodic watch, and no other deadline. */
void xprtrdma_link_hasten(struct xprtrdma_link *link)
{
	xprtrdma_link_raise(link, XPRTRDMA_ON_DEADLINE);
}

void xprtrdma_link_want(struct xprtrdma_link *link)
{
	xprtrdma_link_raise(link, XPRTRDMA_ON_WANT);
}

/*
 * Returns once no connection is left, which FENCING's deadline bounds. The caller
 * holds the send lock, so no task asks for a new one meanwhile.
 */
void xprtrdma_link_close(struct xprtrdma_link *link)
{
	clear_bit(XPRTRDMA_ON_WANT, &link->events);
	xprtrdma_link_raise(link, XPRTRDMA_ON_CLOSE);
	wait_for_completion(&link->closed);
}

void xprtrdma_link_init(struct xprtrdma_link *link)
{
	mutex_init(&link->send_mutex);
	spin_lock_init(&link->lock);
	INIT_LIST_HEAD(&link->free_slots);
	rpc_init_wait_queue(&link->parked, "xprtrdma_parked");
	init_waitqueue_head(&link->fenced);
	INIT_DELAYED_WORK(&link->work, xprtrdma_link_work);
	init_completion(&link->closed);
	xprtrdma_path_init(link);
	xprtrdma_session_init(link);
	get_random_bytes(link->lineage_name, sizeof(link->lineage_name));
	link->agreed = rpcrdma_handshake_decode(NULL, 0);
	link->state_since = xprtrdma_now();
	link->returns_at = jiffies;
}

/* A dead connection's CM handler can kick the link until its id is gone. */
void xprtrdma_link_destroy(struct xprtrdma_link *link)
{
	WRITE_ONCE(link->takes_callbacks, false);
	xprtrdma_link_close(link);
	xprtrdma_path_destroy(link);
	wait_var_event(&link->conns, !atomic_read(&link->conns));
	cancel_delayed_work_sync(&link->work);
	rpc_destroy_wait_queue(&link->parked);
}
