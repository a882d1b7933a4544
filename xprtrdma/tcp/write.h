/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_TCP_WRITE_H
#define XPRTRDMA_TCP_WRITE_H

#include "conn.h"

/* One transmission of an RPC. It can outlive its task. */
struct xprtrdma_tcp_call {
	struct xprtrdma_pending_entry entry;
	struct xprtrdma_tcp_record *record;	/* until it is posted */
	const struct xdr_buf *message;		/* likewise */
};

/* These are xprtrdma_protocol's. */
int xprtrdma_write_own_call(struct xprtrdma_conn *base, const struct xprtrdma_own_call *own);
struct xprtrdma_pending_entry *xprtrdma_write_prepare(struct xprtrdma_conn *base,
						      const struct xprtrdma_request *request);
void xprtrdma_write_post(struct xprtrdma_conn *base, struct xprtrdma_pending_entry *entry);
int xprtrdma_write_callback_reply(struct xprtrdma_conn *base, u32 xid, const struct xdr_buf *reply);

void xprtrdma_write_resume(struct xprtrdma_tcp_conn *conn);
void xprtrdma_write_free_all(struct xprtrdma_tcp_conn *conn);

#endif
