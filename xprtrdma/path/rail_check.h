/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_PATH_RAIL_CHECK_H
#define XPRTRDMA_PATH_RAIL_CHECK_H

#include "path.h"
#include "rails/checks.h"

/* A path with no link. It finds out whether a rail works, so that no call has to. */
struct xprtrdma_rail_check {
	struct xprtrdma_path path;
	struct xprtrdma_check place;	/* the path's own selector joins no server */
	u32 program, version;		/* whose NULL procedure to greet with */
	bool is_busy;			/* from its start until its path is idle again */
	bool is_settled;
};

void xprtrdma_rail_check_init(struct xprtrdma_rail_check *check, struct net *net, u32 xprt_id);
void xprtrdma_rail_check_start(struct xprtrdma_rail_check *check, struct xprtrdma_path *sibling,
			       u32 program, u32 version);
void xprtrdma_rail_check_destroy(struct xprtrdma_rail_check *check);

#endif
