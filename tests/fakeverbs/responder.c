// SPDX-License-Identifier: GPL-2.0
/* The server that the client meets. It checks every byte of every call. */
#include <rpcrdma/credits.h>

#include "client.h"
#include "nfsd.h"
#include "socket.h"

static const struct shape *shape_of(u32 xid)
{
	struct rpc *rpc;

	list_for_each_entry(rpc, &client.rpcs, node)
		if (rpc->xid == xid)
			return &rpc->shape;
	return NULL;
}

static void count_chunks(const struct message *call)
{
	u32 segments = max(call->read.count, max(call->write.count, call->reply.count));

	client.chunks.reads += call->read.count && call->position;
	client.chunks.long_calls += call->type == RPCRDMA_NOMSG;
	client.chunks.writes += !!call->write.count;
	client.chunks.replies += !!call->reply.count;
	client.chunks.most_segments = max(client.chunks.most_segments, segments);
	fake_check(segments <= 16, "a chunk has more segments than every server accepts");
}

static bool pull(const struct message *call, const struct shape *shape)
{
	static u8 rpc[LARGEST_RPC];
	u32 at = call->position;

	fake_check(call->length + xdr_align_size(chunk_length(&call->read)) == call_length(shape) &&
		   at <= call->length, "a call has the wrong length");
	memcpy(rpc, call->body, at);
	for (u32 i = 0; i < call->read.count; i++) {
		const struct rpcrdma_segment *segment = &call->read.segments[i];

		if (!fake_peer_read(segment->handle, segment->offset, rpc + at, segment->length))
			return false;
		at += segment->length;
	}
	memset(rpc + at, 0, XDR_UNIT);
	memcpy(rpc + xdr_align_size(at), call->body + call->position, call->length - call->position);
	check_bytes("a call", rpc, call_bytes(call->xid, shape), call_length(shape));
	return true;
}

static bool push(struct chunk *echo, const struct chunk *offer, const u8 *bytes, u32 length)
{
	*echo = *offer;
	for (u32 i = 0; i < echo->count; i++) {
		struct rpcrdma_segment *segment = &echo->segments[i];

		segment->length = min(segment->length, length);
		if (!fake_peer_write(segment->handle, segment->offset, bytes, segment->length))
			return false;
		bytes += segment->length;
		length -= segment->length;
	}
	fake_check(!length, "a chunk is too short for its reply");
	return true;
}

static u32 first_key(const struct message *call)
{
	return call->write.segments->handle ?: call->reply.segments->handle ?:
	       call->read.segments->handle;
}

/* Returns true for a greeting. */
static bool note_extensions(const struct message *call)
{
	const __be32 *words = (const __be32 *)call->body;

	if (call->credits >> 16)
		client.named_slots |= BIT((call->credits >> 16) - 1);
	if (call->length != 14 * XDR_UNIT || ntohl(words[10]) != RPCRDMA_GREETING_MAGIC)
		return false;
	client.greeting = (struct rpcrdma_greeting){
		(u64)ntohl(words[11]) << 32 | ntohl(words[12]), ntohl(words[13]) };
	if (client.greeting.flags & RPCRDMA_TAKE_OVER)
		client.taken_over_by = fake.id;
	return true;
}

/* Each connection's proof is the one in its greeting. These tests have one for each rail. */
static struct message *without_trailer(struct message *call)
{
	static struct message expected;
	static u64 proofs[FAKE_RAILS];

	if (!(fake.features & RPCRDMA_WANTS_PROOF))
		return call;
	call->length -= RPCRDMA_TRAILER_SIZE;
	if (note_extensions(call))
		proofs[fake.id->device->index] = client.greeting.proof;
	message_init(&expected, call->xid, 0);
	message_append_trailer(&expected, proofs[fake.id->device->index]);
	check_bytes("a trailer", call->body + call->length, expected.body, expected.length);
	return call;
}

/* As our server does, with a limit of 64. Returns false for a credit that is returned. */
static bool adjust_grant(const struct message *call)
{
	static struct message notice;

	client.asked_for = call->credits & 0xffff;
	if (call->type == RPCRDMA_DONE) {
		fake_check(fake.features & RPCRDMA_GRANTS_ON_DEMAND && call->xid == RPCRDMA_RETURN_XID &&
			   client.grant-- > RPCRDMA_LEAST_CREDITS, "a credit is returned wrongly");
		client.returns++;
		return false;
	}
	if (fake.features & RPCRDMA_GRANTS_ON_DEMAND && min(client.asked_for, 64U) > client.grant) {
		client.grant = min(client.asked_for, 64U);
		message_init(&notice, client.returns, client.grant);
		notice.type = RPCRDMA_DONE;
		message_send(&notice);
	}
	return true;
}

/* Empty unless the call's original is in progress. */
static struct kvec delay_reply(u32 xid, const struct shape *shape)
{
	static __be32 words[16];
	u32 count = 0;

	if (!shape || !client.in_progress_until || time_after_eq(jiffies, client.in_progress_until))
		return (struct kvec){};
	words[count++] = htonl(xid);
	words[count++] = htonl(RPC_REPLY);
	words[count++] = htonl(RPC_MSG_ACCEPTED);
	words[count++] = htonl(RPC_AUTH_GSS);
	words[count++] = htonl(3);
	words[count++] = htonl(0x61626300);
	words[count++] = htonl(RPC_SUCCESS);
	if (shape->whole) {
		words[count++] = htonl(24);
		words[count++] = htonl(xid);
	}
	words[count++] = htonl(NFS4ERR_DELAY);
	words[count++] = 0;
	words[count++] = htonl(1);
	words[count++] = htonl(OP_SEQUENCE);
	words[count++] = htonl(NFS4ERR_DELAY);
	return (struct kvec){ words, count * XDR_UNIT };
}

bool responder_prepare(const struct message *call, struct message *reply)
{
	static const struct shape greeting;
	const struct shape *shape = shape_of(call->xid);
	struct kvec query;
	const u8 *rpc;

	if (!adjust_grant(call))
		return false;
	message_init(reply, call->xid, client.grant);
	count_chunks(call);
	note_extensions(call);
	fake_check(!shape || !(fake.features & RPCRDMA_WANTS_PROOF) || client.taken_over_by == fake.id,
		   "a call comes on a connection that has not taken over");
	query = nfsd_answer(fake.id->device->index, call->body, shape ? 0 : call->length);
	if (!query.iov_len)
		query = delay_reply(call->xid, shape);
	if (query.iov_len) {
		message_append(reply, query.iov_base, query.iov_len);
		return true;
	}
	if (shape && !pull(call, shape))
		return false;
	client.calls_on[fake.id->device->index] += !!shape;
	shape = shape ?: &greeting;
	rpc = reply_bytes(call->xid, shape);
	if (client.invalidates && fake.peer.remote_invalidation && fake.offer.remote_invalidation &&
	    first_key(call))
		reply->invalidate = client.wrong_key ?: first_key(call);

	if (call->write.count) {
		message_append(reply, rpc, REPLY_HEAD);
		return push(&reply->write, &call->write, rpc + REPLY_HEAD, shape->reply_payload);
	}
	if (call->reply.count) {
		reply->type = RPCRDMA_NOMSG;
		return push(&reply->reply, &call->reply, rpc, reply_length(shape));
	}
	fake_check(RPCRDMA_MIN_HEADER + reply_length(shape) <=
		   min(fake.peer.send_size, fake.offer.receive_size), "a long reply has no chunk");
	message_append(reply, rpc, reply_length(shape));
	return true;
}

static void serve_record(struct socket *socket, const u8 *call, u32 length)
{
	static const struct shape greeting;
	u32 xid = ntohl(*(const __be32 *)call);
	const struct shape *shape = shape_of(xid);
	struct kvec query = nfsd_answer(socket->rail - fake.rails, call, shape ? 0 : length);

	if (!query.iov_len)
		query = delay_reply(xid, shape);
	if (query.iov_len) {
		socket_give_record(socket, query.iov_base, query.iov_len);
		return;
	}
	if (shape) {
		fake_check(length == call_length(shape), "a call has the wrong length");
		check_bytes("a call", call, call_bytes(xid, shape), length);
		tcp.calls++;
		tcp.last_port = rpc_get_port(&socket->source);
	}
	shape = shape ?: &greeting;
	socket_give_record(socket, reply_bytes(xid, shape), reply_length(shape));
}

static void serve_sockets(void)
{
	struct socket *socket = NULL;
	const u8 *call;
	u32 length;

	while ((socket = socket_next_reachable(socket)))
		while (!(client.busy && socket->records) && (length = socket_take_record(socket, &call)))
			serve_record(socket, call, length);
}

void responder_call_back(u32 xid)
{
	static struct message callback;

	message_init(&callback, xid, XPRTRDMA_CALLBACK_CREDITS);
	message_append(&callback, call_bytes(xid, &(struct shape){}), CALL_HEAD);
	fake_check(message_send(&callback), "a callback cannot be sent");
}

/* The client gets to run only afterwards, so it needs a Receive for each reply at once. */
void responder_serve(void)
{
	static struct message call, reply;
	struct rdma_cm_id *latest = fake.id;

	for (fake.id = fake_next_reachable(NULL); fake.id; fake.id = fake_next_reachable(fake.id))
		while (!(client.busy && fake_peer_taken() && !fake_is_rail_check()) &&
		       message_receive(&call))
			if (responder_prepare(without_trailer(&call), &reply))
				message_send(&reply);
	fake.id = latest;
	serve_sockets();

	fake_run(0);
}
