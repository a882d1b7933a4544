/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RPCRDMACTL_PING_H
#define RPCRDMACTL_PING_H

#include "base/tool.h"

int ping_run(const struct options *options);

#endif
