/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_PATH_PATIENCE_H
#define XPRTRDMA_PATH_PATIENCE_H

#include "backoff.h"

/* All times are in milliseconds. */
#define XPRTRDMA_PATIENCE_TICK 100U

/* The wait for one step of an attempt to connect. */
struct xprtrdma_patience {
	u32 interval;		/* between pings of a silent server */
	u32 limit;		/* on silence */
	u32 stretch;		/* multiplies both, until the server has answered */
	u64 began;
	u64 heard_at;		/* zero until the server has answered */
	u64 reached_at;		/* likewise; since then the path is known to have worked */
	u64 pinged_at;
	u64 withdraw_at;	/* zero until a later ping has been answered */
	u64 lost_at;		/* zero until an inquiry has shown that no answer is to come */
	bool own_rail_works;	/* that ping went along the attempt's own rail */
	bool path_worked;	/* when last used */
	bool owes_ping;		/* none went with the request */
	bool may_inquire;
};

enum xprtrdma_patience_verdict {
	XPRTRDMA_KEEP_WAITING,
	XPRTRDMA_PING_PATH,	/* in place of the attempt's own ping */
	XPRTRDMA_PING_RAILS,	/* each of the server's rails, in place of the last such pings */
	XPRTRDMA_INQUIRE,	/* whether the server has any request waiting */
	XPRTRDMA_LOST,		/* the request or its answer was: ask again, on the same rail */
	XPRTRDMA_OVERTAKEN,	/* the request was lost: ask again, on the rail that answered */
	XPRTRDMA_GIVE_UP,
};

void xprtrdma_patience_init(struct xprtrdma_patience *patience,
			    const struct xprtrdma_backoff *backoff, u32 interval, u32 random, u64 now);
bool xprtrdma_patience_request(struct xprtrdma_patience *patience,
			       const struct xprtrdma_backoff *backoff, bool has_choice);
void xprtrdma_patience_request_unpinged(struct xprtrdma_patience *patience,
					const struct xprtrdma_backoff *backoff, bool has_choice);
void xprtrdma_patience_heard(struct xprtrdma_patience *patience, u32 round_trip, u64 now);
void xprtrdma_patience_overtaken(struct xprtrdma_patience *patience, bool on_own_rail,
				 u32 round_trip, u64 now);
void xprtrdma_patience_none_waits(struct xprtrdma_patience *patience, u32 round_trip, u64 now);
bool xprtrdma_patience_is_past_inquiry(const struct xprtrdma_patience *patience, u64 now);
void xprtrdma_patience_renew(struct xprtrdma_patience *patience, u64 now);
enum xprtrdma_patience_verdict xprtrdma_patience_review(struct xprtrdma_patience *patience, u64 now);

#endif
