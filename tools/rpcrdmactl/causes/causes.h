/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Causes by name, as logs and the modules' files give them, and what to do about each.
 */
#ifndef RPCRDMACTL_CAUSES_H
#define RPCRDMACTL_CAUSES_H

#include <rpcrdma/cause.h>

#include "base/text.h"

enum side { SIDE_UNKNOWN, SIDE_CLIENT, SIDE_SERVER };

/* NULL for SIDE_UNKNOWN. */
const char *side_name(enum side side);

/* Returns false for a name that this release does not know. */
bool cause_find(const char *name, struct rpcrdma_cause *cause);
/* Is @name only the beginning of a cause's name, or empty? */
bool cause_is_cut_short(const char *name);
const char *cause_words(const char *name);
const char *cause_reason_name(enum rpcrdma_reason reason);

/* From its name in the modules' files. RPCRDMA_OP_NONE if there is no such operation. */
enum rpcrdma_operation operation_find(const char *name);

#endif
