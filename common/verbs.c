// SPDX-License-Identifier: GPL-2.0
/*
 * Creating, flushing and destroying a queue pair and its completion queue.
 */
#include <rpcrdma/verbs.h>

/*
 * The CM gives the passive side the traffic class of the peer's request. To set
 * another we must take the queue pair through its states ourselves, as user space does.
 */
int rpcrdma_verbs_advance(struct rpcrdma_verbs *verbs, struct rdma_cm_id *id,
			  enum ib_qp_state state, u8 traffic_class, u8 read_depth)
{
	struct ib_qp_attr attr = { .qp_state = state };
	int mask, error = rdma_init_qp_attr(id, &attr, &mask);

	if (error)
		return error;
	attr.ah_attr.grh.traffic_class = traffic_class;
	attr.max_rd_atomic = read_depth;
	attr.max_dest_rd_atomic = 0;
	return ib_modify_qp(verbs->qp, &attr, mask);
}

/* How long the adapter usually waits before it retransmits. On InfiniBand the path says. */
u32 rpcrdma_verbs_ack_timeout_ms(const struct rdma_cm_id *id)
{
	u32 exponent = RPCRDMA_ROCE_ACK_TIMEOUT;

	if (rdma_cap_ib_sa(id->device, id->port_num) && id->route.path_rec)
		exponent = min(id->route.path_rec->packet_life_time + 1U, 31U);
	return div_u64(4096ULL << exponent, NSEC_PER_MSEC);
}

static int rpcrdma_verbs_create_qp(struct rpcrdma_verbs *verbs, struct rdma_cm_id *id,
				   struct ib_qp_init_attr *attr)
{
	struct ib_qp *qp;
	int error;

	if (!verbs->by_hand) {
		error = rdma_create_qp(id, verbs->pd, attr);
		verbs->qp = id->qp;
		return error;
	}
	attr->port_num = id->port_num;
	qp = ib_create_qp(verbs->pd, attr);
	if (IS_ERR(qp))
		return PTR_ERR(qp);
	verbs->qp = qp;
	return rpcrdma_verbs_advance(verbs, id, IB_QPS_INIT, 0, 0);
}

/*
 * One CQ serves both queues, with room for every work request to be flushed. On
 * failure the caller still calls rpcrdma_verbs_stop() and rpcrdma_verbs_free().
 *
 * mlx5 counts its limit in blocks, of which a request takes several. So a deep
 * Send Queue that is refused is halved, in @capacity too.
 */
int rpcrdma_verbs_create(struct rpcrdma_verbs *verbs, struct rdma_cm_id *id,
			 struct ib_qp_cap *capacity, void (*on_event)(struct ib_event *, void *))
{
	struct ib_qp_init_attr attr = {
		.event_handler = on_event,
		.qp_context = &verbs->poller,
		.sq_sig_type = IB_SIGNAL_REQ_WR,
		.qp_type = IB_QPT_RC,
	};
	struct ib_pd *pd;
	int error;

	pd = ib_alloc_pd(id->device, 0);
	if (IS_ERR(pd))
		return PTR_ERR(pd);
	verbs->pd = pd;

	error = rpcrdma_poller_create_cq(&verbs->poller, id->device,
					 capacity->max_send_wr + capacity->max_recv_wr, on_event);
	if (error)
		return error;

	attr.send_cq = verbs->poller.cq;
	attr.recv_cq = verbs->poller.cq;
	for (;; capacity->max_send_wr /= 2) {
		attr.cap = *capacity;
		error = rpcrdma_verbs_create_qp(verbs, id, &attr);
		if (verbs->qp || (error != -ENOMEM && error != -EINVAL) ||
		    capacity->max_send_wr <= RPCRDMA_MODEST_DEPTH)
			return error ?: rdma_set_min_rnr_timer(id, RPCRDMA_RNR_TIMER);
	}
}

static void rpcrdma_verbs_ignore_completion(struct ib_cq *cq, struct ib_wc *wc)
{
}

static void rpcrdma_verbs_on_marker(struct ib_cq *cq, struct ib_wc *wc)
{
	wc->wr_cqe->done = rpcrdma_verbs_ignore_completion;
	rpcrdma_verbs_note_completed(container_of(wc->wr_cqe, struct rpcrdma_verbs, marker));
}

/*
 * Tells the peer and starts the flush, which rdma_disconnect() alone does not if
 * never connected. Nothing else may post any more. on_drained() follows when both
 * queues are empty, if the driver ever says so.
 */
void rpcrdma_verbs_disconnect(struct rpcrdma_verbs *verbs, struct rdma_cm_id *id)
{
	struct ib_rdma_wr marker = rpcrdma_verbs_probe(&verbs->marker);
	struct ib_qp_attr attr = { .qp_state = IB_QPS_ERR };

	verbs->marker.done = rpcrdma_verbs_on_marker;
	if (verbs->qp) {
		rdma_disconnect(id);
		ib_modify_qp(verbs->qp, &attr, IB_QP_STATE);
	}
	if (!verbs->qp || ib_post_send(verbs->qp, &marker.wr, NULL))
		rpcrdma_verbs_note_completed(verbs);
}

/*
 * The fence: afterwards the peer reaches no memory, and no completion handler runs.
 * Polling stops first, because irdma's late completions point into the queue pair.
 */
void rpcrdma_verbs_stop(struct rpcrdma_verbs *verbs, struct rdma_cm_id *id)
{
	rpcrdma_poller_stop(&verbs->poller);
	if (verbs->qp && verbs->by_hand)
		ib_destroy_qp(verbs->qp);
	else if (verbs->qp)
		rdma_destroy_qp(id);
	verbs->qp = NULL;
	rpcrdma_poller_destroy_cq(&verbs->poller);
}

void rpcrdma_verbs_free(struct rpcrdma_verbs *verbs)
{
	if (verbs->pd)
		ib_dealloc_pd(verbs->pd);
	verbs->pd = NULL;
	if (verbs->shared_page)
		put_page(verbs->shared_page);
	verbs->shared_page = NULL;
}
