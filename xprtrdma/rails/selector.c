// SPDX-License-Identifier: GPL-2.0
/*
 * Puts the questions of one path to rails.c, under the servers' lock: where to
 * connect, what an outcome says of the rail, and when to move.
 */
#include "base/clock.h"
#include "base/tunables.h"
#include "news.h"
#include "roots.h"
#include "selector.h"

void xprtrdma_selector_attach(struct xprtrdma_selector *selector, struct xprtrdma_server *server)
{
	lockdep_assert_held(&selector->servers->lock);
	WARN_ON_ONCE(selector->server);
	selector->server = server;
	selector->source_refused = false;
	selector->is_cut_off = false;
	xprtrdma_rail_user_join(&server->rails, &selector->user);
	selector->user.alert = selector->alert;
}

void xprtrdma_selector_detach(struct xprtrdma_selector *selector)
{
	lockdep_assert_held(&selector->servers->lock);
	if (!selector->server)
		return;
	xprtrdma_rail_user_leave(&selector->server->rails, &selector->user, xprtrdma_now());
	xprtrdma_server_free_if_unused(selector->server);
	selector->server = NULL;
}

/* Before each attempt, because a transport's address can be changed through sysfs. */
int xprtrdma_selector_join(struct xprtrdma_selector *selector, struct sockaddr_storage address,
			   const void *mount)
{
	struct xprtrdma_server *server, *fresh = xprtrdma_server_alloc(&address, GFP_KERNEL);

	if (!fresh)
		return -ENOMEM;
	server = xprtrdma_selector_lock(selector);
	if (server && xprtrdma_server_is_at(server, &address)) {
		kfree(fresh);
	} else {
		xprtrdma_selector_detach(selector);
		xprtrdma_selector_attach(selector, xprtrdma_server_enlist(selector->servers, fresh));
	}
	selector->user.mount = mount;
	selector->rdma_port = rpc_get_port((struct sockaddr *)&address);
	selector->server->rdma_port = selector->rdma_port;
	xprtrdma_server_follow_tcp_fallback(selector->server);
	xprtrdma_selector_unlock(selector);
	return 0;
}

/* Afterwards it gets no alert. */
void xprtrdma_selector_leave(struct xprtrdma_selector *selector)
{
	xprtrdma_selector_lock(selector);
	xprtrdma_selector_detach(selector);
	xprtrdma_selector_unlock(selector);
}

/* A rail has worked, or has failed for @cause. */
void xprtrdma_selector_judge(struct xprtrdma_server *server, u32 number,
			     const struct rpcrdma_cause *cause)
{
	struct xprtrdma_rails *rails = &server->rails;
	u64 now = xprtrdma_now();
	bool is_news;

	lockdep_assert_held(&server->servers->lock);
	if (number == XPRTRDMA_NO_RAIL)
		return;
	if (cause->reason == RPCRDMA_CAUSE_PORT_DRAINED)
		is_news = xprtrdma_rail_drain(&rails->rail[number], now);
	else if (cause->reason)
		is_news = xprtrdma_rail_fail(&rails->rail[number], now);
	else
		is_news = xprtrdma_rail_pass(&rails->rail[number], xprtrdma_tunable(rail_hold_ms),
					     xprtrdma_rails_has_left_rdma(rails), now);
	if (is_news)
		xprtrdma_news_tell(server, number, cause);
	xprtrdma_roots_assess(server);
}

static bool xprtrdma_selector_allows_resend(const struct xprtrdma_selector *selector, u32 rail)
{
	return rail != XPRTRDMA_NO_RAIL && selector->server->specs[rail].unsafe_resend;
}

/*
 * Must the attempt on the chosen rail come from the source that calls are bound to?
 * Only a TCP rail's own word lets them go there, and nothing lets a GPU's.
 */
static bool xprtrdma_selector_is_bound(const struct xprtrdma_selector *selector)
{
	u32 rail = selector->user.rail;

	lockdep_assert_held(&selector->servers->lock);
	if (!READ_ONCE(selector->bound.calls))
		return false;
	if (rail != XPRTRDMA_NO_RAIL && selector->server->specs[rail].tcp_port)
		return READ_ONCE(selector->bound.gpu_calls) ||
		       !xprtrdma_selector_allows_resend(selector, rail);
	return !xprtrdma_selector_allows_resend(selector, rail) &&
	       !xprtrdma_selector_allows_resend(selector, selector->user.opened_on);
}

/* The calls that were bound may have been killed, or have timed out. */
static void xprtrdma_selector_review_bars(struct xprtrdma_selector *selector)
{
	if (!READ_ONCE(selector->bound.calls))
		selector->user.barred = 0;
}

/* For a selector that has joined a server. */
struct xprtrdma_target xprtrdma_selector_choose(struct xprtrdma_selector *selector)
{
	struct xprtrdma_server *server = xprtrdma_selector_lock(selector);
	struct xprtrdma_rail_user *user = &selector->user;
	struct xprtrdma_target target;

	xprtrdma_selector_review_bars(selector);
	target = xprtrdma_server_target(server, xprtrdma_rail_user_choose(&server->rails, user),
					selector->rdma_port);
	/* The route may have come to prefer another source. */
	target.keeps_source = xprtrdma_selector_is_bound(selector) && target.rail == user->opened_on &&
			      selector->bound.source.ss_family == target.to.ss_family &&
			      !target.from.ss_family;
	if (target.keeps_source)
		target.from = selector->bound.source;
	if (READ_ONCE(selector->bound.calls))
		target.source_port = rpc_get_port((struct sockaddr *)&selector->bound.source);
	xprtrdma_selector_unlock(selector);
	return target;
}

/* Returns false if there is no such rail that it could take. */
bool xprtrdma_selector_find(struct xprtrdma_selector *selector, u32 rail,
			    struct xprtrdma_target *target)
{
	struct xprtrdma_server *server = xprtrdma_selector_lock(selector);
	bool found = server && server->rails.rail[rail].health &&
		     !(selector->user.barred & 1U << rail);

	if (found)
		*target = xprtrdma_server_target(server, rail, selector->rdma_port);
	xprtrdma_selector_unlock(selector);
	return found;
}

/* The TCP rail that it could try now, or XPRTRDMA_NO_RAIL. */
u32 xprtrdma_selector_find_tcp(struct xprtrdma_selector *selector)
{
	struct xprtrdma_server *server = xprtrdma_selector_lock(selector);
	u32 rail = server ? xprtrdma_rail_user_find_tcp(&server->rails, &selector->user) :
			    XPRTRDMA_NO_RAIL;

	xprtrdma_selector_unlock(selector);
	return rail;
}

bool xprtrdma_selector_has_choice(struct xprtrdma_selector *selector)
{
	struct xprtrdma_server *server = xprtrdma_selector_lock(selector);
	bool has_choice = server && xprtrdma_rails_count(&server->rails) > 1;

	xprtrdma_selector_unlock(selector);
	return has_choice;
}

/* Only once the route is resolved is an attempt's source address known. */
bool xprtrdma_selector_allows_source(struct xprtrdma_selector *selector,
				     const struct sockaddr_storage *source)
{
	bool is_bound = xprtrdma_selector_lock(selector) && xprtrdma_selector_is_bound(selector);

	xprtrdma_selector_unlock(selector);
	return !is_bound || rpc_cmp_addr_port((const struct sockaddr *)&selector->bound.source,
					      (const struct sockaddr *)source);
}

/* The administrator's word does not wait for an attempt, which can take minutes. */
enum rpcrdma_reason xprtrdma_selector_review_attempt(struct xprtrdma_selector *selector)
{
	struct xprtrdma_server *server = xprtrdma_selector_lock(selector);
	enum rpcrdma_reason reason = RPCRDMA_CAUSE_NONE;

	xprtrdma_selector_review_bars(selector);
	if (server) {
		xprtrdma_server_follow_tcp_fallback(server);
		reason = xprtrdma_rail_user_review_attempt(&server->rails, &selector->user);
	}
	xprtrdma_selector_unlock(selector);
	return reason;
}

void xprtrdma_selector_opened(struct xprtrdma_selector *selector, bool greeted)
{
	struct xprtrdma_server *server = xprtrdma_selector_lock(selector);

	if (server) {
		selector->source_refused = false;
		selector->is_cut_off = false;
		xprtrdma_rail_user_connected(&server->rails, &selector->user);
	}
	if (server && greeted)
		xprtrdma_selector_judge(server, selector->user.rail, &(struct rpcrdma_cause){});
	xprtrdma_selector_unlock(selector);
}

void xprtrdma_selector_note_drain(struct xprtrdma_selector *selector)
{
	struct xprtrdma_server *server = xprtrdma_selector_lock(selector);

	if (server)
		xprtrdma_selector_judge(server, selector->user.rail,
					&(struct rpcrdma_cause){ RPCRDMA_CAUSE_PORT_DRAINED });
	xprtrdma_selector_unlock(selector);
}

/* Does its rail have the word? */
bool xprtrdma_selector_takes_any_call(struct xprtrdma_selector *selector)
{
	bool takes = xprtrdma_selector_lock(selector) &&
		     xprtrdma_selector_allows_resend(selector, selector->user.rail);

	xprtrdma_selector_unlock(selector);
	return takes;
}

void xprtrdma_selector_note_traffic(struct xprtrdma_selector *selector, u64 heard_at,
				    bool has_calls)
{
	xprtrdma_selector_lock(selector);
	selector->user.heard_at = heard_at;
	selector->user.has_calls = has_calls;
	xprtrdma_selector_unlock(selector);
}

u32 xprtrdma_selector_take_requests(struct xprtrdma_selector *selector)
{
	u32 requests;

	xprtrdma_selector_lock(selector);
	requests = selector->user.asked;
	selector->user.asked = 0;
	xprtrdma_selector_unlock(selector);
	return requests;
}

/* The address that its calls are bound to is no longer ours. */
static bool xprtrdma_target_has_lost_source(const struct xprtrdma_target *target,
					    const struct rpcrdma_cause *cause)
{
	return target->keeps_source && cause->error == -EADDRNOTAVAIL;
}

static enum xprtrdma_blame xprtrdma_selector_blame(struct xprtrdma_selector *selector,
						   const struct xprtrdma_target *target,
						   const struct xprtrdma_outcome *outcome)
{
	enum xprtrdma_blame blame = xprtrdma_rail_user_ended(&selector->server->rails,
							     &selector->user, &outcome->cause,
							     outcome->started_at, xprtrdma_now());

	if (outcome->overtaken_on == target->rail)
		blame = XPRTRDMA_BLAMELESS;
	if (target->rail == selector->user.opened_on)
		selector->is_cut_off = blame == XPRTRDMA_BROKEN ||
				       xprtrdma_target_has_lost_source(target, &outcome->cause);
	/* The subnet manager's answers come in no order, and our old address may be gone. */
	if (blame == XPRTRDMA_BROKEN &&
	    (outcome->was_querying || (target->keeps_source && !outcome->was_open)))
		return XPRTRDMA_DOUBTFUL;
	return blame;
}

/* Returns true if a rail is to be tried at once. Otherwise the cause now counts for all. */
bool xprtrdma_selector_ended(struct xprtrdma_selector *selector,
			     const struct xprtrdma_target *target, struct xprtrdma_outcome *outcome)
{
	struct xprtrdma_server *server = xprtrdma_selector_lock(selector);
	struct xprtrdma_rail_user *user = &selector->user;
	const struct rpcrdma_cause own = outcome->cause;
	bool next = false;

	if (server) {
		enum xprtrdma_blame blame = xprtrdma_selector_blame(selector, target, outcome);

		selector->source_refused |= blame == XPRTRDMA_BARRED ||
					    xprtrdma_target_has_lost_source(target, &own);
		if (blame == XPRTRDMA_DOUBTFUL)
			xprtrdma_rail_doubt(&server->rails.rail[user->rail], xprtrdma_now());
		if (blame == XPRTRDMA_BROKEN)
			xprtrdma_selector_judge(server, user->rail, &own);
		next = xprtrdma_rail_user_follow(&server->rails, user, outcome->overtaken_on) ||
		       (blame && !outcome->was_open &&
			xprtrdma_rail_user_try_next(&server->rails, user, &outcome->cause));
	}
	xprtrdma_selector_unlock(selector);
	return next;
}

/*
 * Do its bound calls keep it from a rail that others could take? Its own must be out of
 * reach, or each restart of nfsd would cost the server two queue pairs for one.
 */
bool xprtrdma_selector_is_stranded(struct xprtrdma_selector *selector)
{
	struct xprtrdma_server *server = xprtrdma_selector_lock(selector);
	bool is_stranded = server && selector->source_refused && READ_ONCE(selector->bound.calls) &&
			   (selector->is_cut_off ||
			    !xprtrdma_rails_works(&server->rails, selector->user.opened_on));

	xprtrdma_selector_unlock(selector);
	return is_stranded;
}

/* For its first round: the rail that @stranded waits for need not be known to be down. */
void xprtrdma_selector_avoid(struct xprtrdma_selector *selector, struct xprtrdma_selector *stranded)
{
	if (xprtrdma_selector_lock(selector) == stranded->server &&
	    selector->user.rail == XPRTRDMA_NO_RAIL && stranded->user.opened_on != XPRTRDMA_NO_RAIL)
		selector->user.tried |= 1U << stranded->user.opened_on;
	xprtrdma_selector_unlock(selector);
}

/* Why its open connection should now be given up for another, if it should. */
enum rpcrdma_reason xprtrdma_selector_review(struct xprtrdma_selector *selector,
					     bool takes_callbacks, bool needs_rdma)
{
	struct xprtrdma_server *server = xprtrdma_selector_lock(selector);
	enum rpcrdma_reason reason;

	xprtrdma_server_follow_tcp_fallback(server);
	selector->user.takes_callbacks = takes_callbacks;
	selector->user.needs_rdma = needs_rdma;
	reason = xprtrdma_rail_user_review(&server->rails, &selector->user, xprtrdma_now());
	xprtrdma_selector_unlock(selector);
	return reason;
}

bool xprtrdma_selector_has_lost_rail(struct xprtrdma_selector *selector)
{
	bool has_lost = xprtrdma_selector_lock(selector) && selector->user.rail == XPRTRDMA_NO_RAIL;

	xprtrdma_selector_unlock(selector);
	return has_lost;
}

/* @selector has no connection, and is to make the one that @before is moving to. */
void xprtrdma_selector_succeed(struct xprtrdma_selector *selector, struct xprtrdma_selector *before)
{
	xprtrdma_selector_lock(selector);
	xprtrdma_selector_detach(selector);
	xprtrdma_selector_attach(selector, before->server);
	xprtrdma_rail_user_succeed(&selector->user, &before->user);
	xprtrdma_selector_unlock(selector);
}

void xprtrdma_selector_stay(struct xprtrdma_selector *selector)
{
	struct xprtrdma_server *server = xprtrdma_selector_lock(selector);

	xprtrdma_rail_user_stay(&server->rails, &selector->user, xprtrdma_now());
	xprtrdma_selector_unlock(selector);
}

/* Until it has connected, or has tried every rail. */
bool xprtrdma_selector_is_moving(struct xprtrdma_selector *selector)
{
	bool is_moving = xprtrdma_selector_lock(selector) && selector->user.moving;

	xprtrdma_selector_unlock(selector);
	return is_moving;
}

void xprtrdma_selector_stop_moving(struct xprtrdma_selector *selector)
{
	xprtrdma_selector_lock(selector);
	selector->user.moving = false;
	selector->user.shunned = 0;
	xprtrdma_selector_unlock(selector);
}
