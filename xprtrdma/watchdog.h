/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_WATCHDOG_H
#define XPRTRDMA_WATCHDOG_H

#include <rpcrdma/ping.h>
#include <rpcrdma/stall.h>

struct xprtrdma_watchdog {
	struct delayed_work work;
	bool armed;			/* under link->lock */
	struct rpcrdma_stall stall;
	struct rpcrdma_ping *ping;
};

struct xprtrdma_conn;

void xprtrdma_watchdog_init(struct xprtrdma_conn *conn);
/* With link->lock held, for each post to a connection that is not shut. */
void xprtrdma_watchdog_arm(struct xprtrdma_conn *conn);
/* Once it is shut. */
void xprtrdma_watchdog_stop(struct xprtrdma_conn *conn);

#endif
