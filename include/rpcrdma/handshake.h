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
/* rpcrdmactl puts this behind the handshake. */
#define RPCRDMA_TOOL_MAGIC		"\x9d\x43\x54\x4c\x01"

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

void rpcrdma_handshake_encode(const struct rpcrdma_handshake *ours, u8 *data);
const u8 *rpcrdma_find_private_data(const u8 *data, u32 length, const char *magic, u32 size);
struct rpcrdma_handshake rpcrdma_handshake_decode(const u8 *data, u32 length);
struct rpcrdma_handshake rpcrdma_handshake_agree(struct rpcrdma_handshake ours,
						 struct rpcrdma_handshake theirs);

static inline bool rpcrdma_is_tool(const u8 *data, u32 length)
{
	return rpcrdma_find_private_data(data, length, RPCRDMA_TOOL_MAGIC,
					 RPCRDMA_HANDSHAKE_MAGIC_SIZE);
}

#endif
