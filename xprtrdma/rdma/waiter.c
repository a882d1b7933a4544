// SPDX-License-Identifier: GPL-2.0
/*
 * The task of a lone call polls for its own reply. It may not get to run for long, so
 * nothing waits for it: it only keeps the memory of a connection that has ended.
 */
#include "waiter.h"

/*
 * No other call's reply is to depend on a process, and the one call may be another's once
 * the waiter has been woken or served. The worker also finds many replies at a time.
 */
bool xprtrdma_waiter_delegate(struct rpcrdma_poller *poller)
{
	struct xprtrdma_rdma_conn *conn = xprtrdma_rdma_of_poller(poller);

	return READ_ONCE(conn->base.pending.count) == 1 && !READ_ONCE(conn->waiter_is_served) &&
	       !poller->is_neglected && !poller->is_woken && rpcrdma_poller_wake(poller);
}

bool xprtrdma_waiter_begin(struct xprtrdma_conn *base, u32 xid, u32 timeout_ms)
{
	struct xprtrdma_rdma_conn *conn = xprtrdma_rdma_of(base);

	if (READ_ONCE(base->pending.count) > 1 ||
	    !rpcrdma_poller_begin_wait(&conn->verbs.poller, timeout_ms))
		return false;
	kref_get(&conn->ref);
	WRITE_ONCE(conn->awaited_xid, xid);
	WRITE_ONCE(conn->waiter_is_served, false);
	return true;
}

void xprtrdma_waiter_wait(struct xprtrdma_conn *base, struct xprtrdma_conn *const *in_flight_on)
{
	struct xprtrdma_rdma_conn *conn = xprtrdma_rdma_of(base);
	struct rpcrdma_poller *poller = &conn->verbs.poller;

	rpcrdma_poller_run_atomic(poller);
	while (READ_ONCE(*in_flight_on) && rpcrdma_poller_wait(poller))
		;
	rpcrdma_poller_end_wait(poller);
	xprtrdma_rdma_put(conn);
}
