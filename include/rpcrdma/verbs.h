/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The queue pair, as both sides set it up and stop it.
 */
#ifndef RPCRDMA_VERBS_H
#define RPCRDMA_VERBS_H

#include <rdma/ib_verbs.h>
#include <rdma/rdma_cm.h>
#include <rpcrdma/internals.h>
#include <rpcrdma/poller.h>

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
	struct rpcrdma_poller poller;	/* also the context of the queue pair */
	struct ib_qp *qp;
	bool by_hand;			/* the CM does not know @qp; see rpcrdma_verbs_advance() */
	struct page *shared_page;	/* from which small buffers are being cut */
	u32 shared_bytes;
	struct ib_cqe marker;
	atomic_t unflushed;		/* posted Receives, and one for the Send Queue */
	void (*on_drained)(struct rpcrdma_verbs *verbs);
};

static inline void rpcrdma_verbs_init(struct rpcrdma_verbs *verbs,
				      bool (*delegate)(struct rpcrdma_poller *),
				      void (*on_drained)(struct rpcrdma_verbs *))
{
	rpcrdma_poller_init(&verbs->poller, delegate);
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

/* The largest page size for a memory region that divides ours, or zero. */
static inline u32 rpcrdma_verbs_page_size(const struct ib_device *device)
{
	u64 sizes = (device->attrs.page_size_cap ?: PAGE_SIZE) & (2 * PAGE_SIZE - 1);

	return sizes ? rounddown_pow_of_two(sizes) : 0;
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
	return send_length >= PAGE_SIZE && rpcrdma_device_is_siw(verbs->pd->device);
}

int rpcrdma_verbs_advance(struct rpcrdma_verbs *verbs, struct rdma_cm_id *id,
			  enum ib_qp_state state, u8 traffic_class, u8 read_depth);
u32 rpcrdma_verbs_ack_timeout_ms(const struct rdma_cm_id *id);
int rpcrdma_verbs_create(struct rpcrdma_verbs *verbs, struct rdma_cm_id *id,
			 struct ib_qp_cap *capacity, void (*on_event)(struct ib_event *, void *));
void rpcrdma_verbs_disconnect(struct rpcrdma_verbs *verbs, struct rdma_cm_id *id);
void rpcrdma_verbs_stop(struct rpcrdma_verbs *verbs, struct rdma_cm_id *id);
void rpcrdma_verbs_free(struct rpcrdma_verbs *verbs);

#endif
