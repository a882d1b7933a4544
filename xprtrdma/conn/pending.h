/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_CONN_PENDING_H
#define XPRTRDMA_CONN_PENDING_H

#include <linux/kernel.h>
#include <linux/list.h>

struct xprtrdma_pending_entry {
	struct list_head node;
	u64 sent_at;		/* ms */
	u32 xid;
	u32 timeout_ms;		/* applies once no task waits for it */
	u32 returns;		/* that went ahead of it */
	bool is_awaited;	/* by a task */
	bool is_own;		/* the connection's, such as its greeting */
	bool exposes_pages;	/* the server can reach SUNRPC's pages, not only our own */
};

struct xprtrdma_pending {
	struct list_head entries;	/* oldest first */
	u32 count;
	u32 granted;
	u32 requested;
	u32 returns;			/* of a credit to the server, so far */
	u32 peak;			/* of count, since credits were last returned */
};

void xprtrdma_pending_init(struct xprtrdma_pending *pending, u32 requested);
bool xprtrdma_pending_has_credit(const struct xprtrdma_pending *pending);
void xprtrdma_pending_grant(struct xprtrdma_pending *pending, u32 credits);
void xprtrdma_pending_regrant(struct xprtrdma_pending *pending, u32 credits, u32 returns);
u32 xprtrdma_pending_demand(const struct xprtrdma_pending *pending, u32 least);
u32 xprtrdma_pending_return(struct xprtrdma_pending *pending, u32 least, u32 most);
void xprtrdma_pending_add(struct xprtrdma_pending *pending, struct xprtrdma_pending_entry *entry,
			  u64 now);
void xprtrdma_pending_remove(struct xprtrdma_pending *pending,
			     struct xprtrdma_pending_entry *entry);
struct xprtrdma_pending_entry *xprtrdma_pending_find(const struct xprtrdma_pending *pending,
						     u32 xid);

#endif
