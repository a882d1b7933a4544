/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_RDMA_SEND_H
#define XPRTRDMA_RDMA_SEND_H

#include "marshal.h"

int xprtrdma_send_prealloc(struct xprtrdma_conn *conn);

/*
 * One sender at a time, on an established connection. After -EAGAIN there will be an
 * on_room(), or else the connection has failed. -ENOBUFS is worth another try.
 */
int xprtrdma_send_greeting(struct xprtrdma_conn *conn, const struct xprtrdma_greeting *greeting);
struct xprtrdma_call *xprtrdma_send_prepare(struct xprtrdma_conn *conn,
					    const struct xprtrdma_request *request);
void xprtrdma_send_post(struct xprtrdma_conn *conn, struct xprtrdma_call *call);
int xprtrdma_send_callback_reply(struct xprtrdma_conn *conn, u32 xid, const struct xdr_buf *reply);

/* Must a greeting with @takes_over go ahead of the next call? */
static inline bool xprtrdma_send_owes_take_over(const struct xprtrdma_conn *conn)
{
	return !conn->has_taken_over && conn->features & RPCRDMA_WANTS_PROOF;
}

#endif
