/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the parts of the adapter share.
 *
 * A mapping is pinned from the post that shows it to the device until the module
 * holds proof that the device is done: a completion that it has been handed, or a
 * destroyed queue pair. What the device has in fact done by then does not count.
 */
#ifndef DEVICE_H
#define DEVICE_H

#include "fake.h"

#define FAKE_LOCAL_KEY	0x10ca1
#define FAKE_MAX_SGES	32

struct fake_request {
	struct ib_send_wr wr;
	struct ib_sge sges[FAKE_MAX_SGES];
	u64 remote;
	u32 key;
	int access;
	bool succeeded;
};

/* Serial numbers. A request passes each in turn, and only the last gives its place back. */
struct fake_queue {
	u32 posted, executed, completed, retired;
	u32 depth, max_sges;
	struct fake_request **requests;
};

struct fake_qp {
	struct ib_qp qp;
	struct list_head node;
	struct ib_qp_init_attr attr;
	struct fake_queue sends, receives;
	struct fake_id *id;
	bool connected, failed, dead;
	u64 allowance;			/* bytes that its rail has carried towards the next request */
	u32 transfers;			/* rdma_rw's */
};

struct fake_id {
	struct rdma_cm_id id;
	struct list_head node;
	struct fake_rail *rail;
	struct sa_path_rec path;
	u8 ack_timeout;

	/* The exchange that is under way, and the event that it ends with. */
	struct work_struct exchange;
	struct rdma_cm_event outcome;
	bool is_check, is_inquiry;
	struct rpcrdma_features why;
	u32 tries;
	struct work_struct interruption;
	struct rdma_cm_event news;

	/* The peer's end. */
	struct list_head inbox, windows;
	u32 taken;
	siphash_key_t delivered;
};

static inline struct fake_id *fake_id_of(struct rdma_cm_id *id)
{
	return container_of(id, struct fake_id, id);
}

static inline struct fake_qp *fake_qp_of(struct ib_qp *qp)
{
	return container_of(qp, struct fake_qp, qp);
}

void fake_dma_pin(u64 address);
void fake_dma_unpin(u64 address);
void fake_dma_copy(u64 address, void *data, u32 length, enum dma_data_direction direction);
void fake_dma_excuse(u64 address);

void fake_mr_post(const struct ib_reg_wr *wr);
void fake_mr_register(u32 key, int access);
bool fake_mr_invalidate(u32 key);
void fake_mr_release(u32 key);
void fake_mr_release_all(const struct ib_pd *pd);
bool fake_mr_copy(u32 key, u64 address, void *data, u32 length, int access);

void fake_cq_add(struct ib_cq *cq, struct ib_wc wc, struct fake_queue *queue, u32 serial);
void fake_cq_attach(struct ib_cq *cq, u32 requests);
void fake_cq_detach(struct ib_cq *cq);
void fake_cq_break(struct ib_cq *cq);

void fake_queue_retire(struct fake_queue *queue, u32 serial);
void fake_qp_copy(const struct fake_request *request, void *data, u32 length,
		  enum dma_data_direction direction);
u32 fake_request_length(const struct fake_request *request);
struct fake_request *fake_queue_at(const struct fake_queue *queue, u32 serial);
bool fake_qp_step(void);
void fake_qp_share_bandwidth(struct work_struct *pacer);

int fake_rw_create_pool(struct fake_qp *qp);
void fake_rw_destroy_pool(struct fake_qp *qp);

enum ib_wc_status fake_peer_serve(struct fake_id *id, const struct fake_request *request);
void fake_peer_forget(struct fake_id *id);

#endif
