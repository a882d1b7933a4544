/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RPCRDMACTL_METRICS_H
#define RPCRDMACTL_METRICS_H

#include "base/tool.h"

int metrics_run(const struct options *options);

#endif
