/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_RAILS_CHECKS_H
#define XPRTRDMA_RAILS_CHECKS_H

#include "selector.h"

/* One rail check's place among its server's rails. */
struct xprtrdma_check {
	struct xprtrdma_selector selector;
	u64 began;
	u64 arrived_at;			/* from when its time is the server's */
};

enum xprtrdma_ping_outcome {
	XPRTRDMA_NOT_PINGED,
	XPRTRDMA_PING_AWAITED,
	XPRTRDMA_PING_ANSWERED,
	XPRTRDMA_PING_FAILED,		/* a rail check would tell why */
	XPRTRDMA_PING_UNANSWERED,
};

/* One rail's part in a round of pings. */
struct xprtrdma_ping_result {
	struct xprtrdma_target target;
	enum xprtrdma_ping_outcome outcome;
	bool is_syn;			/* which a firewall may drop on a sound rail */
	u32 round_trip;
};

bool xprtrdma_checks_begin(struct xprtrdma_check *check, struct xprtrdma_selector *sibling,
			   struct xprtrdma_target *target);
void xprtrdma_checks_end(struct xprtrdma_check *check, struct rpcrdma_cause cause);

bool xprtrdma_checks_claim_pings(struct xprtrdma_selector *selector);
bool xprtrdma_checks_find_pinged(struct xprtrdma_selector *selector, u32 rail,
				 struct xprtrdma_target *target);
void xprtrdma_checks_end_pings(struct xprtrdma_selector *selector,
			       const struct xprtrdma_ping_result results[RPCRDMA_MAX_RAILS], u64 began);

#endif
