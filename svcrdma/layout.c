// SPDX-License-Identifier: GPL-2.0
/*
 * From chunks to byte ranges: how a call is put together, and how its reply is
 * shared out. Every position and length from the client is checked here.
 *
 * Nothing here sleeps, allocates or touches the device.
 */
#include "layout.h"

/* A chunk, or with none the inline buffer, used up from its start. */
struct svcrdma_stream {
	const struct rpcrdma_header *header;
	const struct rpcrdma_chunk *chunk;
	u32 index;
	u32 offset;		/* in that segment, or in the buffer */
};

static void svcrdma_layout_add(struct svcrdma_layout *layout, struct svcrdma_move move)
{
	if (!move.length)
		return;
	layout->moves[layout->count++] = move;
	layout->uses_rdma |= move.kind == SVCRDMA_MOVE_RDMA;
}

/* Pairs a range of the message with the next bytes of @stream, which must have that many. */
static void svcrdma_layout_pair(struct svcrdma_layout *layout, struct svcrdma_stream *stream,
				u32 local, u32 length)
{
	if (!stream->chunk) {
		svcrdma_layout_add(layout, (struct svcrdma_move){
			stream->offset, 0, local, length, SVCRDMA_MOVE_INLINE });
		stream->offset += length;
		return;
	}
	while (length) {
		struct rpcrdma_segment segment = rpcrdma_segment(stream->header, stream->chunk,
								 stream->index);
		u32 step = min(length, segment.length - stream->offset);

		svcrdma_layout_add(layout, (struct svcrdma_move){
			segment.offset + stream->offset, segment.handle, local, step,
			SVCRDMA_MOVE_RDMA });
		local += step;
		length -= step;
		stream->offset += step;
		if (stream->offset == segment.length) {
			stream->index++;
			stream->offset = 0;
		}
	}
}

static void svcrdma_layout_fill(struct svcrdma_layout *layout, const struct rpcrdma_header *header,
				const struct rpcrdma_chunk *chunk, u32 local, u32 length)
{
	struct svcrdma_stream stream = { header, chunk };

	svcrdma_layout_pair(layout, &stream, local, length);
}

/*
 * nfsd takes WRITE data only from the head or from the start of a page. So if the
 * last chunk lies beyond the first page, we shift the call to align it.
 */
static u32 svcrdma_layout_start(const struct rpcrdma_chunk *last)
{
	return last->position > PAGE_SIZE ? -last->position % PAGE_SIZE : 0;
}

/*
 * The base of a call is its inline part, or else its position-zero chunk. The
 * other Read chunks go in between, each with its pad (RFC 8166, 3.4.5).
 */
bool svcrdma_layout_call(struct svcrdma_layout *layout, const struct rpcrdma_header *header,
			 u32 max_length)
{
	const struct rpcrdma_chunk *chunk = header->reads, *end = chunk + header->read_count;
	struct svcrdma_stream base = { header, NULL, 0, header->body };
	u64 base_left = rpcrdma_inline_length(header), length = 0;

	*layout = (struct svcrdma_layout){ layout->moves };
	if (header->type == RPCRDMA_NOMSG) {
		if (chunk == end || chunk->position)
			return false;
		base_left = chunk->length;
		base = (struct svcrdma_stream){ header, chunk++ };
	}
	if (chunk < end) {
		if (chunk->position < SVCRDMA_MIN_CALL)
			return false;
		layout->start = svcrdma_layout_start(end - 1);
	}

	for (; chunk < end; chunk++) {
		u32 pad = rpcrdma_pad(chunk->length);

		if (chunk->position < length || chunk->position - length > base_left ||
		    chunk->position + chunk->length + pad > max_length)
			return false;
		svcrdma_layout_pair(layout, &base, length, chunk->position - length);
		base_left -= chunk->position - length;
		svcrdma_layout_fill(layout, header, chunk, chunk->position, chunk->length);
		length = chunk->position + chunk->length;
		svcrdma_layout_add(layout, (struct svcrdma_move){
			.local = length, .length = pad, .kind = SVCRDMA_MOVE_PAD });
		length += pad;
	}
	if (length + base_left > max_length || length + base_left < SVCRDMA_MIN_CALL)
		return false;
	svcrdma_layout_pair(layout, &base, length, base_left);
	layout->length = length + base_left;
	return true;
}

/* Results pair with Write chunks in order. An empty chunk asks for its result inline. */
static u32 svcrdma_layout_placed(const struct rpcrdma_header *header,
				 const struct svcrdma_result *result, u32 index)
{
	return index < result->payload_count && header->writes[index].length ?
	       result->payloads[index].length : 0;
}

/* Every segment is returned, with the number of bytes written to it (RFC 8166, 3.4.6). */
static void svcrdma_layout_echo(struct rpcrdma_cursor *cursor, const struct rpcrdma_header *header,
				const struct rpcrdma_chunk *chunk, u32 written)
{
	u32 i;

	rpcrdma_put(cursor, 1);
	rpcrdma_put(cursor, chunk->segments);
	for (i = 0; i < chunk->segments; i++) {
		struct rpcrdma_segment segment = rpcrdma_segment(header, chunk, i);

		segment.length = min(segment.length, written);
		written -= segment.length;
		rpcrdma_put_segment(cursor, segment);
	}
}

static u32 svcrdma_layout_header_size(const struct rpcrdma_header *header)
{
	u32 size = RPCRDMA_MIN_HEADER, i;

	for (i = 0; i < header->write_count; i++)
		size += rpcrdma_write_chunk_size(header->writes[i].segments);
	return size + (header->has_reply ? rpcrdma_reply_chunk_size(header->reply.segments) : 0);
}

/* For a call that has offered no chunk, as most have not. */
static bool svcrdma_layout_plain(struct svcrdma_layout *layout, u32 xid, u32 length, u32 credits,
				 struct rpcrdma_cursor *cursor)
{
	*layout = (struct svcrdma_layout){ layout->moves, .length = RPCRDMA_MIN_HEADER + length };
	if (layout->length > cursor->end - cursor->offset)
		return false;
	rpcrdma_put_plain(cursor, xid, credits);
	svcrdma_layout_add(layout, (struct svcrdma_move){ cursor->offset, 0, 0, length,
							  SVCRDMA_MOVE_INLINE });
	return true;
}

/*
 * A reply that fits may go inline although a Reply chunk was offered (RFC 8166,
 * 4.3.3), but Linux clients before 4.14 then fail the call.
 */
static bool svcrdma_layout_chunked(struct svcrdma_layout *layout, const struct rpcrdma_header *header,
				   const struct svcrdma_result *result, u32 credits,
				   struct rpcrdma_cursor *cursor)
{
	u32 header_size = svcrdma_layout_header_size(header), rest = result->length, done = 0, i;
	struct svcrdma_stream stream = { header, NULL, 0, cursor->offset + header_size };
	u32 room = cursor->end - cursor->offset;
	bool fits_inline, fits_chunk;

	*layout = (struct svcrdma_layout){ layout->moves };
	for (i = 0; i < header->write_count; i++) {
		u32 placed = svcrdma_layout_placed(header, result, i);

		if (placed > header->writes[i].length)
			return false;
		rest -= placed + rpcrdma_pad(placed);
	}
	fits_inline = header_size + rest <= room;
	fits_chunk = header->has_reply && header_size <= room && rest <= header->reply.length;
	if (fits_chunk && !(fits_inline && result->may_skip_reply_chunk))
		stream = (struct svcrdma_stream){ header, &header->reply };
	else if (!fits_inline)
		return false;
	layout->length = header_size + (stream.chunk ? 0 : rest);

	rpcrdma_put_fixed(cursor, header->xid, RPCRDMA_VERSION, credits,
			  stream.chunk ? RPCRDMA_NOMSG : RPCRDMA_MSG);
	rpcrdma_put(cursor, 0);
	for (i = 0; i < header->write_count; i++) {
		u32 placed = svcrdma_layout_placed(header, result, i), offset;

		svcrdma_layout_echo(cursor, header, &header->writes[i], placed);
		if (!placed)
			continue;
		offset = result->payloads[i].offset;
		svcrdma_layout_pair(layout, &stream, done, offset - done);
		svcrdma_layout_fill(layout, header, &header->writes[i], offset, placed);
		done = offset + placed + rpcrdma_pad(placed);
	}
	svcrdma_layout_pair(layout, &stream, done, result->length - done);
	rpcrdma_put(cursor, 0);
	if (header->has_reply)
		svcrdma_layout_echo(cursor, header, &header->reply, stream.chunk ? rest : 0);
	else
		rpcrdma_put(cursor, 0);
	return true;
}

/*
 * Writes the reply's transport header at @cursor, whose end is what the client
 * can receive. Returns false if the client left too little room.
 */
bool svcrdma_layout_reply(struct svcrdma_layout *layout, const struct rpcrdma_header *header,
			  const struct svcrdma_result *result, u32 credits,
			  struct rpcrdma_cursor *cursor)
{
	if (header->write_count || header->has_reply)
		return svcrdma_layout_chunked(layout, header, result, credits, cursor);
	return svcrdma_layout_plain(layout, header->xid, result->length, credits, cursor);
}

static bool svcrdma_layout_chunks_use(const struct rpcrdma_header *header,
				      const struct rpcrdma_chunk *chunks, u32 count, u32 *handle,
				      bool *found)
{
	const struct rpcrdma_chunk *chunk;
	u32 i;

	for (chunk = chunks; chunk < chunks + count; chunk++) {
		for (i = 0; i < chunk->segments; i++) {
			u32 next = rpcrdma_segment(header, chunk, i).handle;

			if (*found && next != *handle)
				return false;
			*handle = next;
			*found = true;
		}
	}
	return true;
}

/*
 * Finds the handle that the reply may invalidate. If a call has several, one may
 * be shared with other calls, as the Linux client's pad segment is.
 */
bool svcrdma_layout_sole_handle(const struct rpcrdma_header *header, u32 *handle)
{
	bool found = false;

	return svcrdma_layout_chunks_use(header, header->reads, header->read_count, handle, &found) &&
	       svcrdma_layout_chunks_use(header, header->writes, header->write_count, handle,
					 &found) &&
	       svcrdma_layout_chunks_use(header, &header->reply, 1, handle, &found) && found;
}
