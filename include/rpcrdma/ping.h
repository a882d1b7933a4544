/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finds out whether a peer's connection manager answers, and how soon. A ping is a
 * connect request for port 0, where nothing can listen. The peer rejects it at once,
 * and neither side sets up a queue pair. iWARP has no such thing.
 *
 * The owner polls for the outcome. The CM id goes as soon as there is one, from a
 * workqueue, so a ping never holds up its owner.
 */
#ifndef RPCRDMA_PING_H
#define RPCRDMA_PING_H

#include <linux/sunrpc/addr.h>
#include <rdma/rdma_cm.h>
#include <rdma/rdma_cm_ib.h>
#include <rpcrdma/disposal.h>

#define RPCRDMA_RESOLVE_TIMEOUT_MS	60000
/* No connection has this number, so the peer cannot take one of them for stale. */
#define RPCRDMA_PING_QP			1

struct rpcrdma_ping {
	struct kref ref;		/* the owner's, and the CM id's */
	struct rdma_cm_id *id;
	struct rpcrdma_disposal disposal;
	spinlock_t lock;		/* so the disposal is queued by the time that a drop returns */
	bool started, ended, may_send;

	/* Its path. That of a connection, or of an earlier ping, spares it a path query. */
	const struct ib_device *device;
	u32 port;
	struct sa_path_rec path;

	bool is_inquiry;		/* see inquiry.h */
	u8 answer;			/* to that */
	bool is_impossible;		/* as its device has turned out to be iWARP */
	bool querying;			/* it waits for a path query of its own */
	ktime_t sent_at;
	u32 round_trip_ms;		/* zero until it is answered */
};

static inline bool rpcrdma_ping_is_possible(const struct rdma_cm_id *id)
{
	return !rdma_protocol_iwarp(id->device, id->port_num);
}

/* In milliseconds, or zero if there has been no answer. */
static inline u32 rpcrdma_ping_round_trip(const struct rpcrdma_ping *ping)
{
	return ping ? READ_ONCE(ping->round_trip_ms) : 0;
}

/* Afterwards its round trip is final. */
static inline bool rpcrdma_ping_has_ended(struct rpcrdma_ping *ping)
{
	bool ended;

	spin_lock(&ping->lock);
	ended = ping->ended;
	spin_unlock(&ping->lock);
	return ended;
}

/* The flags of features.h with which an inquiry has been rejected, if any. */
static inline u8 rpcrdma_ping_answer(struct rpcrdma_ping *ping)
{
	return ping && rpcrdma_ping_has_ended(ping) ? ping->answer : 0;
}

static inline bool rpcrdma_ping_is_querying(const struct rpcrdma_ping *ping)
{
	return ping && READ_ONCE(ping->querying);
}

struct rpcrdma_ping *rpcrdma_ping_launch(struct net *net, struct sockaddr_storage from,
					 struct sockaddr_storage to, const struct rdma_cm_id *like,
					 bool is_inquiry);
void rpcrdma_ping_renew(struct rpcrdma_ping **ping, struct net *net, struct sockaddr_storage from,
			struct sockaddr_storage to);
void rpcrdma_ping_drop(struct rpcrdma_ping **ping);

static inline struct rpcrdma_ping *rpcrdma_ping_start(struct net *net, struct sockaddr_storage from,
						      struct sockaddr_storage to,
						      const struct rdma_cm_id *like)
{
	return rpcrdma_ping_launch(net, from, to, like, false);
}

#endif
