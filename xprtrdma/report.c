// SPDX-License-Identifier: GPL-2.0
/*
 * What happens to a link, as it goes into the history, the log and the trace.
 */
#include <rpcrdma/history.h>
#include <rpcrdma/log.h>

#include "call.h"
#include "report.h"
#include "status.h"
#include "trace.h"

/* A server that closes a connection after so long a silence has found it idle. */
#define IDLE_MS 60000
/* A link that nobody asks to connect for so long has no call waiting. */
#define UNWANTED_MS 1000

int xprtrdma_report_start(void)
{
	rpcrdma_log_open();
	return rpcrdma_history_open(&xprtrdma_status_operations, &xprtrdma_links);
}

void xprtrdma_report_stop(void)
{
	rpcrdma_history_close();
	rpcrdma_log_close();
}

static void xprtrdma_report_end_outage(struct xprtrdma_link *link)
{
	link->logged_bound_calls = false;
	memset(link->logged_failures, 0, sizeof(link->logged_failures));
	spin_lock(&link->lock);
	link->outage_since = 0;
	spin_unlock(&link->lock);
}

void xprtrdma_report_step(struct xprtrdma_link *link, enum xprtrdma_event event,
			  enum xprtrdma_state next)
{
	struct rpcrdma_cause cause = {};

	if (link->state == XPRTRDMA_IDLE && xprtrdma_now() >= link->state_since + UNWANTED_MS)
		xprtrdma_report_end_outage(link);
	if (link->conn) {
		cause = xprtrdma_conn_cause(link->conn);
		if (link->state != XPRTRDMA_FENCING)
			link->conn->last_state = link->state;
	}
	trace_xprtrdma_state(link, event, next, &cause);
}

static struct rpcrdma_event xprtrdma_report_event(const struct xprtrdma_conn *conn,
						  enum rpcrdma_event_kind kind)
{
	return (struct rpcrdma_event){ kind, conn->identity, xprtrdma_fsm[conn->last_state].name };
}

static void xprtrdma_report_move(struct xprtrdma_conn *conn)
{
	struct rpcrdma_event event = { RPCRDMA_EVENT_MOVED, conn->identity };
	struct rpcrdma_identity before = conn->link->last_open;

	conn->link->last_open = conn->identity;
	if (!before.conn || before.rail == event.identity.rail)
		return;
	event.previous = before.peer;
	rpcrdma_history_add(&event);
	rpcrdma_log(&event, "moved from %pISpc to rail %u of %pISc", &event.previous,
		    event.identity.rail, &event.identity.server);
}

/* With no cause, the rail has healed. */
void xprtrdma_report_rail(const struct xprtrdma_route *route, const struct rpcrdma_cause *cause)
{
	struct rpcrdma_event event = {
		cause->reason ? RPCRDMA_EVENT_RAIL_DOWN : RPCRDMA_EVENT_RAIL_UP,
		xprtrdma_identity_of(RPCRDMA_NO_XPRT, 0, route), .cause = *cause,
	};
	char text[RPCRDMA_CAUSE_TEXT_SIZE];

	rpcrdma_history_add(&event);
	rpcrdma_log(&event, "rail %u of %pISc is %s%s", route->rail, &route->server,
		    cause->reason ? "down: " : "up again",
		    cause->reason ? rpcrdma_cause_text(cause, "", text) : "");
}

/* Of a rail check, only what it finds out is reported. */
void xprtrdma_report_open(struct xprtrdma_conn *conn)
{
	struct rpcrdma_event event = xprtrdma_report_event(conn, RPCRDMA_EVENT_CONNECTED);
	struct xprtrdma_link *link = conn->link;
	u32 milliseconds;
	u64 seconds;

	if (link->check)
		return;
	trace_xprtrdma_connect(conn);
	xprtrdma_report_move(conn);
	if (link->owes_recovery)
		event.outage_ms = xprtrdma_now() - (link->outage_since ?: conn->started_at);
	rpcrdma_history_add(&event);
	seconds = div_u64_rem(event.outage_ms, MSEC_PER_SEC, &milliseconds);
	if (link->owes_recovery)
		rpcrdma_log(&event, "connected after an outage of %llu.%03u s",
			    seconds, milliseconds);

	link->owes_recovery = false;
	xprtrdma_report_end_outage(link);
}

/* Counts the calls that a task waits for, and names the one in the cause. */
static void xprtrdma_report_add_calls(struct xprtrdma_conn *conn, struct rpcrdma_event *event)
{
	struct xprtrdma_call *call;

	spin_lock(&conn->link->lock);
	list_for_each_entry(call, &conn->pending.entries, entry.node) {
		if (!call->slot)
			continue;
		event->calls++;
		if (call->entry.xid == event->cause.xid)
			strscpy(event->procedure, call->slot->procedure, sizeof(event->procedure));
	}
	spin_unlock(&conn->link->lock);
}

static bool xprtrdma_report_is_orderly(const struct xprtrdma_conn *conn,
				       const struct rpcrdma_event *event)
{
	if (event->calls)
		return false;
	return event->cause.reason == RPCRDMA_CAUSE_CLOSED || rpcrdma_cause_is_move(&event->cause) ||
	       (conn->was_open && rpcrdma_cause_is_hangup(&event->cause, conn->cm_id) &&
		xprtrdma_now() >= conn->quiet_since + IDLE_MS);
}

/* An outage is the time for which calls wait. An idle link reconnects only for its next one. */
static void xprtrdma_report_note_failure(struct xprtrdma_conn *conn,
					 const struct rpcrdma_event *event)
{
	struct xprtrdma_link *link = conn->link;

	link->owes_recovery = true;
	spin_lock(&link->lock);
	link->last_cause = event->cause;
	if (!conn->was_open)
		link->outage_since = link->outage_since ?: conn->started_at;
	else if (event->calls)
		link->outage_since = conn->waiting_since;
	spin_unlock(&link->lock);
}

/* An outage's attempts log each of their causes once for each rail. */
static void xprtrdma_report_log_attempt(struct xprtrdma_link *link,
					const struct rpcrdma_event *event)
{
	u32 cause = event->identity.rail * RPCRDMA_CAUSE_INDEXES + rpcrdma_cause_index(&event->cause);
	char text[RPCRDMA_CAUSE_TEXT_SIZE];

	if (!test_bit(cause, link->logged_failures) &&
	    rpcrdma_log(event, "cannot connect: %s",
			rpcrdma_cause_text(&event->cause, event->procedure, text)))
		__set_bit(cause, link->logged_failures);
}

/* Once in an outage, unless the server itself has refused the attempt. */
static void xprtrdma_report_log_bound_calls(struct xprtrdma_link *link,
					    const struct rpcrdma_event *event)
{
	u32 calls = READ_ONCE(link->bound_calls);

	if (!calls || link->logged_bound_calls || event->cause.reason == RPCRDMA_CAUSE_NO_LISTENER ||
	    event->cause.reason == RPCRDMA_CAUSE_REJECTED)
		return;
	link->logged_bound_calls =
		rpcrdma_log(event,
			    "the connection waits for a rail from %pISc: from another address this server could run %u unanswered call%s twice, or undo later writes; see unsafe-resend in rpcrdmactl(8)",
			    &link->bound_to, calls, calls == 1 ? "" : "s");
}

/* There was no memory even for the connection's own state. */
void xprtrdma_report_no_attempt(struct xprtrdma_link *link)
{
	struct rpcrdma_event event = {
		RPCRDMA_EVENT_FAILED, rpcrdma_identity_of(link->xprt.id, 0, &link->xprt.addr),
		xprtrdma_fsm[link->state].name, RPCRDMA_CAUSE(NO_MEMORY),
	};

	if (link->check)
		return;
	link->owes_recovery = true;
	rpcrdma_history_add(&event);
	xprtrdma_report_log_attempt(link, &event);
}

/* After the fence, when the cause is final. */
void xprtrdma_report_end(struct xprtrdma_conn *conn)
{
	struct rpcrdma_event event = xprtrdma_report_event(conn, RPCRDMA_EVENT_CLOSED);
	char text[RPCRDMA_CAUSE_TEXT_SIZE];

	if (conn->link->check)
		return;
	event.cause = xprtrdma_conn_cause(conn);
	xprtrdma_report_add_calls(conn, &event);
	if (!xprtrdma_report_is_orderly(conn, &event)) {
		event.kind = conn->was_open ? RPCRDMA_EVENT_LOST : RPCRDMA_EVENT_FAILED;
		xprtrdma_report_note_failure(conn, &event);
	}
	trace_xprtrdma_disconnect(&event);
	rpcrdma_history_add(&event);

	if (event.kind == RPCRDMA_EVENT_LOST)
		rpcrdma_log(&event, "connection lost: %s; %u call%s will be resent",
			    rpcrdma_cause_text(&event.cause, event.procedure, text), event.calls,
			    event.calls == 1 ? "" : "s");
	if (event.kind == RPCRDMA_EVENT_FAILED) {
		xprtrdma_report_log_attempt(conn->link, &event);
		xprtrdma_report_log_bound_calls(conn->link, &event);
	}
}

/* For an open connection, whose identity no longer changes. */
static __printf(4, 5) void xprtrdma_report_call(const struct xprtrdma_conn *conn,
						const struct rpc_rqst *rqst,
						struct rpcrdma_event *event, const char *format, ...)
{
	struct va_format message = { .fmt = format };
	va_list arguments;

	event->identity = conn->identity;
	event->cause.xid = be32_to_cpu(rqst->rq_xid);
	strscpy(event->procedure, xprtrdma_slot_of(rqst)->procedure, sizeof(event->procedure));
	rpcrdma_history_add(event);

	va_start(arguments, format);
	message.va = &arguments;
	rpcrdma_log(event, "%s call, XID 0x%08x, %pV", event->procedure,
		    event->cause.xid, &message);
	va_end(arguments);
}

/* The history hears of each retry, so that a reader can tell whether the trouble goes on. */
void xprtrdma_report_poison(struct xprtrdma_conn *conn, const struct rpc_rqst *rqst)
{
	const struct xprtrdma_record *record = &xprtrdma_slot_of(rqst)->record;
	struct rpcrdma_event event = { RPCRDMA_EVENT_POISON, .strikes = record->strikes };

	if (record->solo_failures > 1)
		xprtrdma_report_call(conn, rqst, &event,
				     "has broken %u connections; retrying it by itself",
				     event.strikes);
}

void xprtrdma_report_refusal(struct xprtrdma_conn *conn, const struct rpc_rqst *rqst, u32 error)
{
	struct rpcrdma_event event = {
		RPCRDMA_EVENT_REFUSED,
		.cause = error == RPCRDMA_ERR_VERS ? RPCRDMA_CAUSE(ERR_VERS) :
						     RPCRDMA_CAUSE(ERR_CHUNK),
	};

	xprtrdma_report_call(conn, rqst, &event, "failed: the server answered %s",
			     rpcrdma_cause_meaning(&event.cause).name);
}

void xprtrdma_report_unmappable(struct xprtrdma_conn *conn, const struct rpc_rqst *rqst, int error)
{
	struct rpcrdma_event event = {
		RPCRDMA_EVENT_UNMAPPABLE,
		.cause = RPCRDMA_CAUSE(MAPPING_FAILED, .error = error),
	};

	xprtrdma_report_call(conn, rqst, &event,
			     "cannot be mapped for the device (error %d); retrying it", error);
}
