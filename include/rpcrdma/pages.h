/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Vectors of pages, and moving bytes between them and XDR buffers.
 *
 * Callers check offsets and lengths first.
 */
#ifndef RPCRDMA_PAGES_H
#define RPCRDMA_PAGES_H

#include <linux/bvec.h>
#include <linux/scatterlist.h>
#include <linux/slab.h>
#include <linux/sunrpc/xdr.h>
#include <rpcrdma/compat.h>

/* Holds a reference to each of its pages. The array outlasts them, to be used again. */
struct rpcrdma_pages {
	struct page **pages;
	u32 count;
	u32 capacity;
};

static inline void rpcrdma_pages_hold(struct rpcrdma_pages *vector, struct page *page)
{
	get_page(page);
	vector->pages[vector->count++] = page;
}

static inline void rpcrdma_pages_put(struct rpcrdma_pages *vector)
{
	while (vector->count)
		put_page(vector->pages[--vector->count]);
}

static inline void rpcrdma_pages_free(struct rpcrdma_pages *vector)
{
	rpcrdma_pages_put(vector);
	kvfree(vector->pages);
}

u32 rpcrdma_pages_fill(struct page **pages, u32 count, gfp_t gfp);
int rpcrdma_pages_reserve(struct rpcrdma_pages *vector, u32 count, gfp_t gfp);
int rpcrdma_pages_extend(struct rpcrdma_pages *vector, u32 count, gfp_t gfp);
int rpcrdma_pages_alloc(struct rpcrdma_pages *vector, u32 length, gfp_t gfp);
void rpcrdma_xdr_view(struct xdr_buf *buf, struct page **pages, u32 offset, u32 length);
void rpcrdma_copy_to_xdr(const struct xdr_buf *buf, u32 to, struct page *const *pages, u32 from,
			 u32 length);
void rpcrdma_copy_from_xdr(struct page *const *pages, u32 to, const struct xdr_buf *buf, u32 from,
			   u32 length);
u32 rpcrdma_xdr_to_sg(const struct xdr_buf *buf, u32 offset, u32 *length, struct scatterlist *sg,
		      u32 max_entries);

#endif
