// SPDX-License-Identifier: GPL-2.0
/*
 * Carries out what rails.c decides for a link: where to connect, when to move,
 * and which rail to send a scout along.
 *
 * A link that moves of its own accord first holds back new calls and waits for
 * its replies, so that it has nothing to resend from a new address. If it loses
 * changing calls to a server that keeps no replies, it stays with their address.
 */
#include "call.h"
#include "report.h"
#include "scout.h"
#include "tunables.h"

static void xprtrdma_path_describe(const struct xprtrdma_link *link, u32 rail,
				   struct xprtrdma_route *route)
{
	const struct xprtrdma_server *server = link->path.server;

	*route = (struct xprtrdma_route){ rail, server->ways[0].to, server->ways[rail] };
	rpc_set_port((struct sockaddr *)&route->way.to,
		     rpc_get_port((const struct sockaddr *)&link->xprt.addr));
}

/* A rail has worked, or has failed for @cause. Returns true if the administrator should hear. */
static bool xprtrdma_path_judge(struct xprtrdma_server *server, u32 number,
				const struct rpcrdma_cause *cause)
{
	struct xprtrdma_rails *rails = &server->rails;
	u64 now = xprtrdma_now();
	bool news;

	if (number == XPRTRDMA_NO_RAIL)
		return false;
	news = cause->reason ? xprtrdma_rail_fail(&rails->rail[number], now) :
	       xprtrdma_rail_pass(&rails->rail[number], xprtrdma_tunable(rail_hold_ms), now);
	if (!news || xprtrdma_rails_count(rails) == 1)
		return false;
	xprtrdma_server_alert(server);
	return true;
}

static bool xprtrdma_path_pick_for_scout(struct xprtrdma_link *link, struct xprtrdma_scout *scout)
{
	struct xprtrdma_path *path = &link->path;
	u32 rail = XPRTRDMA_NO_RAIL;

	spin_lock(&path->servers->lock);
	if (path->server)
		rail = xprtrdma_rails_find_due(&path->server->rails, xprtrdma_tunable(rail_check_ms),
					       xprtrdma_now());
	path->rider.scouting = rail;
	if (rail != XPRTRDMA_NO_RAIL) {
		scout->sent_at = xprtrdma_now();
		path->server->rails.rail[rail].tried_at = scout->sent_at;
		path->scout = scout;
		xprtrdma_path_describe(link, rail, &scout->route);
	}
	spin_unlock(&path->servers->lock);
	return rail != XPRTRDMA_NO_RAIL;
}

/* If a link has tried the rail since, its news is the fresher. */
static bool xprtrdma_path_awaits_scout(const struct xprtrdma_path *path)
{
	return path->scout && path->server && path->rider.scouting != XPRTRDMA_NO_RAIL &&
	       path->server->rails.rail[path->rider.scouting].tried_at == path->scout->sent_at;
}

static void xprtrdma_path_recall_scout(struct xprtrdma_path *path)
{
	spin_lock(&path->servers->lock);
	if (path->scout)
		complete(&path->scout->settled);
	path->scout = NULL;
	spin_unlock(&path->servers->lock);
}

static void xprtrdma_path_scout(struct work_struct *work)
{
	struct xprtrdma_link *link = container_of(work, struct xprtrdma_link, path.scouting);
	struct xprtrdma_path *path = &link->path;
	struct xprtrdma_scout scout = {};
	bool learnt, news = false;

	init_completion(&scout.settled);
	if (!xprtrdma_path_pick_for_scout(link, &scout))
		return;
	learnt = xprtrdma_scout_send(&scout, link);

	spin_lock(&path->servers->lock);
	if (xprtrdma_path_awaits_scout(path)) {
		struct xprtrdma_rails *rails = &path->server->rails;
		u32 rail = path->rider.scouting;
		u64 now = xprtrdma_now();

		if (learnt && !xprtrdma_rails_contradict(rails, rail, &scout.cause, now))
			news = xprtrdma_path_judge(path->server, rail, &scout.cause);
		xprtrdma_rail_pace(&rails->rail[rail], &scout.cause, now - scout.sent_at);
	}
	path->rider.scouting = XPRTRDMA_NO_RAIL;
	path->scout = NULL;
	spin_unlock(&path->servers->lock);
	if (news)
		xprtrdma_report_rail(&scout.route, &scout.cause);
	xprtrdma_scout_dismiss(&scout);
}

static bool xprtrdma_path_allows_resend(const struct xprtrdma_path *path, u32 rail)
{
	return rail != XPRTRDMA_NO_RAIL && path->server->ways[rail].unsafe_resend;
}

/* Must the attempt on the rider's rail come from link->bound_to? Only the worker changes that. */
static bool xprtrdma_path_is_bound(const struct xprtrdma_link *link)
{
	const struct xprtrdma_path *path = &link->path;

	return READ_ONCE(link->bound_calls) && !xprtrdma_path_allows_resend(path, path->rider.rail) &&
	       !xprtrdma_path_allows_resend(path, path->rider.opened_on);
}

/* The calls that were bound may have been killed, or have timed out. */
static void xprtrdma_path_review_bars(struct xprtrdma_link *link)
{
	if (!READ_ONCE(link->bound_calls))
		link->path.rider.barred = 0;
}

int xprtrdma_path_choose(struct xprtrdma_link *link, struct xprtrdma_route *route)
{
	struct xprtrdma_path *path = &link->path;

	if (link->scout) {
		*route = link->scout->route;
		return 0;
	}
	if (xprtrdma_server_join(link))
		return -ENOMEM;
	spin_lock(&path->servers->lock);
	path->rider.mount = READ_ONCE(path->mount);
	xprtrdma_path_review_bars(link);
	xprtrdma_path_describe(link, xprtrdma_rider_choose(&path->server->rails, &path->rider), route);
	/* The route may have come to prefer another source. */
	route->keeps_source = xprtrdma_path_is_bound(link) && route->rail == path->rider.opened_on &&
			      link->bound_to.ss_family == route->way.to.ss_family &&
			      !route->way.from.ss_family;
	if (route->keeps_source)
		route->way.from = link->bound_to;
	spin_unlock(&path->servers->lock);
	return 0;
}

/* Only once the route is resolved is its source address known. */
bool xprtrdma_path_may_resend(struct xprtrdma_conn *conn)
{
	struct xprtrdma_link *link = conn->link;
	bool is_bound;

	spin_lock(&link->path.servers->lock);
	is_bound = link->path.server && xprtrdma_path_is_bound(link);
	spin_unlock(&link->path.servers->lock);
	return !is_bound || rpc_cmp_addr((struct sockaddr *)&link->bound_to,
					 (struct sockaddr *)&conn->cm_id->route.addr.src_addr);
}

/* Returns false if there is no such rail that the link could take. A scout has none. */
bool xprtrdma_path_find_route(struct xprtrdma_link *link, u32 rail, struct xprtrdma_route *route)
{
	struct xprtrdma_path *path = &link->path;
	bool found;

	spin_lock(&path->servers->lock);
	found = path->server && path->server->rails.rail[rail].health &&
		!(path->rider.barred & 1U << rail);
	if (found)
		xprtrdma_path_describe(link, rail, route);
	spin_unlock(&path->servers->lock);
	return found;
}

/* The administrator's word does not wait for an attempt, which can take minutes. */
bool xprtrdma_path_ends_attempt(struct xprtrdma_conn *conn)
{
	struct xprtrdma_path *path = &conn->link->path;
	struct rpcrdma_cause cause = {};

	spin_lock(&path->servers->lock);
	xprtrdma_path_review_bars(conn->link);
	if (path->server)
		cause.reason = xprtrdma_rider_review_attempt(&path->server->rails, &path->rider);
	spin_unlock(&path->servers->lock);
	xprtrdma_conn_fault(conn, cause);
	return cause.reason;
}

void xprtrdma_path_opened(struct xprtrdma_conn *conn)
{
	const struct rpcrdma_cause no_fault = {};
	struct xprtrdma_path *path = &conn->link->path;
	bool news;

	if (!path->server)
		return;
	spin_lock(&path->servers->lock);
	xprtrdma_rider_connected(&path->rider);
	news = READ_ONCE(conn->greeted) &&
	       xprtrdma_path_judge(path->server, path->rider.rail, &no_fault);
	spin_unlock(&path->servers->lock);
	if (news)
		xprtrdma_report_rail(&conn->route, &no_fault);
}

/* Returns true if a rail is to be tried at once. Otherwise @cause is what counts for all. */
bool xprtrdma_path_ended(struct xprtrdma_conn *conn, struct rpcrdma_cause *cause)
{
	struct xprtrdma_path *path = &conn->link->path;
	const struct rpcrdma_cause own = *cause;
	u32 answered = conn->attempt.overtaken_on;
	struct xprtrdma_rails *rails;
	enum xprtrdma_blame blame;
	u64 now = xprtrdma_now();
	bool news, next;

	if (!path->server)
		return false;
	rails = &path->server->rails;
	spin_lock(&path->servers->lock);
	blame = xprtrdma_rider_ended(rails, &path->rider, cause, conn->started_at, now);
	if (answered == conn->route.rail)
		blame = XPRTRDMA_BLAMELESS;
	/* The subnet manager's answers come in no order, and our old address may be gone. */
	if (blame == XPRTRDMA_BROKEN &&
	    (conn->attempt.was_querying || (conn->route.keeps_source && !conn->was_open)))
		blame = XPRTRDMA_DOUBTFUL;
	if (blame == XPRTRDMA_DOUBTFUL)
		xprtrdma_rail_doubt(&rails->rail[path->rider.rail], now);
	news = blame == XPRTRDMA_BROKEN && xprtrdma_path_judge(path->server, path->rider.rail, cause);
	next = xprtrdma_rider_follow(rails, &path->rider, answered) ||
	       (blame && !conn->was_open && xprtrdma_rider_try_next(rails, &path->rider, cause));
	spin_unlock(&path->servers->lock);
	if (news)
		xprtrdma_report_rail(&conn->route, &own);
	return next;
}

/* With the gate held no call is on its way in, so the last reply ends the connection. */
static void xprtrdma_path_set_out(struct xprtrdma_conn *conn, enum rpcrdma_reason reason)
{
	struct xprtrdma_link *link = conn->link;

	conn->leave_by = xprtrdma_now() + xprtrdma_tunable(move_timeout_ms);
	mutex_lock(&link->gate);
	spin_lock(&link->lock);
	conn->leaving.reason = reason;
	xprtrdma_conn_leave_if_quiet(conn);
	spin_unlock(&link->lock);
	mutex_unlock(&link->gate);
}

/*
 * The replies are late. Only the administrator's word is worth resending their calls,
 * and not even that if they would then wait for a rail that is gone.
 */
static void xprtrdma_path_stop_waiting(struct xprtrdma_conn *conn)
{
	struct xprtrdma_link *link = conn->link;

	if (conn->leaving.reason == RPCRDMA_CAUSE_RAIL_DELETED && xprtrdma_call_any_would_bind(conn))
		return;
	if (conn->leaving.reason == RPCRDMA_CAUSE_RECONNECT_ASKED ||
	    conn->leaving.reason == RPCRDMA_CAUSE_RAIL_DELETED) {
		xprtrdma_conn_fault(conn, conn->leaving);
		return;
	}
	spin_lock(&link->lock);
	conn->leaving.reason = RPCRDMA_CAUSE_NONE;
	spin_unlock(&link->lock);
	/* The last reply may just have come. */
	if (xprtrdma_conn_has_failed(conn))
		return;

	spin_lock(&link->path.servers->lock);
	xprtrdma_rider_stay(&link->path.rider, xprtrdma_now());
	spin_unlock(&link->path.servers->lock);
	rpc_wake_up(&link->parked);
}

void xprtrdma_path_review(struct xprtrdma_conn *conn)
{
	struct xprtrdma_path *path = &conn->link->path;
	u64 now = xprtrdma_now(), heard_at;
	enum rpcrdma_reason reason;

	spin_lock(&conn->link->lock);
	heard_at = conn->heard_at;
	xprtrdma_conn_leave_if_quiet(conn);
	spin_unlock(&conn->link->lock);
	if (!path->server || xprtrdma_conn_has_failed(conn))
		return;
	if (conn->leaving.reason) {
		if (now >= conn->leave_by)
			xprtrdma_path_stop_waiting(conn);
		return;
	}

	spin_lock(&path->servers->lock);
	path->rider.heard_at = heard_at;
	path->rider.takes_callbacks = READ_ONCE(conn->link->takes_callbacks);
	reason = xprtrdma_rider_review(&path->server->rails, &path->rider, now);
	if (path->rider.scouting == XPRTRDMA_NO_RAIL &&
	    xprtrdma_rails_find_due(&path->server->rails, xprtrdma_tunable(rail_check_ms), now) !=
	    XPRTRDMA_NO_RAIL)
		queue_work(system_long_wq, &path->scouting);
	spin_unlock(&path->servers->lock);
	if (reason)
		xprtrdma_path_set_out(conn, reason);
}

bool xprtrdma_path_has_choice(struct xprtrdma_link *link)
{
	struct xprtrdma_path *path = &link->path;
	bool choice;

	spin_lock(&path->servers->lock);
	choice = path->server && xprtrdma_rails_count(&path->server->rails) > 1;
	spin_unlock(&path->servers->lock);
	return choice;
}

/* Only the worker changes this. */
bool xprtrdma_path_is_moving(struct xprtrdma_link *link)
{
	return link->path.rider.moving;
}

/* SUNRPC has closed the link, so it must not connect again unasked. */
void xprtrdma_path_rest(struct xprtrdma_link *link)
{
	spin_lock(&link->path.servers->lock);
	link->path.rider.moving = false;
	spin_unlock(&link->path.servers->lock);
}

void xprtrdma_path_init(struct xprtrdma_link *link)
{
	link->path.servers = xprtrdma_servers_of(link->xprt.xprt_net);
	INIT_WORK(&link->path.scouting, xprtrdma_path_scout);
}

/* For a link that is closed. Afterwards no other link and no administrator can kick it. */
void xprtrdma_path_destroy(struct xprtrdma_link *link)
{
	if (link->scout)
		return;
	/* With no server, no further scout can set out. */
	xprtrdma_server_leave(link);
	xprtrdma_path_recall_scout(&link->path);
	cancel_work_sync(&link->path.scouting);
}
