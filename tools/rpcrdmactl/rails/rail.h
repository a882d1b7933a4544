/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RPCRDMACTL_RAIL_H
#define RPCRDMACTL_RAIL_H

#include "base/tool.h"

int rail_add_run(const struct options *options);
int rail_del_run(const struct options *options);
int rail_list_run(const struct options *options);
int rail_apply_run(const struct options *options);

#endif
