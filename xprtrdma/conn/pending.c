// SPDX-License-Identifier: GPL-2.0
/*
 * Calls in flight on one connection, and the credits they hold.
 *
 * A call stays here until its reply comes or the connection ends, even if its
 * task has gone: the server still counts it (RFC 8166, 3.3.1).
 *
 * The caller holds conn->lock. Nothing here sleeps or touches the device.
 */
#include "pending.h"

/* Until the first reply there is one credit (RFC 8166, 3.3.3). */
void xprtrdma_pending_init(struct xprtrdma_pending *pending, u32 requested)
{
	INIT_LIST_HEAD(&pending->entries);
	pending->count = 0;
	pending->granted = 1;
	pending->requested = requested;
}

bool xprtrdma_pending_has_credit(const struct xprtrdma_pending *pending)
{
	return pending->count < pending->granted;
}

/* A grant of zero is illegal, and obeying it would stop the connection for good. */
void xprtrdma_pending_grant(struct xprtrdma_pending *pending, u32 credits)
{
	pending->granted = clamp(credits, 1U, pending->requested);
}

void xprtrdma_pending_add(struct xprtrdma_pending *pending, struct xprtrdma_pending_entry *entry,
			  u64 now)
{
	entry->sent_at = now;
	list_add_tail(&entry->node, &pending->entries);
	pending->count++;
}

void xprtrdma_pending_remove(struct xprtrdma_pending *pending, struct xprtrdma_pending_entry *entry)
{
	list_del(&entry->node);
	pending->count--;
}

/* Replies come roughly in order, so the search is short. */
struct xprtrdma_pending_entry *xprtrdma_pending_find(const struct xprtrdma_pending *pending,
						     u32 xid)
{
	struct xprtrdma_pending_entry *entry;

	list_for_each_entry(entry, &pending->entries, node)
		if (entry->xid == xid)
			return entry;
	return NULL;
}
