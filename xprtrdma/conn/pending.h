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
	bool is_awaited;	/* by a task */
	bool is_own;		/* the connection's, such as its greeting */
	bool exposes_pages;	/* the server can reach SUNRPC's pages, not only our own */
};

struct xprtrdma_pending {
	struct list_head entries;	/* oldest first */
	u32 count;
	u32 granted;
	u32 requested;
};

void xprtrdma_pending_init(struct xprtrdma_pending *pending, u32 requested);
bool xprtrdma_pending_has_credit(const struct xprtrdma_pending *pending);
void xprtrdma_pending_grant(struct xprtrdma_pending *pending, u32 credits);
void xprtrdma_pending_add(struct xprtrdma_pending *pending, struct xprtrdma_pending_entry *entry,
			  u64 now);
void xprtrdma_pending_remove(struct xprtrdma_pending *pending,
			     struct xprtrdma_pending_entry *entry);
struct xprtrdma_pending_entry *xprtrdma_pending_find(const struct xprtrdma_pending *pending,
						     u32 xid);

#endif
