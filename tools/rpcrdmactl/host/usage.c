// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "base/deadline.h"
#include "mounts.h"
#include "records.h"
#include "usage.h"

static const char *number_of(struct json_object *record)
{
	return doc_text_or(record, records_side(record) == SIDE_CLIENT ? "xprt" : "conn", "");
}

bool snapshot_take(struct snapshot *snapshot, const char *root, enum side side)
{
	struct json_object *records = doc_new_list(), *record, *mounts;
	bool is_there;

	*snapshot = (struct snapshot){ clock_us(), doc_new_list(), doc_new() };
	is_there = records_read(root, side, "stats", records);
	doc_for_each(record, records)
		json_object_object_add(snapshot->stats, number_of(record), json_object_get(record));
	json_object_put(records);
	if (!is_there)
		return false;
	records_read(root, side, "status", snapshot->status);
	mounts = side == SIDE_CLIENT ? mounts_read(root, MOUNTS_ACTUAL) : doc_new_list();
	doc_for_each(record, snapshot->status)
		mounts_attach(mounts, record);
	json_object_put(mounts);
	return true;
}

void snapshot_free(struct snapshot *snapshot)
{
	json_object_put(snapshot->status);
	json_object_put(snapshot->stats);
}

static void add_stats(struct peer *peer, const char *number, const struct snapshot *before,
		      const struct snapshot *after)
{
	stats_add(&peer->stats, before ? doc_get(before->stats, number) : NULL,
		  doc_get(after->stats, number));
	if (before)
		peer->us = after->at_us - before->at_us;
}

static void add_row(struct peer *peer, struct json_object *row)
{
	peer->row = peer->row ?: row;
	peer->connections++;
	peer->calls += (u32)doc_number(row, "calls");
	peer->credits += (u32)doc_number(row, "credits");
	peer->oldest_ms = max(peer->oldest_ms, doc_number(row, "oldest_ms"));
	peer->last_path_us = max(peer->last_path_us, doc_number(row, "last_path_us"));
	peer->us = max(peer->us, (int64_t)((u64)doc_number(row, "age_ms") * 1000));
}

/* Time counts as well as calls and bytes do. Calls that are stuck have yet to be counted. */
static double busy_us(const struct peer *peer)
{
	return peer->stats.phases[RPCRDMA_PHASE_TOTAL].sum_us + 1000.0 * peer->oldest_ms;
}

static int compare_peers(const void *one, const void *other)
{
	const struct peer *ours = one, *theirs = other;

	if (busy_us(ours) != busy_us(theirs))
		return busy_us(ours) > busy_us(theirs) ? -1 : 1;
	return strverscmp(doc_text_or(ours->row, "peer", ""), doc_text_or(theirs->row, "peer", ""));
}

struct usage usage_between(const struct snapshot *before, const struct snapshot *after)
{
	size_t rows = json_object_array_length(after->status);
	struct usage usage = { .peers = checked(calloc(rows + 1, sizeof(*usage.peers))) };
	struct json_object *indexes = doc_new(), *row;

	doc_for_each(row, after->status) {
		struct phrase name = text_format("%s %s", records_host(row).text,
						 doc_text_or(row, "version", ""));
		struct peer *peer;

		if (!doc_get(indexes, name.text))
			doc_set_number(indexes, name.text, usage.count++);
		peer = &usage.peers[doc_number(indexes, name.text)];
		add_row(&usage.all, row);
		add_row(peer, row);
		if (*number_of(row))
			add_stats(peer, number_of(row), before, after);
	}
	add_stats(&usage.all, "", before, after);
	qsort(usage.peers, usage.count, sizeof(*usage.peers), compare_peers);
	json_object_put(indexes);
	return usage;
}

void usage_free(struct usage *usage)
{
	free(usage->peers);
}
