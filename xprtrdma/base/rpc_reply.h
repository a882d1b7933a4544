/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The header of an RPC reply (RFC 5531, 9), for those that are read before SUNRPC has them.
 */
#ifndef XPRTRDMA_BASE_RPC_REPLY_H
#define XPRTRDMA_BASE_RPC_REPLY_H

#include <linux/types.h>
#include <linux/sunrpc/msg_prot.h>
#include <rpcrdma/wire.h>

/* Moves from the XID to the accept_stat, or else to the reject_stat. The verifier is skipped. */
static inline bool xprtrdma_rpc_reply_is_accepted(struct rpcrdma_cursor *reply)
{
	rpcrdma_skip(reply, 2 * RPCRDMA_WORD);
	if (rpcrdma_get(reply) != RPC_MSG_ACCEPTED)
		return false;
	rpcrdma_skip(reply, RPCRDMA_WORD);
	rpcrdma_skip(reply, rpcrdma_get(reply));
	return true;
}

#endif
