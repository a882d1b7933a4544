// SPDX-License-Identifier: GPL-2.0
/*
 * Receive completions. Messages are checked and classified here, so that an nfsd
 * thread is woken only for a whole, well-formed call.
 */
#include <rpcrdma/credits.h>
#include <rpcrdma/greeting.h>

#include "backchannel.h"
#include "lineage.h"
#include "proof.h"
#include "pull.h"
#include "receive.h"
#include "replay.h"
#include "reply.h"
#include "trace.h"
#include "tunables.h"

static void svcrdma_receive_on_completion(struct ib_cq *cq, struct ib_wc *wc);

static int svcrdma_receive_add(struct svcrdma_conn *conn, gfp_t gfp)
{
	struct svcrdma_call *call = kzalloc(sizeof(*call), gfp);

	lockdep_assert_held(&conn->mutex);
	if (!call || rpcrdma_receive_alloc(&call->receive, &conn->verbs, conn->agreed.receive_size, gfp)) {
		kfree(call);
		return -ENOMEM;
	}
	call->conn = conn;
	call->receive.cqe.done = svcrdma_receive_on_completion;
	kref_init(&call->ref);
	spin_lock(&conn->lock);
	list_add(&call->sibling, &conn->calls);
	spin_unlock(&conn->lock);
	svcrdma_call_post(call);
	return 0;
}

/*
 * All at once or not yet: the client has a Receive for one notice, and asks for no more until
 * it has heard. The worker tries again, as the client may have no credit left to ask with.
 */
void svcrdma_receive_raise_grant(struct svcrdma_conn *conn)
{
	lockdep_assert_held(&conn->mutex);
	if (conn->wanted_grant <= conn->grant || conn->shut)
		return;
	for (; conn->grant + conn->ungranted < conn->wanted_grant; conn->ungranted++)
		if (svcrdma_receive_add(conn, GFP_KERNEL | __GFP_NORETRY | __GFP_NOWARN))
			return;
	conn->ungranted -= conn->wanted_grant - conn->grant;
	WRITE_ONCE(conn->grant, conn->wanted_grant);
	/* The greeting's own reply will tell. */
	if (conn->served)
		svcrdma_reply_send_grant_notice(conn);
}

static void svcrdma_receive_note_request(struct svcrdma_conn *conn, const struct rpcrdma_header *header)
{
	u32 wanted = min(rpcrdma_header_credits(header), conn->credits);

	if (wanted <= conn->grant)
		return;
	conn->wanted_grant = wanted;
	svcrdma_receive_raise_grant(conn);
}

static void svcrdma_receive_discard(struct svcrdma_call *call, enum rpcrdma_verdict verdict)
{
	struct svcrdma_conn *conn = call->conn;

	if (verdict != RPCRDMA_DECODED || !rpcrdma_is_credit_return(&call->header) ||
	    !svcrdma_conn_grants_on_demand(conn) || conn->grant <= RPCRDMA_LEAST_CREDITS) {
		svcrdma_call_recycle(call);
		return;
	}
	conn->returns++;
	conn->wanted_grant = 0;
	WRITE_ONCE(conn->grant, conn->grant - 1);
	svcrdma_call_remove(call);
}

/* Returns false if the connection is to end, and none of its calls may run. */
static bool svcrdma_receive_greeting(struct svcrdma_conn *conn, const struct rpcrdma_header *header)
{
	struct rpcrdma_greeting greeting;
	struct rpcrdma_cause cause = {};

	lockdep_assert_held(&conn->mutex);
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
static void svcrdma_receive_classify(struct svcrdma_call *call, u32 length)
{
	struct rpcrdma_header *header = &call->header;
	const struct rpcrdma_buffer *buffer = &call->receive.buffer;
	enum rpcrdma_verdict verdict = rpcrdma_decode(header, buffer->pages, buffer->start, length);

	trace_svcrdma_decode_rqst(call->conn, header);
	if (verdict == RPCRDMA_DECODED && !header->segments && rpcrdma_carries(header, RPC_REPLY)) {
		svcrdma_backchannel_receive(call->conn, header);
		svcrdma_call_recycle(call);
	} else if (verdict == RPCRDMA_BAD_VERSION && length >= RPCRDMA_MIN_HEADER) {
		svcrdma_reply_refuse(call, RPCRDMA_ERR_VERS);
	} else if (length < RPCRDMA_MIN_HEADER || header->type == RPCRDMA_ERROR ||
		   header->type == RPCRDMA_DONE) {
		svcrdma_receive_discard(call, verdict);
	} else if (verdict != RPCRDMA_DECODED) {
		svcrdma_reply_refuse(call, RPCRDMA_ERR_CHUNK);
	} else if (call->conn->refused || !svcrdma_receive_greeting(call->conn, header)) {
		svcrdma_call_recycle(call);
	} else {
		svcrdma_receive_note_request(call->conn, header);
		svcrdma_replay_note(call);
		svcrdma_pull_submit(call);
	}
}

static void svcrdma_receive_check(struct svcrdma_call *call, u32 length)
{
	const struct rpcrdma_buffer *buffer = &call->receive.buffer;
	struct svcrdma_conn *conn = call->conn;

	if (!conn->proof.answered) {
		svcrdma_receive_classify(call, length);
	} else if (rpcrdma_has_trailer(buffer->pages, buffer->start, length, conn->proof.answer)) {
		svcrdma_receive_classify(call, length - RPCRDMA_TRAILER_SIZE);
	} else {
		conn->refused = true;
		svcrdma_conn_fault(conn, RPCRDMA_CAUSE(FORGED_MESSAGE));
		svcrdma_call_recycle(call);
	}
}

static void svcrdma_receive_on_completion(struct ib_cq *cq, struct ib_wc *wc)
{
	struct svcrdma_call *call = container_of(wc->wr_cqe, struct svcrdma_call, receive.cqe);
	struct svcrdma_conn *conn = svcrdma_conn_of_poller(cq->cq_context);

	svcrdma_trace_completion(conn, wc, RPCRDMA_OP_RECEIVE, 0);
	if (wc->status != IB_WC_SUCCESS)
		svcrdma_conn_fault(conn, rpcrdma_completion_cause(wc, RPCRDMA_OP_RECEIVE, 0));

	mutex_lock(&conn->mutex);
	if (rpcrdma_receive_complete(&call->receive, &conn->verbs, wc) && !conn->shut) {
		if (!conn->has_received)
			svcrdma_conn_note_first_message(conn);
		conn->has_received = true;
		conn->has_progress = true;
		WRITE_ONCE(conn->active_calls, conn->active_calls + 1);
		WRITE_ONCE(call->arrived_at, jiffies ?: 1);
		svcrdma_count(receives);
		call->times = (struct svcrdma_times){ conn->interrupted_at, conn->interrupted_at };
		svcrdma_receive_check(call, wc->byte_len);
		if (unlikely(READ_ONCE(conn->owes_drain_notice)))
			svcrdma_reply_send_drain_notice(conn);
	}
	mutex_unlock(&conn->mutex);
}

int svcrdma_receive_prealloc(struct svcrdma_conn *conn, u32 count)
{
	while (count--)
		if (svcrdma_receive_add(conn, GFP_KERNEL))
			return -ENOMEM;
	return 0;
}
