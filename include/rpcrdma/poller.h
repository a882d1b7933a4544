/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A completion queue, and who polls it. An interrupt is delegated to a thread that needs the
 * completions anyway, which saves waking a worker first. A worker polls if there is no such
 * thread, or if it has not come within 20 ms, or by a waiter's deadline.
 *
 * Handlers run one at a time, in process context. Those of a poller that has waiters do not sleep.
 */
#ifndef RPCRDMA_POLLER_H
#define RPCRDMA_POLLER_H

#include <linux/completion.h>
#include <linux/timer.h>
#include <linux/workqueue.h>
#include <rdma/ib_verbs.h>

/* It is the context of its completion queue. */
struct rpcrdma_poller {
	struct ib_cq *cq;
	struct work_struct work;
	struct timer_list timer;	/* ends a delegation, or a wait */
	struct completion polled;	/* once it is stopped */
	/* Optional. Under @lock, in any context. True if a thread will call rpcrdma_poller_run(). */
	bool (*delegate)(struct rpcrdma_poller *poller);

	spinlock_t lock;		/* taken in interrupts too; guards the rest */
	struct task_struct *waiter;	/* see rpcrdma_poller_begin_wait() */
	unsigned long deadline;		/* of the timer */
	unsigned long waits_until;
	bool is_woken;			/* the waiter is to look at what it waits for */
	bool is_due;			/* no further interrupt will come before a poll */
	bool is_delegated;
	bool is_neglected;		/* the worker had to step in, and no thread has come since */
	bool is_polling;
	bool is_stopped;
};

/* The end of a poll passes on whatever has become due during it. */
static inline bool rpcrdma_poller_awaits_poll(const struct rpcrdma_poller *poller)
{
	return READ_ONCE(poller->is_due) && !READ_ONCE(poller->is_polling);
}

/* Completions may be waiting for a processor, so their absence proves nothing. */
static inline bool rpcrdma_poller_is_busy(const struct rpcrdma_poller *poller)
{
	return READ_ONCE(poller->is_due) || READ_ONCE(poller->is_polling);
}

int rpcrdma_poller_create_workqueue(void);
void rpcrdma_poller_destroy_workqueue(void);

void rpcrdma_poller_init(struct rpcrdma_poller *poller, bool (*delegate)(struct rpcrdma_poller *));
int rpcrdma_poller_create_cq(struct rpcrdma_poller *poller, struct ib_device *device, u32 entries,
			     void (*on_event)(struct ib_event *, void *));
void rpcrdma_poller_run(struct rpcrdma_poller *poller);
void rpcrdma_poller_run_atomic(struct rpcrdma_poller *poller);
void rpcrdma_poller_recall(struct rpcrdma_poller *poller);
void rpcrdma_poller_stop(struct rpcrdma_poller *poller);
void rpcrdma_poller_destroy_cq(struct rpcrdma_poller *poller);

bool rpcrdma_poller_begin_wait(struct rpcrdma_poller *poller, u32 timeout_ms);
bool rpcrdma_poller_wait(struct rpcrdma_poller *poller);
void rpcrdma_poller_end_wait(struct rpcrdma_poller *poller);
bool rpcrdma_poller_wake(struct rpcrdma_poller *poller);
void rpcrdma_poller_wake_waiter(struct rpcrdma_poller *poller);

#endif
