/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_LINK_RESEND_H
#define XPRTRDMA_LINK_RESEND_H

#include "link.h"

bool xprtrdma_resend_is_pending(struct xprtrdma_link *link, struct xprtrdma_path *path);
void xprtrdma_resend_on_timeout(struct rpc_xprt *xprt, struct rpc_task *task);
bool xprtrdma_resend_has_changing(struct xprtrdma_link *link, struct xprtrdma_path *path);

/* From the worker of @path, which has a connection. */
bool xprtrdma_resend_is_harmless(struct xprtrdma_link *link, struct xprtrdma_path *path,
				 const struct xprtrdma_conn *next);
bool xprtrdma_resend_needs_source(struct xprtrdma_link *link, struct xprtrdma_path *path);
void xprtrdma_resend_bind_all(struct xprtrdma_link *link, struct xprtrdma_path *path);
void xprtrdma_resend_lose_all(struct xprtrdma_link *link, struct xprtrdma_path *path,
			      const struct rpcrdma_cause *cause);
struct rpcrdma_cause xprtrdma_resend_find_overdue(struct xprtrdma_link *link,
						  struct xprtrdma_path *path);

#endif
