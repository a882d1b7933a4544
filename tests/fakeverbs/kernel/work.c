// SPDX-License-Identifier: GPL-2.0
/* The one thread: its locks, and its choice of what runs next. */
#include "device/device.h"

#define MAX_NESTING 8

unsigned long jiffies;

static LIST_HEAD(queued);
static struct work_struct *running[MAX_NESTING];
static u32 nesting, spinlocks, mutexes;

void might_sleep(void)
{
	fake_check(!spinlocks, "sleeping under a spinlock");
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

void fake_work_queue(struct workqueue_struct *queue, struct work_struct *work, unsigned long delay)
{
	if (work->node.next)
		return;
	work->due = jiffies + delay + msecs_to_jiffies(fake.work_latency);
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

static bool is_running(const struct work_struct *work)
{
	for (u32 i = 0; i < nesting; i++)
		if (running[i] == work)
			return true;
	return false;
}

static struct work_struct *earliest_work(void)
{
	struct work_struct *work, *earliest = NULL;

	list_for_each_entry(work, &queued, node)
		if (!is_running(work) && (!earliest || work->due < earliest->due))
			earliest = work;
	return earliest;
}

bool fake_step(unsigned long deadline)
{
	struct work_struct *work;

	fake_check(!spinlocks && !mutexes, "waiting with a lock held");
	if (fake_qp_step() || fake_cq_step())
		return true;
	work = earliest_work();
	if (!work || work->due > deadline) {
		jiffies = max(jiffies, deadline);
		return false;
	}
	jiffies = max(jiffies, work->due);
	fake_work_cancel(work);
	fake_check(nesting < MAX_NESTING, "too many work items wait at once");
	running[nesting++] = work;
	work->function(work);
	nesting--;
	return true;
}
