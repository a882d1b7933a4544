// SPDX-License-Identifier: GPL-2.0
/*
 * Fast registration: turning a range of memory into a chunk, and back.
 *
 * A chunk belongs to the sender until its call is posted, then to the completion
 * handler, and after the fence to the worker. conn->base.lock guards the free list.
 */
#include "gpu.h"
#include "mr.h"

/* Enough to keep writeback going when no more can be allocated. */
#define PREALLOC_MRS 4

static struct xprtrdma_mr *xprtrdma_mr_alloc(struct xprtrdma_rdma_conn *conn)
{
	struct xprtrdma_mr *mr = kzalloc(sizeof(*mr), XPRTRDMA_GFP);

	if (!mr)
		return NULL;
	if (sg_alloc_table(&mr->table, conn->mr_pages, XPRTRDMA_GFP))
		goto free_mr;
	mr->region = ib_alloc_mr(conn->verbs.pd, IB_MR_TYPE_MEM_REG,
				 conn->mr_pages * (PAGE_SIZE / conn->mr_page_size));
	if (IS_ERR(mr->region))
		goto free_table;
	conn->base.owner->counters.mrs_allocated++;
	return mr;

free_table:
	sg_free_table(&mr->table);
free_mr:
	kfree(mr);
	return NULL;
}

static struct xprtrdma_mr *xprtrdma_mr_get(struct xprtrdma_rdma_conn *conn)
{
	struct xprtrdma_mr *mr;

	spin_lock(&conn->base.lock);
	mr = list_first_entry_or_null(&conn->free_mrs, struct xprtrdma_mr, node);
	if (mr)
		list_del(&mr->node);
	spin_unlock(&conn->base.lock);
	return mr ?: xprtrdma_mr_alloc(conn);
}

int xprtrdma_mr_prealloc(struct xprtrdma_rdma_conn *conn)
{
	int i;

	for (i = 0; i < PREALLOC_MRS; i++) {
		struct xprtrdma_mr *mr = xprtrdma_mr_alloc(conn);

		if (!mr)
			return -ENOMEM;
		list_add(&mr->node, &conn->free_mrs);
	}
	return 0;
}

void xprtrdma_mr_free_all(struct xprtrdma_rdma_conn *conn)
{
	struct xprtrdma_mr *mr, *next;

	list_for_each_entry_safe(mr, next, &conn->free_mrs, node) {
		ib_dereg_mr(mr->region);
		sg_free_table(&mr->table);
		kfree(mr);
	}
}

static void xprtrdma_mr_unmap(struct xprtrdma_mr *mr, const struct xprtrdma_chunk *chunk)
{
	if (mr->entries && chunk->is_gpu)
		xprtrdma_gpu_unmap(mr->region->device, mr->table.sgl, mr->entries, chunk->direction);
	else if (mr->entries)
		ib_dma_unmap_sg(mr->region->device, mr->table.sgl, mr->entries, chunk->direction);
	mr->entries = 0;
}

static int xprtrdma_mr_map_entries(struct xprtrdma_mr *mr, const struct xprtrdma_chunk *chunk,
				   u32 entries)
{
	if (chunk->is_gpu)
		return xprtrdma_gpu_map(mr->region->device, mr->table.sgl, entries, chunk->direction);
	return ib_dma_map_sg(mr->region->device, mr->table.sgl, entries, chunk->direction) ?: -ENOBUFS;
}

/*
 * Maps as much of the range as @mr can cover, which its region's length then
 * tells. Bounce buffers can open gaps that the pages did not have. The rest must
 * not stay mapped as well, so we start again with the part that fitted.
 */
static int xprtrdma_mr_map(struct xprtrdma_mr *mr, u32 page_size, const struct xprtrdma_chunk *chunk,
			   const struct xdr_buf *buf, u32 offset, u32 length)
{
	struct scatterlist *sg = mr->table.sgl;

	for (;;) {
		u32 entries = rpcrdma_xdr_to_sg(buf, offset, &length, sg, mr->table.orig_nents);
		int mapped = xprtrdma_mr_map_entries(mr, chunk, entries);

		if (mapped < 0)
			return mapped;
		mr->entries = entries;
		if (ib_map_mr_sg(mr->region, sg, mapped, NULL, page_size) < 0 ||
		    !mr->region->length || mr->region->length > length)
			return -EIO;
		if (mr->region->length == length)
			return 0;
		xprtrdma_mr_unmap(mr, chunk);
		length = mr->region->length;
	}
}

void xprtrdma_chunk_init(struct xprtrdma_chunk *chunk, enum dma_data_direction direction)
{
	INIT_LIST_HEAD(&chunk->mrs);
	chunk->direction = direction;
}

/* -ENOBUFS is worth another try. After any failure the caller still unmaps the chunk. */
int xprtrdma_chunk_map(struct xprtrdma_rdma_conn *conn, struct xprtrdma_chunk *chunk,
		       const struct xdr_buf *buf, u32 offset, u32 length, bool is_gpu)
{
	WARN_ON_ONCE(chunk->segments);
	chunk->is_gpu = is_gpu;
	while (length) {
		struct xprtrdma_mr *mr;
		int error;

		if (chunk->segments == XPRTRDMA_CHUNK_SEGMENTS)
			return -E2BIG;
		mr = xprtrdma_mr_get(conn);
		if (!mr)
			return -ENOBUFS;
		list_add_tail(&mr->node, &chunk->mrs);
		chunk->segments++;

		error = xprtrdma_mr_map(mr, conn->mr_page_size, chunk, buf, offset, length);
		if (error)
			return error;
		ib_update_fast_reg_key(mr->region, ib_inc_rkey(mr->region->rkey));
		offset += mr->region->length;
		length -= mr->region->length;
	}
	return 0;
}

int xprtrdma_chunk_map_staged(struct xprtrdma_rdma_conn *conn, struct xprtrdma_chunk *chunk, u32 length)
{
	struct xdr_buf view;

	rpcrdma_xdr_view(&view, chunk->staged.pages, 0, length);
	return xprtrdma_chunk_map(conn, chunk, &view, 0, length, false);
}

void xprtrdma_chunk_register(struct xprtrdma_chunk *chunk, struct rpcrdma_chain *chain,
			     struct ib_cqe *cqe)
{
	struct xprtrdma_mr *mr;

	list_for_each_entry(mr, &chunk->mrs, node) {
		mr->registration = (struct ib_reg_wr){
			.wr.wr_cqe = cqe,
			.wr.opcode = IB_WR_REG_MR,
			.mr = mr->region,
			.key = mr->region->rkey,
			.access = chunk->direction == DMA_TO_DEVICE ? IB_ACCESS_REMOTE_READ :
				  IB_ACCESS_REMOTE_WRITE | IB_ACCESS_LOCAL_WRITE,
		};
		mr->valid = true;
		rpcrdma_chain_add(chain, &mr->registration.wr);
	}
}

/* A Receive has invalidated @rkey. Returns false if it is not one of this chunk's. */
bool xprtrdma_chunk_note_invalidated(struct xprtrdma_chunk *chunk, u32 rkey)
{
	struct xprtrdma_mr *mr;

	list_for_each_entry(mr, &chunk->mrs, node) {
		if (mr->region->rkey == rkey) {
			mr->valid = false;
			return true;
		}
	}
	return false;
}

void xprtrdma_chunk_invalidate(struct xprtrdma_chunk *chunk, struct rpcrdma_chain *chain,
			       struct ib_cqe *cqe)
{
	struct xprtrdma_mr *mr;

	list_for_each_entry(mr, &chunk->mrs, node) {
		if (!mr->valid)
			continue;
		mr->invalidation = (struct ib_send_wr){
			.wr_cqe = cqe,
			.opcode = IB_WR_LOCAL_INV,
			.ex.invalidate_rkey = mr->region->rkey,
		};
		rpcrdma_chain_add(chain, &mr->invalidation);
	}
}

/* Only for a chunk that is fenced or was never posted. Its staged pages stay, to be read. */
void xprtrdma_chunk_unmap(struct xprtrdma_rdma_conn *conn, struct xprtrdma_chunk *chunk)
{
	struct xprtrdma_mr *mr;

	if (!chunk->segments)
		return;
	list_for_each_entry(mr, &chunk->mrs, node)
		xprtrdma_mr_unmap(mr, chunk);
	chunk->segments = 0;

	/* At the tail, so that a key comes round again as late as it can. */
	spin_lock(&conn->base.lock);
	list_splice_tail_init(&chunk->mrs, &conn->free_mrs);
	spin_unlock(&conn->base.lock);
}
