/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RPCRDMACTL_SELFTEST_H
#define RPCRDMACTL_SELFTEST_H

#include "base/tool.h"

int selftest_run(const struct options *options);

#endif
