// SPDX-License-Identifier: GPL-2.0
/*
 * What others can ask of a path. Its worker does the rest.
 */
#include "base/tunables.h"
#include "base/workqueues.h"
#include "path.h"

/* Has the worker look at the owner's demand. */
void xprtrdma_path_kick(struct xprtrdma_path *path)
{
	mod_delayed_work(xprtrdma_workqueue, &path->owner.worker, 0);
}

void xprtrdma_path_raise(struct xprtrdma_path *path, enum xprtrdma_event event)
{
	if (!test_and_set_bit(event, &path->events))
		xprtrdma_path_kick(path);
}

/* Brings forward the periodic watch, and no other deadline. */
void xprtrdma_path_hasten(struct xprtrdma_path *path)
{
	xprtrdma_path_raise(path, XPRTRDMA_ON_DEADLINE);
}

/* Ends the connection that it has now, if any. */
void xprtrdma_path_fault(struct xprtrdma_path *path, struct rpcrdma_cause cause)
{
	spin_lock(&path->lock);
	if (path->conn)
		xprtrdma_conn_fault(path->conn, cause);
	spin_unlock(&path->lock);
}

/* Until xprtrdma_path_await_close() has returned, the owner demands no connection. */
void xprtrdma_path_close(struct xprtrdma_path *path)
{
	clear_bit(XPRTRDMA_ON_WANT, &path->events);
	xprtrdma_path_raise(path, XPRTRDMA_ON_CLOSE);
}

/* Returns once no connection is left, which FENCING's deadline bounds. */
void xprtrdma_path_await_close(struct xprtrdma_path *path)
{
	wait_for_completion(&path->closed);
}

/* Has a silent peer probed. With no calls waiting that takes @idle_ms, or zero for never. */
void xprtrdma_path_probe_after(struct xprtrdma_path *path, u32 idle_ms)
{
	struct xprtrdma_traffic traffic = xprtrdma_conn_traffic(path->conn);
	u32 silence = traffic.calls || traffic.sender_waits ? xprtrdma_tunable(probe_after_ms) :
							      idle_ms;

	if (xprtrdma_conn_may_probe(path->conn) && silence &&
	    xprtrdma_now() >= traffic.quiet_since + silence)
		xprtrdma_conn_raise(path->conn, XPRTRDMA_ON_SILENCE);
}

/* A probe goes first, so the owner asks again at each watch. */
void xprtrdma_path_move(struct xprtrdma_path *path, enum rpcrdma_reason reason)
{
	path->attempt.moves_for = reason;
	xprtrdma_conn_raise(path->conn, XPRTRDMA_ON_MOVE);
}
