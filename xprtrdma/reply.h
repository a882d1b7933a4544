/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_REPLY_H
#define XPRTRDMA_REPLY_H

#include "queue.h"

void xprtrdma_reply_receive(struct xprtrdma_conn *conn, struct xprtrdma_receive *receive,
			    const struct ib_wc *wc);
void xprtrdma_reply_on_invalidation(struct ib_cq *cq, struct ib_wc *wc);
void xprtrdma_reply_deliver_long(struct work_struct *work);

#endif
