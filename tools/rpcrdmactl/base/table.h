/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A list of records as aligned columns.
 */
#ifndef RPCRDMACTL_TABLE_H
#define RPCRDMACTL_TABLE_H

#include "doc.h"

struct column {
	const char *title;
	const char *key;
	/* For a row that has the key. Without it the value is shown as it is. */
	struct phrase (*show)(struct json_object *row, const char *key);
};

struct phrase table_duration(struct json_object *row, const char *key);
void table_print(const struct column *columns, size_t count, struct json_object *rows);

#endif
