/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_ATTEMPT_H
#define XPRTRDMA_ATTEMPT_H

#include <rpcrdma/ping.h>

#include "patience.h"
#include "rails.h"

struct xprtrdma_attempt {
	struct xprtrdma_patience patience;
	struct rpcrdma_ping *ping;	/* along its own path */
	struct rpcrdma_ping *rail_pings[RPCRDMA_MAX_RAILS];
	u32 overtaken_on;		/* a rail, or XPRTRDMA_NO_RAIL */
	bool has_address;		/* so its path query has begun */
	bool was_querying;		/* when it was overtaken */
};

struct xprtrdma_conn;

/* From the link's worker. */
void xprtrdma_attempt_begin_step(struct xprtrdma_conn *conn);
void xprtrdma_attempt_begin_request(struct xprtrdma_conn *conn);
bool xprtrdma_attempt_keeps_waiting(struct xprtrdma_conn *conn);
void xprtrdma_attempt_drop_pings(struct xprtrdma_conn *conn);

#endif
