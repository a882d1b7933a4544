// SPDX-License-Identifier: GPL-2.0
/*
 * rpcrdmactl top: rates and times, by mount on a client and by client on a server.
 */
#include <unistd.h>

#include "base/deadline.h"
#include "host/records.h"
#include "host/usage.h"
#include "filter.h"
#include "top.h"
#include "top_table.h"

struct snapshots {
	struct snapshot of[SIDE_SERVER + 1];
	bool is_there[SIDE_SERVER + 1];
};

static struct snapshots take_snapshots(const char *root)
{
	struct snapshots taken = {};

	for_each_side(side)
		taken.is_there[side] = snapshot_take(&taken.of[side], root, side);
	return taken;
}

static void free_snapshots(struct snapshots *snapshots)
{
	for_each_side(side)
		snapshot_free(&snapshots->of[side]);
}

static void set_rate(struct json_object *row, const char *key, u64 count, int64_t us)
{
	double thousandths = us > 0 ? count * 1e9 / us : 0;

	doc_set_thousandths(row, key, min(thousandths, 1e18));
}

static void set_us(struct json_object *doc, const char *key, double us)
{
	doc_set_number(doc, key, min(us + 0.5, 1e18));
}

static void describe_phase(struct json_object *row, const struct stats *stats, enum rpcrdma_phase phase)
{
	struct json_object *times = doc_add_object(row, rpcrdma_phase_name(phase));

	set_us(times, "mean_us", stats_mean(stats, phase));
	set_us(times, "p50_us", stats_percentile(stats, phase, 50));
	set_us(times, "p90_us", stats_percentile(stats, phase, 90));
	set_us(times, "p99_us", stats_percentile(stats, phase, 99));
}

static void describe(struct json_object *row, const struct peer *peer, enum side side)
{
	const struct stats *stats = &peer->stats;
	bool is_client = side == SIDE_CLIENT;

	doc_set_number(row, "connections", peer->connections);
	doc_set_number(row, "credits", peer->credits);
	doc_set_number(row, "calls_in_flight", peer->calls);
	if (peer->calls)
		doc_set_number(row, "oldest_ms", peer->oldest_ms);
	set_rate(row, "calls_per_s", stats_calls(stats), peer->us);
	set_rate(row, "read_bytes_per_s", is_client ? stats->bytes_received : stats->bytes_sent, peer->us);
	set_rate(row, "write_bytes_per_s", is_client ? stats->bytes_sent : stats->bytes_received, peer->us);
	for (int phase = 0; phase < RPCRDMA_PHASES; phase++)
		if (stats_count(stats, phase))
			describe_phase(row, stats, phase);
}

static void add_peer(struct json_object *rows, const struct peer *peer, enum side side)
{
	static const char *const shared[] = { "mounts", "versions" };
	struct json_object *row = doc_append_object(rows);

	doc_set_text(row, "address", records_host(peer->row).text);
	for (size_t i = 0; i < ARRAY_SIZE(shared); i++)
		if (doc_get(peer->row, shared[i]))
			json_object_object_add(row, shared[i],
					       json_object_get(doc_get(peer->row, shared[i])));
	describe(row, peer, side);
}

static void add_side(struct json_object *doc, enum side side, const struct snapshot *before,
		     const struct snapshot *after, char *const *patterns)
{
	struct json_object *table = doc_add_object(doc, side_name(side)), *rows;
	struct usage usage = usage_between(before, after);

	describe(doc_add_object(table, "all"), &usage.all, side);
	rows = doc_add_list(table, "peers");
	for (size_t i = 0; i < usage.count; i++)
		if (filter_admits(patterns, usage.peers[i].row))
			add_peer(rows, &usage.peers[i], side);
	usage_free(&usage);
}

/* A side without connections is left out, if the other has some. */
static struct json_object *compare(const struct snapshots *before, const struct snapshots *after,
				   char *const *patterns)
{
	struct json_object *doc = doc_new();
	size_t rows[SIDE_SERVER + 1] = {};

	doc_set_number(doc, "time", time(NULL));
	if (before)
		doc_set_thousandths(doc, "seconds",
				    (after->of[SIDE_CLIENT].at_us - before->of[SIDE_CLIENT].at_us) / 1000);
	for_each_side(side)
		rows[side] = json_object_array_length(after->of[side].status);
	for_each_side(side)
		if (after->is_there[side] && (rows[side] || !(rows[SIDE_CLIENT] + rows[SIDE_SERVER])))
			add_side(doc, side, before ? &before->of[side] : NULL, &after->of[side], patterns);
	return doc;
}

static void print_plainly(struct json_object *doc)
{
	top_table_print(doc, (struct terminal_size){});
}

/* Returns false if the user has had enough. */
static bool show_until(struct json_object *doc, int64_t deadline)
{
	enum terminal_news news;

	do {
		top_table_print(doc, terminal_clear());
		fflush(stdout);
		news = terminal_wait(deadline);
	} while (news == TERMINAL_REDRAW);
	json_object_put(doc);
	return news == TERMINAL_DUE;
}

static void run_on_terminal(const struct options *options, struct snapshots *before)
{
	struct json_object *doc = compare(before, before, options->operands);

	terminal_take();
	while (show_until(doc, deadline_in(options->interval_s * INT64_C(1000)))) {
		struct snapshots after = take_snapshots(options->root);

		doc = compare(before, &after, options->operands);
		free_snapshots(before);
		*before = after;
	}
}

static void run_plainly(const struct options *options, struct snapshots *before)
{
	for (unsigned int done = 0; done < (options->count ?: 1) && !fflush(stdout); done++) {
		struct snapshots after;

		sleep(options->interval_s);
		after = take_snapshots(options->root);
		if (done && !options->json)
			putchar('\n');
		doc_finish(compare(before, &after, options->operands), options->json, print_plainly);
		free_snapshots(before);
		*before = after;
	}
}

int top_run(const struct options *options)
{
	struct snapshots first = take_snapshots(options->root);
	bool is_live = !options->json && !options->count && terminal_is_there();

	if (!first.is_there[SIDE_CLIENT] && !first.is_there[SIDE_SERVER])
		fail(EXIT_PROBLEM, "%s", records_exists(options->root, "proc/net/xprtrdma") ||
					 records_exists(options->root, "proc/net/svcrdma") ?
		     "the module that is loaded is too old to keep times; load the new one" :
		     records_why_unseen(options->root).text);
	if (is_live && !*options->root)
		run_on_terminal(options, &first);
	else if (!*options->root)
		run_plainly(options, &first);
	else
		doc_finish(compare(NULL, &first, options->operands), options->json, print_plainly);
	free_snapshots(&first);
	return EXIT_HEALTHY;
}
