/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SVCRDMA_CACHE_H
#define SVCRDMA_CACHE_H

#include <linux/mutex.h>
#include <linux/sunrpc/xdr.h>

/* The replies to one lineage's changing calls, by slot. */
struct svcrdma_cache {
	struct mutex lock;
	struct svcrdma_cache_entry *entries;
	u32 count;
	u32 overhead;
};

bool svcrdma_cache_is_nearly_full(void);
void svcrdma_cache_init(struct svcrdma_cache *cache, u32 overhead);
void svcrdma_cache_free(struct svcrdma_cache *cache);
int svcrdma_cache_assign(struct svcrdma_cache *cache, u32 slot, u32 xid);
int svcrdma_cache_store(struct svcrdma_cache *cache, u32 slot, u32 xid,
			const struct xdr_buf *reply);
struct kvec svcrdma_cache_find(struct svcrdma_cache *cache, u32 slot, u32 xid);

#endif
