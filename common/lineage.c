// SPDX-License-Identifier: GPL-2.0
/*
 * Encoding and decoding our client's private data.
 */
#include <rpcrdma/lineage.h>

struct rpcrdma_lineage rpcrdma_lineage_encode(const u8 *name, u32 generation, u32 key_id,
					      u64 key_holder)
{
	struct rpcrdma_lineage lineage = {
		.generation = cpu_to_be32(generation),
		.key_id = cpu_to_be32(key_id),
		.key_holder = cpu_to_be64(key_holder),
	};

	memcpy(lineage.magic, RPCRDMA_LINEAGE_MAGIC, sizeof(lineage.magic));
	memcpy(lineage.name, name, sizeof(lineage.name));
	return lineage;
}

/* All zero for a client that sends none. */
struct rpcrdma_lineage rpcrdma_lineage_decode(const u8 *data, u32 length)
{
	struct rpcrdma_lineage lineage = {};

	data = rpcrdma_find_private_data(data, length, RPCRDMA_LINEAGE_MAGIC, sizeof(lineage));
	if (data)
		memcpy(&lineage, data, sizeof(lineage));
	return lineage;
}
