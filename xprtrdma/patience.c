// SPDX-License-Identifier: GPL-2.0
/*
 * How long an attempt to connect is waited for.
 *
 * A server sets up every request that reaches it, even one that has been withdrawn,
 * so a client that gives up and asks again only lengthens the queue. Yet the CM
 * resends a lost request only after four seconds, and never on another rail.
 *
 * So a ping goes with each request and shares its fate. If that is answered, the
 * request has arrived, and we wait for as long as the server lives. Until then more
 * pings follow. A busy server answers them in order; one that overtakes the first
 * shows that the request was lost, and that there is a way now.
 *
 * This belongs to the link's worker. Nothing here sleeps or touches the device.
 */
#include "patience.h"

/* By default the CM has resent a request twice in this time. */
#define INTERVALS_OF_SILENCE	6U
#define MAX_SILENCE_SHIFT	4U
/* About as long as the CM itself waits for a server that keeps asking for time. */
#define LONGEST_WAIT		(20U * 60 * 1000)

/* @timeouts counts the attempts before this one that met only silence. */
void xprtrdma_patience_init(struct xprtrdma_patience *patience, u32 interval, u32 timeouts, u64 now)
{
	*patience = (struct xprtrdma_patience){
		.interval = interval,
		.limit = INTERVALS_OF_SILENCE * interval << min(timeouts, MAX_SILENCE_SHIFT),
		.began = now,
		.pinged_at = now,
	};
}

/* The attempt's own ping has been answered. A server that was slow to do so may get slower. */
void xprtrdma_patience_heard(struct xprtrdma_patience *patience, u32 round_trip, u64 now)
{
	patience->heard_at = now;
	patience->pinged_at = 0;
	patience->limit = max(patience->limit, 4 * min(round_trip, LONGEST_WAIT));
}

static enum xprtrdma_patience_verdict
xprtrdma_patience_review_queued(struct xprtrdma_patience *patience, u64 now)
{
	if (now >= patience->began + LONGEST_WAIT)
		return XPRTRDMA_GIVE_UP;
	if (now < (patience->pinged_at ?: patience->heard_at) + patience->limit)
		return XPRTRDMA_KEEP_WAITING;
	if (patience->pinged_at)
		return XPRTRDMA_GIVE_UP;
	patience->pinged_at = now;
	return XPRTRDMA_PING_PATH;
}

/* Once every XPRTRDMA_PATIENCE_TICK. */
enum xprtrdma_patience_verdict xprtrdma_patience_review(struct xprtrdma_patience *patience,
							bool rail_answered, u64 now)
{
	if (patience->heard_at)
		return xprtrdma_patience_review_queued(patience, now);
	if (rail_answered)
		return XPRTRDMA_OVERTAKEN;
	if (now >= patience->began + patience->limit)
		return XPRTRDMA_GIVE_UP;
	if (now < patience->pinged_at + patience->interval)
		return XPRTRDMA_KEEP_WAITING;
	patience->pinged_at = now;
	return XPRTRDMA_PING_RAILS;
}
