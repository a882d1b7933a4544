/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The steps that only read and write. Each returns whether it has passed.
 */
#ifndef RPCRDMACTL_SELFTEST_TRANSFERS_H
#define RPCRDMACTL_SELFTEST_TRANSFERS_H

#include "run.h"

bool transfers_check_sizes(struct run *run);
bool transfers_measure_speed(struct run *run);

#endif
