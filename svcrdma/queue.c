// SPDX-License-Identifier: GPL-2.0
/*
 * The Send Queue. Jobs wait in order on a backlog, and are posted piece by piece
 * as room appears, by whoever submits one or handles a completion. Nobody sleeps
 * for room, and a chunk of any number of segments takes bounded resources.
 *
 * A failed completion only reports a fault. It frees nothing, so it may be lost
 * or come twice.
 */
#include "mtu.h"
#include "queue.h"
#include "trace.h"
#include "transfer.h"
#include "tunables.h"
#include "watchdog.h"

/* A job's transfers also leave room for its Send. */
#define KEPT_FREE (RPCRDMA_KEPT_FREE + 1)

static void svcrdma_queue_on_completion(struct ib_cq *cq, struct ib_wc *wc);

/* Every request names its work, so that an unsignalled one that fails still tells us why. */
static void svcrdma_queue_add(struct svcrdma_conn *conn, struct svcrdma_work *work,
			      struct rpcrdma_chain *chain, struct ib_send_wr *wr)
{
	for (; wr; wr = wr->next) {
		wr->wr_cqe = &work->cqe;
		wr->send_flags &= ~IB_SEND_SIGNALED;
		rpcrdma_chain_add(chain, wr);
		rpcrdma_sendq_post(&conn->sendq, 1);
	}
	work->cqe.done = svcrdma_queue_on_completion;
	work->serial = conn->sendq.posted;
	list_move_tail(&work->node, &conn->posted);
}

/*
 * If a post fails, part of the chain may be queued, and only the fence settles that.
 * Nothing may follow: a later reply or completion would vouch for the missing data.
 */
static void svcrdma_queue_post(struct svcrdma_conn *conn, struct rpcrdma_chain *chain, bool signal)
{
	const struct ib_send_wr *refused = chain->first;
	struct svcrdma_work *work;
	int error;

	lockdep_assert_held(&conn->mutex);
	if (!chain->length || conn->shut)
		return;
	WARN_ON_ONCE(conn->sendq.posted - conn->sendq.completed > conn->sendq.depth);
	if (rpcrdma_sendq_signal(&conn->sendq, signal))
		chain->last->send_flags |= IB_SEND_SIGNALED;
	svcrdma_watchdog_arm(conn);
	error = ib_post_send(conn->verbs.qp, chain->first, &refused);
	if (!error)
		return;
	conn->shut = true;
	work = container_of(refused->wr_cqe, struct svcrdma_work, cqe);
	svcrdma_conn_fault(conn, RPCRDMA_CAUSE(POST_FAILED, work->operation, .error = error,
					       .xid = work->xid));
}

static bool svcrdma_queue_fits_port(struct svcrdma_conn *conn, const struct svcrdma_work *work,
				    u32 length)
{
	if (svcrdma_mtu_allows(conn, length))
		return true;
	svcrdma_conn_fault(conn, RPCRDMA_CAUSE(MTU_MISMATCH, work->operation, .xid = work->xid));
	return false;
}

/* Bounce buffers can run out. A transfer that is in use will free some, and retry. */
static void svcrdma_queue_lack_mapping(struct svcrdma_conn *conn, const struct svcrdma_work *work,
				       int error)
{
	if (!conn->busy_transfers)
		svcrdma_conn_fault(conn, RPCRDMA_CAUSE(MAPPING_FAILED, work->operation, .error = error,
						       .xid = work->xid));
}

static bool svcrdma_queue_map_send(struct svcrdma_conn *conn, struct svcrdma_job *job)
{
	if (job->layout.length <= rpcrdma_buffer_capacity(job->send) ||
	    !rpcrdma_buffer_map(job->send, conn->verbs.pd, job->layout.length))
		return true;
	svcrdma_queue_lack_mapping(conn, &job->work, -ENOMEM);
	return false;
}

/* Chains the next part of @move. Returns false if that has to wait, or has failed. */
static bool svcrdma_queue_add_transfer(struct svcrdma_conn *conn, struct svcrdma_job *job,
				       const struct svcrdma_move *move, struct rpcrdma_chain *chain)
{
	struct svcrdma_transfer *transfer;
	u32 length = move->length - job->moved;
	struct ib_send_wr *requests;

	if (rpcrdma_sendq_room(&conn->sendq) < SVCRDMA_TRANSFER_REQUESTS + KEPT_FREE)
		return false;
	transfer = svcrdma_transfer_peek(conn);
	if (!transfer)
		return false;
	transfer->work.xid = job->work.xid;
	transfer->work.procedure = job->work.procedure;
	transfer->work.operation = job->send ? RPCRDMA_OP_WRITE : RPCRDMA_OP_READ;
	if (conn->watchdog.is_slow)
		length = min(length, RPCRDMA_STALL_WINDOW);
	length = svcrdma_transfer_cover(conn, transfer, &job->message, move->local + job->moved,
					length);
	if (!svcrdma_queue_fits_port(conn, &transfer->work, length))
		return false;
	do {
		requests = svcrdma_transfer_map(conn, transfer, move->handle,
						move->remote + job->moved);
	} while (requests == ERR_PTR(-EINVAL) &&
		 svcrdma_transfer_shorten(conn, transfer, &job->message, move->local + job->moved,
					  &length));
	if (IS_ERR(requests)) {
		svcrdma_queue_lack_mapping(conn, &transfer->work, PTR_ERR(requests));
		return false;
	}
	transfer->work.length = length;
	svcrdma_queue_add(conn, &transfer->work, chain, requests);
	if (conn->watchdog.is_slow && rpcrdma_sendq_signal(&conn->sendq, true))
		chain->last->send_flags |= IB_SEND_SIGNALED;
	WRITE_ONCE(conn->busy_transfers, conn->busy_transfers + 1);
	rpcrdma_poller_recall(&conn->verbs.poller);
	conn->most_busy_transfers = max(conn->most_busy_transfers, conn->busy_transfers);
	job->moved += length;
	if (job->send)
		svcrdma_count(writes);
	else
		svcrdma_count(reads);
	return true;
}

static bool svcrdma_queue_add_transfers(struct svcrdma_conn *conn, struct svcrdma_job *job,
					struct rpcrdma_chain *chain)
{
	for (; job->next_move < job->layout.count; job->next_move++, job->moved = 0) {
		const struct svcrdma_move *move = &job->layout.moves[job->next_move];

		while (move->kind == SVCRDMA_MOVE_RDMA && job->moved < move->length)
			if (!svcrdma_queue_add_transfer(conn, job, move, chain))
				return false;
	}
	return true;
}

/*
 * Posts what it can of @job, and returns true if that was the rest of it. A plain
 * Send goes unsignalled, unless it took the last buffer.
 */
static bool svcrdma_queue_post_job(struct svcrdma_conn *conn, struct svcrdma_job *job)
{
	struct ib_send_wr send = {
		.opcode = job->invalidates ? IB_WR_SEND_WITH_INV : IB_WR_SEND,
		.ex.invalidate_rkey = job->handle,
	};
	struct rpcrdma_chain chain = {};

	if (job->send && (!svcrdma_queue_fits_port(conn, &job->work, job->layout.length) ||
			  !svcrdma_queue_map_send(conn, job)))
		return false;
	if (rpcrdma_sendq_room(&conn->sendq) < KEPT_FREE ||
	    !svcrdma_queue_add_transfers(conn, job, &chain)) {
		svcrdma_queue_post(conn, &chain, true);
		return false;
	}
	if (job->send) {
		send.sg_list = job->send->sges;
		send.num_sge = rpcrdma_buffer_lend(job->send, svcrdma_conn_device(conn),
						   job->layout.length);
		trace_svcrdma_post_send(conn, job->work.xid, job->layout.length,
					job->invalidates ? job->handle : 0);
	}
	job->work.length = job->send ? job->layout.length : 0;
	svcrdma_queue_add(conn, &job->work, &chain, job->send ? &send : NULL);
	svcrdma_queue_post(conn, &chain, job->layout.uses_rdma || list_empty(&conn->free_replies) ||
			   rpcrdma_verbs_must_signal(&conn->verbs, job->layout.length));
	if (!job->layout.uses_rdma)
		svcrdma_job_count_sent(conn, job);
	return true;
}

static bool svcrdma_queue_run(struct svcrdma_conn *conn)
{
	struct svcrdma_job *job;

	while ((job = list_first_entry_or_null(&conn->backlog, struct svcrdma_job, work.node)))
		if (!svcrdma_queue_post_job(conn, job))
			return false;
	return true;
}

void svcrdma_queue_submit(struct svcrdma_conn *conn, struct svcrdma_job *job)
{
	bool stalled = !list_empty(&conn->backlog);

	lockdep_assert_held(&conn->mutex);
	job->next_move = 0;
	job->moved = 0;
	list_add_tail(&job->work.node, &conn->backlog);
	if (stalled || !svcrdma_queue_run(conn))
		svcrdma_count(send_queue_waits);
}

/*
 * A completion stands for all earlier requests, except that only a Read's stands for a
 * Read: Soft-iWARP completes later Sends and Writes first. A run of Reads ends signalled.
 */
static void svcrdma_queue_retire(struct svcrdma_conn *conn, const struct svcrdma_work *completed)
{
	bool is_read = completed->operation == RPCRDMA_OP_READ;
	u32 serial = completed->serial;
	struct svcrdma_work *work;

	lockdep_assert_held(&conn->mutex);
	if (rpcrdma_serial_is_later(serial, conn->latest_completion))
		conn->latest_completion = serial;
	while ((work = list_first_entry_or_null(&conn->posted, struct svcrdma_work, node)) &&
	       !rpcrdma_serial_is_later(work->serial, conn->latest_completion)) {
		if (work->operation == RPCRDMA_OP_READ &&
		    (!is_read || rpcrdma_serial_is_later(work->serial, serial)))
			break;
		rpcrdma_sendq_complete(&conn->sendq, work->serial);
		list_del_init(&work->node);
		work->retire(conn, work);
	}
}

static void svcrdma_queue_on_completion(struct ib_cq *cq, struct ib_wc *wc)
{
	struct svcrdma_work *work = container_of(wc->wr_cqe, struct svcrdma_work, cqe);
	struct svcrdma_conn *conn = svcrdma_conn_of_poller(cq->cq_context);
	bool had_write_space;

	svcrdma_trace_completion(conn, wc, work->operation, work->xid);
	if (wc->status != IB_WC_SUCCESS) {
		svcrdma_conn_fault(conn, rpcrdma_completion_cause(wc, work->operation, work->xid));
		return;
	}

	mutex_lock(&conn->mutex);
	had_write_space = svcrdma_conn_has_write_space(conn);
	if (!conn->shut && !rpcrdma_sendq_is_complete(&conn->sendq, work->serial)) {
		conn->has_progress = true;
		svcrdma_queue_retire(conn, work);
		svcrdma_queue_run(conn);
	}
	mutex_unlock(&conn->mutex);

	if (!had_write_space) {
		spin_lock(&conn->lock);
		svcrdma_conn_wake_nfsd(conn);
		spin_unlock(&conn->lock);
	}
}

static void svcrdma_queue_retire_probe(struct svcrdma_conn *conn, struct svcrdma_work *work)
{
	conn->probe_posted = false;
}

/* The probe passes the backlog, whose stall may be just what it has to detect. */
void svcrdma_queue_probe(struct svcrdma_conn *conn)
{
	struct ib_rdma_wr write = rpcrdma_verbs_probe(&conn->probe.cqe);
	struct rpcrdma_chain chain = {};

	lockdep_assert_held(&conn->mutex);
	if (conn->probe_posted)
		return;
	conn->probe_posted = true;
	svcrdma_queue_add(conn, &conn->probe, &chain, &write.wr);
	svcrdma_queue_post(conn, &chain, true);
}

int svcrdma_queue_prealloc(struct svcrdma_conn *conn)
{
	lockdep_assert_held(&conn->mutex);
	INIT_LIST_HEAD(&conn->probe.node);
	conn->probe.operation = RPCRDMA_OP_PROBE;
	conn->probe.retire = svcrdma_queue_retire_probe;
	return svcrdma_transfer_prealloc(conn);
}
