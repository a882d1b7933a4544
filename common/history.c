// SPDX-License-Identifier: GPL-2.0
/*
 * The module's ring of events, its totals, and their files.
 */
#include <linux/proc_fs.h>
#include <net/net_namespace.h>
#include <rpcrdma/history.h>
#include <rpcrdma/stats.h>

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

static struct {
	struct proc_dir_entry *directory;
	spinlock_t lock;		/* guards the rest */
	u64 added;
	struct rpcrdma_history_entry entries[RPCRDMA_HISTORY_SIZE];
	u64 connected;
	u64 outage_ms;
	u64 moves;
	u64 lost[RPCRDMA_CAUSE_INDEXES];
	u64 failed[RPCRDMA_CAUSE_INDEXES];
} rpcrdma_history;

static struct rpcrdma_history_entry *rpcrdma_history_entry(u64 number)
{
	return &rpcrdma_history.entries[number & (RPCRDMA_HISTORY_SIZE - 1)];
}

static u64 rpcrdma_history_oldest(void)
{
	return rpcrdma_history.added - min_t(u64, rpcrdma_history.added, RPCRDMA_HISTORY_SIZE);
}

/* A client's port differs on each connection, so the server leaves it out. */
static bool rpcrdma_history_same_source(const struct rpcrdma_identity *one,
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
static struct rpcrdma_history_entry *
rpcrdma_history_find_repeated(const struct rpcrdma_event *event, ktime_t now)
{
	bool retried = event->kind == RPCRDMA_EVENT_FAILED || event->kind == RPCRDMA_EVENT_REFUSED ||
		       event->kind == RPCRDMA_EVENT_UNMAPPABLE || event->kind == RPCRDMA_EVENT_GPU_FAILED;
	u32 cause = rpcrdma_cause_index(&event->cause);
	struct rpcrdma_history_entry *latest = NULL;
	u64 number = rpcrdma_history.added, alike = 0;

	lockdep_assert_held(&rpcrdma_history.lock);
	while (number-- > rpcrdma_history_oldest()) {
		struct rpcrdma_history_entry *entry = rpcrdma_history_entry(number);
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

void rpcrdma_history_add(const struct rpcrdma_event *event)
{
	u32 cause = rpcrdma_cause_index(&event->cause);
	struct rpcrdma_history_entry *entry;
	ktime_t now;

	spin_lock(&rpcrdma_history.lock);
	now = ktime_get();
	entry = rpcrdma_history_find_repeated(event, now);
	if (!entry) {
		entry = rpcrdma_history_entry(rpcrdma_history.added++);
		*entry = (struct rpcrdma_history_entry){ *event, ktime_mono_to_real(now) };
	}
	entry->last = ktime_mono_to_real(now);
	entry->recent_until = ktime_add_ms(now, RPCRDMA_HISTORY_RECENT_MS);
	entry->count++;

	rpcrdma_history.connected += event->kind == RPCRDMA_EVENT_CONNECTED;
	rpcrdma_history.lost[cause] += event->kind == RPCRDMA_EVENT_LOST;
	rpcrdma_history.failed[cause] += event->kind == RPCRDMA_EVENT_FAILED;
	rpcrdma_history.moves += event->kind == RPCRDMA_EVENT_MOVED;
	rpcrdma_history.outage_ms += event->outage_ms;
	spin_unlock(&rpcrdma_history.lock);
}

static void rpcrdma_history_show_time(struct seq_file *seq, const char *key, ktime_t time)
{
	struct timespec64 parts = ktime_to_timespec64(time);

	seq_printf(seq, "%s=%lld.%03ld", key, parts.tv_sec, parts.tv_nsec / NSEC_PER_MSEC);
}

/* Copies the first entry that is still kept from *@number on. Returns false if there is none. */
static bool rpcrdma_history_read(u64 *number, struct rpcrdma_history_entry *entry)
{
	bool found;

	spin_lock(&rpcrdma_history.lock);
	*number = max(*number, rpcrdma_history_oldest());
	found = *number < rpcrdma_history.added;
	if (found)
		*entry = *rpcrdma_history_entry(*number);
	spin_unlock(&rpcrdma_history.lock);
	return found;
}

static int rpcrdma_history_show(struct seq_file *seq, void *unused)
{
	struct rpcrdma_history_entry entry;
	u64 number;

	for (number = 0; !seq_has_overflowed(seq) && rpcrdma_history_read(&number, &entry);
	     number++) {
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

static int rpcrdma_history_show_totals(struct seq_file *seq, void *unused)
{
	u32 index;

	spin_lock(&rpcrdma_history.lock);
	seq_printf(seq, "connected=%llu", rpcrdma_history.connected);
	rpcrdma_show_nonzero(seq, "outage_ms", rpcrdma_history.outage_ms);
	rpcrdma_show_nonzero(seq, "moves", rpcrdma_history.moves);
	seq_putc(seq, '\n');
	for (index = 0; index < RPCRDMA_CAUSE_INDEXES; index++)
		if (rpcrdma_history.lost[index] || rpcrdma_history.failed[index])
			seq_printf(seq, "cause=%s lost=%llu failed=%llu\n",
				   rpcrdma_cause_index_name(index), rpcrdma_history.lost[index],
				   rpcrdma_history.failed[index]);
	spin_unlock(&rpcrdma_history.lock);
	return 0;
}

void rpcrdma_history_close(void)
{
	proc_remove(rpcrdma_history.directory);
}

/* The module's own @status, and its stats, go into the same directory. */
int rpcrdma_history_open(const struct seq_operations *status, struct rpcrdma_status_list *list)
{
	struct proc_dir_entry *directory = proc_net_mkdir(&init_net, KBUILD_MODNAME,
							  init_net.proc_net);

	spin_lock_init(&rpcrdma_history.lock);
	rpcrdma_history.directory = directory;
	if (directory && proc_create_seq_data("status", 0444, directory, status, list) &&
	    proc_create_seq_data("stats", 0444, directory, &rpcrdma_stats_operations,
				 &rpcrdma_stats_list) &&
	    proc_create_single("history", 0444, directory, rpcrdma_history_show) &&
	    proc_create_single("totals", 0444, directory, rpcrdma_history_show_totals))
		return 0;
	rpcrdma_history_close();
	return -ENOMEM;
}
