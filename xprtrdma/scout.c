// SPDX-License-Identifier: GPL-2.0
/*
 * A scout finds out whether a rail works, so that no call has to. It is a link
 * that SUNRPC never sees: it connects along that rail, greets, and is destroyed.
 */
#include <rpcrdma/fault.h>

#include "scout.h"
#include "transport.h"

/* From the worker of any link, when an attempt has succeeded or a connection is over. */
void xprtrdma_scout_settle(struct xprtrdma_link *link, struct rpcrdma_cause cause)
{
	if (!link->scout || link->scout->is_settled)
		return;
	link->scout->is_settled = true;
	link->scout->cause = cause;
	complete(&link->scout->settled);
}

bool xprtrdma_scout_send(struct xprtrdma_scout *scout, struct xprtrdma_link *sender)
{
	struct xprt_create args = {
		.net = sender->xprt.xprt_net,
		.dstaddr = (struct sockaddr *)&scout->route.way.to,
		.addrlen = sizeof(scout->route.way.to),
	};
	struct xprtrdma_link *link = xprtrdma_transport_alloc(&args, 1);

	if (IS_ERR(link))
		return false;
	scout->link = link;
	link->scout = scout;
	link->program = READ_ONCE(sender->program);
	link->version = READ_ONCE(sender->version);

	xprtrdma_link_want(link);
	/* It may queue for minutes, which is no hung task. A worker gets no signals. */
	if (wait_for_completion_interruptible(&scout->settled))
		return false;
	/* A greeting can go unanswered because the rail loses data, or because nfsd is busy. */
	return scout->cause.reason != RPCRDMA_CAUSE_RPC_TIMEOUT &&
	       scout->cause.reason != RPCRDMA_CAUSE_STALE_CONNECTION &&
	       !rpcrdma_cause_is_shortage(&scout->cause);
}

void xprtrdma_scout_dismiss(struct xprtrdma_scout *scout)
{
	if (!scout->link)
		return;
	xprtrdma_link_destroy(scout->link);
	xprtrdma_transport_free(scout->link);
}
