/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_MARSHAL_H
#define XPRTRDMA_MARSHAL_H

#include "call.h"

int xprtrdma_marshal_prepare(struct rpc_rqst *rqst, struct xdr_buf *buf);
struct xprtrdma_plan xprtrdma_marshal_plan(const struct xprtrdma_conn *conn,
					   const struct rpc_rqst *rqst);
int xprtrdma_marshal_call(struct xprtrdma_conn *conn, struct xprtrdma_call *call,
			  const struct rpc_rqst *rqst, const struct xprtrdma_plan *plan,
			  struct rpcrdma_cursor *cursor);
void xprtrdma_marshal_greeting(const struct xprtrdma_conn *conn, struct rpcrdma_cursor *cursor,
			       u32 xid);

#endif
