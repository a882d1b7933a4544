/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The queue pair, as both sides set it up and stop it.
 */
#ifndef RPCRDMA_VERBS_H
#define RPCRDMA_VERBS_H

#include <rdma/ib_verbs.h>
#include <rdma/rdma_cm.h>

/* Seven would mean retrying for ever. */
#define RPCRDMA_RETRY_COUNT	6
#define RPCRDMA_RETRY_FOR_EVER	7
/* 4.096 us times two to this power is 0.54 s. Older kernels give RoCE four times that. */
#define RPCRDMA_ROCE_ACK_TIMEOUT 17U
/* Some adapters treat key 0 specially. Their own zero-length operations use 1. */
#define RPCRDMA_PROBE_KEY	1
/* A Send Queue this deep fits every adapter that advertises as much. */
#define RPCRDMA_MODEST_DEPTH	512U
/* The default of 655 ms would turn a briefly empty Receive Queue into a stall. */
#define RPCRDMA_RNR_TIMER	IB_RNR_TIMER_040_96
/* Send Queue room that is always kept, for the probe and for the marker of the flush. */
#define RPCRDMA_KEPT_FREE	2U

struct rpcrdma_verbs {
	struct ib_pd *pd;
	struct ib_cq *cq;
	struct ib_qp *qp;
	bool by_hand;			/* the CM does not know @qp; see rpcrdma_verbs_advance() */
	struct ib_cqe marker;
	atomic_t unflushed;		/* posted Receives, and one for the Send Queue */
	void (*on_drained)(struct rpcrdma_verbs *verbs);
};

static inline void rpcrdma_verbs_init(struct rpcrdma_verbs *verbs,
				      void (*on_drained)(struct rpcrdma_verbs *))
{
	atomic_set(&verbs->unflushed, 1);
	verbs->on_drained = on_drained;
}

/* Once for each posted Receive, however often it completes. */
static inline void rpcrdma_verbs_note_completed(struct rpcrdma_verbs *verbs)
{
	if (atomic_dec_and_test(&verbs->unflushed))
		verbs->on_drained(verbs);
}

/* Work requests to be posted together. */
struct rpcrdma_chain {
	struct ib_send_wr *first;
	struct ib_send_wr *last;
	u32 length;
};

static inline void rpcrdma_chain_add(struct rpcrdma_chain *chain, struct ib_send_wr *wr)
{
	if (chain->length++)
		chain->last->next = wr;
	else
		chain->first = wr;
	chain->last = wr;
}

/*
 * The CM gives the passive side the traffic class of the peer's request. To set
 * another we must take the queue pair through its states ourselves, as user space does.
 */
static inline int rpcrdma_verbs_advance(struct rpcrdma_verbs *verbs, struct rdma_cm_id *id,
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
static inline u32 rpcrdma_verbs_ack_timeout_ms(const struct rdma_cm_id *id)
{
	u32 exponent = RPCRDMA_ROCE_ACK_TIMEOUT;

	if (rdma_cap_ib_sa(id->device, id->port_num) && id->route.path_rec)
		exponent = min(id->route.path_rec->packet_life_time + 1U, 31U);
	return div_u64(4096ULL << exponent, NSEC_PER_MSEC);
}

/* The largest page size for a memory region that divides ours, or zero. */
static inline u32 rpcrdma_verbs_page_size(const struct ib_device *device)
{
	u64 sizes = (device->attrs.page_size_cap ?: PAGE_SIZE) & (2 * PAGE_SIZE - 1);

	return sizes ? rounddown_pow_of_two(sizes) : 0;
}

static inline int rpcrdma_verbs_create_qp(struct rpcrdma_verbs *verbs, struct rdma_cm_id *id,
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
 * One CQ serves both queues, with room for every work request to be flushed.
 * Its handlers run one at a time, in process context. On failure the caller
 * still calls rpcrdma_verbs_stop() and rpcrdma_verbs_free().
 *
 * mlx5 counts its limit in blocks, of which a request takes several. So a deep
 * Send Queue that is refused is halved, in @capacity too.
 */
static inline int rpcrdma_verbs_create(struct rpcrdma_verbs *verbs, struct rdma_cm_id *id,
				       struct ib_qp_cap *capacity,
				       void (*on_event)(struct ib_event *, void *))
{
	struct ib_qp_init_attr attr = {
		.event_handler = on_event,
		.qp_context = id->context,
		.sq_sig_type = IB_SIGNAL_REQ_WR,
		.qp_type = IB_QPT_RC,
	};
	struct ib_pd *pd;
	struct ib_cq *cq;
	int error;

	pd = ib_alloc_pd(id->device, 0);
	if (IS_ERR(pd))
		return PTR_ERR(pd);
	verbs->pd = pd;

	cq = ib_alloc_cq_any(id->device, id->context, capacity->max_send_wr + capacity->max_recv_wr,
			     IB_POLL_WORKQUEUE);
	if (IS_ERR(cq))
		return PTR_ERR(cq);
	/* ib_alloc_cq() installs no handler, so an overrun would go unreported. */
	cq->event_handler = on_event;
	verbs->cq = cq;

	attr.send_cq = cq;
	attr.recv_cq = cq;
	for (;; capacity->max_send_wr /= 2) {
		attr.cap = *capacity;
		error = rpcrdma_verbs_create_qp(verbs, id, &attr);
		if (verbs->qp || (error != -ENOMEM && error != -EINVAL) ||
		    capacity->max_send_wr <= RPCRDMA_MODEST_DEPTH)
			return error ?: rdma_set_min_rnr_timer(id, RPCRDMA_RNR_TIMER);
	}
}

/* The deepest that each of the two queues can be on this device. */
static inline u32 rpcrdma_verbs_max_depth(const struct ib_device *device)
{
	return min(device->attrs.max_qp_wr, device->attrs.max_cqe / 2);
}

/*
 * A zero-length RDMA Write. The peer's adapter acknowledges it without a valid
 * key, a credit or a Receive, so it tells a dead peer from a slow one.
 */
static inline struct ib_rdma_wr rpcrdma_verbs_probe(struct ib_cqe *cqe)
{
	return (struct ib_rdma_wr){
		.wr.wr_cqe = cqe,
		.wr.opcode = IB_WR_RDMA_WRITE,
		.wr.send_flags = IB_SEND_SIGNALED,
		.rkey = RPCRDMA_PROBE_KEY,
	};
}

/*
 * Soft-iWARP lends TCP the pages of a long Send that is unsignalled, and a later
 * completion does not mean that TCP is done with them. It copies one that is signalled.
 */
static inline bool rpcrdma_verbs_must_signal(const struct rpcrdma_verbs *verbs, u32 send_length)
{
	return send_length >= PAGE_SIZE && verbs->pd->device->ops.driver_id == RDMA_DRIVER_SIW;
}

/* Completions may be waiting for a processor, so their absence proves nothing. */
static inline bool rpcrdma_verbs_is_polling(const struct rpcrdma_verbs *verbs)
{
	return work_busy(&verbs->cq->work);
}

static inline void rpcrdma_verbs_ignore_completion(struct ib_cq *cq, struct ib_wc *wc)
{
}

static inline void rpcrdma_verbs_on_marker(struct ib_cq *cq, struct ib_wc *wc)
{
	wc->wr_cqe->done = rpcrdma_verbs_ignore_completion;
	rpcrdma_verbs_note_completed(container_of(wc->wr_cqe, struct rpcrdma_verbs, marker));
}

/*
 * Tells the peer and starts the flush, which rdma_disconnect() alone does not if
 * never connected. Nothing else may post any more. on_drained() follows when both
 * queues are empty, if the driver ever says so.
 */
static inline void rpcrdma_verbs_disconnect(struct rpcrdma_verbs *verbs, struct rdma_cm_id *id)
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

static inline void rpcrdma_verbs_ignore_interrupt(struct ib_cq *cq, void *context)
{
}

/*
 * Completions that come late must not be polled: irdma's point into the queue pair,
 * and with most drivers an interrupt would queue the CQ's work after it is freed.
 */
static inline void rpcrdma_verbs_stop_polling(struct ib_cq *cq)
{
	WRITE_ONCE(cq->comp_handler, rpcrdma_verbs_ignore_interrupt);
	synchronize_rcu();
	cancel_work_sync(&cq->work);
}

/* The fence: afterwards the peer reaches no memory, and no completion handler runs. */
static inline void rpcrdma_verbs_stop(struct rpcrdma_verbs *verbs, struct rdma_cm_id *id)
{
	if (verbs->qp && atomic_read(&verbs->unflushed))
		rpcrdma_verbs_stop_polling(verbs->cq);
	if (verbs->qp && verbs->by_hand)
		ib_destroy_qp(verbs->qp);
	else if (verbs->qp)
		rdma_destroy_qp(id);
	if (verbs->cq)
		ib_free_cq(verbs->cq);
	verbs->qp = NULL;
	verbs->cq = NULL;
}

static inline void rpcrdma_verbs_free(struct rpcrdma_verbs *verbs)
{
	if (verbs->pd)
		ib_dealloc_pd(verbs->pd);
	verbs->pd = NULL;
}

#endif
