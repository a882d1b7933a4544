// SPDX-License-Identifier: GPL-2.0
/*
 * Mapping the buffers of Sends and Receives, and passing them to and from the device.
 */
#include <rpcrdma/buffer.h>
#include <rpcrdma/internals.h>

/* A peer may overstep a small threshold, and would then lose every connection. */
#define SMALLEST_RECEIVE 4096U

/* Skips the sync, which would overwrite a message that is still being worked on. */
static void rpcrdma_buffer_unmap_last(struct rpcrdma_buffer *buffer, struct ib_device *device)
{
	rpcrdma_dma_unmap_page_unsynced(device, buffer->sges[--buffer->pieces].addr,
					buffer->piece_size, buffer->direction);
}

void rpcrdma_buffer_unmap(struct rpcrdma_buffer *buffer, struct ib_device *device)
{
	while (buffer->pieces)
		rpcrdma_buffer_unmap_last(buffer, device);
}

static void rpcrdma_buffer_free_from(struct rpcrdma_buffer *buffer, u32 i)
{
	for (; i < RPCRDMA_BUFFER_PAGES && buffer->pages[i]; i++) {
		put_page(buffer->pages[i]);
		buffer->pages[i] = NULL;
	}
}

void rpcrdma_buffer_free(struct rpcrdma_buffer *buffer)
{
	rpcrdma_buffer_free_from(buffer, 0);
}

/* Inline sizes are multiples of 1 KiB, so no two buffers share a cache line. */
static struct page *rpcrdma_buffer_take_piece(struct rpcrdma_buffer *buffer,
					      struct rpcrdma_verbs *verbs, gfp_t gfp)
{
	if (buffer->piece_size > PAGE_SIZE / 2)
		return alloc_page(gfp);
	if (!verbs->shared_page || verbs->shared_bytes + buffer->piece_size > PAGE_SIZE) {
		struct page *page = alloc_page(gfp);

		if (!page)
			return NULL;
		if (verbs->shared_page)
			put_page(verbs->shared_page);
		verbs->shared_page = page;
		verbs->shared_bytes = 0;
	}
	buffer->start = verbs->shared_bytes;
	verbs->shared_bytes += buffer->piece_size;
	get_page(verbs->shared_page);
	return verbs->shared_page;
}

/* Gives it memory for @length bytes. One caller at a time for each @verbs. */
int rpcrdma_buffer_fill(struct rpcrdma_buffer *buffer, struct rpcrdma_verbs *verbs, u32 length,
			gfp_t gfp)
{
	u32 i;

	for (i = buffer->pieces; i < rpcrdma_page_count(length); i++) {
		buffer->pages[i] = buffer->pages[i] ?: rpcrdma_buffer_take_piece(buffer, verbs, gfp);
		if (!buffer->pages[i])
			return -ENOMEM;
	}
	return 0;
}

int rpcrdma_buffer_map(struct rpcrdma_buffer *buffer, struct ib_pd *pd, u32 length)
{
	while (buffer->pieces < rpcrdma_page_count(length)) {
		u64 address = ib_dma_map_page(pd->device, buffer->pages[buffer->pieces], buffer->start,
					      buffer->piece_size, buffer->direction);

		if (ib_dma_mapping_error(pd->device, address))
			return -ENOMEM;
		buffer->sges[buffer->pieces++] = (struct ib_sge){ address, buffer->piece_size,
								  pd->local_dma_lkey };
	}
	return 0;
}

/* Leaves it its first piece. */
void rpcrdma_buffer_shrink(struct rpcrdma_buffer *buffer, struct ib_device *device)
{
	while (buffer->pieces > 1)
		rpcrdma_buffer_unmap_last(buffer, device);
	rpcrdma_buffer_free_from(buffer, 1);
}

/* Gives a Send's first @length bytes to the device. Returns how many of its SGEs describe them. */
int rpcrdma_buffer_lend(struct rpcrdma_buffer *buffer, struct ib_device *device, u32 length)
{
	struct ib_sge *sge;

	for (sge = buffer->sges; length; length -= sge++->length) {
		sge->length = min(length, buffer->piece_size);
		ib_dma_sync_single_for_device(device, sge->addr, sge->length, buffer->direction);
	}
	return sge - buffer->sges;
}

/* @receive starts out zeroed. On failure it holds nothing. */
int rpcrdma_receive_alloc(struct rpcrdma_receive *receive, struct rpcrdma_verbs *verbs, u32 size,
			  gfp_t gfp)
{
	size = max(size, SMALLEST_RECEIVE);
	rpcrdma_buffer_init(&receive->buffer, size, DMA_FROM_DEVICE);
	if (!rpcrdma_buffer_grow(&receive->buffer, verbs, size, gfp))
		return 0;
	rpcrdma_buffer_unmap(&receive->buffer, verbs->pd->device);
	rpcrdma_buffer_free(&receive->buffer);
	return -ENOMEM;
}

int rpcrdma_receive_post(struct rpcrdma_receive *receive, struct rpcrdma_verbs *verbs)
{
	struct rpcrdma_buffer *buffer = &receive->buffer;
	struct ib_recv_wr wr = {
		.wr_cqe = &receive->cqe, .sg_list = buffer->sges, .num_sge = buffer->pieces,
	};
	int error;
	u32 i;

	for (i = 0; i < min(buffer->pieces, rpcrdma_page_count(receive->claimed)); i++)
		ib_dma_sync_single_for_device(verbs->pd->device, buffer->sges[i].addr,
					      buffer->piece_size, DMA_FROM_DEVICE);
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
	receive->claimed = wc->byte_len;
	rpcrdma_buffer_claim(&receive->buffer, verbs->pd->device, wc->byte_len);
	return true;
}
