// SPDX-License-Identifier: GPL-2.0
/*
 * Links with the default parameters, one rail and one call to resend. The real fsm.c,
 * patience.c, backoff.c, rails.c and stall.c decide; this stands in for worker.c, attempt.c,
 * selector.c and watchdog.c, whose functions it names.
 *
 * A route resolves even while the server is silent, as one from a cache does. That
 * is the harder case, because requests and pings are under way when it returns.
 */
#include <rpcrdma/stall.h>
#include <xprtrdma/path/fsm.h>
#include <xprtrdma/path/patience.h>
#include <xprtrdma/rails/rails.h>
#include <xprtrdma/path/backoff.h>

#include "world.h"

#define CONNECT_TIMEOUT_MS	(scenario.ping_ms ?: 1500)
#define MAX_BACKOFF_MS		2500
#define RESEND_TIMEOUT_MS	2000
#define RAIL_HOLD_MS		10000
#define WATCH_INTERVAL_MS	500
#define ACK_TIMEOUT_MS		536
#define UPTIME_MS		3600000
/* A timer fires a jiffy late. */
#define TICK			((XPRTRDMA_PATIENCE_TICK + 4) * MS)
/* From a new CM id to a queue pair: this, and up to as much again. */
#define RESOLVE			(1 * MS)

struct conn {
	u64 started_at;
	struct rpcrdma_cause cause;
	struct request *request, *ping, *rail_ping, *inquiry;
	struct xprtrdma_patience patience;
	u64 ticks_from;
	u32 overtaken_on;
	struct rpcrdma_stall stall;
	u64 call_sent_at;
	bool greeted, was_open, served;
};

struct link {
	u32 number;
	struct xprtrdma_rails *rails;
	struct xprtrdma_rail_user user;
	enum xprtrdma_state state;
	struct xprtrdma_backoff backoff;
	u32 backoff_delay;
	u32 timer;		/* only the latest counts */
	u32 conn_id;
	struct conn conn;
};

static void step(struct link *link, enum xprtrdma_event event);

static u64 clock_ms(u64 time)
{
	return UPTIME_MS + time / MS;
}

static void drop(struct request **request)
{
	if (*request)
		cm_destroy(*request);
	*request = NULL;
}

static u32 round_trip(const struct request *ping)
{
	return ping ? ping->round_trip_ms : 0;
}

static bool none_waits(const struct conn *conn)
{
	return conn->inquiry && conn->inquiry->none_waits;
}

static void start_ping(struct link *link, struct request **ping)
{
	drop(ping);
	*ping = cm_connect(link, link->number, true);
}

static void attempt_drop_pings(struct conn *conn)
{
	drop(&conn->ping);
	drop(&conn->rail_ping);
	drop(&conn->inquiry);
}

static void attempt_begin_step(struct link *link)
{
	attempt_drop_pings(&link->conn);
	xprtrdma_patience_init(&link->conn.patience, &link->backoff, CONNECT_TIMEOUT_MS, random_u32(),
			       clock_ms(now));
	link->conn.ticks_from = now;
}

static bool attempt_keeps_waiting(struct link *link)
{
	struct conn *conn = &link->conn;

	if (round_trip(conn->ping)) {
		xprtrdma_patience_heard(&conn->patience, round_trip(conn->ping), clock_ms(now));
		attempt_drop_pings(conn);
	} else if (round_trip(conn->rail_ping)) {
		xprtrdma_patience_overtaken(&conn->patience, true, round_trip(conn->rail_ping),
					    clock_ms(now));
	}
	if (none_waits(conn))
		xprtrdma_patience_none_waits(&conn->patience, round_trip(conn->inquiry), clock_ms(now));
	if (xprtrdma_patience_is_past_inquiry(&conn->patience, clock_ms(now)))
		drop(&conn->inquiry);
	switch (xprtrdma_patience_review(&conn->patience, clock_ms(now))) {
	case XPRTRDMA_PING_PATH:
		start_ping(link, &conn->ping);
		return true;
	case XPRTRDMA_PING_RAILS:
		start_ping(link, &conn->rail_ping);
		return true;
	case XPRTRDMA_INQUIRE:
		start_ping(link, &conn->inquiry);
		conn->inquiry->is_inquiry = true;
		outcome.inquiries++;
		return true;
	case XPRTRDMA_LOST:
	case XPRTRDMA_OVERTAKEN:
		conn->overtaken_on = 0;
		outcome.overtaken++;
		return false;
	case XPRTRDMA_GIVE_UP:
		outcome.given_up++;
		return false;
	default:
		return true;
	}
}

/* The wait for the next tick at which anything happens, unless a ping is answered first. */
static u64 attempt_next_tick(const struct conn *conn)
{
	u64 tick = now + TICK - (now - conn->ticks_from) % TICK;
	struct xprtrdma_patience trial = conn->patience;

	if (!round_trip(conn->ping) && !round_trip(conn->rail_ping) && !none_waits(conn))
		while (xprtrdma_patience_review(&trial, clock_ms(tick)) == XPRTRDMA_KEEP_WAITING)
			tick += TICK;
	return tick - now;
}

static void on_timer(void *object, u32 timer);

static void link_arm(struct link *link)
{
	u64 delay;

	link->timer++;
	switch (xprtrdma_fsm[link->state].timer) {
	case XPRTRDMA_TIMER_CONNECT:
		delay = scenario.give_up_ms * MS ?: attempt_next_tick(&link->conn);
		break;
	case XPRTRDMA_TIMER_GREET:
		delay = xprtrdma_backoff_greeting(&link->backoff, CONNECT_TIMEOUT_MS) * MS;
		break;
	case XPRTRDMA_TIMER_WATCH:
		if (link->conn.served)
			return;
		delay = WATCH_INTERVAL_MS * MS;
		break;
	case XPRTRDMA_TIMER_BACKOFF:
		delay = link->backoff_delay * MS;
		break;
	default:
		return;
	}
	after(delay, on_timer, link, link->timer);
}

static void on_timer(void *object, u32 timer)
{
	struct link *link = object;

	if (timer != link->timer)
		return;
	if (xprtrdma_fsm[link->state].timer == XPRTRDMA_TIMER_CONNECT && !scenario.give_up_ms &&
	    attempt_keeps_waiting(link))
		link_arm(link);
	else
		step(link, XPRTRDMA_ON_DEADLINE);
}

static void on_route(void *object, u32 conn_id)
{
	struct link *link = object;

	if (conn_id == link->conn_id)
		step(link, XPRTRDMA_ON_ROUTE);
}

static void link_resolve(struct link *link)
{
	xprtrdma_rail_user_choose(link->rails, &link->user);
	link->conn = (struct conn){ .started_at = clock_ms(now), .overtaken_on = XPRTRDMA_NO_RAIL };
	attempt_begin_step(link);
	after(RESOLVE + random_u32() % RESOLVE, on_route, link, ++link->conn_id);
}

static void link_connect(struct link *link)
{
	attempt_begin_step(link);
	if (xprtrdma_patience_request(&link->conn.patience, &link->backoff, false) && !scenario.give_up_ms)
		start_ping(link, &link->conn.ping);
	link->conn.request = cm_connect(link, link->number, false);
}

static void link_greet(struct link *link)
{
	attempt_drop_pings(&link->conn);
	xprtrdma_backoff_connected(&link->backoff, clock_ms(now) - link->conn.started_at);
	server_on_call(link->conn.request, true);
}

static void link_open(struct link *link)
{
	struct conn *conn = &link->conn;

	xprtrdma_backoff_connected(&link->backoff, clock_ms(now) - conn->started_at);
	xprtrdma_rail_user_connected(link->rails, &link->user);
	if (conn->greeted)
		xprtrdma_rail_pass(link->rails->rail, RAIL_HOLD_MS, false, clock_ms(now));
	conn->was_open = true;
	conn->call_sent_at = clock_ms(now);
	server_on_call(conn->request, false);
}

/* Our server says that it holds duplicates, which turns this timeout off. */
static bool call_is_overdue(const struct link *link)
{
	return scenario.server != STORM_OURS && !link->conn.served &&
	       clock_ms(now) >= link->conn.call_sent_at +
				xprtrdma_backoff_resend(&link->backoff, RESEND_TIMEOUT_MS);
}

static bool path_ended(struct link *link, struct rpcrdma_cause *cause)
{
	struct conn *conn = &link->conn;
	enum xprtrdma_blame blame;

	blame = xprtrdma_rail_user_ended(link->rails, &link->user, cause, conn->started_at,
					 clock_ms(now));
	if (conn->overtaken_on == link->user.rail)
		blame = XPRTRDMA_BLAMELESS;
	if (blame == XPRTRDMA_DOUBTFUL)
		xprtrdma_rail_doubt(link->rails->rail, clock_ms(now));
	if (blame == XPRTRDMA_BROKEN)
		xprtrdma_rail_fail(link->rails->rail, clock_ms(now));
	return xprtrdma_rail_user_follow(link->rails, &link->user, conn->overtaken_on) ||
	       (blame && !conn->was_open &&
		xprtrdma_rail_user_try_next(link->rails, &link->user, cause));
}

static void link_learn(struct link *link)
{
	struct rpcrdma_cause cause = link->conn.cause;
	u32 lifetime = clock_ms(now) - link->conn.started_at;

	xprtrdma_backoff_ended(&link->backoff, &cause, clock_ms(now) - link->conn.patience.began);
	/* The harder case: it was heard until now. */
	if (link->conn.was_open)
		xprtrdma_backoff_note_server(&link->backoff, scenario.server == STORM_OURS, clock_ms(now));
	link->backoff_delay = path_ended(link, &cause) ? 0 :
			      xprtrdma_backoff_delay(&link->backoff, &cause, link->conn.served, lifetime,
						     MAX_BACKOFF_MS, random_u32());
}

/* Returns the event that follows at once, or XPRTRDMA_EVENTS. */
static enum xprtrdma_event link_act(struct link *link, enum xprtrdma_action action)
{
	switch (action) {
	case XPRTRDMA_DO_RESOLVE:
		link_resolve(link);
		break;
	case XPRTRDMA_DO_CONNECT:
		link_connect(link);
		break;
	case XPRTRDMA_DO_GREET:
		link_greet(link);
		break;
	case XPRTRDMA_DO_OPEN:
		link_open(link);
		break;
	case XPRTRDMA_DO_WATCH:
		if (!call_is_overdue(link))
			break;
		outcome.resends_ignored++;
		link->conn.cause.reason = RPCRDMA_CAUSE_RESEND_IGNORED;
		return XPRTRDMA_ON_FAULT;
	case XPRTRDMA_DO_SHUT:
		attempt_drop_pings(&link->conn);
		drop(&link->conn.request);
		return XPRTRDMA_ON_DRAINED;
	case XPRTRDMA_DO_RELEASE:
		link_learn(link);
		break;
	case XPRTRDMA_DO_WAKE:
		return XPRTRDMA_ON_WANT;
	default:
		break;
	}
	return XPRTRDMA_EVENTS;
}

static void step(struct link *link, enum xprtrdma_event event)
{
	while (event != XPRTRDMA_EVENTS) {
		const struct xprtrdma_transition *rule = &xprtrdma_fsm[link->state].on[event];

		if (rule->action == XPRTRDMA_IGNORE)
			return;
		if (rule->reason)
			link->conn.cause.reason = rule->reason;
		link->state = rule->next;
		event = link_act(link, rule->action);
		link_arm(link);
	}
}

void client_on_established(struct request *request)
{
	step(request->link, XPRTRDMA_ON_ESTABLISHED);
}

/* A ping's outcome waits for the next tick. */
void client_on_failure(struct request *request, enum rpcrdma_reason reason)
{
	struct link *link = request->link;

	if (request->is_ping) {
		link_arm(link);
		return;
	}
	link->conn.cause.reason = reason;
	step(link, XPRTRDMA_ON_FAULT);
}

void client_on_reply(void *object, u32 is_greeting)
{
	struct request *request = object;
	struct link *link = request->link;

	if (request != link->conn.request)
		return;
	if (is_greeting) {
		link->conn.greeted = true;
		step(link, XPRTRDMA_ON_GREETED);
		return;
	}
	link->conn.served = true;
	count_served();
}

/* Ends the connection from before the start, unless that is gone. */
static void on_break(void *object, u32 reason)
{
	struct link *link = object;

	if (link->conn_id)
		return;
	cm_hang_up_old();
	link->conn.cause.reason = reason;
	step(link, XPRTRDMA_ON_FAULT);
}

/* The cut has taken the Send Queue with it. */
static void watchdog_work(void *object, u32 unused)
{
	static const struct rpcrdma_sendq stopped = { .posted = 1, .signalled = 1 };
	struct link *link = object;
	struct conn *conn = &link->conn;
	enum rpcrdma_stall_verdict verdict;

	if (link->state != XPRTRDMA_READY || link->conn_id)
		return;
	verdict = rpcrdma_stall_look(&conn->stall, &stopped, RPCRDMA_STALL_INLINE_WINDOWS,
				     round_trip(conn->ping), ACK_TIMEOUT_MS, CONNECT_TIMEOUT_MS);
	if (verdict == RPCRDMA_STALL_DEAD) {
		outcome.stalled++;
		on_break(link, RPCRDMA_CAUSE_SEND_QUEUE_STALLED);
		return;
	}
	if (verdict == RPCRDMA_STALL_PING_AGAIN)
		start_ping(link, &conn->ping);
	after(RPCRDMA_STALL_TICK_MS * MS, watchdog_work, link, 0);
}

static void link_break_later(struct link *link)
{
	bool is_cut = scenario.silent_ms && !scenario.hangs_up;

	after(scenario.unnoticed_ms * MS + random_u32() % (scenario.noticed_ms * MS + 1), on_break,
	      link, is_cut ? RPCRDMA_CAUSE_PEER_SILENT : RPCRDMA_CAUSE_DISCONNECTED);
	if (is_cut)
		after(random_u32() % (RPCRDMA_STALL_TICK_MS * MS), watchdog_work, link, 0);
}

/* Each link has been connected since its node booted. */
void client_init(void)
{
	struct xprtrdma_rails *rails = NULL;

	for (u32 number = 0; number < scenario.links; number++) {
		struct link *link = allocate(sizeof(*link));

		if (number % STORM_NCONNECT == 0) {
			rails = allocate(sizeof(*rails));
			xprtrdma_rails_init(rails, 1);
			xprtrdma_rail_pass(rails->rail, RAIL_HOLD_MS, false, 1);
		}
		*link = (struct link){
			.number = number, .rails = rails, .state = XPRTRDMA_READY,
			.conn = { 1, .overtaken_on = XPRTRDMA_NO_RAIL, .was_open = true, .served = true },
		};
		xprtrdma_rail_user_join(rails, &link->user);
		xprtrdma_rail_user_choose(rails, &link->user);
		xprtrdma_rail_user_connected(rails, &link->user);
		xprtrdma_backoff_connected(&link->backoff, 10);
		link_break_later(link);
	}
}
