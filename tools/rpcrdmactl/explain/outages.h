/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The times for which a client had no connection to a server. Entries go by their number.
 */
#ifndef RPCRDMACTL_OUTAGES_H
#define RPCRDMACTL_OUTAGES_H

#include "entry.h"

#define OUTAGES_MOST_OPEN	100000
/* The first so many of each kind are listed. */
#define OUTAGES_LISTED_OPEN	1000
#define OUTAGES_LISTED_ENDED	8

struct outage {
	u64 number;		/* of its first entry */
	struct log_entry start;	/* see outages_fill() */
	char peer[sizeof(((struct event *)NULL)->peer)];
	bool recovered;		/* else it is open, or was unmounted */
	int64_t ms;		/* negative if unknown */
	struct log_entry end;
};

/* Where trouble that has not ended began. */
struct focus {
	bool exists;
	u64 number;
	struct log_entry start;	/* with only its place, host and peer */
};

/* Starts out as zeroes. */
struct outages {
	void *hosts;		/* a tree of those that have an open one */
	struct json_object *rails;	/* each known rail's server, by its peer */
	u64 open_count, ended_count;
	u64 unfollowed;		/* losses beyond the limits */
	struct outage ended[OUTAGES_LISTED_ENDED];

	/* From outages_finish(). */
	struct outage *open;
	size_t listed_open, filled;
	struct focus worst;	/* the open one that most needs explaining */
};

void outages_add(struct outages *outages, const struct log_entry *entry, u64 number);
void outages_finish(struct outages *outages);
/* A second pass over the same entries gives each listed outage its start. */
void outages_fill(struct outages *outages, const struct log_entry *entry, u64 number);
void outages_free(struct outages *outages);

#endif
