// SPDX-License-Identifier: GPL-2.0
/*
 * The connections as they are now, in /proc/net/svcrdma/status.
 *
 * A connection is listed from the accept to the fence. A reader takes no mutex,
 * which a driver could hold up.
 */
#include "call.h"
#include "status.h"

static void svcrdma_status_show_calls(struct seq_file *seq, struct svcrdma_conn *conn)
{
	const struct svcrdma_call *call;
	unsigned long oldest = 0;
	u32 calls = 0;

	spin_lock(&conn->lock);
	list_for_each_entry(call, &conn->calls, sibling) {
		unsigned long arrived_at = READ_ONCE(call->arrived_at);

		if (!arrived_at)
			continue;
		calls++;
		oldest = max_t(long, oldest, jiffies - arrived_at);
	}
	spin_unlock(&conn->lock);
	seq_printf(seq, " calls=%u", calls);
	if (calls)
		seq_printf(seq, " oldest_ms=%llu", jiffies64_to_msecs(oldest));
}

static int svcrdma_status_show(struct seq_file *seq, void *node)
{
	struct svcrdma_conn *conn = list_entry(node, struct svcrdma_conn, node);
	unsigned long state_since = READ_ONCE(conn->state_since);

	rpcrdma_show_identity(seq, &conn->identity);
	seq_printf(seq, " state=%s state_ms=%llu credits=%u inline_send=%u inline_receive=%u",
		   svcrdma_state_name(READ_ONCE(conn->state)),
		   jiffies64_to_msecs(jiffies - state_since), READ_ONCE(conn->grant),
		   conn->agreed.send_size, conn->agreed.receive_size);
	seq_printf(seq, " age_ms=%llu", jiffies64_to_msecs(jiffies - conn->created_at));
	rpcrdma_show_nonzero(seq, "mtu", conn->identity.mtu);
	svcrdma_status_show_calls(seq, conn);
	seq_printf(seq, " served=%lu", READ_ONCE(conn->served));
	seq_printf(seq, " secure=%s", READ_ONCE(conn->proof.given) ? "proven" :
				      svcrdma_conn_is_secure(conn) ? "trusted" : "no");
	rpcrdma_show_nonzero(seq, "probes_refused", READ_ONCE(conn->client->refuses_probes));
	seq_putc(seq, '\n');
	return 0;
}

const struct seq_operations svcrdma_status_operations =
	RPCRDMA_STATUS_LIST_OPERATIONS(svcrdma_status_show);
