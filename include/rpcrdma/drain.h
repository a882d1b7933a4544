/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How our server asks our client to leave one of its ports.
 *
 * An open connection gets a notice, which any other client would discard (RFC 8166, 4.6.2).
 * A rail check is rejected with RPCRDMA_DRAINING, and so costs no queue pair. Any other
 * request is accepted, since its client may have no other way.
 */
#ifndef RPCRDMA_DRAIN_H
#define RPCRDMA_DRAIN_H

#include <rpcrdma/handshake.h>
#include <rpcrdma/wire.h>

/* In the private data of a rail check, behind the lineage. */
#define RPCRDMA_CHECK_MAGIC	"\x9d\x43\x48\x4b\x01"	/* format, then version */
#define RPCRDMA_DRAIN_XID	0x9d44524eU

static inline bool rpcrdma_is_rail_check(const u8 *data, u32 length)
{
	return rpcrdma_find_private_data(data, length, RPCRDMA_CHECK_MAGIC,
					 RPCRDMA_HANDSHAKE_MAGIC_SIZE);
}

/* It is padded, as anything shorter than a plain header is dropped unread. */
static inline void rpcrdma_put_drain_notice(struct rpcrdma_cursor *cursor, u32 credits)
{
	rpcrdma_put_chunkless(cursor, RPCRDMA_DRAIN_XID, credits, RPCRDMA_DONE);
}

static inline bool rpcrdma_is_drain_notice(const struct rpcrdma_header *header)
{
	return header->type == RPCRDMA_DONE && header->xid == RPCRDMA_DRAIN_XID;
}

#endif
