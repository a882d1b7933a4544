/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The end of a self-test: what the module saw meanwhile, and the report.
 */
#ifndef RPCRDMACTL_SELFTEST_VERDICT_H
#define RPCRDMACTL_SELFTEST_VERDICT_H

#include "run.h"

/* Returns true if every step has passed, and nothing else went wrong. */
bool verdict_reach(struct run *run);
void verdict_print(struct json_object *doc);

#endif
