// SPDX-License-Identifier: GPL-2.0
/*
 * Trace events: ours, which begin with conn=, the in-tree module's of the same
 * names, and the connection manager's.
 */
#include <rpcrdma/cm_event.h>

#include "readers.h"

static const struct {
	const char *name;
	enum rpcrdma_operation operation;
} completions[] = {
	{ "rec", RPCRDMA_OP_RECEIVE },
	{ "send", RPCRDMA_OP_SEND },
	{ "read", RPCRDMA_OP_READ },
	{ "write", RPCRDMA_OP_WRITE },
	{ "reply", RPCRDMA_OP_WRITE },
	{ "fastreg", RPCRDMA_OP_REGISTER },
	{ "li", RPCRDMA_OP_INVALIDATE },
	{ "probe", RPCRDMA_OP_PROBE },
};

/* Moves to the value of a field. A word without "=" ends the event's fields. */
static bool seek(const char **at, const char *key)
{
	for (const char *word = *at + (**at == ' '); *word; word += *word == ' ') {
		size_t length = strcspn(word, " ");

		if (take(&word, key)) {
			*at = word;
			return true;
		}
		if (!memchr(word, '=', length))
			break;
		word += length;
	}
	return false;
}

static long long number_field(const char *at, const char *key)
{
	long long number = 0;

	if (seek(&at, key))
		take_number(&at, "", 0, &number);
	return number;
}

static void peer_field(const char *at, const char *key, struct event *event)
{
	char *bracket;

	if (!seek(&at, key))
		return;
	take_word(&at, event->peer, sizeof(event->peer));
	/* The in-tree module brackets IPv4 addresses too. */
	bracket = strchr(event->peer, ']');
	if (*event->peer == '[' && bracket && !memchr(event->peer, ':', bracket - event->peer)) {
		memmove(bracket, bracket + 1, strlen(bracket));
		memmove(event->peer, event->peer + 1, strlen(event->peer));
	}
}

/* The status is given as "NAME (number/vendor)". The number needs no help from trace-cmd. */
static void read_completion(const char *name, const char *fields, bool ours, struct event *event)
{
	const char *at = fields;
	long long status;

	if (!seek(&at, "status="))
		return;
	at += strcspn(at, " ");
	if (!take_number(&at, " (", 10, &status))
		return;
	event_set_status(event, status);
	if (!*event->cause) {
		if (event->kind && ours)
			event->kind = EVENT_FLUSH;
		event->may_be_unmount = !ours;
		return;
	}
	event->xid = number_field(fields, "xid=");
	for (size_t i = 0; i < ARRAY_SIZE(completions) && !event->operation; i++)
		if (take(&name, completions[i].name))
			event->operation = completions[i].operation;
}

/* The event that follows says whether the peer's hanging up was a loss. */
static bool may_be_orderly(const struct event *event)
{
	struct rpcrdma_cause cause;

	return cause_find(event->cause, &cause) &&
	       (cause.reason == RPCRDMA_CAUSE_NONE || cause.reason == RPCRDMA_CAUSE_CLOSED ||
		cause.reason == RPCRDMA_CAUSE_DISCONNECTED || cause.reason == RPCRDMA_CAUSE_FLUSHED ||
		cause.reason == RPCRDMA_CAUSE_SERVICE_CLOSED || rpcrdma_cause_is_move(&cause));
}

static void read_our_disconnect(const char *fields, struct event *event)
{
	const char *at = fields;

	if (!seek(&at, "cause=") || !take_cause(&at, event))
		return;
	peer_field(fields, "peer=", event);
	if (strstr(fields, " event=closed ")) {
		event_set(event, EVENT_CLOSED, "closed");
		return;
	}
	if (strstr(fields, " event=failed "))
		event_set_cannot_connect(event);
	else
		event_set(event, EVENT_LOST, "connection ended");
	event->xid = number_field(fields, "xid=");
	event->error = number_field(fields, "error=");
	if (seek(&at, "operation="))
		take_operation(&at, event);
}

static void read_state(const char *at, struct event *event)
{
	const char *next = strstr(at, " -> ");

	if (!next || !(take(&next, " -> FENCING ") || take(&next, " -> CLOSING ")))
		return;
	if (seek(&next, "cause=") && take_cause(&next, event) && !may_be_orderly(event))
		event_set(event, EVENT_FAULT, "shutting the connection");
}

static void read_connect(const char *fields, struct event *event)
{
	peer_field(fields, "peer=", event);
	event->qp = number_field(fields, "qp=");
	event->error = number_field(fields, "rc=");
	if (event->error)
		event_set_cannot_connect(event);
	else
		event_set(event, EVENT_CONNECTED, "connected");
}

/* Only the changes of state name a connection's transport, which stays when the rail changes. */
static void follow_transport(struct context *context, const char *fields, struct event *event)
{
	u32 conn = number_field(fields, "conn=");
	typeof(*context->transports) *known =
		&context->transports[conn % ARRAY_SIZE(context->transports)];
	const char *at = fields;

	if (seek(&at, "xprt=")) {
		known->conn = conn;
		known->xprt = number_field(fields, "xprt=") + 1ULL;
	}
	if (conn && known->conn == conn)
		event->xprt = known->xprt;
}

void read_transport_event(const struct message *message, struct event *event)
{
	const char *name = message->text, *fields = name + strcspn(name, ": "), *first;
	bool ours;

	if (!take(&fields, ": "))
		return;
	first = fields;
	ours = take(&first, "conn=");
	if (ours && message->side == SIDE_CLIENT)
		follow_transport(message->context, fields, event);
	if (take(&name, "wc_")) {
		read_completion(name, fields, ours, event);
	} else if (take(&name, "connect:") || (ours && take(&name, "accept:"))) {
		read_connect(fields, event);
	} else if (take(&name, "disconnect:")) {
		if (ours) {
			read_our_disconnect(fields, event);
			return;
		}
		peer_field(fields, "peer=", event);
		event_set(event, EVENT_LOST, "disconnected");
		event->may_be_unmount = true;
	} else if (ours && take(&name, "state:")) {
		read_state(fields, event);
	} else if (ours && take(&name, "refuse:")) {
		event->xid = number_field(fields, "xid=");
		if (seek(&fields, "error=") && take_cause(&fields, event))
			event_set(event, EVENT_FAULT, "a call was refused");
	}
}

void read_accept_event(const struct message *message, struct event *event)
{
	const char *at = message->text;

	if (!seek(&at, "protocol=") || !take(&at, "rdma"))
		return;
	peer_field(message->text, "client=", event);
	event_set(event, EVENT_CONNECTED, "nfsd took a connection");
}

/* Such as "cm.id=5 src=... dst=... tos=0 REJECTED (8/8)". */
void read_cm_event(const struct message *message, struct event *event)
{
	const char *at = message->text;
	long long number, status;
	u32 type;

	if (!seek(&at, "tos=") || !take_number(&at, "", 10, &number))
		return;
	if (take(&at, " REJECTED"))
		type = RPCRDMA_CM_REJECTED;
	else if (take(&at, " UNREACHABLE"))
		type = RPCRDMA_CM_UNREACHABLE;
	else if (take(&at, " ADDR_ERROR"))
		type = RPCRDMA_CM_ADDR_ERROR;
	else if (take(&at, " ROUTE_ERROR"))
		type = RPCRDMA_CM_ROUTE_ERROR;
	else if (take(&at, " DEVICE_REMOVAL"))
		type = RPCRDMA_CM_DEVICE_REMOVAL;
	else
		return;
	if (!take_number(&at, " (", 10, &number) || !take_number(&at, "/", 10, &status))
		return;
	/* Our pings go to port 0, and are meant to be rejected. */
	if (strstr(message->text, ":0 tos="))
		return;
	if (type != RPCRDMA_CM_DEVICE_REMOVAL)
		event->side = SIDE_CLIENT;
	peer_field(message->text, "dst=", event);
	event_set(event, EVENT_FAULT, "the connection manager reports");
	text_copy(event->cause, cause_reason_name(rpcrdma_cm_event_cause(type, status).reason));
}
