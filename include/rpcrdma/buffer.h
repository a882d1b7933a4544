/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The memory behind one Send or Receive: single pages, each mapped once, so that a large
 * inline size needs no contiguous allocation. Buffers that are smaller than a page share one.
 */
#ifndef RPCRDMA_BUFFER_H
#define RPCRDMA_BUFFER_H

#include <rpcrdma/handshake.h>
#include <rpcrdma/verbs.h>
#include <rpcrdma/wire.h>

#define RPCRDMA_BUFFER_PAGES DIV_ROUND_UP(RPCRDMA_MAX_INLINE, PAGE_SIZE)

/* It is made of pieces: whole pages, or a single part of one. */
struct rpcrdma_buffer {
	struct page *pages[RPCRDMA_BUFFER_PAGES];
	struct ib_sge sges[RPCRDMA_BUFFER_PAGES];
	u32 start;			/* in its first page */
	u32 piece_size;
	u32 pieces;			/* that are mapped */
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

/* For a buffer that starts out zeroed, and may grow to @size bytes. It holds nothing yet. */
static inline void rpcrdma_buffer_init(struct rpcrdma_buffer *buffer, u32 size,
				       enum dma_data_direction direction)
{
	buffer->piece_size = min_t(u32, size, PAGE_SIZE);
	buffer->direction = direction;
}

static inline u32 rpcrdma_buffer_capacity(const struct rpcrdma_buffer *buffer)
{
	return buffer->pieces * buffer->piece_size;
}

static inline struct rpcrdma_cursor rpcrdma_buffer_cursor(const struct rpcrdma_buffer *buffer,
							  u32 length)
{
	return (struct rpcrdma_cursor){ buffer->pages, buffer->start, buffer->start + length };
}

/* Takes the first @length bytes from the device, before the CPU reads or writes them. */
static inline void rpcrdma_buffer_claim(struct rpcrdma_buffer *buffer, struct ib_device *device,
					u32 length)
{
	u32 i;

	for (i = 0; i < min(buffer->pieces, rpcrdma_page_count(length)); i++)
		ib_dma_sync_single_for_cpu(device, buffer->sges[i].addr, buffer->piece_size,
					   buffer->direction);
}

/* A Receive buffer. Its owner's lock serialises posting it with its completion. */
struct rpcrdma_receive {
	struct ib_cqe cqe;
	bool posted;
	u32 claimed;			/* bytes that the CPU has */
	struct rpcrdma_buffer buffer;
};

int rpcrdma_buffer_fill(struct rpcrdma_buffer *buffer, struct rpcrdma_verbs *verbs, u32 length,
			gfp_t gfp);
int rpcrdma_buffer_map(struct rpcrdma_buffer *buffer, struct ib_pd *pd, u32 length);

/* On failure the buffer keeps what it has got. */
static inline int rpcrdma_buffer_grow(struct rpcrdma_buffer *buffer, struct rpcrdma_verbs *verbs,
				      u32 length, gfp_t gfp)
{
	return rpcrdma_buffer_fill(buffer, verbs, length, gfp) ?:
	       rpcrdma_buffer_map(buffer, verbs->pd, length);
}

void rpcrdma_buffer_shrink(struct rpcrdma_buffer *buffer, struct ib_device *device);
void rpcrdma_buffer_unmap(struct rpcrdma_buffer *buffer, struct ib_device *device);
void rpcrdma_buffer_free(struct rpcrdma_buffer *buffer);
int rpcrdma_buffer_lend(struct rpcrdma_buffer *buffer, struct ib_device *device, u32 length);
int rpcrdma_receive_alloc(struct rpcrdma_receive *receive, struct rpcrdma_verbs *verbs, u32 size,
			  gfp_t gfp);
int rpcrdma_receive_post(struct rpcrdma_receive *receive, struct rpcrdma_verbs *verbs);
bool rpcrdma_receive_complete(struct rpcrdma_receive *receive, struct rpcrdma_verbs *verbs,
			      const struct ib_wc *wc);

#endif
