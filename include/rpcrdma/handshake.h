/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What each side tells the other as it connects (RFC 8797).
 */
#ifndef RPCRDMA_HANDSHAKE_H
#define RPCRDMA_HANDSHAKE_H

#include <linux/kernel.h>
#include <linux/string.h>

#define RPCRDMA_MIN_INLINE		1024U
#define RPCRDMA_MAX_INLINE		65536U
/* 16 KiB of data and its headers: up to here a copy costs less than a registration. */
#define RPCRDMA_DEFAULT_INLINE		20480U

#define RPCRDMA_HANDSHAKE_SIZE		8
#define RPCRDMA_HANDSHAKE_MAGIC		"\xf6\xab\x0e\x18\x01"	/* format, then version */
#define RPCRDMA_HANDSHAKE_MAGIC_SIZE	5
#define RPCRDMA_REMOTE_INVALIDATION	0x01

struct rpcrdma_handshake {
	u32 send_size;
	u32 receive_size;
	bool remote_invalidation;
};

/* The wire counts in units of 1 KiB. */
static inline u32 rpcrdma_inline_size(u32 bytes)
{
	return clamp(bytes - bytes % RPCRDMA_MIN_INLINE, RPCRDMA_MIN_INLINE, RPCRDMA_MAX_INLINE);
}

static inline void rpcrdma_handshake_encode(const struct rpcrdma_handshake *ours, u8 *data)
{
	memcpy(data, RPCRDMA_HANDSHAKE_MAGIC, RPCRDMA_HANDSHAKE_MAGIC_SIZE);
	data += RPCRDMA_HANDSHAKE_MAGIC_SIZE;
	data[0] = ours->remote_invalidation ? RPCRDMA_REMOTE_INVALIDATION : 0;
	data[1] = ours->send_size / RPCRDMA_MIN_INLINE - 1;
	data[2] = ours->receive_size / RPCRDMA_MIN_INLINE - 1;
}

/* Other layers may put their own private data first, so a message can be at any offset. */
static inline const u8 *rpcrdma_find_private_data(const u8 *data, u32 length, const char *magic,
						  u32 size)
{
	for (; data && length >= size; data++, length--)
		if (!memcmp(data, magic, RPCRDMA_HANDSHAKE_MAGIC_SIZE))
			return data;
	return NULL;
}

/* A peer that sends none gets the defaults of RFC 8166, 3.3.3. */
static inline struct rpcrdma_handshake rpcrdma_handshake_decode(const u8 *data, u32 length)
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
static inline struct rpcrdma_handshake rpcrdma_handshake_agree(struct rpcrdma_handshake ours,
							       struct rpcrdma_handshake theirs)
{
	return (struct rpcrdma_handshake){
		.send_size = min(ours.send_size, theirs.receive_size),
		.receive_size = min(ours.receive_size, theirs.send_size),
		.remote_invalidation = ours.remote_invalidation && theirs.remote_invalidation,
	};
}

#endif
