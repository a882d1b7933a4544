// SPDX-License-Identifier: GPL-2.0
/*
 * rpcrdmactl status: a row for each connection.
 */
#include <stdlib.h>
#include <unistd.h>

#include "base/table.h"
#include "host/mounts.h"
#include "host/nfsd.h"
#include "host/ports.h"
#include "host/records.h"
#include "filter.h"
#include "status.h"

#define CLEAR_SCREEN "\033[H\033[2J"

static struct phrase show_inline_sizes(struct json_object *row, const char *key)
{
	return text_format("%s/%s", doc_text(row, key), doc_text_or(row, "inline_receive", "-"));
}

static struct phrase show_device(struct json_object *row, const char *key)
{
	(void)key;
	return text_format("%s", status_is_tcp(row) ? "TCP" : doc_text_or(row, "device", "-"));
}

/* A row with no open connection has been so for as long as it is in its state. */
static struct phrase show_age(struct json_object *row, const char *key)
{
	return table_duration(row, doc_get(row, "age_ms") ? "age_ms" : key);
}

static struct phrase show_list(struct json_object *row, const char *key)
{
	return doc_join(doc_get(row, key));
}

static const struct column columns[] = {
	{ "SIDE", "side", NULL },
	{ "PEER", "peer", NULL },
	{ "RAIL", "rail", NULL },
	{ "DEVICE", "side", show_device },
	{ "QP", "qp", NULL },
	{ "STATE", "state", NULL },
	{ "AGE", "state_ms", show_age },
	{ "CREDITS", "credits", NULL },
	{ "INLINE", "inline_send", show_inline_sizes },
	{ "MTU", "mtu", NULL },
	{ "CALLS", "calls", NULL },
	{ "OLDEST", "oldest_ms", table_duration },
	{ "RECONNECTS", "reconnects", NULL },
	{ "OUTAGE", "outage_ms", table_duration },
	{ "LAST-CAUSE", "last_cause", NULL },
};

static const struct column secure_column = { "SECURE", "secure", NULL };
static const struct column version_column = { "NFS", "versions", show_list };
static const struct column mounts_column = { "MOUNTS", "mounts", show_list };

struct phrase status_waiting(struct json_object *row)
{
	int64_t calls = doc_number(row, "bound_calls");

	return text_format("%lld unanswered call%s to %s wait%s for the rail from %s. This server could run an NFSv3 or v4.0 call twice, or undo a later write, if it were resent from another address, or over another protocol.",
			   (long long)calls, text_plural(calls),
			   doc_text_or(row, "server", doc_text_or(row, "peer", "-")),
			   calls == 1 ? "s" : "", doc_text_or(row, "bound_to", "-"));
}

struct phrase status_waiting_for_rdma(struct json_object *row)
{
	int64_t calls = doc_number(row, "rdma_calls");

	return text_format("%lld call%s to %s wait%s for RDMA. Over TCP an unanswered NFSv3 or v4.0 call could run twice, or undo a later write, and a GPU's data cannot travel.",
			   (long long)calls, text_plural(calls), doc_text_or(row, "server", "-"),
			   calls == 1 ? "s" : "");
}

static bool runs_on_tcp(struct json_object *row)
{
	return status_is_tcp(row) && doc_get(row, "credits");
}

static void print_table(struct json_object *rows)
{
	struct column shown[ARRAY_SIZE(columns) + 3], *end = mempcpy(shown, columns, sizeof(columns));
	bool has_side[SIDE_SERVER + 1] = {};
	struct json_object *row;

	doc_for_each(row, rows)
		has_side[records_side(row)] = true;
	if (has_side[SIDE_SERVER])
		*end++ = secure_column;
	if (has_side[SIDE_CLIENT]) {
		*end++ = version_column;
		*end++ = mounts_column;
	}
	table_print(shown, end - shown, rows);
}

static void print_status(struct json_object *doc)
{
	struct json_object *rows = doc_get(doc, "connections"), *row;

	if (json_object_array_length(rows))
		print_table(rows);
	else
		puts("No connections.");
	if (doc_get(doc, "problem"))
		printf("\n%s\n", doc_text(doc, "problem"));
	doc_for_each(row, rows)
		if (doc_get(row, "waiting"))
			printf("\n%s 'rpcrdmactl doctor' has the remedies.\n",
			       doc_text(row, "waiting"));
}

/* A client may well have both modules loaded. */
static const char *find_server_problem(const char *root)
{
	struct json_object *listeners = doc_new_list(), *listener;
	bool serves = records_read(root, SIDE_SERVER, "listeners", listeners) &&
		      (nfsd_is_running(root) || !records_exists(root, "proc/net/xprtrdma"));
	bool listens = false;

	doc_for_each(listener, listeners)
		listens |= text_is(doc_text(listener, "state"), "listening") &&
			   !text_is(doc_text(listener, "threads"), "0");
	json_object_put(listeners);
	if (serves && !ports_count_devices(root))
		return "This server has no RDMA device. 'rpcrdmactl doctor' has the remedy.";
	if (serves && !listens)
		return "nfsd does not listen for RDMA. 'rpcrdmactl doctor' has the remedy.";
	return NULL;
}

/* Returns false if the row shows a problem. */
static bool add_row(struct json_object *doc, struct json_object *row)
{
	json_object_array_add(doc_get(doc, "connections"), json_object_get(row));
	if (doc_number(row, "bound_calls"))
		doc_set_text(row, "waiting", status_waiting(row).text);
	else if (doc_number(row, "rdma_calls"))
		doc_set_text(row, "waiting", status_waiting_for_rdma(row).text);
	if (runs_on_tcp(row))
		doc_set_text(doc, "problem",
			     "Mounts run over TCP in place of RDMA. 'rpcrdmactl doctor' says why.");
	return !doc_number(row, "outage_ms") && !doc_get(row, "waiting");
}

static int status_show(const struct options *options)
{
	struct json_object *doc = doc_new(), *rows = doc_new_list(), *row;
	struct json_object *mounts = mounts_read(options->root, MOUNTS_ACTUAL);
	bool healthy = records_read_both(options->root, "status", rows);

	if (!healthy)
		records_tell_unseen(options->root, doc);
	doc_add_list(doc, "connections");
	doc_for_each(row, rows) {
		mounts_attach(mounts, row);
		if (filter_admits(options->operands, row))
			healthy &= add_row(doc, row);
	}
	if (options->operand && !doc_length(doc, "connections"))
		doc_set_text(doc, "problem", "No connection fits the filter.");
	doc_set_text(doc, "problem", find_server_problem(options->root));
	healthy &= !doc_get(doc, "problem");
	doc_set_flag(doc, "healthy", healthy);
	doc_finish(doc, options->json, print_status);
	json_object_put(mounts);
	json_object_put(rows);
	return healthy ? EXIT_HEALTHY : EXIT_PROBLEM;
}

int status_run(const struct options *options)
{
	bool redraw = options->watch && !options->json && isatty(STDOUT_FILENO);

	for (;;) {
		int code;

		if (redraw) {
			fputs(CLEAR_SCREEN, stdout);
			fflush(stdout);
		}
		code = status_show(options);
		if (!options->watch || fflush(stdout))
			return code;
		sleep(options->interval_s);
		if (!options->json && !redraw)
			putchar('\n');
	}
}
