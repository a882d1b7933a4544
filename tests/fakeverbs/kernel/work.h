/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Time, locks, work items and waits. A work item runs until it ends or waits. The test
 * runs them all while it waits itself, and the clock moves only when nothing can run.
 */
#ifndef KERNEL_WORK_H
#define KERNEL_WORK_H

extern unsigned long jiffies;

/* As in the kernel, where a time in milliseconds does not fit in 32 bits. */
#define FAKE_BOOT_TIME (1UL << 34)
#define HZ 1000
#define MSEC_PER_SEC 1000
#define NSEC_PER_SEC 1000000000L
#define NSEC_PER_MSEC 1000000
#define ktime_t s64
#define ktime_get() ((ktime_t)jiffies)
#define ktime_get_seconds() (jiffies / HZ)
#define ktime_to_ms(time) (time)
#define ktime_to_us(time) ((time) * 1000)
#define ktime_ms_delta(later, earlier) ((later) - (earlier))
#define ktime_after(a, b) ((a) > (b))
#define msecs_to_jiffies(ms) ((unsigned long)(ms))
#define jiffies_to_msecs(ticks) (ticks)
#define jiffies64_to_msecs(ticks) (ticks)
#define get_jiffies_64() ((u64)jiffies)
#define time_before(a, b) ((a) < (b))
#define time_after_eq(a, b) ((a) >= (b))

struct mutex {
	bool held;
};

void fake_lock(struct mutex *lock, bool spins);
void fake_unlock(struct mutex *lock, bool spins);
void might_sleep(void);
void local_bh_disable(void);
void local_bh_enable(void);
bool preemptible(void);
bool in_softirq(void);

#define __MUTEX_INITIALIZER(...) {}
#define mutex_init(lock) ((lock)->held = false)
#define mutex_lock(lock) fake_lock(lock, false)
#define mutex_unlock(lock) fake_unlock(lock, false)
#define lockdep_assert_held(lock) fake_check((lock)->held, "%s is not held", #lock)
#define lockdep_assert_not_held(lock) fake_check(!(lock)->held, "%s is held", #lock)
#define DECLARE_RWSEM(name) struct mutex name
#define down_read mutex_lock
#define up_read mutex_unlock
#define down_write mutex_lock
#define up_write mutex_unlock
#define spinlock_t struct mutex
#define DEFINE_SPINLOCK(name) spinlock_t name
#define spin_lock_init mutex_init
#define spin_lock(lock) fake_lock(lock, true)
#define spin_unlock(lock) fake_unlock(lock, true)
#define spin_lock_bh spin_lock
#define spin_unlock_bh spin_unlock
#define spin_lock_irq spin_lock
#define spin_unlock_irq spin_unlock
#define spin_lock_irqsave(lock, flags) ((flags) = 0, spin_lock(lock))
#define spin_unlock_irqrestore(lock, flags) ((void)(flags), spin_unlock(lock))

struct work_struct {
	struct list_head node;
	void (*function)(struct work_struct *work);
	struct workqueue_struct *queue;
	unsigned long due;
	u32 runs;
};

struct delayed_work {
	struct work_struct work;
};

struct workqueue_struct;

struct workqueue_struct *fake_work_new_queue(u32 flags);
void fake_work_queue(struct workqueue_struct *queue, struct work_struct *work, unsigned long delay);
void fake_work_cancel(struct work_struct *work);
bool fake_work_is_running(const struct work_struct *work);
void cancel_work_sync(struct work_struct *work);
bool fake_in_worker(void);

enum { WQ_UNBOUND = 1, WQ_MEM_RECLAIM = 2, WQ_HIGHPRI = 4 };

/* The test is the only task. */
struct task_struct {
	int nice, policy;
};

#define SCHED_IDLE 5
#define current (fake_in_worker() ? &fake_worker : &fake_task)
#define task_nice(task) ((task)->nice)
#define set_current_state(...) ((void)0)
#define __set_current_state set_current_state
#define wake_up_process(...) (fake_is_task_woken = true)
#define schedule() (fake_is_task_woken = false, fake_await(fake_is_task_woken))

extern bool fake_is_task_woken;
extern struct task_struct fake_task, fake_worker;

struct timer_list {
	struct work_struct work;
	void (*function)(struct timer_list *timer);
};

void timer_setup(struct timer_list *timer, void (*function)(struct timer_list *), int flags);
void mod_timer(struct timer_list *timer, unsigned long expires);
#define timer_pending(timer) ((timer)->work.node.next != NULL)
#define del_timer_sync(timer) cancel_work_sync(&(timer)->work)

#define system_long_wq NULL
#define system_highpri_wq NULL
#define system_power_efficient_wq NULL
#define alloc_workqueue(name, flags, ...) ((void)(name), fake_work_new_queue(flags))
#define destroy_workqueue(queue) ((void)(queue))
#define INIT_WORK(work, run) (*(work) = (struct work_struct){ .function = (run) })
#define INIT_DELAYED_WORK(delayed, run) INIT_WORK(&(delayed)->work, run)
#define DECLARE_DELAYED_WORK(name, run) struct delayed_work name = { { .function = (run) } }
#define queue_work(queue, work) fake_work_queue(queue, work, 0)
#define queue_delayed_work(queue, delayed, delay) fake_work_queue(queue, &(delayed)->work, delay)
#define cancel_delayed_work(delayed) fake_work_cancel(&(delayed)->work)
#define cancel_delayed_work_sync(delayed) cancel_work_sync(&(delayed)->work)
#define mod_delayed_work(queue, delayed, delay) \
	(cancel_delayed_work(delayed), queue_delayed_work(queue, delayed, delay))

/*
 * In a test, runs one thing or moves the clock on. In a work item, sleeps until any
 * wake-up. Returns false once nothing is left before @deadline.
 */
bool fake_step(unsigned long deadline);
void fake_wake(void);

#define fake_wait(condition, timeout) ({			\
	unsigned long deadline = jiffies + (timeout);		\
	while (!(condition) && fake_step(deadline))		\
		;						\
	!!(condition);						\
})
#define fake_await(condition) \
	fake_check(fake_wait(condition, 600 * HZ), "the wait for %s never ends", #condition)

#define wait_queue_head_t int
#define init_waitqueue_head(queue) ((void)(queue))
#define wake_up_all(queue) ((void)(queue), fake_wake())
#define wake_up_var wake_up_all
#define wait_event(queue, condition) ((void)(queue), fake_await(condition))
#define wait_var_event(variable, condition) wait_event(variable, condition)
#define wait_event_timeout(queue, condition, timeout) ((void)(queue), fake_wait(condition, timeout))

struct completion {
	u32 done;
};

#define init_completion(completion) ((completion)->done = 0)
#define reinit_completion init_completion
#define complete(completion) ((completion)->done++, fake_wake())
#define wait_for_completion(completion) (fake_await((completion)->done), (completion)->done--)
#define wait_for_completion_interruptible(completion) (wait_for_completion(completion), 0)

static inline bool wait_for_completion_timeout(struct completion *completion, unsigned long timeout)
{
	return fake_wait(completion->done, timeout) && completion->done--;
}

#endif
