/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A connection, and the state that each higher file keeps in it.
 * Documentation/architecture.md gives the order of the locks.
 */
#ifndef SVCRDMA_CONN_H
#define SVCRDMA_CONN_H

#include <linux/sunrpc/svc_xprt.h>
#include <rpcrdma/compat.h>
#include <rpcrdma/disposal.h>
#include <rpcrdma/event.h>
#include <rpcrdma/fault.h>
#include <rpcrdma/lineage.h>
#include <rpcrdma/ping.h>
#include <rpcrdma/proof.h>
#include <rpcrdma/sendq.h>
#include <rpcrdma/stall.h>
#include <rpcrdma/stats.h>
#include <rpcrdma/verbs.h>

#include "client.h"
#include "tunables.h"

/* Callbacks that we may have outstanding. */
#define SVCRDMA_CALLBACK_CREDITS 2U

enum svcrdma_state {
	SVCRDMA_NEW,
	SVCRDMA_ACCEPTING,	/* until the client's first message */
	SVCRDMA_OPEN,
	SVCRDMA_CLOSING,
	SVCRDMA_GONE,
};

static inline const char *svcrdma_state_name(enum svcrdma_state state)
{
	static const char *const names[] = { "NEW", "ACCEPTING", "OPEN", "CLOSING", "GONE" };

	return names[state];
}

struct svcrdma_call;
struct svcrdma_conn;

/* Something on the Send Queue. It is retired when it, or anything later, completes. */
struct svcrdma_work {
	struct list_head node;
	struct ib_cqe cqe;
	u32 serial;
	u32 length;			/* of what it sends or reads */
	u32 xid;
	const char *procedure;		/* static; NULL if unknown */
	enum rpcrdma_operation operation;
	void (*retire)(struct svcrdma_conn *conn, struct svcrdma_work *work);
};

enum svcrdma_accept_stage {
	SVCRDMA_AWAITS_KEY,		/* see proof.c */
	SVCRDMA_REQUESTED,		/* waits for its turn */
	SVCRDMA_SETTING_UP,
	SVCRDMA_SET_UP,			/* waits for an nfsd thread */
	SVCRDMA_HANDED_OVER,		/* but nfsd may yet evict it */
	SVCRDMA_ACCEPT_STAGES,		/* it has left the queue */
};

/* A connection's place in its listener's queue, whose lock guards it. */
struct svcrdma_accept_entry {
	struct svcrdma_accept_queue *queue;
	struct list_head node;
	enum svcrdma_accept_stage stage;
	struct svcrdma_accept_bucket *bucket;
	unsigned long handed_over_at;
};

/* What a connection that claims to be our client's has to show. */
struct svcrdma_proof {
	siphash_key_t key;
	u64 challenge;
	u64 answer;				/* in the greeting, right or wrong */
	bool answered;
	bool given;
	struct svcrdma_delivery *delivery;	/* these two are under the deliveries' lock */
	struct list_head node;
};

struct svcrdma_watchdog {
	struct delayed_work work;
	struct rpcrdma_ping *ping;
	void (*post_probe)(struct svcrdma_conn *conn);
	/* Under conn->mutex. */
	struct rpcrdma_stall stall;
	bool armed;
	bool is_overdue;		/* with a transfer under way */
	bool is_slow;			/* so transfers are short, and each is signalled */
};

/*
 * One client connection. Its worker, nfsd and its callback transport each hold a
 * reference. The device's resources go at the fence, however long the references last.
 */
struct svcrdma_conn {
	struct svc_xprt xprt;		/* initialised when nfsd accepts it */
	struct kref ref;
	void (*release)(struct kref *ref);
	struct svcrdma_accept_entry accept;
	unsigned long created_at;
	unsigned long established_at;	/* zero until the handshake has ended */
	struct list_head node;		/* in svcrdma_conns, from the accept to the fence */
	u32 id;
	struct rpcrdma_identity identity;
	struct sockaddr_storage peer;
	struct sockaddr_storage local;
	struct svcrdma_client *client;
	struct rdma_cm_id *cm_id;
	struct rpcrdma_verbs verbs;
	struct rpcrdma_handshake agreed;
	struct rpcrdma_lineage claimed;
	struct svcrdma_proof proof;
	struct svcrdma_lineage *lineage;	/* set once, under the mutex, when it takes over */
	struct list_head linger_node;		/* these two are linger.c's */
	unsigned long lingers_until;
	u32 credits;			/* the most that it is granted */
	u32 read_depth;
	u32 max_call;
	bool registers_reads;
	bool is_tool;			/* says the client, which may then leave at any time */
	bool owes_drain_notice;
	u32 packet_limit;		/* zero if our port can carry the path MTU */

	struct svcrdma_claim claim;
	struct svcrdma_watchdog watchdog;

	struct delayed_work work;
	struct rpcrdma_disposal disposal;	/* takes over the worker's reference */
	enum svcrdma_state state;	/* the worker's */
	unsigned long state_since;
	struct completion cause_replaced;
	struct completion drained;
	spinlock_t cause_lock;		/* taken in any context */
	struct rpcrdma_cause cause;

	/*
	 * Held to post, and for this group. Its holder may allocate, and so wait for
	 * reclaim, but never waits for the peer.
	 */
	struct mutex mutex;
	bool shut;
	bool lingers;			/* and so callbacks are to wait */
	bool refused;			/* its greeting was, or a message's trailer */
	bool has_received;		/* the client has sent a message */
	bool has_progress;		/* something completed since the worker last looked */
	bool probed;			/* and nothing had the time before */
	bool last_was_pulled;		/* its latest call had Read chunks */
	u32 grant, wanted_grant;
	u32 ungranted;			/* Receives that are posted towards that */
	u32 returns;			/* of a credit, so far */
	struct list_head calls;		/* changed under @lock too */
	u32 active_calls;
	unsigned long served;
	struct rpcrdma_stats stats;
	unsigned long replied_at;	/* zero until the first reply */
	struct list_head arrived;	/* calls that wait for the pull window or the budget */
	struct svcrdma_call *starved;	/* is ahead of those, and waits for pages */
	u32 window;			/* bytes being pulled, or waiting for a thread */
	struct list_head backlog;	/* jobs that wait for the Send Queue */
	struct list_head posted;
	struct rpcrdma_sendq sendq;
	u32 latest_completion;		/* ahead of sendq.completed if it overtook a Read */
	struct list_head replies;
	struct list_head free_replies;
	u32 reply_count;
	u32 busy_replies, most_busy_replies;	/* since the last trim */
	struct list_head free_transfers;
	u32 transfer_count;
	u32 busy_transfers, most_busy_transfers;
	struct svcrdma_work probe;
	bool probe_posted;

	/* Under verbs.poller.lock; see delegate.c. */
	bool delegates;
	struct compat_enqueuer enqueuer;
	ktime_t interrupted_at;		/* stands still during a poll */

	/* Guards this group, and with it any other call into SUNRPC about @xprt. */
	spinlock_t lock;
	bool attached;			/* between nfsd's accept and its detach */
	bool closed;
	struct list_head ready;		/* calls that wait for a thread */
	u32 callbacks;			/* outstanding */
	u32 callback_xids[SVCRDMA_CALLBACK_CREDITS];
	u32 callback_grant;
};

static inline struct svcrdma_conn *svcrdma_conn_of(struct svc_xprt *xprt)
{
	return container_of(xprt, struct svcrdma_conn, xprt);
}

static inline struct svcrdma_conn *svcrdma_conn_of_poller(struct rpcrdma_poller *poller)
{
	return container_of(poller, struct svcrdma_conn, verbs.poller);
}

static inline struct ib_device *svcrdma_conn_device(const struct svcrdma_conn *conn)
{
	return conn->cm_id->device;
}

/* Only our client asks for credits, and returns them. */
static inline bool svcrdma_conn_grants_on_demand(const struct svcrdma_conn *conn)
{
	return rpcrdma_lineage_is_given(&conn->claimed);
}

static inline u32 svcrdma_conn_generation(const struct svcrdma_conn *conn)
{
	return be32_to_cpu(conn->claimed.generation);
}

/* For a caller without the mutex. */
static inline struct svcrdma_lineage *svcrdma_conn_lineage(struct svcrdma_conn *conn)
{
	/* Pairs with svcrdma_lineage_take_over(). */
	return smp_load_acquire(&conn->lineage);
}

static inline bool svcrdma_conn_is_secure(const struct svcrdma_conn *conn)
{
	return READ_ONCE(conn->proof.given) || svcrdma_tunable(trust_clients);
}

/* One reply for each credit, and those that are only waiting for a signalled Send. */
static inline u32 svcrdma_conn_reply_window(const struct svcrdma_conn *conn)
{
	return conn->credits + RPCRDMA_SIGNAL_INTERVAL;
}

/* While replies pile up, threads turn to other clients. */
static inline bool svcrdma_conn_has_write_space(const struct svcrdma_conn *conn)
{
	return READ_ONCE(conn->busy_replies) < svcrdma_conn_reply_window(conn) ||
	       READ_ONCE(conn->closed);
}

extern struct rpcrdma_status_list svcrdma_conns;
extern struct workqueue_struct *svcrdma_workqueue;

void svcrdma_conn_kick(struct svcrdma_conn *conn);
bool svcrdma_conn_may_probe(const struct svcrdma_conn *conn);
void svcrdma_conn_put(struct svcrdma_conn *conn);
void svcrdma_conn_wake_nfsd(struct svcrdma_conn *conn);
void svcrdma_conn_close_xprt(struct svcrdma_conn *conn);
struct rpcrdma_cause svcrdma_conn_cause(struct svcrdma_conn *conn);
void svcrdma_conn_note_first_message(struct svcrdma_conn *conn);
/* From any context. */
void svcrdma_conn_fault(struct svcrdma_conn *conn, struct rpcrdma_cause cause);

#endif
