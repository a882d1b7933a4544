/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_PATIENCE_H
#define XPRTRDMA_PATIENCE_H

#include <linux/kernel.h>

/* All times are in milliseconds. */
#define XPRTRDMA_PATIENCE_TICK 100U

/* The wait for one step of an attempt to connect. */
struct xprtrdma_patience {
	u32 interval;		/* between pings of a silent server */
	u32 limit;		/* on silence */
	u64 began;
	u64 heard_at;		/* zero until the server has answered */
	u64 pinged_at;
};

enum xprtrdma_patience_verdict {
	XPRTRDMA_KEEP_WAITING,
	XPRTRDMA_PING_PATH,	/* in place of the attempt's own ping */
	XPRTRDMA_PING_RAILS,	/* each of the server's rails, in place of the last such pings */
	XPRTRDMA_OVERTAKEN,	/* the request was lost: ask again, on the rail that answered */
	XPRTRDMA_GIVE_UP,
};

void xprtrdma_patience_init(struct xprtrdma_patience *patience, u32 interval, u32 timeouts, u64 now);
void xprtrdma_patience_heard(struct xprtrdma_patience *patience, u32 round_trip, u64 now);
enum xprtrdma_patience_verdict xprtrdma_patience_review(struct xprtrdma_patience *patience,
							bool rail_answered, u64 now);

#endif
