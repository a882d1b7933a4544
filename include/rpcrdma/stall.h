/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Tells a Send Queue that has died without a word from one that is slow, or whose
 * path is down. It is dead if nothing completes although the adapter has had time to
 * retransmit and to move its data, and the peer answers a ping before and after that.
 *
 * The owner looks once every RPCRDMA_STALL_TICK_MS while it has work posted. Time
 * is counted in looks, so a host that was itself held up condemns nothing.
 */
#ifndef RPCRDMA_STALL_H
#define RPCRDMA_STALL_H

#include <rpcrdma/sendq.h>

#define RPCRDMA_STALL_TICK_MS		250U
/* Rounded down. With HZ=250, one jiffy more and the timer wheel is up to 32 ms late. */
#define RPCRDMA_STALL_TICK_JIFFIES	(RPCRDMA_STALL_TICK_MS * HZ / 1000)
#define RPCRDMA_STALL_OVERDUE_MS	750U
#define RPCRDMA_STALL_SHORTEST_MS	3000U
/* By then the probes' own deadlines have ended a connection that is in use. */
#define RPCRDMA_STALL_LONGEST_MS	30000U
/* A busy link is assumed to carry a window in each round trip, and in this time more. */
#define RPCRDMA_STALL_WINDOW		65536U
#define RPCRDMA_STALL_WINDOW_MS		50U
/* What inline messages can put between two completions. */
#define RPCRDMA_STALL_INLINE_WINDOWS	5U

struct rpcrdma_stall {
	u32 completed;			/* at the last look */
	u32 waited_ms;			/* since that changed */
	u32 pinged_ms;			/* how much of that wait was over when the ping left */
	u32 answered_ms;		/* and when it was answered */
	u32 windows;			/* the most that stood in the way meanwhile */
	bool pinged_again;
	bool has_lost_ping;
	bool is_measured;		/* the ping's round trip tells how busy the link is */
};

enum rpcrdma_stall_verdict {
	RPCRDMA_STALL_MOVING,		/* forget any ping */
	RPCRDMA_STALL_UNSIGNALLED,	/* no completion is due: post a probe */
	RPCRDMA_STALL_WAITING,
	RPCRDMA_STALL_OVERDUE,		/* keep the ping */
	RPCRDMA_STALL_PING_AGAIN,	/* forget any ping, and send another */
	RPCRDMA_STALL_DEAD,
};

static inline bool rpcrdma_stall_is_overdue(enum rpcrdma_stall_verdict verdict)
{
	return verdict == RPCRDMA_STALL_OVERDUE || verdict == RPCRDMA_STALL_PING_AGAIN;
}

/* A path query is left to finish, because asking again would swamp the subnet manager. */
static inline bool rpcrdma_stall_forgets_ping(enum rpcrdma_stall_verdict verdict, bool is_querying)
{
	return verdict == RPCRDMA_STALL_MOVING || verdict == RPCRDMA_STALL_UNSIGNALLED ||
	       (verdict == RPCRDMA_STALL_PING_AGAIN && !is_querying);
}

enum rpcrdma_stall_verdict rpcrdma_stall_look(struct rpcrdma_stall *stall,
					      const struct rpcrdma_sendq *sendq, u32 windows,
					      u32 round_trip_ms, u32 ack_timeout_ms, u32 longest_gap_ms);

#endif
