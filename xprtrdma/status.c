// SPDX-License-Identifier: GPL-2.0
/*
 * The links as they are now: in /proc/net/xprtrdma/status, and in mountstats.
 * A reader takes link->lock, and no lock that is held across a wait.
 */
#include "conn.h"
#include "status.h"

static void xprtrdma_status_show_traffic(struct seq_file *seq, struct xprtrdma_conn *conn, u64 now)
{
	const struct xprtrdma_pending_entry *oldest =
		list_first_entry_or_null(&conn->pending.entries, struct xprtrdma_pending_entry,
					 node);

	seq_printf(seq, " credits=%u inline_send=%u inline_receive=%u", conn->pending.granted,
		   conn->agreed.send_size, conn->agreed.receive_size);
	rpcrdma_show_nonzero(seq, "mtu", conn->identity.mtu);
	seq_printf(seq, " calls=%u", conn->pending.count);
	if (oldest)
		seq_printf(seq, " oldest_ms=%llu", now - oldest->sent_at);
	seq_printf(seq, " served=%llu", conn->served);
}

static int xprtrdma_status_show(struct seq_file *seq, void *node)
{
	struct xprtrdma_link *link = list_entry(node, struct xprtrdma_link, node);
	struct rpcrdma_identity identity = rpcrdma_identity_of(link->xprt.id, 0, &link->xprt.addr);
	u64 now;

	spin_lock(&link->lock);
	now = xprtrdma_now();
	rpcrdma_show_identity(seq, link->conn ? &link->conn->identity : &identity);
	seq_printf(seq, " state=%s state_ms=%llu", xprtrdma_fsm[link->state].name,
		   now - link->state_since);
	if (link->conn && link->conn->was_open)
		xprtrdma_status_show_traffic(seq, link->conn, now);
	seq_printf(seq, " reconnects=%lu", max(READ_ONCE(link->xprt.stat.connect_count), 1UL) - 1);
	if (link->outage_since && link->state != XPRTRDMA_IDLE)
		seq_printf(seq, " outage_ms=%llu", now - link->outage_since);
	if (link->bound_calls && !(link->conn && link->conn->was_open)) {
		seq_printf(seq, " bound_calls=%u", link->bound_calls);
		rpcrdma_show_address(seq, "bound_to", &link->bound_to);
	}
	rpcrdma_show_cause(seq, "last_cause", &link->last_cause);
	rpcrdma_show_nonzero(seq, "probes_refused", link->probes_refused);
	spin_unlock(&link->lock);
	seq_putc(seq, '\n');
	return 0;
}

const struct seq_operations xprtrdma_status_operations =
	RPCRDMA_STATUS_LIST_OPERATIONS(xprtrdma_status_show);

/* Monitoring tools depend on this layout. Documentation/reference.md names the fields. */
void xprtrdma_status_mountstats(struct rpc_xprt *xprt, struct seq_file *seq)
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
