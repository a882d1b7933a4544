/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Passes entries on in order, but a device's or the kernel's fault only if it concerns us.
 */
#ifndef RPCRDMACTL_RELEVANCE_H
#define RPCRDMACTL_RELEVANCE_H

#include "devices.h"
#include "order.h"

void relevance_replay(const struct order *order, const struct devices *devices,
		      const struct entry_sink *sink);

#endif
