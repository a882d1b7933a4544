/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_RDMA_CONN_H
#define XPRTRDMA_RDMA_CONN_H

#include <linux/kref.h>
#include <linux/wait_bit.h>
#include <rpcrdma/disposal.h>
#include <rpcrdma/ping.h>
#include <rpcrdma/sendq.h>
#include <rpcrdma/stall.h>
#include <rpcrdma/verbs.h>

#include "conn/conn.h"

/* What a Send Queue completion needs to know of its work request. */
struct xprtrdma_work {
	struct ib_cqe cqe;
	u32 serial;
	u32 xid;
};

struct xprtrdma_watchdog {
	struct delayed_work work;
	bool armed;			/* under the connection's lock, like the next */
	struct rpcrdma_stall stall;
	struct rpcrdma_ping *ping;
};

/* See iwarp.c. */
struct xprtrdma_iwarp_probe {
	struct delayed_work work;
	struct xprtrdma_socket syn;
	bool is_answered;		/* one has been; under the connection's lock */
};

/* A connection's CM id and queue pair, and all that they use. */
struct xprtrdma_rdma_conn {
	struct xprtrdma_conn base;
	struct kref ref;		/* the CM id's, and the waiter's */
	struct rdma_cm_id *cm_id;
	struct rpcrdma_verbs verbs;
	struct rpcrdma_handshake offered;
	u64 proof;			/* the answer to the server's challenge */
	u64 key_holder;			/* these three are of keys.c */
	u32 key_id;
	int listen_error;
	u32 mr_pages;			/* of ours, in one memory region */
	u32 mr_page_size;
	u64 returns_credits_at;
	u32 awaited_xid;		/* by the poller's waiter */
	bool waiter_is_served;
	struct rpcrdma_header header;	/* of the message that is being handled */
	struct xprtrdma_watchdog watchdog;
	struct xprtrdma_iwarp_probe iwarp;
	struct work_struct delivery;	/* of slow replies */
	struct work_struct callback_delivery;
	struct work_struct reaper;	/* of a failed attempt */
	struct rpcrdma_disposal disposal;
	struct completion drained;

	/* Under base.lock. Nothing on these lists is freed before the fence. */
	struct list_head slow_replies;	/* calls whose reply a worker is to finish */
	struct list_head callbacks;	/* Receives whose callback is yet to be passed on */
	struct list_head free_calls;
	struct list_head free_mrs;
	struct list_head free_sends;
	struct list_head posted_sends;
	struct list_head receives;
	struct rpcrdma_sendq sendq;
	u32 reserved;			/* Send Queue room promised in advance */
	struct xprtrdma_work probe;
	bool probe_posted;
	u32 timed;			/* the request whose acknowledgement is being timed */
	ktime_t timed_since;		/* zero if none is */
};

static inline struct xprtrdma_rdma_conn *xprtrdma_rdma_of(const struct xprtrdma_conn *conn)
{
	return container_of(conn, struct xprtrdma_rdma_conn, base);
}

static inline struct xprtrdma_rdma_conn *xprtrdma_rdma_of_poller(struct rpcrdma_poller *poller)
{
	return container_of(poller, struct xprtrdma_rdma_conn, verbs.poller);
}

static inline struct ib_device *xprtrdma_rdma_device(const struct xprtrdma_rdma_conn *conn)
{
	return conn->cm_id->device;
}

static inline void xprtrdma_rdma_free(struct kref *ref)
{
	struct xprtrdma_rdma_conn *conn = container_of(ref, struct xprtrdma_rdma_conn, ref);
	atomic_t *conns = &conn->base.owner->conns;

	kfree(conn);
	if (atomic_dec_and_test(conns))
		wake_up_var(conns);
}

static inline void xprtrdma_rdma_put(struct xprtrdma_rdma_conn *conn)
{
	kref_put(&conn->ref, xprtrdma_rdma_free);
}

#endif
