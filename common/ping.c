// SPDX-License-Identifier: GPL-2.0
/*
 * A ping's way through the connection manager, from its address to the rejection.
 */
#include <rpcrdma/features.h>
#include <rpcrdma/inquiry.h>
#include <rpcrdma/ping.h>

/* The core can miss a neighbour's answer that comes at once, and looks again only after this. */
#define LOOKUP_MS 3000

static void rpcrdma_ping_free(struct kref *ref)
{
	kfree(container_of(ref, struct rpcrdma_ping, ref));
}

static void rpcrdma_ping_on_disposed(struct rpcrdma_disposal *disposal)
{
	kref_put(&container_of(disposal, struct rpcrdma_ping, disposal)->ref, rpcrdma_ping_free);
}

/* The outcome can come before rdma_resolve_addr() has finished with the id. */
static void rpcrdma_ping_reach(struct rpcrdma_ping *ping, bool *stage)
{
	spin_lock(&ping->lock);
	if (!*stage) {
		*stage = true;
		if (ping->started && ping->ended)
			rpcrdma_dispose(&ping->disposal, ping->id, ping->may_send,
					rpcrdma_ping_on_disposed);
	}
	spin_unlock(&ping->lock);
}

static void rpcrdma_ping_end(struct rpcrdma_ping *ping)
{
	WRITE_ONCE(ping->querying, false);
	rpcrdma_ping_reach(ping, &ping->ended);
}

static void rpcrdma_ping_note_path(struct rpcrdma_ping *ping, const struct rdma_cm_id *id)
{
	ping->device = id->device;
	ping->port = id->port_num;
	ping->path = *id->route.path_rec;
}

static int rpcrdma_ping_send(struct rpcrdma_ping *ping)
{
	struct rdma_conn_param request = {
		.private_data = RPCRDMA_INQUIRY_MAGIC,
		.private_data_len = ping->is_inquiry ? RPCRDMA_HANDSHAKE_MAGIC_SIZE : 0,
		.qp_num = RPCRDMA_PING_QP,
	};

	WRITE_ONCE(ping->querying, false);
	rpcrdma_ping_note_path(ping, ping->id);
	ping->sent_at = ktime_get();
	return rdma_connect_locked(ping->id, &request);
}

static bool rpcrdma_ping_may_send(struct rpcrdma_ping *ping)
{
	if (rpcrdma_port_is_paused(ping->id))
		return false;
	spin_lock(&ping->lock);
	ping->may_send = !ping->ended;
	spin_unlock(&ping->lock);
	return ping->may_send;
}

static int rpcrdma_ping_find_path(struct rpcrdma_ping *ping)
{
	struct rdma_cm_id *id = ping->id;

	ping->is_impossible = !rpcrdma_ping_is_possible(id);
	if (ping->is_impossible)
		return -EOPNOTSUPP;
	if (!rpcrdma_ping_may_send(ping))
		return -ECANCELED;
	if (rdma_cap_ib_sa(id->device, id->port_num) && id->device == ping->device &&
	    id->port_num == ping->port)
		return rdma_set_ib_path(id, &ping->path) ?: rpcrdma_ping_send(ping);
	WRITE_ONCE(ping->querying, true);
	return rdma_resolve_route(id, RPCRDMA_RESOLVE_TIMEOUT_MS);
}

static int rpcrdma_ping_on_cm_event(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	struct rpcrdma_ping *ping = id->context;

	if (event->event == RDMA_CM_EVENT_ADDR_RESOLVED && !rpcrdma_ping_find_path(ping))
		return 0;
	if (event->event == RDMA_CM_EVENT_ROUTE_RESOLVED && !rpcrdma_ping_send(ping))
		return 0;
	if (event->event == RDMA_CM_EVENT_REJECTED) {
		ping->answer = rpcrdma_features_decode(event->param.conn.private_data,
						       event->param.conn.private_data_len).flags;
		WRITE_ONCE(ping->round_trip_ms, ktime_ms_delta(ktime_get(), ping->sent_at) + 1);
	}
	rpcrdma_ping_end(ping);
	return 0;
}

static struct rpcrdma_ping *rpcrdma_ping_create(struct net *net)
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
	spin_lock_init(&ping->lock);
	return ping;
}

static void rpcrdma_ping_resolve(struct rpcrdma_ping *ping, struct sockaddr_storage from,
				 struct sockaddr_storage to)
{
	if (ping->device)
		rdma_set_service_type(ping->id, ping->path.traffic_class);
	rpc_set_port((struct sockaddr *)&from, 0);
	if (!ping->is_inquiry)
		rpc_set_port((struct sockaddr *)&to, 0);
	if (rdma_resolve_addr(ping->id, from.ss_family ? (struct sockaddr *)&from : NULL,
			      (struct sockaddr *)&to, LOOKUP_MS))
		rpcrdma_ping_end(ping);
	rpcrdma_ping_reach(ping, &ping->started);
}

/*
 * With an empty @from the route decides. @like is a connection or attempt on the
 * same path, if there is one whose route is resolved. NULL, which is returned if
 * memory is short, counts as a ping that is never answered.
 */
struct rpcrdma_ping *rpcrdma_ping_launch(struct net *net, struct sockaddr_storage from,
					 struct sockaddr_storage to, const struct rdma_cm_id *like,
					 bool is_inquiry)
{
	struct rpcrdma_ping *ping = rpcrdma_ping_create(net);

	if (!ping)
		return NULL;
	ping->is_inquiry = is_inquiry;
	if (like && like->route.path_rec)
		rpcrdma_ping_note_path(ping, like);
	rpcrdma_ping_resolve(ping, from, to);
	return ping;
}

/* Puts a new ping in the place of @ping, if any, along whose path it goes if that was answered. */
void rpcrdma_ping_renew(struct rpcrdma_ping **ping, struct net *net, struct sockaddr_storage from,
			struct sockaddr_storage to)
{
	struct rpcrdma_ping *next = rpcrdma_ping_create(net), *last = *ping;

	if (next && last && rpcrdma_ping_has_ended(last) && last->round_trip_ms) {
		next->device = last->device;
		next->port = last->port;
		next->path = last->path;
	}
	rpcrdma_ping_drop(ping);
	*ping = next;
	if (next)
		rpcrdma_ping_resolve(next, from, to);
}

void rpcrdma_ping_drop(struct rpcrdma_ping **ping)
{
	if (!*ping)
		return;
	rpcrdma_ping_end(*ping);
	kref_put(&(*ping)->ref, rpcrdma_ping_free);
	*ping = NULL;
}
