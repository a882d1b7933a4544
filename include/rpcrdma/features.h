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
/* A lineage's calls run once and in order, whatever their source address; see greeting.h. */
#define RPCRDMA_KEEPS_REPLIES		0x02
/* The greeting must answer the challenge. In a rejection: the key could not be delivered. */
#define RPCRDMA_WANTS_PROOF		0x04
/* Only in a rejection; see drain.h. */
#define RPCRDMA_DRAINING		0x08
/* See credits.h. */
#define RPCRDMA_GRANTS_ON_DEMAND	0x10
/* See inquiry.h. The second is only in a rejection. */
#define RPCRDMA_ANSWERS_INQUIRIES	0x20
#define RPCRDMA_NONE_WAITS		0x40

struct rpcrdma_features {
	u8 magic[RPCRDMA_HANDSHAKE_MAGIC_SIZE];
	u8 flags;
	u8 reserved[2];
	__be64 challenge;
};

struct rpcrdma_features rpcrdma_features_encode(u8 flags, u64 challenge);
struct rpcrdma_features rpcrdma_features_decode(const u8 *data, u32 length);

#endif
