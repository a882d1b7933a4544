/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_RDMA_CONN_H
#define XPRTRDMA_RDMA_CONN_H

#include <rpcrdma/event.h>
#include <rpcrdma/fault.h>
#include <rpcrdma/features.h>
#include <rpcrdma/greeting.h>
#include <rpcrdma/lineage.h>
#include <rpcrdma/ping.h>
#include <rpcrdma/sendq.h>
#include <rpcrdma/stall.h>
#include <rpcrdma/verbs.h>

#include "base/clock.h"
#include "base/events.h"
#include "pending.h"

/* For allocations on the way to the wire. SUNRPC retries, which beats waiting in reclaim. */
#define XPRTRDMA_GFP (GFP_KERNEL | __GFP_NORETRY | __GFP_NOWARN)

/* Callbacks that the server may have outstanding. */
#define XPRTRDMA_CALLBACK_CREDITS 8U

struct xprtrdma_conn;

/* A reply that has been checked, and whose call's memory is fenced. */
struct xprtrdma_answer {
	struct page *const *pages;	/* of the Receive, or of the Reply chunk */
	u32 offset;
	u32 length;
	u32 placed;			/* bytes in the Write chunk */
	u32 error;			/* enum rpcrdma_error, or zero */
};

/* How a connection reaches those who send on it. All run in process context. */
struct xprtrdma_conn_ops {
	void (*on_reply)(struct xprtrdma_conn *conn, u32 xid, const struct xprtrdma_answer *answer);
	void (*on_callback)(struct xprtrdma_conn *conn, const struct rpcrdma_header *header);
	/* A send gets -EAGAIN. This comes under conn->lock, and so ahead of on_room(). */
	void (*on_full)(struct xprtrdma_conn *conn);
	/* A call or a Send has completed. */
	void (*on_room)(struct xprtrdma_conn *conn);
};

/* Each has one writer at a time: the sender, the completion handler, or conn->lock's holder. */
struct xprtrdma_counters {
	u64 read_segments;
	u64 write_segments;
	u64 reply_segments;
	u64 bytes_offered;
	u64 bytes_returned;
	u64 bytes_copied_out;
	u64 failed_marshals;
	u64 bad_replies;
	u64 bad_xids;
	u64 long_calls;
	u64 mrs_recovered;
	u64 mrs_allocated;
	u64 local_invalidations;
	u64 send_queue_waits;
};

/* What one connection after another belongs to. */
struct xprtrdma_conn_owner {
	const struct xprtrdma_conn_ops *ops;	/* NULL if they carry only their greeting */
	struct net *net;
	struct delayed_work worker;	/* takes their events */
	atomic_t conns;			/* with those that still await their CM id's end */
	atomic_t stuck_attempts;	/* failed attempts that the driver has not let go */
	struct xprtrdma_counters counters;
};

struct xprtrdma_conn_params {
	struct sockaddr_storage to;
	struct sockaddr_storage from;	/* if empty, the route decides */
	u8 lineage_name[RPCRDMA_LINEAGE_NAME_SIZE];
	u32 credits;			/* to ask for */
	bool probes_refused;		/* by the server's adapter */
	bool forbids_invalidation;
};

/* What a Send Queue completion needs to know of its work request. */
struct xprtrdma_work {
	struct ib_cqe cqe;
	u32 serial;
	u32 xid;
};

struct xprtrdma_watchdog {
	struct delayed_work work;
	bool armed;			/* under conn->lock, like the next */
	struct rpcrdma_stall stall;
	struct rpcrdma_ping *ping;
};

/* One attempt to connect, and all that it owns. Never reused. */
struct xprtrdma_conn {
	struct xprtrdma_conn_owner *owner;
	struct xprtrdma_conn_params params;
	u32 id;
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
	bool has_address;		/* so its path query has begun */
	bool established;		/* until then the server is shown no memory */
	bool greeted;
	bool has_taken_over;		/* the sender's; see RPCRDMA_TAKE_OVER */
	struct xprtrdma_watchdog watchdog;
	struct work_struct delivery;	/* of long replies */
	struct work_struct reaper;
	struct completion drained;

	unsigned long events;		/* for the owner's worker */
	spinlock_t cause_lock;		/* taken in any context */
	struct rpcrdma_cause cause;

	/* Guards the rest, in process context. Nothing on its lists is freed before the fence. */
	spinlock_t lock;
	struct rpcrdma_identity identity;
	u64 served;			/* calls answered, not counting greetings */
	bool shut;			/* post nothing more */
	bool sender_waits;		/* for on_room() */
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
	struct xprtrdma_work probe;
	u32 probes;			/* that were acknowledged */
	bool probe_posted;
	bool probing;			/* the worker waits to hear from the peer */
};

/* What a connection has been doing, at one moment. */
struct xprtrdma_traffic {
	u32 calls;			/* in flight */
	u32 credits;
	u32 probes;
	u64 oldest_sent_at;
	u64 served;
	u64 heard_at;
	u64 quiet_since;
	u64 waiting_since;
	bool sender_waits;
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

static inline void xprtrdma_conn_note_room(struct xprtrdma_conn *conn)
{
	if (conn->owner->ops)
		conn->owner->ops->on_room(conn);
}

/* From any context. */
void xprtrdma_conn_raise(struct xprtrdma_conn *conn, enum xprtrdma_event event);
void xprtrdma_conn_fault(struct xprtrdma_conn *conn, struct rpcrdma_cause cause);

struct rpcrdma_cause xprtrdma_conn_cause(struct xprtrdma_conn *conn);
struct rpcrdma_identity xprtrdma_conn_identity(struct xprtrdma_conn *conn);
struct xprtrdma_traffic xprtrdma_conn_traffic(struct xprtrdma_conn *conn);
bool xprtrdma_conn_may_probe(const struct xprtrdma_conn *conn);
bool xprtrdma_conn_was_hung_up(struct xprtrdma_conn *conn);

/* Once the route is resolved. */
struct sockaddr_storage xprtrdma_conn_source(const struct xprtrdma_conn *conn);

#endif
