// SPDX-License-Identifier: GPL-2.0
/*
 * A call's references, and its places: posted as a Receive, or ready for an nfsd thread.
 */
#include "call.h"
#include "pool.h"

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

void svcrdma_call_post(struct svcrdma_call *call)
{
	struct svcrdma_conn *conn = call->conn;
	int error;

	lockdep_assert_held(&conn->mutex);
	if (WARN_ON_ONCE(call->receive.posted))
		return;
	error = rpcrdma_receive_post(&call->receive, &conn->verbs);
	if (error)
		svcrdma_conn_fault(conn, RPCRDMA_CAUSE(POST_FAILED, RPCRDMA_OP_RECEIVE,
						       .error = error));
}

static void svcrdma_call_end(struct svcrdma_call *call)
{
	lockdep_assert_held(&call->conn->mutex);
	svcrdma_pool_give(&call->pull.pages);
	svcrdma_job_put_pages(call->conn, &call->pull);
	call->payload_count = 0;
	WRITE_ONCE(call->conn->active_calls, call->conn->active_calls - 1);
	WRITE_ONCE(call->arrived_at, 0);
}

void svcrdma_call_recycle(struct svcrdma_call *call)
{
	svcrdma_call_end(call);
	svcrdma_call_post(call);
}

/* In place of that, if the connection has a Receive too many. */
void svcrdma_call_remove(struct svcrdma_call *call)
{
	struct svcrdma_conn *conn = call->conn;

	svcrdma_call_end(call);
	spin_lock(&conn->lock);
	list_del(&call->sibling);
	spin_unlock(&conn->lock);
	rpcrdma_buffer_unmap(&call->receive.buffer, svcrdma_conn_device(conn));
	svcrdma_call_put(call);
}

/* Frees the arrays that earlier calls have left with the Receives. */
void svcrdma_call_trim(struct svcrdma_conn *conn)
{
	struct svcrdma_call *call;

	lockdep_assert_held(&conn->mutex);
	list_for_each_entry(call, &conn->calls, sibling)
		if (call->receive.posted && call->pull.capacity)
			svcrdma_job_free(conn, &call->pull);
}

void svcrdma_call_ready(struct svcrdma_call *call)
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
struct svcrdma_call *svcrdma_call_take(struct svcrdma_conn *conn)
{
	struct svcrdma_call *call;

	rpcrdma_poller_run(&conn->verbs.poller);
	spin_lock(&conn->lock);
	call = list_first_entry_or_null(&conn->ready, struct svcrdma_call, node);
	if (call) {
		list_del(&call->node);
		kref_get(&call->ref);
	}
	if (list_empty(&conn->ready))
		clear_bit(XPT_DATA, &conn->xprt.xpt_flags);
	spin_unlock(&conn->lock);
	smp_mb__after_atomic();		/* an interrupt's XPT_DATA is not lost with it */
	if (rpcrdma_poller_awaits_poll(&conn->verbs.poller))
		set_bit(XPT_DATA, &conn->xprt.xpt_flags);
	return call;
}

/* A call that nfsd still has keeps its pages. */
void svcrdma_call_free_all(struct svcrdma_conn *conn)
{
	struct svcrdma_call *call, *next;

	WARN_ON_ONCE(conn->verbs.qp);
	list_for_each_entry_safe(call, next, &conn->calls, sibling) {
		rpcrdma_buffer_unmap(&call->receive.buffer, svcrdma_conn_device(conn));
		svcrdma_call_put(call);
	}
}
