/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RPCRDMACTL_RECONNECT_H
#define RPCRDMACTL_RECONNECT_H

#include "base/tool.h"

int reconnect_run(const struct options *options);

#endif
