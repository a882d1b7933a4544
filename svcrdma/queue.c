// SPDX-License-Identifier: GPL-2.0
/*
 * The Send Queue. Jobs wait in order on a backlog, and are posted piece by piece
 * as room appears, by whoever submits one or handles a completion. Nobody sleeps
 * for room, and a chunk of any number of segments takes bounded resources.
 *
 * A failed completion only reports a fault. It frees nothing, so it may be lost
 * or come twice. conn->gate guards everything here.
 */
#include <rdma/rw.h>

#include "mtu.h"
#include "queue.h"
#include "trace.h"
#include "tunables.h"

/* Invalidate, register, transfer. */
#define REQUESTS_WITH_MR 3U
/* A job's transfers also leave room for its Send. */
#define KEPT_FREE (RPCRDMA_KEPT_FREE + 1)

/* Part of one segment, on its way. */
struct svcrdma_transfer {
	struct svcrdma_work work;
	struct rdma_rw_ctx rw;
	struct sg_table table;
	u32 entries;		/* mapped */
};

int svcrdma_job_reserve(struct svcrdma_job *job, const struct rpcrdma_header *header)
{
	u32 capacity = roundup_pow_of_two(svcrdma_layout_capacity(header));

	if (capacity <= job->capacity)
		return 0;
	kvfree(job->layout.moves);
	job->layout.moves = kvmalloc_array(capacity, sizeof(*job->layout.moves), GFP_KERNEL);
	job->capacity = job->layout.moves ? capacity : 0;
	return job->layout.moves ? 0 : -ENOMEM;
}

void svcrdma_job_free(struct svcrdma_job *job)
{
	rpcrdma_pages_free(&job->pages);
	kvfree(job->layout.moves);
}

static enum dma_data_direction svcrdma_transfer_direction(const struct svcrdma_transfer *transfer)
{
	return transfer->work.operation == RPCRDMA_OP_READ ? DMA_FROM_DEVICE : DMA_TO_DEVICE;
}

static void svcrdma_transfer_retire(struct svcrdma_conn *conn, struct svcrdma_work *work)
{
	struct svcrdma_transfer *transfer = container_of(work, struct svcrdma_transfer, work);

	rdma_rw_ctx_destroy(&transfer->rw, conn->verbs.qp, conn->cm_id->port_num,
			    transfer->table.sgl, transfer->entries,
			    svcrdma_transfer_direction(transfer));
	list_add(&work->node, &conn->free_transfers);
}

static int svcrdma_transfer_add(struct svcrdma_conn *conn)
{
	struct svcrdma_transfer *transfer = kzalloc(sizeof(*transfer), GFP_KERNEL);

	if (!transfer || sg_alloc_table(&transfer->table, conn->transfer_pages, GFP_KERNEL)) {
		kfree(transfer);
		return -ENOMEM;
	}
	transfer->work.retire = svcrdma_transfer_retire;
	list_add(&transfer->work.node, &conn->free_transfers);
	conn->transfer_count++;
	return 0;
}

/* It stays on the free list. If there is none, one is in use and will come back. */
static struct svcrdma_transfer *svcrdma_transfer_peek(struct svcrdma_conn *conn)
{
	if (list_empty(&conn->free_transfers) && conn->transfer_count < SVCRDMA_MAX_TRANSFERS)
		svcrdma_transfer_add(conn);
	return list_first_entry_or_null(&conn->free_transfers, struct svcrdma_transfer, work.node);
}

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

/* If a post fails, part of the chain may be queued. Only the fence settles that. */
static void svcrdma_queue_post(struct svcrdma_conn *conn, struct rpcrdma_chain *chain, bool signal)
{
	int error;

	if (!chain->length)
		return;
	if (rpcrdma_sendq_signal(&conn->sendq, signal))
		chain->last->send_flags |= IB_SEND_SIGNALED;
	error = ib_post_send(conn->verbs.qp, chain->first, NULL);
	if (error)
		svcrdma_conn_fault(conn, RPCRDMA_CAUSE(POST_FAILED, .error = error));
}

static bool svcrdma_queue_has_room(const struct svcrdma_conn *conn, u32 entries)
{
	u32 per_request = max(min(conn->verbs.qp->max_read_sge, conn->verbs.qp->max_write_sge), 1U);
	u32 requests = max(DIV_ROUND_UP(entries, per_request), REQUESTS_WITH_MR);

	return rpcrdma_sendq_room(&conn->sendq) >= requests + KEPT_FREE;
}

static bool svcrdma_queue_fits_port(struct svcrdma_conn *conn, const struct svcrdma_work *work,
				    u32 length)
{
	if (svcrdma_mtu_allows(conn, length))
		return true;
	svcrdma_conn_fault(conn, RPCRDMA_CAUSE(MTU_MISMATCH, work->operation, .xid = work->xid));
	return false;
}

/* Chains the next part of @move. Returns false if that has to wait, or has failed. */
static bool svcrdma_queue_add_transfer(struct svcrdma_conn *conn, struct svcrdma_job *job,
				       const struct svcrdma_move *move, struct rpcrdma_chain *chain)
{
	struct svcrdma_transfer *transfer = svcrdma_transfer_peek(conn);
	u32 port = conn->cm_id->port_num, length = move->length - job->moved;
	int status;

	if (!transfer)
		return false;
	transfer->entries = rpcrdma_xdr_to_sg(&job->message, move->local + job->moved, &length,
					      transfer->table.sgl, conn->transfer_pages);
	if (!svcrdma_queue_has_room(conn, transfer->entries))
		return false;

	transfer->work.xid = job->work.xid;
	transfer->work.procedure = job->work.procedure;
	transfer->work.operation = job->send ? RPCRDMA_OP_WRITE : RPCRDMA_OP_READ;
	if (!svcrdma_queue_fits_port(conn, &transfer->work, length))
		return false;
	status = rdma_rw_ctx_init(&transfer->rw, conn->verbs.qp, port, transfer->table.sgl,
				  transfer->entries, 0, move->remote + job->moved, move->handle,
				  svcrdma_transfer_direction(transfer));
	if (status < 0) {
		svcrdma_conn_fault(conn, RPCRDMA_CAUSE(MAPPING_FAILED, transfer->work.operation,
						       .error = status, .xid = job->work.xid));
		return false;
	}
	svcrdma_queue_add(conn, &transfer->work, chain,
			  rdma_rw_ctx_wrs(&transfer->rw, conn->verbs.qp, port, NULL, NULL));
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
	struct ib_sge sges[RPCRDMA_BUFFER_PAGES];
	struct ib_send_wr send = {
		.sg_list = sges,
		.opcode = job->invalidates ? IB_WR_SEND_WITH_INV : IB_WR_SEND,
		.ex.invalidate_rkey = job->handle,
	};
	struct rpcrdma_chain chain = {};

	if (job->send && !svcrdma_queue_fits_port(conn, &job->work, job->layout.length))
		return false;
	if (rpcrdma_sendq_room(&conn->sendq) < KEPT_FREE ||
	    !svcrdma_queue_add_transfers(conn, job, &chain)) {
		svcrdma_queue_post(conn, &chain, true);
		return false;
	}
	if (job->send) {
		send.num_sge = rpcrdma_buffer_lend(job->send, conn->verbs.pd, job->layout.length,
						   sges);
		trace_svcrdma_post_send(conn, job->work.xid, job->layout.length,
					job->invalidates ? job->handle : 0);
	}
	svcrdma_queue_add(conn, &job->work, &chain, job->send ? &send : NULL);
	svcrdma_queue_post(conn, &chain, job->layout.uses_rdma || list_empty(&conn->free_replies));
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

	job->next_move = 0;
	job->moved = 0;
	list_add_tail(&job->work.node, &conn->backlog);
	if (stalled || !svcrdma_queue_run(conn))
		svcrdma_count(send_queue_waits);
}

static void svcrdma_queue_retire(struct svcrdma_conn *conn)
{
	struct svcrdma_work *work;

	while ((work = list_first_entry_or_null(&conn->posted, struct svcrdma_work, node)) &&
	       rpcrdma_sendq_is_complete(&conn->sendq, work->serial)) {
		list_del_init(&work->node);
		work->retire(conn, work);
	}
}

static void svcrdma_queue_on_completion(struct ib_cq *cq, struct ib_wc *wc)
{
	struct svcrdma_work *work = container_of(wc->wr_cqe, struct svcrdma_work, cqe);
	struct svcrdma_conn *conn = cq->cq_context;
	bool had_write_space;

	svcrdma_trace_completion(conn, wc, work->operation, work->xid);
	if (wc->status != IB_WC_SUCCESS) {
		svcrdma_conn_fault(conn, rpcrdma_completion_cause(wc, work->operation, work->xid));
		return;
	}

	mutex_lock(&conn->gate);
	had_write_space = svcrdma_conn_has_write_space(conn);
	if (!conn->shut && rpcrdma_sendq_complete(&conn->sendq, work->serial)) {
		conn->heard = true;
		svcrdma_queue_retire(conn);
		svcrdma_queue_run(conn);
	}
	mutex_unlock(&conn->gate);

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

	conn->probe_posted = true;
	svcrdma_queue_add(conn, &conn->probe, &chain, &write.wr);
	svcrdma_queue_post(conn, &chain, true);
}

int svcrdma_queue_stock(struct svcrdma_conn *conn)
{
	INIT_LIST_HEAD(&conn->probe.node);
	conn->probe.operation = RPCRDMA_OP_PROBE;
	conn->probe.retire = svcrdma_queue_retire_probe;
	return svcrdma_transfer_add(conn);
}

/*
 * rdma_rw needs the queue pair to unmap, so this cannot wait for the fence. The
 * queue pair is in the error state, and the pages are kept until it is destroyed.
 */
void svcrdma_queue_unmap_all(struct svcrdma_conn *conn)
{
	struct svcrdma_work *work, *next;

	mutex_lock(&conn->gate);
	list_for_each_entry_safe(work, next, &conn->posted, node) {
		list_del_init(&work->node);
		if (work->retire == svcrdma_transfer_retire)
			svcrdma_transfer_retire(conn, work);
	}
	mutex_unlock(&conn->gate);
}

void svcrdma_queue_free_all(struct svcrdma_conn *conn)
{
	struct svcrdma_transfer *transfer, *next;

	list_for_each_entry_safe(transfer, next, &conn->free_transfers, work.node) {
		sg_free_table(&transfer->table);
		kfree(transfer);
	}
}
