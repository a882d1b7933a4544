/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SVCRDMA_WATCHDOG_H
#define SVCRDMA_WATCHDOG_H

#include <rpcrdma/ping.h>
#include <rpcrdma/stall.h>

struct svcrdma_watchdog {
	struct delayed_work work;
	struct rpcrdma_ping *ping;
	/* Under conn->mutex. */
	struct rpcrdma_stall stall;
	bool armed;
	bool is_overdue;		/* with a transfer under way */
	bool is_slow;			/* so transfers are short, and each is signalled */
};

struct svcrdma_conn;

int svcrdma_watchdog_create_workqueue(void);
void svcrdma_watchdog_destroy_workqueue(void);

void svcrdma_watchdog_init(struct svcrdma_conn *conn);
/* With conn->mutex held, for each post to a connection that is not shut. */
void svcrdma_watchdog_arm(struct svcrdma_conn *conn);
/* Once it is shut. */
void svcrdma_watchdog_stop(struct svcrdma_conn *conn);

#endif
