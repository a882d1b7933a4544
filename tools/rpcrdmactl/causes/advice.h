/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RPCRDMACTL_ADVICE_H
#define RPCRDMACTL_ADVICE_H

#include "causes.h"

struct advice {
	const char *look_at;
	struct phrase next_step;
};

/* @seen_by is the side that reported the cause, and @operation what failed, if that is known. */
struct advice advice_for(const char *name, enum rpcrdma_operation operation, enum side seen_by);

#endif
