// SPDX-License-Identifier: GPL-2.0
/*
 * A socket's errors, as causes, and the wait for what raises no event.
 */
#include "base/workqueues.h"
#include "conn.h"

#define LOOK_INTERVAL_MS 500

static struct rpcrdma_cause xprtrdma_tcp_cause(int error, bool was_established)
{
	switch (error) {
	case -ECONNREFUSED:
		return RPCRDMA_CAUSE(NO_TCP_LISTENER);
	case -ECONNRESET:
	case -EPIPE:
		return RPCRDMA_CAUSE(DISCONNECTED);
	case -ETIMEDOUT:
		return was_established ? RPCRDMA_CAUSE(PEER_SILENT) : RPCRDMA_CAUSE(NO_ANSWER);
	case -EMSGSIZE:
		return RPCRDMA_CAUSE(BAD_REPLY, .error = error);
	case -ENOMEM:
	case -ENOBUFS:
		return RPCRDMA_CAUSE(NO_MEMORY);
	case -EADDRINUSE:
		return RPCRDMA_CAUSE(NO_SOURCE_PORT);
	default:
		return RPCRDMA_CAUSE(NO_ROUTE, .error = error);
	}
}

void xprtrdma_tcp_fail(struct xprtrdma_tcp_conn *conn, int error)
{
	xprtrdma_conn_fault(&conn->base, xprtrdma_tcp_cause(error, READ_ONCE(conn->base.established)));
}

/* Neither an acknowledgement nor the end of a shortage raises an event. */
void xprtrdma_tcp_look_later(struct xprtrdma_tcp_conn *conn)
{
	queue_delayed_work(xprtrdma_workqueue, &conn->work, msecs_to_jiffies(LOOK_INTERVAL_MS));
}
