// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "table.h"

struct phrase table_duration(struct json_object *row, const char *key)
{
	return text_duration(doc_number(row, key));
}

/* With no @row, the title. */
static struct phrase cell(struct json_object *row, const struct column *column)
{
	if (!row)
		return text_format("%s", column->title);
	if (!doc_get(row, column->key))
		return text_format("-");
	if (column->show)
		return column->show(row, column->key);
	return text_format("%s", doc_text(row, column->key));
}

static void widen(const struct column *columns, size_t count, int *widths, struct json_object *row)
{
	for (size_t i = 0; i < count - 1; i++) {
		int width = strlen(cell(row, &columns[i]).text) + 2;

		widths[i] = max(widths[i], width);
	}
}

static void print_row(const struct column *columns, size_t count, const int *widths,
		      struct json_object *row)
{
	for (size_t i = 0; i < count; i++)
		printf("%-*s", widths[i], cell(row, &columns[i]).text);
	putchar('\n');
}

void table_print(const struct column *columns, size_t count, struct json_object *rows)
{
	int *widths = checked(calloc(count, sizeof(*widths)));
	struct json_object *row;

	widen(columns, count, widths, NULL);
	doc_for_each(row, rows)
		widen(columns, count, widths, row);
	print_row(columns, count, widths, NULL);
	doc_for_each(row, rows)
		print_row(columns, count, widths, row);
	free(widths);
}
