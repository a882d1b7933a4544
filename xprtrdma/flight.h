/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_FLIGHT_H
#define XPRTRDMA_FLIGHT_H

#include <linux/kernel.h>
#include <linux/list.h>

struct xprtrdma_ticket {
	struct list_head node;
	u64 sent_at;		/* ms */
	u32 xid;
};

struct xprtrdma_flight {
	struct list_head tickets;	/* oldest first */
	u32 count;
	u32 granted;
	u32 requested;
};

void xprtrdma_flight_init(struct xprtrdma_flight *flight, u32 requested);
bool xprtrdma_flight_has_credit(const struct xprtrdma_flight *flight);
void xprtrdma_flight_grant(struct xprtrdma_flight *flight, u32 credits);
void xprtrdma_flight_add(struct xprtrdma_flight *flight, struct xprtrdma_ticket *ticket, u64 now);
void xprtrdma_flight_remove(struct xprtrdma_flight *flight, struct xprtrdma_ticket *ticket);
struct xprtrdma_ticket *xprtrdma_flight_find(const struct xprtrdma_flight *flight, u32 xid);

#endif
