// SPDX-License-Identifier: GPL-2.0
/*
 * A call's way out: whether it may go now, on which connection, and how.
 *
 * One that may not is parked, not refused. An error would leave it at the head of
 * SUNRPC's queue, ahead of all that could go, and of the WRITEs that would free memory.
 */
#include <linux/sunrpc/auth.h>
#include <rpcrdma/buffer.h>
#include <rpcrdma/pages.h>

#include "base/internals.h"
#include "base/tunables.h"
#include "rdma/gpu.h"
#include "rdma/plan.h"
#include "report.h"
#include "session.h"
#include "slot.h"
#include "transmit.h"

/* It is woken when its path opens. Until then it only has to notice its timeouts. */
#define BOUND_RETRY_MS 5000
/* Well within a lease, which is 90 s by default. */
#define GPU_WAIT_MS 20000
/* Those that queue for its session slot would each wait as long, ahead of the lease's renewal. */
#define GPU_GIVE_UP_MS 60000
/* A shortage that passes so soon is not worth a report. */
#define QUIET_SHORTAGE_MS 5000

int xprtrdma_transmit_greeting(struct xprtrdma_link *link, struct xprtrdma_conn *conn,
			       bool takes_over)
{
	return conn->protocol->send_own_call(conn, &(struct xprtrdma_own_call){
		.xid = rpcrdma_xprt_next_xid(&link->xprt),
		.program = READ_ONCE(link->program),
		.version = READ_ONCE(link->version),
		.timeout_ms = jiffies_to_msecs(link->xprt.timeout->to_initval),
		.takes_over = takes_over,
	});
}

/* Only the active connection may stop SUNRPC's queue. */
void xprtrdma_transmit_on_full(struct xprtrdma_conn *conn)
{
	struct xprtrdma_link *link = xprtrdma_link_of_conn(conn);

	if (conn == READ_ONCE(link->open))
		xprt_wait_for_buffer_space(&link->xprt);
}

/* SUNRPC lets no NFSv4 call time out while the transport is connected, not even a soft one. */
static void xprtrdma_transmit_await_path(struct xprtrdma_slot *slot)
{
	struct rpc_task *task = slot->rqst->rq_task;

	slot->times_out_at = slot->times_out_at ?: slot->rqst->rq_majortimeo ?: 1;
	if (RPC_IS_SOFT(task) && time_after_eq(jiffies, slot->times_out_at))
		rpcrdma_task_fail(task, task->tk_flags & RPC_TASK_TIMEOUT ? -ETIMEDOUT : -EIO);
	else
		slot->park_ms = BOUND_RETRY_MS;
	slot->awaits_path = slot->park_ms;
}

static bool xprtrdma_transmit_needs_rdma(struct xprtrdma_link *link, const struct xprtrdma_slot *slot)
{
	return slot->is_gpu || (slot->was_lost_on_rdma && !link->takes_any_call);
}

/* Returns the connection to send on. Otherwise the slot says what its task is to wait for. */
static struct xprtrdma_conn *xprtrdma_transmit_admit(struct xprtrdma_link *link,
						     struct xprtrdma_slot *slot)
{
	u32 limit = xprtrdma_tunable(poison_limit);
	struct xprtrdma_conn *conn = link->open;
	u64 now = xprtrdma_now();

	lockdep_assert_held(&link->lock);
	slot->park_ms = 0;
	slot->awaits_path = false;
	slot->is_starved = false;
	slot->quarantined = false;
	/* An XID that is in flight is not sent again. If it is lost, the timer will tell. */
	if (READ_ONCE(slot->rqst->rq_reply_bytes_recvd) || slot->conn)
		return NULL;
	if (rpcrdma_task_error(slot->rqst->rq_task))
		return NULL;
	if (limit && slot->record.strikes >= limit && slot->record.solo_failures) {
		rpcrdma_task_fail(slot->rqst->rq_task, -EIO);
		return NULL;
	}
	if (now < slot->paused_until) {
		slot->park_ms = slot->paused_until - now;
		return NULL;
	}
	slot->record.force_reply_chunk |= now < link->quarantine.force_reply_until;
	slot->quarantined = xprtrdma_suspect_wait(&link->quarantine, &slot->record, now);
	if (slot->quarantined)
		return NULL;

	if (slot->bound_to && slot->bound_to != link->active)
		conn = link->open_spare;
	xprtrdma_slot_note_rdma_wait(link, slot, conn && xprtrdma_conn_is_tcp(conn) &&
						 xprtrdma_transmit_needs_rdma(link, slot));
	if (!conn || slot->awaits_rdma)
		xprtrdma_transmit_await_path(slot);
	else if (conn == link->leaving && !slot->bound_to)
		slot->park_ms = XPRTRDMA_RETRY_MS;
	return slot->park_ms ? NULL : conn;
}

/* These NFSv4 calls cannot tell the server how much room the application has. */
static bool xprtrdma_transmit_reply_is_unbounded(const struct xprtrdma_slot *slot)
{
	return slot->rqst->rq_rcv_buf.page_len && slot->rqst->rq_task->tk_client->cl_vers == 4 &&
	       (!strcmp(slot->procedure, "GETXATTR") || !strcmp(slot->procedure, "GETACL"));
}

/* NFS frees these. */
static int xprtrdma_transmit_fill_reply(const struct xdr_buf *buf)
{
	u32 count = rpcrdma_page_count(buf->page_base + buf->page_len);

	if (!(buf->flags & XDRBUF_SPARSE_PAGES))
		return 0;
	return rpcrdma_pages_fill(buf->pages, count, XPRTRDMA_GFP) == count ? 0 : -ENOBUFS;
}

static struct xprtrdma_pending_entry *xprtrdma_transmit_prepare(struct xprtrdma_link *link,
								struct xprtrdma_conn *conn,
								struct xprtrdma_slot *slot)
{
	const struct rpc_rqst *rqst = slot->rqst;
	struct xprtrdma_request request = {
		.rqst = rqst,
		.procedure = slot->procedure,
		.timeout_ms = jiffies_to_msecs(max(rqst->rq_task->tk_client->cl_timeout->to_initval,
						   link->xprt.timeout->to_initval)),
		.slot = RPCRDMA_NO_SLOT,
		.force_reply_chunk = slot->record.force_reply_chunk ||
				     xprtrdma_transmit_reply_is_unbounded(slot),
		.is_gpu = slot->is_gpu,
	};
	int error = xprtrdma_transmit_fill_reply(&rqst->rq_rcv_buf);

	if (error)
		return ERR_PTR(error);
	/* Under Kerberos a resent call has a new sequence number, which a kept reply would not match. */
	slot->is_kept = slot->is_changing && rqst->rq_cred->cr_auth->au_ops->au_flavor != RPC_AUTH_GSS;
	if (slot->is_kept)
		request.slot = slot->number;
	/* It was opened as the spare, while the server still had its predecessor. */
	if (conn == link->open && xprtrdma_conn_owes_take_over(conn)) {
		error = xprtrdma_transmit_greeting(link, conn, true);
		if (error)
			return ERR_PTR(error);
	}
	return conn->protocol->prepare(conn, &request);
}

static void xprtrdma_transmit_fail_gpu(struct xprtrdma_conn *conn, struct rpc_rqst *rqst, int error)
{
	xprtrdma_report_gpu_failure(conn, rqst, error);
	rpcrdma_task_fail(rqst->rq_task, -EIO);
}

/* NFS drains a session before it binds TCP to that. One waiting call would stop all, and the lease. */
static bool xprtrdma_transmit_gpu_blocks_session(struct xprtrdma_link *link,
						 const struct xprtrdma_slot *slot)
{
	u64 now = xprtrdma_now();

	lockdep_assert_held(&link->send_mutex);
	if (slot->conn || !xprtrdma_conn_is_tcp(link->open) ||
	    READ_ONCE(slot->rqst->rq_reply_bytes_recvd) ||
	    !rpcrdma_clnt_has_session(slot->rqst->rq_task->tk_client))
		return false;
	if (slot->awaits_rdma && now >= slot->awaits_rdma_since + GPU_WAIT_MS)
		link->fails_gpu_until = now + GPU_GIVE_UP_MS;
	return now < link->fails_gpu_until;
}

/* Ends an RPC that no connection could carry. Not in prepare_request(), which may not fail everywhere. */
static void xprtrdma_transmit_check(struct xprtrdma_link *link, struct xprtrdma_slot *slot)
{
	struct rpc_rqst *rqst = slot->rqst;
	enum xprtrdma_memory memory = xprtrdma_gpu_classify(rqst);

	/* It stays that when nvidia-fs has gone. */
	slot->is_gpu |= memory == XPRTRDMA_GPU_MEMORY;
	if (memory == XPRTRDMA_MIXED_MEMORY)
		xprtrdma_transmit_fail_gpu(link->open, rqst, -EINVAL);
	else if (slot->is_gpu && xprtrdma_transmit_gpu_blocks_session(link, slot))
		xprtrdma_transmit_fail_gpu(link->open, rqst, -ENETDOWN);
	if (rqst->rq_snd_buf.len > XPRTRDMA_MAX_MESSAGE ||
	    rqst->rq_rcv_buf.buflen + XPRTRDMA_REPLY_SLACK + XPRTRDMA_REPLY_MARGIN > XPRTRDMA_MAX_MESSAGE)
		rpcrdma_task_fail(rqst->rq_task, -EMSGSIZE);
}

/* Has a call that could not be prepared tried again later, if that can help. */
static void xprtrdma_transmit_defer(struct xprtrdma_conn *conn, struct xprtrdma_slot *slot, int error)
{
	u64 now = xprtrdma_now();

	slot->park_ms = XPRTRDMA_RETRY_MS;
	slot->is_starved = error == -ENOBUFS;
	if (slot->is_starved) {
		/* After a longer gap it has waited for something else. */
		slot->starved_ms += min_t(u64, now - slot->starved_at, XPRTRDMA_RETRY_MS);
		slot->starved_at = now;
	}
	if (error == -EAGAIN || (slot->is_starved && slot->starved_ms < QUIET_SHORTAGE_MS))
		return;
	if (slot->is_gpu && error != -ENOBUFS)
		xprtrdma_transmit_fail_gpu(conn, slot->rqst, error);
	else
		xprtrdma_report_unmappable(conn, slot->rqst, error);
}

/* For a link that is open. Returns what to tell SUNRPC. */
int xprtrdma_transmit_call(struct xprtrdma_link *link, struct rpc_rqst *rqst)
{
	struct xprtrdma_slot *slot = xprtrdma_slot_of(rqst);
	struct xprtrdma_pending_entry *call;
	struct xprtrdma_conn *conn;

	lockdep_assert_held(&link->send_mutex);
	xprtrdma_transmit_check(link, slot);
	spin_lock(&link->lock);
	conn = xprtrdma_transmit_admit(link, slot);
	spin_unlock(&link->lock);
	if (!conn)
		return 0;

	call = xprtrdma_transmit_prepare(link, conn, slot);
	if (IS_ERR(call)) {
		if (PTR_ERR(call) == -EAGAIN && conn == link->open)
			return -EAGAIN;
		xprtrdma_transmit_defer(conn, slot, PTR_ERR(call));
		return 0;
	}

	if (link->session.is_unbound && xprtrdma_session_is_bound_by(rqst->rq_task))
		WRITE_ONCE(link->session.is_unbound, false);
	if (slot->record.solo_failures)
		xprtrdma_report_poison(conn, rqst);
	rqst->rq_xtime = ktime_get();
	rqst->rq_xmit_bytes_sent += rqst->rq_snd_buf.len;
	spin_lock(&link->lock);
	xprtrdma_slot_note_sent(link, slot, conn);
	xprtrdma_suspect_sent(&link->quarantine, &slot->record, slot->sent_at);
	spin_unlock(&link->lock);
	conn->protocol->post(conn, call);
	return 0;
}
