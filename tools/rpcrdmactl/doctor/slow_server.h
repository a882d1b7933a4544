/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RPCRDMACTL_SLOW_SERVER_H
#define RPCRDMACTL_SLOW_SERVER_H

#include "host/nfsd.h"
#include "host/usage.h"
#include "findings.h"

void slow_server_judge(struct doctor *doctor, const struct usage *usage,
		       const struct nfsd_watch *threads);

#endif
