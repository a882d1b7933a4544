/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_LINK_IN_PROGRESS_H
#define XPRTRDMA_LINK_IN_PROGRESS_H

#include "link.h"

bool xprtrdma_in_progress_defer(struct xprtrdma_link *link, struct rpc_rqst *rqst,
				const struct xprtrdma_answer *answer);

#endif
