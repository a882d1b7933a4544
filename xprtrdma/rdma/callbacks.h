/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_RDMA_CALLBACKS_H
#define XPRTRDMA_RDMA_CALLBACKS_H

#include "queue.h"

void xprtrdma_callbacks_queue(struct xprtrdma_rdma_conn *conn, struct xprtrdma_receive *receive,
			      const struct rpcrdma_header *header);
void xprtrdma_callbacks_deliver(struct work_struct *work);

#endif
