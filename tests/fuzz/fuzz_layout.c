// SPDX-License-Identifier: GPL-2.0
/*
 * The input is a message that the server receives. Its last bytes also choose the
 * limits and the reply. Every allocation is exact, so that the sanitizer sees any excess.
 */
#include <svcrdma/layout.h>

#include "fuzz.h"

/* How far the moves have got through a chunk, or with none through the inline buffer. */
struct progress {
	const struct rpcrdma_chunk *chunk;
	u32 index;
	u32 offset;
};

struct audit {
	const struct rpcrdma_header *header;
	const struct svcrdma_layout *layout;
	u32 moves;
	u64 local;
	bool uses_rdma;
};

static struct page **pages_alloc(const u8 *data, size_t size)
{
	struct page **pages = malloc((size + PAGE_SIZE - 1) / PAGE_SIZE * sizeof(*pages));

	for (size_t at = 0; at < size; at += PAGE_SIZE) {
		pages[at / PAGE_SIZE] = malloc(min(size - at, PAGE_SIZE));
		if (data)
			memcpy(pages[at / PAGE_SIZE], data + at, min(size - at, PAGE_SIZE));
	}
	return pages;
}

static void pages_free(struct page **pages, size_t size)
{
	for (size_t at = 0; at < size; at += PAGE_SIZE)
		free(pages[at / PAGE_SIZE]);
	free(pages);
}

static const struct svcrdma_move *next_move(struct audit *audit, u64 limit)
{
	const struct svcrdma_move *move;

	assert(audit->moves < audit->layout->count);
	move = &audit->layout->moves[audit->moves++];
	assert(move->local == audit->local && move->length && move->length <= limit);
	audit->local += move->length;
	audit->uses_rdma |= move->kind == SVCRDMA_MOVE_RDMA;
	return move;
}

/* The next moves pair the next @length bytes of the message with the next of @place. */
static void expect_range(struct audit *audit, struct progress *place, u64 length)
{
	while (length) {
		const struct svcrdma_move *move = next_move(audit, length);
		struct rpcrdma_segment segment = { .length = U32_MAX };

		assert(move->kind == (place->chunk ? SVCRDMA_MOVE_RDMA : SVCRDMA_MOVE_INLINE));
		for (; place->chunk; place->index++, place->offset = 0) {
			assert(place->index < place->chunk->segments);
			segment = rpcrdma_segment(audit->header, place->chunk, place->index);
			if (place->offset < segment.length)
				break;
		}
		assert(move->handle == segment.handle);
		assert(move->remote == segment.offset + place->offset);
		assert(move->length <= segment.length - place->offset);
		place->offset += move->length;
		length -= move->length;
	}
}

static void expect_end(const struct audit *audit, u32 length)
{
	assert(audit->local == length && audit->moves == audit->layout->count);
	assert(audit->uses_rdma == audit->layout->uses_rdma);
}

static void check_call(struct svcrdma_layout *layout, const struct rpcrdma_header *header, u32 limit)
{
	struct progress base = { .offset = header->body };
	u64 base_left = header->end - header->body;
	struct audit audit = { header, layout };
	u32 i = 0, length;

	if (!svcrdma_layout_call(layout, header, limit))
		return;
	if (header->type == RPCRDMA_NOMSG) {
		assert(header->read_count && !header->reads[0].position);
		base = (struct progress){ &header->reads[i++] };
		base_left = base.chunk->length;
	}
	for (; i < header->read_count; i++) {
		const struct rpcrdma_chunk *chunk = &header->reads[i];
		u64 gap = chunk->position - audit.local;

		assert(chunk->position >= max(audit.local, SVCRDMA_MIN_CALL) && gap <= base_left);
		expect_range(&audit, &base, gap);
		base_left -= gap;
		expect_range(&audit, &(struct progress){ chunk }, chunk->length);
		if (chunk->length % 4)
			assert(next_move(&audit, 3)->kind == SVCRDMA_MOVE_PAD && !(audit.local % 4));
	}
	expect_range(&audit, &base, base_left);
	length = layout->length;
	expect_end(&audit, length);
	assert(length >= SVCRDMA_MIN_CALL && length <= limit && layout->start < PAGE_SIZE);
	assert(svcrdma_layout_call(layout, header, length));
	assert(!svcrdma_layout_call(layout, header, length - 1));
}

/* The reply returns the offer's segments, filled from the start with @written bytes. */
static void check_echo(const struct rpcrdma_header *call, const struct rpcrdma_chunk *offer,
		       const struct rpcrdma_header *reply, const struct rpcrdma_chunk *echo,
		       u32 written)
{
	assert(echo->segments == offer->segments && echo->length == written);
	for (u32 i = 0; i < offer->segments; i++) {
		struct rpcrdma_segment offered = rpcrdma_segment(call, offer, i);
		struct rpcrdma_segment used = rpcrdma_segment(reply, echo, i);

		assert(used.handle == offered.handle && used.offset == offered.offset);
		assert(used.length == min(offered.length, written));
		written -= used.length;
	}
}

static u32 placed_in(const struct rpcrdma_header *call, const struct svcrdma_result *result, u32 i)
{
	return i < result->payload_count && call->writes[i].length ? result->payloads[i].length : 0;
}

static void check_sharing(const struct svcrdma_layout *layout, const struct rpcrdma_header *call,
			  const struct rpcrdma_header *reply, const struct svcrdma_result *result,
			  u32 rest)
{
	struct progress base = { .offset = reply->body };
	struct audit audit = { call, layout };

	if (reply->type == RPCRDMA_NOMSG)
		base = (struct progress){ &call->reply };
	assert(!reply->read_count && reply->write_count == call->write_count);
	assert(reply->has_reply == call->has_reply);
	for (u32 i = 0; i < call->write_count; i++) {
		u32 placed = placed_in(call, result, i);

		check_echo(call, &call->writes[i], reply, &reply->writes[i], placed);
		if (!placed)
			continue;
		expect_range(&audit, &base, result->payloads[i].offset - audit.local);
		expect_range(&audit, &(struct progress){ &call->writes[i] }, placed);
		audit.local += -placed % 4;
	}
	expect_range(&audit, &base, result->length - audit.local);
	expect_end(&audit, result->length);
	check_echo(call, &call->reply, reply, &reply->reply, base.chunk ? rest : 0);
	assert(rpcrdma_inline_length(reply) == (base.chunk ? 0 : rest));
}

static void check_reply(struct svcrdma_layout *layout, const struct rpcrdma_header *call,
			const struct svcrdma_result *result, u32 threshold)
{
	struct page **pages = pages_alloc(NULL, threshold);
	struct rpcrdma_cursor cursor = { pages, .end = threshold };
	u32 header_size = call->body, rest = result->length;
	bool has_room = true, fits_inline, fits_chunk, goes_inline;
	struct rpcrdma_header reply;

	/* The reply's header is the call's without the Read list. */
	for (u32 i = 0; i < call->read_count; i++)
		header_size -= 24 * call->reads[i].segments;
	for (u32 i = 0; i < call->write_count; i++) {
		has_room &= placed_in(call, result, i) <= call->writes[i].length;
		rest -= (placed_in(call, result, i) + 3) & ~3;
	}
	fits_inline = header_size + rest <= threshold;
	fits_chunk = header_size <= threshold && rest <= call->reply.length;
	has_room &= fits_inline || fits_chunk;
	goes_inline = result->may_skip_reply_chunk ? fits_inline : !fits_chunk;

	assert(svcrdma_layout_reply(layout, call, result, 32, &cursor) == has_room);
	if (has_room) {
		assert(!cursor.overrun && cursor.offset == header_size && layout->length <= threshold);
		assert(rpcrdma_decode(&reply, pages, 0, layout->length) == RPCRDMA_DECODED);
		assert(reply.xid == call->xid && reply.credits == 32 && reply.body == header_size);
		assert(reply.type == (goes_inline ? RPCRDMA_MSG : RPCRDMA_NOMSG));
		check_sharing(layout, call, &reply, result, rest);
	}
	pages_free(pages, threshold);
}

static u32 choose_length(struct choices *choices)
{
	u32 bits = choose(choices, 1) % 21;

	return choose(choices, 3) % (1U << bits);
}

static void check_chosen_reply(struct svcrdma_layout *layout, const struct rpcrdma_header *call,
			       struct choices *choices)
{
	u32 threshold = 1024 * (1 + choose(choices, 1) % 64);
	u32 count = choose(choices, 1) % (RPCRDMA_MAX_CHUNKS + 1);
	struct svcrdma_payload *payloads = malloc(count * sizeof(*payloads));
	struct svcrdma_result result = { payloads, count, 8 + (choose_length(choices) & ~3) };

	for (u32 i = 0; i < count; i++) {
		u32 length = choose_length(choices);

		/* The offset of an empty payload means nothing. */
		payloads[i] = (struct svcrdma_payload){ length ? result.length : U32_MAX, length };
		result.length += ((length + 3) & ~3) + 4 * choose(choices, 1);
	}
	check_reply(layout, call, &result, threshold);
	result.may_skip_reply_chunk = true;
	check_reply(layout, call, &result, threshold);
	free(payloads);
}

static u32 count_uses(const struct rpcrdma_header *header, const struct rpcrdma_chunk *chunks,
		      u32 count, u32 handle)
{
	u32 uses = 0;

	for (const struct rpcrdma_chunk *chunk = chunks; chunk < chunks + count; chunk++)
		for (u32 i = 0; i < chunk->segments; i++)
			uses += rpcrdma_segment(header, chunk, i).handle == handle;
	return uses;
}

/* On failure the handle is still one of the call's, if the call has any. */
static void check_sole_handle(const struct rpcrdma_header *header)
{
	u32 handle = 0, uses;
	bool sole = svcrdma_layout_sole_handle(header, &handle);

	uses = count_uses(header, header->reads, header->read_count, handle) +
	       count_uses(header, header->writes, header->write_count, handle) +
	       count_uses(header, &header->reply, 1, handle);
	assert(uses || !header->segments);
	assert(sole == (uses && uses == header->segments));
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct page **pages = pages_alloc(data, size);
	struct choices choices = { data, size };
	struct rpcrdma_header header;
	struct svcrdma_layout layout;

	if (rpcrdma_decode(&header, pages, 0, size) == RPCRDMA_DECODED && header.type <= RPCRDMA_NOMSG) {
		assert(header.body <= size && header.segments <= RPCRDMA_MAX_SEGMENTS);
		layout.moves = malloc(svcrdma_layout_capacity(&header) * sizeof(*layout.moves));
		check_call(&layout, &header, (4 * RPCRDMA_MAX_PAYLOAD) >> choose(&choices, 1) % 12);
		check_chosen_reply(&layout, &header, &choices);
		check_sole_handle(&header);
		free(layout.moves);
	}
	pages_free(pages, size);
	return 0;
}
