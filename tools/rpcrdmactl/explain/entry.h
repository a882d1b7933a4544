/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An event, with its place in the input.
 */
#ifndef RPCRDMACTL_ENTRY_H
#define RPCRDMACTL_ENTRY_H

#include "event.h"
#include "stamp.h"

/* Entries are sorted by the first two. */
struct place {
	int64_t us;
	int64_t serial;
	u32 machine;		/* tells files apart that name no host; zero if they are of one */
};

struct log_entry {
	struct place place;
	struct event event;
	struct stamp stamp;
};

struct entry_sink {
	void (*take)(void *context, const struct log_entry *entry);
	void *context;
};

static inline bool entry_is_of_same_host(const struct log_entry *one, const struct log_entry *other)
{
	return one->place.machine == other->place.machine && text_is(one->stamp.host, other->stamp.host);
}

#endif
