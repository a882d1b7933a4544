/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RPCRDMACTL_DRAIN_H
#define RPCRDMACTL_DRAIN_H

#include "base/tool.h"

int drain_run(const struct options *options);
int undrain_run(const struct options *options);
int drop_run(const struct options *options);

#endif
