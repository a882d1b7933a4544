// SPDX-License-Identifier: GPL-2.0
/*
 * Chooses how a call and its reply travel: inline if they fit, then with the
 * payload in a chunk, then whole in a chunk (RFC 8166, 3.5).
 *
 * Chunks are not mapped yet, so each is reckoned at its most segments.
 */
#include "plan.h"

/* Never both chunks: the in-tree server cannot fill both, and breaks the connection. */
static void xprtrdma_plan_reply(struct xprtrdma_plan *plan, const struct xprtrdma_shape *shape,
				u32 threshold)
{
	u32 header = RPCRDMA_MIN_HEADER + rpcrdma_write_chunk_size(XPRTRDMA_CHUNK_SEGMENTS);

	if (shape->is_direct && shape->reply_payload)
		plan->write_chunk = shape->reply_payload;
	else if (shape->force_reply_chunk)
		plan->reply_chunk = shape->reply_length + XPRTRDMA_REPLY_MARGIN;
	else if (RPCRDMA_MIN_HEADER + shape->reply_length <= threshold)
		return;
	else if (header + shape->reply_length - shape->reply_payload <= threshold)
		plan->write_chunk = shape->reply_payload;
	else
		plan->reply_chunk = shape->reply_length;
}

static void xprtrdma_plan_call(struct xprtrdma_plan *plan, const struct xprtrdma_shape *shape,
			       u32 threshold)
{
	u32 header = RPCRDMA_MIN_HEADER;
	u32 rest = shape->call_length - shape->call_payload - rpcrdma_pad(shape->call_payload);

	if (shape->is_direct) {
		plan->read_chunk = shape->call_payload;
		return;
	}
	if (plan->write_chunk)
		header += rpcrdma_write_chunk_size(XPRTRDMA_CHUNK_SEGMENTS);
	if (plan->reply_chunk)
		header += rpcrdma_reply_chunk_size(XPRTRDMA_CHUNK_SEGMENTS);
	if (header + shape->call_length <= threshold)
		return;

	header += XPRTRDMA_CHUNK_SEGMENTS * RPCRDMA_READ_SEGMENT_SIZE;
	plan->long_call = header + rest > threshold;
	plan->read_chunk = plan->long_call ? shape->call_length : shape->call_payload;
}

struct xprtrdma_plan xprtrdma_plan_make(const struct xprtrdma_shape *shape,
					const struct rpcrdma_handshake *agreed)
{
	struct xprtrdma_plan plan = {};

	xprtrdma_plan_reply(&plan, shape, agreed->receive_size);
	xprtrdma_plan_call(&plan, shape, agreed->send_size);
	return plan;
}
