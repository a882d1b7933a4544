// SPDX-License-Identifier: GPL-2.0
/*
 * Queue pairs. A post only queues; the device gets to it at the next step. A
 * request keeps its place until its completion, or a later one, has been polled.
 */
#include "device.h"

#define PACE_MS		10
#define HEADER_BYTES	64

static LIST_HEAD(qps);

static void queue_init(struct fake_queue *queue, u32 depth, u32 max_sges)
{
	fake_check(depth <= fake.adapter->depth && max_sges <= fake.adapter->sges,
		   "a queue exceeds the device's limits");
	*queue = (struct fake_queue){ .depth = depth, .max_sges = max_sges,
				      .requests = calloc(depth, sizeof(*queue->requests)) };
}

struct fake_request *fake_queue_at(const struct fake_queue *queue, u32 serial)
{
	return queue->requests[serial % queue->depth];
}

static struct fake_request *queue_add(struct fake_queue *queue, const struct ib_send_wr *wr)
{
	struct fake_request *request = malloc(sizeof(*request));

	fake_check(queue->posted - queue->retired < queue->depth, "a work queue overflows");
	fake_check(wr->num_sge <= queue->max_sges, "a request has too many SGEs");
	fake_check(wr->wr_cqe && wr->wr_cqe->done, "a request could fail without a handler");
	*request = (struct fake_request){ *wr };
	for (int i = 0; i < wr->num_sge; i++) {
		fake_check(wr->sg_list[i].length, "an SGE is empty, which some adapters take for 2 GiB");
		request->sges[i] = wr->sg_list[i];
		fake_dma_pin(request->sges[i].addr);
	}
	queue->requests[queue->posted++ % queue->depth] = request;
	return request;
}

/* Retires every request below @serial. */
void fake_queue_retire(struct fake_queue *queue, u32 serial)
{
	for (; queue->retired < serial; queue->retired++) {
		struct fake_request *request = fake_queue_at(queue, queue->retired);

		for (int i = 0; i < request->wr.num_sge; i++)
			fake_dma_unpin(request->sges[i].addr);
		if (request->wr.opcode == IB_WR_LOCAL_INV && request->succeeded)
			fake_mr_release(request->wr.ex.invalidate_rkey);
		free(request);
	}
}

static void queue_free(struct fake_queue *queue)
{
	fake_queue_retire(queue, queue->posted);
	free(queue->requests);
}

static void await_firmware(void)
{
	fake.creating_qps++;
	fake.most_creating_qps = max(fake.most_creating_qps, fake.creating_qps);
	fake_run(fake.create_qp_ms);
	fake.creating_qps--;
}

int rdma_create_qp(struct rdma_cm_id *id, struct ib_pd *pd, struct ib_qp_init_attr *attr)
{
	const struct ib_qp_cap *cap = &attr->cap;
	struct fake_qp *qp;

	if (fake.create_qp_ms)
		await_firmware();
	if (fake.adapter->send_depth && cap->max_send_wr > fake.adapter->send_depth) {
		fake.refused_qps++;
		return -ENOMEM;
	}

	qp = kzalloc(sizeof(*qp), GFP_KERNEL);
	if (!qp)
		return -ENOMEM;
	qp->qp = (struct ib_qp){ pd, 1, cap->max_send_sge, cap->max_send_sge };
	qp->attr = *attr;
	qp->id = fake_id_of(id);
	queue_init(&qp->sends, cap->max_send_wr, cap->max_send_sge);
	queue_init(&qp->receives, cap->max_recv_wr, cap->max_recv_sge);
	fake_check(attr->send_cq == attr->recv_cq, "this adapter has one CQ for both queues");
	fake_cq_attach(attr->send_cq, cap->max_send_wr + cap->max_recv_wr);
	list_add_tail(&qp->node, &qps);
	pd->users++;
	id->qp = &qp->qp;
	if (!fake_rw_create_pool(qp))
		return 0;
	rdma_destroy_qp(id);
	return -ENOMEM;
}

void rdma_destroy_qp(struct rdma_cm_id *id)
{
	struct fake_qp *qp = fake_qp_of(id->qp);

	might_sleep();
	qp->failed = true;
	list_del(&qp->node);
	fake_cq_detach(qp->attr.send_cq);
	queue_free(&qp->sends);
	queue_free(&qp->receives);
	fake_mr_release_all(qp->qp.pd);
	fake_rw_destroy_pool(qp);
	qp->qp.pd->users--;
	kfree(qp);
	id->qp = NULL;
}

int ib_modify_qp(struct ib_qp *qp, struct ib_qp_attr *attr, int mask)
{
	might_sleep();
	fake_check(mask == IB_QP_STATE && attr->qp_state == IB_QPS_ERR, "an unknown transition");
	fake_qp_of(qp)->failed = true;
	return 0;
}

int ib_post_recv(struct ib_qp *qp, const struct ib_recv_wr *wr, const struct ib_recv_wr **bad)
{
	for (; wr; wr = wr->next) {
		if (fake_strikes(FAKE_POST))
			return -EINVAL;
		queue_add(&fake_qp_of(qp)->receives,
			  &(struct ib_send_wr){ NULL, wr->wr_cqe, wr->sg_list, wr->num_sge });
	}
	return 0;
}

int ib_post_send(struct ib_qp *ib_qp, const struct ib_send_wr *first, const struct ib_send_wr **bad)
{
	struct fake_qp *qp = fake_qp_of(ib_qp);

	fake_check(qp->connected || qp->failed, "a request is posted before connecting");
	for (const struct ib_send_wr *wr = first; wr; wr = wr->next) {
		const struct ib_rdma_wr *rdma = container_of(wr, struct ib_rdma_wr, wr);
		const struct ib_reg_wr *registration = container_of(wr, struct ib_reg_wr, wr);
		struct fake_request *request;

		if (fake_strikes(FAKE_POST)) {
			fake.partial_posts += wr != first;
			if (bad)
				*bad = wr;
			return -EINVAL;
		}
		request = queue_add(&qp->sends, wr);
		fake.fullest_send_queue = max(fake.fullest_send_queue,
					      qp->sends.posted - qp->sends.retired);
		if (wr->opcode == IB_WR_REG_MR) {
			fake_mr_post(registration);
			request->key = registration->key;
			request->access = registration->access;
		} else if (wr->opcode == IB_WR_RDMA_READ || wr->opcode == IB_WR_RDMA_WRITE) {
			request->key = rdma->rkey;
			request->remote = rdma->remote_addr;
		}
	}
	return 0;
}

u32 fake_request_length(const struct fake_request *request)
{
	u32 length = 0;

	for (int i = 0; i < request->wr.num_sge; i++)
		length += request->sges[i].length;
	return length;
}

/* Gathers or scatters the first @length bytes of a request. */
void fake_qp_copy(const struct fake_request *request, void *data, u32 length,
		  enum dma_data_direction direction)
{
	for (const struct ib_sge *sge = request->sges; length; sge++) {
		u32 step = min(length, sge->length);

		if (sge->lkey == FAKE_LOCAL_KEY)
			fake_dma_copy(sge->addr, data, step, direction);
		else
			fake_check(fake_mr_copy(sge->lkey, sge->addr, data, step, IB_ACCESS_LOCAL_WRITE),
				   "a local key or range is wrong");
		data += step;
		length -= step;
	}
}

static enum ib_wc_status execute(struct fake_qp *qp, const struct fake_request *request)
{
	if (fake_strikes(FAKE_EXECUTION))
		return IB_WC_RETRY_EXC_ERR;
	if (request->wr.opcode == IB_WR_REG_MR) {
		fake_mr_register(request->key, request->access);
	} else if (request->wr.opcode == IB_WR_LOCAL_INV) {
		fake_check(fake_mr_invalidate(request->wr.ex.invalidate_rkey),
			   "a key that is not valid is invalidated");
		fake.local_invalidations++;
	} else {
		return fake_peer_serve(qp->id, request);
	}
	return IB_WC_SUCCESS;
}

static void complete_next(struct fake_qp *qp, struct fake_queue *queue, enum ib_wc_status status)
{
	const struct ib_send_wr *wr = &fake_queue_at(queue, queue->completed++)->wr;

	if (status != IB_WC_SUCCESS || wr->send_flags & IB_SEND_SIGNALED)
		fake_cq_add(qp->attr.send_cq, (struct ib_wc){ wr->wr_cqe, status }, queue,
			    queue->completed);
}

static void execute_next(struct fake_qp *qp)
{
	struct fake_queue *sends = &qp->sends;
	struct fake_request *request = fake_queue_at(sends, sends->executed);
	enum ib_wc_status status = execute(qp, request);

	request->succeeded = status == IB_WC_SUCCESS;
	if (request->succeeded) {
		sends->executed++;
		return;
	}
	while (sends->completed < sends->executed)
		complete_next(qp, sends, IB_WC_SUCCESS);
	complete_next(qp, sends, status);
	qp->failed = true;
}

static bool wants_wire(const struct fake_qp *qp)
{
	return qp->sends.executed < qp->sends.posted && !qp->failed && !qp->dead && !fake.stalled &&
	       !qp->id->rail->cut;
}

/* Packets take turns, so each busy queue pair gets as much as any other. */
void fake_qp_share_bandwidth(struct work_struct *pacer)
{
	struct fake_rail *rail = container_of(pacer, struct fake_rail, pacer);
	struct fake_qp *qp;
	u32 busy = 0;

	list_for_each_entry(qp, &qps, node)
		busy += qp->id->rail == rail && wants_wire(qp);
	list_for_each_entry(qp, &qps, node)
		if (qp->id->rail == rail && wants_wire(qp))
			qp->allowance += rail->bytes_per_ms * PACE_MS / busy;
}

static bool carry_next(struct fake_qp *qp)
{
	struct fake_rail *rail = qp->id->rail;
	u32 bytes;

	if (!rail->bytes_per_ms)
		return true;

	bytes = HEADER_BYTES + fake_request_length(fake_queue_at(&qp->sends, qp->sends.executed));
	if (qp->allowance < bytes) {
		fake_work_queue(NULL, &rail->pacer, PACE_MS);
		return false;
	}
	qp->allowance -= bytes;
	return true;
}

static bool step(struct fake_qp *qp)
{
	struct fake_queue *sends = &qp->sends, *receives = &qp->receives;

	if (qp->failed && receives->completed < receives->posted)
		complete_next(qp, receives, IB_WC_WR_FLUSH_ERR);
	else if (qp->failed && sends->completed < sends->posted)
		complete_next(qp, sends, IB_WC_WR_FLUSH_ERR);
	else if (!qp->failed && !fake.acks_delayed && sends->completed < sends->executed)
		complete_next(qp, sends, IB_WC_SUCCESS);
	else if (wants_wire(qp) && carry_next(qp))
		execute_next(qp);
	else
		return false;
	return true;
}

bool fake_qp_step(void)
{
	struct fake_qp *qp;

	list_for_each_entry(qp, &qps, node)
		if (step(qp))
			return true;
	return false;
}

void fake_kill_send_queue(void)
{
	fake_qp_of(fake.id->qp)->dead = true;
}

/* After a CQ error no completion comes, not even a flush. */
void fake_raise(enum ib_event_type type)
{
	struct fake_qp *qp = fake_qp_of(fake.id->qp);
	struct ib_cq *cq = qp->attr.send_cq;
	struct ib_event event = { type };
	struct mutex interrupt = {};

	qp->failed = true;
	spin_lock(&interrupt);
	if (type != IB_EVENT_CQ_ERR) {
		qp->attr.event_handler(&event, qp->attr.qp_context);
	} else {
		fake_cq_break(cq);
		if (cq->event_handler)
			cq->event_handler(&event, cq->cq_context);
	}
	spin_unlock(&interrupt);
}
