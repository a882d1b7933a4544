/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_PATH_BACKOFF_H
#define XPRTRDMA_PATH_BACKOFF_H

#include <rpcrdma/cause.h>

/* All times are in milliseconds. */

/* A connection that dies younger than this is part of a storm, whatever it achieved. */
#define XPRTRDMA_HEALTHY_LIFETIME 500U

/* How a path's connections have fared lately. */
struct xprtrdma_backoff {
	u32 failures;		/* in a row */
	u32 timeouts;		/* attempts that met only silence, since the last connection */
	u32 stale_rejects;	/* in a row */
	u32 slow_proofs;	/* likewise */
	u32 connect_time;	/* what the last successful attempt took */
	u32 refused_in;		/* what the last request took, if it found no listener */
	u32 impatience;		/* connections given up in a row over resent calls */
	u32 hangups;		/* young connections in a row that were closed, not lost */
	u64 inquires_until;	/* so long the server is taken to be ours still */
	bool has_connected;
	bool path_worked;	/* the server itself ended the last connection or attempt */
};

static inline u32 xprtrdma_doubled(u32 value, u32 times, u32 limit)
{
	return min_t(u64, (u64)value << min(times, 16U), limit);
}

u32 xprtrdma_backoff_greeting(const struct xprtrdma_backoff *backoff, u32 base);
void xprtrdma_backoff_connected(struct xprtrdma_backoff *backoff, u32 took);
void xprtrdma_backoff_ended(struct xprtrdma_backoff *backoff, const struct rpcrdma_cause *cause,
			    u32 waited);
void xprtrdma_backoff_note_server(struct xprtrdma_backoff *backoff, bool answers_inquiries, u64 heard_at);
u32 xprtrdma_backoff_delay(struct xprtrdma_backoff *backoff, const struct rpcrdma_cause *cause,
			   bool did_work, u32 lifetime, u32 longest, u32 random);
u32 xprtrdma_backoff_return(struct xprtrdma_backoff *backoff, const struct rpcrdma_cause *cause,
			    u32 lifetime, u32 random);
u32 xprtrdma_backoff_resend(const struct xprtrdma_backoff *backoff, u32 base);
int xprtrdma_backoff_refusal(const struct xprtrdma_backoff *backoff,
			     const struct rpcrdma_cause *cause);

#endif
