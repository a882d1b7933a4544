/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_LINK_LINK_H
#define XPRTRDMA_LINK_LINK_H

#include <linux/sunrpc/xprt.h>
#include <rpcrdma/stats.h>

#include "path/rail_check.h"
#include "path/rail_pings.h"
#include "roles.h"
#include "suspect.h"

/* What a link that takes callbacks knows of its NFSv4.1 session. */
struct xprtrdma_session {
	struct work_struct work;	/* holds a reference to the link while it is queued */
	struct nfs_client *client;	/* under link->lock, once found; no reference */
	bool is_unbound;		/* the open connection is */
	u64 opened_at, due;		/* under link->roles_mutex */
};

/* The listing of its server's mounts. */
struct xprtrdma_mounts {
	struct work_struct work;	/* holds a reference to the link while it is queued */
	u64 asked_at;			/* zero unless it is under way */
};

/* The adding of further links to its mount. */
struct xprtrdma_siblings {
	struct work_struct work;	/* holds references to the link and to @client */
	struct rpc_clnt *client;	/* NULL unless it is under way */
	u64 due;
};

/* The failures since calls last had a connection. */
struct xprtrdma_outage {
	u64 since;			/* zero unless calls wait; also written under link->lock */
	u64 idle_since;			/* zero unless its path is */
	bool owes_recovery;		/* a failure was reported */
	bool logged_bound_calls;
	DECLARE_BITMAP(logged_failures, RPCRDMA_MAX_RAILS * RPCRDMA_CAUSE_INDEXES);
};

/* One rpc_xprt. It holds no device resource: those belong to its paths' connections. */
struct xprtrdma_link {
	struct rpc_xprt xprt;		/* first, for xprt_alloc() */
	struct list_head node;		/* in xprtrdma_links */
	u8 lineage_name[RPCRDMA_LINEAGE_NAME_SIZE];
	u32 program, version;		/* whose NULL procedure to greet with */
	const void *mount;		/* the SUNRPC switch that holds the mount's transports */
	struct xprtrdma_path paths[XPRTRDMA_PATHS];
	struct xprtrdma_rail_check rail_check;
	struct xprtrdma_session session;
	struct xprtrdma_mounts mounts;
	struct xprtrdma_siblings siblings;
	struct rpc_wait_queue parked;	/* tasks whose call is held back */
	struct rpc_wait_queue starved;	/* or lacks what a call in flight may give back */
	wait_queue_head_t fenced;	/* tasks whose pages the server can still reach */
	u64 bytes_copied_in;		/* under xprt.queue_lock */
	struct rpcrdma_stats stats;	/* likewise, but the path's times are under @lock */

	/* Guards this group. The paths' workers meet here, and no task waits for it. */
	struct mutex roles_mutex;
	struct xprtrdma_roles roles;
	enum rpcrdma_reason moves_for;
	bool awaits_successor;		/* the active connection is kept until there is one */
	struct xprtrdma_outage outage, spare_outage;
	bool is_reported[XPRTRDMA_PATHS];	/* as connected; a successor is not, until it is active */
	struct rpcrdma_identity last_open;
	struct xprtrdma_rail_pings *rail_pings;
	u64 tcp_log_due;
	bool logged_tcp;		/* since it left RDMA */
	bool logged_rdma_calls;		/* since the active connection opened */
	bool wrong_key_invalidated;	/* by the server */

	/* Held throughout a send, so that changing these shuts every sender out. */
	struct mutex send_mutex;
	struct xprtrdma_conn *open;
	struct xprtrdma_conn *open_spare;
	struct rpcrdma_handshake agreed;	/* by the latest to be @open */
	u64 fails_gpu_until;		/* at once, while that is TCP */

	/* Guards this group, the slots, and each path's count of bound calls. Process context only. */
	spinlock_t lock;
	struct xprtrdma_path *active;
	struct xprtrdma_conn *leaving;	/* it takes no new call */
	struct list_head free_slots;
	struct list_head sent_slots;	/* in flight, oldest first */
	u32 slot_count;
	u64 slot_growth;
	struct xprtrdma_quarantine quarantine;
	u64 resend_answered_at;
	int refusal;			/* of the last failed attempt, for callers that won't wait */
	ktime_t refused_at;
	u32 rdma_calls;			/* that wait, because the active connection is TCP */
	bool takes_any_call;		/* its rail has unsafe-resend */
	u32 callbacks;			/* being served */
	bool takes_callbacks;
	bool probes_refused;		/* by the server's adapter */
	struct rpcrdma_cause last_cause;
	ktime_t path_time;		/* the latest round trip of the path itself */
	u32 timed_conn;			/* on which that was */
};

static inline struct xprtrdma_link *xprtrdma_link_of(struct rpc_xprt *xprt)
{
	return container_of(xprt, struct xprtrdma_link, xprt);
}

static inline struct xprtrdma_link *xprtrdma_link_of_conn(const struct xprtrdma_conn *conn)
{
	return xprtrdma_path_of(conn)->context;
}

static inline struct xprtrdma_path *xprtrdma_link_spare(struct xprtrdma_link *link)
{
	lockdep_assert_held(&link->roles_mutex);
	return &link->paths[!link->roles.active];
}

#endif
