/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RPCRDMACTL_STATUS_H
#define RPCRDMACTL_STATUS_H

#include "base/doc.h"

int status_run(const struct options *options);
/* What waits and why, for a row that has bound calls. */
struct phrase status_waiting(struct json_object *row);

#endif
