/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_PATH_DEMAND_H
#define XPRTRDMA_PATH_DEMAND_H

/* What a path's owner needs of it. */
enum xprtrdma_demand {
	XPRTRDMA_UNNEEDED,		/* close the connection, and make none */
	XPRTRDMA_ON_REQUEST,		/* connect at each WANT */
	XPRTRDMA_STANDING,		/* connect unasked too, after the pause of backoff.c */
	XPRTRDMA_URGENT,		/* connect unasked, at once */
};

#endif
