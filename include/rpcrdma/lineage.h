/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Our client's own private data, which follows that of RFC 8797. It tells our
 * server which connections a new one replaces, since a disconnect cannot cross
 * a dead path. nfsd sends callbacks along an old connection until that is closed.
 */
#ifndef RPCRDMA_LINEAGE_H
#define RPCRDMA_LINEAGE_H

#include <rpcrdma/handshake.h>

#define RPCRDMA_LINEAGE_MAGIC		"\x9d\x4c\x49\x4e\x01"	/* format, then version */
#define RPCRDMA_LINEAGE_NAME_SIZE	11

struct rpcrdma_lineage {
	u8 magic[RPCRDMA_HANDSHAKE_MAGIC_SIZE];
	u8 name[RPCRDMA_LINEAGE_NAME_SIZE];	/* random, so no other client can guess it */
	__be32 generation;			/* grows from each attempt to the next */
};

static inline struct rpcrdma_lineage rpcrdma_lineage_encode(const u8 *name, u32 generation)
{
	struct rpcrdma_lineage lineage = { .generation = cpu_to_be32(generation) };

	memcpy(lineage.magic, RPCRDMA_LINEAGE_MAGIC, sizeof(lineage.magic));
	memcpy(lineage.name, name, sizeof(lineage.name));
	return lineage;
}

/* All zero for a client that sends none. */
static inline struct rpcrdma_lineage rpcrdma_lineage_decode(const u8 *data, u32 length)
{
	struct rpcrdma_lineage lineage = {};

	data = rpcrdma_find_private_data(data, length, RPCRDMA_LINEAGE_MAGIC, sizeof(lineage));
	if (data)
		memcpy(&lineage, data, sizeof(lineage));
	return lineage;
}

/* Only our client gives one. */
static inline bool rpcrdma_lineage_is_given(const struct rpcrdma_lineage *lineage)
{
	return lineage->magic[0];
}

/* An abandoned attempt can arrive late, and must not replace its own successor. */
static inline bool rpcrdma_lineage_replaces(const struct rpcrdma_lineage *later,
					    const struct rpcrdma_lineage *earlier)
{
	return rpcrdma_lineage_is_given(later) && rpcrdma_lineage_is_given(earlier) &&
	       !memcmp(later->name, earlier->name, sizeof(later->name)) &&
	       (s32)(be32_to_cpu(later->generation) - be32_to_cpu(earlier->generation)) > 0;
}

#endif
