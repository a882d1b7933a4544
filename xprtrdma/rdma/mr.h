/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_RDMA_MR_H
#define XPRTRDMA_RDMA_MR_H

#include <rpcrdma/pages.h>

#include "queue.h"

/* The largest payload with its headers, wherever it starts, in one memory region. */
#define XPRTRDMA_MR_PAGES ((u32)((RPCRDMA_MAX_PAYLOAD + 2 * XPRTRDMA_REPLY_MARGIN) / PAGE_SIZE))

struct xprtrdma_mr {
	struct list_head node;
	struct ib_mr *region;
	struct sg_table table;
	u32 entries;			/* of the table, mapped for DMA */
	bool valid;			/* the peer can use its key */
	union {
		struct ib_reg_wr registration;
		struct ib_send_wr invalidation;
	};
};

/* Memory that the server may read or write for one call. */
struct xprtrdma_chunk {
	struct list_head mrs;		/* one per segment */
	u32 segments;
	enum dma_data_direction direction;
	bool is_gpu;
	struct rpcrdma_pages staged;	/* our own pages, if they stand in for SUNRPC's */
};

static inline struct rpcrdma_segment xprtrdma_mr_segment(const struct xprtrdma_mr *mr)
{
	return (struct rpcrdma_segment){ mr->region->rkey, mr->region->length, mr->region->iova };
}

int xprtrdma_mr_prealloc(struct xprtrdma_rdma_conn *conn);
void xprtrdma_mr_free_all(struct xprtrdma_rdma_conn *conn);

void xprtrdma_chunk_init(struct xprtrdma_chunk *chunk, enum dma_data_direction direction);
int xprtrdma_chunk_map(struct xprtrdma_rdma_conn *conn, struct xprtrdma_chunk *chunk,
		       const struct xdr_buf *buf, u32 offset, u32 length, bool is_gpu);
int xprtrdma_chunk_map_staged(struct xprtrdma_rdma_conn *conn, struct xprtrdma_chunk *chunk, u32 length);
void xprtrdma_chunk_register(struct xprtrdma_chunk *chunk, struct rpcrdma_chain *chain,
			     struct ib_cqe *cqe);
bool xprtrdma_chunk_note_invalidated(struct xprtrdma_chunk *chunk, u32 rkey);
void xprtrdma_chunk_invalidate(struct xprtrdma_chunk *chunk, struct rpcrdma_chain *chain,
			       struct ib_cqe *cqe);
void xprtrdma_chunk_unmap(struct xprtrdma_rdma_conn *conn, struct xprtrdma_chunk *chunk);

#endif
