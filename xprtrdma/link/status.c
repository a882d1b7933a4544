// SPDX-License-Identifier: GPL-2.0
/*
 * The links as they are now: in /proc/net/xprtrdma/status, and in mountstats.
 * A reader takes only spinlocks, so no lock that is held across a wait.
 */
#include "status.h"

struct rpcrdma_status_list xprtrdma_links = RPCRDMA_STATUS_LIST_INIT(xprtrdma_links);

static void xprtrdma_status_show_traffic(struct seq_file *seq, struct xprtrdma_conn *conn, u32 mtu)
{
	struct xprtrdma_traffic traffic = xprtrdma_conn_traffic(conn);

	seq_printf(seq, " age_ms=%llu credits=%u", xprtrdma_now() - conn->created_at, traffic.credits);
	rpcrdma_show_nonzero(seq, "inline_send", conn->agreed.send_size);
	rpcrdma_show_nonzero(seq, "inline_receive", conn->agreed.receive_size);
	rpcrdma_show_nonzero(seq, "mtu", mtu);
	seq_printf(seq, " calls=%u", traffic.calls);
	if (traffic.calls)
		seq_printf(seq, " oldest_ms=%llu", xprtrdma_now() - traffic.oldest_sent_at);
	seq_printf(seq, " served=%llu", traffic.served);
	rpcrdma_show_nonzero(seq, "probes", traffic.probes);
}

static void xprtrdma_status_show_active(struct seq_file *seq, struct xprtrdma_link *link)
{
	struct rpcrdma_identity identity = rpcrdma_identity_of(link->xprt.id, 0, &link->xprt.addr);
	struct xprtrdma_path *path = link->active;

	lockdep_assert_held(&link->lock);
	spin_lock(&path->lock);
	if (path->conn)
		identity = xprtrdma_conn_identity(path->conn);
	rpcrdma_show_identity(seq, &identity);
	seq_printf(seq, " state=%s state_ms=%llu", xprtrdma_fsm[path->state].name,
		   xprtrdma_now() - path->state_since);
	if (path->was_open)
		xprtrdma_status_show_traffic(seq, path->conn, identity.mtu);
	if (path->was_open && path->conn->id == link->timed_conn)
		rpcrdma_show_nonzero(seq, "last_path_us", ktime_to_us(link->path_time));
	seq_printf(seq, " reconnects=%lu", max(READ_ONCE(link->xprt.stat.connect_count), 1UL) - 1);
	if (link->outage.since && path->state != XPRTRDMA_IDLE)
		seq_printf(seq, " outage_ms=%llu", xprtrdma_now() - link->outage.since);
	spin_unlock(&path->lock);
}

/* Should both paths have some, the address is that of one. */
static void xprtrdma_status_show_bound_calls(struct seq_file *seq, struct xprtrdma_link *link)
{
	const struct sockaddr_storage *source = NULL;
	struct xprtrdma_path *path;
	u32 calls = 0;

	lockdep_assert_held(&link->lock);
	for (path = link->paths; path < link->paths + XPRTRDMA_PATHS; path++) {
		spin_lock(&path->lock);
		if (path->selector.bound.calls && !path->was_open) {
			calls += path->selector.bound.calls;
			source = &path->selector.bound.source;
		}
		spin_unlock(&path->lock);
	}
	if (!source)
		return;
	seq_printf(seq, " bound_calls=%u", calls);
	rpcrdma_show_address(seq, "bound_to", source);
}

static int xprtrdma_status_show(struct seq_file *seq, void *node)
{
	struct xprtrdma_link *link = list_entry(node, struct xprtrdma_link, node);

	spin_lock(&link->lock);
	xprtrdma_status_show_active(seq, link);
	xprtrdma_status_show_bound_calls(seq, link);
	rpcrdma_show_nonzero(seq, "version", READ_ONCE(link->version));
	rpcrdma_show_nonzero(seq, "rdma_calls", link->rdma_calls);
	rpcrdma_show_cause(seq, "last_cause", &link->last_cause);
	rpcrdma_show_nonzero(seq, "probes_refused", link->probes_refused);
	spin_unlock(&link->lock);
	seq_putc(seq, '\n');
	return 0;
}

const struct seq_operations xprtrdma_status_operations =
	RPCRDMA_STATUS_LIST_OPERATIONS(xprtrdma_status_show);

#define BOTH(link, name) \
	((link)->paths[0].owner.counters.name + (link)->paths[1].owner.counters.name)

/* Monitoring tools depend on this layout. Documentation/reference.md names the fields. */
void xprtrdma_status_mountstats(struct rpc_xprt *xprt, struct seq_file *seq)
{
	const struct xprtrdma_link *link = xprtrdma_link_of(xprt);
	const u64 fields[] = {
		0,	/* no local port is kept */
		xprt->stat.bind_count, xprt->stat.connect_count, xprt->stat.connect_time / HZ,
		xprt_connected(xprt) ? (jiffies - xprt->last_used) / HZ : 0,
		xprt->stat.sends, xprt->stat.recvs, xprt->stat.bad_xids + BOTH(link, bad_xids),
		xprt->stat.req_u, xprt->stat.bklog_u,
		BOTH(link, read_segments), BOTH(link, write_segments),
		BOTH(link, reply_segments),
		BOTH(link, bytes_offered), BOTH(link, bytes_returned),
		BOTH(link, bytes_copied_out), link->bytes_copied_in, link->slot_growth,
		BOTH(link, failed_marshals), BOTH(link, bad_replies), BOTH(link, long_calls),
		BOTH(link, mrs_recovered),
		0,	/* no memory region is ever orphaned */
		BOTH(link, mrs_allocated), BOTH(link, local_invalidations),
		BOTH(link, send_queue_waits),
		0,	/* no reply ever waits for its Send */
	};
	int i;

	seq_puts(seq, "\txprt:\trdma");
	for (i = 0; i < ARRAY_SIZE(fields); i++)
		seq_printf(seq, " %llu", fields[i]);
	seq_putc(seq, '\n');
}
