/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_RDMA_SEND_H
#define XPRTRDMA_RDMA_SEND_H

#include "marshal.h"

int xprtrdma_send_prealloc(struct xprtrdma_rdma_conn *conn);

/* These are xprtrdma_protocol's. */
int xprtrdma_send_own_call(struct xprtrdma_conn *base, const struct xprtrdma_own_call *own);
struct xprtrdma_pending_entry *xprtrdma_send_prepare(struct xprtrdma_conn *base,
						     const struct xprtrdma_request *request);
void xprtrdma_send_post(struct xprtrdma_conn *base, struct xprtrdma_pending_entry *entry);
int xprtrdma_send_callback_reply(struct xprtrdma_conn *base, u32 xid, const struct xdr_buf *reply);

#endif
