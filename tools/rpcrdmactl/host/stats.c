// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "stats.h"

/* A module that was loaded again has begun anew. */
static u64 growth(u64 before, u64 after)
{
	return after >= before ? after - before : after;
}

static u64 take_count(const char **at)
{
	char *end;
	u64 count = strtoull(*at, &end, 10);

	*at = end + (*end == ',');
	return count;
}

static u64 growth_of(const char *key, struct json_object *before, struct json_object *after)
{
	return growth(doc_number(before, key), doc_number(after, key));
}

void stats_add(struct stats *stats, struct json_object *before, struct json_object *after)
{
	stats->bytes_sent += growth_of("bytes_sent", before, after);
	stats->bytes_received += growth_of("bytes_received", before, after);
	for (int phase = 0; phase < RPCRDMA_PHASES; phase++) {
		struct rpcrdma_histogram *histogram = &stats->phases[phase];
		const char *name = rpcrdma_phase_name(phase);
		const char *earlier = doc_text_or(before, name, ""), *later = doc_text_or(after, name, "");

		histogram->sum_us += growth_of(text_format("%s_us", name).text, before, after);
		for (int bucket = 0; *later && bucket < RPCRDMA_BUCKETS; bucket++) {
			u64 count = take_count(&earlier);

			histogram->counts[bucket] += growth(count, take_count(&later));
		}
	}
}

bool stats_has_phase(enum side side, enum rpcrdma_phase phase)
{
	return phase == RPCRDMA_PHASE_TOTAL || (side == SIDE_SERVER) == (phase >= RPCRDMA_PHASE_PULL);
}

u64 stats_count(const struct stats *stats, enum rpcrdma_phase phase)
{
	u64 count = 0;

	for (int bucket = 0; bucket < RPCRDMA_BUCKETS; bucket++)
		count += stats->phases[phase].counts[bucket];
	return count;
}

double stats_mean(const struct stats *stats, enum rpcrdma_phase phase)
{
	u64 count = stats_count(stats, phase);

	return count ? (double)stats->phases[phase].sum_us / count : 0;
}

double stats_percentile(const struct stats *stats, enum rpcrdma_phase phase, double percent)
{
	double rank = stats_count(stats, phase) * percent / 100;

	for (int bucket = 0; bucket < RPCRDMA_BUCKETS; bucket++) {
		u64 count = stats->phases[phase].counts[bucket];
		double start = bucket ? stats_bucket_end_us(bucket - 1) : 0;

		if (count && rank <= count)
			return start + (stats_bucket_end_us(bucket) - start) * rank / count;
		rank -= count;
	}
	return 0;
}
