// SPDX-License-Identifier: GPL-2.0
/* The client that the server meets. It checks every byte of every reply. */
#include "server.h"

#define PATIENCE_MS	30000
#define PAUSE_MS	50

struct request *request_start(u32 xid, struct shape shape, u32 segments)
{
	struct request *request = calloc(1, sizeof(*request));

	request->xid = xid;
	request->shape = shape;
	request->slot = RPCRDMA_NO_SLOT;
	request->segments = segments;
	request->call_memory = memcpy(malloc(call_length(&shape)), call_bytes(xid, &shape),
				      call_length(&shape));
	request->reply_memory = malloc(reply_length(&shape));
	list_add_tail(&request->node, &server.caller->requests);
	return request;
}

struct request *request_find(u32 xid)
{
	struct request *request;

	list_for_each_entry(request, &server.caller->requests, node)
		if (request->xid == xid)
			return request;
	fake_violation("XID %#x belongs to no request", xid);
}

void request_end(struct request *request)
{
	list_del(&request->node);
	free(request->call_memory);
	free(request->reply_memory);
	free(request);
}

static void offer(struct chunk *chunk, u32 segments, u8 *memory, u32 length, int access)
{
	static u32 key;

	for (chunk->count = 0; chunk->count < segments; chunk->count++) {
		struct rpcrdma_segment *segment = &chunk->segments[chunk->count];

		key++;
		*segment = (struct rpcrdma_segment){ key, length / (segments - chunk->count),
						     ((u64)key << 32) - 100 };
		fake_peer_expose(key, segment->offset, memory, segment->length, access);
		memory += segment->length;
		length -= segment->length;
	}
}

static void offer_for_reply(struct request *request)
{
	const struct shape *shape = &request->shape;
	struct message *call = &request->call;

	memset(request->reply_memory, 0, reply_length(shape));
	if (!request->wary &&
	    RPCRDMA_MIN_HEADER + reply_length(shape) <= min(fake.peer.receive_size,
							    fake.offer.send_size))
		return;
	if (shape->whole)
		offer(&call->reply, request->segments, request->reply_memory, reply_length(shape),
		      IB_ACCESS_REMOTE_WRITE);
	else
		offer(&call->write, request->segments, request->reply_memory + REPLY_HEAD,
		      shape->reply_payload, IB_ACCESS_REMOTE_WRITE);
}

static void transmit(struct request *request)
{
	const struct shape *shape = &request->shape;
	struct message *call = &request->call;
	u32 trailer = server_expects_trailer() ? RPCRDMA_TRAILER_SIZE : 0;
	u32 length = call_length(shape);
	u8 *rpc = request->call_memory;

	message_init(call, request->xid, rpcrdma_credits_and_slot(server.caller->asks_for, request->slot));
	offer_for_reply(request);
	if (message_header_size(call) + length + trailer <= fake.offer.receive_size) {
		message_append(call, rpc, length);
	} else if (shape->whole) {
		call->type = RPCRDMA_NOMSG;
		offer(&call->read, request->segments, rpc, length, IB_ACCESS_REMOTE_READ);
	} else {
		call->position = CALL_HEAD;
		message_append(call, rpc, CALL_HEAD);
		offer(&call->read, request->segments, rpc + CALL_HEAD, shape->call_payload,
		      IB_ACCESS_REMOTE_READ);
		message_append(call, rpc + length - CALL_TAIL, CALL_TAIL);
	}
	if (trailer)
		message_append_trailer(call, server.caller->proof);
	request->sent_on = server.caller->connections;
	message_send(call);
}

void requester_transmit(void)
{
	struct request *request;
	u32 outstanding = 0;

	list_for_each_entry(request, &server.caller->requests, node)
		if (outstanding++ < server.caller->grant &&
		    request->sent_on != server.caller->connections)
			transmit(request);
	fake_run(0);
}

static void check_echo(const struct chunk *echo, const struct chunk *offered)
{
	fake_check(echo->count == offered->count, "a chunk comes back with other segments");
	check_bytes("a returned chunk", echo->segments, offered->segments,
		    echo->count * sizeof(*echo->segments));
}

static bool owns_key(const struct message *call, u32 key)
{
	return key == call->read.segments->handle || key == call->write.segments->handle ||
	       key == call->reply.segments->handle;
}

static void check_reply(struct request *request, const struct message *reply)
{
	const struct message *call = &request->call;
	u32 length = reply_length(&request->shape);

	fake_check(reply->type == (call->reply.count ? RPCRDMA_NOMSG : RPCRDMA_MSG) &&
		   !reply->read.count && reply->credits, "a reply has the wrong header");
	fake_check(owns_key(call, reply->invalidate) || !reply->invalidate,
		   "a reply invalidates the key of another call");
	check_echo(&reply->write, &call->write);
	check_echo(&reply->reply, &call->reply);
	fake_check(reply->length == (call->reply.count ? 0 : call->write.count ? REPLY_HEAD : length),
		   "a reply has the wrong length");
	memcpy(request->reply_memory, reply->body, reply->length);
	check_bytes("a reply", request->reply_memory, reply_bytes(request->xid, &request->shape),
		    length);

	server.chunks.reads += call->read.count && call->position;
	server.chunks.long_calls += call->type == RPCRDMA_NOMSG;
	server.chunks.writes += !!call->write.count;
	server.chunks.replies += !!call->reply.count;
	server.chunks.invalidated += !!reply->invalidate;
}

void requester_collect(void)
{
	static struct message reply;

	while (message_receive(&reply)) {
		struct request *request;

		server.caller->grant = reply.credits;
		server.notices += reply.type == RPCRDMA_DONE;
		if (reply.type == RPCRDMA_DONE)
			continue;
		request = request_find(reply.xid);
		check_reply(request, &reply);
		request_end(request);
	}
}

bool requester_exchange(void)
{
	struct svc_rqst *thread;
	bool unanswered = false;

	for_each_caller(caller) {
		requester_collect();
		if (list_empty(&caller->requests))
			continue;

		unanswered = true;
		if (!server.conn || server.conn->closed)
			server_connect();
		if (fake_is_connected()) {
			requester_transmit();
			while ((thread = thread_take()))
				thread_serve(thread);
		}
	}
	return unanswered;
}

void requester_complete(void)
{
	unsigned long deadline = jiffies + PATIENCE_MS;

	while (requester_exchange()) {
		fake_check(time_before(jiffies, deadline),
			   "a request is never answered; the first loss was %s",
			   rpcrdma_cause_meaning(&server.first_loss).name);
		fake_run(PAUSE_MS);
	}
}
