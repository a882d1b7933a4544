/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The bytes and times of a link's or a connection's calls, for the module's stats file.
 * The owner lets one writer at a time at each member. A reader takes none of its locks.
 */
#ifndef RPCRDMA_STATS_H
#define RPCRDMA_STATS_H

#include <linux/bitops.h>
#include <rpcrdma/histogram.h>
#include <rpcrdma/status_list.h>

struct rpcrdma_stats {
	struct list_head node;
	const char *key;		/* these two find its line in the status file */
	u32 id;
	u64 bytes_sent, bytes_received;
	struct rpcrdma_histogram phases[RPCRDMA_PHASES];
};

static inline void rpcrdma_stats_add_time(struct rpcrdma_stats *stats, enum rpcrdma_phase phase,
					  ktime_t time)
{
	struct rpcrdma_histogram *histogram = &stats->phases[phase];
	u64 us = max_t(s64, ktime_to_us(time), 0);
	u64 *count = histogram->counts +
		     min_t(u32, fls64(us >> RPCRDMA_FIRST_BUCKET_SHIFT), RPCRDMA_BUCKETS - 1);

	WRITE_ONCE(histogram->sum_us, histogram->sum_us + us);
	WRITE_ONCE(*count, *count + 1);
}

static inline void rpcrdma_stats_add_bytes(struct rpcrdma_stats *stats, u32 sent, u32 received)
{
	WRITE_ONCE(stats->bytes_sent, stats->bytes_sent + sent);
	WRITE_ONCE(stats->bytes_received, stats->bytes_received + received);
}

extern struct rpcrdma_status_list rpcrdma_stats_list;
extern const struct seq_operations rpcrdma_stats_operations;

void rpcrdma_stats_register(struct rpcrdma_stats *stats, const char *key, u32 id);
/* Once no writer is left. Its counts stay in the module's sum. */
void rpcrdma_stats_unregister(struct rpcrdma_stats *stats);

#endif
