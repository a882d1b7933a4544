/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finds out whether a peer's connection manager answers, and how soon. A ping is a
 * connect request for port 0, where nothing can listen. The peer rejects it at once,
 * and neither side sets up a queue pair. iWARP has no such thing.
 *
 * The owner polls for the outcome. The CM id goes as soon as there is one, from a
 * workqueue that reclaim does not depend on, so a ping never holds up its owner.
 */
#ifndef RPCRDMA_PING_H
#define RPCRDMA_PING_H

#include <linux/sunrpc/addr.h>
#include <rdma/rdma_cm.h>
#include <rdma/rdma_cm_ib.h>

#define RPCRDMA_RESOLVE_TIMEOUT_MS	60000
/* No connection has this number, so the peer cannot take one of them for stale. */
#define RPCRDMA_PING_QP			1

struct rpcrdma_ping {
	struct kref ref;		/* the owner's, and the CM id's */
	struct rdma_cm_id *id;
	struct workqueue_struct *queue;
	struct work_struct reaper;
	spinlock_t lock;		/* so the reaper is queued by the time that a drop returns */
	bool started, ended;

	/* The path of the connection that it stands in for, which spares a path query. */
	const struct ib_device *device;
	u32 port;
	struct sa_path_rec path;

	bool querying;			/* it waits for a path query of its own */
	ktime_t sent_at;
	u32 round_trip_ms;		/* zero until it is answered */
};

static inline bool rpcrdma_ping_is_possible(const struct rdma_cm_id *id)
{
	return !rdma_protocol_iwarp(id->device, id->port_num);
}

static inline void rpcrdma_ping_free(struct kref *ref)
{
	kfree(container_of(ref, struct rpcrdma_ping, ref));
}

static inline void rpcrdma_ping_reap(struct work_struct *work)
{
	struct rpcrdma_ping *ping = container_of(work, struct rpcrdma_ping, reaper);

	rdma_destroy_id(ping->id);
	kref_put(&ping->ref, rpcrdma_ping_free);
}

/* The outcome can come before rdma_resolve_addr() has finished with the id. */
static inline void rpcrdma_ping_reach(struct rpcrdma_ping *ping, bool *stage)
{
	spin_lock(&ping->lock);
	if (!*stage) {
		*stage = true;
		if (ping->started && ping->ended)
			queue_work(ping->queue, &ping->reaper);
	}
	spin_unlock(&ping->lock);
}

static inline void rpcrdma_ping_end(struct rpcrdma_ping *ping)
{
	WRITE_ONCE(ping->querying, false);
	rpcrdma_ping_reach(ping, &ping->ended);
}

static inline int rpcrdma_ping_send(struct rpcrdma_ping *ping)
{
	struct rdma_conn_param request = { .qp_num = RPCRDMA_PING_QP };

	WRITE_ONCE(ping->querying, false);
	ping->sent_at = ktime_get();
	return rdma_connect_locked(ping->id, &request);
}

static inline int rpcrdma_ping_find_path(struct rpcrdma_ping *ping)
{
	struct rdma_cm_id *id = ping->id;

	if (!rpcrdma_ping_is_possible(id))
		return -EOPNOTSUPP;
	if (rdma_cap_ib_sa(id->device, id->port_num) && id->device == ping->device &&
	    id->port_num == ping->port)
		return rdma_set_ib_path(id, &ping->path) ?: rpcrdma_ping_send(ping);
	WRITE_ONCE(ping->querying, true);
	return rdma_resolve_route(id, RPCRDMA_RESOLVE_TIMEOUT_MS);
}

static inline int rpcrdma_ping_on_cm_event(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	struct rpcrdma_ping *ping = id->context;

	if (event->event == RDMA_CM_EVENT_ADDR_RESOLVED && !rpcrdma_ping_find_path(ping))
		return 0;
	if (event->event == RDMA_CM_EVENT_ROUTE_RESOLVED && !rpcrdma_ping_send(ping))
		return 0;
	if (event->event == RDMA_CM_EVENT_REJECTED)
		WRITE_ONCE(ping->round_trip_ms, ktime_ms_delta(ktime_get(), ping->sent_at) + 1);
	rpcrdma_ping_end(ping);
	return 0;
}

/*
 * With an empty @from the route decides. @like is a connection or attempt on the
 * same path, if there is one whose route is resolved. NULL, which is returned if
 * memory is short, counts as a ping that is never answered.
 */
static inline struct rpcrdma_ping *rpcrdma_ping_start(struct workqueue_struct *queue,
						      struct net *net, struct sockaddr_storage from,
						      struct sockaddr_storage to,
						      const struct rdma_cm_id *like)
{
	struct rpcrdma_ping *ping = kzalloc(sizeof(*ping), GFP_KERNEL | __GFP_NOWARN);

	if (!ping)
		return NULL;
	ping->id = rdma_create_id(net, rpcrdma_ping_on_cm_event, ping, RDMA_PS_TCP, IB_QPT_RC);
	if (IS_ERR(ping->id)) {
		kfree(ping);
		return NULL;
	}
	kref_init(&ping->ref);
	kref_get(&ping->ref);
	ping->queue = queue;
	INIT_WORK(&ping->reaper, rpcrdma_ping_reap);
	spin_lock_init(&ping->lock);
	if (like && like->route.path_rec) {
		ping->device = like->device;
		ping->port = like->port_num;
		ping->path = *like->route.path_rec;
		rdma_set_service_type(ping->id, ping->path.traffic_class);
	}

	rpc_set_port((struct sockaddr *)&from, 0);
	rpc_set_port((struct sockaddr *)&to, 0);
	if (rdma_resolve_addr(ping->id, from.ss_family ? (struct sockaddr *)&from : NULL,
			      (struct sockaddr *)&to, RPCRDMA_RESOLVE_TIMEOUT_MS))
		rpcrdma_ping_end(ping);
	rpcrdma_ping_reach(ping, &ping->started);
	return ping;
}

/* In milliseconds, or zero if there has been no answer. */
static inline u32 rpcrdma_ping_round_trip(const struct rpcrdma_ping *ping)
{
	return ping ? READ_ONCE(ping->round_trip_ms) : 0;
}

static inline bool rpcrdma_ping_is_querying(const struct rpcrdma_ping *ping)
{
	return ping && READ_ONCE(ping->querying);
}

static inline void rpcrdma_ping_drop(struct rpcrdma_ping **ping)
{
	if (!*ping)
		return;
	rpcrdma_ping_end(*ping);
	kref_put(&(*ping)->ref, rpcrdma_ping_free);
	*ping = NULL;
}

#endif
