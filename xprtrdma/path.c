// SPDX-License-Identifier: GPL-2.0
/*
 * Carries out what rails.c decides for a link: where to connect, when to move,
 * and which rail to send a rail check along.
 *
 * A link that moves of its own accord first holds back new calls and waits for
 * its replies, so that it has nothing to resend from a new address. If it loses
 * changing calls to a server that keeps no replies, it stays with their address.
 */
#include "call.h"
#include "rail_check.h"
#include "report.h"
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

static bool xprtrdma_path_pick_for_check(struct xprtrdma_link *link,
					 struct xprtrdma_rail_check *check)
{
	struct xprtrdma_path *path = &link->path;
	u32 rail = XPRTRDMA_NO_RAIL;

	spin_lock(&path->servers->lock);
	if (path->server)
		rail = xprtrdma_rails_find_due(&path->server->rails, xprtrdma_tunable(rail_check_ms),
					       xprtrdma_now());
	path->user.checking = rail;
	if (rail != XPRTRDMA_NO_RAIL) {
		check->sent_at = xprtrdma_now();
		path->server->rails.rail[rail].tried_at = check->sent_at;
		path->check = check;
		xprtrdma_path_describe(link, rail, &check->route);
	}
	spin_unlock(&path->servers->lock);
	return rail != XPRTRDMA_NO_RAIL;
}

/* If a link has tried the rail since, its news is the fresher. */
static bool xprtrdma_path_awaits_check(const struct xprtrdma_path *path)
{
	return path->check && path->server && path->user.checking != XPRTRDMA_NO_RAIL &&
	       path->server->rails.rail[path->user.checking].tried_at == path->check->sent_at;
}

static void xprtrdma_path_cancel_check(struct xprtrdma_path *path)
{
	spin_lock(&path->servers->lock);
	if (path->check)
		complete(&path->check->settled);
	path->check = NULL;
	spin_unlock(&path->servers->lock);
}

static void xprtrdma_path_check_rail(struct work_struct *work)
{
	struct xprtrdma_link *link = container_of(work, struct xprtrdma_link, path.checking);
	struct xprtrdma_path *path = &link->path;
	struct xprtrdma_rail_check check = {};
	bool learnt, news = false;

	init_completion(&check.settled);
	if (!xprtrdma_path_pick_for_check(link, &check))
		return;
	learnt = xprtrdma_rail_check_run(&check, link);

	spin_lock(&path->servers->lock);
	if (xprtrdma_path_awaits_check(path)) {
		struct xprtrdma_rails *rails = &path->server->rails;
		u32 rail = path->user.checking;
		u64 now = xprtrdma_now();

		if (learnt && !xprtrdma_rails_contradict(rails, rail, &check.cause, now))
			news = xprtrdma_path_judge(path->server, rail, &check.cause);
		xprtrdma_rail_pace(&rails->rail[rail], &check.cause, now - check.sent_at);
	}
	path->user.checking = XPRTRDMA_NO_RAIL;
	path->check = NULL;
	spin_unlock(&path->servers->lock);
	if (news)
		xprtrdma_report_rail(&check.route, &check.cause);
	xprtrdma_rail_check_free(&check);
}

static bool xprtrdma_path_allows_resend(const struct xprtrdma_path *path, u32 rail)
{
	return rail != XPRTRDMA_NO_RAIL && path->server->ways[rail].unsafe_resend;
}

/* Must the attempt on the chosen rail come from link->bound_to? Only the worker changes that. */
static bool xprtrdma_path_is_bound(const struct xprtrdma_link *link)
{
	const struct xprtrdma_path *path = &link->path;

	return READ_ONCE(link->bound_calls) &&
	       !xprtrdma_path_allows_resend(path, path->user.rail) &&
	       !xprtrdma_path_allows_resend(path, path->user.opened_on);
}

/* The calls that were bound may have been killed, or have timed out. */
static void xprtrdma_path_review_bars(struct xprtrdma_link *link)
{
	if (!READ_ONCE(link->bound_calls))
		link->path.user.barred = 0;
}

int xprtrdma_path_choose(struct xprtrdma_link *link, struct xprtrdma_route *route)
{
	struct xprtrdma_path *path = &link->path;

	if (link->check) {
		*route = link->check->route;
		return 0;
	}
	if (xprtrdma_server_join(link))
		return -ENOMEM;
	spin_lock(&path->servers->lock);
	path->user.mount = READ_ONCE(path->mount);
	xprtrdma_path_review_bars(link);
	xprtrdma_path_describe(link, xprtrdma_rail_user_choose(&path->server->rails, &path->user),
			       route);
	/* The route may have come to prefer another source. */
	route->keeps_source = xprtrdma_path_is_bound(link) && route->rail == path->user.opened_on &&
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

/* Returns false if there is no such rail that the link could take. A rail check has none. */
bool xprtrdma_path_find_route(struct xprtrdma_link *link, u32 rail, struct xprtrdma_route *route)
{
	struct xprtrdma_path *path = &link->path;
	bool found;

	spin_lock(&path->servers->lock);
	found = path->server && path->server->rails.rail[rail].health &&
		!(path->user.barred & 1U << rail);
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
		cause.reason = xprtrdma_rail_user_review_attempt(&path->server->rails, &path->user);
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
	xprtrdma_rail_user_connected(&path->user);
	news = READ_ONCE(conn->greeted) &&
	       xprtrdma_path_judge(path->server, path->user.rail, &no_fault);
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
	blame = xprtrdma_rail_user_ended(rails, &path->user, cause, conn->started_at, now);
	if (answered == conn->route.rail)
		blame = XPRTRDMA_BLAMELESS;
	/* The subnet manager's answers come in no order, and our old address may be gone. */
	if (blame == XPRTRDMA_BROKEN &&
	    (conn->attempt.was_querying || (conn->route.keeps_source && !conn->was_open)))
		blame = XPRTRDMA_DOUBTFUL;
	if (blame == XPRTRDMA_DOUBTFUL)
		xprtrdma_rail_doubt(&rails->rail[path->user.rail], now);
	news = blame == XPRTRDMA_BROKEN &&
	       xprtrdma_path_judge(path->server, path->user.rail, cause);
	next = xprtrdma_rail_user_follow(rails, &path->user, answered) ||
	       (blame && !conn->was_open && xprtrdma_rail_user_try_next(rails, &path->user, cause));
	spin_unlock(&path->servers->lock);
	if (news)
		xprtrdma_report_rail(&conn->route, &own);
	return next;
}

/* With the send mutex held no call is on its way in, so the last reply ends the connection. */
static void xprtrdma_path_set_out(struct xprtrdma_conn *conn, enum rpcrdma_reason reason)
{
	struct xprtrdma_link *link = conn->link;

	conn->leave_by = xprtrdma_now() + xprtrdma_tunable(move_timeout_ms);
	mutex_lock(&link->send_mutex);
	spin_lock(&link->lock);
	conn->leaving.reason = reason;
	xprtrdma_conn_leave_if_quiet(conn);
	spin_unlock(&link->lock);
	mutex_unlock(&link->send_mutex);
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
	xprtrdma_rail_user_stay(&link->path.user, xprtrdma_now());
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
	path->user.heard_at = heard_at;
	path->user.takes_callbacks = READ_ONCE(conn->link->takes_callbacks);
	reason = xprtrdma_rail_user_review(&path->server->rails, &path->user, now);
	if (path->user.checking == XPRTRDMA_NO_RAIL &&
	    xprtrdma_rails_find_due(&path->server->rails, xprtrdma_tunable(rail_check_ms), now) !=
	    XPRTRDMA_NO_RAIL)
		queue_work(system_long_wq, &path->checking);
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
	return link->path.user.moving;
}

/* SUNRPC has closed the link, so it must not connect again unasked. */
void xprtrdma_path_rest(struct xprtrdma_link *link)
{
	spin_lock(&link->path.servers->lock);
	link->path.user.moving = false;
	spin_unlock(&link->path.servers->lock);
}

void xprtrdma_path_init(struct xprtrdma_link *link)
{
	link->path.servers = xprtrdma_servers_of(link->xprt.xprt_net);
	INIT_WORK(&link->path.checking, xprtrdma_path_check_rail);
}

/* For a link that is closed. Afterwards no other link and no administrator can kick it. */
void xprtrdma_path_destroy(struct xprtrdma_link *link)
{
	if (link->check)
		return;
	/* With no server, no further rail check can set out. */
	xprtrdma_server_leave(link);
	xprtrdma_path_cancel_check(&link->path);
	cancel_work_sync(&link->path.checking);
}
