/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What one side's connections have done between two moments, by the peer that they are with.
 */
#ifndef RPCRDMACTL_USAGE_H
#define RPCRDMACTL_USAGE_H

#include "stats.h"

struct snapshot {
	int64_t at_us;
	struct json_object *status;	/* the rows, a client's with their mounts */
	struct json_object *stats;	/* the records by their connection's number, and the sum by "" */
};

/* A server's client, or the transports that a client's mounts of one server and version share. */
struct peer {
	struct json_object *row;	/* of its first connection */
	struct stats stats;
	int64_t us;			/* that those cover */
	unsigned int connections;
	int64_t calls, credits, oldest_ms, last_path_us;	/* at the end */
};

struct usage {
	struct peer all;		/* with the connections that have ended meanwhile */
	struct peer *peers;		/* the busiest first */
	size_t count;
};

/* Returns false if the module's files are not there. Free it all the same. */
bool snapshot_take(struct snapshot *snapshot, const char *root, enum side side);
void snapshot_free(struct snapshot *snapshot);

/* With nothing @before, it is all since each connection began. It points into @after. */
struct usage usage_between(const struct snapshot *before, const struct snapshot *after);
void usage_free(struct usage *usage);

#endif
