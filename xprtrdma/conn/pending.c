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
	pending->returns = 0;
	pending->peak = 0;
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

/* For a grant from a server that had seen at least so many @returns. Later ones may count against it. */
void xprtrdma_pending_regrant(struct xprtrdma_pending *pending, u32 credits, u32 returns)
{
	u32 unseen = pending->returns - returns;

	xprtrdma_pending_grant(pending, unseen ? max(credits - min(credits, unseen), pending->granted) :
						 credits);
}

/* What the next call asks for, of a server that grants on demand: room for as many again. */
u32 xprtrdma_pending_demand(const struct xprtrdma_pending *pending, u32 least)
{
	u32 granted = pending->granted;

	return min(max(2 * (pending->count + 1) > granted ? 2 * granted : granted, least),
		   pending->requested);
}

/* Gives up at most @most credits that the calls since the last time had no use for. */
u32 xprtrdma_pending_return(struct xprtrdma_pending *pending, u32 least, u32 most)
{
	u32 kept = least, count;

	while (kept < 2 * pending->peak)
		kept *= 2;
	count = min(pending->granted - min(kept, pending->granted), most);
	pending->granted -= count;
	pending->peak = pending->count;
	pending->returns += count;
	return count;
}

void xprtrdma_pending_add(struct xprtrdma_pending *pending, struct xprtrdma_pending_entry *entry,
			  u64 now)
{
	entry->sent_at = now;
	entry->returns = pending->returns;
	list_add_tail(&entry->node, &pending->entries);
	pending->count++;
	pending->peak = max(pending->peak, pending->count);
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
