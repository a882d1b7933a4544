// SPDX-License-Identifier: GPL-2.0
/*
 * Random messages are split up as a client would, and carried out move by move.
 * Every byte must complete exactly once.
 */
#include <svcrdma/layout.h>

#include "unit.h"

#define ROUNDS 5000
#define MEMORY 65536

static struct message message, answer;
static struct rpcrdma_header header;
static struct svcrdma_layout layout;
/* The whole RPC message, the client's registered memory, and the message put together again. */
static u8 whole[MEMORY], remote[MEMORY], rebuilt[MEMORY];
static u32 whole_length, remote_used;
static struct svcrdma_payload items[3];
static u32 item_count;

static u32 below(u32 limit)
{
	return random() % limit;
}

static void append(u32 length)
{
	while (length--)
		whole[whole_length++] = 1 + below(255);
}

static void invent_message(void)
{
	whole_length = 0;
	remote_used = 0;
	item_count = below(ARRAY_SIZE(items) + 1);
	append(8);
	for (u32 i = 0; i < item_count; i++) {
		append(4 + 4 * below(50));
		items[i] = (struct svcrdma_payload){ whole_length, 1 + below(5000) };
		append(items[i].length);
		while (whole_length % 4)
			whole[whole_length++] = 0;
	}
	append(4 * below(400));
	message_reset(&message);
}

/* The message without its items and their pads. */
static u32 reduce(u8 *to)
{
	u32 length = 0, from = 0;

	for (u32 i = 0; i <= item_count; i++) {
		u32 until = i < item_count ? items[i].offset : whole_length;

		memcpy(to + length, whole + from, until - from);
		length += until - from;
		if (i < item_count)
			from = until + ((items[i].length + 3) & ~3);
	}
	return length;
}

/* Registers @length bytes as @count segments of random lengths, some of them empty. */
static void add_segments(const u8 *data, u32 length, u32 count, int position)
{
	if (data)
		memcpy(remote + remote_used, data, length);
	while (count--) {
		u32 step = count ? below(length + 1) : length;

		if (position >= 0)
			WORDS(&message, 1, position);
		WORDS(&message, 0x100, step, 0, remote_used);
		remote_used += step;
		length -= step;
	}
}

static void add_offer(u32 length)
{
	u32 count = 1 + below(5);

	WORDS(&message, 1, count);
	add_segments(NULL, length, count, -1);
}

/* The moves get exactly the promised room, so that the sanitizer sees any excess. */
static void decode(void)
{
	assert_int_equal(rpcrdma_decode(&header, message.pages, 0, message.length), RPCRDMA_DECODED);
	free(layout.moves);
	layout.moves = calloc(svcrdma_layout_capacity(&header), sizeof(*layout.moves));
}

static void compose_call(bool long_call)
{
	u32 length = reduce(rebuilt);

	WORDS(&message, 1, 1, 1, long_call);
	if (long_call)
		add_segments(rebuilt, length, 1 + below(5), 0);
	for (u32 i = 0; i < item_count; i++)
		add_segments(whole + items[i].offset,
			     below(2) ? items[i].length : (items[i].length + 3) & ~3, 1 + below(5),
			     items[i].offset);
	WORDS(&message, 0, 0, 0);
	for (u32 i = 0; !long_call && i < length; i++)
		*message_byte(&message, message.length++) = rebuilt[i];
}

static void calls_are_put_together(void **state)
{
	for (int round = 0; round < ROUNDS; round++) {
		u32 next = 0;

		invent_message();
		compose_call(below(2));
		decode();
		assert_false(svcrdma_layout_call(&layout, &header, whole_length - 1));
		assert_true(svcrdma_layout_call(&layout, &header, whole_length));
		assert_int_equal(layout.length, whole_length);
		if (item_count && items[item_count - 1].offset > PAGE_SIZE)
			assert_int_equal((layout.start + items[item_count - 1].offset) % PAGE_SIZE, 0);
		else
			assert_int_equal(layout.start, 0);

		for (struct svcrdma_move *m = layout.moves; m < layout.moves + layout.count; m++) {
			assert_int_equal(m->local, next);
			for (u32 i = 0; i < m->length; i++)
				rebuilt[next++] = m->kind == SVCRDMA_MOVE_PAD ? 0 :
						  m->kind == SVCRDMA_MOVE_RDMA ? remote[m->remote + i] :
						  *message_byte(&message, m->remote + i);
		}
		assert_int_equal(next, whole_length);
		assert_memory_equal(rebuilt, whole, whole_length);
	}
}

static bool call_is_accepted(u32 type, u32 first, u32 first_length, u32 second)
{
	message_reset(&message);
	WORDS(&message, 1, 1, 1, type, 1, first, 0x100, first_length, 0, 0);
	WORDS(&message, 1, second, 0x100, 4, 0, 0, 0, 0, 0, 1, 0, 0, 0);
	decode();
	return svcrdma_layout_call(&layout, &header, 1 << 20);
}

static void impossible_positions_are_refused(void **state)
{
	assert_true(call_is_accepted(RPCRDMA_MSG, 8, 10, 28));
	assert_false(call_is_accepted(RPCRDMA_MSG, 8, 10, 32));
	assert_false(call_is_accepted(RPCRDMA_MSG, 8, 10, 16));
	assert_false(call_is_accepted(RPCRDMA_MSG, 12, 4, 8));
	assert_false(call_is_accepted(RPCRDMA_MSG, 0, 8, 8));
	assert_false(call_is_accepted(RPCRDMA_MSG, 8, 0xffffffff, 12));
	assert_false(call_is_accepted(RPCRDMA_MSG, 8, 4, 0xfffffffc));
	assert_true(call_is_accepted(RPCRDMA_NOMSG, 0, 8, 8));
	assert_false(call_is_accepted(RPCRDMA_NOMSG, 8, 4, 16));
}

static void assert_chunk_holds(const struct rpcrdma_header *reply, const struct rpcrdma_chunk *chunk,
			       const u8 *data, u32 length)
{
	assert_int_equal(chunk->length, length);
	for (u32 i = 0; i < chunk->segments; i++) {
		struct rpcrdma_segment segment = rpcrdma_segment(reply, chunk, i);

		assert_memory_equal(remote + segment.offset, data, segment.length);
		data += segment.length;
	}
}

static void replies_are_shared_out(void **state)
{
	enum { SHORT, CRAMPED, LONG, KINDS };
	u32 seen[2][KINDS] = {};

	for (int round = 0; round < ROUNDS; round++) {
		struct rpcrdma_cursor cursor = { answer.pages, .end = 1024 << below(2) };
		struct svcrdma_result result;
		struct rpcrdma_header reply;
		u32 reduced, room;
		bool fits_inline;

		invent_message();
		result = (struct svcrdma_result){ items, item_count, whole_length, below(2) };
		item_count = below(item_count + 1);
		reduced = reduce(rebuilt);
		WORDS(&message, 1, 1, 1, RPCRDMA_MSG, 0);
		for (u32 i = 0; i < item_count; i++)
			add_offer(items[i].length + below(8));
		WORDS(&message, 0);
		/* A chunk that is too small does no harm to a reply that fits inline. */
		room = reduced < 400 && below(2) ? below(reduced) : reduced + below(8);
		add_offer(room);
		decode();
		message_reset(&answer);
		memset(remote, 0, remote_used);

		assert_true(svcrdma_layout_reply(&layout, &header, &result, 64, &cursor));
		assert_in_range(layout.length, 28, cursor.end);
		for (struct svcrdma_move *m = layout.moves; m < layout.moves + layout.count; m++)
			for (u32 i = 0; i < m->length; i++)
				*(m->kind == SVCRDMA_MOVE_RDMA ? &remote[m->remote + i] :
				  message_byte(&answer, m->remote + i)) = whole[m->local + i];

		assert_int_equal(rpcrdma_decode(&reply, answer.pages, 0, layout.length),
				 RPCRDMA_DECODED);
		assert_int_equal(reply.segments, header.segments);
		for (u32 i = 0; i < item_count; i++)
			assert_chunk_holds(&reply, &reply.writes[i], whole + items[i].offset,
					   items[i].length);
		fits_inline = reply.body + reduced <= cursor.end;
		assert_int_equal(reply.type == RPCRDMA_MSG,
				 fits_inline && (result.may_skip_reply_chunk || room < reduced));
		seen[result.may_skip_reply_chunk][!fits_inline ? LONG : room < reduced ? CRAMPED : SHORT]++;
		assert_chunk_holds(&reply, &reply.reply, rebuilt, reply.type ? reduced : 0);
		assert_int_equal(rpcrdma_inline_length(&reply), reply.type ? 0 : reduced);
		assert_memory_equal(message_byte(&answer, reply.body), rebuilt,
				    rpcrdma_inline_length(&reply));
	}
	for (int kind = 0; kind < KINDS; kind++)
		assert_in_range(min(seen[false][kind], seen[true][kind]), 20, ROUNDS);
}

static bool reply_fits(u32 write_room, u32 reply_room, bool may_skip)
{
	struct svcrdma_result result = { &(struct svcrdma_payload){ 100, 4097 }, 1, 6200, may_skip };
	struct rpcrdma_cursor cursor = { answer.pages, .end = 1024 };

	message_reset(&message);
	message_reset(&answer);
	WORDS(&message, 1, 1, 1, RPCRDMA_MSG, 0, 1, 1, 5, write_room, 0, 0, 0);
	WORDS(&message, 1, 1, 6, reply_room, 0, 0);
	decode();
	return svcrdma_layout_reply(&layout, &header, &result, 64, &cursor);
}

static void too_little_room_is_refused(void **state)
{
	u32 handle;

	for (int may_skip = 0; may_skip < 2; may_skip++) {
		assert_true(reply_fits(4097, 2100, may_skip));
		assert_false(reply_fits(4096, 2100, may_skip));
		assert_false(reply_fits(4097, 2099, may_skip));
		assert_true(reply_fits(0, 6200, may_skip));
	}
	assert_false(svcrdma_layout_sole_handle(&header, &handle));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(calls_are_put_together),
		cmocka_unit_test(impossible_positions_are_refused),
		cmocka_unit_test(replies_are_shared_out),
		cmocka_unit_test(too_little_room_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
