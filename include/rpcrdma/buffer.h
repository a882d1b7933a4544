/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The memory behind one Send or Receive: single pages, mapped once for the life
 * of the connection, so that a large inline size needs no contiguous allocation.
 */
#ifndef RPCRDMA_BUFFER_H
#define RPCRDMA_BUFFER_H

#include <rpcrdma/handshake.h>
#include <rpcrdma/verbs.h>

#define RPCRDMA_BUFFER_PAGES DIV_ROUND_UP(RPCRDMA_MAX_INLINE, PAGE_SIZE)

struct rpcrdma_buffer {
	struct page *pages[RPCRDMA_BUFFER_PAGES];
	u64 addresses[RPCRDMA_BUFFER_PAGES];
	u32 mapped;
	enum dma_data_direction direction;
};

static inline u32 rpcrdma_page_count(u32 bytes)
{
	return DIV_ROUND_UP(bytes, PAGE_SIZE);
}

/* The inline size nearest to @wanted that @max_sge pages can hold. */
static inline u32 rpcrdma_buffer_limit(u32 wanted, u32 max_sge)
{
	return rpcrdma_inline_size(min_t(u64, wanted, (u64)max_sge * PAGE_SIZE));
}

/* Skips the sync, which would overwrite a message that is still being worked on. */
static inline void rpcrdma_buffer_unmap(struct rpcrdma_buffer *buffer, struct ib_device *device)
{
	u32 i;

	for (i = 0; i < buffer->mapped && !ib_uses_virt_dma(device); i++)
		dma_unmap_page_attrs(device->dma_device, buffer->addresses[i], PAGE_SIZE,
				     buffer->direction, DMA_ATTR_SKIP_CPU_SYNC);
	buffer->mapped = 0;
}

static inline void rpcrdma_buffer_free(struct rpcrdma_buffer *buffer)
{
	u32 i;

	for (i = 0; i < RPCRDMA_BUFFER_PAGES && buffer->pages[i]; i++)
		__free_page(buffer->pages[i]);
}

/* @buffer starts out zeroed. On failure it holds nothing. */
static inline int rpcrdma_buffer_alloc(struct rpcrdma_buffer *buffer, struct ib_device *device,
				       u32 size, enum dma_data_direction direction, gfp_t gfp)
{
	u32 i;

	buffer->direction = direction;
	for (i = 0; i < rpcrdma_page_count(size); i++) {
		buffer->pages[i] = alloc_page(gfp);
		if (!buffer->pages[i])
			goto undo;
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

/* Takes the first @length bytes from the device, before the CPU reads or writes them. */
static inline void rpcrdma_buffer_claim(struct rpcrdma_buffer *buffer, struct ib_device *device,
					u32 length)
{
	u32 i;

	for (i = 0; i < min(buffer->mapped, rpcrdma_page_count(length)); i++)
		ib_dma_sync_single_for_cpu(device, buffer->addresses[i], PAGE_SIZE,
					   buffer->direction);
}

/* Gives the first @length bytes to the device, and returns how many of @sges describe them. */
static inline int rpcrdma_buffer_lend(struct rpcrdma_buffer *buffer, struct ib_pd *pd, u32 length,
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

/* A Receive buffer. Its owner's lock serialises posting it with its completion. */
struct rpcrdma_receive {
	struct ib_cqe cqe;
	bool posted;
	struct rpcrdma_buffer buffer;
};

static inline int rpcrdma_receive_post(struct rpcrdma_receive *receive, struct rpcrdma_verbs *verbs)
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
static inline bool rpcrdma_receive_complete(struct rpcrdma_receive *receive,
					    struct rpcrdma_verbs *verbs, const struct ib_wc *wc)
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

#endif
