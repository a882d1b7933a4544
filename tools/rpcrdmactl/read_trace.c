// SPDX-License-Identifier: GPL-2.0
/*
 * Trace events: ours, which begin with conn=, the in-tree module's of the same
 * names, and the connection manager's.
 */
#include <errno.h>

#include "clue.h"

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

static void peer_field(const char *at, const char *key, struct clue *clue)
{
	char *bracket;

	if (!seek(&at, key))
		return;
	take_word(&at, clue->peer, sizeof(clue->peer));
	/* The in-tree module brackets IPv4 addresses too. */
	bracket = strchr(clue->peer, ']');
	if (*clue->peer == '[' && bracket && !memchr(clue->peer, ':', bracket - clue->peer)) {
		memmove(bracket, bracket + 1, strlen(bracket));
		memmove(clue->peer, clue->peer + 1, strlen(clue->peer));
	}
}

/* The status is given as "NAME (number/vendor)". The number needs no help from trace-cmd. */
static void read_completion(const char *name, const char *fields, bool ours, struct clue *clue)
{
	const char *at = fields;
	long long status;

	if (!seek(&at, "status="))
		return;
	at += strcspn(at, " ");
	if (!take_number(&at, " (", 10, &status))
		return;
	clue_set_status(clue, status);
	if (!*clue->cause) {
		if (clue->kind && ours)
			clue->kind = CLUE_FLUSH;
		return;
	}
	clue->xid = number_field(fields, "xid=");
	for (size_t i = 0; i < ARRAY_SIZE(completions) && !clue->operation; i++)
		if (take(&name, completions[i].name))
			clue->operation = completions[i].operation;
}

/* The event that follows says whether the peer's hanging up was a loss. */
static bool may_be_orderly(const struct clue *clue)
{
	struct rpcrdma_cause cause;

	return cause_find(clue->cause, &cause) &&
	       (cause.reason == RPCRDMA_CAUSE_NONE || cause.reason == RPCRDMA_CAUSE_CLOSED ||
		cause.reason == RPCRDMA_CAUSE_DISCONNECTED || cause.reason == RPCRDMA_CAUSE_FLUSHED ||
		cause.reason == RPCRDMA_CAUSE_SERVICE_CLOSED || rpcrdma_cause_is_move(&cause));
}

static void read_our_disconnect(const char *fields, struct clue *clue)
{
	const char *at = fields;

	if (!seek(&at, "cause=") || !take_cause(&at, clue))
		return;
	peer_field(fields, "peer=", clue);
	if (strstr(fields, " event=closed ")) {
		clue_set(clue, CLUE_CLOSED, "closed");
		return;
	}
	if (strstr(fields, " event=failed "))
		clue_set_cannot_connect(clue);
	else
		clue_set(clue, CLUE_LOST, "connection ended");
	clue->xid = number_field(fields, "xid=");
	clue->error = number_field(fields, "error=");
	if (seek(&at, "operation="))
		take_operation(&at, clue);
}

static void read_state(const char *at, struct clue *clue)
{
	const char *next = strstr(at, " -> ");

	if (!next || !(take(&next, " -> FENCING ") || take(&next, " -> CLOSING ")))
		return;
	if (seek(&next, "cause=") && take_cause(&next, clue) && !may_be_orderly(clue))
		clue_set(clue, CLUE_FAULT, "shutting the connection");
}

static void read_connect(const char *fields, struct clue *clue)
{
	peer_field(fields, "peer=", clue);
	clue->qp = number_field(fields, "qp=");
	clue->error = number_field(fields, "rc=");
	if (clue->error)
		clue_set_cannot_connect(clue);
	else
		clue_set(clue, CLUE_CONNECTED, "connected");
}

void read_transport_event(const struct message *message, struct clue *clue)
{
	const char *name = message->text, *fields = name + strcspn(name, ": "), *first;
	bool ours;

	if (!take(&fields, ": "))
		return;
	first = fields;
	ours = take(&first, "conn=");
	if (take(&name, "wc_")) {
		read_completion(name, fields, ours, clue);
	} else if (take(&name, "connect:") || (ours && take(&name, "accept:"))) {
		read_connect(fields, clue);
	} else if (take(&name, "disconnect:")) {
		if (ours) {
			read_our_disconnect(fields, clue);
			return;
		}
		peer_field(fields, "peer=", clue);
		clue_set(clue, CLUE_LOST, "disconnected");
	} else if (ours && take(&name, "state:")) {
		read_state(fields, clue);
	} else if (ours && take(&name, "refuse:")) {
		clue->xid = number_field(fields, "xid=");
		if (seek(&fields, "error=") && take_cause(&fields, clue))
			clue_set(clue, CLUE_FAULT, "a call was refused");
	}
}

void read_accept_event(const struct message *message, struct clue *clue)
{
	const char *at = message->text;

	if (!seek(&at, "protocol=") || !take(&at, "rdma"))
		return;
	peer_field(message->text, "client=", clue);
	clue_set(clue, CLUE_CONNECTED, "nfsd took a connection");
}

/* Such as "cm.id=5 src=... dst=... tos=0 REJECTED (8/8)". */
void read_cm_event(const struct message *message, struct clue *clue)
{
	const char *at = message->text;
	long long number, status;
	enum rpcrdma_reason reason;

	if (!seek(&at, "tos=") || !take_number(&at, "", 10, &number))
		return;
	if (take(&at, " REJECTED"))
		reason = RPCRDMA_CAUSE_REJECTED;
	else if (take(&at, " UNREACHABLE"))
		reason = RPCRDMA_CAUSE_NO_ANSWER;
	else if (take(&at, " ADDR_ERROR") || take(&at, " ROUTE_ERROR"))
		reason = RPCRDMA_CAUSE_NO_ROUTE;
	else if (take(&at, " DEVICE_REMOVAL"))
		reason = RPCRDMA_CAUSE_DEVICE_REMOVED;
	else
		return;
	if (!take_number(&at, " (", 10, &number) || !take_number(&at, "/", 10, &status))
		return;
	/* Our pings go to port 0, and are meant to be rejected. */
	if (strstr(message->text, ":0 tos="))
		return;
	if (reason == RPCRDMA_CAUSE_REJECTED && status == REJECT_STALE_CONN)
		reason = RPCRDMA_CAUSE_STALE_CONNECTION;
	if (reason == RPCRDMA_CAUSE_REJECTED &&
	    (status == REJECT_INVALID_SERVICE_ID || status == -ECONNREFUSED))
		reason = RPCRDMA_CAUSE_NO_LISTENER;
	if (reason == RPCRDMA_CAUSE_NO_ROUTE && status == -ENODEV)
		reason = RPCRDMA_CAUSE_NO_DEVICE;
	if (reason != RPCRDMA_CAUSE_DEVICE_REMOVED)
		clue->side = SIDE_CLIENT;
	peer_field(message->text, "dst=", clue);
	clue_set(clue, CLUE_FAULT, "the connection manager reports");
	text_copy(clue->cause, cause_reason_name(reason));
}
