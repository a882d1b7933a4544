// SPDX-License-Identifier: GPL-2.0
/*
 * The pings by which patience.c judges an attempt to connect. All of this belongs
 * to the path's worker.
 */
#include <linux/random.h>
#include <rpcrdma/features.h>

#include "attempt.h"
#include "base/tunables.h"
#include "rdma/conn.h"

static struct rpcrdma_ping *xprtrdma_attempt_ping(struct xprtrdma_path *path,
						  const struct xprtrdma_target *target)
{
	bool same_target = target->rail == path->target.rail && path->state == XPRTRDMA_CONNECTING;

	if (target->is_tcp)
		return NULL;
	return rpcrdma_ping_start(path->owner.net, target->from, target->to,
				  same_target && !path->target.is_tcp ?
				  xprtrdma_rdma_of(path->conn)->cm_id : NULL);
}

static void xprtrdma_attempt_ping_path(struct xprtrdma_path *path)
{
	rpcrdma_ping_drop(&path->attempt.ping);
	path->attempt.ping = xprtrdma_attempt_ping(path, &path->target);
}

static bool xprtrdma_attempt_is_querying(const struct xprtrdma_path *path)
{
	return path->state == XPRTRDMA_RESOLVING && READ_ONCE(path->conn->has_address);
}

/* A path query is left to finish, because asking again would swamp the subnet manager. */
static void xprtrdma_attempt_ping_rails(struct xprtrdma_path *path)
{
	struct xprtrdma_target target;
	u32 rail;

	for (rail = 0; rail < RPCRDMA_MAX_RAILS; rail++) {
		struct rpcrdma_ping **ping = &path->attempt.rail_pings[rail];

		if (rpcrdma_ping_is_querying(*ping) ||
		    (rail == path->target.rail && xprtrdma_attempt_is_querying(path)))
			continue;
		rpcrdma_ping_drop(ping);
		if (xprtrdma_selector_find(&path->selector, rail, &target))
			*ping = xprtrdma_attempt_ping(path, &target);
	}
}

/* Its own rail comes first, as the server's reply cache goes by our address. */
static u32 xprtrdma_attempt_find_answer(const struct xprtrdma_path *path)
{
	u32 rail, answered = XPRTRDMA_NO_RAIL;

	for (rail = 0; rail < RPCRDMA_MAX_RAILS; rail++)
		if (rpcrdma_ping_round_trip(path->attempt.rail_pings[rail]) &&
		    (answered == XPRTRDMA_NO_RAIL || rail == path->target.rail))
			answered = rail;
	return answered;
}

void xprtrdma_attempt_drop_pings(struct xprtrdma_path *path)
{
	u32 rail;

	rpcrdma_ping_drop(&path->attempt.ping);
	rpcrdma_ping_drop(&path->attempt.inquiry);
	for (rail = 0; rail < RPCRDMA_MAX_RAILS; rail++)
		rpcrdma_ping_drop(&path->attempt.rail_pings[rail]);
}

/* Resolving the route is one step, and connecting the other. */
void xprtrdma_attempt_begin_step(struct xprtrdma_path *path)
{
	xprtrdma_attempt_drop_pings(path);
	xprtrdma_patience_init(&path->attempt.patience, &path->backoff,
			       xprtrdma_tunable(connect_timeout_ms), get_random_u32(), xprtrdma_now());
}

void xprtrdma_attempt_begin_request(struct xprtrdma_path *path)
{
	bool has_choice = xprtrdma_selector_has_choice(&path->selector);
	struct xprtrdma_patience *patience = &path->attempt.patience;

	xprtrdma_attempt_begin_step(path);
	if (path->conn->is_iwarp || path->target.is_tcp)
		xprtrdma_patience_request_unpinged(patience, &path->backoff, has_choice);
	else if (xprtrdma_patience_request(patience, &path->backoff, has_choice))
		xprtrdma_attempt_ping_path(path);
}

/* The server has accepted, perhaps within a tick of answering the ping. */
void xprtrdma_attempt_end_request(struct xprtrdma_path *path)
{
	u32 round_trip = rpcrdma_ping_round_trip(path->attempt.ping);

	if (round_trip)
		xprtrdma_patience_heard(&path->attempt.patience, round_trip, xprtrdma_now());
	xprtrdma_attempt_drop_pings(path);
}

/* Neither its own ping nor any other has been answered. */
static bool xprtrdma_attempt_yields_to_tcp(struct xprtrdma_path *path, u64 now)
{
	struct xprtrdma_attempt *attempt = &path->attempt;

	if (path->target.is_tcp || attempt->patience.heard_at || attempt->patience.withdraw_at ||
	    now < attempt->patience.began + xprtrdma_tunable(failover_timeout_ms))
		return false;
	attempt->overtaken_on = xprtrdma_selector_find_tcp(&path->selector);
	attempt->was_querying = attempt->overtaken_on != XPRTRDMA_NO_RAIL &&
				xprtrdma_attempt_is_querying(path);
	return attempt->overtaken_on != XPRTRDMA_NO_RAIL;
}

bool xprtrdma_attempt_keeps_waiting(struct xprtrdma_path *path)
{
	enum rpcrdma_reason order = xprtrdma_selector_review_attempt(&path->selector);
	struct xprtrdma_attempt *attempt = &path->attempt;
	/* In this order, so that answers which came in order are never seen out of it. */
	u32 answered = xprtrdma_attempt_find_answer(path);
	u32 round_trip = rpcrdma_ping_round_trip(attempt->ping);
	u64 now = xprtrdma_now();

	if (order) {
		xprtrdma_conn_fault(path->conn, (struct rpcrdma_cause){ order });
		return false;
	}
	if (round_trip) {
		xprtrdma_patience_heard(&attempt->patience, round_trip, now);
		xprtrdma_attempt_drop_pings(path);
	} else if (answered != XPRTRDMA_NO_RAIL) {
		xprtrdma_patience_overtaken(&attempt->patience, answered == path->target.rail,
					    rpcrdma_ping_round_trip(attempt->rail_pings[answered]), now);
	}
	if (rpcrdma_ping_answer(attempt->inquiry) & RPCRDMA_NONE_WAITS)
		xprtrdma_patience_none_waits(&attempt->patience,
					     rpcrdma_ping_round_trip(attempt->inquiry), now);
	/* Or the CM would go on resending it, perhaps to another server. */
	if (xprtrdma_patience_is_past_inquiry(&attempt->patience, now))
		rpcrdma_ping_drop(&attempt->inquiry);
	if (xprtrdma_attempt_yields_to_tcp(path, now))
		return false;
	switch (xprtrdma_patience_review(&attempt->patience, now)) {
	case XPRTRDMA_PING_PATH:
		xprtrdma_attempt_ping_path(path);
		return true;
	case XPRTRDMA_PING_RAILS:
		xprtrdma_attempt_ping_rails(path);
		return true;
	case XPRTRDMA_INQUIRE:
		attempt->inquiry = rpcrdma_ping_launch(path->owner.net, path->target.from,
						       path->target.to,
						       xprtrdma_rdma_of(path->conn)->cm_id, true);
		return true;
	case XPRTRDMA_LOST:
		attempt->overtaken_on = path->target.rail;
		return false;
	case XPRTRDMA_OVERTAKEN:
		attempt->overtaken_on = answered;
		attempt->was_querying = xprtrdma_attempt_is_querying(path);
		return false;
	case XPRTRDMA_GIVE_UP:
		/* A path query has its own deadline. */
		xprtrdma_patience_renew(&attempt->patience, now);
		return xprtrdma_attempt_is_querying(path);
	default:
		return true;
	}
}
