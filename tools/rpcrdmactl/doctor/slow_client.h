/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RPCRDMACTL_SLOW_CLIENT_H
#define RPCRDMACTL_SLOW_CLIENT_H

#include "host/usage.h"
#include "findings.h"

void slow_client_judge(struct doctor *doctor, const struct usage *usage);

#endif
