/* SPDX-License-Identifier: GPL-2.0 */
/* What the administrator does with the server's rails, and sees of them. */
#ifndef ADMIN_H
#define ADMIN_H

#include "client.h"

/* Rails are added in order, so that the module's numbers are the adapter's. */
void rail_add(u32 rail);
/* The spec lacks only its address. */
void rail_add_as(u32 rail, struct xprtrdma_rail_spec spec);
int rail_allow_resend(u32 rail);
int rail_delete(u32 rail);
int rail_pin(u32 rail);
int rails_reconnect(void);
/* As the server's administrator does. */
void rail_drain(u32 rail);

const struct xprtrdma_rail *rail_state(u32 rail);
u32 links_on(u32 rail);
u32 links_on_tcp(void);
/* With those of spare paths and rail checks, unless the rail is cut. */
u32 connections_on(u32 rail);

/* Starts a scenario on two rails, with a mount that has yet to connect. */
void rails_start(u32 links);
/* Loads it until its rails have proven themselves, and its links have spread. */
void rails_settle(void);
/* The same, under load, with both rails known to be up and the links spread. */
void rails_start_loaded(u32 links);

#endif
