/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How our client tells a connect request that was lost from one that waits its turn.
 * It sends a ping to the listener itself, and our server rejects that at once: with
 * RPCRDMA_NONE_WAITS if it has answered every request that has reached it.
 *
 * Another server would set up a queue pair for it.
 */
#ifndef RPCRDMA_INQUIRY_H
#define RPCRDMA_INQUIRY_H

#include <rpcrdma/handshake.h>

/* All of its private data. */
#define RPCRDMA_INQUIRY_MAGIC	"\x9d\x49\x4e\x51\x01"	/* format, then version */

static inline bool rpcrdma_is_inquiry(const u8 *data, u32 length)
{
	return length >= RPCRDMA_HANDSHAKE_MAGIC_SIZE &&
	       !memcmp(data, RPCRDMA_INQUIRY_MAGIC, RPCRDMA_HANDSHAKE_MAGIC_SIZE);
}

#endif
