// SPDX-License-Identifier: GPL-2.0
/*
 * How one rail has fared, and when it is next to be checked.
 *
 * The caller holds the lock of the namespace's servers. Nothing here sleeps or touches a device.
 */
#include "health.h"

#define MAX_HOLD_SHIFT		6U
/* Links that are on TCP meanwhile lose more by waiting than by another fall. */
#define MISSED_HOLD_SHIFT	1U
#define FORGIVEN_AFTER		(15U * 60 * 1000)
#define CHECK_PAUSE_FACTOR	8U
#define LONGEST_CHECK_PAUSE	120000U
/* Only an administrator mends these, and a whole cluster may be waiting for that. */
#define DRAINED_INTERVALS	3U
#define WRONG_INTERVALS		12U
/* A ping is slow if it takes so many times its sibling's, and then longer than any switch queues. */
#define SLOW_FACTOR		4U
#define SLOW_MARGIN		100U
#define SLOW_ROUNDS		3U
/* One lost ping takes seconds, and must not blind us for good. */
#define MOST_TOLERATED		2000U
#define TOLERANCE_DECAY		64U

static void xprtrdma_rail_enter(struct xprtrdma_rail *rail, enum xprtrdma_health health, u64 now)
{
	rail->health = health;
	rail->since = now;
}

static void xprtrdma_rail_fall(struct xprtrdma_rail *rail, enum xprtrdma_health health, u64 now)
{
	if (rail->health == XPRTRDMA_RAIL_UP && now >= rail->since + FORGIVEN_AFTER)
		rail->falls = 0;
	rail->falls++;
	xprtrdma_rail_enter(rail, health, now);
}

/* Forgets all that has been seen of it. */
void xprtrdma_rail_reset(struct xprtrdma_rail *rail, u64 now)
{
	*rail = (struct xprtrdma_rail){
		XPRTRDMA_RAIL_UNTRIED, now, .tier = rail->tier, .serial = rail->serial,
	};
}

/* Returns true if that is news. */
bool xprtrdma_rail_fail(struct xprtrdma_rail *rail, u64 now)
{
	rail->tried_at = now;
	if (rail->health >= XPRTRDMA_RAIL_DOWN)
		return false;
	rail->fell_at = now;
	rail->pause = 0;
	xprtrdma_rail_fall(rail, XPRTRDMA_RAIL_DOWN, now);
	return true;
}

/* It keeps its connections, but draws no more until a rail check has passed it. */
void xprtrdma_rail_doubt(struct xprtrdma_rail *rail, u64 now)
{
	if (rail->health == XPRTRDMA_RAIL_UP || rail->health == XPRTRDMA_RAIL_SLOW)
		xprtrdma_rail_enter(rail, XPRTRDMA_RAIL_UNTRIED, now);
}

/*
 * It has healed once it has worked for @hold, doubled for each earlier fall. Returns true
 * then. It @is_missed if links have left RDMA.
 */
bool xprtrdma_rail_pass(struct xprtrdma_rail *rail, u32 hold, bool is_missed, u64 now)
{
	u32 shift = min(rail->falls - 1, is_missed ? MISSED_HOLD_SHIFT : MAX_HOLD_SHIFT);

	rail->tried_at = now;
	if (rail->health == XPRTRDMA_RAIL_UNTRIED)
		xprtrdma_rail_enter(rail, XPRTRDMA_RAIL_UP, now);
	if (rail->health == XPRTRDMA_RAIL_DOWN)
		xprtrdma_rail_enter(rail, XPRTRDMA_RAIL_HEALING, now);
	if (rail->health != XPRTRDMA_RAIL_HEALING || now < rail->since + ((u64)hold << shift))
		return false;
	xprtrdma_rail_enter(rail, XPRTRDMA_RAIL_UP, now);
	return true;
}

/* Returns true if that is news. */
bool xprtrdma_rail_drain(struct xprtrdma_rail *rail, u64 now)
{
	rail->tried_at = now;
	if (rail->health == XPRTRDMA_RAIL_DRAINED || rail->health == XPRTRDMA_RAIL_WRONG)
		return false;
	xprtrdma_rail_enter(rail, XPRTRDMA_RAIL_DRAINED, now);
	return true;
}

/* Likewise. */
bool xprtrdma_rail_undrain(struct xprtrdma_rail *rail, u64 now)
{
	if (rail->health != XPRTRDMA_RAIL_DRAINED)
		return false;
	xprtrdma_rail_enter(rail, XPRTRDMA_RAIL_UP, now);
	return true;
}

/* With no @fault, it has passed its proof. Returns true if that is news. */
bool xprtrdma_rail_set_fault(struct xprtrdma_rail *rail, enum rpcrdma_reason fault, u64 now)
{
	if (fault == rail->fault)
		return false;
	rail->fault = fault;
	xprtrdma_rail_enter(rail, fault ? XPRTRDMA_RAIL_WRONG : XPRTRDMA_RAIL_UNTRIED, now);
	return true;
}

/* Our own load can make a rail slow. Were we to leave for that again, it would never end. */
static void xprtrdma_rail_note_quick(struct xprtrdma_rail *rail, bool is_used, u32 *tolerated,
				     u64 now)
{
	if (rail->health == XPRTRDMA_RAIL_SLOW) {
		if (!rail->was_slow_unused && !is_used)
			*tolerated = clamp(2 * rail->slow_round_trip, *tolerated, MOST_TOLERATED);
		xprtrdma_rail_enter(rail, XPRTRDMA_RAIL_HEALING, now);
	}
	rail->slow_round_trip = 0;
	rail->slow_rounds = 0;
	rail->was_slow_unused = false;
}

/*
 * Judges its last round trip by that of its quickest @sibling, which was pinged at the same
 * time, or by zero if it has none. Returns true if it has now become slow.
 */
bool xprtrdma_rail_time(struct xprtrdma_rail *rail, u32 sibling, bool is_used, u32 *tolerated,
			u64 now)
{
	u32 limit = SLOW_FACTOR * sibling + max(SLOW_MARGIN, *tolerated);

	if (is_used && rail->round_trip <= SLOW_MARGIN / 2)
		*tolerated = *tolerated * (TOLERANCE_DECAY - 1) / TOLERANCE_DECAY;
	if (!sibling || rail->round_trip <= limit / 2)
		xprtrdma_rail_note_quick(rail, is_used || !sibling, tolerated, now);
	if (!sibling || rail->round_trip <= limit)
		return false;
	rail->slow_round_trip = rail->round_trip;
	rail->was_slow_unused |= !is_used;
	if (++rail->slow_rounds < SLOW_ROUNDS || rail->health >= XPRTRDMA_RAIL_SLOW)
		return false;
	xprtrdma_rail_fall(rail, XPRTRDMA_RAIL_SLOW, now);
	return true;
}

/* Would the next ping tell something soon? Once it is slow and unused, that is who is to blame. */
bool xprtrdma_rail_is_slowing(const struct xprtrdma_rail *rail)
{
	return rail->slow_rounds && rail->round_trip == rail->slow_round_trip &&
	       (rail->slow_rounds < SLOW_ROUNDS ||
		(rail->slow_rounds < 4 * SLOW_ROUNDS && !rail->was_slow_unused));
}

/*
 * A check that gets through costs the server a queue pair. The longer that takes, the fewer
 * go. But if the rail fell meanwhile, the time was the outage's and not the server's.
 */
void xprtrdma_rail_pace(struct xprtrdma_rail *rail, const struct rpcrdma_cause *cause,
			u64 arrived_at, u64 now)
{
	bool set_up = !cause->reason || cause->reason == RPCRDMA_CAUSE_RPC_TIMEOUT ||
		      cause->reason == RPCRDMA_CAUSE_PROOF_DELAYED;

	rail->pause = set_up && rail->fell_at <= arrived_at ?
		      min_t(u64, CHECK_PAUSE_FACTOR * (now - arrived_at), LONGEST_CHECK_PAUSE) : 0;
	rail->has_failed_check = cause->reason;
}

/* For a rail check. Pings watch over one that is up or slow. */
bool xprtrdma_rail_is_due(const struct xprtrdma_rail *rail, u32 interval, u64 now)
{
	if (rail->awaits_proof && !rail->has_failed_check)
		interval = 0;
	else if (rail->health == XPRTRDMA_RAIL_DRAINED)
		interval *= DRAINED_INTERVALS;
	else if (rail->health == XPRTRDMA_RAIL_WRONG)
		interval *= WRONG_INTERVALS;
	else if (!rail->awaits_proof &&
		 (rail->health == XPRTRDMA_RAIL_UP || rail->health == XPRTRDMA_RAIL_SLOW))
		return false;
	return !rail->tried_at || now >= rail->tried_at + max(interval, rail->pause);
}
