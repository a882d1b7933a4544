/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SVCRDMA_RUNNING_H
#define SVCRDMA_RUNNING_H

#include <linux/list.h>
#include <linux/spinlock.h>

/* The calls that nfsd has of one lineage or address, and their duplicates. See replay.c. */
struct svcrdma_running {
	spinlock_t lock;
	struct list_head calls;
	struct list_head parked;
};

static inline void svcrdma_running_init(struct svcrdma_running *running)
{
	spin_lock_init(&running->lock);
	INIT_LIST_HEAD(&running->calls);
	INIT_LIST_HEAD(&running->parked);
}

#endif
