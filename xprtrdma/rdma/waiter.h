/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_RDMA_WAITER_H
#define XPRTRDMA_RDMA_WAITER_H

#include "conn.h"

bool xprtrdma_waiter_delegate(struct rpcrdma_poller *poller);
bool xprtrdma_waiter_begin(struct xprtrdma_conn *base, u32 xid, u32 timeout_ms);
void xprtrdma_waiter_wait(struct xprtrdma_conn *base, struct xprtrdma_conn *const *in_flight_on);

#endif
