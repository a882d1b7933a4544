// SPDX-License-Identifier: GPL-2.0
/* Flat messages. None of the modules' encoding or decoding is used to check the modules. */
#include "message.h"

/* Longer than any RPC, so that no misplaced range can match. */
#define NOISE_SIZE (2 * LARGEST_RPC)

static __be32 wire[2 * RPCRDMA_MAX_INLINE / XDR_UNIT];
static __be32 *cursor, *end;

static void compose(u8 *rpc, u32 xid, u32 direction, u32 head, u32 payload, u32 length)
{
	static u32 noise[NOISE_SIZE / sizeof(u32)];
	__be32 *words = (__be32 *)rpc;

	if (!noise[0])
		for (u32 i = 0, state = 1; i < ARRAY_SIZE(noise); i++) {
			state = state * 1664525 + 1013904223;
			noise[i] = state ^ state >> 15;
		}
	memcpy(rpc, (u8 *)noise + (2 * xid + direction) * 4099 % LARGEST_RPC, length);
	words[0] = htonl(xid);
	words[1] = htonl(direction);
	words[head / XDR_UNIT - 1] = htonl(payload);
	memset(rpc + head + payload, 0, xdr_align_size(payload) - payload);
}

const u8 *call_bytes(u32 xid, const struct shape *shape)
{
	static u8 rpc[LARGEST_RPC] __aligned(4);

	compose(rpc, xid, RPC_CALL, CALL_HEAD, shape->call_payload, call_length(shape));
	return rpc;
}

const u8 *reply_bytes(u32 xid, const struct shape *shape)
{
	static u8 rpc[LARGEST_RPC] __aligned(4);

	compose(rpc, xid, RPC_REPLY, REPLY_HEAD, shape->reply_payload, reply_length(shape));
	return rpc;
}

void check_bytes(const char *what, const void *actual, const void *expected, u32 length)
{
	u32 at = 0;

	if (!memcmp(actual, expected, length))
		return;
	while (((const u8 *)actual)[at] == ((const u8 *)expected)[at])
		at++;
	fake_violation("%s is wrong from byte %u of %u", what, at, length);
}

void check_xdr(const char *what, const struct xdr_buf *actual, const void *expected, u32 length)
{
	static u8 flat[LARGEST_RPC];

	read_bytes_from_xdr_buf(actual, 0, flat, length);
	check_bytes(what, flat, expected, length);
}

u32 chunk_length(const struct chunk *chunk)
{
	u32 length = 0;

	for (u32 i = 0; i < chunk->count; i++)
		length += chunk->segments[i].length;
	return length;
}

void message_init(struct message *message, u32 xid, u32 credits)
{
	memset(message, 0, offsetof(struct message, body));
	message->xid = xid;
	message->credits = credits;
}

void message_append(struct message *message, const void *bytes, u32 length)
{
	memcpy(message->body + message->length, bytes, length);
	message->length += length;
}

void message_append_trailer(struct message *message, u64 proof)
{
	const __be32 trailer[] = { htonl(proof >> 32), htonl(proof + message->xid) };

	message_append(message, trailer, sizeof(trailer));
}

static void put(u32 word)
{
	*cursor++ = htonl(word);
}

static void put_segment(const struct rpcrdma_segment *segment)
{
	put(segment->handle);
	put(segment->length);
	put(segment->offset >> 32);
	put(segment->offset);
}

static void put_counted(const struct chunk *chunk)
{
	put(1);
	put(chunk->count);
	for (u32 i = 0; i < chunk->count; i++)
		put_segment(&chunk->segments[i]);
}

static void put_header(const struct message *message)
{
	cursor = wire;
	put(message->xid);
	put(1);
	put(message->credits);
	put(message->type);
	for (u32 i = 0; i < message->read.count; i++) {
		put(1);
		put(message->position);
		put_segment(&message->read.segments[i]);
	}
	put(0);
	if (message->write.count)
		put_counted(&message->write);
	put(0);
	if (message->reply.count)
		put_counted(&message->reply);
	else
		put(0);
}

u32 message_header_size(const struct message *message)
{
	put_header(message);
	return (cursor - wire) * XDR_UNIT;
}

struct kvec message_encode(const struct message *message)
{
	u32 size = message_header_size(message);

	memcpy(cursor, message->body, message->length);
	return (struct kvec){ wire, size + message->length };
}

bool message_send(const struct message *message)
{
	struct kvec bytes = message_encode(message);

	return fake_peer_send(bytes.iov_base, bytes.iov_len, message->invalidate);
}

static u32 get(void)
{
	fake_check(cursor < end, "a transport header is cut short");
	return ntohl(*cursor++);
}

static void get_segment(struct chunk *chunk)
{
	struct rpcrdma_segment *segment = &chunk->segments[chunk->count];

	fake_check(chunk->count++ < MAX_SEGMENTS, "a chunk has too many segments");
	segment->handle = get();
	segment->length = get();
	segment->offset = (u64)get() << 32;
	segment->offset += get();
}

static void get_counted(struct chunk *chunk)
{
	for (u32 count = get(); count; count--)
		get_segment(chunk);
}

static void get_lists(struct message *message)
{
	while (get()) {
		u32 position = get();

		fake_check(!message->read.count || position == message->position, "two Read chunks");
		message->position = position;
		get_segment(&message->read);
	}
	if (get()) {
		get_counted(&message->write);
		fake_check(!get(), "two Write chunks");
	}
	if (get())
		get_counted(&message->reply);
}

bool message_receive(struct message *message)
{
	u32 invalidated, length = fake_peer_receive(wire, &invalidated);

	if (!length)
		return false;
	fake_check(length % XDR_UNIT == 0, "a message ends within a word");
	cursor = wire;
	end = wire + length / XDR_UNIT;
	message_init(message, get(), 0);
	fake_check(get() == 1, "a message has the wrong version");
	message->credits = get();
	message->type = get();
	message->invalidate = invalidated;
	if (message->type == RPCRDMA_ERROR)
		message->error = get();
	else if (message->type != RPCRDMA_DONE)
		get_lists(message);
	message_append(message, cursor, (end - cursor) * XDR_UNIT);
	return true;
}
