/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A line of a module's stats file, and sums of those.
 */
#ifndef RPCRDMACTL_STATS_H
#define RPCRDMACTL_STATS_H

#include <rpcrdma/histogram.h>

#include "base/doc.h"
#include "causes/causes.h"

struct stats {
	u64 bytes_sent, bytes_received;
	struct rpcrdma_histogram phases[RPCRDMA_PHASES];
};

/* Adds the growth from one record to a later one. Either may be NULL. */
void stats_add(struct stats *stats, struct json_object *before, struct json_object *after);
bool stats_has_phase(enum side side, enum rpcrdma_phase phase);

u64 stats_count(const struct stats *stats, enum rpcrdma_phase phase);
/* In microseconds, and zero without any time. A percentile is interpolated within its bucket. */
double stats_mean(const struct stats *stats, enum rpcrdma_phase phase);
double stats_percentile(const struct stats *stats, enum rpcrdma_phase phase, double percent);

static inline u64 stats_bucket_end_us(int bucket)
{
	return 1ULL << (bucket + RPCRDMA_FIRST_BUCKET_SHIFT);
}

static inline u64 stats_calls(const struct stats *stats)
{
	return stats_count(stats, RPCRDMA_PHASE_TOTAL);
}

#endif
