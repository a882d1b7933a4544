/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RPCRDMACTL_TRAFFIC_METRICS_H
#define RPCRDMACTL_TRAFFIC_METRICS_H

#include "base/doc.h"

void traffic_metrics_add(struct json_object *doc, const char *root);

#endif
