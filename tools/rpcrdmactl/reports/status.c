// SPDX-License-Identifier: GPL-2.0
/*
 * rpcrdmactl status: a row for each connection.
 */
#include <stdlib.h>
#include <unistd.h>

#include "base/table.h"
#include "host/records.h"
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

static const struct column columns[] = {
	{ "SIDE", "side", NULL },
	{ "PEER", "peer", NULL },
	{ "RAIL", "rail", NULL },
	{ "DEVICE", "side", show_device },
	{ "QP", "qp", NULL },
	{ "STATE", "state", NULL },
	{ "AGE", "state_ms", table_duration },
	{ "CREDITS", "credits", NULL },
	{ "INLINE", "inline_send", show_inline_sizes },
	{ "MTU", "mtu", NULL },
	{ "CALLS", "calls", NULL },
	{ "OLDEST", "oldest_ms", table_duration },
	{ "RECONNECTS", "reconnects", NULL },
	{ "OUTAGE", "outage_ms", table_duration },
	{ "LAST-CAUSE", "last_cause", NULL },
	{ "SECURE", "secure", NULL },
};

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

static void print_table(struct json_object *doc)
{
	struct json_object *rows = doc_get(doc, "connections"), *row;
	bool serving = false, on_tcp = false;

	if (!json_object_array_length(rows)) {
		puts("No connections.");
		return;
	}
	doc_for_each(row, rows) {
		serving |= records_side(row) == SIDE_SERVER;
		on_tcp |= runs_on_tcp(row);
	}
	/* The last column is the server's alone. */
	table_print(columns, ARRAY_SIZE(columns) - !serving, rows);
	if (on_tcp)
		puts("\nMounts run over TCP in place of RDMA. 'rpcrdmactl doctor' says why.");
	doc_for_each(row, rows)
		if (doc_get(row, "waiting"))
			printf("\n%s 'rpcrdmactl doctor' has the remedies.\n",
			       doc_text(row, "waiting"));
}

static int status_show(const struct options *options)
{
	struct json_object *doc = doc_new(), *rows = doc_add_list(doc, "connections"), *row;
	bool healthy = records_read_both(options->root, "status", rows);

	if (!healthy)
		records_warn_unloaded(options->root);
	doc_for_each(row, rows) {
		if (doc_number(row, "bound_calls"))
			doc_set_text(row, "waiting", status_waiting(row).text);
		else if (doc_number(row, "rdma_calls"))
			doc_set_text(row, "waiting", status_waiting_for_rdma(row).text);
		healthy &= !doc_number(row, "outage_ms") && !doc_get(row, "waiting") && !runs_on_tcp(row);
	}
	doc_set_flag(doc, "healthy", healthy);
	doc_finish(doc, options->json, print_table);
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
