// SPDX-License-Identifier: GPL-2.0
/*
 * Calls in flight on one connection, and the credits they hold.
 *
 * A call stays here until its reply comes or the connection ends, even if its
 * task has gone: the server still counts it (RFC 8166, 3.3.1).
 *
 * The caller holds link->lock. Nothing here sleeps or touches the device.
 */
#include "flight.h"

/* Until the first reply there is one credit (RFC 8166, 3.3.3). */
void xprtrdma_flight_init(struct xprtrdma_flight *flight, u32 requested)
{
	INIT_LIST_HEAD(&flight->tickets);
	flight->count = 0;
	flight->granted = 1;
	flight->requested = requested;
}

bool xprtrdma_flight_has_credit(const struct xprtrdma_flight *flight)
{
	return flight->count < flight->granted;
}

/* A grant of zero is illegal, and obeying it would stop the connection for good. */
void xprtrdma_flight_grant(struct xprtrdma_flight *flight, u32 credits)
{
	flight->granted = clamp(credits, 1U, flight->requested);
}

void xprtrdma_flight_add(struct xprtrdma_flight *flight, struct xprtrdma_ticket *ticket, u64 now)
{
	ticket->sent_at = now;
	list_add_tail(&ticket->node, &flight->tickets);
	flight->count++;
}

void xprtrdma_flight_remove(struct xprtrdma_flight *flight, struct xprtrdma_ticket *ticket)
{
	list_del(&ticket->node);
	flight->count--;
}

/* Replies come roughly in order, so the search is short. */
struct xprtrdma_ticket *xprtrdma_flight_find(const struct xprtrdma_flight *flight, u32 xid)
{
	struct xprtrdma_ticket *ticket;

	list_for_each_entry(ticket, &flight->tickets, node)
		if (ticket->xid == xid)
			return ticket;
	return NULL;
}
