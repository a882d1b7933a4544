/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_RAILS_HEALTH_H
#define XPRTRDMA_RAILS_HEALTH_H

#include <rpcrdma/cause.h>

/* From the best to the worst. An untried rail counts as one that is up. */
enum xprtrdma_health {
	XPRTRDMA_RAIL_ABSENT,		/* the number is free */
	XPRTRDMA_RAIL_UNTRIED,
	XPRTRDMA_RAIL_UP,
	XPRTRDMA_RAIL_HEALING,		/* it works again, but draws no connections yet */
	XPRTRDMA_RAIL_SLOW,
	XPRTRDMA_RAIL_DRAINED,		/* by the server's administrator */
	XPRTRDMA_RAIL_DOWN,
	XPRTRDMA_RAIL_WRONG,		/* it has failed its proof */
};

/* Likewise. A link returns to a better one of these as soon as it can. */
enum xprtrdma_tier {
	XPRTRDMA_TIER_PREFERRED,
	XPRTRDMA_TIER_BACKUP,
	XPRTRDMA_TIER_TCP,
	XPRTRDMA_TIER_TCP_BACKUP,
};

/* All times are in milliseconds. */
struct xprtrdma_rail {
	enum xprtrdma_health health;
	u64 since;
	enum rpcrdma_reason fault;	/* why it is wrong */
	u64 tried_at;
	u64 fell_at;
	u32 pause;			/* at least, before the next rail check */
	u32 falls;			/* that are not yet forgiven */
	bool has_failed_check;		/* or one is under way */

	/* Its pings. */
	u64 answered_at;
	u32 round_trip;
	u32 slow_round_trip;		/* the last that was; zero once one has been quick */
	u32 slow_rounds;
	bool was_slow_unused;		/* so our own load was not to blame */
	bool answers_syn;

	/* The server keeps these up to date. */
	enum xprtrdma_tier tier;
	u32 serial;			/* tells it from an earlier rail of its number */
	bool is_unproven;		/* so only a link that has no other way takes it */
	bool awaits_proof;		/* which a rail check would give */
};

static inline bool xprtrdma_rail_is_tcp(const struct xprtrdma_rail *rail)
{
	return rail->tier >= XPRTRDMA_TIER_TCP;
}

void xprtrdma_rail_reset(struct xprtrdma_rail *rail, u64 now);
bool xprtrdma_rail_fail(struct xprtrdma_rail *rail, u64 now);
void xprtrdma_rail_doubt(struct xprtrdma_rail *rail, u64 now);
bool xprtrdma_rail_pass(struct xprtrdma_rail *rail, u32 hold, bool is_missed, u64 now);
bool xprtrdma_rail_drain(struct xprtrdma_rail *rail, u64 now);
bool xprtrdma_rail_undrain(struct xprtrdma_rail *rail, u64 now);
bool xprtrdma_rail_set_fault(struct xprtrdma_rail *rail, enum rpcrdma_reason fault, u64 now);
bool xprtrdma_rail_time(struct xprtrdma_rail *rail, u32 sibling, bool is_used, u32 *tolerated,
			u64 now);
bool xprtrdma_rail_is_slowing(const struct xprtrdma_rail *rail);
void xprtrdma_rail_pace(struct xprtrdma_rail *rail, const struct rpcrdma_cause *cause,
			u64 arrived_at, u64 now);
bool xprtrdma_rail_is_due(const struct xprtrdma_rail *rail, u32 interval, u64 now);

#endif
