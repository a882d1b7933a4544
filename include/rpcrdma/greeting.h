/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What our client adds to its messages, once the server has shown itself to be ours.
 */
#ifndef RPCRDMA_GREETING_H
#define RPCRDMA_GREETING_H

#include <linux/kernel.h>
#include <linux/sunrpc/msg_prot.h>
#include <rpcrdma/wire.h>

#define RPCRDMA_GREETING_MAGIC	0x9d475254U
/* The connection replaces the earlier ones of its lineage. Until then it only tests its rail. */
#define RPCRDMA_TAKE_OVER	0x01

/* The arguments of an RPC NULL, which nfsd ignores. */
struct rpcrdma_greeting {
	u64 proof;
	u32 flags;
};

/*
 * A RoCE or InfiniBand packet does not name its sender's queue pair, so a node's users can aim
 * messages at the kernel's connection. They cannot see the wire, though. From the greeting on,
 * every message therefore ends with the proof. Adding the XID ties its last packet to its first.
 */
#define RPCRDMA_TRAILER_SIZE	8U

/* The cursor's end leaves room for it. */
static inline void rpcrdma_put_trailer(struct rpcrdma_cursor *cursor, u64 proof, u32 xid)
{
	cursor->end += RPCRDMA_TRAILER_SIZE;
	rpcrdma_put(cursor, proof >> 32);
	rpcrdma_put(cursor, proof + xid);
}

/*
 * A call that must not run twice names a slot, in the upper half of the credits that
 * it asks for. The server keeps its reply until another call names the same slot.
 */
#define RPCRDMA_MAX_SLOTS	16384U
#define RPCRDMA_NO_SLOT		(~0U)

static inline u32 rpcrdma_credits_and_slot(u32 credits, u32 slot)
{
	return credits | (slot + 1) << 16;
}

static inline u32 rpcrdma_header_credits(const struct rpcrdma_header *header)
{
	return header->credits & 0xffff;
}

static inline u32 rpcrdma_header_slot(const struct rpcrdma_header *header)
{
	u32 slot = (header->credits >> 16) - 1;

	return slot < RPCRDMA_MAX_SLOTS ? slot : RPCRDMA_NO_SLOT;
}

void rpcrdma_put_null_call(struct rpcrdma_cursor *cursor, u32 xid, u32 program, u32 version);
void rpcrdma_put_greeting(struct rpcrdma_cursor *cursor, struct rpcrdma_greeting greeting);
bool rpcrdma_greeting_decode(const struct rpcrdma_header *header,
			     struct rpcrdma_greeting *greeting);
bool rpcrdma_has_trailer(struct page *const *pages, u32 start, u32 length, u64 proof);

#endif
