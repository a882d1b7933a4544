// SPDX-License-Identifier: GPL-2.0
/*
 * rpcrdmactl status: a row for each connection.
 */
#include <stdlib.h>
#include <unistd.h>

#include "records.h"

#define CLEAR_SCREEN "\033[H\033[2J"

enum form { PLAIN, DURATION, INLINE_SIZES };

static const struct column {
	const char *title;
	const char *key;
	enum form form;
} columns[] = {
	{ "SIDE", "side", PLAIN },
	{ "PEER", "peer", PLAIN },
	{ "DEVICE", "device", PLAIN },
	{ "QP", "qp", PLAIN },
	{ "STATE", "state", PLAIN },
	{ "AGE", "state_ms", DURATION },
	{ "CREDITS", "credits", PLAIN },
	{ "INLINE", "inline_send", INLINE_SIZES },
	{ "MTU", "mtu", PLAIN },
	{ "CALLS", "calls", PLAIN },
	{ "OLDEST", "oldest_ms", DURATION },
	{ "RECONNECTS", "reconnects", PLAIN },
	{ "OUTAGE", "outage_ms", DURATION },
	{ "LAST-CAUSE", "last_cause", PLAIN },
};

/* With no @row, the title. */
static struct phrase cell(struct json_object *row, const struct column *column)
{
	if (!row)
		return text_format("%s", column->title);
	if (!doc_get(row, column->key))
		return text_format("-");
	if (column->form == DURATION)
		return text_duration(doc_number(row, column->key));
	if (column->form == INLINE_SIZES)
		return text_format("%s/%s", doc_text(row, column->key),
				   doc_text_or(row, "inline_receive", "-"));
	return text_format("%s", doc_text(row, column->key));
}

static void widen(int *widths, struct json_object *row)
{
	for (size_t i = 0; i < ARRAY_SIZE(columns) - 1; i++) {
		int width = strlen(cell(row, &columns[i]).text) + 2;

		widths[i] = max(widths[i], width);
	}
}

static void print_row(const int *widths, struct json_object *row)
{
	for (size_t i = 0; i < ARRAY_SIZE(columns); i++)
		printf("%-*s", widths[i], cell(row, &columns[i]).text);
	putchar('\n');
}

static void print_table(struct json_object *doc)
{
	struct json_object *rows = doc_get(doc, "connections"), *row;
	int widths[ARRAY_SIZE(columns)] = {};

	if (!json_object_array_length(rows)) {
		puts("No connections.");
		return;
	}
	widen(widths, NULL);
	doc_for_each(row, rows)
		widen(widths, row);
	print_row(widths, NULL);
	doc_for_each(row, rows)
		print_row(widths, row);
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
