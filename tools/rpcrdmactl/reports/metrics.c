// SPDX-License-Identifier: GPL-2.0
/*
 * rpcrdmactl metrics: the Prometheus text format. No label names a single
 * connection, so a storm of reconnects makes no new series.
 */
#include "host/records.h"
#include "rails/rails.h"
#include "metrics.h"

enum source { TOTALS, STATUS, SOURCES };
enum fold { SUM, LARGEST, COUNT };

static const struct metric {
	const char *name;
	const char *help;
	enum source source;
	const char *field;	/* one that ends in _ms is shown in seconds */
	enum fold fold;
	const char *label;	/* besides the side; without one the series always exists */
	enum side only;
} metrics[] = {
	{ "connects_total", "Connections opened.", TOTALS, "connected", SUM, NULL, 0 },
	{ "connections_lost_total", "Connections lost, whatever the cause.",
	  TOTALS, "lost", SUM, NULL, 0 },
	{ "disconnects_total", "Connections lost, by cause.", TOTALS, "lost", SUM, "cause", 0 },
	{ "connect_failures_total", "Failed attempts to connect or accept, by cause.",
	  TOTALS, "failed", SUM, "cause", 0 },
	{ "outage_seconds_total", "Length of the outages that have ended.",
	  TOTALS, "outage_ms", SUM, NULL, SIDE_CLIENT },
	{ "rail_moves_total", "Connections that opened on another rail than the one before.",
	  TOTALS, "moves", SUM, NULL, SIDE_CLIENT },
	{ "current_outage_seconds", "Longest time that calls have now waited for a connection.",
	  STATUS, "outage_ms", LARGEST, "peer", SIDE_CLIENT },
	{ "connections", "Client transports and server connections, by state.",
	  STATUS, "state", COUNT, "state", 0 },
	{ "calls_in_flight", "Calls that await a reply.", STATUS, "calls", SUM, NULL, 0 },
	{ "calls_waiting_for_rdma", "Calls that may not take the TCP rail that their mount is on.",
	  STATUS, "rdma_calls", SUM, NULL, SIDE_CLIENT },
	{ "oldest_call_seconds", "Age of the oldest call in flight.",
	  STATUS, "oldest_ms", LARGEST, NULL, 0 },
};

static struct json_object *add_family(struct json_object *doc, const char *name, const char *help)
{
	struct json_object *family = doc_append_object(doc_get(doc, "metrics"));

	doc_set_text(family, "name", text_format("rpcrdma_%s", name).text);
	doc_set_text(family, "type", strstr(name, "_total") ? "counter" : "gauge");
	doc_set_text(family, "help", help);
	return doc_add_list(family, "samples");
}

static struct json_object *add_sample(struct json_object *samples, enum side side,
				      const char *label, const char *value)
{
	struct json_object *sample = doc_append_object(samples);
	struct json_object *labels = doc_add_object(sample, "labels");

	doc_set_text(labels, "side", side_name(side));
	doc_set_text(labels, label, value);
	return sample;
}

/* Returns a number for each value of the metric's label, or for "" if it has none. */
static struct json_object *fold_records(const struct metric *metric, struct json_object *records)
{
	struct json_object *folded = doc_new(), *record;

	if (!metric->label)
		doc_set_number(folded, "", 0);
	doc_for_each(record, records) {
		const char *key = metric->label ? doc_text(record, metric->label) : "";
		int64_t value = metric->fold == COUNT ? 1 : doc_number(record, metric->field);
		int64_t so_far;

		if (!key)
			continue;
		so_far = doc_number(folded, key);
		doc_set_number(folded, key, metric->fold == LARGEST ? max(so_far, value) :
					    (int64_t)((uint64_t)so_far + value));
	}
	return folded;
}

static void add_samples(struct json_object *samples, const struct metric *metric, enum side side,
			struct json_object *records)
{
	struct json_object *folded = fold_records(metric, records);
	const struct lh_entry *entry;

	doc_for_each_member(entry, folded) {
		struct json_object *sample = add_sample(samples, side, metric->label,
							member_key(entry));
		int64_t value = json_object_get_int64(member_value(entry));

		if (strstr(metric->field, "_ms"))
			doc_set_thousandths(sample, "value", value);
		else
			doc_set_number(sample, "value", value);
	}
	json_object_put(folded);
}

static struct json_object *add_rail_sample(struct json_object *samples, struct json_object *rail)
{
	struct json_object *sample = add_sample(samples, SIDE_CLIENT, "server",
						doc_text(rail, "server"));

	doc_set_text(doc_get(sample, "labels"), "rail", doc_text(rail, "rail"));
	doc_set_text(doc_get(sample, "labels"), "address", doc_text(rail, "address"));
	return sample;
}

static void add_rails(struct json_object *doc, const char *root, bool is_loaded)
{
	struct json_object *down = add_family(doc, "rail_down", "Whether a rail is down.");
	struct json_object *avoided = add_family(doc, "rail_avoided",
						 "Whether a rail is wrong, slow or drained.");
	struct json_object *used = add_family(doc, "rail_connections", "Connections on a rail.");
	struct json_object *tcp = add_family(doc, "tcp_connections",
					     "Connections that run over TCP in place of RDMA.");
	struct json_object *rails = rails_read_declared(root), *rail;
	int64_t on_tcp = 0;

	doc_for_each(rail, rails) {
		doc_set_number(add_rail_sample(down, rail), "value", rail_is_down(rail));
		doc_set_number(add_rail_sample(avoided, rail), "value", rail_is_avoided(rail));
		doc_set_number(add_rail_sample(used, rail), "value", doc_number(rail, "connections"));
		on_tcp = (uint64_t)on_tcp + (spec_is_tcp(rail) ? doc_number(rail, "connections") : 0);
	}
	if (is_loaded)
		doc_set_number(add_sample(tcp, SIDE_CLIENT, NULL, NULL), "value", on_tcp);
	json_object_put(rails);
}

static void print_sample(const char *name, struct json_object *sample)
{
	const struct lh_entry *label;
	char separator = '{';

	fputs(name, stdout);
	doc_for_each_member(label, doc_get(sample, "labels")) {
		printf("%c%s=\"", separator, member_key(label));
		for (const char *at = json_object_get_string(member_value(label)); *at; at++)
			printf("%s%c", strchr("\"\\", *at) ? "\\" : "", *at);
		putchar('"');
		separator = ',';
	}
	printf("} %s\n", doc_text(sample, "value"));
}

static void print_families(struct json_object *doc)
{
	struct json_object *family, *sample;

	doc_for_each(family, doc_get(doc, "metrics")) {
		const char *name = doc_text(family, "name");

		if (!doc_length(family, "samples"))
			continue;
		printf("# HELP %s %s\n", name, doc_text(family, "help"));
		printf("# TYPE %s %s\n", name, doc_text(family, "type"));
		doc_for_each(sample, doc_get(family, "samples"))
			print_sample(name, sample);
	}
}

int metrics_run(const struct options *options)
{
	static const char *const files[SOURCES] = { [TOTALS] = "totals", [STATUS] = "status" };
	struct json_object *doc = doc_new(), *records[SIDE_SERVER + 1] = {}, *samples;
	bool loaded[SIDE_SERVER + 1] = {};

	doc_add_list(doc, "metrics");
	samples = add_family(doc, "module_loaded", "Whether this side's module is loaded.");
	for_each_side(side) {
		records[side] = doc_new();
		for (int source = 0; source < SOURCES; source++)
			loaded[side] |= records_read(options->root, side, files[source],
						     doc_add_list(records[side], files[source]));
		doc_set_number(add_sample(samples, side, NULL, NULL), "value", loaded[side]);
	}
	for (const struct metric *metric = metrics; metric < metrics + ARRAY_SIZE(metrics);
	     metric++) {
		samples = add_family(doc, metric->name, metric->help);
		for_each_side(side)
			if (loaded[side] && (!metric->only || metric->only == side))
				add_samples(samples, metric, side,
					    doc_get(records[side], files[metric->source]));
	}
	add_rails(doc, options->root, loaded[SIDE_CLIENT]);
	for_each_side(side)
		json_object_put(records[side]);
	doc_finish(doc, options->json, print_families);
	return EXIT_HEALTHY;
}
