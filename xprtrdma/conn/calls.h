/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_CONN_CALLS_H
#define XPRTRDMA_CONN_CALLS_H

#include "conn.h"

/* For the protocols. The first needs conn->lock. */
void xprtrdma_calls_add(struct xprtrdma_conn *conn, struct xprtrdma_pending_entry *call);
void xprtrdma_calls_complete(struct xprtrdma_conn *conn, struct xprtrdma_pending_entry *call,
			     const struct xprtrdma_answer *answer);

bool xprtrdma_calls_abandon(struct xprtrdma_conn *conn, u32 xid);
struct rpcrdma_cause xprtrdma_calls_find_overdue(struct xprtrdma_conn *conn, u64 now);

#endif
