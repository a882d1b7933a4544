/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_LINK_SLOT_H
#define XPRTRDMA_LINK_SLOT_H

#include <linux/sunrpc/clnt.h>

#include "link.h"

/* The pause before a call that is not in flight, and should be, is tried again. */
#define XPRTRDMA_RETRY_MS 250

/* One RPC's XDR buffers, and what we remember of it. */
struct xprtrdma_slot {
	size_t size;
	struct rpc_rqst *rqst;		/* these two are valid while the RPC lasts */
	const char *procedure;
	u32 number;			/* within its link */
	bool is_changing;		/* it must not run twice or late */
	bool is_kept;			/* nor will it, if it is resent to our server */
	bool is_gpu;			/* its data is in a GPU's memory */
	u32 park_ms;			/* not sent: sleep this long and try again */
	bool awaits_path;		/* not sent: or until the one that it is bound to opens */
	unsigned long times_out_at;	/* zero until it has */
	bool is_starved;		/* not sent: or until another call is unmapped */
	u32 starved_ms;			/* for how long it has lacked memory or a mapping */
	u64 starved_at;			/* when it last did */
	bool quarantined;		/* not sent: wait for its turn as a suspect */

	/* Under link->lock. */
	struct list_head node;		/* among the free or the sent */
	struct xprtrdma_conn *conn;	/* while it is in flight, which keeps that from being freed */
	u32 xid;
	u64 sent_at;
	struct xprtrdma_path *bound_to;	/* the only one that may send it again */
	bool was_lost_on_rdma;		/* to our server, which over TCP is like any other */
	bool awaits_rdma;
	u64 awaits_rdma_since;
	struct xprtrdma_record record;
	bool awaits_fence;
	u8 pauses;			/* for an original that was in progress */
	u64 paused_until;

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
void xprtrdma_slot_note_rdma_wait(struct xprtrdma_link *link, struct xprtrdma_slot *slot, bool waits);
void xprtrdma_slot_note_sent(struct xprtrdma_link *link, struct xprtrdma_slot *slot,
			     struct xprtrdma_conn *conn);
void xprtrdma_slot_note_ended(struct xprtrdma_link *link, struct xprtrdma_slot *slot);
void xprtrdma_slot_resend(struct rpc_rqst *rqst);

#endif
