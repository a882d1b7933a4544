/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_SLOT_H
#define XPRTRDMA_SLOT_H

#include <linux/sunrpc/clnt.h>

#include "link.h"

/* A GSS verifier can be longer than SUNRPC expects, until it has seen one. */
#define XPRTRDMA_REPLY_SLACK RPC_MAX_AUTH_SIZE

/* The pause before a call that is not in flight, and should be, is tried again. */
#define XPRTRDMA_RETRY_MS 250

/* One RPC's XDR buffers, and what we remember of it. It never points into a connection. */
struct xprtrdma_slot {
	struct list_head node;
	size_t size;
	const char *procedure;		/* valid while the RPC lasts */
	u32 number;			/* within its link */
	bool is_changing;		/* it must not run twice or late */
	bool is_bound;			/* under link->lock; counted in link->bound_calls */
	bool in_flight;			/* under link->lock */
	struct xprtrdma_record record;	/* under link->lock */
	u32 park_ms;			/* not sent: sleep this long and try again */
	bool quarantined;		/* not sent: wait for its turn as a suspect */
	u8 buffer[] __aligned(sizeof(long));
};

static inline struct xprtrdma_slot *xprtrdma_slot_of(const struct rpc_rqst *rqst)
{
	return container_of(rqst->rq_buffer, struct xprtrdma_slot, buffer);
}

int xprtrdma_slot_prealloc(struct xprtrdma_link *link);
void xprtrdma_slot_free_all(struct xprtrdma_link *link);
int xprtrdma_slot_attach(struct rpc_task *task);
void xprtrdma_slot_detach(struct rpc_task *task);
void xprtrdma_slot_wait_for_reply(struct rpc_task *task);
void xprtrdma_slot_resend(struct rpc_rqst *rqst);

/* Ends the RPC with EIO at its next step. Unlike tk_status, this cannot be overwritten. */
static inline void xprtrdma_slot_fail(struct rpc_rqst *rqst)
{
	cmpxchg(&rqst->rq_task->tk_rpc_status, 0, -EIO);
}

#endif
