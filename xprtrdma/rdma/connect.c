// SPDX-License-Identifier: GPL-2.0
/*
 * One connection's CM id and queue pair, from resolving the address to the fence.
 *
 * An attempt that was never established needs no fence, and the reaper takes it
 * apart. On iWARP that waits until TCP gives up, which can be minutes.
 */
#include <rpcrdma/drain.h>

#include "base/trace.h"
#include "base/tunables.h"
#include "base/workqueues.h"
#include "callbacks.h"
#include "connect.h"
#include "credits.h"
#include "iwarp.h"
#include "keys.h"
#include "reply.h"
#include "send.h"
#include "waiter.h"
#include "watchdog.h"

#define MAX_STUCK_ATTEMPTS 8
/*
 * 1.07 s, so that by default a probe is sent three times before a failover, and its
 * retries last about as long as the wait for it on a single rail.
 */
#define LONGEST_ROCE_ACK_TIMEOUT 18

static void xprtrdma_rdma_on_async_event(struct ib_event *event, void *context)
{
	struct xprtrdma_rdma_conn *conn = xprtrdma_rdma_of_poller(context);

	xprtrdma_conn_fault(&conn->base, rpcrdma_async_cause(event));
}

static struct rpcrdma_cause xprtrdma_rdma_find_route(struct xprtrdma_rdma_conn *conn,
						     struct rdma_cm_id *id)
{
	int error;

	if (rpcrdma_port_is_paused(id))
		return RPCRDMA_CAUSE(NO_ANSWER);
	/* Pairs with xprtrdma_rdma_release(). */
	smp_store_release(&conn->base.has_address, true);
	error = rdma_resolve_route(id, RPCRDMA_RESOLVE_TIMEOUT_MS);
	return error ? RPCRDMA_CAUSE(NO_ROUTE, .error = error) : RPCRDMA_CAUSE(NONE);
}

/* On device removal the RDMA core waits for the id, which is the last thing that we free. */
static int xprtrdma_rdma_on_cm_event(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	const struct rdma_conn_param *server = &event->param.conn;
	struct xprtrdma_rdma_conn *conn = id->context;
	struct rpcrdma_features features;
	struct rpcrdma_handshake theirs;
	struct rpcrdma_cause cause;

	switch (event->event) {
	case RDMA_CM_EVENT_ADDR_RESOLVED:
		xprtrdma_conn_fault(&conn->base, xprtrdma_rdma_find_route(conn, id));
		break;
	case RDMA_CM_EVENT_ROUTE_RESOLVED:
		conn->base.is_iwarp = rdma_protocol_iwarp(id->device, id->port_num);
		conn->base.source = id->route.addr.src_addr;
		rpc_set_port((struct sockaddr *)&conn->base.source, 0);
		xprtrdma_conn_raise(&conn->base, XPRTRDMA_ON_ROUTE);
		break;
	case RDMA_CM_EVENT_ESTABLISHED:
		theirs = rpcrdma_handshake_decode(server->private_data, server->private_data_len);
		conn->base.agreed = rpcrdma_handshake_agree(conn->offered, theirs);
		features = rpcrdma_features_decode(server->private_data, server->private_data_len);
		conn->base.features = features.flags;
		conn->proof = xprtrdma_keys_prove(conn->base.owner->net, conn->key_holder,
						  be64_to_cpu(features.challenge));
		xprtrdma_conn_raise(&conn->base, XPRTRDMA_ON_ESTABLISHED);
		break;
	default:
		cause = rpcrdma_cm_cause(event);
		if (cause.reason == RPCRDMA_CAUSE_NOT_PROVEN)
			cause.error = conn->listen_error;
		xprtrdma_conn_fault(&conn->base, cause);
	}
	return 0;
}

static void xprtrdma_rdma_on_drained(struct rpcrdma_verbs *verbs)
{
	struct xprtrdma_rdma_conn *conn = container_of(verbs, struct xprtrdma_rdma_conn, verbs);

	xprtrdma_conn_raise(&conn->base, XPRTRDMA_ON_DRAINED);
	complete(&conn->drained);
}

/* Frees by our own lists, so it does not matter which completions came, or how often. */
static void xprtrdma_rdma_free_all(struct xprtrdma_rdma_conn *conn)
{
	WARN_ON_ONCE(conn->verbs.qp);
	xprtrdma_call_free_all(conn);
	xprtrdma_mr_free_all(conn);
	xprtrdma_queue_free_all(conn);
	rpcrdma_verbs_free(&conn->verbs);
}

static void xprtrdma_rdma_on_disposed(struct rpcrdma_disposal *disposal)
{
	xprtrdma_rdma_put(container_of(disposal, struct xprtrdma_rdma_conn, disposal));
}

static void xprtrdma_rdma_release(struct xprtrdma_rdma_conn *conn)
{
	/* Pairs with xprtrdma_rdma_find_route(). */
	bool has_address = smp_load_acquire(&conn->base.has_address);

	rpcrdma_dispose(&conn->disposal, conn->cm_id, has_address, xprtrdma_rdma_on_disposed);
}

static void xprtrdma_rdma_reap(struct work_struct *work)
{
	struct xprtrdma_rdma_conn *conn = container_of(work, struct xprtrdma_rdma_conn, reaper);

	rpcrdma_verbs_disconnect(&conn->verbs, conn->cm_id);
	wait_for_completion_timeout(&conn->drained,
				    msecs_to_jiffies(xprtrdma_tunable(fence_timeout_ms)));
	rpcrdma_verbs_stop(&conn->verbs, conn->cm_id);
	cancel_work_sync(&conn->callback_delivery);
	xprtrdma_rdma_free_all(conn);
	atomic_dec(&conn->base.owner->stuck_attempts);
	xprtrdma_rdma_release(conn);
}

static struct xprtrdma_conn *xprtrdma_rdma_alloc(void)
{
	struct xprtrdma_rdma_conn *conn = kzalloc(sizeof(*conn), GFP_KERNEL);

	if (!conn)
		return NULL;
	kref_init(&conn->ref);
	xprtrdma_iwarp_init(conn);
	xprtrdma_watchdog_init(conn);
	INIT_WORK(&conn->delivery, xprtrdma_reply_deliver_slow);
	INIT_WORK(&conn->callback_delivery, xprtrdma_callbacks_deliver);
	INIT_WORK(&conn->reaper, xprtrdma_rdma_reap);
	init_completion(&conn->drained);
	rpcrdma_verbs_init(&conn->verbs, xprtrdma_waiter_delegate, xprtrdma_rdma_on_drained);
	INIT_LIST_HEAD(&conn->slow_replies);
	INIT_LIST_HEAD(&conn->callbacks);
	INIT_LIST_HEAD(&conn->free_calls);
	INIT_LIST_HEAD(&conn->free_mrs);
	INIT_LIST_HEAD(&conn->free_sends);
	INIT_LIST_HEAD(&conn->posted_sends);
	INIT_LIST_HEAD(&conn->receives);
	return &conn->base;
}

/*
 * The core can miss a neighbour's answer that comes at once, and then looks again only
 * after @timeout_ms. So that must end before the caller's own patience does.
 */
static void xprtrdma_rdma_resolve(struct xprtrdma_conn *base, u32 timeout_ms)
{
	struct xprtrdma_rdma_conn *conn = xprtrdma_rdma_of(base);
	struct rdma_cm_id *id = rdma_create_id(conn->base.owner->net, xprtrdma_rdma_on_cm_event, conn,
					       RDMA_PS_TCP, IB_QPT_RC);
	u32 traffic_class = xprtrdma_tunable(traffic_class);
	struct sockaddr *from = (struct sockaddr *)&conn->base.params.from;
	int error;

	if (IS_ERR(id)) {
		xprtrdma_conn_fault(&conn->base, RPCRDMA_CAUSE(SETUP_FAILED, .error = PTR_ERR(id)));
		return;
	}
	conn->cm_id = id;
	if (traffic_class)
		rdma_set_service_type(id, traffic_class);
	error = rdma_resolve_addr(id, from->sa_family ? from : NULL,
				  (struct sockaddr *)&conn->base.params.to, timeout_ms);
	if (error)
		xprtrdma_conn_fault(&conn->base, error == -ENODEV ? RPCRDMA_CAUSE(NO_DEVICE) :
							     RPCRDMA_CAUSE(NO_ROUTE, .error = error));
}

/* Takes every limit from the device. Returns false if it cannot carry our largest call. */
static bool xprtrdma_rdma_size(struct xprtrdma_rdma_conn *conn, struct ib_qp_cap *capacity)
{
	const struct ib_device_attr *device = &xprtrdma_rdma_device(conn)->attrs;
	u32 depth = rpcrdma_verbs_max_depth(xprtrdma_rdma_device(conn));
	u32 *credits = &conn->base.pending.requested;

	conn->mr_page_size = rpcrdma_verbs_page_size(xprtrdma_rdma_device(conn));
	conn->mr_pages = min_t(u64, (u64)device->max_fast_reg_page_list_len * conn->mr_page_size >>
				    PAGE_SHIFT, XPRTRDMA_MR_PAGES);
	if (!(device->device_cap_flags & IB_DEVICE_MEM_MGT_EXTENSIONS) ||
	    conn->mr_pages * XPRTRDMA_CHUNK_SEGMENTS <= rpcrdma_page_count(XPRTRDMA_MAX_MESSAGE) ||
	    depth < XPRTRDMA_SENDQ_SPARE)
		return false;

	conn->offered = (struct rpcrdma_handshake){
		rpcrdma_buffer_limit(xprtrdma_tunable(inline_send), device->max_send_sge),
		rpcrdma_buffer_limit(xprtrdma_tunable(inline_receive), device->max_recv_sge),
		xprtrdma_tunable(remote_invalidation) && !conn->base.params.forbids_invalidation,
	};
	*credits = min(*credits, depth - XPRTRDMA_RECVQ_SPARE);

	*capacity = (struct ib_qp_cap){
		/* A typical call takes a registration, a Send and an invalidation. */
		.max_send_wr = min(3 * *credits + XPRTRDMA_SENDQ_SPARE, depth),
		.max_recv_wr = *credits + XPRTRDMA_RECVQ_SPARE,
		.max_send_sge = rpcrdma_page_count(conn->offered.send_size),
		.max_recv_sge = rpcrdma_page_count(conn->offered.receive_size),
	};
	return true;
}

/*
 * Set once the route is resolved, it holds for our end alone. The server's end moves the
 * data, and needs all of its retries' time on a congested link.
 */
static int xprtrdma_rdma_set_ack_timeout(struct rdma_cm_id *id)
{
	if (!rdma_protocol_roce(id->device, id->port_num) ||
	    id->route.path_rec->packet_life_time < LONGEST_ROCE_ACK_TIMEOUT)
		return 0;
	return rdma_set_ack_timeout(id, LONGEST_ROCE_ACK_TIMEOUT);
}

static int xprtrdma_rdma_request(struct xprtrdma_rdma_conn *conn)
{
	struct {
		u8 handshake[RPCRDMA_HANDSHAKE_SIZE];
		struct rpcrdma_lineage lineage;
		u8 check[RPCRDMA_HANDSHAKE_MAGIC_SIZE];
	} __packed data = {
		.lineage = rpcrdma_lineage_encode(conn->base.params.lineage_name, conn->base.id, conn->key_id,
						  conn->key_holder),
	};
	struct rdma_conn_param request = {
		.private_data = &data,
		.private_data_len = sizeof(data),
		.responder_resources = min_t(u32, xprtrdma_rdma_device(conn)->attrs.max_qp_rd_atom,
					     U8_MAX),
		.retry_count = RPCRDMA_RETRY_COUNT,
		.rnr_retry_count = RPCRDMA_RETRY_COUNT,
	};

	rpcrdma_handshake_encode(&conn->offered, data.handshake);
	if (conn->base.params.is_check)
		memcpy(data.check, RPCRDMA_CHECK_MAGIC, sizeof(data.check));
	return xprtrdma_rdma_set_ack_timeout(conn->cm_id) ?: rdma_connect(conn->cm_id, &request);
}

static struct rpcrdma_cause xprtrdma_rdma_allocate(struct xprtrdma_rdma_conn *conn)
{
	struct ib_qp_cap capacity;
	int error;

	if (atomic_read(&conn->base.owner->stuck_attempts) >= MAX_STUCK_ATTEMPTS)
		return RPCRDMA_CAUSE(NO_ANSWER);
	if (!xprtrdma_rdma_size(conn, &capacity))
		return RPCRDMA_CAUSE(DEVICE_UNFIT);
	/* Only our server minds if this fails. */
	conn->listen_error = xprtrdma_keys_listen(conn->cm_id);
	error = rpcrdma_verbs_create(&conn->verbs, conn->cm_id, &capacity,
				     xprtrdma_rdma_on_async_event) ?:
		xprtrdma_queue_prealloc(conn) ?: xprtrdma_send_prealloc(conn) ?:
		xprtrdma_mr_prealloc(conn) ?:
		xprtrdma_keys_offer(conn->cm_id, &conn->key_id, &conn->key_holder);
	conn->sendq.depth = capacity.max_send_wr;
	return error ? RPCRDMA_CAUSE(SETUP_FAILED, .error = error) : RPCRDMA_CAUSE(NONE);
}

static bool xprtrdma_rdma_build(struct xprtrdma_conn *base)
{
	struct xprtrdma_rdma_conn *conn = xprtrdma_rdma_of(base);
	struct rpcrdma_cause cause = xprtrdma_rdma_allocate(conn);

	spin_lock(&conn->base.lock);
	rpcrdma_identity_add_path(&conn->base.identity, conn->cm_id, conn->verbs.qp);
	spin_unlock(&conn->base.lock);
	xprtrdma_conn_fault(&conn->base, cause);
	return !cause.reason;
}

/* Soft-iWARP connects inside rdma_connect(), and returns what others report as an event. */
static struct rpcrdma_cause xprtrdma_rdma_request_cause(int error)
{
	switch (error) {
	case 0:
		return RPCRDMA_CAUSE(NONE);
	case -ECONNREFUSED:
		return RPCRDMA_CAUSE(NO_LISTENER);
	case -ETIMEDOUT:
		return RPCRDMA_CAUSE(NO_ANSWER);
	default:
		return RPCRDMA_CAUSE(CONNECT_ERROR, .error = error);
	}
}

static void xprtrdma_rdma_connect(struct xprtrdma_conn *base)
{
	struct xprtrdma_rdma_conn *conn = xprtrdma_rdma_of(base);

	xprtrdma_conn_fault(&conn->base, xprtrdma_rdma_request_cause(xprtrdma_rdma_request(conn)));
	xprtrdma_iwarp_probe(conn);
}

static void xprtrdma_rdma_probe(struct xprtrdma_conn *base)
{
	struct xprtrdma_rdma_conn *conn = xprtrdma_rdma_of(base);

	spin_lock(&base->lock);
	xprtrdma_queue_post_probe(conn);
	spin_unlock(&base->lock);
	xprtrdma_iwarp_probe(conn);
}

static void xprtrdma_rdma_shut(struct xprtrdma_conn *base)
{
	struct xprtrdma_rdma_conn *conn = xprtrdma_rdma_of(base);

	xprtrdma_iwarp_stop(conn);
	xprtrdma_watchdog_stop(conn);
	if (conn->base.established)
		rpcrdma_verbs_disconnect(&conn->verbs, conn->cm_id);
	else
		xprtrdma_conn_raise(&conn->base, XPRTRDMA_ON_DRAINED);
}

static void xprtrdma_rdma_fence(struct xprtrdma_conn *base)
{
	struct xprtrdma_rdma_conn *conn = xprtrdma_rdma_of(base);

	if (!conn->base.established)
		return;
	WARN_ON_ONCE(!conn->base.shut);
	rpcrdma_verbs_stop(&conn->verbs, conn->cm_id);
	cancel_work_sync(&conn->delivery);
	cancel_work_sync(&conn->callback_delivery);
	xprtrdma_call_unmap_all(conn);
}

static void xprtrdma_rdma_destroy(struct xprtrdma_conn *base)
{
	struct xprtrdma_rdma_conn *conn = xprtrdma_rdma_of(base);

	if (conn->base.established) {
		xprtrdma_rdma_free_all(conn);
		xprtrdma_rdma_release(conn);
	} else {
		atomic_inc(&conn->base.owner->stuck_attempts);
		queue_work(xprtrdma_reaper_queue, &conn->reaper);
	}
}

const struct xprtrdma_protocol xprtrdma_rdma_protocol = {
	.alloc			= xprtrdma_rdma_alloc,
	.resolve		= xprtrdma_rdma_resolve,
	.build			= xprtrdma_rdma_build,
	.connect		= xprtrdma_rdma_connect,
	.probe			= xprtrdma_rdma_probe,
	.trim			= xprtrdma_credits_return_unused,
	.shut			= xprtrdma_rdma_shut,
	.fence			= xprtrdma_rdma_fence,
	.destroy		= xprtrdma_rdma_destroy,
	.send_own_call		= xprtrdma_send_own_call,
	.prepare		= xprtrdma_send_prepare,
	.post			= xprtrdma_send_post,
	.answer_callback	= xprtrdma_send_callback_reply,
	.begin_wait		= xprtrdma_waiter_begin,
	.wait			= xprtrdma_waiter_wait,
};
