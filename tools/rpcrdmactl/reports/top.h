/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RPCRDMACTL_TOP_H
#define RPCRDMACTL_TOP_H

#include "base/tool.h"

int top_run(const struct options *options);

#endif
