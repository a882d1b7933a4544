/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RPCRDMACTL_EXPLAIN_H
#define RPCRDMACTL_EXPLAIN_H

#include "base/tool.h"

int explain_run(const struct options *options);

#endif
