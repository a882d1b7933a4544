// SPDX-License-Identifier: GPL-2.0
/*
 * A rail check finds out whether a rail works, so that no call has to. It is a link
 * that SUNRPC never sees: it connects along that rail, greets, and is destroyed.
 */
#include <rpcrdma/fault.h>

#include "rail_check.h"
#include "transport.h"

/* From the worker of any link, when an attempt has succeeded or a connection is over. */
void xprtrdma_rail_check_settle(struct xprtrdma_link *link, struct rpcrdma_cause cause)
{
	if (!link->check || link->check->is_settled)
		return;
	link->check->is_settled = true;
	link->check->cause = cause;
	complete(&link->check->settled);
}

bool xprtrdma_rail_check_run(struct xprtrdma_rail_check *check, struct xprtrdma_link *sender)
{
	struct xprt_create args = {
		.net = sender->xprt.xprt_net,
		.dstaddr = (struct sockaddr *)&check->route.way.to,
		.addrlen = sizeof(check->route.way.to),
	};
	struct xprtrdma_link *link = xprtrdma_transport_alloc(&args, 1);

	if (IS_ERR(link))
		return false;
	check->link = link;
	link->check = check;
	link->program = READ_ONCE(sender->program);
	link->version = READ_ONCE(sender->version);

	xprtrdma_link_want(link);
	/* It may queue for minutes, which is no hung task. A worker gets no signals. */
	if (wait_for_completion_interruptible(&check->settled))
		return false;
	/* A greeting can go unanswered because the rail loses data, or because nfsd is busy. */
	return check->cause.reason != RPCRDMA_CAUSE_RPC_TIMEOUT &&
	       check->cause.reason != RPCRDMA_CAUSE_STALE_CONNECTION &&
	       !rpcrdma_cause_is_shortage(&check->cause);
}

void xprtrdma_rail_check_free(struct xprtrdma_rail_check *check)
{
	if (!check->link)
		return;
	xprtrdma_link_destroy(check->link);
	xprtrdma_transport_free(check->link);
}
