// SPDX-License-Identifier: GPL-2.0
/*
 * Our own reply cache. nfsd's goes by the client's address, and forgets by age and
 * load. This one holds a reply until the client gives its slot to another call.
 *
 * All caches together stay within reply_cache_mib, but for those that grow at once.
 */
#include <linux/slab.h>

#include "cache.h"
#include "tunables.h"

#define FEWEST_ENTRIES 8U

struct svcrdma_cache_entry {
	void *reply;
	u32 xid;
	u32 length;			/* zero until the call has been answered */
	u32 size;			/* of the memory at @reply */
};

static atomic_long_t svcrdma_cache_bytes;

static bool svcrdma_cache_exceeds(u32 sixteenths)
{
	return atomic_long_read(&svcrdma_cache_bytes) >=
	       ((u64)svcrdma_tunable(reply_cache_mib) << 20) / 16 * sixteenths;
}

static bool svcrdma_cache_is_full(void)
{
	return svcrdma_cache_exceeds(16);
}

/* Room is made early, because other threads take from it meanwhile. */
bool svcrdma_cache_is_nearly_full(void)
{
	return svcrdma_cache_exceeds(15);
}

/* @overhead is the memory that lasts only for the cache's sake. */
void svcrdma_cache_init(struct svcrdma_cache *cache, u32 overhead)
{
	mutex_init(&cache->lock);
	cache->overhead = overhead;
	atomic_long_add(overhead, &svcrdma_cache_bytes);
}

void svcrdma_cache_free(struct svcrdma_cache *cache)
{
	long bytes = cache->overhead + cache->count * sizeof(*cache->entries);
	u32 slot;

	for (slot = 0; slot < cache->count; slot++) {
		bytes += cache->entries[slot].size;
		kfree(cache->entries[slot].reply);
	}
	kvfree(cache->entries);
	atomic_long_sub(bytes, &svcrdma_cache_bytes);
}

static int svcrdma_cache_extend(struct svcrdma_cache *cache, u32 slot)
{
	u32 count = max_t(u32, roundup_pow_of_two(slot + 1), FEWEST_ENTRIES);
	struct svcrdma_cache_entry *entries;

	if (svcrdma_cache_is_full())
		return -ENOSPC;
	entries = kvcalloc(count, sizeof(*entries), GFP_KERNEL);
	if (!entries)
		return -ENOMEM;
	if (cache->count)
		memcpy(entries, cache->entries, cache->count * sizeof(*entries));
	kvfree(cache->entries);
	atomic_long_add((count - cache->count) * sizeof(*entries), &svcrdma_cache_bytes);
	cache->entries = entries;
	cache->count = count;
	return 0;
}

/* Returns 1 if the slot is this call's already. */
int svcrdma_cache_assign(struct svcrdma_cache *cache, u32 slot, u32 xid)
{
	int error = slot < cache->count ? 0 : svcrdma_cache_extend(cache, slot);

	lockdep_assert_held(&cache->lock);
	if (error)
		return error;
	if (cache->entries[slot].xid == xid)
		return 1;
	cache->entries[slot].xid = xid;
	cache->entries[slot].length = 0;
	return 0;
}

static int svcrdma_cache_enlarge(struct svcrdma_cache_entry *entry, u32 length)
{
	u32 size = roundup_pow_of_two(length);
	void *reply;

	if (svcrdma_cache_is_full())
		return -ENOSPC;
	reply = kmalloc(size, GFP_KERNEL);
	if (!reply)
		return -ENOMEM;
	kfree(entry->reply);
	atomic_long_add(size - entry->size, &svcrdma_cache_bytes);
	entry->reply = reply;
	entry->size = size;
	return 0;
}

/* If the slot has gone to another call, the client no longer waits for this one. */
int svcrdma_cache_store(struct svcrdma_cache *cache, u32 slot, u32 xid, const struct xdr_buf *reply)
{
	struct svcrdma_cache_entry *entry = &cache->entries[slot];
	int error;

	lockdep_assert_held(&cache->lock);
	if (entry->xid != xid)
		return 0;
	if (reply->len > PAGE_SIZE)
		return -EMSGSIZE;
	error = reply->len <= entry->size ? 0 : svcrdma_cache_enlarge(entry, reply->len);
	if (error)
		return error;
	read_bytes_from_xdr_buf(reply, 0, entry->reply, reply->len);
	entry->length = reply->len;
	return 0;
}

/* At most a page, and empty if there is none. It is valid while the lock is held. */
struct kvec svcrdma_cache_find(struct svcrdma_cache *cache, u32 slot, u32 xid)
{
	const struct svcrdma_cache_entry *entry = &cache->entries[slot];

	lockdep_assert_held(&cache->lock);
	return (struct kvec){ entry->reply, entry->xid == xid ? entry->length : 0 };
}
