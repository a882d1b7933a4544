// SPDX-License-Identifier: GPL-2.0
/*
 * Pages that one pulled call leaves for the next, of any connection. The page allocator
 * costs more for each than all else that we do with it. Those that go unused are freed.
 *
 * svcrdma_pool_lock guards the stack.
 */
#include "pool.h"
#include "tunables.h"

#define CAPACITY	((32UL << 20) / PAGE_SIZE)
/* It holds no more than this part of the budget. */
#define BUDGET_DIVISOR	4
#define TRIM_INTERVAL	(5 * HZ)

static void svcrdma_pool_trim(struct work_struct *work);

static DEFINE_SPINLOCK(svcrdma_pool_lock);
static DECLARE_DELAYED_WORK(svcrdma_pool_work, svcrdma_pool_trim);
static struct page *svcrdma_pool[CAPACITY];
static u32 svcrdma_pool_count;
static u32 svcrdma_pool_fewest;		/* since the last trim */

/* Returns how many it had, of @count. */
static u32 svcrdma_pool_pop(struct page **pages, u32 count)
{
	spin_lock(&svcrdma_pool_lock);
	count = min(count, svcrdma_pool_count);
	svcrdma_pool_count -= count;
	svcrdma_pool_fewest = min(svcrdma_pool_fewest, svcrdma_pool_count);
	memcpy(pages, svcrdma_pool + svcrdma_pool_count, count * sizeof(*pages));
	spin_unlock(&svcrdma_pool_lock);
	return count;
}

static void svcrdma_pool_free(u32 count)
{
	struct page *page;

	while (count-- && svcrdma_pool_pop(&page, 1))
		put_page(page);
}

static void svcrdma_pool_trim(struct work_struct *work)
{
	svcrdma_pool_free(READ_ONCE(svcrdma_pool_fewest));
	spin_lock(&svcrdma_pool_lock);
	svcrdma_pool_fewest = svcrdma_pool_count;
	if (svcrdma_pool_count)
		queue_delayed_work(system_power_efficient_wq, &svcrdma_pool_work, TRIM_INTERVAL);
	spin_unlock(&svcrdma_pool_lock);
}

/* As rpcrdma_pages_alloc(). */
int svcrdma_pool_take(struct rpcrdma_pages *vector, u32 length, gfp_t gfp)
{
	u32 count = DIV_ROUND_UP(length, PAGE_SIZE);

	WARN_ON_ONCE(vector->count);
	if (rpcrdma_pages_reserve(vector, count, gfp))
		return -ENOMEM;
	vector->count = svcrdma_pool_pop(vector->pages, count);
	return rpcrdma_pages_extend(vector, count, gfp);
}

/* Leaves in @vector what it does not take. A filesystem may still hold a page of a WRITE. */
void svcrdma_pool_give(struct rpcrdma_pages *vector)
{
	u64 limit = ((u64)svcrdma_tunable(data_budget_mib) << (20 - PAGE_SHIFT)) / BUDGET_DIVISOR;
	u32 count = vector->count, i;

	for (i = 0; i < count; i++)
		if (page_ref_count(vector->pages[i]) != 1)
			return;
	if (!count)
		return;
	spin_lock(&svcrdma_pool_lock);
	if (svcrdma_pool_count + count <= min_t(u64, limit, CAPACITY)) {
		if (!svcrdma_pool_count)
			queue_delayed_work(system_power_efficient_wq, &svcrdma_pool_work, TRIM_INTERVAL);
		memcpy(svcrdma_pool + svcrdma_pool_count, vector->pages, count * sizeof(*vector->pages));
		svcrdma_pool_count += count;
		vector->count = 0;
	}
	spin_unlock(&svcrdma_pool_lock);
}

/* Once no call is left. */
void svcrdma_pool_empty(void)
{
	svcrdma_pool_free(CAPACITY);
	cancel_delayed_work_sync(&svcrdma_pool_work);
}
