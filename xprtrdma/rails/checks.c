// SPDX-License-Identifier: GPL-2.0
/*
 * Which rail to check and which to ping, and what the outcomes say of them.
 *
 * A check is a whole connection, and costs the server a queue pair. So a rail that works gets
 * only pings: one round for each server, however many mounts and connections a node has.
 */
#include <linux/random.h>

#include "base/clock.h"
#include "base/tunables.h"
#include "checks.h"
#include "news.h"
#include "roots.h"

#define SLOWING_INTERVAL_MS 1000U

/* Returns false if no rail of @sibling's server is due for a check. */
bool xprtrdma_checks_begin(struct xprtrdma_check *check, struct xprtrdma_selector *sibling,
			   struct xprtrdma_target *target)
{
	struct xprtrdma_server *server = xprtrdma_selector_lock(sibling);
	u32 rail = XPRTRDMA_NO_RAIL;
	u64 now = xprtrdma_now();

	if (!xprtrdma_roots_are_awaited(server))
		rail = xprtrdma_rails_find_due(&server->rails, xprtrdma_tunable(rail_check_ms), now);
	if (rail != XPRTRDMA_NO_RAIL) {
		xprtrdma_selector_attach(&check->selector, server);
		check->selector.user.checking = rail;
		check->began = now;
		check->arrived_at = now;
		server->rails.rail[rail].tried_at = now;
		server->rails.rail[rail].has_failed_check = true;
		*target = xprtrdma_server_target(server, rail, sibling->rdma_port);
	}
	xprtrdma_selector_unlock(sibling);
	return rail != XPRTRDMA_NO_RAIL;
}

/* A greeting can go unanswered because the rail loses data, or because nfsd is busy. */
static bool xprtrdma_checks_has_shown(const struct rpcrdma_cause *cause)
{
	return cause->reason != RPCRDMA_CAUSE_RPC_TIMEOUT &&
	       cause->reason != RPCRDMA_CAUSE_PROOF_DELAYED &&
	       cause->reason != RPCRDMA_CAUSE_STALE_CONNECTION && !rpcrdma_cause_is_shortage(cause);
}

/* A drained port accepts a link's connection, so only a check shows that it no longer is. */
static void xprtrdma_checks_judge(struct xprtrdma_server *server, u32 number,
				  const struct rpcrdma_cause *cause, u64 now)
{
	/* Soft-iWARP can lose the reason that a rejection gives. */
	if (cause->reason == RPCRDMA_CAUSE_REJECTED &&
	    server->rails.rail[number].health == XPRTRDMA_RAIL_DRAINED)
		return;
	if (!cause->reason && xprtrdma_rail_undrain(&server->rails.rail[number], now))
		xprtrdma_news_tell(server, number, cause);
	if (cause->reason == RPCRDMA_CAUSE_PORT_DRAINED ||
	    (xprtrdma_checks_has_shown(cause) &&
	     !xprtrdma_rails_contradict(&server->rails, number, cause, now)))
		xprtrdma_selector_judge(server, number, cause);
}

/* With no cause, the rail works. If a link has tried it since, that news is the fresher. */
void xprtrdma_checks_end(struct xprtrdma_check *check, struct rpcrdma_cause cause)
{
	struct xprtrdma_server *server = xprtrdma_selector_lock(&check->selector);
	u32 number = check->selector.user.checking;
	u64 now = xprtrdma_now();

	/* The proof has had its own say. */
	if (rpcrdma_cause_is_wrong_rail(&cause))
		cause = (struct rpcrdma_cause){};
	if (server && number != XPRTRDMA_NO_RAIL) {
		if (server->rails.rail[number].tried_at == check->began)
			xprtrdma_checks_judge(server, number, &cause, now);
		xprtrdma_rail_pace(&server->rails.rail[number], &cause, check->arrived_at, now);
	}
	xprtrdma_selector_detach(&check->selector);
	xprtrdma_selector_unlock(&check->selector);
}

/* Returns true if the caller is to begin a round now. */
bool xprtrdma_checks_claim_pings(struct xprtrdma_selector *selector)
{
	struct xprtrdma_server *server = xprtrdma_selector_lock(selector);
	u32 number, interval = xprtrdma_tunable(rail_ping_ms);
	u64 now = xprtrdma_now();
	bool is_due;

	xprtrdma_for_each_rail(number, &server->rails)
		if (xprtrdma_rail_is_slowing(&server->rails.rail[number]))
			interval = min(interval, SLOWING_INTERVAL_MS);
	is_due = interval && now >= server->pinged_at + interval &&
		 xprtrdma_rails_count(&server->rails) > 1;
	/* Or a cluster that has mounted at once would ping at once for ever. */
	if (is_due)
		server->pinged_at = now - get_random_u32() % (interval / 8 + 1);
	xprtrdma_selector_unlock(selector);
	return is_due;
}

/* Returns false if there is no such rail, or if checks watch over it. */
bool xprtrdma_checks_find_pinged(struct xprtrdma_selector *selector, u32 rail,
				 struct xprtrdma_target *target)
{
	struct xprtrdma_server *server = xprtrdma_selector_lock(selector);
	enum xprtrdma_health health = server->rails.rail[rail].health;
	bool found = health && health <= XPRTRDMA_RAIL_SLOW;

	if (found)
		*target = xprtrdma_server_target(server, rail, selector->rdma_port);
	xprtrdma_selector_unlock(selector);
	return found;
}

/* A server's rails that have been added or deleted meanwhile have no result. */
static bool xprtrdma_checks_applies(const struct xprtrdma_server *server,
				    const struct xprtrdma_ping_result *result)
{
	return result->outcome && xprtrdma_server_is_at(server, &result->target.server) &&
	       xprtrdma_server_has_rail(server, &result->target);
}

/* The quickest RDMA rail that could take the links of @number. Zero if there is none. */
static u32 xprtrdma_checks_find_sibling(const struct xprtrdma_server *server,
					const struct xprtrdma_ping_result *results, u32 number)
{
	u32 other, quickest = 0;

	xprtrdma_for_each_rail(other, &server->rails)
		if (other != number && xprtrdma_checks_applies(server, &results[other]) &&
		    !results[other].target.is_tcp && !server->rails.rail[other].is_unproven)
			quickest = min_not_zero(quickest, results[other].round_trip);
	return quickest;
}

static void xprtrdma_checks_note_answer(struct xprtrdma_server *server,
					const struct xprtrdma_ping_result *results, u32 number)
{
	struct xprtrdma_rails *rails = &server->rails;
	struct xprtrdma_rail *rail = &rails->rail[number];

	rail->answered_at = xprtrdma_now();
	rail->round_trip = results[number].round_trip;
	rail->answers_syn = results[number].is_syn;
	if (!xprtrdma_rail_is_tcp(rail) &&
	    xprtrdma_rail_time(rail, xprtrdma_checks_find_sibling(server, results, number),
			       xprtrdma_rails_is_used(rails, number), &rails->tolerated,
			       rail->answered_at))
		xprtrdma_news_tell(server, number, &(struct rpcrdma_cause){ RPCRDMA_CAUSE_RAIL_SLOW });
	/* The check that found it back may have waited for that, and the next is then far off. */
	if (rail->health == XPRTRDMA_RAIL_HEALING && !rail->slow_rounds &&
	    xprtrdma_rails_has_left_rdma(rails))
		xprtrdma_selector_judge(server, number, &(struct rpcrdma_cause){});
}

/* If its SYNs are dropped from now on, they count against it only this once. */
static void xprtrdma_checks_note_failure(struct xprtrdma_server *server,
					 const struct xprtrdma_ping_result *result, u32 number,
					 u64 began)
{
	const struct rpcrdma_cause silence = { RPCRDMA_CAUSE_NO_ANSWER };
	struct xprtrdma_rail *rail = &server->rails.rail[number];
	u64 now = xprtrdma_now();

	if ((result->is_syn && !rail->answers_syn) ||
	    max(rail->answered_at, rail->tried_at) > began ||
	    xprtrdma_rails_contradict(&server->rails, number, &silence, now))
		return;
	rail->answers_syn = false;
	if (result->outcome == XPRTRDMA_PING_FAILED)
		xprtrdma_rail_doubt(rail, now);
	else
		xprtrdma_selector_judge(server, number, &silence);
}

void xprtrdma_checks_end_pings(struct xprtrdma_selector *selector,
			       const struct xprtrdma_ping_result results[RPCRDMA_MAX_RAILS], u64 began)
{
	struct xprtrdma_server *server = xprtrdma_selector_lock(selector);
	u32 number;

	xprtrdma_for_each_rail(number, &server->rails) {
		if (!xprtrdma_checks_applies(server, &results[number]))
			continue;
		if (results[number].outcome == XPRTRDMA_PING_ANSWERED)
			xprtrdma_checks_note_answer(server, results, number);
		else
			xprtrdma_checks_note_failure(server, &results[number], number, began);
	}
	xprtrdma_selector_unlock(selector);
}
