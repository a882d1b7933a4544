// SPDX-License-Identifier: GPL-2.0
#include <rpcrdma/disposal.h>
#include <rpcrdma/poller.h>

#include "workqueues.h"

struct workqueue_struct *xprtrdma_workqueue;
struct workqueue_struct *xprtrdma_reaper_queue;

int xprtrdma_workqueues_create(void)
{
	xprtrdma_workqueue = alloc_workqueue("xprtrdma", WQ_UNBOUND | WQ_MEM_RECLAIM, 0);
	if (!xprtrdma_workqueue)
		return -ENOMEM;
	xprtrdma_reaper_queue = alloc_workqueue("xprtrdma_reaper", WQ_UNBOUND, 0);
	if (!xprtrdma_reaper_queue)
		goto destroy_queue;
	if (rpcrdma_disposal_create_workqueues())
		goto destroy_reaper_queue;
	if (!rpcrdma_poller_create_workqueue())
		return 0;

	rpcrdma_disposal_destroy_workqueues();
destroy_reaper_queue:
	destroy_workqueue(xprtrdma_reaper_queue);
destroy_queue:
	destroy_workqueue(xprtrdma_workqueue);
	return -ENOMEM;
}

void xprtrdma_workqueues_destroy(void)
{
	destroy_workqueue(xprtrdma_reaper_queue);
	destroy_workqueue(xprtrdma_workqueue);
	rpcrdma_disposal_destroy_workqueues();
	rpcrdma_poller_destroy_workqueue();
}
