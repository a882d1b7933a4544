// SPDX-License-Identifier: GPL-2.0
/*
 * From a range of a message to RDMA Reads or Writes.
 *
 * Reads on a device that wants their memory registered go through rdma_rw. It
 * allocates for each one, so all else is built here, in arrays that are kept.
 */
#include <rpcrdma/internals.h>

#include "transfer.h"

static bool svcrdma_transfer_is_read(const struct svcrdma_transfer *transfer)
{
	return transfer->work.operation == RPCRDMA_OP_READ;
}

static enum dma_data_direction svcrdma_transfer_direction(const struct svcrdma_transfer *transfer)
{
	return svcrdma_transfer_is_read(transfer) ? DMA_FROM_DEVICE : DMA_TO_DEVICE;
}

static bool svcrdma_transfer_uses_rw(const struct svcrdma_conn *conn,
				     const struct svcrdma_transfer *transfer)
{
	return conn->registers_reads && svcrdma_transfer_is_read(transfer);
}

/*
 * After a response that is out of sequence, Soft-RoCE completes the unfinished Read with
 * success, and flushes what follows. So its last byte is read again, which takes one packet.
 */
static bool svcrdma_transfer_rereads_end(const struct svcrdma_conn *conn,
					 const struct svcrdma_transfer *transfer)
{
	return svcrdma_transfer_is_read(transfer) && rpcrdma_device_is_rxe(svcrdma_conn_device(conn));
}

static u32 svcrdma_transfer_max_sge(const struct svcrdma_conn *conn,
				    const struct svcrdma_transfer *transfer)
{
	return rpcrdma_qp_max_rdma_sge(conn->verbs.qp, svcrdma_transfer_is_read(transfer));
}

static void svcrdma_transfer_retire(struct svcrdma_conn *conn, struct svcrdma_work *work)
{
	struct svcrdma_transfer *transfer = container_of(work, struct svcrdma_transfer, work);
	enum dma_data_direction direction = svcrdma_transfer_direction(transfer);

	if (svcrdma_transfer_uses_rw(conn, transfer))
		rdma_rw_ctx_destroy(&transfer->rw, conn->verbs.qp, conn->cm_id->port_num,
				    transfer->table.sgl, transfer->entries, direction);
	else
		ib_dma_unmap_sg(svcrdma_conn_device(conn), transfer->table.sgl, transfer->entries,
				direction);
	list_move(&work->node, &conn->free_transfers);
	WRITE_ONCE(conn->busy_transfers, conn->busy_transfers - 1);
}

static void svcrdma_transfer_free(struct svcrdma_transfer *transfer)
{
	sg_free_table(&transfer->table);
	kfree(transfer->sges);
	kfree(transfer);
}

static int svcrdma_transfer_add(struct svcrdma_conn *conn)
{
	struct svcrdma_transfer *transfer = kzalloc(sizeof(*transfer), GFP_KERNEL);

	if (!transfer)
		return -ENOMEM;
	transfer->sges = kmalloc_array(SVCRDMA_TRANSFER_PAGES, sizeof(*transfer->sges), GFP_KERNEL);
	if (!transfer->sges || sg_alloc_table(&transfer->table, SVCRDMA_TRANSFER_PAGES, GFP_KERNEL)) {
		svcrdma_transfer_free(transfer);
		return -ENOMEM;
	}
	transfer->work.retire = svcrdma_transfer_retire;
	list_add(&transfer->work.node, &conn->free_transfers);
	conn->transfer_count++;
	return 0;
}

int svcrdma_transfer_prealloc(struct svcrdma_conn *conn)
{
	lockdep_assert_held(&conn->mutex);
	conn->registers_reads = rpcrdma_qp_has_rw_mrs(conn->verbs.qp);
	return svcrdma_transfer_add(conn);
}

/* Frees those that were not needed since the last time, but for one. */
void svcrdma_transfer_trim(struct svcrdma_conn *conn)
{
	lockdep_assert_held(&conn->mutex);
	for (; conn->transfer_count > max(conn->most_busy_transfers, 1U); conn->transfer_count--) {
		struct svcrdma_transfer *transfer = list_last_entry(&conn->free_transfers,
								    struct svcrdma_transfer, work.node);

		list_del(&transfer->work.node);
		svcrdma_transfer_free(transfer);
	}
	conn->most_busy_transfers = conn->busy_transfers;
}

/* It stays on the free list. If there is none, one is in use and will come back. */
struct svcrdma_transfer *svcrdma_transfer_peek(struct svcrdma_conn *conn)
{
	lockdep_assert_held(&conn->mutex);
	if (list_empty(&conn->free_transfers) && conn->transfer_count < SVCRDMA_MAX_TRANSFERS)
		svcrdma_transfer_add(conn);
	return list_first_entry_or_null(&conn->free_transfers, struct svcrdma_transfer, work.node);
}

/*
 * Takes as much of the range as fits one memory region and SVCRDMA_TRANSFER_REQUESTS
 * requests, and returns its length. The transfer's operation is set already.
 */
u32 svcrdma_transfer_cover(struct svcrdma_conn *conn, struct svcrdma_transfer *transfer,
			   const struct xdr_buf *message, u32 offset, u32 length)
{
	const struct ib_device *device = svcrdma_conn_device(conn);
	u32 pages = (SVCRDMA_TRANSFER_REQUESTS - svcrdma_transfer_rereads_end(conn, transfer)) *
		    svcrdma_transfer_max_sge(conn, transfer);

	lockdep_assert_held(&conn->mutex);
	if (svcrdma_transfer_uses_rw(conn, transfer))
		pages = rdma_protocol_iwarp(device, conn->cm_id->port_num) ?
			device->attrs.max_fast_reg_page_list_len :
			min_not_zero(pages, device->attrs.max_fast_reg_page_list_len);
	transfer->entries = rpcrdma_xdr_to_sg(message, offset, &length, transfer->table.sgl,
					      min(pages, SVCRDMA_TRANSFER_PAGES));
	return length;
}

/*
 * Bounce buffers move part of a page to another offset, and rdma_rw cannot register
 * across the gap. Leaves such a part to a transfer of its own, or else takes a single
 * page. Returns false if there is nothing to leave out.
 */
bool svcrdma_transfer_shorten(struct svcrdma_conn *conn, struct svcrdma_transfer *transfer,
			      const struct xdr_buf *message, u32 offset, u32 *length)
{
	u32 first = transfer->table.sgl->length;

	if (transfer->entries == 1)
		return false;
	*length = svcrdma_transfer_cover(conn, transfer, message, offset,
					 first == PAGE_SIZE && offset_in_page(*length) ?
					 round_down(*length, PAGE_SIZE) : first);
	return true;
}

/* @end is the remote address that follows the transfer. */
static void svcrdma_transfer_add_reread(struct svcrdma_transfer *transfer, struct rpcrdma_chain *chain,
					u64 end)
{
	const struct ib_sge *sge = &chain->last->sg_list[chain->last->num_sge - 1];
	struct ib_rdma_wr *request = &transfer->requests[chain->length];

	transfer->last_byte = (struct ib_sge){ sge->addr + sge->length - 1, 1, sge->lkey };
	*request = (struct ib_rdma_wr){
		.wr.sg_list = &transfer->last_byte,
		.wr.num_sge = 1,
		.wr.opcode = IB_WR_RDMA_READ,
		.remote_addr = end - 1,
		.rkey = rdma_wr(chain->last)->rkey,
	};
	rpcrdma_chain_add(chain, &request->wr);
}

static struct ib_send_wr *svcrdma_transfer_build(struct svcrdma_conn *conn,
						 struct svcrdma_transfer *transfer, u32 mapped,
						 u32 handle, u64 remote)
{
	u32 max_sge = svcrdma_transfer_max_sge(conn, transfer), i;
	struct rpcrdma_chain chain = {};
	struct scatterlist *sg;

	for_each_sg(transfer->table.sgl, sg, mapped, i) {
		struct ib_rdma_wr *request = &transfer->requests[i / max_sge];

		if (i % max_sge == 0) {
			*request = (struct ib_rdma_wr){
				.wr.sg_list = &transfer->sges[i],
				.wr.opcode = svcrdma_transfer_is_read(transfer) ? IB_WR_RDMA_READ :
										  IB_WR_RDMA_WRITE,
				.remote_addr = remote,
				.rkey = handle,
			};
			rpcrdma_chain_add(&chain, &request->wr);
		}
		transfer->sges[i] = (struct ib_sge){ sg_dma_address(sg), sg_dma_len(sg),
						     conn->verbs.pd->local_dma_lkey };
		request->wr.num_sge++;
		remote += sg_dma_len(sg);
	}
	if (svcrdma_transfer_rereads_end(conn, transfer))
		svcrdma_transfer_add_reread(transfer, &chain, remote);
	return chain.first;
}

/* Returns the chain of requests, or an error. The caller puts the transfer on conn->posted. */
struct ib_send_wr *svcrdma_transfer_map(struct svcrdma_conn *conn,
					struct svcrdma_transfer *transfer, u32 handle, u64 remote)
{
	enum dma_data_direction direction = svcrdma_transfer_direction(transfer);
	u32 port = conn->cm_id->port_num;
	int status;

	lockdep_assert_held(&conn->mutex);
	if (svcrdma_transfer_uses_rw(conn, transfer)) {
		status = rdma_rw_ctx_init(&transfer->rw, conn->verbs.qp, port, transfer->table.sgl,
					  transfer->entries, 0, remote, handle, direction);
		return status < 0 ? ERR_PTR(status) :
				    rdma_rw_ctx_wrs(&transfer->rw, conn->verbs.qp, port, NULL, NULL);
	}
	status = ib_dma_map_sg(svcrdma_conn_device(conn), transfer->table.sgl, transfer->entries,
			       direction);
	return status ? svcrdma_transfer_build(conn, transfer, status, handle, remote) :
			ERR_PTR(-ENOMEM);
}

/*
 * rdma_rw needs the queue pair to unmap, so this cannot wait for the fence. The
 * queue pair is in the error state, and the pages are kept until it is destroyed.
 */
void svcrdma_transfer_return_regions(struct svcrdma_conn *conn)
{
	struct svcrdma_work *work, *next;

	mutex_lock(&conn->mutex);
	list_for_each_entry_safe(work, next, &conn->posted, node)
		if (work->retire == svcrdma_transfer_retire &&
		    svcrdma_transfer_uses_rw(conn, container_of(work, struct svcrdma_transfer, work)))
			svcrdma_transfer_retire(conn, work);
	mutex_unlock(&conn->mutex);
}

/* Before the jobs on conn->posted are freed. */
void svcrdma_transfer_free_all(struct svcrdma_conn *conn)
{
	struct svcrdma_work *work, *next;

	WARN_ON_ONCE(conn->verbs.qp);
	list_for_each_entry_safe(work, next, &conn->posted, node)
		if (work->retire == svcrdma_transfer_retire)
			svcrdma_transfer_retire(conn, work);
	WARN_ON_ONCE(conn->busy_transfers);
	list_for_each_entry_safe(work, next, &conn->free_transfers, node)
		svcrdma_transfer_free(container_of(work, struct svcrdma_transfer, work));
}
