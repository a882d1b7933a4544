// SPDX-License-Identifier: GPL-2.0
/*
 * rpcrdmactl metrics: the Prometheus text format. No label names a single
 * connection, so a storm of reconnects makes no new series.
 */
#include "base/child.h"
#include "base/deadline.h"
#include "host/ports.h"
#include "host/records.h"
#include "rails/rails.h"
#include "families.h"
#include "metrics.h"
#include "traffic_metrics.h"

#define PORTS_MS 5000

enum source { TOTALS, STATUS, LISTENERS, SOURCES };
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
	{ "nfsd_threads", "Threads of the nfsd that listens for RDMA.",
	  LISTENERS, "threads", LARGEST, NULL, SIDE_SERVER },
	{ "nfsd_connections", "Its connections of any protocol, if it limits them all.",
	  LISTENERS, "connections", LARGEST, NULL, SIDE_SERVER },
	{ "nfsd_connection_limit", "How many it allows before it closes the oldest; 0 for any number.",
	  LISTENERS, "connection_limit", LARGEST, NULL, SIDE_SERVER },
};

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

	add_label(sample, "rail", doc_text(rail, "rail"));
	add_label(sample, "address", doc_text(rail, "address"));
	return sample;
}

static void add_rails(struct json_object *doc, const char *root, bool is_loaded)
{
	struct json_object *down = add_family(doc, "rail_down", "Whether a rail is down.");
	struct json_object *avoided = add_family(doc, "rail_avoided",
						 "Whether a rail is wrong, slow or drained.");
	struct json_object *pinned = add_family(doc, "rail_pinned",
						"Whether connections are pinned to a rail.");
	struct json_object *used = add_family(doc, "rail_connections", "Connections on a rail.");
	struct json_object *tcp = add_family(doc, "tcp_connections",
					     "Connections that run over TCP in place of RDMA.");
	struct json_object *rails = rails_read_declared(root), *rail;
	int64_t on_tcp = 0;

	doc_for_each(rail, rails) {
		doc_set_number(add_rail_sample(down, rail), "value", rail_is_down(rail));
		doc_set_number(add_rail_sample(avoided, rail), "value", rail_is_avoided(rail));
		doc_set_number(add_rail_sample(pinned, rail), "value", doc_number(rail, "pinned"));
		doc_set_number(add_rail_sample(used, rail), "value", doc_number(rail, "connections"));
		on_tcp = (uint64_t)on_tcp + (spec_is_tcp(rail) ? doc_number(rail, "connections") : 0);
	}
	if (is_loaded)
		doc_set_number(add_sample(tcp, SIDE_CLIENT, NULL, NULL), "value", on_tcp);
	json_object_put(rails);
}

static void add_listeners(struct json_object *doc, struct json_object *listeners, bool is_visible)
{
	static const char *const states[] = { "listening", "unbound" };
	struct json_object *samples = add_family(doc, "listeners", "nfsd's RDMA listeners, by state.");
	struct json_object *listener;

	for (size_t i = 0; is_visible && i < ARRAY_SIZE(states); i++) {
		int64_t count = 0;

		doc_for_each(listener, listeners)
			count += text_is(doc_text(listener, "state"), states[i]);
		doc_set_number(add_sample(samples, SIDE_SERVER, "state", states[i]), "value", count);
	}
}

struct port_reading {
	const char *root;
	struct json_object *samples;
};

static void read_ports(void *context, int channel)
{
	struct port_reading *reading = context;
	struct ports ports = ports_read(reading->root);

	(void)channel;
	for_each_port(port, &ports) {
		struct json_object *sample = add_sample(reading->samples, SIDE_UNKNOWN, "device",
							port->device);

		add_label(sample, "port", text_format("%u", port->number).text);
		doc_set_number(sample, "value", port->active);
	}
}

/* A driver can wait for its firmware for good, and the other metrics matter most then. */
static void add_ports(struct json_object *doc, const char *root)
{
	struct json_object *samples = add_family(doc, "port_active", "Whether an RDMA port is active.");
	struct port_reading reading = { root, doc_new_list() };
	struct json_object *sample;

	child_run(&(struct child){ &reading.samples, read_ports, NULL, &reading }, deadline_in(PORTS_MS));
	doc_for_each(sample, reading.samples)
		json_object_array_add(samples, json_object_get(sample));
	json_object_put(reading.samples);
}

static void add_modules(struct json_object *doc, const char *root, const bool is_visible[])
{
	struct json_object *loaded = add_family(doc, "module_loaded", "Whether this side's module is loaded.");
	struct json_object *visible = add_family(doc, "module_visible",
						 "Whether its files show in this network namespace.");
	struct json_object *devices = add_family(doc, "devices", "RDMA devices of this machine.");

	for_each_side(side) {
		bool is_loaded = is_visible[side] || records_is_loaded(root, side);

		doc_set_number(add_sample(loaded, side, NULL, NULL), "value", is_loaded);
		if (!is_loaded)
			continue;
		doc_set_number(add_sample(visible, side, NULL, NULL), "value", is_visible[side]);
		doc_set_number(add_sample(devices, side, NULL, NULL), "value", ports_count_devices(root));
	}
}

int metrics_run(const struct options *options)
{
	static const char *const files[SOURCES] = { "totals", "status", "listeners" };
	struct json_object *doc = doc_new(), *records[SIDE_SERVER + 1] = {}, *samples;
	bool has_file[SOURCES][SIDE_SERVER + 1] = {};

	doc_add_list(doc, "metrics");
	for_each_side(side) {
		records[side] = doc_new();
		for (int source = 0; source < SOURCES; source++)
			has_file[source][side] = records_read(options->root, side, files[source],
							      doc_add_list(records[side], files[source]));
	}
	add_modules(doc, options->root, has_file[STATUS]);
	for (const struct metric *metric = metrics; metric < metrics + ARRAY_SIZE(metrics);
	     metric++) {
		samples = add_family(doc, metric->name, metric->help);
		for_each_side(side)
			if (has_file[metric->source][side] && (!metric->only || metric->only == side))
				add_samples(samples, metric, side,
					    doc_get(records[side], files[metric->source]));
	}
	add_listeners(doc, doc_get(records[SIDE_SERVER], "listeners"), has_file[LISTENERS][SIDE_SERVER]);
	add_rails(doc, options->root,
		  has_file[STATUS][SIDE_CLIENT] || records_is_loaded(options->root, SIDE_CLIENT));
	add_ports(doc, options->root);
	traffic_metrics_add(doc, options->root);
	for_each_side(side)
		json_object_put(records[side]);
	doc_finish(doc, options->json, print_families);
	return EXIT_HEALTHY;
}
