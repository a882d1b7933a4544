// SPDX-License-Identifier: GPL-2.0
/*
 * Encoding and decoding the private data of RFC 8797.
 */
#include <rpcrdma/handshake.h>

void rpcrdma_handshake_encode(const struct rpcrdma_handshake *ours, u8 *data)
{
	memcpy(data, RPCRDMA_HANDSHAKE_MAGIC, RPCRDMA_HANDSHAKE_MAGIC_SIZE);
	data += RPCRDMA_HANDSHAKE_MAGIC_SIZE;
	data[0] = ours->remote_invalidation ? RPCRDMA_REMOTE_INVALIDATION : 0;
	data[1] = ours->send_size / RPCRDMA_MIN_INLINE - 1;
	data[2] = ours->receive_size / RPCRDMA_MIN_INLINE - 1;
}

/* Other layers may put their own private data first, so a message can be at any offset. */
const u8 *rpcrdma_find_private_data(const u8 *data, u32 length, const char *magic, u32 size)
{
	for (; data && length >= size; data++, length--)
		if (!memcmp(data, magic, RPCRDMA_HANDSHAKE_MAGIC_SIZE))
			return data;
	return NULL;
}

/* A peer that sends none gets the defaults of RFC 8166, 3.3.3. */
struct rpcrdma_handshake rpcrdma_handshake_decode(const u8 *data, u32 length)
{
	data = rpcrdma_find_private_data(data, length, RPCRDMA_HANDSHAKE_MAGIC,
					 RPCRDMA_HANDSHAKE_SIZE);
	if (!data)
		return (struct rpcrdma_handshake){ RPCRDMA_MIN_INLINE, RPCRDMA_MIN_INLINE, false };
	data += RPCRDMA_HANDSHAKE_MAGIC_SIZE;
	return (struct rpcrdma_handshake){
		.remote_invalidation = data[0] & RPCRDMA_REMOTE_INVALIDATION,
		.send_size = (data[1] + 1) * RPCRDMA_MIN_INLINE,
		.receive_size = (data[2] + 1) * RPCRDMA_MIN_INLINE,
	};
}

/* The inline thresholds that hold for the connection, as seen from our end. */
struct rpcrdma_handshake rpcrdma_handshake_agree(struct rpcrdma_handshake ours,
						 struct rpcrdma_handshake theirs)
{
	return (struct rpcrdma_handshake){
		.send_size = min(ours.send_size, theirs.receive_size),
		.receive_size = min(ours.receive_size, theirs.send_size),
		.remote_invalidation = ours.remote_invalidation && theirs.remote_invalidation,
	};
}
