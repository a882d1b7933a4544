// SPDX-License-Identifier: GPL-2.0
/*
 * A round of pings along all of a server's rails at once, which shows one that has died
 * unused, and one that is far slower than another. None costs the server a queue pair:
 * its connection manager answers, or on iWARP and for a TCP rail its TCP. That SYN is not
 * for nfsd's port, where a cluster's would make nfsd close connections that are in use.
 */
#include <rpcrdma/ping.h>

#include "rail_pings.h"
#include "rails/checks.h"

/* The connection manager has sent a ping three times by then. */
#define ROUND_MS	12000
/* No watch has come meanwhile, so the outcomes say nothing of now. */
#define STALE_MS	(2 * ROUND_MS)

struct xprtrdma_rail_pings {
	u64 began;			/* zero between rounds */
	struct xprtrdma_ping_result results[RPCRDMA_MAX_RAILS];
	struct rpcrdma_ping *requests[RPCRDMA_MAX_RAILS];	/* kept for their paths */
	struct xprtrdma_socket syns[RPCRDMA_MAX_RAILS];
};

static void xprtrdma_rail_pings_send_syn(struct xprtrdma_rail_pings *pings, struct net *net, u32 rail)
{
	struct xprtrdma_ping_result *result = &pings->results[rail];
	const struct xprtrdma_target *target = &result->target;

	result->is_syn = true;
	if (xprtrdma_socket_ping(&pings->syns[rail], net, target->from, target->to, NULL))
		result->outcome = XPRTRDMA_PING_FAILED;
}

static void xprtrdma_rail_pings_send(struct xprtrdma_rail_pings *pings, struct xprtrdma_path *path,
				     u32 rail)
{
	struct xprtrdma_ping_result *result = &pings->results[rail];
	struct xprtrdma_target target;

	if (!xprtrdma_checks_find_pinged(&path->selector, rail, &target)) {
		rpcrdma_ping_drop(&pings->requests[rail]);
		result->outcome = XPRTRDMA_NOT_PINGED;
		return;
	}
	if (memcmp(&target.to, &result->target.to, sizeof(target.to)) ||
	    target.serial != result->target.serial)
		rpcrdma_ping_drop(&pings->requests[rail]);
	*result = (struct xprtrdma_ping_result){ target, XPRTRDMA_PING_AWAITED };
	if (target.is_tcp) {
		xprtrdma_rail_pings_send_syn(pings, path->owner.net, rail);
		return;
	}
	/* A path query is left to finish, because asking again would swamp the subnet manager. */
	if (!rpcrdma_ping_is_querying(pings->requests[rail]))
		rpcrdma_ping_renew(&pings->requests[rail], path->owner.net, target.from, target.to);
	if (!pings->requests[rail])
		result->outcome = XPRTRDMA_NOT_PINGED;
}

static void xprtrdma_rail_pings_look_at_syn(struct xprtrdma_ping_result *result,
					    const struct xprtrdma_socket *syn)
{
	int status = xprtrdma_socket_status(syn);

	result->round_trip = xprtrdma_socket_round_trip(syn);
	if (result->round_trip)
		result->outcome = XPRTRDMA_PING_ANSWERED;
	else if (status && status != -EINPROGRESS)
		result->outcome = XPRTRDMA_PING_FAILED;
}

static void xprtrdma_rail_pings_look(struct xprtrdma_rail_pings *pings, struct net *net, u32 rail)
{
	struct xprtrdma_ping_result *result = &pings->results[rail];
	struct rpcrdma_ping *request = pings->requests[rail];

	if (pings->syns[rail].sock) {
		xprtrdma_rail_pings_look_at_syn(result, &pings->syns[rail]);
	} else if (!rpcrdma_ping_has_ended(request)) {
		return;
	} else if (request->is_impossible) {
		xprtrdma_rail_pings_send_syn(pings, net, rail);
	} else {
		result->round_trip = request->round_trip_ms;
		result->outcome = result->round_trip ? XPRTRDMA_PING_ANSWERED : XPRTRDMA_PING_FAILED;
	}
}

/* Returns true if the round is over. One that waits for the subnet manager has not left yet. */
static bool xprtrdma_rail_pings_collect(struct xprtrdma_rail_pings *pings, struct net *net)
{
	bool is_late = xprtrdma_now() >= pings->began + ROUND_MS, is_over = true;
	u32 rail;

	for (rail = 0; rail < RPCRDMA_MAX_RAILS; rail++) {
		enum xprtrdma_ping_outcome *outcome = &pings->results[rail].outcome;

		if (*outcome == XPRTRDMA_PING_AWAITED)
			xprtrdma_rail_pings_look(pings, net, rail);
		if (*outcome == XPRTRDMA_PING_AWAITED && is_late)
			*outcome = rpcrdma_ping_is_querying(pings->requests[rail]) ?
				   XPRTRDMA_NOT_PINGED : XPRTRDMA_PING_UNANSWERED;
		if (*outcome == XPRTRDMA_PING_AWAITED)
			is_over = false;
		else
			xprtrdma_socket_close(&pings->syns[rail]);
	}
	return is_over;
}

void xprtrdma_rail_pings_attend(struct xprtrdma_rail_pings **pings, struct xprtrdma_path *path)
{
	struct xprtrdma_rail_pings *round = *pings;
	u32 rail;

	if (round && round->began) {
		if (!xprtrdma_rail_pings_collect(round, path->owner.net))
			return;
		if (xprtrdma_now() < round->began + STALE_MS)
			xprtrdma_checks_end_pings(&path->selector, round->results, round->began);
		round->began = 0;
	}
	if (!xprtrdma_checks_claim_pings(&path->selector))
		return;
	round = round ?: kzalloc(sizeof(*round), XPRTRDMA_GFP);
	*pings = round;
	if (!round)
		return;
	round->began = xprtrdma_now();
	for (rail = 0; rail < RPCRDMA_MAX_RAILS; rail++)
		xprtrdma_rail_pings_send(round, path, rail);
}

void xprtrdma_rail_pings_free(struct xprtrdma_rail_pings *pings)
{
	u32 rail;

	for (rail = 0; pings && rail < RPCRDMA_MAX_RAILS; rail++) {
		rpcrdma_ping_drop(&pings->requests[rail]);
		xprtrdma_socket_close(&pings->syns[rail]);
	}
	kfree(pings);
}
