/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RPCRDMACTL_TCP_H
#define RPCRDMACTL_TCP_H

#include "target.h"

/* Does the server's TCP accept a connection in time? With an empty @from the route decides. */
bool tcp_accepts(union address server, unsigned int port, const union address *from, int wait_ms);

#endif
