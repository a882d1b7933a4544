// SPDX-License-Identifier: GPL-2.0
/* The one thread: its locks, and its choice of what runs next. */
#include "device/device.h"
#include "fiber.h"

#define URGENT 0

/* A stack on which work items run. */
struct worker {
	struct list_head node;
	struct fiber *fiber;
	struct work_struct *work;
	struct workqueue_struct *queue;
	unsigned long deadline;		/* of its sleep */
	bool woken;
};

unsigned long jiffies;
bool fake_is_task_woken;
struct task_struct fake_task, fake_worker;

static LIST_HEAD(queued);
static LIST_HEAD(busy);
static LIST_HEAD(idle);
static struct worker *running;
static u32 spinlocks, mutexes, softirq_count;

void might_sleep(void)
{
	fake_check(preemptible(), "sleeping in atomic context");
}

bool preemptible(void)
{
	return !spinlocks && !softirq_count;
}

bool in_softirq(void)
{
	return softirq_count;
}

void local_bh_disable(void)
{
	softirq_count++;
}

void local_bh_enable(void)
{
	softirq_count--;
}

void fake_lock(struct mutex *lock, bool spins)
{
	if (!spins)
		might_sleep();
	fake_check(!lock->held, "a lock is taken twice");
	lock->held = true;
	++*(spins ? &spinlocks : &mutexes);
}

void fake_unlock(struct mutex *lock, bool spins)
{
	fake_check(lock->held, "a lock is released twice");
	lock->held = false;
	--*(spins ? &spinlocks : &mutexes);
}

/* A workqueue is only a number, above its flags. */
struct workqueue_struct *fake_work_new_queue(u32 flags)
{
	static uintptr_t count;

	return (struct workqueue_struct *)(++count << 8 | flags);
}

void fake_work_queue(struct workqueue_struct *queue, struct work_struct *work, unsigned long delay)
{
	if (work->node.next)
		return;
	if ((uintptr_t)queue & WQ_HIGHPRI)
		work->due = delay ? jiffies + delay : URGENT;
	else
		work->due = jiffies + delay + msecs_to_jiffies(fake.work_latency);
	work->queue = queue;
	list_add_tail(&work->node, &queued);
	fake.live[FAKE_WORK_ITEMS]++;
}

void fake_work_cancel(struct work_struct *work)
{
	if (!work->node.next)
		return;
	list_del(&work->node);
	fake.live[FAKE_WORK_ITEMS]--;
}

static void fire(struct work_struct *work)
{
	struct timer_list *timer = container_of(work, struct timer_list, work);

	timer->function(timer);
}

void timer_setup(struct timer_list *timer, void (*function)(struct timer_list *), int flags)
{
	*timer = (struct timer_list){ { .function = fire }, function };
}

void mod_timer(struct timer_list *timer, unsigned long expires)
{
	fake_work_cancel(&timer->work);
	fake_work_queue((struct workqueue_struct *)WQ_HIGHPRI, &timer->work, expires - jiffies);
}

bool fake_work_is_running(const struct work_struct *work)
{
	struct worker *worker;

	list_for_each_entry(worker, &busy, node)
		if (worker->work == work)
			return true;
	return false;
}

bool fake_in_worker(void)
{
	return running;
}

void cancel_work_sync(struct work_struct *work)
{
	might_sleep();
	fake_work_cancel(work);
	fake_await(!fake_work_is_running(work));
	fake_work_cancel(work);
}

void fake_wake(void)
{
	struct worker *worker;

	list_for_each_entry(worker, &busy, node)
		worker->woken = true;
}

static bool is_full(const struct workqueue_struct *queue)
{
	struct worker *worker;
	u32 active = 0;

	if (!queue || !fake.max_active)
		return false;
	list_for_each_entry(worker, &busy, node)
		active += worker->queue == queue;
	return active >= fake.max_active;
}

static struct work_struct *earliest_work(void)
{
	struct work_struct *work, *earliest = NULL;

	list_for_each_entry(work, &queued, node)
		if ((!earliest || work->due < earliest->due) && !fake_work_is_running(work) &&
		    !is_full(work->queue))
			earliest = work;
	return earliest;
}

static unsigned long wakes_at(const struct worker *worker)
{
	return worker->woken ? jiffies : worker->deadline;
}

static struct worker *earliest_sleeper(void)
{
	struct worker *worker, *earliest = NULL;

	list_for_each_entry(worker, &busy, node)
		if (!earliest || wakes_at(worker) < wakes_at(earliest))
			earliest = worker;
	return earliest;
}

static void work_for_ever(void)
{
	for (;;) {
		running->work->function(running->work);
		fake_check(!spinlocks && !mutexes, "a work item ends with a lock held");
		list_move(&running->node, &idle);
		fake.live[FAKE_WORK_ITEMS]--;
		fake_wake();
		fiber_yield(running->fiber);
	}
}

static void resume(struct worker *worker, unsigned long when)
{
	jiffies = max(jiffies, when);
	running = worker;
	fiber_resume(worker->fiber);
	running = NULL;
}

static void start(struct work_struct *work)
{
	struct worker *worker = list_first_entry_or_null(&idle, struct worker, node);

	if (!worker) {
		worker = calloc(1, sizeof(*worker));
		worker->fiber = fiber_create(work_for_ever);
		INIT_LIST_HEAD(&worker->node);
	}
	list_move_tail(&worker->node, &busy);
	list_del(&work->node);
	worker->work = work;
	worker->queue = work->queue;
	work->runs++;
	resume(worker, work->due);
}

static bool sleep_until(unsigned long deadline)
{
	running->deadline = deadline;
	running->woken = false;
	fiber_yield(running->fiber);
	return time_before(jiffies, deadline);
}

bool fake_step(unsigned long deadline)
{
	struct work_struct *work;
	struct worker *sleeper;
	unsigned long next;

	fake_check(!spinlocks && !mutexes, "waiting with a lock held");
	if (running)
		return sleep_until(deadline);
	if (fake_qp_step())
		return true;

	work = earliest_work();
	sleeper = earliest_sleeper();
	next = work ? min(max(work->due, jiffies), deadline) : deadline;
	if (sleeper && wakes_at(sleeper) <= next && !(work && work->due == URGENT)) {
		resume(sleeper, wakes_at(sleeper));
	} else if (work && work->due <= deadline) {
		start(work);
	} else {
		jiffies = max(jiffies, deadline);
		return false;
	}
	return true;
}
