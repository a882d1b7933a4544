/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_RDMA_REPLY_H
#define XPRTRDMA_RDMA_REPLY_H

#include "conn.h"

void xprtrdma_reply_on_receive(struct ib_cq *cq, struct ib_wc *wc);
void xprtrdma_reply_on_invalidation(struct ib_cq *cq, struct ib_wc *wc);
void xprtrdma_reply_deliver_slow(struct work_struct *work);

#endif
