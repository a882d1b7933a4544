/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A module's latest events and its totals, and the directory in /proc/net that
 * shows them. Events are added in process context, under any lock.
 */
#ifndef RPCRDMA_HISTORY_H
#define RPCRDMA_HISTORY_H

#include <linux/proc_fs.h>
#include <net/net_namespace.h>
#include <rpcrdma/event.h>
#include <rpcrdma/status_list.h>

#define RPCRDMA_HISTORY_SIZE		512UL
/* So many events of one kind and cause from one peer, within so long, are a storm. */
#define RPCRDMA_HISTORY_STORM		16
#define RPCRDMA_HISTORY_RECENT_MS	30000

struct rpcrdma_history_entry {
	struct rpcrdma_event event;
	ktime_t first;
	ktime_t last;
	ktime_t recent_until;		/* on the clock that nobody sets */
	u32 count;
};

struct rpcrdma_history {
	struct proc_dir_entry *directory;
	spinlock_t lock;		/* guards the rest */
	u64 added;
	struct rpcrdma_history_entry entries[RPCRDMA_HISTORY_SIZE];
	u64 connected;
	u64 outage_ms;
	u64 moves;
	u64 lost[RPCRDMA_CAUSE_INDEXES];
	u64 failed[RPCRDMA_CAUSE_INDEXES];
};

static inline struct rpcrdma_history_entry *rpcrdma_history_entry(struct rpcrdma_history *history,
								  u64 number)
{
	return &history->entries[number & (RPCRDMA_HISTORY_SIZE - 1)];
}

static inline u64 rpcrdma_history_oldest(const struct rpcrdma_history *history)
{
	return history->added - min_t(u64, history->added, RPCRDMA_HISTORY_SIZE);
}

/* A client's port differs on each connection, so the server leaves it out. */
static inline bool rpcrdma_history_same_source(const struct rpcrdma_identity *one,
					       const struct rpcrdma_identity *other)
{
	if (one->xprt == RPCRDMA_NO_XPRT)
		return rpc_cmp_addr(&one->peer.any, &other->peer.any);
	return one->xprt == other->xprt && rpc_cmp_addr_port(&one->peer.any, &other->peer.any);
}

/*
 * The retries of an outage, and the rest of a storm, are only counted. They would
 * push out their own cause, and all that other peers have done.
 */
static inline struct rpcrdma_history_entry *
rpcrdma_history_find_repeated(struct rpcrdma_history *history, const struct rpcrdma_event *event,
			      ktime_t now)
{
	bool retried = event->kind == RPCRDMA_EVENT_FAILED || event->kind == RPCRDMA_EVENT_REFUSED ||
		       event->kind == RPCRDMA_EVENT_UNMAPPABLE;
	u32 cause = rpcrdma_cause_index(&event->cause);
	struct rpcrdma_history_entry *latest = NULL;
	u64 number = history->added, alike = 0;

	while (number-- > rpcrdma_history_oldest(history)) {
		struct rpcrdma_history_entry *entry = rpcrdma_history_entry(history, number);
		const struct rpcrdma_event *earlier = &entry->event;

		if (ktime_before(entry->recent_until, now) ||
		    !rpcrdma_history_same_source(&event->identity, &earlier->identity))
			continue;
		retried &= earlier->kind == event->kind;
		if (earlier->kind != event->kind || rpcrdma_cause_index(&earlier->cause) != cause)
			continue;
		latest = latest ?: entry;
		alike += entry->count;
		if (retried || alike >= RPCRDMA_HISTORY_STORM)
			return latest;
	}
	return NULL;
}

static inline void rpcrdma_history_add(struct rpcrdma_history *history,
				       const struct rpcrdma_event *event)
{
	u32 cause = rpcrdma_cause_index(&event->cause);
	struct rpcrdma_history_entry *entry;
	ktime_t now;

	spin_lock(&history->lock);
	now = ktime_get();
	entry = rpcrdma_history_find_repeated(history, event, now);
	if (!entry) {
		entry = rpcrdma_history_entry(history, history->added++);
		*entry = (struct rpcrdma_history_entry){ *event, ktime_mono_to_real(now) };
	}
	entry->last = ktime_mono_to_real(now);
	entry->recent_until = ktime_add_ms(now, RPCRDMA_HISTORY_RECENT_MS);
	entry->count++;

	history->connected += event->kind == RPCRDMA_EVENT_CONNECTED;
	history->lost[cause] += event->kind == RPCRDMA_EVENT_LOST;
	history->failed[cause] += event->kind == RPCRDMA_EVENT_FAILED;
	history->moves += event->kind == RPCRDMA_EVENT_MOVED;
	history->outage_ms += event->outage_ms;
	spin_unlock(&history->lock);
}

static inline void rpcrdma_history_show_time(struct seq_file *seq, const char *key, ktime_t time)
{
	struct timespec64 parts = ktime_to_timespec64(time);

	seq_printf(seq, "%s=%lld.%03ld", key, parts.tv_sec, parts.tv_nsec / NSEC_PER_MSEC);
}

/* Copies the first entry that is still kept from *@number on. Returns false if there is none. */
static inline bool rpcrdma_history_read(struct rpcrdma_history *history, u64 *number,
					struct rpcrdma_history_entry *entry)
{
	bool found;

	spin_lock(&history->lock);
	*number = max(*number, rpcrdma_history_oldest(history));
	found = *number < history->added;
	if (found)
		*entry = *rpcrdma_history_entry(history, *number);
	spin_unlock(&history->lock);
	return found;
}

static inline int rpcrdma_history_show(struct seq_file *seq, void *unused)
{
	struct rpcrdma_history_entry entry;
	u64 number;

	for (number = 0; !seq_has_overflowed(seq) &&
			 rpcrdma_history_read(seq->private, &number, &entry); number++) {
		rpcrdma_history_show_time(seq, "time", entry.first);
		rpcrdma_show_event(seq, &entry.event);
		if (entry.count > 1) {
			seq_printf(seq, " count=%u ", entry.count);
			rpcrdma_history_show_time(seq, "last", entry.last);
		}
		seq_putc(seq, '\n');
	}
	return 0;
}

static inline int rpcrdma_history_show_totals(struct seq_file *seq, void *unused)
{
	struct rpcrdma_history *history = seq->private;
	u32 index;

	spin_lock(&history->lock);
	seq_printf(seq, "connected=%llu", history->connected);
	rpcrdma_show_nonzero(seq, "outage_ms", history->outage_ms);
	rpcrdma_show_nonzero(seq, "moves", history->moves);
	seq_putc(seq, '\n');
	for (index = 0; index < RPCRDMA_CAUSE_INDEXES; index++)
		if (history->lost[index] || history->failed[index])
			seq_printf(seq, "cause=%s lost=%llu failed=%llu\n",
				   rpcrdma_cause_index_name(index), history->lost[index],
				   history->failed[index]);
	spin_unlock(&history->lock);
	return 0;
}

static inline void rpcrdma_history_close(struct rpcrdma_history *history)
{
	proc_remove(history->directory);
}

/* @history starts out zeroed. The module's own @status goes into the same directory. */
static inline int rpcrdma_history_open(struct rpcrdma_history *history,
				       const struct seq_operations *status,
				       struct rpcrdma_status_list *list)
{
	struct proc_dir_entry *directory = proc_net_mkdir(&init_net, KBUILD_MODNAME,
							  init_net.proc_net);

	spin_lock_init(&history->lock);
	history->directory = directory;
	if (directory && proc_create_seq_data("status", 0444, directory, status, list) &&
	    proc_create_single_data("history", 0444, directory, rpcrdma_history_show, history) &&
	    proc_create_single_data("totals", 0444, directory, rpcrdma_history_show_totals, history))
		return 0;
	rpcrdma_history_close(history);
	return -ENOMEM;
}

#endif
