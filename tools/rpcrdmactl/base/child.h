/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Work that can get stuck in the kernel, where no signal may end the wait. It runs in a
 * child, which sends its document after each change, so that the parent keeps the last.
 */
#ifndef RPCRDMACTL_CHILD_H
#define RPCRDMACTL_CHILD_H

#include "doc.h"

struct child {
	struct json_object **doc;
	void (*work)(void *context, int channel);
	/* Optional. Called in the parent after each change, and returns the new deadline. */
	int64_t (*on_change)(void *context);
	void *context;
};

/* Returns when the work has ended, at @deadline, or on a signal that is handled. */
void child_run(const struct child *child, int64_t deadline);
void child_publish(int channel, struct json_object *doc);

#endif
