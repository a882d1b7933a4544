// SPDX-License-Identifier: GPL-2.0
/*
 * Gives a ready call to an nfsd thread, if it may run, and takes back one that nfsd drops.
 */
#include <rpcrdma/compat.h>

#include "dispatch.h"
#include "pull.h"
#include "replay.h"
#include "reply.h"
#include "report.h"

void svcrdma_dispatch_mark_secure(struct svc_rqst *rqstp)
{
	const struct svcrdma_call *call = rqstp->rq_xprt_ctxt;

	if (call)
		assign_bit(RQ_SECURE, &rqstp->rq_flags, call->is_secure);
}

/* nfsd judges it by the export. Neither NULL nor Kerberos needs a secure connection. */
static void svcrdma_dispatch_insecure(struct svcrdma_conn *conn, struct svc_rqst *rqstp)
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
static bool svcrdma_dispatch_admit(struct svcrdma_call *call)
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
int svcrdma_dispatch_call(struct svc_rqst *rqstp)
{
	struct svc_xprt *xprt = rqstp->rq_xprt;
	struct svcrdma_call *call = svcrdma_call_take(svcrdma_conn_of(xprt));
	struct xdr_buf *arg = &rqstp->rq_arg;

	svc_xprt_received(xprt);
	compat_start_reply_pages(rqstp);
	if (!call)
		return 0;
	svcrdma_call_count_time(call, &call->times.queue);
	svcrdma_pull_taken(call);
	if (!svcrdma_dispatch_admit(call)) {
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
	svcrdma_dispatch_mark_secure(rqstp);
	if (!call->is_secure)
		svcrdma_dispatch_insecure(call->conn, rqstp);
	assign_bit(RQ_LOCAL, &rqstp->rq_flags, test_bit(XPT_LOCAL, &xprt->xpt_flags));
	return arg->len;
}

/*
 * A call that was answered never gets here. Only by closing the connection can
 * we tell the client that this one never will be (RFC 8166, 4.5.4).
 */
void svcrdma_dispatch_release(struct svc_xprt *xprt, void *context)
{
	struct svcrdma_call *call = context;

	if (!call)
		return;
	svcrdma_conn_fault(call->conn, RPCRDMA_CAUSE(CALL_DROPPED, .xid = call->header.xid));
	svcrdma_replay_end(call);
	svcrdma_call_put(call);
}
