/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_RDMA_CREDITS_H
#define XPRTRDMA_RDMA_CREDITS_H

#include "conn.h"

void xprtrdma_credits_take_notice(struct xprtrdma_rdma_conn *conn,
				  const struct rpcrdma_header *header);
void xprtrdma_credits_return_unused(struct xprtrdma_conn *base);

#endif
