// SPDX-License-Identifier: GPL-2.0
/*
 * A path's worker: takes events one at a time, looks them up in the table in
 * fsm.c, and carries out the actions. It alone creates and destroys connections.
 *
 * It never takes SUNRPC's send lock, so no task can hold up a fence.
 */
#include <linux/random.h>
#include <linux/sched/mm.h>
#include <linux/wait_bit.h>

#include "attempt.h"
#include "base/trace.h"
#include "base/tunables.h"
#include "base/workqueues.h"
#include "conn/calls.h"
#include "prover.h"
#include "rails/control.h"
#include "rdma/connect.h"
#include "tcp/connect.h"
#include "worker.h"

#define WATCH_INTERVAL_MS 500

static struct xprtrdma_conn *xprtrdma_path_create_conn(struct xprtrdma_path *path)
{
	struct xprtrdma_conn_params params = {};
	struct rpcrdma_identity identity;

	if (path->ops->prepare(path, &params))
		return NULL;
	params.to = path->target.to;
	params.from = path->target.from;
	params.source_port = path->target.source_port;
	identity = xprtrdma_target_identity(&path->target, path->xprt_id);
	return xprtrdma_conn_create(identity.is_tcp ? &xprtrdma_tcp_protocol : &xprtrdma_rdma_protocol,
				    &path->owner, &params, &identity);
}

static void xprtrdma_path_resolve(struct xprtrdma_path *path)
{
	struct xprtrdma_conn *conn;

	WARN_ON_ONCE(path->conn);
	path->attempt = (struct xprtrdma_attempt){
		.started_at = xprtrdma_now(),
		.overtaken_on = XPRTRDMA_NO_RAIL,
	};
	conn = xprtrdma_path_create_conn(path);
	if (!conn) {
		xprtrdma_path_raise(path, XPRTRDMA_ON_FAULT);
		return;
	}
	spin_lock(&path->lock);
	path->conn = conn;
	spin_unlock(&path->lock);
	xprtrdma_attempt_begin_step(path);
	conn->protocol->resolve(conn, path->attempt.patience.limit - path->attempt.patience.interval / 2);
}

static void xprtrdma_path_connect(struct xprtrdma_path *path)
{
	struct xprtrdma_conn *conn = path->conn;

	if (!xprtrdma_selector_allows_source(&path->selector, &conn->source)) {
		xprtrdma_conn_fault(conn, RPCRDMA_CAUSE(CALLS_BOUND));
	} else if (conn->protocol->build(conn)) {
		xprtrdma_attempt_begin_request(path);
		conn->protocol->connect(conn);
	}
}

static u32 xprtrdma_path_age(const struct xprtrdma_path *path)
{
	return xprtrdma_now() - path->attempt.started_at;
}

static void xprtrdma_path_greet(struct xprtrdma_path *path)
{
	xprtrdma_conn_establish(path->conn);
	xprtrdma_attempt_end_request(path);
	xprtrdma_backoff_connected(&path->backoff, xprtrdma_path_age(path));
	xprtrdma_prover_begin(path);
	path->ops->greet(path);
}

static void xprtrdma_path_open(struct xprtrdma_path *path)
{
	xprtrdma_prover_free(path);
	xprtrdma_socket_close(&path->owner.last_socket);
	xprtrdma_backoff_connected(&path->backoff, xprtrdma_path_age(path));
	spin_lock(&path->lock);
	path->was_open = true;
	spin_unlock(&path->lock);
	xprtrdma_selector_opened(&path->selector, READ_ONCE(path->conn->greeted));
	path->ops->open(path);
}

/* A peer that has refused a probe would only break another connection. */
static void xprtrdma_path_do_as_asked(struct xprtrdma_path *path)
{
	u32 requests = xprtrdma_selector_take_requests(&path->selector);

	if (requests & XPRTRDMA_ASK_DROP)
		xprtrdma_conn_fault(path->conn, RPCRDMA_CAUSE(RECONNECT_ASKED));
	else if (requests & XPRTRDMA_ASK_PROBE && !path->conn->params.probes_refused)
		xprtrdma_conn_raise(path->conn, XPRTRDMA_ON_SILENCE);
}

static void xprtrdma_path_watch(struct xprtrdma_path *path)
{
	struct xprtrdma_traffic traffic = xprtrdma_conn_traffic(path->conn);

	/* A probe may have overtaken it, and the move may be off by now. */
	clear_bit(XPRTRDMA_ON_MOVE, &path->conn->events);
	xprtrdma_selector_note_traffic(&path->selector, traffic.heard_at, traffic.calls);
	if (xchg(&path->conn->is_asked_to_leave, false))
		xprtrdma_selector_note_drain(&path->selector);
	xprtrdma_conn_fault(path->conn, xprtrdma_calls_find_overdue(path->conn, xprtrdma_now()));
	xprtrdma_path_do_as_asked(path);
	if (path->conn->protocol->trim)
		path->conn->protocol->trim(path->conn);
	if (path->ops->watch)
		path->ops->watch(path);
}

static void xprtrdma_path_probe(struct xprtrdma_path *path)
{
	xprtrdma_conn_probe(path->conn);
}

/* Only an owner that asks for moves gets these two. */
static void xprtrdma_path_hold(struct xprtrdma_path *path)
{
	path->ops->hold(path);
}

static void xprtrdma_path_stay(struct xprtrdma_path *path)
{
	path->ops->stay(path);
}

static void xprtrdma_path_shut(struct xprtrdma_path *path)
{
	if (path->conn)
		xprtrdma_conn_shut(path->conn);
	xprtrdma_attempt_drop_pings(path);
	if (path->ops->shut)
		path->ops->shut(path);
}

static void xprtrdma_path_leave(struct xprtrdma_path *path)
{
	xprtrdma_conn_fault(path->conn, (struct rpcrdma_cause){ path->attempt.moves_for });
	xprtrdma_path_shut(path);
}

/* Returns the refusal. There is none, and no pause, while a rail is still untried. */
static int xprtrdma_path_learn(struct xprtrdma_path *path, const struct rpcrdma_cause *cause)
{
	struct xprtrdma_outcome outcome = {
		*cause, path->attempt.started_at, path->attempt.overtaken_on,
		path->attempt.was_querying, path->was_open,
	};
	struct xprtrdma_backoff *backoff = &path->backoff;
	u32 lifetime = xprtrdma_path_age(path);

	xprtrdma_backoff_ended(backoff, cause, xprtrdma_now() - path->attempt.patience.began);
	path->backoff_delay = 0;
	path->returns_at = jiffies;
	if (path->was_open) {
		xprtrdma_backoff_note_server(backoff, path->conn->features & RPCRDMA_ANSWERS_INQUIRIES,
					     xprtrdma_conn_traffic(path->conn).heard_at);
		path->returns_at += msecs_to_jiffies(xprtrdma_backoff_return(backoff, cause, lifetime,
									     get_random_u32()));
	}
	if (xprtrdma_selector_ended(&path->selector, &path->target, &outcome))
		return 0;
	path->backoff_delay = xprtrdma_backoff_delay(backoff, &outcome.cause,
						     xprtrdma_conn_traffic(path->conn).served, lifetime,
						     xprtrdma_tunable(max_backoff_ms), get_random_u32());
	return path->was_open ? 0 : xprtrdma_backoff_refusal(backoff, &outcome.cause);
}

static void xprtrdma_path_release(struct xprtrdma_path *path)
{
	struct rpcrdma_cause cause = RPCRDMA_CAUSE(NO_MEMORY);
	struct xprtrdma_conn *conn = path->conn;
	int refusal = 0;

	path->backoff_delay = xprtrdma_tunable(max_backoff_ms);
	if (conn) {
		conn->protocol->fence(conn);
		xprtrdma_prover_free(path);
		cause = xprtrdma_conn_cause(conn);
	}
	path->ops->end(path, &cause);
	if (conn) {
		refusal = xprtrdma_path_learn(path, &cause);
		spin_lock(&path->lock);
		path->conn = NULL;
		path->was_open = false;
		spin_unlock(&path->lock);
		conn->protocol->destroy(conn);
	}
	if (!READ_ONCE(path->selector.bound.calls))
		xprtrdma_socket_close(&path->owner.last_socket);
	if (path->ops->release)
		path->ops->release(path, refusal);
}

static void xprtrdma_path_wake(struct xprtrdma_path *path)
{
	path->ops->wake(path);
}

static void (*const xprtrdma_path_actions[XPRTRDMA_ACTIONS])(struct xprtrdma_path *) = {
	[XPRTRDMA_DO_RESOLVE]	= xprtrdma_path_resolve,
	[XPRTRDMA_DO_CONNECT]	= xprtrdma_path_connect,
	[XPRTRDMA_DO_GREET]	= xprtrdma_path_greet,
	[XPRTRDMA_DO_PROVE]	= xprtrdma_prover_advance,
	[XPRTRDMA_DO_OPEN]	= xprtrdma_path_open,
	[XPRTRDMA_DO_WATCH]	= xprtrdma_path_watch,
	[XPRTRDMA_DO_PROBE]	= xprtrdma_path_probe,
	[XPRTRDMA_DO_HOLD]	= xprtrdma_path_hold,
	[XPRTRDMA_DO_STAY]	= xprtrdma_path_stay,
	[XPRTRDMA_DO_LEAVE]	= xprtrdma_path_leave,
	[XPRTRDMA_DO_SHUT]	= xprtrdma_path_shut,
	[XPRTRDMA_DO_RELEASE]	= xprtrdma_path_release,
	[XPRTRDMA_DO_WAKE]	= xprtrdma_path_wake,
};

static u32 xprtrdma_path_timeout(struct xprtrdma_path *path)
{
	switch (xprtrdma_fsm[path->state].timer) {
	case XPRTRDMA_TIMER_CONNECT:
		return XPRTRDMA_PATIENCE_TICK;
	case XPRTRDMA_TIMER_GREET:
		return xprtrdma_backoff_greeting(&path->backoff,
						 xprtrdma_tunable(connect_timeout_ms));
	case XPRTRDMA_TIMER_PROVE:
		return XPRTRDMA_PROOF_TIMEOUT_MS;
	case XPRTRDMA_TIMER_WATCH:
		return WATCH_INTERVAL_MS;
	case XPRTRDMA_TIMER_PROBE:
		return xprtrdma_selector_has_choice(&path->selector) ?
		       xprtrdma_tunable(failover_timeout_ms) : xprtrdma_tunable(probe_timeout_ms);
	case XPRTRDMA_TIMER_MOVE:
		return xprtrdma_tunable(move_timeout_ms);
	case XPRTRDMA_TIMER_FENCE:
		return xprtrdma_tunable(fence_timeout_ms);
	case XPRTRDMA_TIMER_BACKOFF:
		return path->backoff_delay;
	case XPRTRDMA_TIMER_NONE:
		break;
	}
	return 0;
}

static void xprtrdma_path_enter(struct xprtrdma_path *path, enum xprtrdma_event event,
				enum xprtrdma_state state)
{
	struct rpcrdma_cause cause = {};

	if (path->conn)
		cause = xprtrdma_conn_cause(path->conn);
	if (path->state != XPRTRDMA_FENCING)
		path->attempt.last_state = path->state;
	trace_xprtrdma_state(path->xprt_id, path->conn ? path->conn->id : 0,
			     xprtrdma_fsm[path->state].name, xprtrdma_fsm[state].name,
			     xprtrdma_event_names[event], &cause);
	spin_lock(&path->lock);
	path->state = state;
	path->state_since = xprtrdma_now();
	spin_unlock(&path->lock);
}

static void xprtrdma_path_step(struct xprtrdma_path *path, enum xprtrdma_event event)
{
	const struct xprtrdma_transition *step = &xprtrdma_fsm[path->state].on[event];

	if (step->action == XPRTRDMA_IGNORE)
		return;
	if (step->reason && path->conn)
		xprtrdma_conn_fault(path->conn, (struct rpcrdma_cause){ .reason = step->reason });
	if (step->next != path->state)
		xprtrdma_path_enter(path, event, step->next);
	if (xprtrdma_path_actions[step->action])
		xprtrdma_path_actions[step->action](path);
	path->deadline = jiffies + msecs_to_jiffies(xprtrdma_path_timeout(path));
}

static bool xprtrdma_path_has_deadline(const struct xprtrdma_path *path)
{
	return xprtrdma_fsm[path->state].timer != XPRTRDMA_TIMER_NONE;
}

static bool xprtrdma_path_is_overdue(struct xprtrdma_path *path)
{
	if (!xprtrdma_path_has_deadline(path) || time_before(jiffies, path->deadline))
		return false;
	if (xprtrdma_fsm[path->state].timer != XPRTRDMA_TIMER_CONNECT || !path->conn ||
	    !xprtrdma_attempt_keeps_waiting(path))
		return true;
	path->deadline = jiffies + msecs_to_jiffies(xprtrdma_path_timeout(path));
	return false;
}

/* The event that the owner's demand stands for, if the present state heeds it. */
static enum xprtrdma_event xprtrdma_path_demanded(struct xprtrdma_path *path,
						  enum xprtrdma_demand demand)
{
	enum xprtrdma_event event = demand == XPRTRDMA_UNNEEDED ? XPRTRDMA_ON_CLOSE :
								  XPRTRDMA_ON_WANT;

	if (demand == XPRTRDMA_ON_REQUEST ||
	    (demand == XPRTRDMA_STANDING && time_before(jiffies, path->returns_at)) ||
	    xprtrdma_fsm[path->state].on[event].action == XPRTRDMA_IGNORE)
		return XPRTRDMA_EVENTS;
	return event;
}

/* Returns XPRTRDMA_EVENTS if nothing has happened, and then has set @demand. */
static enum xprtrdma_event xprtrdma_path_next_event(struct xprtrdma_path *path,
						    enum xprtrdma_demand *demand)
{
	enum xprtrdma_event event;

	for (event = 0; event < XPRTRDMA_ON_DEADLINE; event++) {
		if (test_and_clear_bit(event, &path->events) ||
		    (path->conn && test_and_clear_bit(event, &path->conn->events))) {
			path->closing |= event == XPRTRDMA_ON_CLOSE;
			return event;
		}
	}
	*demand = path->ops->demand(path);
	event = xprtrdma_path_demanded(path, *demand);
	if (event != XPRTRDMA_EVENTS)
		return event;
	if (test_and_clear_bit(XPRTRDMA_ON_DEADLINE, &path->events) &&
	    xprtrdma_fsm[path->state].timer == XPRTRDMA_TIMER_WATCH)
		return XPRTRDMA_ON_DEADLINE;
	return xprtrdma_path_is_overdue(path) ? XPRTRDMA_ON_DEADLINE : XPRTRDMA_EVENTS;
}

/* This does nothing if an event has queued the work again meanwhile. */
static void xprtrdma_path_sleep_until(struct xprtrdma_path *path, unsigned long time)
{
	queue_delayed_work(xprtrdma_workqueue, &path->owner.worker, max_t(long, time - jiffies, 0));
}

static void xprtrdma_path_work(struct work_struct *work)
{
	struct xprtrdma_path *path = container_of(work, struct xprtrdma_path, owner.worker.work);
	enum xprtrdma_demand demand = XPRTRDMA_ON_REQUEST;
	unsigned int flags = memalloc_nofs_save();
	enum xprtrdma_event event;

	while ((event = xprtrdma_path_next_event(path, &demand)) != XPRTRDMA_EVENTS)
		xprtrdma_path_step(path, event);
	if (path->closing && !path->conn) {
		path->closing = false;
		complete(&path->closed);
	}
	if (xprtrdma_path_has_deadline(path))
		xprtrdma_path_sleep_until(path, path->deadline);
	else if (demand == XPRTRDMA_STANDING)
		xprtrdma_path_sleep_until(path, path->returns_at);
	memalloc_nofs_restore(flags);
}

static void xprtrdma_path_on_alert(struct xprtrdma_rail_user *user)
{
	xprtrdma_path_hasten(container_of(user, struct xprtrdma_path, selector.user));
}

void xprtrdma_path_init(struct xprtrdma_path *path, const struct xprtrdma_path_ops *ops,
			const struct xprtrdma_conn_ops *conn_ops, struct net *net, u32 xprt_id,
			void *context)
{
	path->owner.ops = conn_ops;
	path->owner.on_own_reply = xprtrdma_prover_on_reply;
	path->owner.net = net;
	INIT_DELAYED_WORK(&path->owner.worker, xprtrdma_path_work);
	path->ops = ops;
	path->context = context;
	path->xprt_id = xprt_id;
	path->selector.servers = xprtrdma_servers_of(net);
	path->selector.alert = xprtrdma_path_on_alert;
	spin_lock_init(&path->lock);
	path->state_since = xprtrdma_now();
	path->returns_at = jiffies;
	init_completion(&path->closed);
}

/*
 * For a path that is closed, and that its owner no longer kicks. A dead connection's
 * CM handler can do so until its id is gone, which on iWARP can take minutes, and on a
 * paused port as long as the pause.
 */
void xprtrdma_path_destroy(struct xprtrdma_path *path)
{
	WARN_ON_ONCE(path->conn);
	xprtrdma_selector_leave(&path->selector);
	xprtrdma_socket_close(&path->owner.last_socket);
	wait_var_event(&path->owner.conns, !atomic_read(&path->owner.conns));
	cancel_delayed_work_sync(&path->owner.worker);
}
