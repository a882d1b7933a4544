// SPDX-License-Identifier: GPL-2.0
/*
 * The pings by which patience.c judges an attempt to connect. All of this belongs
 * to the link's worker.
 */
#include <linux/random.h>

#include "conn.h"
#include "tunables.h"

static struct rpcrdma_ping *xprtrdma_attempt_ping(struct xprtrdma_conn *conn,
						  const struct xprtrdma_route *route)
{
	bool same_path = route->rail == conn->route.rail && conn->link->state == XPRTRDMA_CONNECTING;

	return rpcrdma_ping_start(xprtrdma_reaper_queue, conn->link->xprt.xprt_net, route->way.from,
				  route->way.to, same_path ? conn->cm_id : NULL);
}

static void xprtrdma_attempt_ping_path(struct xprtrdma_conn *conn)
{
	rpcrdma_ping_drop(&conn->attempt.ping);
	conn->attempt.ping = xprtrdma_attempt_ping(conn, &conn->route);
}

static bool xprtrdma_attempt_is_querying(const struct xprtrdma_conn *conn)
{
	return conn->link->state == XPRTRDMA_RESOLVING && READ_ONCE(conn->attempt.has_address);
}

/* A path query is left to finish, because asking again would swamp the subnet manager. */
static void xprtrdma_attempt_ping_rails(struct xprtrdma_conn *conn)
{
	struct xprtrdma_route route;
	u32 rail;

	for (rail = 0; rail < RPCRDMA_MAX_RAILS; rail++) {
		struct rpcrdma_ping **ping = &conn->attempt.rail_pings[rail];

		if (rpcrdma_ping_is_querying(*ping) ||
		    (rail == conn->route.rail && xprtrdma_attempt_is_querying(conn)))
			continue;
		rpcrdma_ping_drop(ping);
		if (xprtrdma_path_find_route(conn->link, rail, &route))
			*ping = xprtrdma_attempt_ping(conn, &route);
	}
}

/* Its own rail comes first, as the server's reply cache goes by our address. */
static u32 xprtrdma_attempt_find_answer(const struct xprtrdma_conn *conn)
{
	u32 rail, answered = XPRTRDMA_NO_RAIL;

	for (rail = 0; rail < RPCRDMA_MAX_RAILS; rail++)
		if (rpcrdma_ping_round_trip(conn->attempt.rail_pings[rail]) &&
		    (answered == XPRTRDMA_NO_RAIL || rail == conn->route.rail))
			answered = rail;
	return answered;
}

void xprtrdma_attempt_drop_pings(struct xprtrdma_conn *conn)
{
	u32 rail;

	rpcrdma_ping_drop(&conn->attempt.ping);
	for (rail = 0; rail < RPCRDMA_MAX_RAILS; rail++)
		rpcrdma_ping_drop(&conn->attempt.rail_pings[rail]);
}

/* Resolving the route is one step, and connecting the other. */
void xprtrdma_attempt_begin_step(struct xprtrdma_conn *conn)
{
	xprtrdma_attempt_drop_pings(conn);
	xprtrdma_patience_init(&conn->attempt.patience, &conn->link->backoff,
			       xprtrdma_tunable(connect_timeout_ms), get_random_u32(), xprtrdma_now());
}

void xprtrdma_attempt_begin_request(struct xprtrdma_conn *conn)
{
	struct xprtrdma_patience *patience = &conn->attempt.patience;
	struct xprtrdma_link *link = conn->link;

	xprtrdma_attempt_begin_step(conn);
	if (!rpcrdma_ping_is_possible(conn->cm_id))
		xprtrdma_patience_request_unpinged(patience, &link->backoff,
						   xprtrdma_path_has_choice(link));
	else if (xprtrdma_patience_request(patience, &link->backoff))
		xprtrdma_attempt_ping_path(conn);
}

bool xprtrdma_attempt_keeps_waiting(struct xprtrdma_conn *conn)
{
	struct xprtrdma_attempt *attempt = &conn->attempt;
	/* In this order, so that answers which came in order are never seen out of it. */
	u32 answered = xprtrdma_attempt_find_answer(conn);
	u32 round_trip = rpcrdma_ping_round_trip(attempt->ping);
	u64 now = xprtrdma_now();

	if (xprtrdma_path_ends_attempt(conn))
		return false;
	if (round_trip) {
		xprtrdma_patience_heard(&attempt->patience, round_trip, now);
		xprtrdma_attempt_drop_pings(conn);
	} else if (answered != XPRTRDMA_NO_RAIL) {
		xprtrdma_patience_overtaken(&attempt->patience, answered == conn->route.rail,
					    rpcrdma_ping_round_trip(attempt->rail_pings[answered]), now);
	}
	switch (xprtrdma_patience_review(&attempt->patience, now)) {
	case XPRTRDMA_PING_PATH:
		xprtrdma_attempt_ping_path(conn);
		return true;
	case XPRTRDMA_PING_RAILS:
		xprtrdma_attempt_ping_rails(conn);
		return true;
	case XPRTRDMA_OVERTAKEN:
		attempt->overtaken_on = answered;
		attempt->was_querying = xprtrdma_attempt_is_querying(conn);
		return false;
	case XPRTRDMA_GIVE_UP:
		/* A path query has its own deadline. */
		xprtrdma_patience_renew(&attempt->patience, now);
		return xprtrdma_attempt_is_querying(conn);
	default:
		return true;
	}
}
