/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_RDMA_MARSHAL_H
#define XPRTRDMA_RDMA_MARSHAL_H

#include "call.h"

int xprtrdma_marshal_call(struct xprtrdma_rdma_conn *conn, struct xprtrdma_call *call,
			  const struct xprtrdma_request *request);
void xprtrdma_marshal_own_call(struct xprtrdma_rdma_conn *conn, struct xprtrdma_send *send,
			       const struct xprtrdma_own_call *call);

#endif
