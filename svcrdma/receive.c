// SPDX-License-Identifier: GPL-2.0
/*
 * From a Receive to an nfsd thread. Messages are sorted in the completion
 * handler, so that a thread is woken only for a whole, well-formed call.
 */
#include <rpcrdma/compat.h>
#include <rpcrdma/greeting.h>

#include "backchannel.h"
#include "lineage.h"
#include "pull.h"
#include "replay.h"
#include "reply.h"
#include "report.h"
#include "trace.h"
#include "tunables.h"

static void svcrdma_call_free(struct kref *ref)
{
	struct svcrdma_call *call = container_of(ref, struct svcrdma_call, ref);

	svcrdma_job_free(call->conn, &call->pull);
	rpcrdma_buffer_free(&call->receive.buffer);
	kfree(call);
}

void svcrdma_call_put(struct svcrdma_call *call)
{
	kref_put(&call->ref, svcrdma_call_free);
}

static void svcrdma_receive_post(struct svcrdma_call *call)
{
	struct svcrdma_conn *conn = call->conn;
	int error = rpcrdma_receive_post(&call->receive, &conn->verbs);

	if (error)
		svcrdma_conn_fault(conn, RPCRDMA_CAUSE(POST_FAILED, RPCRDMA_OP_RECEIVE,
						       .error = error));
}

void svcrdma_receive_recycle(struct svcrdma_call *call)
{
	svcrdma_job_put_pages(call->conn, &call->pull);
	call->payload_count = 0;
	WRITE_ONCE(call->conn->active_calls, call->conn->active_calls - 1);
	WRITE_ONCE(call->arrived_at, 0);
	svcrdma_receive_post(call);
}

/* Returns false if the connection is to end, and none of its calls may run. */
static bool svcrdma_receive_greeting(struct svcrdma_conn *conn, const struct rpcrdma_header *header)
{
	struct rpcrdma_greeting greeting;
	struct rpcrdma_cause cause = {};

	if (conn->lineage || !rpcrdma_lineage_is_given(&conn->claimed) ||
	    !rpcrdma_greeting_decode(header, &greeting))
		return true;
	svcrdma_proof_check(conn, greeting.proof);
	if (!svcrdma_conn_is_secure(conn))
		cause = RPCRDMA_CAUSE(NOT_PROVEN);
	else if (greeting.flags & RPCRDMA_TAKE_OVER)
		cause = svcrdma_lineage_take_over(conn);
	/* The calls behind it must not slip in before the worker has shut it. */
	conn->refused = cause.reason;
	svcrdma_conn_fault(conn, cause);
	return !conn->refused;
}

/* RFC 8166, 4.5 and 4.6, say which messages are refused and which are only dropped. */
static void svcrdma_receive_sort(struct svcrdma_call *call, u32 length)
{
	struct rpcrdma_header *header = &call->header;
	enum rpcrdma_verdict verdict = rpcrdma_decode(header, call->receive.buffer.pages, length);

	trace_svcrdma_decode_rqst(call->conn, header);
	if (verdict == RPCRDMA_DECODED && !header->segments && rpcrdma_carries(header, RPC_REPLY)) {
		svcrdma_backchannel_receive(call->conn, header);
		svcrdma_receive_recycle(call);
	} else if (verdict == RPCRDMA_BAD_VERSION && length >= RPCRDMA_MIN_HEADER) {
		svcrdma_reply_refuse(call, RPCRDMA_ERR_VERS);
	} else if (length < RPCRDMA_MIN_HEADER || header->type == RPCRDMA_ERROR ||
		   header->type == RPCRDMA_DONE) {
		svcrdma_receive_recycle(call);
	} else if (verdict != RPCRDMA_DECODED) {
		svcrdma_reply_refuse(call, RPCRDMA_ERR_CHUNK);
	} else if (call->conn->refused || !svcrdma_receive_greeting(call->conn, header)) {
		svcrdma_receive_recycle(call);
	} else {
		svcrdma_replay_note(call);
		svcrdma_pull_submit(call);
	}
}

static void svcrdma_receive_check(struct svcrdma_call *call, u32 length)
{
	struct svcrdma_conn *conn = call->conn;

	if (!conn->proof.answered) {
		svcrdma_receive_sort(call, length);
	} else if (rpcrdma_has_trailer(call->receive.buffer.pages, length, conn->proof.answer)) {
		svcrdma_receive_sort(call, length - RPCRDMA_TRAILER_SIZE);
	} else {
		conn->refused = true;
		svcrdma_conn_fault(conn, RPCRDMA_CAUSE(FORGED_MESSAGE));
		svcrdma_receive_recycle(call);
	}
}

static void svcrdma_receive_on_completion(struct ib_cq *cq, struct ib_wc *wc)
{
	struct svcrdma_call *call = container_of(wc->wr_cqe, struct svcrdma_call, receive.cqe);
	struct svcrdma_conn *conn = cq->cq_context;

	svcrdma_trace_completion(conn, wc, RPCRDMA_OP_RECEIVE, 0);
	if (wc->status != IB_WC_SUCCESS)
		svcrdma_conn_fault(conn, rpcrdma_completion_cause(wc, RPCRDMA_OP_RECEIVE, 0));

	mutex_lock(&conn->mutex);
	if (rpcrdma_receive_complete(&call->receive, &conn->verbs, wc) && !conn->shut) {
		if (!conn->spoken)
			svcrdma_conn_note_first_message(conn);
		conn->spoken = true;
		conn->heard = true;
		WRITE_ONCE(conn->active_calls, conn->active_calls + 1);
		WRITE_ONCE(call->arrived_at, jiffies ?: 1);
		svcrdma_count(receives);
		svcrdma_receive_check(call, wc->byte_len);
	}
	mutex_unlock(&conn->mutex);
}

void svcrdma_receive_ready(struct svcrdma_call *call)
{
	struct svcrdma_conn *conn = call->conn;

	spin_lock(&conn->lock);
	if (!conn->closed) {
		list_add_tail(&call->node, &conn->ready);
		svcrdma_conn_wake_nfsd(conn);
	}
	spin_unlock(&conn->lock);
}

/* Clearing XPT_DATA with the last call spares a second thread an empty visit. */
static struct svcrdma_call *svcrdma_receive_take(struct svcrdma_conn *conn)
{
	struct svcrdma_call *call;

	spin_lock(&conn->lock);
	call = list_first_entry_or_null(&conn->ready, struct svcrdma_call, node);
	if (call) {
		list_del(&call->node);
		kref_get(&call->ref);
	}
	if (list_empty(&conn->ready))
		clear_bit(XPT_DATA, &conn->xprt.xpt_flags);
	spin_unlock(&conn->lock);
	return call;
}

void svcrdma_receive_mark_secure(struct svc_rqst *rqstp)
{
	const struct svcrdma_call *call = rqstp->rq_xprt_ctxt;

	if (call)
		assign_bit(RQ_SECURE, &rqstp->rq_flags, call->is_secure);
}

/* nfsd judges it by the export. Neither NULL nor Kerberos needs a secure connection. */
static void svcrdma_receive_insecure(struct svcrdma_conn *conn, struct svc_rqst *rqstp)
{
	u32 procedure = 0, flavor = RPC_AUTH_NULL;

	xdr_decode_word(&rqstp->rq_arg, 5 * XDR_UNIT, &procedure);
	xdr_decode_word(&rqstp->rq_arg, 6 * XDR_UNIT, &flavor);
	if (!procedure || flavor == RPC_AUTH_GSS)
		return;
	compat_forbid_deferral(rqstp);
	if (!READ_ONCE(conn->client->was_insecure)) {
		WRITE_ONCE(conn->client->was_insecure, true);
		svcrdma_client_remember(conn->client);
		svcrdma_report_insecure(conn);
	}
}

/* Returns true if nfsd is to run the call now. */
static bool svcrdma_receive_admit(struct svcrdma_call *call)
{
	struct svcrdma_conn *conn = call->conn;

	/* Our client would rather connect again than have a hard mount's call refused. */
	call->is_secure = svcrdma_conn_is_secure(conn);
	if (!call->is_secure && rpcrdma_lineage_is_given(&conn->claimed)) {
		svcrdma_conn_fault(conn, RPCRDMA_CAUSE(NOT_PROVEN));
		return false;
	}
	/* An idle mount that has come back for its callbacks uses no file handle. */
	if (READ_ONCE(conn->proof.given))
		compat_spare_from_eviction(&conn->xprt);
	return svcrdma_replay_begin(call) && !(call->is_resent && svcrdma_reply_repeat(call));
}

/* The call stays in our own pages. The reply gets as many of the thread's as over TCP. */
int svcrdma_receive_from(struct svc_rqst *rqstp)
{
	struct svc_xprt *xprt = rqstp->rq_xprt;
	struct svcrdma_call *call = svcrdma_receive_take(svcrdma_conn_of(xprt));
	struct xdr_buf *arg = &rqstp->rq_arg;

	svc_xprt_received(xprt);
	compat_start_reply_pages(rqstp);
	if (!call)
		return 0;
	svcrdma_pull_taken(call);
	if (!svcrdma_receive_admit(call)) {
		svcrdma_call_put(call);
		return 0;
	}

	arg->head[0] = call->pull.message.head[0];
	arg->page_len = call->pull.message.page_len;
	if (arg->page_len)
		arg->pages = call->pull.message.pages;
	arg->len = call->pull.message.len;
	arg->buflen = arg->len;
	rqstp->rq_xprt_ctxt = call;
	rqstp->rq_prot = IPPROTO_TCP;
	svc_xprt_copy_addrs(rqstp, xprt);
	svcrdma_receive_mark_secure(rqstp);
	if (!call->is_secure)
		svcrdma_receive_insecure(call->conn, rqstp);
	assign_bit(RQ_LOCAL, &rqstp->rq_flags, test_bit(XPT_LOCAL, &xprt->xpt_flags));
	return arg->len;
}

/*
 * A call that was answered never gets here. Only by closing the connection can
 * we tell the client that this one never will be (RFC 8166, 4.5.4).
 */
void svcrdma_receive_release(struct svc_xprt *xprt, void *context)
{
	struct svcrdma_call *call = context;

	if (!call)
		return;
	svcrdma_conn_fault(call->conn, RPCRDMA_CAUSE(CALL_DROPPED, .xid = call->header.xid));
	svcrdma_replay_end(call);
	svcrdma_call_put(call);
}

int svcrdma_receive_prealloc(struct svcrdma_conn *conn, u32 count)
{
	while (count--) {
		struct svcrdma_call *call = kzalloc(sizeof(*call), GFP_KERNEL);

		if (!call || rpcrdma_buffer_alloc(&call->receive.buffer, svcrdma_conn_device(conn),
						  conn->agreed.receive_size, DMA_FROM_DEVICE,
						  GFP_KERNEL)) {
			kfree(call);
			return -ENOMEM;
		}
		call->conn = conn;
		call->receive.cqe.done = svcrdma_receive_on_completion;
		kref_init(&call->ref);
		list_add(&call->sibling, &conn->calls);
		svcrdma_receive_post(call);
	}
	return 0;
}

/* A call that nfsd still has keeps its pages. */
void svcrdma_receive_free_all(struct svcrdma_conn *conn)
{
	struct svcrdma_call *call, *next;

	list_for_each_entry_safe(call, next, &conn->calls, sibling) {
		rpcrdma_buffer_unmap(&call->receive.buffer, svcrdma_conn_device(conn));
		svcrdma_call_put(call);
	}
}
