/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Causes by name, as logs and the modules' files give them, and what to do about each.
 */
#ifndef RPCRDMACTL_CAUSES_H
#define RPCRDMACTL_CAUSES_H

#include <rpcrdma/cause.h>

#include "text.h"

enum side { SIDE_UNKNOWN, SIDE_CLIENT, SIDE_SERVER };

struct advice {
	const char *look_at;
	struct phrase next_step;
};

/* NULL for SIDE_UNKNOWN. */
const char *side_name(enum side side);

/* Returns false for a name that this release does not know. */
bool cause_find(const char *name, struct rpcrdma_cause *cause);
const char *cause_words(const char *name);
const char *cause_reason_name(enum rpcrdma_reason reason);

/* @seen_by is the side that reported the cause. */
struct advice advice_for(const char *name, enum side seen_by);

#endif
