// SPDX-License-Identifier: GPL-2.0
/*
 * The stats file: the module's sum, then each link or connection. The list's lock also
 * guards the sum, so that counts which move into it are never missed or seen twice.
 */
#include <rpcrdma/stats.h>

/* Of those that have gone. It is the list's first member for good. */
static struct rpcrdma_stats rpcrdma_stats_ended = {
	.node = LIST_HEAD_INIT(rpcrdma_stats_list.members),
};

struct rpcrdma_status_list rpcrdma_stats_list = {
	.lock = __MUTEX_INITIALIZER(rpcrdma_stats_list.lock),
	.members = LIST_HEAD_INIT(rpcrdma_stats_ended.node),
};

static void rpcrdma_stats_accumulate(struct rpcrdma_stats *sum, const struct rpcrdma_stats *stats)
{
	int phase, bucket;

	lockdep_assert_held(&rpcrdma_stats_list.lock);
	sum->bytes_sent += READ_ONCE(stats->bytes_sent);
	sum->bytes_received += READ_ONCE(stats->bytes_received);
	for (phase = 0; phase < RPCRDMA_PHASES; phase++) {
		sum->phases[phase].sum_us += READ_ONCE(stats->phases[phase].sum_us);
		for (bucket = 0; bucket < RPCRDMA_BUCKETS; bucket++)
			sum->phases[phase].counts[bucket] +=
				READ_ONCE(stats->phases[phase].counts[bucket]);
	}
}

void rpcrdma_stats_register(struct rpcrdma_stats *stats, const char *key, u32 id)
{
	stats->key = key;
	stats->id = id;
	rpcrdma_status_list_add(&rpcrdma_stats_list, &stats->node);
}

void rpcrdma_stats_unregister(struct rpcrdma_stats *stats)
{
	mutex_lock(&rpcrdma_stats_list.lock);
	list_del(&stats->node);
	rpcrdma_stats_accumulate(&rpcrdma_stats_ended, stats);
	mutex_unlock(&rpcrdma_stats_list.lock);
}

/* Without the empty buckets at its end, or at all if it has only those. */
static void rpcrdma_stats_show_histogram(struct seq_file *seq, const char *name,
					 const struct rpcrdma_histogram *histogram)
{
	int bucket, used = RPCRDMA_BUCKETS;

	while (used && !histogram->counts[used - 1])
		used--;
	if (used)
		seq_printf(seq, " %s_us=%llu %s", name, histogram->sum_us, name);
	for (bucket = 0; bucket < used; bucket++)
		seq_put_decimal_ull(seq, bucket ? "," : "=", histogram->counts[bucket]);
}

static int rpcrdma_stats_show(struct seq_file *seq, void *node)
{
	const struct rpcrdma_stats *stats = list_entry(node, struct rpcrdma_stats, node);
	static struct rpcrdma_stats shown;
	int phase;

	memset(&shown, 0, sizeof(shown));
	if (stats->key) {
		seq_printf(seq, "%s=%u ", stats->key, stats->id);
		rpcrdma_stats_accumulate(&shown, stats);
	} else {
		list_for_each_entry(stats, &rpcrdma_stats_list.members, node)
			rpcrdma_stats_accumulate(&shown, stats);
	}
	seq_printf(seq, "bytes_sent=%llu bytes_received=%llu", shown.bytes_sent, shown.bytes_received);
	for (phase = 0; phase < RPCRDMA_PHASES; phase++)
		rpcrdma_stats_show_histogram(seq, rpcrdma_phase_name(phase), &shown.phases[phase]);
	seq_putc(seq, '\n');
	return 0;
}

const struct seq_operations rpcrdma_stats_operations =
	RPCRDMA_STATUS_LIST_OPERATIONS(rpcrdma_stats_show);
