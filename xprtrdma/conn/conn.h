/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_CONN_CONN_H
#define XPRTRDMA_CONN_CONN_H

#include <linux/sunrpc/xprt.h>
#include <rpcrdma/event.h>
#include <rpcrdma/fault.h>
#include <rpcrdma/features.h>
#include <rpcrdma/greeting.h>
#include <rpcrdma/lineage.h>

#include "base/clock.h"
#include "base/events.h"
#include "message.h"
#include "pending.h"
#include "socket.h"

/* For allocations on the way to the wire. SUNRPC retries, which beats waiting in reclaim. */
#define XPRTRDMA_GFP (GFP_KERNEL | __GFP_NORETRY | __GFP_NOWARN)

/* Callbacks that the server may have outstanding. */
#define XPRTRDMA_CALLBACK_CREDITS 8U

/* A GSS verifier can be longer than SUNRPC expects, until it has seen one. */
#define XPRTRDMA_REPLY_SLACK RPC_MAX_AUTH_SIZE

struct xprtrdma_conn;

/* An encoded RPC, and how it is to be sent. */
struct xprtrdma_request {
	const struct rpc_rqst *rqst;
	const char *procedure;
	u32 timeout_ms;			/* if its task abandons it */
	u32 slot;			/* in which our server is to keep its reply, or RPCRDMA_NO_SLOT */
	bool force_reply_chunk;
	bool is_gpu;
};

/* A call that no task waits for. Without a @message it is the greeting, an RPC NULL. */
struct xprtrdma_own_call {
	u32 xid;
	u32 program, version;
	u32 timeout_ms;
	bool takes_over;
	const struct xdr_buf *message;	/* which fits any inline threshold */
};

/* A message that has been checked. If it is a reply, its call's memory is fenced. */
struct xprtrdma_answer {
	struct page *const *pages;	/* of the Receive, of the Reply chunk, or of the record */
	u32 offset;
	u32 length;
	u32 placed;			/* bytes in the Write chunk */
	u32 error;			/* enum rpcrdma_error, or zero */
};

/*
 * How a connection reaches those who send on it. All run in process context, and
 * only on_callback() may sleep.
 */
struct xprtrdma_conn_ops {
	void (*on_reply)(struct xprtrdma_conn *conn, u32 xid, const struct xprtrdma_answer *answer);
	void (*on_callback)(struct xprtrdma_conn *conn, u32 xid, const struct xprtrdma_answer *call);
	/* A send gets -EAGAIN. This comes under conn->lock, and so ahead of on_room(). */
	void (*on_full)(struct xprtrdma_conn *conn);
	/* A call or a send has completed. */
	void (*on_room)(struct xprtrdma_conn *conn);
	/* An answered call has given back its memory regions and mappings. */
	void (*on_unmapped)(struct xprtrdma_conn *conn);
	/* The peer's adapter has taken so long to acknowledge a request. */
	void (*on_path_time)(struct xprtrdma_conn *conn, ktime_t time);
};

/* Each has one writer at a time: the sender, the receiver, or conn->lock's holder. */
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
	const struct xprtrdma_conn_ops *ops;	/* NULL if they carry only their own calls */
	void (*on_own_reply)(struct xprtrdma_conn *conn, const struct xprtrdma_answer *answer);
	struct net *net;
	struct delayed_work worker;	/* takes their events */
	atomic_t conns;			/* with those that still await their CM id's end */
	atomic_t stuck_attempts;	/* failed attempts that the driver has not let go */
	struct xprtrdma_socket last_socket;	/* aborted; it keeps others off its port */
	struct xprtrdma_counters counters;
};

struct xprtrdma_conn_params {
	struct sockaddr_storage to;
	struct sockaddr_storage from;	/* if empty, the route decides */
	u16 source_port;		/* for TCP; if zero, any reserved one */
	u8 lineage_name[RPCRDMA_LINEAGE_NAME_SIZE];
	u32 credits;			/* to ask for */
	bool probes_refused;		/* by the server's adapter */
	bool forbids_invalidation;
	bool is_check;			/* it only tests its rail */
};

/* What RDMA and TCP each do in their own way. */
struct xprtrdma_protocol {
	/* From the owner's worker, in this order. A failure comes back as a fault. */
	struct xprtrdma_conn *(*alloc)(void);
	/* Sets conn->source, and raises ROUTE. */
	void (*resolve)(struct xprtrdma_conn *conn, u32 timeout_ms);
	bool (*build)(struct xprtrdma_conn *conn);
	/* Raises ESTABLISHED. */
	void (*connect)(struct xprtrdma_conn *conn);
	void (*probe)(struct xprtrdma_conn *conn);
	/* Optional. Now and then while it is open, to give back what a burst has taken. */
	void (*trim)(struct xprtrdma_conn *conn);
	/* A sender may still be at work, but nothing more goes out. Raises DRAINED, if it can. */
	void (*shut)(struct xprtrdma_conn *conn);
	/*
	 * Once no sender is left. Afterwards the cause is final, the owner's operations are
	 * not called, and the memory of every call is its own again.
	 */
	void (*fence)(struct xprtrdma_conn *conn);
	void (*destroy)(struct xprtrdma_conn *conn);

	/*
	 * One sender at a time, on an established connection. After -EAGAIN there will be an
	 * on_room(), or else the connection has failed. -ENOBUFS is worth another try.
	 */
	int (*send_own_call)(struct xprtrdma_conn *conn, const struct xprtrdma_own_call *call);
	/* Returns a call that the caller must go on to post, or an error. */
	struct xprtrdma_pending_entry *(*prepare)(struct xprtrdma_conn *conn,
						  const struct xprtrdma_request *request);
	void (*post)(struct xprtrdma_conn *conn, struct xprtrdma_pending_entry *call);
	/* With no @reply, the callback is refused. */
	int (*answer_callback)(struct xprtrdma_conn *conn, u32 xid, const struct xdr_buf *reply);

	/*
	 * Optional, for the task of a call in flight, under the lock that guards *@in_flight_on.
	 * After true the connection stays for wait(), which polls until that is NULL.
	 */
	bool (*begin_wait)(struct xprtrdma_conn *conn, u32 xid, u32 timeout_ms);
	void (*wait)(struct xprtrdma_conn *conn, struct xprtrdma_conn *const *in_flight_on);
};

/* One attempt to connect. Never reused. Each protocol keeps the rest in a structure around it. */
struct xprtrdma_conn {
	const struct xprtrdma_protocol *protocol;
	struct xprtrdma_conn_owner *owner;
	struct xprtrdma_conn_params params;
	u32 id;
	u64 created_at;
	struct sockaddr_storage source;	/* as nfsd's reply cache sees it: only TCP has a port */
	struct rpcrdma_handshake agreed;
	u8 features;			/* of the server; see features.h */
	bool has_address;		/* so its path query has begun */
	bool is_iwarp;
	bool established;		/* until then the server is shown no memory */
	bool greeted;
	bool has_taken_over;		/* the sender's; see RPCRDMA_TAKE_OVER */
	u32 is_asked_to_leave;		/* the server drains its port */

	unsigned long events;		/* for the owner's worker */
	spinlock_t cause_lock;		/* taken in any context */
	struct rpcrdma_cause cause;

	/* Guards the rest, in process context. */
	spinlock_t lock;
	struct rpcrdma_identity identity;
	u64 served;			/* calls answered, not counting its own */
	bool shut;			/* send nothing more */
	bool sender_waits;		/* for on_room() */
	struct xprtrdma_pending pending;
	u64 heard_at;			/* a message, or the answer to a probe */
	u64 quiet_since;		/* that, or when calls began to wait */
	u64 waiting_since;		/* the same, but probes do not count */
	u32 callbacks;			/* that have arrived, and await on_callback() */
	u32 probes;			/* that were acknowledged */
	bool probing;			/* the worker waits to hear from the peer */
};

/* What a connection has been doing, at one moment. */
struct xprtrdma_traffic {
	u32 calls;			/* in flight */
	u32 callbacks;
	u32 credits;
	u32 probes;
	u64 oldest_sent_at;
	u64 served;
	u64 heard_at;
	u64 quiet_since;
	u64 waiting_since;
	bool sender_waits;
};

static inline bool xprtrdma_conn_is_tcp(const struct xprtrdma_conn *conn)
{
	return conn->identity.is_tcp;
}

/* The inline thresholds, less our server's trailer. */
static inline struct rpcrdma_handshake xprtrdma_conn_room(const struct xprtrdma_conn *conn)
{
	struct rpcrdma_handshake room = conn->agreed;

	if (conn->features & RPCRDMA_WANTS_PROOF)
		room.send_size -= RPCRDMA_TRAILER_SIZE;
	return room;
}

/* Must a greeting with @takes_over go ahead of the next call? */
static inline bool xprtrdma_conn_owes_take_over(const struct xprtrdma_conn *conn)
{
	return !conn->has_taken_over && conn->features & RPCRDMA_WANTS_PROOF;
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

struct xprtrdma_conn *xprtrdma_conn_create(const struct xprtrdma_protocol *protocol,
					   struct xprtrdma_conn_owner *owner,
					   const struct xprtrdma_conn_params *params,
					   const struct rpcrdma_identity *identity);
void xprtrdma_conn_establish(struct xprtrdma_conn *conn);
void xprtrdma_conn_probe(struct xprtrdma_conn *conn);
void xprtrdma_conn_shut(struct xprtrdma_conn *conn);

/* From any context. */
void xprtrdma_conn_raise(struct xprtrdma_conn *conn, enum xprtrdma_event event);
void xprtrdma_conn_fault(struct xprtrdma_conn *conn, struct rpcrdma_cause cause);

struct rpcrdma_cause xprtrdma_conn_cause(struct xprtrdma_conn *conn);
struct rpcrdma_identity xprtrdma_conn_identity(struct xprtrdma_conn *conn);
struct xprtrdma_traffic xprtrdma_conn_traffic(struct xprtrdma_conn *conn);
bool xprtrdma_conn_may_probe(const struct xprtrdma_conn *conn);
bool xprtrdma_conn_was_hung_up(struct xprtrdma_conn *conn);

/* For the protocols, under conn->lock. */
void xprtrdma_conn_note_heard(struct xprtrdma_conn *conn);
void xprtrdma_conn_note_full(struct xprtrdma_conn *conn);

#endif
