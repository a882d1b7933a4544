/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What IP knows of the way to a server. Asking sends no packet.
 */
#ifndef RPCRDMACTL_ROUTE_H
#define RPCRDMACTL_ROUTE_H

#include "target.h"

/* The interface with the source address for @server. Empty if there is no route. */
struct phrase route_interface(const union address *server, const union address *from);

/* Has @interface, whether up or down, an address in the subnet of @server? */
bool route_shares_subnet(const char *interface, const union address *server);

#endif
