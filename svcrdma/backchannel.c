// SPDX-License-Identifier: GPL-2.0
/*
 * The client transport on which nfsd makes NFSv4.1 callbacks (RFC 8167). It sends
 * inline on one connection, never reconnects, and keeps that connection's memory
 * alive for as long as it exists.
 */
#include <linux/module.h>
#include <linux/sunrpc/sched.h>
#include <rpcrdma/address.h>
#include <rpcrdma/compat.h>

#include "backchannel.h"
#include "lineage.h"
#include "reply.h"
#include "trace.h"

/* One at a time suits any grant, and leaves a credit for one that has timed out. */
#define SLOTS 1

static const struct rpc_timeout svcrdma_backchannel_timeout = {
	.to_initval = 60 * HZ,
	.to_maxval = 60 * HZ,
};

static void svcrdma_backchannel_complete(struct svcrdma_conn *conn,
					 const struct rpcrdma_header *header)
{
	struct rpc_xprt *xprt = conn->xprt.xpt_bc_xprt;
	struct rpc_rqst *rqst;
	u32 length;

	/* The lock keeps @xprt alive. */
	lockdep_assert_held(&conn->lock);
	spin_lock(&xprt->queue_lock);
	rqst = xprt_lookup_rqst(xprt, cpu_to_be32(header->xid));
	if (rqst) {
		length = min_t(u32, rpcrdma_inline_length(header), rqst->rq_rcv_buf.head[0].iov_len);
		rpcrdma_copy_to_xdr(&rqst->rq_rcv_buf, 0, header->pages, header->body, length);
		xprt_complete_rqst(rqst->rq_task, round_down(length, XDR_UNIT));
	}
	spin_unlock(&xprt->queue_lock);
}

/* SUNRPC forgets a callback that has timed out, but its late reply still returns the credit. */
static bool svcrdma_backchannel_return_credit(struct svcrdma_conn *conn, u32 xid)
{
	u32 i;

	lockdep_assert_held(&conn->lock);
	for (i = 0; i < conn->callbacks; i++) {
		if (conn->callback_xids[i] == xid) {
			conn->callback_xids[i] = conn->callback_xids[--conn->callbacks];
			return true;
		}
	}
	return false;
}

void svcrdma_backchannel_receive(struct svcrdma_conn *conn, const struct rpcrdma_header *header)
{
	trace_svcrdma_cb_reply(conn, header->xid, rpcrdma_inline_length(header));
	spin_lock(&conn->lock);
	if (conn->attached && svcrdma_backchannel_return_credit(conn, header->xid)) {
		conn->callback_grant = clamp(header->credits, 1U, SVCRDMA_CALLBACK_CREDITS);
		svcrdma_backchannel_complete(conn, header);
	}
	spin_unlock(&conn->lock);
}

static bool svcrdma_backchannel_take_credit(struct svcrdma_conn *conn, u32 xid)
{
	bool taken;

	spin_lock(&conn->lock);
	taken = conn->callbacks < conn->callback_grant;
	if (taken)
		conn->callback_xids[conn->callbacks++] = xid;
	spin_unlock(&conn->lock);
	return taken;
}

static void svcrdma_backchannel_note_use(struct svcrdma_conn *conn)
{
	struct svcrdma_lineage *lineage = svcrdma_conn_lineage(conn);

	if (!lineage)
		return;
	WRITE_ONCE(lineage->called_back_at, jiffies);
	WRITE_ONCE(lineage->callback_generation, svcrdma_conn_generation(conn));
}

/* The callback transport cannot connect again, so the client has to. */
static void svcrdma_backchannel_close(struct rpc_xprt *xprt)
{
	struct svcrdma_conn *conn = svcrdma_conn_of(xprt->bc_xprt);

	svcrdma_conn_fault(conn, RPCRDMA_CAUSE(SERVICE_CLOSED));
	svcrdma_conn_close_xprt(conn);
	xprt_disconnect_done(xprt);
}

/* Credits held by callbacks that timed out come back only with a new connection. */
static int svcrdma_backchannel_send(struct rpc_rqst *rqst)
{
	struct svcrdma_conn *conn = svcrdma_conn_of(rqst->rq_xprt->bc_xprt);
	u32 xid = be32_to_cpu(rqst->rq_xid);
	bool sent, waits;

	/* An error returned from here would go to whichever task is sending. */
	if (RPCRDMA_MIN_HEADER + rqst->rq_snd_buf.len > conn->agreed.send_size) {
		rpcrdma_task_fail(rqst->rq_task, -EMSGSIZE);
		return 0;
	}
	rqst->rq_xtime = ktime_get();
	mutex_lock(&conn->mutex);
	sent = !conn->shut && svcrdma_backchannel_take_credit(conn, xid);
	if (sent) {
		trace_svcrdma_cb_call(conn, xid, rqst->rq_snd_buf.len);
		svcrdma_reply_send_callback(conn, xid, &rqst->rq_snd_buf);
		svcrdma_backchannel_note_use(conn);
	}
	waits = sent || conn->lingers;
	mutex_unlock(&conn->mutex);
	if (waits)
		return 0;
	svcrdma_conn_fault(conn, RPCRDMA_CAUSE(RPC_TIMEOUT, .xid = xid));
	svcrdma_backchannel_close(rqst->rq_xprt);
	return -ENOTCONN;
}

/* nfsd's own timeout is a tenth of the lease, and then it has the client give up its session. */
static void svcrdma_backchannel_wait_for_reply(struct rpc_task *task)
{
	struct rpc_xprt *xprt = task->tk_rqstp->rq_xprt;
	unsigned long hold = svcrdma_tunable(callback_hold_s) * HZ;

	if (compat_exit_if_failed(task))
		return;
	if (hold > task->tk_rqstp->rq_timeout && svcrdma_conn_lineage(svcrdma_conn_of(xprt->bc_xprt)))
		rpc_sleep_on_timeout(&xprt->pending, task, NULL, jiffies + hold);
	else
		xprt_wait_for_reply_request_def(task);
}

/* Not rpc_malloc(), which newer kernels do not export. */
static int svcrdma_backchannel_alloc(struct rpc_task *task)
{
	struct rpc_rqst *rqst = task->tk_rqstp;

	rqst->rq_buffer = kmalloc(rqst->rq_callsize + rqst->rq_rcvsize, compat_task_gfp_mask());
	if (!rqst->rq_buffer)
		return -ENOMEM;
	rqst->rq_rbuffer = rqst->rq_buffer + rqst->rq_callsize;
	return 0;
}

static void svcrdma_backchannel_free(struct rpc_task *task)
{
	kfree(task->tk_rqstp->rq_buffer);
}

static void svcrdma_backchannel_destroy(struct rpc_xprt *xprt)
{
	svcrdma_conn_put(svcrdma_conn_of(xprt->bc_xprt));
	rpcrdma_address_free(xprt);
	xprt_free(xprt);
	module_put(THIS_MODULE);
}

static void svcrdma_backchannel_print_stats(struct rpc_xprt *xprt, struct seq_file *seq)
{
}

static const struct rpc_xprt_ops svcrdma_backchannel_ops = {
	.reserve_xprt		= xprt_reserve_xprt,
	.release_xprt		= xprt_release_xprt,
	.alloc_slot		= xprt_alloc_slot,
	.free_slot		= xprt_free_slot,
	.buf_alloc		= svcrdma_backchannel_alloc,
	.buf_free		= svcrdma_backchannel_free,
	.send_request		= svcrdma_backchannel_send,
	.wait_for_reply_request	= svcrdma_backchannel_wait_for_reply,
	.close			= svcrdma_backchannel_close,
	.destroy		= svcrdma_backchannel_destroy,
	.print_stats		= svcrdma_backchannel_print_stats,
	.inject_disconnect	= xprt_force_disconnect,
};

static struct rpc_xprt *svcrdma_backchannel_setup(struct xprt_create *args)
{
	struct rpc_xprt *xprt = xprt_alloc(args->net, sizeof(*xprt), SLOTS, SLOTS);
	int error;

	if (!xprt)
		return ERR_PTR(-ENOMEM);
	error = rpcrdma_address_init(xprt, args);
	if (error) {
		rpcrdma_address_free(xprt);
		xprt_free(xprt);
		return ERR_PTR(error);
	}
	xprt->ops = &svcrdma_backchannel_ops;
	xprt->xprt_class = &svcrdma_backchannel_class;
	xprt->prot = IPPROTO_TCP;
	xprt->max_payload = svcrdma_conn_of(args->bc_xprt)->agreed.send_size - RPCRDMA_MIN_HEADER;
	xprt->timeout = &svcrdma_backchannel_timeout;
	xprt->bc_xprt = args->bc_xprt;
	xprt_set_bound(xprt);
	xprt_set_connected(xprt);

	svcrdma_backchannel_note_use(svcrdma_conn_of(args->bc_xprt));
	__module_get(THIS_MODULE);
	kref_get(&svcrdma_conn_of(args->bc_xprt)->ref);
	/* SUNRPC drops this reference along with the svc_xprt. */
	args->bc_xprt->xpt_bc_xprt = xprt_get(xprt);
	return xprt;
}

struct xprt_class svcrdma_backchannel_class = {
	.list	= LIST_HEAD_INIT(svcrdma_backchannel_class.list),
	.name	= "rdma backchannel",
	.owner	= THIS_MODULE,
	.ident	= XPRT_TRANSPORT_BC_RDMA,
	.setup	= svcrdma_backchannel_setup,
	.netid	= { "" },
};
