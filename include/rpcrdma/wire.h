/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The RPC-over-RDMA version 1 transport header (RFC 8166, section 4).
 *
 * A message lies in a vector of pages. Decoding checks the whole header once
 * and notes where each chunk is; the segments stay in the message, so a peer
 * cannot make us allocate by sending many.
 */
#ifndef RPCRDMA_WIRE_H
#define RPCRDMA_WIRE_H

#include <linux/kernel.h>
#include <linux/mm.h>
#include <linux/string.h>

#define RPCRDMA_VERSION			1
#define RPCRDMA_WORD			4U
#define RPCRDMA_MIN_HEADER		28U	/* four words and three empty lists */
#define RPCRDMA_SEGMENT_SIZE		16U
#define RPCRDMA_READ_SEGMENT_SIZE	24U	/* with its list marker and position */

#define RPCRDMA_MAX_PAYLOAD		(1024U * 1024)
#define RPCRDMA_MAX_CHUNKS		16U	/* in the Read list, and in the Write list */
#define RPCRDMA_MAX_SEGMENTS		1024U	/* in one header */

enum rpcrdma_type {
	RPCRDMA_MSG = 0,
	RPCRDMA_NOMSG = 1,
	RPCRDMA_MSGP = 2,
	RPCRDMA_DONE = 3,
	RPCRDMA_ERROR = 4,
};

enum rpcrdma_error {
	RPCRDMA_ERR_VERS = 1,
	RPCRDMA_ERR_CHUNK = 2,
};

enum rpcrdma_verdict {
	RPCRDMA_DECODED,
	RPCRDMA_RUNT,		/* not even the XID can be trusted */
	RPCRDMA_BAD_VERSION,
	RPCRDMA_MALFORMED,
};

/* Reads or writes words. Past the end it reads zeroes, writes nothing, and remembers. */
struct rpcrdma_cursor {
	struct page *const *pages;
	u32 offset;
	u32 end;
	bool overrun;
};

struct rpcrdma_segment {
	u32 handle;
	u32 length;
	u64 offset;
};

struct rpcrdma_chunk {
	u64 length;
	u32 position;		/* Read chunks only */
	u32 first;		/* offset of the first segment */
	u16 stride;
	u16 segments;
};

struct rpcrdma_header {
	struct page *const *pages;
	u32 start, body, end;	/* offsets in those: of this header, of the RPC message, of its end */
	u32 xid;
	u32 version;
	u32 credits;
	u32 type;
	u32 error;
	u32 segments;
	u32 read_count;
	u32 write_count;
	bool has_reply;
	struct rpcrdma_chunk reads[RPCRDMA_MAX_CHUNKS];
	struct rpcrdma_chunk writes[RPCRDMA_MAX_CHUNKS];
	struct rpcrdma_chunk reply;
};

static inline u32 rpcrdma_pad(u32 length)
{
	return -length % RPCRDMA_WORD;
}

static inline __be32 *rpcrdma_next_word(struct rpcrdma_cursor *cursor)
{
	u32 at = cursor->offset;

	if (cursor->end - at < RPCRDMA_WORD) {
		cursor->overrun = true;
		return NULL;
	}
	cursor->offset += RPCRDMA_WORD;
	return page_address(cursor->pages[at / PAGE_SIZE]) + at % PAGE_SIZE;
}

/* For many words at once. Returns NULL, and stays, if they pass the end of a page or its own. */
static inline __be32 *rpcrdma_next_words(struct rpcrdma_cursor *cursor, u32 count)
{
	u32 at = cursor->offset, length = count * RPCRDMA_WORD;

	if (cursor->end - at < length || PAGE_SIZE - at % PAGE_SIZE < length)
		return NULL;
	cursor->offset += length;
	return page_address(cursor->pages[at / PAGE_SIZE]) + at % PAGE_SIZE;
}

static inline u32 rpcrdma_get(struct rpcrdma_cursor *cursor)
{
	__be32 *word = rpcrdma_next_word(cursor);

	return word ? be32_to_cpu(*word) : 0;
}

/* Moves past @length bytes and their pad. Returns false if they are not all there. */
static inline bool rpcrdma_skip(struct rpcrdma_cursor *cursor, u32 length)
{
	cursor->overrun |= (u64)length + rpcrdma_pad(length) > cursor->end - cursor->offset;
	if (!cursor->overrun)
		cursor->offset += length + rpcrdma_pad(length);
	return !cursor->overrun;
}

static inline void rpcrdma_put(struct rpcrdma_cursor *cursor, u32 value)
{
	__be32 *word = rpcrdma_next_word(cursor);

	if (word)
		*word = cpu_to_be32(value);
}

static inline struct rpcrdma_segment rpcrdma_get_segment(struct rpcrdma_cursor *cursor)
{
	struct rpcrdma_segment segment;

	segment.handle = rpcrdma_get(cursor);
	segment.length = rpcrdma_get(cursor);
	segment.offset = (u64)rpcrdma_get(cursor) << 32;
	segment.offset |= rpcrdma_get(cursor);
	return segment;
}

static inline void rpcrdma_put_segment(struct rpcrdma_cursor *cursor,
				       struct rpcrdma_segment segment)
{
	rpcrdma_put(cursor, segment.handle);
	rpcrdma_put(cursor, segment.length);
	rpcrdma_put(cursor, segment.offset >> 32);
	rpcrdma_put(cursor, segment.offset);
}

/* These two begin a message, and so lie in one page. */
static inline void rpcrdma_put_fixed(struct rpcrdma_cursor *cursor, u32 xid, u32 version,
				     u32 credits, enum rpcrdma_type type)
{
	__be32 *words = rpcrdma_next_words(cursor, 4);

	cursor->overrun |= !words;
	if (!words)
		return;
	words[0] = cpu_to_be32(xid);
	words[1] = cpu_to_be32(version);
	words[2] = cpu_to_be32(credits);
	words[3] = cpu_to_be32(type);
}

/* A header that has no chunks. */
static inline void rpcrdma_put_chunkless(struct rpcrdma_cursor *cursor, u32 xid, u32 credits,
					 enum rpcrdma_type type)
{
	__be32 *lists;

	rpcrdma_put_fixed(cursor, xid, RPCRDMA_VERSION, credits, type);
	lists = rpcrdma_next_words(cursor, 3);
	cursor->overrun |= !lists;
	if (lists)
		memset(lists, 0, 3 * RPCRDMA_WORD);
}

static inline void rpcrdma_put_plain(struct rpcrdma_cursor *cursor, u32 xid, u32 credits)
{
	rpcrdma_put_chunkless(cursor, xid, credits, RPCRDMA_MSG);
}

/* Bytes that a Write chunk adds to a header. A Reply chunk adds one word less. */
static inline u32 rpcrdma_write_chunk_size(u32 segments)
{
	return 2 * RPCRDMA_WORD + segments * RPCRDMA_SEGMENT_SIZE;
}

static inline u32 rpcrdma_reply_chunk_size(u32 segments)
{
	return rpcrdma_write_chunk_size(segments) - RPCRDMA_WORD;
}

static inline struct rpcrdma_segment rpcrdma_segment(const struct rpcrdma_header *header,
						     const struct rpcrdma_chunk *chunk, u32 index)
{
	struct rpcrdma_cursor cursor = {
		.pages = header->pages,
		.offset = chunk->first + index * chunk->stride,
		.end = header->body,
	};

	return rpcrdma_get_segment(&cursor);
}

static inline u32 rpcrdma_inline_length(const struct rpcrdma_header *header)
{
	return header->end - header->body;
}

void rpcrdma_put_error(struct rpcrdma_cursor *cursor, u32 xid, u32 version, u32 credits,
		       enum rpcrdma_error error);
bool rpcrdma_carries(const struct rpcrdma_header *header, u32 direction);
enum rpcrdma_verdict rpcrdma_decode(struct rpcrdma_header *header, struct page *const *pages,
				    u32 start, u32 length);

#endif
