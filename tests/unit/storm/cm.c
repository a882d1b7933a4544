// SPDX-License-Identifier: GPL-2.0
/*
 * The RDMA core's connection managers, after cm.c and cma.c of Linux 6.12.
 *
 * The server's takes one message at a time, in order, from a queue without bound.
 * Each costs the same, be it a request, a ping, a duplicate or a withdrawal. An inquiry
 * costs as much again, to destroy the id that it got. Only a duplicate draws an MRA,
 * and only the first MRA puts off the client's next resend.
 */
#include "world.h"

#define RESEND		(scenario.resend_ms * MS)
#define RESEND_MRA	(68000 * MS)
#define TRIES		16
/* A ping resolves its address first, and so follows the request that it goes with. */
#define PING_RESOLVE	100
/* The default of ib_core's recv_queue_size. */
#define RECEIVES	512

enum message { REQ, MRA, REP, RTU, REJ_NO_LISTENER, REJ_BUSY, REJ_NONE_WAITS, WITHDRAWAL };

static u64 busy_until, reposted_at;

static void on_server_message(void *object, u32 message);
static void on_client_message(void *object, u32 message);

static bool is_lost(void)
{
	bool lost = (now >= scenario.silent_from_ms * MS && now < scenario.silent_ms * MS) ||
		    random_u32() % 1000 < scenario.loss_permille;

	outcome.lost += lost;
	return lost;
}

static bool finds_no_receive(void)
{
	if (reposted_at > now + RECEIVES * scenario.repost_us) {
		outcome.lost++;
		return true;
	}
	reposted_at = max(reposted_at, now) + scenario.repost_us;
	return false;
}

static void queue_at_server(void)
{
	busy_until = max(busy_until, now + WIRE) + scenario.message_us;
	outcome.messages++;
	outcome.longest_delay_ms = max(outcome.longest_delay_ms, (busy_until - now) / MS);
}

/* With no @request, the message only takes its time. */
static void to_server(struct request *request, enum message message)
{
	if (is_lost() || finds_no_receive())
		return;
	queue_at_server();
	if (request)
		after(busy_until - now, on_server_message, request, message);
}

static void to_client(struct request *request, enum message message)
{
	if (!is_lost())
		after(WIRE, on_client_message, request, message);
}

static void send_request(void *object, u32 timer)
{
	struct request *request = object;

	if (request->is_over || timer != request->timer)
		return;
	if (request->tries++ == TRIES) {
		request->is_over = true;
		client_on_failure(request, RPCRDMA_CAUSE_NO_ANSWER);
		return;
	}
	to_server(request, REQ);
	after(request->has_mra ? RESEND_MRA : RESEND, send_request, request, timer);
}

struct request *cm_connect(struct link *link, u32 link_number, bool is_ping)
{
	struct request *request = allocate(sizeof(*request));

	request->link = link;
	request->link_number = link_number;
	request->is_ping = is_ping;
	request->sent_at = now + (is_ping ? PING_RESOLVE : 0);
	after(request->sent_at - now, send_request, request, 0);
	return request;
}

/* Sends a REJ for a request that has no answer yet, and a DREQ for a connection. */
void cm_destroy(struct request *request)
{
	if (request->established || (request->tries && !request->is_over))
		to_server(request->is_ping ? NULL : request, WITHDRAWAL);
	request->is_over = true;
	request->established = false;
}

/* The DREQ or DREP of a connection from before the start. */
void cm_hang_up_old(void)
{
	to_server(NULL, WITHDRAWAL);
}

/* A request to the node's key port, and the rejection that is its receipt. */
void cm_deliver(void *unused, u32 node)
{
	bool has_arrived = !is_lost();

	if (!has_arrived || is_lost()) {
		after(RESEND, cm_deliver, NULL, node);
		return;
	}
	queue_at_server();
	after(busy_until - now + WIRE, keys_on_receipt, NULL, node);
}

static void send_reply(void *object, u32 unused)
{
	struct request *request = object;

	if (request->confirmed || request->stage == ENDED)
		return;
	if (request->reply_tries++ == TRIES) {
		server_on_end(request);
		return;
	}
	to_client(request, REP);
	after(RESEND, send_reply, request, 0);
}

void cm_accept(struct request *request)
{
	send_reply(request, 0);
}

/* A request that was rejected is forgotten, so its duplicate counts as new. */
static void on_request(struct request *request)
{
	if (request->stage >= AWAITS_KEY && request->stage <= SETTING_UP) {
		to_client(request, MRA);
	} else if (request->stage != UNKNOWN) {
		return;
	} else if (request->is_inquiry && now >= scenario.closed_ms * MS) {
		queue_at_server();
		to_client(request, server_owes_answer() ? REJ_BUSY : REJ_NONE_WAITS);
	} else if (request->is_ping || now < scenario.closed_ms * MS) {
		outcome.refused += !request->is_ping;
		to_client(request, REJ_NO_LISTENER);
	} else if (!server_on_request(request)) {
		to_client(request, REJ_BUSY);
	}
}

static void on_server_message(void *object, u32 message)
{
	struct request *request = object;

	if (message == REQ)
		on_request(request);
	else if (message == RTU)
		request->confirmed = true;
	else if (request->stage != UNKNOWN && request->stage != ENDED)
		server_on_end(request);
}

static void on_client_message(void *object, u32 message)
{
	struct request *request = object;

	if (message == REP && request->established)
		to_server(request, RTU);
	if (request->is_over)
		return;
	if (message == MRA) {
		if (!request->has_mra)
			after(RESEND_MRA, send_request, request, ++request->timer);
		request->has_mra = true;
		return;
	}
	request->is_over = true;
	if (message == REP) {
		request->established = true;
		to_server(request, RTU);
		client_on_established(request);
		return;
	}
	request->none_waits = message == REJ_NONE_WAITS;
	request->round_trip_ms = (now - request->sent_at) / MS + 1;
	client_on_failure(request, message == REJ_BUSY ? RPCRDMA_CAUSE_REJECTED :
							 RPCRDMA_CAUSE_NO_LISTENER);
}

void cm_init(void)
{
	busy_until = 0;
	reposted_at = 0;
}
