/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_CONN_H
#define XPRTRDMA_CONN_H

#include <rpcrdma/event.h>
#include <rpcrdma/fault.h>
#include <rpcrdma/features.h>
#include <rpcrdma/greeting.h>
#include <rpcrdma/sendq.h>
#include <rpcrdma/verbs.h>

#include "attempt.h"
#include "link.h"
#include "pending.h"
#include "watchdog.h"

/* Callbacks that the server may have outstanding. */
#define XPRTRDMA_CALLBACK_CREDITS 8U

/* What a Send Queue completion needs to know of its work request. */
struct xprtrdma_work {
	struct ib_cqe cqe;
	u32 serial;
	u32 xid;
};

/* One attempt to connect, and all that it owns. Never reused. */
struct xprtrdma_conn {
	struct xprtrdma_link *link;
	u32 id;
	struct xprtrdma_route route;
	struct rdma_cm_id *cm_id;
	struct rpcrdma_verbs verbs;
	struct rpcrdma_handshake offered;
	struct rpcrdma_handshake agreed;
	u8 features;			/* of the server; see features.h */
	u64 proof;			/* the answer to its challenge */
	u64 key_holder;			/* these three are of keys.c */
	u32 key_id;
	int listen_error;
	u32 mr_pages;			/* of ours, in one memory region */
	u32 mr_page_size;
	struct xprtrdma_attempt attempt;
	struct xprtrdma_watchdog watchdog;
	struct work_struct delivery;	/* of long replies */
	u64 started_at;
	u64 leave_by;
	u64 session_due;
	bool established;		/* until then the server is shown no memory */
	bool greeted;
	enum xprtrdma_state last_state;	/* before the present one, or before FENCING */
	struct work_struct reaper;
	struct completion drained;

	unsigned long events;		/* for the link's worker */
	spinlock_t cause_lock;		/* taken in any context */
	struct rpcrdma_cause cause;

	/* Under link->lock. Nothing on these lists is freed before the fence. */
	struct rpcrdma_identity identity;
	bool was_open;
	u64 served;			/* calls answered, not counting the greeting */
	bool shut;			/* post nothing more */
	struct rpcrdma_cause leaving;	/* take no more calls, and end with the last reply */
	struct xprtrdma_pending pending;
	struct list_head long_replies;	/* calls whose reply is yet to be copied */
	struct list_head free_calls;
	struct list_head free_mrs;
	struct list_head free_sends;
	struct list_head posted_sends;
	struct list_head receives;
	struct rpcrdma_sendq sendq;
	u32 reserved;			/* Send Queue room promised in advance */
	u64 heard_at;			/* a message, or the answer to a probe */
	u64 quiet_since;		/* that, or when calls began to wait */
	u64 waiting_since;		/* the same, but probes do not count */
	u64 resend_answered_at;
	struct xprtrdma_work probe;
	bool probe_posted;
	bool probing;			/* the worker waits to hear from the peer */
};

static inline struct ib_device *xprtrdma_conn_device(const struct xprtrdma_conn *conn)
{
	return conn->cm_id->device;
}

/* The inline thresholds, less our server's trailer. */
static inline struct rpcrdma_handshake xprtrdma_conn_room(const struct xprtrdma_conn *conn)
{
	struct rpcrdma_handshake room = conn->agreed;

	if (conn->features & RPCRDMA_WANTS_PROOF)
		room.send_size -= RPCRDMA_TRAILER_SIZE;
	return room;
}

static inline bool xprtrdma_conn_has_failed(const struct xprtrdma_conn *conn)
{
	return READ_ONCE(conn->cause.reason) != RPCRDMA_CAUSE_NONE;
}

static inline struct rpcrdma_identity xprtrdma_identity_of(int xprt, u32 conn,
							   const struct xprtrdma_route *route)
{
	struct rpcrdma_identity identity = rpcrdma_identity_of(xprt, conn, &route->way.to);

	identity.rail = route->rail;
	memcpy(&identity.server, &route->server, sizeof(identity.server));
	return identity;
}

extern struct workqueue_struct *xprtrdma_reaper_queue;

int xprtrdma_conn_create_workqueue(void);
void xprtrdma_conn_destroy_workqueue(void);

/* From any context. */
void xprtrdma_conn_raise(struct xprtrdma_conn *conn, enum xprtrdma_event event);
void xprtrdma_conn_fault(struct xprtrdma_conn *conn, struct rpcrdma_cause cause);
struct rpcrdma_cause xprtrdma_conn_cause(struct xprtrdma_conn *conn);

/* The caller holds link->lock. */
static inline void xprtrdma_conn_leave_if_quiet(struct xprtrdma_conn *conn)
{
	if (conn->leaving.reason && !conn->pending.count && !conn->link->callbacks)
		xprtrdma_conn_fault(conn, conn->leaving);
}

/* From the link's worker, in this order. A failure comes back as a fault. */
struct xprtrdma_conn *xprtrdma_conn_create(struct xprtrdma_link *link);
void xprtrdma_conn_resolve(struct xprtrdma_conn *conn);
void xprtrdma_conn_connect(struct xprtrdma_conn *conn);
void xprtrdma_conn_shut(struct xprtrdma_conn *conn);
void xprtrdma_conn_free_all(struct xprtrdma_conn *conn);	/* if established, once fenced */
void xprtrdma_conn_destroy(struct xprtrdma_conn *conn);

#endif
