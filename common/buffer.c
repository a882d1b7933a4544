// SPDX-License-Identifier: GPL-2.0
/*
 * Mapping the buffers of Sends and Receives, and passing them to and from the device.
 */
#include <rpcrdma/buffer.h>
#include <rpcrdma/internals.h>
#include <rpcrdma/pages.h>

/* Skips the sync, which would overwrite a message that is still being worked on. */
void rpcrdma_buffer_unmap(struct rpcrdma_buffer *buffer, struct ib_device *device)
{
	u32 i;

	for (i = 0; i < buffer->mapped; i++)
		rpcrdma_dma_unmap_page_unsynced(device, buffer->addresses[i], buffer->direction);
	buffer->mapped = 0;
}

void rpcrdma_buffer_free(struct rpcrdma_buffer *buffer)
{
	u32 i;

	for (i = 0; i < RPCRDMA_BUFFER_PAGES && buffer->pages[i]; i++) {
		__free_page(buffer->pages[i]);
		buffer->pages[i] = NULL;
	}
}

/* @buffer starts out zeroed. On failure it holds nothing. */
int rpcrdma_buffer_alloc(struct rpcrdma_buffer *buffer, struct ib_device *device, u32 size,
			 enum dma_data_direction direction, gfp_t gfp)
{
	u32 count = rpcrdma_page_count(size), i;

	buffer->direction = direction;
	if (rpcrdma_pages_fill(buffer->pages, count, gfp) < count)
		goto undo;
	for (i = 0; i < count; i++) {
		buffer->addresses[i] = ib_dma_map_page(device, buffer->pages[i], 0, PAGE_SIZE,
						       direction);
		if (ib_dma_mapping_error(device, buffer->addresses[i]))
			goto undo;
		buffer->mapped++;
	}
	return 0;

undo:
	rpcrdma_buffer_unmap(buffer, device);
	rpcrdma_buffer_free(buffer);
	return -ENOMEM;
}

/* Gives the first @length bytes to the device, and returns how many of @sges describe them. */
int rpcrdma_buffer_lend(struct rpcrdma_buffer *buffer, struct ib_pd *pd, u32 length,
			struct ib_sge *sges)
{
	int i;

	for (i = 0; length; i++) {
		sges[i].addr = buffer->addresses[i];
		sges[i].length = min_t(u32, length, PAGE_SIZE);
		sges[i].lkey = pd->local_dma_lkey;
		ib_dma_sync_single_for_device(pd->device, sges[i].addr, sges[i].length,
					      buffer->direction);
		length -= sges[i].length;
	}
	return i;
}

int rpcrdma_receive_post(struct rpcrdma_receive *receive, struct rpcrdma_verbs *verbs)
{
	struct ib_sge sges[RPCRDMA_BUFFER_PAGES];
	struct ib_recv_wr wr = { .wr_cqe = &receive->cqe, .sg_list = sges };
	int error;

	wr.num_sge = rpcrdma_buffer_lend(&receive->buffer, verbs->pd,
					 receive->buffer.mapped * PAGE_SIZE, sges);
	error = ib_post_recv(verbs->qp, &wr, NULL);
	if (error)
		return error;
	receive->posted = true;
	atomic_inc(&verbs->unflushed);
	return 0;
}

/* Returns true if the buffer now holds a message for the CPU to read. */
bool rpcrdma_receive_complete(struct rpcrdma_receive *receive, struct rpcrdma_verbs *verbs,
			      const struct ib_wc *wc)
{
	if (!receive->posted)
		return false;
	receive->posted = false;
	rpcrdma_verbs_note_completed(verbs);
	if (wc->status != IB_WC_SUCCESS)
		return false;
	rpcrdma_buffer_claim(&receive->buffer, verbs->pd->device, wc->byte_len);
	return true;
}
