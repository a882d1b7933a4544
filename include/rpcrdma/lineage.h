/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Our client's own private data, which follows that of RFC 8797. It tells our server
 * which connections a new one succeeds, since a disconnect cannot cross a dead path,
 * and which key of proof.h the client has.
 */
#ifndef RPCRDMA_LINEAGE_H
#define RPCRDMA_LINEAGE_H

#include <rpcrdma/handshake.h>
#include <rpcrdma/serial.h>

#define RPCRDMA_LINEAGE_MAGIC		"\x9d\x4c\x49\x4e\x02"	/* format, then version */
#define RPCRDMA_LINEAGE_NAME_SIZE	11

struct rpcrdma_lineage {
	u8 magic[RPCRDMA_HANDSHAKE_MAGIC_SIZE];
	u8 name[RPCRDMA_LINEAGE_NAME_SIZE];	/* random, so no other client can guess it */
	__be32 generation;			/* grows from each attempt to the next */
	__be32 key_id;
	__be64 key_holder;
};

/* Only our client gives one. */
static inline bool rpcrdma_lineage_is_given(const struct rpcrdma_lineage *lineage)
{
	return lineage->magic[0];
}

struct rpcrdma_lineage rpcrdma_lineage_encode(const u8 *name, u32 generation, u32 key_id,
					      u64 key_holder);
struct rpcrdma_lineage rpcrdma_lineage_decode(const u8 *data, u32 length);

#endif
