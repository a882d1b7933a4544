// SPDX-License-Identifier: GPL-2.0
/*
 * Encoding and checking our client's greeting and trailer.
 */
#include <rpcrdma/greeting.h>

void rpcrdma_put_null_call(struct rpcrdma_cursor *cursor, u32 xid, u32 program, u32 version)
{
	const u32 words[] = {
		xid, RPC_CALL, RPC_VERSION, program, version, 0,
		RPC_AUTH_NULL, 0,	/* credential */
		RPC_AUTH_NULL, 0,	/* verifier */
	};
	u32 i;

	for (i = 0; i < ARRAY_SIZE(words); i++)
		rpcrdma_put(cursor, words[i]);
}

void rpcrdma_put_greeting(struct rpcrdma_cursor *cursor, struct rpcrdma_greeting greeting)
{
	rpcrdma_put(cursor, RPCRDMA_GREETING_MAGIC);
	rpcrdma_put(cursor, greeting.proof >> 32);
	rpcrdma_put(cursor, greeting.proof);
	rpcrdma_put(cursor, greeting.flags);
}

/* Returns false for any other message. */
bool rpcrdma_greeting_decode(const struct rpcrdma_header *header, struct rpcrdma_greeting *greeting)
{
	struct rpcrdma_cursor cursor = { header->pages, header->body, header->end };
	u32 i;

	if (!rpcrdma_carries(header, RPC_CALL))
		return false;
	/* Up to the program's version. The procedure and both authenticators are all zeroes. */
	for (i = 0; i < 5; i++)
		rpcrdma_get(&cursor);
	for (i = 0; i < 5; i++)
		if (rpcrdma_get(&cursor))
			return false;
	if (rpcrdma_get(&cursor) != RPCRDMA_GREETING_MAGIC)
		return false;
	greeting->proof = (u64)rpcrdma_get(&cursor) << 32;
	greeting->proof |= rpcrdma_get(&cursor);
	greeting->flags = rpcrdma_get(&cursor);
	return !cursor.overrun;
}

bool rpcrdma_has_trailer(struct page *const *pages, u32 start, u32 length, u64 proof)
{
	struct rpcrdma_cursor cursor = { pages, start, start + length };
	u32 xid, wrong;

	if (length <= RPCRDMA_TRAILER_SIZE || rpcrdma_pad(length))
		return false;
	xid = rpcrdma_get(&cursor);
	cursor.offset = cursor.end - RPCRDMA_TRAILER_SIZE;
	wrong = rpcrdma_get(&cursor) ^ (u32)(proof >> 32);
	wrong |= rpcrdma_get(&cursor) ^ (u32)(proof + xid);
	return !wrong;
}
