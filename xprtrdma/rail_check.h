/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_RAIL_CHECK_H
#define XPRTRDMA_RAIL_CHECK_H

#include "link.h"

struct xprtrdma_rail_check {
	struct xprtrdma_route route;
	u64 sent_at;
	struct xprtrdma_link *link;
	struct completion settled;
	bool is_settled;
	struct rpcrdma_cause cause;	/* none if the rail works */
};

/* Returns false if nothing was learnt of the rail. The link's own deadlines bound the wait. */
bool xprtrdma_rail_check_run(struct xprtrdma_rail_check *check, struct xprtrdma_link *sender);
/* On iWARP this can take minutes. */
void xprtrdma_rail_check_free(struct xprtrdma_rail_check *check);
void xprtrdma_rail_check_settle(struct xprtrdma_link *link, struct rpcrdma_cause cause);

#endif
