// SPDX-License-Identifier: GPL-2.0
/*
 * Encoding and decoding our server's private data.
 */
#include <rpcrdma/features.h>

struct rpcrdma_features rpcrdma_features_encode(u8 flags, u64 challenge)
{
	struct rpcrdma_features features = { .flags = flags, .challenge = cpu_to_be64(challenge) };

	memcpy(features.magic, RPCRDMA_FEATURES_MAGIC, sizeof(features.magic));
	return features;
}

/* All zero for a server that sends none. */
struct rpcrdma_features rpcrdma_features_decode(const u8 *data, u32 length)
{
	struct rpcrdma_features features = {};

	data = rpcrdma_find_private_data(data, length, RPCRDMA_FEATURES_MAGIC, sizeof(features));
	if (data)
		memcpy(&features, data, sizeof(features));
	return features;
}
