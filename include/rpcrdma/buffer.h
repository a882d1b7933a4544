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

/* Takes the first @length bytes from the device, before the CPU reads or writes them. */
static inline void rpcrdma_buffer_claim(struct rpcrdma_buffer *buffer, struct ib_device *device,
					u32 length)
{
	u32 i;

	for (i = 0; i < min(buffer->mapped, rpcrdma_page_count(length)); i++)
		ib_dma_sync_single_for_cpu(device, buffer->addresses[i], PAGE_SIZE,
					   buffer->direction);
}

/* A Receive buffer. Its owner's lock serialises posting it with its completion. */
struct rpcrdma_receive {
	struct ib_cqe cqe;
	bool posted;
	struct rpcrdma_buffer buffer;
};

void rpcrdma_buffer_unmap(struct rpcrdma_buffer *buffer, struct ib_device *device);
void rpcrdma_buffer_free(struct rpcrdma_buffer *buffer);
int rpcrdma_buffer_alloc(struct rpcrdma_buffer *buffer, struct ib_device *device, u32 size,
			 enum dma_data_direction direction, gfp_t gfp);
int rpcrdma_buffer_lend(struct rpcrdma_buffer *buffer, struct ib_pd *pd, u32 length,
			struct ib_sge *sges);
int rpcrdma_receive_post(struct rpcrdma_receive *receive, struct rpcrdma_verbs *verbs);
bool rpcrdma_receive_complete(struct rpcrdma_receive *receive, struct rpcrdma_verbs *verbs,
			      const struct ib_wc *wc);

#endif
