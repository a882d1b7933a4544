/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Credits on demand, between our client and our server. Each credit costs the server a
 * Receive, which only a message can take back off its queue.
 *
 * The client asks for more as its calls in flight near the grant (RFC 8166, 3.3.1). The server
 * says at once that it has raised the grant, as no reply may be coming. The client returns each
 * credit that it has stopped using with a message. Both are RDMA_DONE, which no other peer is sent.
 */
#ifndef RPCRDMA_CREDITS_H
#define RPCRDMA_CREDITS_H

#include <rpcrdma/wire.h>

/* A connection starts with these, and keeps them. */
#define RPCRDMA_LEAST_CREDITS	4U
#define RPCRDMA_RETURN_XID	0x9d524554U

/* In place of an XID it has the number of returns that the server has seen. */
static inline void rpcrdma_put_grant_notice(struct rpcrdma_cursor *cursor, u32 returns, u32 credits)
{
	rpcrdma_put_chunkless(cursor, returns, credits, RPCRDMA_DONE);
}

static inline void rpcrdma_put_credit_return(struct rpcrdma_cursor *cursor)
{
	rpcrdma_put_chunkless(cursor, RPCRDMA_RETURN_XID, RPCRDMA_LEAST_CREDITS, RPCRDMA_DONE);
}

static inline bool rpcrdma_is_credit_return(const struct rpcrdma_header *header)
{
	return header->type == RPCRDMA_DONE && header->xid == RPCRDMA_RETURN_XID;
}

#endif
