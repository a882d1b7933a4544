/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Our server's own private data, which follows that of RFC 8797. It tells our
 * client what the server does beyond the RFCs. Unknown flags are ignored.
 */
#ifndef RPCRDMA_FEATURES_H
#define RPCRDMA_FEATURES_H

#include <rpcrdma/handshake.h>

#define RPCRDMA_FEATURES_MAGIC		"\x9d\x53\x52\x56\x01"	/* format, then version */

/* A resent call is answered once its original has run, and never dropped in silence. */
#define RPCRDMA_HOLDS_DUPLICATES	0x01

struct rpcrdma_features {
	u8 magic[RPCRDMA_HANDSHAKE_MAGIC_SIZE];
	u8 flags;
};

static inline struct rpcrdma_features rpcrdma_features_encode(u8 flags)
{
	struct rpcrdma_features features = { .flags = flags };

	memcpy(features.magic, RPCRDMA_FEATURES_MAGIC, sizeof(features.magic));
	return features;
}

/* Returns the flags, which are zero for a server that sends none. */
static inline u8 rpcrdma_features_decode(const u8 *data, u32 length)
{
	data = rpcrdma_find_private_data(data, length, RPCRDMA_FEATURES_MAGIC,
					 sizeof(struct rpcrdma_features));
	return data ? data[offsetof(struct rpcrdma_features, flags)] : 0;
}

#endif
