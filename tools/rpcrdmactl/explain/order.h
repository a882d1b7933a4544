/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Puts the events of all inputs in the order in which they happened.
 */
#ifndef RPCRDMACTL_ORDER_H
#define RPCRDMACTL_ORDER_H

#include "sorter.h"

/* The times of a file's entries that name no host. */
struct span {
	int64_t first, last;
};

/* Starts out as zeroes. */
struct order {
	struct sorter *sorter;
	int64_t serial;
	int year;		/* of the latest date, or zero */
	int64_t date_us;

	/* The last is of the file that is being read, like the rest. */
	struct span *spans;
	u32 files;
	bool is_newest_first;
	bool has_entries;
	int64_t us;
};

void order_begin_file(struct order *order, bool is_newest_first);
void order_add(struct order *order, const struct event *event, const struct stamp *stamp);
void order_replay(const struct order *order, const struct entry_sink *sink);
void order_free(struct order *order);

#endif
