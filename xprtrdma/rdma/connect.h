/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_RDMA_CONNECT_H
#define XPRTRDMA_RDMA_CONNECT_H

#include "conn.h"

/* From the owner's worker, in this order. A failure comes back as a fault. */
struct xprtrdma_conn *xprtrdma_conn_create(struct xprtrdma_conn_owner *owner,
					   const struct xprtrdma_conn_params *params,
					   const struct rpcrdma_identity *identity);
void xprtrdma_conn_resolve(struct xprtrdma_conn *conn, u32 timeout_ms);
bool xprtrdma_conn_build(struct xprtrdma_conn *conn);
void xprtrdma_conn_connect(struct xprtrdma_conn *conn);
void xprtrdma_conn_establish(struct xprtrdma_conn *conn);
void xprtrdma_conn_shut(struct xprtrdma_conn *conn);
void xprtrdma_conn_fence(struct xprtrdma_conn *conn);
void xprtrdma_conn_destroy(struct xprtrdma_conn *conn);

#endif
