// SPDX-License-Identifier: GPL-2.0
/*
 * Whether a Send Queue is moving, slow or dead.
 */
#include <rpcrdma/stall.h>

/* The connection manager resends a lost ping only after seconds, and the path may be back. */
static enum rpcrdma_stall_verdict rpcrdma_stall_await_answer(struct rpcrdma_stall *stall,
							     u32 longest_gap_ms)
{
	if (stall->waited_ms < stall->pinged_ms + min(stall->pinged_ms, longest_gap_ms))
		return RPCRDMA_STALL_OVERDUE;
	stall->has_lost_ping = stall->pinged_ms != 0;
	stall->pinged_ms = stall->waited_ms;
	stall->answered_ms = 0;
	stall->pinged_again = false;
	stall->is_measured = false;
	return RPCRDMA_STALL_PING_AGAIN;
}

/*
 * @windows is the data that may have to pass before the next completion, and
 * @round_trip_ms that of the ping, or zero. The gap between pings that get no answer
 * doubles, up to @longest_gap_ms.
 */
enum rpcrdma_stall_verdict rpcrdma_stall_look(struct rpcrdma_stall *stall,
					      const struct rpcrdma_sendq *sendq, u32 windows,
					      u32 round_trip_ms, u32 ack_timeout_ms, u32 longest_gap_ms)
{
	/* After a cut a retransmission is surely needed, and a peer on Linux 6.1 sets a late one. */
	u64 retransmitted_ms = (stall->has_lost_ping ? 4ULL : 2ULL) * ack_timeout_ms;
	u64 window_ms, patience;
	bool is_late;

	if (sendq->completed != stall->completed || sendq->completed == sendq->posted) {
		*stall = (struct rpcrdma_stall){ sendq->completed };
		return RPCRDMA_STALL_MOVING;
	}
	if (rpcrdma_sendq_is_complete(sendq, sendq->signalled)) {
		stall->waited_ms = RPCRDMA_STALL_TICK_MS;
		return RPCRDMA_STALL_UNSIGNALLED;
	}
	stall->waited_ms += RPCRDMA_STALL_TICK_MS;
	if (stall->waited_ms < RPCRDMA_STALL_OVERDUE_MS)
		return RPCRDMA_STALL_WAITING;

	stall->windows = max(stall->windows, windows);
	if (!round_trip_ms)
		return rpcrdma_stall_await_answer(stall, longest_gap_ms);
	/* After a late answer the path was down or congested, and the adapter needs its time again. */
	is_late = round_trip_ms > RPCRDMA_STALL_OVERDUE_MS && stall->waited_ms < RPCRDMA_STALL_LONGEST_MS;
	if (stall->pinged_again && !is_late &&
	    (stall->is_measured || stall->waited_ms >= RPCRDMA_STALL_LONGEST_MS ||
	     (u64)stall->windows * round_trip_ms <= RPCRDMA_STALL_TICK_MS))
		return RPCRDMA_STALL_DEAD;
	if ((stall->pinged_again && is_late) || !stall->answered_ms)
		stall->answered_ms = clamp(stall->pinged_ms + round_trip_ms,
					   stall->waited_ms - RPCRDMA_STALL_TICK_MS, stall->waited_ms);
	/* The first ping to pass after a cut may have waited for ARP, and is no measure. */
	stall->is_measured |= stall->pinged_again || !stall->has_lost_ping;
	window_ms = RPCRDMA_STALL_WINDOW_MS + (stall->is_measured ? round_trip_ms : 0);
	patience = stall->answered_ms + retransmitted_ms + stall->windows * window_ms;
	patience = clamp(patience, (u64)RPCRDMA_STALL_SHORTEST_MS, (u64)RPCRDMA_STALL_LONGEST_MS);
	stall->pinged_again = stall->waited_ms + RPCRDMA_STALL_TICK_MS >= patience;
	if (!stall->pinged_again)
		return RPCRDMA_STALL_OVERDUE;
	stall->pinged_ms = stall->waited_ms;
	return RPCRDMA_STALL_PING_AGAIN;
}
