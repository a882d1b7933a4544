/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A link is one rpc_xprt. It lasts as long, and holds no device resource: those
 * belong to its connections, of which at most one is alive.
 *
 * Locks, outermost first: link->send_mutex, xprt->queue_lock, link->lock.
 */
#ifndef XPRTRDMA_LINK_H
#define XPRTRDMA_LINK_H

#include <linux/sunrpc/xprt.h>
#include <rpcrdma/lineage.h>
#include <rpcrdma/status_list.h>

#include "fsm.h"
#include "path.h"
#include "retry.h"
#include "session.h"

/* For allocations on the way to the wire. SUNRPC retries, which beats waiting in reclaim. */
#define XPRTRDMA_GFP (GFP_KERNEL | __GFP_NORETRY | __GFP_NOWARN)

/* Each has one writer at a time: the sender, the completion handler or the worker. */
struct xprtrdma_counters {
	u64 read_segments;
	u64 write_segments;
	u64 reply_segments;
	u64 bytes_offered;
	u64 bytes_returned;
	u64 bytes_copied_out;
	u64 bytes_copied_in;		/* under xprt->queue_lock */
	u64 slot_growth;		/* under link->lock */
	u64 failed_marshals;
	u64 bad_replies;		/* under link->lock */
	u64 long_calls;
	u64 mrs_recovered;
	u64 mrs_allocated;
	u64 local_invalidations;
	u64 send_queue_waits;
};

struct xprtrdma_link {
	struct rpc_xprt xprt;		/* first, for xprt_alloc() */
	struct list_head node;		/* in xprtrdma_links */
	u8 lineage_name[RPCRDMA_LINEAGE_NAME_SIZE];

	/* Held throughout a send, so that clearing @open shuts every sender out. */
	struct mutex send_mutex;
	struct xprtrdma_conn *open;
	struct rpcrdma_handshake agreed;	/* by the latest connection */

	/* Guards this group, and the queues and calls of @conn. Process context only. */
	spinlock_t lock;
	struct xprtrdma_conn *conn;	/* only the worker changes it */
	struct list_head free_slots;
	u32 slot_count;
	u32 bound_calls;		/* may be resent only from the next, unless a rail allows it */
	struct sockaddr_storage bound_to;
	struct xprtrdma_quarantine quarantine;
	int refusal;			/* of the last failed attempt, for callers that won't wait */
	ktime_t refused_at;
	u32 callbacks;			/* being served */
	bool takes_callbacks;
	enum xprtrdma_state state;	/* only the worker changes these four */
	u64 state_since;
	u64 outage_since;		/* zero unless calls wait for a connection */
	struct rpcrdma_cause last_cause;
	bool probes_refused;		/* by the server's adapter; only the worker sets these two */
	bool wrong_key_invalidated;	/* by the server */

	struct rpc_wait_queue parked;	/* tasks whose call is held back */
	wait_queue_head_t fenced;	/* tasks whose pages the server can still reach */
	u32 program, version;		/* whose NULL procedure to greet with */
	struct xprtrdma_path path;
	struct xprtrdma_rail_check *check;	/* if it is one */
	struct xprtrdma_session session;

	/* The worker's own, apart from raising events. */
	struct delayed_work work;
	unsigned long events;
	unsigned long deadline;
	struct xprtrdma_backoff backoff;
	u32 backoff_delay;
	unsigned long returns_at;	/* unasked, if it takes callbacks */
	bool closing;
	struct completion closed;
	atomic_t conns;			/* with those that still await their CM id's end */
	atomic_t stuck_attempts;	/* failed attempts that the driver has not let go */
	bool owes_recovery;		/* a failure was reported, and no connection since */
	bool logged_bound_calls;	/* in this outage, like the next */
	DECLARE_BITMAP(logged_failures, RPCRDMA_MAX_RAILS * RPCRDMA_CAUSE_INDEXES);
	struct rpcrdma_identity last_open;

	struct xprtrdma_counters counters;
};

static inline struct xprtrdma_link *xprtrdma_link_of(struct rpc_xprt *xprt)
{
	return container_of(xprt, struct xprtrdma_link, xprt);
}

/* The clock of the policy code, in milliseconds. */
static inline u64 xprtrdma_now(void)
{
	return ktime_to_ms(ktime_get_coarse());
}

extern struct rpcrdma_status_list xprtrdma_links;
extern struct workqueue_struct *xprtrdma_link_queue;

int xprtrdma_link_create_workqueue(void);
void xprtrdma_link_destroy_workqueue(void);
void xprtrdma_link_init(struct xprtrdma_link *link);
void xprtrdma_link_destroy(struct xprtrdma_link *link);
void xprtrdma_link_kick(struct xprtrdma_link *link);
void xprtrdma_link_hasten(struct xprtrdma_link *link);
bool xprtrdma_link_may_probe(const struct xprtrdma_link *link);
void xprtrdma_link_want(struct xprtrdma_link *link);
void xprtrdma_link_close(struct xprtrdma_link *link);

#endif
