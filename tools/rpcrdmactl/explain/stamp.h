/* SPDX-License-Identifier: GPL-2.0 */
/*
 * When and where a message was logged, from the text that precedes it.
 */
#ifndef RPCRDMACTL_STAMP_H
#define RPCRDMACTL_STAMP_H

#include "base/text.h"

/* Cheap to make. The time is worked out only for the few messages that are shown. */
struct stamp {
	char prefix[160];
	char host[65];
};

void stamp_set(struct stamp *stamp, const char *prefix, size_t length);

/* As the log wrote it. Empty if it wrote none. */
struct phrase stamp_time(const struct stamp *stamp);

/* Returns -1 if the two times cannot be compared. */
int64_t stamp_ms_between(const struct stamp *from, const struct stamp *to);

#endif
