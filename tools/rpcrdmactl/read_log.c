// SPDX-License-Identifier: GPL-2.0
/*
 * Our modules' log lines (Documentation/reference.md).
 */
#include "clue.h"

#define XID_DIGITS 8

/* The ", READ call, XID 0x1a2b3c4d" of a line. The procedure may be missing, or all of it. */
static void take_call(const char **at, const char *before, struct clue *clue)
{
	const char *name = *at, *end = *at, *after;
	long long xid;

	if (take(&name, before) && strncmp(name, "XID ", 4))
		end = name + strcspn(name, ",(;");
	after = end;
	if (end - name >= (ptrdiff_t)sizeof(clue->procedure) ||
	    !take_number(&after, ", XID 0x", 16, &xid) ||
	    after - end != sizeof(", XID 0x") - 1 + XID_DIGITS)
		return;
	if (end - name > 5 && !strncmp(end - 5, " call", 5))
		end -= 5;
	if (end > name)
		text_copy_sized(clue->procedure, end - name + 1, name);
	clue->xid = xid;
	*at = after;
}

static void read_cause(const char *at, struct clue *clue)
{
	const char *error;
	long long number;

	take_cause(&at, clue);
	if (take(&at, " on "))
		take_operation(&at, clue);
	take_call(&at, ", ", clue);
	if (!take(&at, " ("))
		return;
	error = memmem(at, strcspn(at, ")"), ", error ", strlen(", error "));
	if (error && take_number(&error, ", error ", 10, &number) && take(&error, ")"))
		clue->error = number;
}

static void read_outage(const char *at, struct clue *clue)
{
	long long seconds, ms;

	clue_set(clue, CLUE_CONNECTED, "connected");
	if (take_number(&at, "", 10, &seconds) && take_number(&at, ".", 10, &ms) &&
	    take(&at, " s"))
		clue->outage_ms = (u32)seconds * INT64_C(1000) + (u16)ms;
}

static void read_summary(const char *at, long long events, struct clue *clue)
{
	long long seconds, losses;

	take(&at, "s");
	if (!take_number(&at, " in ", 10, &seconds) ||
	    !take_number(&at, " s, of them ", 10, &losses) || !take(&at, " lost connection"))
		return;
	take(&at, "s");
	clue->events = events;
	clue->losses = losses;
	if (take(&at, "; the last cause was "))
		take_cause(&at, clue);
	clue->recovered = take(&at, "; now connected");
	clue_set(clue, losses ? CLUE_LOST : *clue->cause ? CLUE_FAULT : CLUE_REMARK,
		 "lines left out of the log");
}

static void read_call_line(const char *at, struct clue *clue)
{
	long long number;

	take_call(&at, "", clue);
	if (take_number(&at, ", has broken ", 10, &number)) {
		clue_set(clue, CLUE_FAULT, "one call keeps breaking connections");
		clue->next_step = "Run 'rpcrdmactl history' on both sides for the cause, and 'rpcrdmactl doctor SERVER' to rule out an MTU mismatch.";
	} else if (take(&at, ", failed: the server answered ")) {
		clue_set(clue, CLUE_FAULT, "a call failed");
		take_cause(&at, clue);
	} else if (take_number(&at, ", cannot be mapped for the device (error ", 10, &number)) {
		clue_set(clue, CLUE_FAULT, "a call is held back");
		text_copy(clue->cause, cause_reason_name(RPCRDMA_CAUSE_MAPPING_FAILED));
		clue->error = number;
	}
}

static void read_rail(const char *at, struct clue *clue)
{
	char server[sizeof(clue->peer)];

	if (!take(&at, " of ") || !take_word(&at, server, sizeof(server)))
		return;
	if (take(&at, " is down: ")) {
		clue_set(clue, CLUE_FAULT, "a rail is down");
		read_cause(at, clue);
	} else if (take(&at, " is up again")) {
		clue_set(clue, CLUE_REMARK, "a rail is up again");
	}
}

static void read_event(const char *at, struct clue *clue)
{
	long long number;

	if (take(&at, "connection lost: ")) {
		clue_set(clue, CLUE_LOST, "connection lost");
		read_cause(at, clue);
	} else if (take(&at, "cannot connect: ")) {
		clue_set_cannot_connect(clue);
		read_cause(at, clue);
	} else if (take(&at, "cannot accept: ")) {
		clue_set(clue, CLUE_FAULT, "cannot accept");
		read_cause(at, clue);
	} else if (take(&at, "connected after an outage of ")) {
		read_outage(at, clue);
	} else if (take(&at, "not listening until")) {
		clue_set(clue, CLUE_FAULT, "stopped listening: no RDMA device has this address");
		clue->next_step = "Restore the server's RDMA device or its address. It then listens again by itself.";
	} else if (take(&at, "listening again")) {
		clue_set(clue, CLUE_REMARK, "listening again");
	} else if (take(&at, "served as insecure")) {
		clue_set(clue, CLUE_FAULT, "served as insecure");
		clue->next_step = "Run 'rpcrdmactl doctor' on the server. If a secure export refuses this client, it gives the remedies.";
	} else if (take(&at, "cannot keep a reply")) {
		clue_set(clue, CLUE_FAULT, "cannot keep a reply for a resent call");
		clue->next_step = "The server's log says why. Check its free memory, and svcrdma's reply_cache_mib.";
	} else if (take(&at, "the connection waits for a rail")) {
		clue_set(clue, CLUE_FAULT, "unanswered calls wait for their rail");
		text_copy(clue->cause, cause_reason_name(RPCRDMA_CAUSE_CALLS_BOUND));
	} else if (take(&at, "moved from ")) {
		/* That ends the outage of the peer that was left. */
		clue_set(clue, CLUE_CONNECTED, "left for another rail");
		take_word(&at, clue->peer, sizeof(clue->peer));
	} else if (take_number(&at, "rail ", 10, &number)) {
		read_rail(at, clue);
	} else if (take_number(&at, "", 10, &number) && take(&at, " more event")) {
		read_summary(at, number, clue);
	} else {
		read_call_line(at, clue);
	}
}

void read_log_line(const struct message *message, struct clue *clue)
{
	const char *at = message->text;
	char device[64];
	long long qp;

	if (take(&at, "the in-tree rpcrdma module is loaded")) {
		clue_set(clue, CLUE_FAULT, "not loaded, because the in-tree rpcrdma module is");
		clue->next_step = "Unmount NFS/RDMA filesystems, stop nfsd, run 'rmmod rpcrdma', and load the module again.";
		return;
	}
	if (!take(&at, "other peers"))
		take_word(&at, clue->peer, sizeof(clue->peer));
	if (take(&at, " via "))
		take_word(&at, device, sizeof(device));
	if (take_number(&at, ", QP ", 10, &qp))
		clue->qp = qp;
	if (take(&at, ": "))
		read_event(at, clue);
	if (!clue->kind) {
		*clue = (struct clue){ .side = message->side };
		read_old_line(message, clue);
	}
}
