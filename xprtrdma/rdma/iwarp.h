/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_RDMA_IWARP_H
#define XPRTRDMA_RDMA_IWARP_H

#include "conn.h"

/* From the owner's worker. They do nothing on other fabrics. */
void xprtrdma_iwarp_init(struct xprtrdma_rdma_conn *conn);
void xprtrdma_iwarp_probe(struct xprtrdma_rdma_conn *conn);
void xprtrdma_iwarp_stop(struct xprtrdma_rdma_conn *conn);

#endif
