// SPDX-License-Identifier: GPL-2.0
/*
 * rpcrdmactl status: a row for each connection.
 */
#include <stdlib.h>
#include <unistd.h>

#include "records.h"
#include "table.h"

#define CLEAR_SCREEN "\033[H\033[2J"

static struct phrase show_inline_sizes(struct json_object *row, const char *key)
{
	return text_format("%s/%s", doc_text(row, key), doc_text_or(row, "inline_receive", "-"));
}

static const struct column columns[] = {
	{ "SIDE", "side", NULL },
	{ "PEER", "peer", NULL },
	{ "RAIL", "rail", NULL },
	{ "DEVICE", "device", NULL },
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
};

static void print_table(struct json_object *doc)
{
	if (doc_length(doc, "connections"))
		table_print(columns, ARRAY_SIZE(columns), doc_get(doc, "connections"));
	else
		puts("No connections.");
}

static int status_show(const struct options *options)
{
	struct json_object *doc = doc_new(), *rows = doc_add_list(doc, "connections"), *row;
	bool healthy = records_read_both(options->root, "status", rows);

	if (!healthy)
		records_warn_unloaded(options->root);
	doc_for_each(row, rows)
		healthy &= !doc_number(row, "outage_ms");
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
