// SPDX-License-Identifier: GPL-2.0
/*
 * rdma_rw: maps a list, and makes the requests that move it to or from one remote
 * segment. Where Reads need a region it comes from a pool, must cover the list
 * without a gap, and is invalidated only ahead of its next use.
 */
#include "device.h"

struct fake_transfer {
	struct ib_mr *mr;
	struct ib_send_wr invalidation;
	struct ib_reg_wr registration;
	struct ib_sge *sges;
	u32 count;
	struct ib_rdma_wr wrs[];
};

int fake_rw_create_pool(struct fake_qp *qp)
{
	u32 size = fake.adapter->registers_reads ? qp->attr.cap.max_rdma_ctxs : 0;

	INIT_LIST_HEAD(&qp->qp.rdma_mrs);
	while (size--) {
		struct ib_mr *mr = ib_alloc_mr(qp->qp.pd, IB_MR_TYPE_MEM_REG,
					       min(fake.adapter->mr_pages, 256));

		if (IS_ERR(mr))
			return -ENOMEM;
		list_add(&mr->qp_entry, &qp->qp.rdma_mrs);
	}
	return 0;
}

void fake_rw_destroy_pool(struct fake_qp *qp)
{
	struct ib_mr *mr, *next;

	fake_check(!qp->transfers, "a queue pair is destroyed before its rdma_rw contexts");
	list_for_each_entry_safe(mr, next, &qp->qp.rdma_mrs, qp_entry)
		ib_dereg_mr(mr);
}

static int take_region(struct fake_transfer *transfer, struct ib_qp *qp, struct scatterlist *sg,
		       int mapped)
{
	struct ib_mr *mr = list_first_entry_or_null(&qp->rdma_mrs, struct ib_mr, qp_entry);

	if (!mr)
		return -EAGAIN;
	if (ib_map_mr_sg(mr, sg, mapped, NULL, PAGE_SIZE) < mapped)
		return -EINVAL;
	list_del(&mr->qp_entry);
	transfer->mr = mr;
	transfer->sges[0] = (struct ib_sge){ mr->iova, mr->length };
	return 0;
}

static void chain_requests(struct fake_transfer *transfer, u32 sges, u32 per_request,
			   struct ib_rdma_wr next)
{
	for (u32 i = 0; i < sges; i++) {
		if (i % per_request == 0) {
			next.wr.sg_list = &transfer->sges[i];
			next.wr.num_sge = min(per_request, sges - i);
			transfer->wrs[transfer->count] = next;
			if (i)
				transfer->wrs[transfer->count - 1].wr.next =
					&transfer->wrs[transfer->count].wr;
			transfer->count++;
		}
		next.remote_addr += transfer->sges[i].length;
	}
}

static void free_transfer(struct fake_transfer *transfer)
{
	free(transfer->sges);
	kfree(transfer);
}

int rdma_rw_ctx_init(struct rdma_rw_ctx *ctx, struct ib_qp *qp, u32 port, struct scatterlist *sg,
		     u32 entries, u32 offset, u64 remote, u32 rkey, enum dma_data_direction direction)
{
	int mapped = ib_dma_map_sg(qp->pd->device, sg, entries, direction), error = -ENOMEM;
	bool reads = direction == DMA_FROM_DEVICE;
	struct fake_transfer *transfer;

	fake_check(!offset, "this rdma_rw takes no offset");
	if (!mapped)
		return -EIO;
	transfer = kzalloc(struct_size(transfer, wrs, mapped), GFP_KERNEL);
	if (!transfer)
		goto unmap;
	transfer->sges = calloc(mapped, sizeof(*transfer->sges));
	for (int i = 0; i < mapped; i++)
		transfer->sges[i] = (struct ib_sge){ sg[i].dma_address, sg[i].dma_length,
						     qp->pd->local_dma_lkey };
	if (reads && fake.adapter->registers_reads) {
		error = take_region(transfer, qp, sg, mapped);
		if (error)
			goto free;
	}
	chain_requests(transfer, transfer->mr ? 1 : mapped,
		       reads ? qp->max_read_sge : qp->max_write_sge, (struct ib_rdma_wr){
				{ .opcode = reads ? IB_WR_RDMA_READ : IB_WR_RDMA_WRITE }, remote, rkey });
	fake_qp_of(qp)->transfers++;
	ctx->transfer = transfer;
	return transfer->mr ? 2 + !!transfer->mr->need_inval : transfer->count;

free:
	free_transfer(transfer);
unmap:
	ib_dma_unmap_sg(qp->pd->device, sg, entries, direction);
	return error;
}

static struct ib_send_wr *chain_registration(struct fake_transfer *transfer)
{
	struct ib_mr *mr = transfer->mr;
	bool was_used = mr->need_inval;

	transfer->invalidation = (struct ib_send_wr){
		&transfer->registration.wr, .opcode = IB_WR_LOCAL_INV, .ex = { mr->lkey } };
	ib_update_fast_reg_key(mr, ib_inc_rkey(mr->lkey));
	transfer->registration = (struct ib_reg_wr){
		{ &transfer->wrs->wr, .opcode = IB_WR_REG_MR }, mr, mr->lkey, IB_ACCESS_LOCAL_WRITE };
	transfer->sges->lkey = mr->lkey;
	mr->need_inval = true;
	return was_used ? &transfer->invalidation : &transfer->registration.wr;
}

struct ib_send_wr *rdma_rw_ctx_wrs(struct rdma_rw_ctx *ctx, struct ib_qp *qp, u32 port,
				   struct ib_cqe *cqe, struct ib_send_wr *chain)
{
	struct fake_transfer *transfer = ctx->transfer;
	struct ib_send_wr *last = &transfer->wrs[transfer->count - 1].wr;

	last->next = chain;
	if (!chain) {
		last->wr_cqe = cqe;
		last->send_flags |= IB_SEND_SIGNALED;
	}
	return transfer->mr ? chain_registration(transfer) : &transfer->wrs->wr;
}

/* This needs the queue pair, so with its flushes lost the error state has to do as a fence. */
void rdma_rw_ctx_destroy(struct rdma_rw_ctx *ctx, struct ib_qp *ib_qp, u32 port,
			 struct scatterlist *sg, u32 entries, enum dma_data_direction direction)
{
	struct fake_transfer *transfer = ctx->transfer;
	struct fake_qp *qp = fake_qp_of(ib_qp);

	if (qp->failed && fake.lost_flushes)
		fake_dma_excuse(sg->dma_address);
	ib_dma_unmap_sg(ib_qp->pd->device, sg, entries, direction);
	if (transfer->mr)
		list_add(&transfer->mr->qp_entry, &ib_qp->rdma_mrs);
	qp->transfers--;
	free_transfer(transfer);
}
