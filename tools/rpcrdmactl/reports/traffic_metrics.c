// SPDX-License-Identifier: GPL-2.0
/*
 * The metrics of calls, bytes and times: of each side in all, and of its busiest peers.
 */
#include "host/records.h"
#include "host/usage.h"
#include "families.h"
#include "traffic_metrics.h"

#define MOST_PEERS 16

struct families {
	struct json_object *calls, *bytes, *times;
	struct json_object *peer_calls, *peer_bytes, *peer_time;
};

static struct json_object *add_part(struct json_object *samples, enum side side,
				    enum rpcrdma_phase phase, const char *suffix)
{
	struct json_object *sample = add_sample(samples, side, "phase", rpcrdma_phase_name(phase));

	doc_set_text(sample, "suffix", suffix);
	return sample;
}

static void add_histogram(struct json_object *samples, enum side side, enum rpcrdma_phase phase,
			  const struct rpcrdma_histogram *histogram)
{
	u64 count = 0;

	for (int bucket = 0; bucket < RPCRDMA_BUCKETS; bucket++) {
		struct json_object *sample = add_part(samples, side, phase, "_bucket");

		count += histogram->counts[bucket];
		add_label(sample, "le", bucket == RPCRDMA_BUCKETS - 1 ? "+Inf" :
			  text_format("%.6f", stats_bucket_end_us(bucket) / 1e6).text);
		doc_set_number(sample, "value", count);
	}
	doc_set_millionths(add_part(samples, side, phase, "_sum"), "value", histogram->sum_us);
	doc_set_number(add_part(samples, side, phase, "_count"), "value", count);
}

static struct json_object *add_peer_sample(struct json_object *samples, enum side side,
					   const struct peer *peer)
{
	struct json_object *sample = add_sample(samples, side, NULL, NULL);

	if (peer) {
		add_label(sample, "peer", records_host(peer->row).text);
		add_label(sample, "version", doc_text(peer->row, "version"));
	}
	return sample;
}

static void add_bytes(struct json_object *samples, enum side side, const struct peer *peer,
		      const struct stats *stats)
{
	for (int is_sent = 0; is_sent < 2; is_sent++) {
		struct json_object *sample = add_peer_sample(samples, side, peer);

		add_label(sample, "direction", is_sent ? "sent" : "received");
		doc_set_number(sample, "value", is_sent ? stats->bytes_sent : stats->bytes_received);
	}
}

static void add_side(const struct families *families, enum side side, const struct usage *usage)
{
	const struct stats *all = &usage->all.stats;

	doc_set_number(add_sample(families->calls, side, NULL, NULL), "value", stats_calls(all));
	add_bytes(families->bytes, side, NULL, all);
	for (int phase = 0; phase < RPCRDMA_PHASES; phase++)
		if (stats_has_phase(side, phase))
			add_histogram(families->times, side, phase, &all->phases[phase]);
	for (const struct peer *peer = usage->peers; peer < usage->peers + min(usage->count, MOST_PEERS);
	     peer++) {
		doc_set_number(add_peer_sample(families->peer_calls, side, peer), "value",
			       stats_calls(&peer->stats));
		add_bytes(families->peer_bytes, side, peer, &peer->stats);
		doc_set_millionths(add_peer_sample(families->peer_time, side, peer), "value",
				   peer->stats.phases[RPCRDMA_PHASE_TOTAL].sum_us);
	}
}

void traffic_metrics_add(struct json_object *doc, const char *root)
{
	struct families families;

	families.calls = add_family(doc, "calls_total", "Calls answered.");
	families.bytes = add_family(doc, "bytes_total", "Bytes of those calls and their replies.");
	families.times = add_histogram_family(doc, "call_seconds", "The time of a call, and of its parts.");
	families.peer_calls = add_family(doc, "peer_calls_total", "Calls of the busiest peers.");
	families.peer_bytes = add_family(doc, "peer_bytes_total", "Bytes of the busiest peers.");
	families.peer_time = add_family(doc, "peer_call_seconds_total", "The time of their calls.");
	for_each_side(side) {
		struct snapshot snapshot;

		if (snapshot_take(&snapshot, root, side)) {
			struct usage usage = usage_between(NULL, &snapshot);

			add_side(&families, side, &usage);
			usage_free(&usage);
		}
		snapshot_free(&snapshot);
	}
}
