/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_RDMA_PLAN_H
#define XPRTRDMA_RDMA_PLAN_H

#include <rpcrdma/handshake.h>

#include "conn/message.h"

/* Every server accepts this many segments in a chunk (RFC 8267, 6.4.2). */
#define XPRTRDMA_CHUNK_SEGMENTS	16U
/* Room in a large Reply chunk beyond the largest reply that SUNRPC expects. */
#define XPRTRDMA_REPLY_MARGIN	(64U * 1024)

/* One RPC, in bytes. A payload is the part that may be placed directly, without its pad. */
struct xprtrdma_shape {
	u32 call_length;
	u32 call_payload;
	u32 reply_length;	/* at most */
	u32 reply_payload;
	bool force_reply_chunk;	/* distrust reply_length */
	bool is_direct;		/* the payload must have a chunk to itself, whatever its size */
};

/* The length of each chunk, or zero for none. */
struct xprtrdma_plan {
	u32 read_chunk;
	u32 write_chunk;
	u32 reply_chunk;
	bool long_call;		/* the Read chunk is the whole call, at position zero */
};

struct xprtrdma_plan xprtrdma_plan_make(const struct xprtrdma_shape *shape,
					const struct rpcrdma_handshake *agreed);

#endif
