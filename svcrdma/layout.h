/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SVCRDMA_LAYOUT_H
#define SVCRDMA_LAYOUT_H

#include <rpcrdma/wire.h>

/* The XID and the direction, which some kernels read without checking. */
#define SVCRDMA_MIN_CALL 8U

enum svcrdma_move_kind {
	SVCRDMA_MOVE_RDMA,	/* from or to the client's memory */
	SVCRDMA_MOVE_INLINE,	/* from the Receive buffer, or to the Send buffer */
	SVCRDMA_MOVE_PAD,	/* zeroes that were not sent */
};

/* Where one range of an RPC message comes from, or goes to. */
struct svcrdma_move {
	u64 remote;		/* offset in the client's memory, or in the buffer's pages */
	u32 handle;
	u32 local;		/* offset in the RPC message */
	u32 length;
	enum svcrdma_move_kind kind;
};

struct svcrdma_layout {
	struct svcrdma_move *moves;	/* with room for svcrdma_layout_capacity() */
	u32 count;
	u32 length;		/* of the whole call, or of the reply's Send */
	u32 start;		/* where in its first page the call should begin */
	bool uses_rdma;
};

/* A result that may be placed in a Write chunk, without its pad. */
struct svcrdma_payload {
	u32 offset;
	u32 length;
};

/* Payloads are aligned, in order and inside the reply, apart from those of length zero. */
struct svcrdma_result {
	const struct svcrdma_payload *payloads;
	u32 payload_count;
	u32 length;
	bool may_skip_reply_chunk;	/* the client is known to take that */
};

/* A move for each segment, and for each chunk a pad and the ranges that it splits. */
static inline u32 svcrdma_layout_capacity(const struct rpcrdma_header *header)
{
	return header->segments + 2 * (header->read_count + header->write_count + 1);
}

bool svcrdma_layout_call(struct svcrdma_layout *layout, const struct rpcrdma_header *header,
			 u32 max_length);
bool svcrdma_layout_reply(struct svcrdma_layout *layout, const struct rpcrdma_header *header,
			  const struct svcrdma_result *result, u32 credits,
			  struct rpcrdma_cursor *cursor);
bool svcrdma_layout_sole_handle(const struct rpcrdma_header *header, u32 *handle);

#endif
