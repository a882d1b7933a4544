/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_SESSION_H
#define XPRTRDMA_SESSION_H

#include <linux/sunrpc/sched.h>

/* What a link that takes callbacks knows of its NFSv4.1 session. */
struct xprtrdma_session {
	struct work_struct work;	/* holds a reference to the link while it is queued */
	struct nfs_client *client;	/* under link->lock, once found; no reference */
	bool is_unbound;		/* the open connection is */
};

struct xprtrdma_link;

void xprtrdma_session_init(struct xprtrdma_link *link);
void xprtrdma_session_attend(struct xprtrdma_link *link);
bool xprtrdma_session_is_bound_by(const struct rpc_task *task);

#endif
