// SPDX-License-Identifier: GPL-2.0
/*
 * Random RPCs go from the client's plan through the server's layout and back, with any
 * number of segments and unequal thresholds. No Send may exceed its threshold, the
 * server may refuse nothing, and every byte must complete exactly once.
 */
#include <svcrdma/layout.h>
#include <xprtrdma/rdma/plan.h>

#include "unit.h"

#define ROUNDS	20000
#define XID	7

/* An RPC message. Its payload is followed by a pad of zeroes. */
struct rpc {
	u8 bytes[XPRTRDMA_MAX_MESSAGE];
	u32 length;
	struct svcrdma_payload payload;
};

/* Memory that fills up, and that knows which of its bytes have been written. */
struct target {
	u8 bytes[XPRTRDMA_MAX_MESSAGE];
	u8 written[XPRTRDMA_MAX_MESSAGE];
	u32 size;
	u32 count;
};

enum { READ_CHUNK, WRITE_CHUNK, REPLY_CHUNK, CHUNKS };
enum { INLINE, CHUNKED, LONG, FORMS };

static u8 noise[2 * XPRTRDMA_MAX_MESSAGE];
static struct rpc call, reply;
static struct message call_send, reply_send;
static struct target pulled, offered[CHUNKS], reply_inline;
/* A segment's handle is its place here. */
static struct { u64 address; u32 start, length; } regions[CHUNKS][XPRTRDMA_CHUNK_SEGMENTS];
static u32 forms_seen[FORMS][FORMS], full_calls, full_replies;

static u32 below(u32 limit)
{
	return random() % limit;
}

static u32 padded(u32 length)
{
	return (length + 3) & ~3;
}

static void target_reset(struct target *target, u32 size)
{
	memset(target->written, 0, size);
	target->size = size;
	target->count = 0;
}

static void target_write(struct target *target, u64 at, const u8 *bytes, u32 length)
{
	assert_true(at <= target->size && length <= target->size - at);
	assert_null(memchr(target->written + at, 1, length));
	memset(target->written + at, 1, length);
	memcpy(target->bytes + at, bytes, length);
	target->count += length;
}

static void assert_target_holds(const struct target *target, const u8 *bytes, u32 length)
{
	assert_int_equal(target->count, length);
	assert_null(memchr(target->written, 0, length));
	assert_int_equal(memcmp(target->bytes, bytes, length), 0);
}

/* Mostly close to where a plan changes, which is at one of a few distances from the threshold. */
static u32 invent_size(u32 threshold)
{
	static const u32 headers[] = { 28, 288, 292, 412, 672, 676 };

	if (!below(200))
		return RPCRDMA_MAX_PAYLOAD - below(8);
	if (below(2))
		return 8 + below(2 * threshold - 8);
	return threshold - headers[below(ARRAY_SIZE(headers))] - 8 + below(16);
}

/* Either the whole message, or what is left without its payload, has an awkward size. */
static void invent_lengths(u32 threshold, u32 *rest, u32 *payload)
{
	u32 size = invent_size(threshold);

	*rest = below(2) ? size & ~3 : 8 + 4 * below(min(size / 4 - 1, 100));
	*payload = size - *rest;
	if (*payload < 4 && size < 2 * threshold)
		*payload = below(2) ? invent_size(threshold) : 0;
}

static void invent_rpc(struct rpc *rpc, u32 rest, u32 payload)
{
	rpc->length = rest + padded(payload);
	rpc->payload = (struct svcrdma_payload){ 8 + 4 * below(rest / 4 - 1), payload };
	memcpy(rpc->bytes, noise + below(XPRTRDMA_MAX_MESSAGE), rpc->length);
	memset(rpc->bytes + rpc->payload.offset + payload, 0, padded(payload) - payload);
}

/* Takes the payload and its pad out. */
static void reduce(struct rpc *rpc)
{
	u32 end = rpc->payload.offset + padded(rpc->payload.length);

	memmove(rpc->bytes + rpc->payload.offset, rpc->bytes + end, rpc->length - end);
	rpc->length -= padded(rpc->payload.length);
}

static void add_chunk(int kind, u32 length, u32 position)
{
	u32 count = below(2) ? XPRTRDMA_CHUNK_SEGMENTS : 1 + below(XPRTRDMA_CHUNK_SEGMENTS);

	target_reset(&offered[kind], length);
	count = min(count, length);
	if (count && kind != READ_CHUNK)
		WORDS(&call_send, 1, count);
	for (u32 i = 0, start = 0; i < count; i++) {
		u32 left = length - start, step = i == count - 1 ? left : 1 + below(left / (count - i));
		u64 address = (u64)random() << 20;

		regions[kind][i] = (typeof(**regions)){ address, start, step };
		if (kind == READ_CHUNK)
			WORDS(&call_send, 1, position);
		WORDS(&call_send, kind * XPRTRDMA_CHUNK_SEGMENTS + i, step, address >> 32, address);
		start += step;
	}
	if (!count || kind != REPLY_CHUNK)
		WORDS(&call_send, 0);
}

static void add_inline(u32 from, u32 to)
{
	assert_in_range(call_send.length + to - from, 0, MESSAGE_SIZE);
	while (from < to)
		*message_byte(&call_send, call_send.length++) = call.bytes[from++];
}

/* As marshal.c does. */
static void send_call(const struct xprtrdma_plan *plan)
{
	u32 position = plan->long_call ? 0 : call.payload.offset;

	message_reset(&call_send);
	WORDS(&call_send, XID, 1, 1, plan->long_call ? RPCRDMA_NOMSG : RPCRDMA_MSG);
	add_chunk(READ_CHUNK, plan->read_chunk, position);
	add_chunk(WRITE_CHUNK, plan->write_chunk, 0);
	add_chunk(REPLY_CHUNK, plan->reply_chunk, 0);
	target_write(&offered[READ_CHUNK], 0, call.bytes + position, plan->read_chunk);
	if (plan->long_call)
		return;
	add_inline(0, position);
	add_inline(position + padded(plan->read_chunk), call.length);
}

/* Where in its chunk a move begins. It must stay inside one segment. */
static u32 resolve(const struct svcrdma_move *move)
{
	const typeof(**regions) *region = &regions[move->handle / XPRTRDMA_CHUNK_SEGMENTS]
						  [move->handle % XPRTRDMA_CHUNK_SEGMENTS];

	assert_in_range(move->remote, region->address, region->address + region->length - 1);
	assert_in_range(move->length, 1, region->address + region->length - move->remote);
	return region->start + move->remote - region->address;
}

static void pull_call(struct svcrdma_layout *layout, const struct rpcrdma_header *header)
{
	static u8 received[MESSAGE_SIZE];

	assert_true(svcrdma_layout_call(layout, header, XPRTRDMA_MAX_MESSAGE));
	for (u32 at = 0; at < call_send.length; at += PAGE_SIZE)
		memcpy(received + at, message_byte(&call_send, at), PAGE_SIZE);
	target_reset(&pulled, layout->length);
	for (struct svcrdma_move *move = layout->moves; move < layout->moves + layout->count; move++) {
		const u8 *from = (const u8 *)"\0\0";

		if (move->kind == SVCRDMA_MOVE_INLINE) {
			assert_in_range(move->remote + move->length, 0, call_send.length);
			from = received + move->remote;
		} else if (move->kind == SVCRDMA_MOVE_RDMA) {
			assert_int_equal(move->handle / XPRTRDMA_CHUNK_SEGMENTS, READ_CHUNK);
			from = offered[READ_CHUNK].bytes + resolve(move);
		}
		target_write(&pulled, move->local, from, move->length);
	}
	assert_target_holds(&pulled, call.bytes, call.length);
}

/* Returns the form that the reply took. */
static int push_reply(struct svcrdma_layout *layout, const struct rpcrdma_header *header,
		      u32 threshold)
{
	struct svcrdma_result result = { &reply.payload, 1, reply.length, below(2) };
	struct rpcrdma_cursor cursor = { reply_send.pages, .end = threshold };
	struct rpcrdma_header echo;
	u32 placed;

	assert_true(svcrdma_layout_reply(layout, header, &result, 1, &cursor));
	assert_in_range(layout->length, RPCRDMA_MIN_HEADER, threshold);
	assert_int_equal(rpcrdma_decode(&echo, reply_send.pages, 0, layout->length), RPCRDMA_DECODED);
	target_reset(&reply_inline, rpcrdma_inline_length(&echo));
	for (struct svcrdma_move *move = layout->moves; move < layout->moves + layout->count; move++)
		if (move->kind == SVCRDMA_MOVE_RDMA)
			target_write(&offered[move->handle / XPRTRDMA_CHUNK_SEGMENTS], resolve(move),
				     reply.bytes + move->local, move->length);
		else
			target_write(&reply_inline, move->remote - echo.body,
				     reply.bytes + move->local, move->length);

	if (!result.may_skip_reply_chunk)
		assert_int_equal(echo.type == RPCRDMA_NOMSG, header->has_reply);
	placed = echo.write_count ? echo.writes[0].length : 0;
	assert_int_equal(placed, offered[WRITE_CHUNK].size ? reply.payload.length : 0);
	assert_target_holds(&offered[WRITE_CHUNK], reply.bytes + reply.payload.offset, placed);
	if (placed)
		reduce(&reply);
	assert_int_equal(echo.type ? echo.reply.length : reply_inline.size, reply.length);
	assert_target_holds(&offered[REPLY_CHUNK], reply.bytes, echo.reply.length);
	assert_target_holds(&reply_inline, reply.bytes, echo.type ? 0 : reply.length);
	return echo.type ? LONG : placed ? CHUNKED : INLINE;
}

/* The reply is as long as expected, or shorter, or uses up a large Reply chunk. */
static struct xprtrdma_shape invent_exchange(const struct rpcrdma_handshake *agreed)
{
	struct xprtrdma_shape shape = { .force_reply_chunk = !below(8) };
	u32 rest, payload;

	invent_lengths(agreed->send_size, &rest, &payload);
	invent_rpc(&call, rest, payload);
	shape.call_length = call.length;
	shape.call_payload = payload;

	invent_lengths(agreed->receive_size, &rest, &payload);
	shape.reply_length = rest + padded(payload);
	shape.reply_payload = payload;
	if (!below(4))
		invent_rpc(&reply, 8 + 4 * below(rest / 4 - 1), below(payload + 1));
	else
		invent_rpc(&reply,
			   rest + (shape.force_reply_chunk && below(2) ? XPRTRDMA_REPLY_MARGIN : 0),
			   payload);
	return shape;
}

static u32 invent_threshold(void)
{
	return RPCRDMA_MIN_INLINE * (1 + below(below(8) ? 4 : 64));
}

static void exchange(void)
{
	struct rpcrdma_handshake agreed = { invent_threshold(), invent_threshold() };
	struct xprtrdma_shape shape = invent_exchange(&agreed);
	struct xprtrdma_plan plan = xprtrdma_plan_make(&shape, &agreed);
	struct rpcrdma_header header;
	struct svcrdma_layout layout;

	send_call(&plan);
	assert_in_range(call_send.length, RPCRDMA_MIN_HEADER, agreed.send_size);
	assert_int_equal(rpcrdma_decode(&header, call_send.pages, 0, call_send.length), RPCRDMA_DECODED);
	layout.moves = calloc(svcrdma_layout_capacity(&header), sizeof(*layout.moves));
	pull_call(&layout, &header);
	forms_seen[plan.long_call ? LONG : plan.read_chunk ? CHUNKED : INLINE]
		  [push_reply(&layout, &header, agreed.receive_size)]++;
	full_calls += header.segments && call_send.length == agreed.send_size;
	full_replies += header.segments && layout.length == agreed.receive_size;
	free(layout.moves);
}

static void every_byte_lands_once_within_the_thresholds(void **state)
{
	srandom(1);
	for (size_t i = 0; i < sizeof(noise); i++)
		noise[i] = 1 + below(255);
	message_reset(&reply_send);
	for (int round = 0; round < ROUNDS; round++)
		exchange();

	for (int call_form = 0; call_form < FORMS; call_form++)
		for (int reply_form = 0; reply_form < FORMS; reply_form++)
			assert_in_range(forms_seen[call_form][reply_form], 100, ROUNDS);
	assert_in_range(full_calls, 10, ROUNDS);
	assert_in_range(full_replies, 10, ROUNDS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_byte_lands_once_within_the_thresholds),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
