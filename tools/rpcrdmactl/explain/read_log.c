// SPDX-License-Identifier: GPL-2.0
/*
 * Our modules' log lines (Documentation/reference.md).
 */
#include "readers.h"

#define XID_DIGITS 8

/* The ", READ call, XID 0x1a2b3c4d" of a line. The procedure may be missing, or all of it. */
static void take_call(const char **at, const char *before, struct event *event)
{
	const char *name = *at, *end = *at, *after;
	long long xid;

	if (take(&name, before) && strncmp(name, "XID ", 4))
		end = name + strcspn(name, ",(;");
	after = end;
	if (end - name >= (ptrdiff_t)sizeof(event->procedure) ||
	    !take_number(&after, ", XID 0x", 16, &xid) ||
	    after - end != sizeof(", XID 0x") - 1 + XID_DIGITS)
		return;
	if (end - name > 5 && !strncmp(end - 5, " call", 5))
		end -= 5;
	if (end > name)
		text_copy_sized(event->procedure, end - name + 1, name);
	event->xid = xid;
	*at = after;
}

static void read_cause(const char *at, struct event *event)
{
	const char *error;
	long long number;

	take_cause(&at, event);
	if (take(&at, " on "))
		take_operation(&at, event);
	take_call(&at, ", ", event);
	if (!take(&at, " ("))
		return;
	error = memmem(at, strcspn(at, ")"), ", error ", strlen(", error "));
	if (error && take_number(&error, ", error ", 10, &number) && take(&error, ")"))
		event->error = number;
}

static void read_outage(const char *at, struct event *event)
{
	long long seconds, ms;

	event_set(event, EVENT_CONNECTED, "connected");
	if (take_number(&at, "", 10, &seconds) && take_number(&at, ".", 10, &ms) &&
	    take(&at, " s"))
		event->outage_ms = (u32)seconds * INT64_C(1000) + (u16)ms;
}

static void read_summary(const char *at, long long events, struct event *event)
{
	long long seconds, losses;

	take(&at, "s");
	if (!take_number(&at, " in ", 10, &seconds) ||
	    !take_number(&at, " s, of them ", 10, &losses) || !take(&at, " lost connection"))
		return;
	take(&at, "s");
	event->events = events;
	event->losses = losses;
	if (take(&at, "; the last cause was "))
		take_cause(&at, event);
	event->recovered = take(&at, "; now connected");
	event_set(event, losses ? EVENT_LOST : *event->cause ? EVENT_FAULT : EVENT_REMARK,
		  "lines left out of the log");
}

static void read_call_line(const char *at, struct event *event)
{
	long long number;

	take_call(&at, "", event);
	if (take_number(&at, ", has broken ", 10, &number)) {
		event_set(event, EVENT_FAULT, "one call keeps breaking connections");
		event->next_step = "Run 'rpcrdmactl history' on both sides for the cause, and 'rpcrdmactl doctor SERVER' to rule out an MTU mismatch.";
	} else if (take(&at, ", failed: the server answered ") || take(&at, ", failed: ")) {
		event_set(event, EVENT_FAULT, "a call failed");
		take_cause(&at, event);
	} else if (take_number(&at, ", cannot be mapped for the device (error ", 10, &number)) {
		event_set(event, EVENT_FAULT, "a call is held back");
		text_copy(event->cause, cause_reason_name(RPCRDMA_CAUSE_MAPPING_FAILED));
		event->error = number;
	}
}

static void read_rail(const char *at, struct event *event)
{
	if (!take(&at, " of ") || !take_word(&at, event->server, sizeof(event->server)))
		return;
	if (take(&at, " is down: ")) {
		event_set(event, EVENT_FAULT, "a rail is down");
		read_cause(at, event);
	} else if (take(&at, " is avoided: ")) {
		event_set(event, EVENT_FAULT, "a rail is avoided");
		read_cause(at, event);
	} else if (take(&at, " is up again")) {
		event_set(event, EVENT_REMARK, "a rail is up again");
	}
}

static void read_event(const char *at, struct event *event)
{
	long long number;

	if (take(&at, "connection lost: ")) {
		event_set(event, EVENT_LOST, "connection lost");
		read_cause(at, event);
	} else if (take(&at, "cannot connect: ")) {
		event_set_cannot_connect(event);
		read_cause(at, event);
	} else if (take(&at, "cannot accept: ")) {
		event_set(event, EVENT_FAULT, "cannot accept");
		read_cause(at, event);
	} else if (take(&at, "connected after an outage of ")) {
		read_outage(at, event);
	} else if (take(&at, "not listening until")) {
		event_set(event, EVENT_FAULT, "stopped listening: no RDMA device has this address");
		event->next_step = "Restore the server's RDMA device or its address. It then listens again by itself.";
	} else if (take(&at, "listening again")) {
		event_set(event, EVENT_REMARK, "listening again");
	} else if (take(&at, "served as insecure")) {
		event_set(event, EVENT_FAULT, "served as insecure");
		event->next_step = "Run 'rpcrdmactl doctor' on the server. If a secure export refuses this client, it gives the remedies.";
	} else if (take(&at, "cannot keep a reply")) {
		event_set(event, EVENT_FAULT, "cannot keep a reply for a resent call");
		event->next_step = "The server's log says why. Check its free memory, and svcrdma's reply_cache_mib.";
	} else if (take(&at, "running over TCP")) {
		event_set(event, EVENT_FAULT, "running over TCP in place of RDMA");
		event->next_step = "Run 'rpcrdmactl doctor' on the client. The mount returns by itself once an RDMA rail has healed.";
	} else if (take(&at, "calls wait for a rail") || take(&at, "calls wait for RDMA")) {
		event_set(event, EVENT_FAULT, "unanswered calls wait for their rail");
		text_copy(event->cause, cause_reason_name(RPCRDMA_CAUSE_CALLS_BOUND));
	} else if (take(&at, "moved from ")) {
		/* That ends the outage of the peer that was left. */
		event_set(event, EVENT_CONNECTED, "left for another rail");
		text_copy(event->detail, event->peer);
		take_word(&at, event->peer, sizeof(event->peer));
	} else if (take_number(&at, "rail ", 10, &number)) {
		read_rail(at, event);
	} else if (take_number(&at, "", 10, &number) && take(&at, " more event")) {
		read_summary(at, number, event);
	} else {
		read_call_line(at, event);
	}
}

void read_log_line(const struct message *message, struct event *event)
{
	const char *at = message->text;
	char device[64];
	long long qp;

	if (take(&at, "the in-tree rpcrdma module is loaded")) {
		event_set(event, EVENT_FAULT, "not loaded, because the in-tree rpcrdma module is");
		event->next_step = "Unmount NFS/RDMA filesystems, stop nfsd, run 'rmmod rpcrdma', and load the module again. If nfsd has NFS/RDMA clients, reboot instead.";
		return;
	}
	if (read_load_failure(message, event))
		return;
	if (!take(&at, "other peers"))
		take_word(&at, event->peer, sizeof(event->peer));
	if (take(&at, " via ") && take_word(&at, device, sizeof(device)))
		event->via_rdma_name = devices_is_rdma_name(device);
	if (take_number(&at, ", QP ", 10, &qp))
		event->qp = qp;
	if (take(&at, ": "))
		read_event(at, event);
	if (!event->kind) {
		*event = (struct event){ .side = message->side };
		read_old_line(message, event);
	}
}
