/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_RDMA_REPLY_H
#define XPRTRDMA_RDMA_REPLY_H

#include "conn.h"

void xprtrdma_reply_on_receive(struct ib_cq *cq, struct ib_wc *wc);
void xprtrdma_reply_on_invalidation(struct ib_cq *cq, struct ib_wc *wc);
void xprtrdma_reply_deliver_long(struct work_struct *work);
bool xprtrdma_reply_delegate(struct rpcrdma_poller *poller);
bool xprtrdma_reply_begin_wait(struct xprtrdma_conn *base, u32 xid, u32 timeout_ms);
void xprtrdma_reply_wait(struct xprtrdma_conn *base, struct xprtrdma_conn *const *in_flight_on);

#endif
