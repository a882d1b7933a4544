/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_RDMA_WATCHDOG_H
#define XPRTRDMA_RDMA_WATCHDOG_H

#include "conn.h"

void xprtrdma_watchdog_init(struct xprtrdma_rdma_conn *conn);
/* Once the connection is shut. */
void xprtrdma_watchdog_stop(struct xprtrdma_rdma_conn *conn);

#endif
