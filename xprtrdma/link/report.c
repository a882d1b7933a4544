// SPDX-License-Identifier: GPL-2.0
/*
 * What happens to a link, as it goes into the history, the log and the trace. Each
 * of its two roles has an outage of its own, since calls can wait for either.
 */
#include <rpcrdma/history.h>
#include <rpcrdma/log.h>

#include "base/trace.h"
#include "report.h"
#include "slot.h"

/* A server that closes a connection after so long a silence has found it idle. */
#define IDLE_MS 60000
/* A path that nobody asks to connect for so long has no call waiting. */
#define UNWANTED_MS 1000

static struct xprtrdma_outage *xprtrdma_report_outage(struct xprtrdma_link *link,
						      const struct xprtrdma_path *path)
{
	lockdep_assert_held(&link->roles_mutex);
	return path == link->active ? &link->outage : &link->spare_outage;
}

static void xprtrdma_report_end_outage(struct xprtrdma_link *link, struct xprtrdma_outage *outage,
				       bool owes_recovery)
{
	spin_lock(&link->lock);
	*outage = (struct xprtrdma_outage){ .owes_recovery = owes_recovery };
	spin_unlock(&link->lock);
}

void xprtrdma_report_idle(struct xprtrdma_link *link, struct xprtrdma_path *path)
{
	xprtrdma_report_outage(link, path)->idle_since = xprtrdma_now();
}

void xprtrdma_report_attempt(struct xprtrdma_link *link, struct xprtrdma_path *path)
{
	struct xprtrdma_outage *outage = xprtrdma_report_outage(link, path);

	if (outage->idle_since && xprtrdma_now() >= outage->idle_since + UNWANTED_MS)
		xprtrdma_report_end_outage(link, outage, outage->owes_recovery);
	outage->idle_since = 0;
}

/* The outage goes on for the calls that stay with the former active path. */
void xprtrdma_report_swap(struct xprtrdma_link *link)
{
	lockdep_assert_held(&link->roles_mutex);
	link->spare_outage = link->outage;
}

void xprtrdma_report_forget_spare(struct xprtrdma_link *link)
{
	lockdep_assert_held(&link->roles_mutex);
	link->spare_outage = (struct xprtrdma_outage){};
}

static void xprtrdma_report_move(struct xprtrdma_link *link, struct rpcrdma_identity identity)
{
	struct rpcrdma_event event = { RPCRDMA_EVENT_MOVED, identity };
	struct rpcrdma_identity before = link->last_open;

	link->last_open = identity;
	if (!before.conn || before.rail == identity.rail)
		return;
	event.previous = before.peer;
	rpcrdma_history_add(&event);
	rpcrdma_log(&event, "moved from %pISpc to rail %u of %pISc", &event.previous, identity.rail,
		    &event.identity.server);
}

void xprtrdma_report_connected(struct xprtrdma_link *link, struct xprtrdma_path *path)
{
	struct xprtrdma_outage *outage = xprtrdma_report_outage(link, path);
	struct rpcrdma_event event = {
		RPCRDMA_EVENT_CONNECTED, xprtrdma_conn_identity(path->conn),
		xprtrdma_fsm[XPRTRDMA_GREETING].name,
	};
	u32 milliseconds;
	u64 seconds;

	link->is_reported[path - link->paths] = true;
	trace_xprtrdma_connect(&event.identity);
	if (outage->owes_recovery)
		event.outage_ms = outage->since ? xprtrdma_now() - outage->since :
						  path->backoff.connect_time;
	rpcrdma_history_add(&event);
	seconds = div_u64_rem(event.outage_ms, MSEC_PER_SEC, &milliseconds);
	if (outage->owes_recovery)
		rpcrdma_log(&event, "connected after an outage of %llu.%03u s", seconds,
			    milliseconds);
	xprtrdma_report_end_outage(link, outage, false);
}

/* At each watch. A line that the log's limit has left out is written in its next period. */
void xprtrdma_report_tcp(struct xprtrdma_link *link)
{
	struct rpcrdma_event event = { RPCRDMA_EVENT_ON_TCP, link->last_open };
	u32 calls = READ_ONCE(link->rdma_calls);
	u64 now = xprtrdma_now();

	lockdep_assert_held(&link->roles_mutex);
	if (!event.identity.is_tcp || now < link->tcp_log_due)
		return;
	if (!link->logged_tcp)
		link->logged_tcp = rpcrdma_log(&event,
					       "running over TCP in place of RDMA, on rail %u of %pISc",
					       event.identity.rail, &event.identity.server);
	event.kind = RPCRDMA_EVENT_CALLS_WAIT;
	if (calls && !link->logged_rdma_calls)
		link->logged_rdma_calls =
			rpcrdma_log(&event,
				    "calls wait for RDMA: %u of them carry a GPU's data, or over TCP could run twice or undo later writes; see unsafe-resend in rpcrdmactl(8)",
				    calls);
	if (!link->logged_tcp || (calls && !link->logged_rdma_calls))
		link->tcp_log_due = now + RPCRDMA_LOG_PERIOD_S * MSEC_PER_SEC;
}

/* A connection is reported when it is given calls, so a successor's comes after the move. */
void xprtrdma_report_open(struct xprtrdma_link *link, struct xprtrdma_path *path)
{
	struct rpcrdma_identity identity = xprtrdma_conn_identity(path->conn);

	if (identity.is_tcp && !link->last_open.is_tcp) {
		rpcrdma_history_add(&(struct rpcrdma_event){ RPCRDMA_EVENT_ON_TCP, identity });
		link->logged_tcp = false;
		link->tcp_log_due = 0;
	}
	link->logged_rdma_calls = false;
	xprtrdma_report_move(link, identity);
	xprtrdma_report_tcp(link);
	xprtrdma_report_connected(link, path);
}

/* Counts the calls that a task waits for, and names the one in the cause. */
static void xprtrdma_report_add_calls(struct xprtrdma_link *link, const struct xprtrdma_conn *conn,
				      struct rpcrdma_event *event)
{
	struct xprtrdma_slot *slot;

	spin_lock(&link->lock);
	list_for_each_entry(slot, &link->sent_slots, node) {
		if (slot->conn != conn)
			continue;
		event->calls++;
		if (slot->xid == event->cause.xid)
			strscpy(event->procedure, slot->procedure, sizeof(event->procedure));
	}
	spin_unlock(&link->lock);
}

static bool xprtrdma_report_is_orderly(const struct xprtrdma_path *path,
				       const struct rpcrdma_event *event)
{
	if (event->calls)
		return false;
	return event->cause.reason == RPCRDMA_CAUSE_CLOSED || rpcrdma_cause_is_move(&event->cause) ||
	       (path->was_open && xprtrdma_conn_was_hung_up(path->conn) &&
		xprtrdma_now() >= xprtrdma_conn_traffic(path->conn).quiet_since + IDLE_MS);
}

/* An outage is the time for which calls wait. An idle link reconnects only for its next one. */
static void xprtrdma_report_note_failure(struct xprtrdma_link *link, struct xprtrdma_path *path,
					 const struct rpcrdma_event *event)
{
	struct xprtrdma_outage *outage = xprtrdma_report_outage(link, path);

	outage->owes_recovery = true;
	outage->idle_since = 0;
	spin_lock(&link->lock);
	link->last_cause = event->cause;
	if (!path->was_open)
		outage->since = outage->since ?: path->attempt.started_at;
	else if (event->calls)
		outage->since = xprtrdma_conn_traffic(path->conn).waiting_since;
	spin_unlock(&link->lock);
}

/* An outage's attempts log each of their causes once for each rail. */
static void xprtrdma_report_log_attempt(struct xprtrdma_outage *outage,
					const struct rpcrdma_event *event)
{
	u32 cause = event->identity.rail * RPCRDMA_CAUSE_INDEXES + rpcrdma_cause_index(&event->cause);
	char text[RPCRDMA_CAUSE_TEXT_SIZE];

	if (!test_bit(cause, outage->logged_failures) &&
	    rpcrdma_log(event, "cannot connect: %s",
			rpcrdma_cause_text(&event->cause, event->procedure, text)))
		__set_bit(cause, outage->logged_failures);
}

/* Once in an outage, unless the server itself has refused the attempt. */
static void xprtrdma_report_log_bound_calls(struct xprtrdma_outage *outage,
					    const struct xprtrdma_binding *bound,
					    const struct rpcrdma_event *event)
{
	struct rpcrdma_event waiting = { RPCRDMA_EVENT_CALLS_WAIT, event->identity };
	u32 calls = READ_ONCE(bound->calls);

	if (!calls || outage->logged_bound_calls || event->cause.reason == RPCRDMA_CAUSE_NO_LISTENER ||
	    event->cause.reason == RPCRDMA_CAUSE_REJECTED)
		return;
	outage->logged_bound_calls =
		rpcrdma_log(&waiting,
			    "calls wait for a rail from %pISc: from another address or protocol this server could run %u unanswered call%s twice, or undo later writes; see unsafe-resend in rpcrdmactl(8)",
			    &bound->source, calls, calls == 1 ? "" : "s");
}

/* With no connection, there was no memory even for its own state. */
void xprtrdma_report_end(struct xprtrdma_link *link, struct xprtrdma_path *path,
			 const struct rpcrdma_cause *cause)
{
	struct xprtrdma_outage *outage = xprtrdma_report_outage(link, path);
	struct rpcrdma_event event = {
		RPCRDMA_EVENT_CLOSED,
		path->conn ? xprtrdma_conn_identity(path->conn) :
			     rpcrdma_identity_of(link->xprt.id, 0, &link->xprt.addr),
		xprtrdma_fsm[path->attempt.last_state].name, *cause,
	};
	bool *is_reported = &link->is_reported[path - link->paths];
	char text[RPCRDMA_CAUSE_TEXT_SIZE];

	xprtrdma_report_add_calls(link, path->conn, &event);
	if (!xprtrdma_report_is_orderly(path, &event)) {
		event.kind = *is_reported ? RPCRDMA_EVENT_LOST : RPCRDMA_EVENT_FAILED;
		xprtrdma_report_note_failure(link, path, &event);
	}
	*is_reported = false;
	trace_xprtrdma_disconnect(&event);
	rpcrdma_history_add(&event);

	if (event.kind == RPCRDMA_EVENT_LOST)
		rpcrdma_log(&event, "connection lost: %s; %u call%s will be resent",
			    rpcrdma_cause_text(cause, event.procedure, text), event.calls,
			    event.calls == 1 ? "" : "s");
	if (event.kind == RPCRDMA_EVENT_FAILED) {
		xprtrdma_report_log_attempt(outage, &event);
		xprtrdma_report_log_bound_calls(outage, &path->selector.bound, &event);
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
			     "cannot be mapped for the device (error %d%s); retrying it", error,
			     error == -ENOBUFS ? ": memory or mappings are short" : "");
}

static const char *xprtrdma_report_gpu_obstacle(int error)
{
	switch (error) {
	case -EOPNOTSUPP:
		return "krb5i and krb5p need the CPU to read the data, as does any call but READ and WRITE";
	case -EINVAL:
		return "it has both GPU and ordinary pages";
	case -ENODEV:
		return "the device is no PCI adapter";
	case -ESHUTDOWN:
		return "nvidia-fs is not registered";
	case -EFAULT:
		return "nvidia-fs would not map it for the device";
	case -ENETDOWN:
		return "only TCP works, and the session cannot wait for RDMA any longer";
	case -EPROTO:
		return "the server sent the data inline";
	default:
		return "its chunk does not fit the device or the inline threshold";
	}
}

void xprtrdma_report_gpu_failure(struct xprtrdma_conn *conn, const struct rpc_rqst *rqst, int error)
{
	struct rpcrdma_event event = {
		RPCRDMA_EVENT_GPU_FAILED,
		.cause = RPCRDMA_CAUSE(GPU_NOT_DIRECT, .error = error),
	};

	xprtrdma_report_call(conn, rqst, &event, "failed: %s (%s)",
			     rpcrdma_cause_meaning(&event.cause).name,
			     xprtrdma_report_gpu_obstacle(error));
}
