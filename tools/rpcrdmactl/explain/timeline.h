/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the events add up to. Trouble that has not ended comes before any that has.
 */
#ifndef RPCRDMACTL_TIMELINE_H
#define RPCRDMACTL_TIMELINE_H

#include "outages.h"
#include "relevance.h"

/* The timeline keeps its beginning and its end. */
#define TIMELINE_HEAD		14
#define TIMELINE_TAIL		6
#define TIMELINE_CAUSES		16

struct timeline_row {
	struct log_entry entry;
	u64 count;
};

/* Starts out as zeroes. */
struct timeline {
	u64 entries, next_number;
	struct json_object *servers;	/* the hosts on which a server lost a connection */
	struct outages outages;
	struct focus focus;

	struct timeline_row rows[TIMELINE_HEAD + TIMELINE_TAIL];
	u64 row_count;
	u64 unrelated;		/* entries of a long input that do not bear on the focus */

	struct log_entry first;	/* the first with a telling cause that does, failing that with any */
	bool first_is_fresh;	/* nothing has yet come between it and its echoes */
	const char *next_step;	/* of the first fault that brought its own */
	enum side next_step_side;
	bool troubled;
	bool flushed;		/* since our modules last said how a connection ended */
	char causes[TIMELINE_CAUSES][32];
};

void timeline_build(struct timeline *timeline, const struct order *order,
		    const struct devices *devices);
void timeline_free(struct timeline *timeline);

/* NULL if the row of this number has been left out. */
const struct timeline_row *timeline_row(const struct timeline *timeline, u64 number);

#endif
