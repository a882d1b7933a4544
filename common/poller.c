// SPDX-License-Identifier: GPL-2.0
/*
 * From a completion interrupt to the handlers, by way of a thread or the worker.
 */
#include <rpcrdma/compat.h>
#include <rpcrdma/internals.h>
#include <rpcrdma/poller.h>

/* Completions that are handled at one go. A thread has its own work to get back to. */
#define POLLER_THREAD_BUDGET	64
#define POLLER_WORKER_BUDGET	1024
#define POLLER_PATIENCE_MS	10

static struct workqueue_struct *rpcrdma_poller_queue;

int rpcrdma_poller_create_workqueue(void)
{
	rpcrdma_poller_queue = alloc_workqueue(KBUILD_MODNAME "_poll",
					       COMPAT_WQ_PERCPU | WQ_HIGHPRI | WQ_MEM_RECLAIM, 0);
	return rpcrdma_poller_queue ? 0 : -ENOMEM;
}

void rpcrdma_poller_destroy_workqueue(void)
{
	destroy_workqueue(rpcrdma_poller_queue);
}

/* The timer is never cancelled, and is put off by twice @ms, so that most calls leave it alone. */
static void rpcrdma_poller_allow_time(struct rpcrdma_poller *poller, u32 ms)
{
	unsigned long ticks = msecs_to_jiffies(ms), now = jiffies;

	lockdep_assert_held(&poller->lock);
	if (timer_pending(&poller->timer) && !time_before(poller->deadline, now + ticks))
		return;
	poller->deadline = now + 2 * ticks;
	mod_timer(&poller->timer, poller->deadline);
}

/* Returns false if there is no waiter. */
bool rpcrdma_poller_wake(struct rpcrdma_poller *poller)
{
	lockdep_assert_held(&poller->lock);
	if (!poller->waiter)
		return false;
	WRITE_ONCE(poller->is_woken, true);
	wake_up_process(poller->waiter);
	return true;
}

static void rpcrdma_poller_on_timer(struct timer_list *timer)
{
	struct rpcrdma_poller *poller = container_of(timer, struct rpcrdma_poller, timer);
	unsigned long flags;

	spin_lock_irqsave(&poller->lock, flags);
	if (poller->is_delegated)
		queue_work(rpcrdma_poller_queue, &poller->work);
	rpcrdma_poller_wake(poller);
	spin_unlock_irqrestore(&poller->lock, flags);
}

static void rpcrdma_poller_schedule(struct rpcrdma_poller *poller)
{
	lockdep_assert_held(&poller->lock);
	if (poller->is_stopped)
		return;
	poller->is_delegated = poller->delegate && poller->delegate(poller);
	if (!poller->is_delegated)
		queue_work(rpcrdma_poller_queue, &poller->work);
	else if (!poller->waiter || !timer_pending(&poller->timer))
		rpcrdma_poller_allow_time(poller, POLLER_PATIENCE_MS);
}

static void rpcrdma_poller_on_interrupt(struct ib_cq *cq, void *context)
{
	struct rpcrdma_poller *poller = context;
	unsigned long flags;
	bool is_news;

	spin_lock_irqsave(&poller->lock, flags);
	is_news = !poller->is_due && !poller->is_polling;
	WRITE_ONCE(poller->is_due, !poller->is_stopped);
	if (is_news)
		rpcrdma_poller_schedule(poller);
	spin_unlock_irqrestore(&poller->lock, flags);
}

static void rpcrdma_poller_poll(struct rpcrdma_poller *poller, bool is_worker)
{
	int budget = is_worker ? POLLER_WORKER_BUDGET : POLLER_THREAD_BUDGET, count;
	bool has_more;

	spin_lock_irq(&poller->lock);
	WRITE_ONCE(poller->is_neglected, is_worker && (poller->is_neglected || poller->is_delegated));
	if (!poller->is_due || poller->is_polling || poller->is_stopped) {
		spin_unlock_irq(&poller->lock);
		return;
	}
	WRITE_ONCE(poller->is_polling, true);
	WRITE_ONCE(poller->is_due, false);
	poller->is_delegated = false;
	spin_unlock_irq(&poller->lock);

	count = ib_process_cq_direct(poller->cq, budget);
	rpcrdma_cq_moderate(poller->cq, count);
	has_more = count >= budget ||
		   ib_req_notify_cq(poller->cq, IB_CQ_NEXT_COMP | IB_CQ_REPORT_MISSED_EVENTS) > 0;

	spin_lock_irq(&poller->lock);
	WRITE_ONCE(poller->is_due, poller->is_due || has_more);
	WRITE_ONCE(poller->is_polling, false);
	if (poller->is_stopped)
		complete(&poller->polled);
	else if (poller->is_due)
		rpcrdma_poller_schedule(poller);
	spin_unlock_irq(&poller->lock);
}

static bool rpcrdma_poller_wants_thread(const struct rpcrdma_poller *poller)
{
	return rpcrdma_poller_awaits_poll(poller) || READ_ONCE(poller->is_neglected);
}

/* For a kernel thread. Handles completions if any are due, and nobody else is doing so. */
void rpcrdma_poller_run(struct rpcrdma_poller *poller)
{
	if (rpcrdma_poller_wants_thread(poller))
		rpcrdma_poller_poll(poller, false);
}

/*
 * A process may be throttled for long, and would hold up all later completions and the fence.
 * So it is not preempted during a poll. Handlers can tell by in_softirq().
 */
void rpcrdma_poller_run_atomic(struct rpcrdma_poller *poller)
{
	if (!rpcrdma_poller_wants_thread(poller))
		return;
	local_bh_disable();
	rpcrdma_poller_poll(poller, false);
	local_bh_enable();
}

/*
 * What has been delegated can no longer wait for its thread. Always takes the lock: an
 * interrupt that is delegating may not have seen the caller's reason.
 */
void rpcrdma_poller_recall(struct rpcrdma_poller *poller)
{
	spin_lock_irq(&poller->lock);
	if (poller->is_delegated)
		queue_work(rpcrdma_poller_queue, &poller->work);
	spin_unlock_irq(&poller->lock);
}

static void rpcrdma_poller_work(struct work_struct *work)
{
	rpcrdma_poller_poll(container_of(work, struct rpcrdma_poller, work), true);
}

/*
 * For up to twice @timeout_ms. Returns false if another task waits already. The poller may be
 * stopped meanwhile, and the caller keeps its memory until rpcrdma_poller_end_wait() has returned.
 */
bool rpcrdma_poller_begin_wait(struct rpcrdma_poller *poller, u32 timeout_ms)
{
	bool may_wait;

	spin_lock_irq(&poller->lock);
	may_wait = !poller->waiter && !poller->is_stopped;
	if (may_wait) {
		WRITE_ONCE(poller->waiter, current);
		rpcrdma_poller_allow_time(poller, timeout_ms);
		poller->waits_until = poller->deadline;
	}
	spin_unlock_irq(&poller->lock);
	return may_wait;
}

/* Sleeps until there is news, and polls. Returns false once the time is up. */
bool rpcrdma_poller_wait(struct rpcrdma_poller *poller)
{
	set_current_state(TASK_IDLE);
	if (!READ_ONCE(poller->is_woken))
		schedule();
	__set_current_state(TASK_RUNNING);
	WRITE_ONCE(poller->is_woken, false);
	smp_mb();	/* news that we do not see from here on wakes us again */
	rpcrdma_poller_run_atomic(poller);
	return !READ_ONCE(poller->is_stopped) && time_before(jiffies, poller->waits_until);
}

/* What was delegated to the waiter goes to the worker. */
void rpcrdma_poller_end_wait(struct rpcrdma_poller *poller)
{
	spin_lock_irq(&poller->lock);
	WRITE_ONCE(poller->waiter, NULL);
	WRITE_ONCE(poller->is_woken, false);
	if (poller->is_delegated)
		rpcrdma_poller_schedule(poller);
	spin_unlock_irq(&poller->lock);
}

/* For a handler that has done what the waiter waits for. */
void rpcrdma_poller_wake_waiter(struct rpcrdma_poller *poller)
{
	const struct task_struct *waiter = READ_ONCE(poller->waiter);

	if (!waiter || waiter == current)
		return;
	spin_lock_irq(&poller->lock);
	rpcrdma_poller_wake(poller);
	spin_unlock_irq(&poller->lock);
}

void rpcrdma_poller_init(struct rpcrdma_poller *poller, bool (*delegate)(struct rpcrdma_poller *))
{
	INIT_WORK(&poller->work, rpcrdma_poller_work);
	timer_setup(&poller->timer, rpcrdma_poller_on_timer, 0);
	init_completion(&poller->polled);
	poller->delegate = delegate;
	spin_lock_init(&poller->lock);
}

int rpcrdma_poller_create_cq(struct rpcrdma_poller *poller, struct ib_device *device, u32 entries,
			     void (*on_event)(struct ib_event *, void *))
{
	struct ib_cq *cq = ib_alloc_cq_any(device, poller, entries, IB_POLL_WORKQUEUE);

	if (IS_ERR(cq))
		return PTR_ERR(cq);
	rpcrdma_cq_set_handlers(cq, rpcrdma_poller_on_interrupt, on_event);
	poller->cq = cq;
	return 0;
}

/* Afterwards no handler runs, and nothing is delegated. It does not wait for the waiter. */
void rpcrdma_poller_stop(struct rpcrdma_poller *poller)
{
	spin_lock_irq(&poller->lock);
	WRITE_ONCE(poller->is_stopped, true);
	poller->is_delegated = false;
	rpcrdma_poller_wake(poller);
	if (poller->is_polling) {
		spin_unlock_irq(&poller->lock);
		wait_for_completion(&poller->polled);
		spin_lock_irq(&poller->lock);
	}
	WRITE_ONCE(poller->is_due, false);
	spin_unlock_irq(&poller->lock);
	compat_timer_delete_sync(&poller->timer);
	cancel_work_sync(&poller->work);
}

void rpcrdma_poller_destroy_cq(struct rpcrdma_poller *poller)
{
	WARN_ON_ONCE(!poller->is_stopped);
	if (poller->cq)
		ib_free_cq(poller->cq);
	poller->cq = NULL;
}
