/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_RDMA_MARSHAL_H
#define XPRTRDMA_RDMA_MARSHAL_H

#include <linux/sunrpc/xprt.h>

#include "call.h"

/* A GSS verifier can be longer than SUNRPC expects, until it has seen one. */
#define XPRTRDMA_REPLY_SLACK RPC_MAX_AUTH_SIZE

/* An encoded RPC, and how it is to be sent. */
struct xprtrdma_request {
	const struct rpc_rqst *rqst;
	const char *procedure;
	u32 timeout_ms;			/* if its task abandons it */
	u32 slot;			/* in which our server is to keep its reply, or RPCRDMA_NO_SLOT */
	bool force_reply_chunk;
	bool is_gpu;
};

struct xprtrdma_greeting {
	u32 xid;
	u32 program, version;		/* whose NULL procedure it is */
	u32 timeout_ms;
	bool takes_over;
};

int xprtrdma_marshal_call(struct xprtrdma_conn *conn, struct xprtrdma_call *call,
			  const struct xprtrdma_request *request);
void xprtrdma_marshal_greeting(const struct xprtrdma_conn *conn, struct rpcrdma_cursor *cursor,
			       const struct xprtrdma_greeting *greeting);

#endif
