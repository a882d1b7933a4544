/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_RAILS_CONTROL_H
#define XPRTRDMA_RAILS_CONTROL_H

#include "server.h"

struct net;

struct xprtrdma_servers *xprtrdma_servers_of(struct net *net);

/* While the module's directory in /proc/net exists. */
int xprtrdma_control_register(void);
void xprtrdma_control_unregister(void);

#endif
