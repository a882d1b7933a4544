// SPDX-License-Identifier: GPL-2.0
/*
 * What the administrator sees of a link: its log lines and its line in mountstats.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/seq_file.h>
#include <linux/sunrpc/clnt.h>

#include "report.h"
#include "slot.h"
#include "trace.h"

#define LOG_INTERVAL	(30 * HZ)
#define LOG_BURST	10

void xprtrdma_report_init(struct xprtrdma_link *link)
{
	ratelimit_state_init(&link->log_limit, LOG_INTERVAL, LOG_BURST);
}

static __printf(2, 3) void xprtrdma_log(struct xprtrdma_conn *conn, const char *format, ...)
{
	const struct ib_device *device = conn->cm_id ? READ_ONCE(conn->cm_id->device) : NULL;
	struct va_format message = { .fmt = format };
	va_list arguments;

	if (!___ratelimit(&conn->link->log_limit, KBUILD_MODNAME))
		return;
	va_start(arguments, format);
	message.va = &arguments;
	pr_warn("%pISpc%s%s: %pV\n", &conn->peer, device ? " via " : "",
		device ? device->name : "", &message);
	va_end(arguments);
}

void xprtrdma_report_step(struct xprtrdma_link *link, enum xprtrdma_event event,
			  enum xprtrdma_state next)
{
	struct rpcrdma_cause cause = {};

	if (link->conn)
		cause = xprtrdma_conn_cause(link->conn);
	trace_xprtrdma_state(link, event, next, &cause);
}

void xprtrdma_report_open(struct xprtrdma_conn *conn)
{
	struct xprtrdma_link *link = conn->link;
	u32 outage = xprtrdma_now() - link->lost_at;

	trace_xprtrdma_connect(conn);
	if (link->reported)
		xprtrdma_log(conn, "connected after an outage of %u.%03u s",
			     outage / 1000, outage % 1000);
	link->reported = RPCRDMA_CAUSE_NONE;
}

/* Of the attempts during one outage, only those that fail in a new way are logged. */
void xprtrdma_report_end(struct xprtrdma_conn *conn, u32 calls)
{
	struct rpcrdma_cause cause = xprtrdma_conn_cause(conn);
	struct xprtrdma_link *link = conn->link;
	char text[RPCRDMA_CAUSE_TEXT_SIZE];

	trace_xprtrdma_disconnect(conn, &cause);
	if (cause.reason == RPCRDMA_CAUSE_CLOSED || cause.reason == link->reported)
		return;
	if (!link->reported)
		link->lost_at = conn->was_open ? xprtrdma_now() : conn->started_at;
	link->reported = cause.reason;

	rpcrdma_cause_text(&cause, text);
	if (conn->was_open)
		xprtrdma_log(conn, "connection lost: %s; %u call%s will be resent",
			     text, calls, calls == 1 ? "" : "s");
	else
		xprtrdma_log(conn, "cannot connect: %s", text);
}

/* Each time that its convictions double. */
void xprtrdma_report_poison(struct xprtrdma_conn *conn, const struct rpc_rqst *rqst)
{
	const struct xprtrdma_record *record = &xprtrdma_slot_of(rqst)->record;

	if (record->convictions > 1 && is_power_of_2(record->convictions))
		xprtrdma_log(conn, "%s call, XID 0x%08x, has broken %u connections; retrying it by itself",
			     xprtrdma_slot_procedure(rqst), be32_to_cpu(rqst->rq_xid),
			     record->strikes);
}

void xprtrdma_report_refusal(struct xprtrdma_conn *conn, const struct rpc_rqst *rqst, u32 error)
{
	xprtrdma_log(conn, "%s call, XID 0x%08x, failed: the server answered %s",
		     xprtrdma_slot_procedure(rqst), be32_to_cpu(rqst->rq_xid),
		     error == RPCRDMA_ERR_VERS ? "ERR_VERS" : "ERR_CHUNK");
}

void xprtrdma_report_unmappable(struct xprtrdma_conn *conn, const struct rpc_rqst *rqst, int error)
{
	xprtrdma_log(conn, "%s call, XID 0x%08x, cannot be mapped for the device (error %d); retrying it",
		     xprtrdma_slot_procedure(rqst), be32_to_cpu(rqst->rq_xid), error);
}

/* Monitoring tools depend on this layout. Documentation/reference.md names the fields. */
void xprtrdma_report_mountstats(struct rpc_xprt *xprt, struct seq_file *seq)
{
	const struct xprtrdma_counters *counters = &xprtrdma_link_of(xprt)->counters;
	const u64 fields[] = {
		0,	/* no local port is kept */
		xprt->stat.bind_count, xprt->stat.connect_count, xprt->stat.connect_time / HZ,
		xprt_connected(xprt) ? (jiffies - xprt->last_used) / HZ : 0,
		xprt->stat.sends, xprt->stat.recvs, xprt->stat.bad_xids,
		xprt->stat.req_u, xprt->stat.bklog_u,
		counters->read_segments, counters->write_segments, counters->reply_segments,
		counters->bytes_offered, counters->bytes_returned,
		counters->bytes_copied_out, counters->bytes_copied_in, counters->slot_growth,
		counters->failed_marshals, counters->bad_replies, counters->long_calls,
		counters->mrs_recovered,
		0,	/* no memory region is ever orphaned */
		counters->mrs_allocated, counters->local_invalidations, counters->send_queue_waits,
		0,	/* no reply ever waits for its Send */
	};
	int i;

	seq_puts(seq, "\txprt:\trdma");
	for (i = 0; i < ARRAY_SIZE(fields); i++)
		seq_printf(seq, " %llu", fields[i]);
	seq_putc(seq, '\n');
}
