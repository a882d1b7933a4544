// SPDX-License-Identifier: GPL-2.0
/*
 * top's tables. Their columns keep their places from one screen to the next.
 */
#include <limits.h>
#include <time.h>

#include "top_table.h"

#define IPV4_WIDTH	15
#define MOST_NAME_WIDTH	40
#define HEADING_LINES	2
/* A blank line, the titles, and the sum. */
#define TABLE_LINES	3

enum { ON_CLIENT = 1, ON_SERVER = 2, ON_BOTH = 3 };

/* In the order in which they get room. */
static const struct top_column {
	const char *title;
	int sides;
	const char *phase, *key;
} columns[] = {
	{ "CALLS", ON_BOTH, NULL, "calls_per_s" },
	{ "READ", ON_BOTH, NULL, "read_bytes_per_s" },
	{ "WRITE", ON_BOTH, NULL, "write_bytes_per_s" },
	{ "P50", ON_BOTH, "total", "p50_us" },
	{ "P99", ON_BOTH, "total", "p99_us" },
	{ "WAIT", ON_CLIENT, "wait", "mean_us" },
	{ "TRIP", ON_CLIENT, "round_trip", "mean_us" },
	{ "PATH", ON_CLIENT, "path", "mean_us" },
	{ "PULL", ON_SERVER, "pull", "mean_us" },
	{ "QUEUE", ON_SERVER, "queue", "mean_us" },
	{ "SERVICE", ON_SERVER, "service", "mean_us" },
	{ "SEND", ON_SERVER, "send", "mean_us" },
	{ "FLIGHT", ON_BOTH, NULL, "calls_in_flight" },
	{ "OLDEST", ON_BOTH, NULL, "oldest_ms" },
	{ "CREDITS", ON_BOTH, NULL, "credits" },
	{ "CONNS", ON_BOTH, NULL, "connections" },
	{ "P90", ON_BOTH, "total", "p90_us" },
};

struct layout {
	int side;
	int name_width;
	size_t end;		/* the first column without room */
	bool has_server;
};

static int width_of(const struct top_column *column)
{
	return 1 + max(strlen(column->title), strlen("1.25ms"));
}

static struct phrase name_of(struct json_object *row)
{
	struct json_object *mounts = doc_get(row, "mounts");
	struct phrase name;

	if (!mounts)
		return text_format("%s", doc_text_or(row, "address", "all"));
	name = text_format("%s", json_object_get_string(json_object_array_get_idx(mounts, 0)));
	if (json_object_array_length(mounts) > 1)
		text_append(&name, " +%zu", json_object_array_length(mounts) - 1);
	return name;
}

static struct layout lay_out(struct json_object *rows, int side, unsigned int columns_given)
{
	struct layout layout = { .side = side, .name_width = IPV4_WIDTH };
	int room = (columns_given ?: INT_MAX) - IPV4_WIDTH, wanted = 0;
	struct json_object *row;

	doc_for_each(row, rows)
		wanted = max(wanted, (int)strlen(name_of(row).text));
	if (columns_given)
		wanted = min(wanted, MOST_NAME_WIDTH);
	for (; layout.end < ARRAY_SIZE(columns); layout.end++) {
		const struct top_column *column = &columns[layout.end];

		/* Long names come before the columns that only add detail. */
		if (text_is(column->title, "FLIGHT") && wanted > IPV4_WIDTH) {
			layout.name_width += min(room, wanted - IPV4_WIDTH);
			room -= layout.name_width - IPV4_WIDTH;
		}
		if (!(column->sides & side))
			continue;
		if (width_of(column) > room)
			return layout;
		room -= width_of(column);
	}
	layout.has_server = side == ON_CLIENT && room > IPV4_WIDTH + (int)strlen("  4.2  ");
	return layout;
}

static struct phrase cell(struct json_object *row, const struct top_column *column)
{
	struct json_object *source = column->phase ? doc_get(row, column->phase) : row;

	if (!doc_get(source, column->key))
		return text_format("-");
	if (column->phase)
		return text_latency(doc_real(source, column->key));
	if (strstr(column->key, "_ms"))
		return text_duration(doc_number(source, column->key));
	return text_quantity(doc_real(source, column->key));
}

/* With no @row, the titles. The end of a long name says the most. */
static void print_row(const struct layout *layout, struct json_object *row)
{
	struct phrase name = row ? name_of(row) :
				   text_format(layout->side == ON_CLIENT ? "MOUNT" : "CLIENT");
	int excess = strlen(name.text) - layout->name_width;

	if (excess > 0)
		printf("\n~%s", name.text + excess + 1);
	else
		printf("\n%-*s", layout->name_width, name.text);
	for (const struct top_column *column = columns; column < columns + layout->end; column++)
		if (column->sides & layout->side)
			printf("%*s", width_of(column), row ? cell(row, column).text : column->title);
	if (layout->has_server && !row)
		fputs("  NFS  SERVER", stdout);
	else if (layout->has_server && doc_get(row, "versions"))
		printf("  %-3s  %s", doc_join(doc_get(row, "versions")).text, doc_text(row, "address"));
}

/* Returns how many of its @lines the rows have taken. */
static size_t print_table(struct json_object *table, int side, unsigned int width, size_t lines)
{
	struct json_object *rows = doc_get(table, "peers");
	size_t count = json_object_array_length(rows);
	size_t shown = count <= lines ? count : max(lines, 1) - 1;
	struct layout layout = lay_out(rows, side, width);

	putchar('\n');
	print_row(&layout, NULL);
	print_row(&layout, doc_get(table, "all"));
	for (size_t i = 0; i < shown; i++)
		print_row(&layout, json_object_array_get_idx(rows, i));
	if (shown < count)
		printf("\n... and %zu more, less busy", count - shown);
	return min(count, lines);
}

/* A line begins with its break, since one after the last would scroll a full screen. */
void top_table_print(struct json_object *doc, struct terminal_size size)
{
	struct json_object *client = doc_get(doc, "client"), *server = doc_get(doc, "server");
	size_t fixed = HEADING_LINES + TABLE_LINES * (!!client + !!server);
	size_t lines = !size.lines ? SIZE_MAX : max(size.lines, fixed) - fixed;
	time_t when = doc_number(doc, "time");
	char clock[16];

	strftime(clock, sizeof(clock), "%T", localtime(&when));
	if (doc_get(doc, "seconds"))
		printf("rpcrdmactl top at %s, over %.1f s%s", clock, doc_real(doc, "seconds"),
		       size.lines ? "; q quits" : "");
	else
		fputs("rpcrdmactl top, since the connections began", stdout);
	fputs("\nCalls and bytes each second; a call's percentiles; the mean of each part.", stdout);
	if (client)
		lines -= print_table(client, ON_CLIENT, size.columns, server ? lines / 2 : lines);
	if (server)
		print_table(server, ON_SERVER, size.columns, lines);
	if (!size.lines)
		putchar('\n');
}
