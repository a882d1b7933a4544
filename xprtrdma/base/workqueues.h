/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_BASE_WORKQUEUES_H
#define XPRTRDMA_BASE_WORKQUEUES_H

#include <linux/workqueue.h>

/* For all that writeback can wait for. */
extern struct workqueue_struct *xprtrdma_workqueue;
/* For what reclaim must not depend on, such as taking a failed attempt apart. */
extern struct workqueue_struct *xprtrdma_reaper_queue;

int xprtrdma_workqueues_create(void);
void xprtrdma_workqueues_destroy(void);

#endif
