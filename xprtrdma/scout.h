/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_SCOUT_H
#define XPRTRDMA_SCOUT_H

#include "link.h"

struct xprtrdma_scout {
	struct xprtrdma_route route;
	u64 sent_at;
	struct xprtrdma_link *link;
	struct completion settled;
	bool is_settled;
	struct rpcrdma_cause cause;	/* none if the rail works */
};

/* Returns false if nothing was learnt of the rail. The link's own deadlines bound the wait. */
bool xprtrdma_scout_send(struct xprtrdma_scout *scout, struct xprtrdma_link *sender);
/* On iWARP this can take minutes. */
void xprtrdma_scout_dismiss(struct xprtrdma_scout *scout);
void xprtrdma_scout_settle(struct xprtrdma_link *link, struct rpcrdma_cause cause);

#endif
