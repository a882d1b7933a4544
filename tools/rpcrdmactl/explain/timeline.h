/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the events add up to, in a fixed amount of memory.
 */
#ifndef RPCRDMACTL_TIMELINE_H
#define RPCRDMACTL_TIMELINE_H

#include "base/doc.h"
#include "event.h"
#include "stamp.h"

/* The timeline keeps its beginning and its end. */
#define TIMELINE_HEAD		14
#define TIMELINE_TAIL		6
#define TIMELINE_CAUSES		16
#define TIMELINE_OUTAGES	8
#define TIMELINE_CLIENTS	64

struct entry {
	struct event event;
	struct stamp stamp;
	u64 count;
};

/* A client without a connection to a server. */
struct outage {
	struct entry start;
	struct stamp end;
	bool recovered;		/* else it was unmounted */
	int64_t stated_ms;
};

/* Starts out as zeroes. */
struct timeline {
	struct entry entries[TIMELINE_HEAD + TIMELINE_TAIL];
	u64 entry_count;

	struct entry first;	/* the first event with a telling cause, failing that with any */
	bool first_is_fresh;	/* nothing has yet come between it and its echoes */
	const char *next_step;	/* of the first fault that brought its own */
	enum side next_step_side;
	bool troubled;
	bool flushed;		/* since our modules last said how a connection ended */
	char causes[TIMELINE_CAUSES][32];

	struct outage ended[TIMELINE_OUTAGES];
	u64 ended_count;
	struct outage open[TIMELINE_CLIENTS];
	unsigned int open_count;
};

void timeline_add(struct timeline *timeline, const struct event *event, const struct stamp *stamp);

/* NULL if the entry of this number has been left out. */
const struct entry *timeline_entry(const struct timeline *timeline, u64 number);

#endif
