// SPDX-License-Identifier: GPL-2.0
/*
 * Decoding the transport header, and encoding an RDMA_ERROR.
 */
#include <rpcrdma/wire.h>

/* @xid and @version are those of the failing call (RFC 8166, 4.5). */
void rpcrdma_put_error(struct rpcrdma_cursor *cursor, u32 xid, u32 version, u32 credits,
		       enum rpcrdma_error error)
{
	rpcrdma_put_fixed(cursor, xid, version, credits, RPCRDMA_ERROR);
	rpcrdma_put(cursor, error);
	if (error == RPCRDMA_ERR_VERS) {
		rpcrdma_put(cursor, RPCRDMA_VERSION);
		rpcrdma_put(cursor, RPCRDMA_VERSION);
	}
}

/* Does an RPC message with the header's XID follow it, going in @direction? */
bool rpcrdma_carries(const struct rpcrdma_header *header, u32 direction)
{
	struct rpcrdma_cursor cursor = {
		.pages = header->pages,
		.offset = header->body,
		.end = header->end,
	};

	return header->type == RPCRDMA_MSG && rpcrdma_get(&cursor) == header->xid &&
	       rpcrdma_get(&cursor) == direction && !cursor.overrun;
}

/* An XDR boolean. Any other value spoils the header. */
static bool rpcrdma_get_present(struct rpcrdma_cursor *cursor)
{
	u32 present = rpcrdma_get(cursor);

	if (present > 1)
		cursor->overrun = true;
	return present == 1 && !cursor->overrun;
}

static bool rpcrdma_decode_segment(struct rpcrdma_header *header, struct rpcrdma_chunk *chunk,
				   struct rpcrdma_cursor *cursor)
{
	chunk->length += rpcrdma_get_segment(cursor).length;
	chunk->segments++;
	return ++header->segments <= RPCRDMA_MAX_SEGMENTS && !cursor->overrun;
}

/* Neighbours with the same position make up one chunk (RFC 8166, 3.4.5). */
static bool rpcrdma_decode_reads(struct rpcrdma_header *header, struct rpcrdma_cursor *cursor)
{
	struct rpcrdma_chunk *chunk = NULL;

	while (rpcrdma_get_present(cursor)) {
		u32 position = rpcrdma_get(cursor);

		if (!chunk || position != chunk->position) {
			if (header->read_count == RPCRDMA_MAX_CHUNKS || rpcrdma_pad(position))
				return false;
			chunk = &header->reads[header->read_count++];
			*chunk = (struct rpcrdma_chunk){
				.position = position,
				.first = cursor->offset,
				.stride = RPCRDMA_READ_SEGMENT_SIZE,
			};
		}
		if (!rpcrdma_decode_segment(header, chunk, cursor))
			return false;
	}
	return true;
}

static bool rpcrdma_decode_counted(struct rpcrdma_header *header, struct rpcrdma_chunk *chunk,
				   struct rpcrdma_cursor *cursor)
{
	u32 segments = rpcrdma_get(cursor);

	*chunk = (struct rpcrdma_chunk){ .first = cursor->offset, .stride = RPCRDMA_SEGMENT_SIZE };
	while (segments--)
		if (!rpcrdma_decode_segment(header, chunk, cursor))
			return false;
	return true;
}

static bool rpcrdma_decode_lists(struct rpcrdma_header *header, struct rpcrdma_cursor *cursor)
{
	if (!rpcrdma_decode_reads(header, cursor))
		return false;
	while (rpcrdma_get_present(cursor))
		if (header->write_count == RPCRDMA_MAX_CHUNKS ||
		    !rpcrdma_decode_counted(header, &header->writes[header->write_count++], cursor))
			return false;
	header->has_reply = rpcrdma_get_present(cursor);
	return !header->has_reply || rpcrdma_decode_counted(header, &header->reply, cursor);
}

/* Most messages are that. */
static bool rpcrdma_decode_plain(struct rpcrdma_header *header, struct rpcrdma_cursor cursor)
{
	const __be32 *words = rpcrdma_next_words(&cursor, RPCRDMA_MIN_HEADER / RPCRDMA_WORD);

	if (!words || words[1] != cpu_to_be32(RPCRDMA_VERSION) ||
	    words[3] != cpu_to_be32(RPCRDMA_MSG) || words[4] || words[5] || words[6])
		return false;
	header->xid = be32_to_cpu(words[0]);
	header->version = RPCRDMA_VERSION;
	header->credits = be32_to_cpu(words[2]);
	header->body = cursor.offset;
	return true;
}

/* Unless the verdict is RPCRDMA_DECODED, only the four fixed words are meaningful. */
enum rpcrdma_verdict rpcrdma_decode(struct rpcrdma_header *header, struct page *const *pages,
				    u32 start, u32 length)
{
	struct rpcrdma_cursor cursor = { .pages = pages, .offset = start, .end = start + length };
	bool known = true;

	memset(header, 0, offsetof(struct rpcrdma_header, reads));
	memset(&header->reply, 0, sizeof(header->reply));
	header->pages = pages;
	header->start = start;
	header->body = start;
	header->end = cursor.end;
	if (rpcrdma_decode_plain(header, cursor))
		return RPCRDMA_DECODED;
	header->xid = rpcrdma_get(&cursor);
	header->version = rpcrdma_get(&cursor);
	header->credits = rpcrdma_get(&cursor);
	header->type = rpcrdma_get(&cursor);

	/* ERR_CHUNK is the one legal message that is shorter than the minimum. */
	if (header->type != RPCRDMA_ERROR && length < RPCRDMA_MIN_HEADER)
		return RPCRDMA_RUNT;
	if (header->version != RPCRDMA_VERSION)
		return RPCRDMA_BAD_VERSION;

	if (header->type == RPCRDMA_MSG || header->type == RPCRDMA_NOMSG)
		known = rpcrdma_decode_lists(header, &cursor);
	else if (header->type == RPCRDMA_ERROR)
		header->error = rpcrdma_get(&cursor);
	else
		known = header->type == RPCRDMA_DONE;
	header->body = cursor.offset;
	return known && !cursor.overrun ? RPCRDMA_DECODED : RPCRDMA_MALFORMED;
}
