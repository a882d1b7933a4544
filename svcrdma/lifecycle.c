// SPDX-License-Identifier: GPL-2.0
/*
 * A connection's life: accepted, watched and fenced, all by its own worker, so
 * that none of it waits for an nfsd thread and no nfsd thread waits for it.
 */
#include <linux/sunrpc/addr.h>
#include <rpcrdma/credits.h>
#include <rpcrdma/features.h>

#include "accept.h"
#include "delegate.h"
#include "drain.h"
#include "lifecycle.h"
#include "lineage.h"
#include "linger.h"
#include "mtu.h"
#include "proof.h"
#include "pull.h"
#include "queue.h"
#include "receive.h"
#include "replay.h"
#include "reply.h"
#include "report.h"
#include "trace.h"
#include "transfer.h"
#include "tunables.h"
#include "watchdog.h"

/*
 * A Send for each credit, and these for transfers. Drivers round up to a power of two. With what
 * rdma_rw adds, the default takes 64 KiB of Soft-RoCE and 128 of mlx5, and the deepest 256 of both.
 */
#define SEND_QUEUE_SPARE	(2 * SVCRDMA_TRANSFER_REQUESTS - 1)
#define SEND_QUEUE_LEAST	(64 + SEND_QUEUE_SPARE)
#define SEND_QUEUE_MOST		479U
#define MAX_SEND_SGE		16U
/* How often to look whether probing has been switched on again. */
#define UNPROBED_INTERVAL_MS	10000
/* Two of nfsd's usual leases. */
#define SESSION_SILENCE_MS	180000

static atomic_t svcrdma_last_conn_id;

static void svcrdma_lifecycle_free(struct kref *ref)
{
	struct svcrdma_conn *conn = container_of(ref, struct svcrdma_conn, ref);

	WARN_ON_ONCE(conn->state != SVCRDMA_GONE);
	if (conn->lineage)
		svcrdma_lineage_put(conn->lineage);
	svcrdma_client_put(conn->client);
	kfree(conn);
}

static void svcrdma_lifecycle_on_async_event(struct ib_event *event, void *context)
{
	struct svcrdma_conn *conn = svcrdma_conn_of_poller(context);

	/* Data overtook the end of the handshake, which may have been lost. */
	if (event->event == IB_EVENT_COMM_EST)
		rdma_notify(conn->cm_id, event->event);
	svcrdma_conn_fault(conn, rpcrdma_async_cause(event));
}

/* On device removal the RDMA core waits for the id, which is the last thing that we free. */
static int svcrdma_lifecycle_on_cm_event(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	struct svcrdma_conn *conn = id->context;

	if (event->event == RDMA_CM_EVENT_ESTABLISHED)
		WRITE_ONCE(conn->established_at, jiffies ?: 1);
	svcrdma_conn_fault(conn, rpcrdma_cm_cause(event));
	return 0;
}

static void svcrdma_lifecycle_on_drained(struct rpcrdma_verbs *verbs)
{
	complete(&container_of(verbs, struct svcrdma_conn, verbs)->drained);
}

static void svcrdma_lifecycle_set_state(struct svcrdma_conn *conn, enum svcrdma_state state)
{
	trace_svcrdma_state(conn, state);
	WRITE_ONCE(conn->state, state);
	WRITE_ONCE(conn->state_since, jiffies);
}

/*
 * Other clients free a call's credit when its process is killed, and so overrun
 * their grant. Their adapter then waits for a Receive, which it cannot on iWARP.
 */
static u32 svcrdma_lifecycle_count_receives(const struct svcrdma_conn *conn, u32 depth)
{
	bool needs_spares = !rpcrdma_lineage_is_given(&conn->claimed) &&
			    rdma_protocol_iwarp(svcrdma_conn_device(conn), conn->cm_id->port_num);

	return min(conn->credits * (needs_spares ? 2 : 1) + SVCRDMA_CALLBACK_CREDITS, depth);
}

/*
 * Takes every limit from the device and the client. A client that sends little
 * gets small Receives. Returns false if the device's queues are too small.
 */
static bool svcrdma_lifecycle_size(struct svcrdma_conn *conn, struct rpcrdma_handshake *offer,
				   struct ib_qp_cap *capacity)
{
	const struct ib_device_attr *device = &svcrdma_conn_device(conn)->attrs;
	u32 depth = rpcrdma_verbs_max_depth(svcrdma_conn_device(conn));
	u32 send_sge = min_t(u32, device->max_send_sge, MAX_SEND_SGE);
	u32 size = svcrdma_tunable(inline_size);

	if (depth < 4 * RPCRDMA_SIGNAL_INTERVAL)
		return false;
	*offer = (struct rpcrdma_handshake){
		rpcrdma_buffer_limit(size, send_sge),
		rpcrdma_buffer_limit(size, device->max_recv_sge),
		device->device_cap_flags & IB_DEVICE_MEM_MGT_EXTENSIONS,
	};
	conn->agreed = rpcrdma_handshake_agree(*offer, conn->agreed);
	offer->receive_size = conn->agreed.receive_size;
	conn->credits = min(svcrdma_tunable(credits), depth - SVCRDMA_CALLBACK_CREDITS);
	conn->read_depth = min3(conn->read_depth, svcrdma_tunable(read_depth),
				(u32)device->max_qp_init_rd_atom);
	conn->grant = svcrdma_conn_grants_on_demand(conn) ? min(conn->credits, RPCRDMA_LEAST_CREDITS) :
							    conn->credits;
	conn->sendq.depth = min(clamp(conn->credits + SEND_QUEUE_SPARE, SEND_QUEUE_LEAST, SEND_QUEUE_MOST),
				depth);

	*capacity = (struct ib_qp_cap){
		.max_send_wr = conn->sendq.depth,
		.max_recv_wr = svcrdma_lifecycle_count_receives(conn, depth),
		.max_send_sge = send_sge,
		.max_recv_sge = rpcrdma_page_count(conn->agreed.receive_size),
		.max_rdma_ctxs = SVCRDMA_MAX_TRANSFERS,
	};
	return true;
}

static int svcrdma_lifecycle_prealloc(struct svcrdma_conn *conn, u32 receives)
{
	int error;

	mutex_lock(&conn->mutex);
	error = svcrdma_queue_prealloc(conn) ?: svcrdma_reply_prealloc(conn) ?:
		svcrdma_receive_prealloc(conn, receives - (conn->credits - conn->grant));
	mutex_unlock(&conn->mutex);
	return error;
}

static int svcrdma_lifecycle_send_accept(struct svcrdma_conn *conn,
					 const struct rpcrdma_handshake *offer, u8 traffic_class)
{
	struct {
		u8 handshake[RPCRDMA_HANDSHAKE_SIZE];
		struct rpcrdma_features features;
	} data = {
		.features = rpcrdma_features_encode(RPCRDMA_HOLDS_DUPLICATES | RPCRDMA_KEEPS_REPLIES |
						    RPCRDMA_WANTS_PROOF | RPCRDMA_GRANTS_ON_DEMAND |
						    RPCRDMA_ANSWERS_INQUIRIES, conn->proof.challenge),
	};
	struct rdma_conn_param answer = {
		.private_data = &data,
		.private_data_len = sizeof(data),
		.initiator_depth = conn->read_depth,
		/* This governs the client, whose own timeouts bound its wait. */
		.rnr_retry_count = RPCRDMA_RETRY_FOR_EVER,
		.qp_num = conn->verbs.qp->qp_num,
	};
	static const enum ib_qp_state states[] = { IB_QPS_INIT, IB_QPS_RTR, IB_QPS_RTS };
	int error = 0, i;

	rpcrdma_handshake_encode(offer, data.handshake);
	rdma_lock_handler(conn->cm_id);
	for (i = 0; conn->verbs.by_hand && !error && i < ARRAY_SIZE(states); i++)
		error = rpcrdma_verbs_advance(&conn->verbs, conn->cm_id, states[i], traffic_class,
					      conn->read_depth);
	error = error ?: rdma_accept(conn->cm_id, &answer);
	rdma_unlock_handler(conn->cm_id);
	return error;
}

static struct rpcrdma_cause svcrdma_lifecycle_accept(struct svcrdma_conn *conn)
{
	u8 traffic_class = svcrdma_tunable(traffic_class);
	struct rpcrdma_handshake offer;
	struct ib_qp_cap capacity;
	int error;

	conn->watchdog.is_slow = READ_ONCE(conn->client->is_slow);
	if (!conn->read_depth)
		return RPCRDMA_CAUSE(PEER_UNFIT);
	if (!svcrdma_lifecycle_size(conn, &offer, &capacity))
		return RPCRDMA_CAUSE(DEVICE_UNFIT);
	conn->verbs.by_hand = traffic_class &&
			      rdma_protocol_roce(conn->cm_id->device, conn->cm_id->port_num);
	error = rpcrdma_verbs_create(&conn->verbs, conn->cm_id, &capacity,
				     svcrdma_lifecycle_on_async_event) ?:
		svcrdma_lifecycle_prealloc(conn, capacity.max_recv_wr);
	rpcrdma_identity_add_path(&conn->identity, conn->cm_id, conn->verbs.qp);
	if (error)
		return RPCRDMA_CAUSE(SETUP_FAILED, .error = error);
	/* rdma_rw registers with our page size, and irdma would then fill the wrong memory. */
	if (conn->registers_reads && rpcrdma_verbs_page_size(svcrdma_conn_device(conn)) != PAGE_SIZE)
		return RPCRDMA_CAUSE(DEVICE_UNFIT);

	rpcrdma_status_list_add(&svcrdma_conns, &conn->node);
	svcrdma_mtu_check(conn);
	svcrdma_drain_check(conn);
	error = svcrdma_lifecycle_send_accept(conn, &offer, traffic_class);
	if (error) {
		rpcrdma_status_list_remove(&svcrdma_conns, &conn->node);
		return RPCRDMA_CAUSE(CONNECT_ERROR, .error = error);
	}
	rpcrdma_stats_register(&conn->stats, "conn", conn->id);
	svcrdma_report_open(conn);
	svcrdma_lifecycle_set_state(conn, SVCRDMA_ACCEPTING);
	svcrdma_accept_set_up(conn);
	return RPCRDMA_CAUSE(NONE);
}

/*
 * A probe ends the connection if the path is only cut for a while. Another client would
 * not notice until it renews its lease, and would miss the recalls until then.
 */
static bool svcrdma_lifecycle_awaits_renewal(const struct svcrdma_conn *conn)
{
	return !conn->lineage && READ_ONCE(conn->xprt.xpt_bc_xprt) &&
	       time_before(jiffies, conn->replied_at + msecs_to_jiffies(SESSION_SILENCE_MS));
}

/* Gives back what a burst has taken. */
static void svcrdma_lifecycle_trim(struct svcrdma_conn *conn)
{
	if (!conn->most_busy_transfers)
		svcrdma_call_trim(conn);
	svcrdma_transfer_trim(conn);
	svcrdma_reply_trim(conn);
}

/* After one silent interval the client is probed, and after a second it is dead. */
static struct rpcrdma_cause svcrdma_lifecycle_watch(struct svcrdma_conn *conn)
{
	struct rpcrdma_cause cause = {};

	mutex_lock(&conn->mutex);
	if (!conn->has_received)
		cause = RPCRDMA_CAUSE(NO_ANSWER);
	else if (conn->state == SVCRDMA_ACCEPTING)
		svcrdma_lifecycle_set_state(conn, SVCRDMA_OPEN);
	else if (!conn->has_progress && conn->probed)
		cause = RPCRDMA_CAUSE(PEER_SILENT);
	conn->probed = !conn->has_progress && !cause.reason && svcrdma_conn_may_probe(conn) &&
		       !svcrdma_lifecycle_awaits_renewal(conn);
	if (conn->probed)
		svcrdma_queue_probe(conn);
	if (!cause.reason)
		svcrdma_reply_send_drain_notice(conn);
	conn->has_progress = false;
	svcrdma_receive_raise_grant(conn);
	svcrdma_lifecycle_trim(conn);
	mutex_unlock(&conn->mutex);
	return cause;
}

/* Returns the number of calls that were outstanding. */
static u32 svcrdma_lifecycle_shut(struct svcrdma_conn *conn)
{
	bool lingers;
	u32 calls;

	spin_lock(&conn->lock);
	WRITE_ONCE(conn->closed, true);
	INIT_LIST_HEAD(&conn->ready);
	spin_unlock(&conn->lock);
	lingers = svcrdma_linger_begin(conn);
	if (!lingers)
		svcrdma_conn_close_xprt(conn);

	mutex_lock(&conn->mutex);
	conn->shut = true;
	conn->lingers = lingers;
	calls = conn->active_calls + svcrdma_reply_count_unfinished(conn);
	mutex_unlock(&conn->mutex);

	svcrdma_replay_forget(conn);
	svcrdma_proof_leave(conn);
	svcrdma_accept_leave(conn);
	svcrdma_lineage_leave(conn);
	svcrdma_budget_withdraw(&conn->claim);
	svcrdma_watchdog_stop(conn);
	return calls;
}

/*
 * Both waits are only for the true cause. A client's disconnect can overtake its
 * adapter's refusal of our request, and a failure can be queued ahead of the flush.
 */
static void svcrdma_lifecycle_drain(struct svcrdma_conn *conn)
{
	unsigned long timeout = msecs_to_jiffies(svcrdma_tunable(fence_timeout_ms));

	if (svcrdma_conn_cause(conn).reason == RPCRDMA_CAUSE_DISCONNECTED &&
	    !rpcrdma_sendq_is_complete(&conn->sendq, conn->sendq.signalled))
		wait_for_completion_timeout(&conn->cause_replaced, timeout);
	rpcrdma_verbs_disconnect(&conn->verbs, conn->cm_id);
	wait_for_completion_timeout(&conn->drained, timeout);
}

/* Before the client hears of the end, and again when the cause is final. */
static void svcrdma_lifecycle_remember(struct svcrdma_conn *conn, const struct rpcrdma_cause *cause)
{
	if (rpcrdma_cause_is_refused_probe(cause))
		WRITE_ONCE(conn->client->refuses_probes, true);
	else if (cause->reason == RPCRDMA_CAUSE_SEND_QUEUE_STALLED ||
		 (cause->reason == RPCRDMA_CAUSE_PEER_SILENT && READ_ONCE(conn->watchdog.is_slow)))
		WRITE_ONCE(conn->client->is_slow, true);
	else
		return;
	svcrdma_client_remember(conn->client);
}

static void svcrdma_lifecycle_reject(struct svcrdma_conn *conn, const struct rpcrdma_cause *cause)
{
	struct rpcrdma_features why = rpcrdma_features_encode(RPCRDMA_WANTS_PROOF, 0);

	rdma_reject(conn->cm_id, &why, cause->reason == RPCRDMA_CAUSE_NOT_PROVEN ? sizeof(why) : 0,
		    IB_CM_REJ_CONSUMER_DEFINED);
}

/* Frees by our own lists, whichever completions came, and however often. */
static void svcrdma_lifecycle_fence(struct svcrdma_conn *conn)
{
	enum svcrdma_state state = conn->state;
	struct rpcrdma_cause cause;
	u32 calls;

	svcrdma_lifecycle_set_state(conn, SVCRDMA_CLOSING);
	cause = svcrdma_conn_cause(conn);
	svcrdma_lifecycle_remember(conn, &cause);
	calls = svcrdma_lifecycle_shut(conn);
	if (state == SVCRDMA_NEW) {
		svcrdma_lifecycle_reject(conn, &cause);
	} else {
		svcrdma_lifecycle_drain(conn);
		rpcrdma_stats_unregister(&conn->stats);
		rpcrdma_status_list_remove(&svcrdma_conns, &conn->node);
	}
	cause = svcrdma_conn_cause(conn);
	svcrdma_lifecycle_remember(conn, &cause);
	svcrdma_report_end(conn, state, &cause, calls);

	svcrdma_transfer_return_regions(conn);
	rpcrdma_verbs_stop(&conn->verbs, conn->cm_id);
	svcrdma_transfer_free_all(conn);
	svcrdma_reply_free_all(conn);
	svcrdma_call_free_all(conn);
	rpcrdma_verbs_free(&conn->verbs);
}

static void svcrdma_lifecycle_on_disposed(struct rpcrdma_disposal *disposal)
{
	struct svcrdma_conn *conn = container_of(disposal, struct svcrdma_conn, disposal);

	svcrdma_lifecycle_set_state(conn, SVCRDMA_GONE);
	svcrdma_conn_put(conn);
}

static void svcrdma_lifecycle_work(struct work_struct *work)
{
	struct svcrdma_conn *conn = container_of(work, struct svcrdma_conn, work.work);
	u32 timeout;

	if (!svcrdma_conn_cause(conn).reason)
		svcrdma_conn_fault(conn, conn->state == SVCRDMA_NEW ?
				   svcrdma_lifecycle_accept(conn) : svcrdma_lifecycle_watch(conn));
	if (svcrdma_conn_cause(conn).reason) {
		svcrdma_lifecycle_fence(conn);
		cancel_delayed_work(&conn->work);
		rpcrdma_dispose(&conn->disposal, conn->cm_id, true, svcrdma_lifecycle_on_disposed);
		return;
	}
	timeout = conn->state == SVCRDMA_ACCEPTING ? svcrdma_tunable(accept_timeout_ms) :
		  svcrdma_tunable(probe_interval_ms) ?: UNPROBED_INTERVAL_MS;
	/* This does nothing if a kick has queued the work again meanwhile. */
	queue_delayed_work(svcrdma_workqueue, &conn->work, msecs_to_jiffies(timeout));
}

/* From the listener's CM handler. Takes over @id. The only reference is the worker's. */
struct svcrdma_conn *svcrdma_lifecycle_create(struct rdma_cm_id *id,
					      const struct rdma_conn_param *request,
					      const struct svc_xprt *listener)
{
	struct svcrdma_conn *conn = kzalloc(sizeof(*conn), GFP_KERNEL);

	if (!conn)
		return NULL;
	conn->peer = id->route.addr.dst_addr;
	conn->local = id->route.addr.src_addr;
	conn->client = svcrdma_client_get(listener->xpt_net, &conn->peer);
	if (!conn->client) {
		kfree(conn);
		return NULL;
	}
	conn->id = atomic_inc_return(&svcrdma_last_conn_id);
	conn->identity = rpcrdma_identity_of(RPCRDMA_NO_XPRT, conn->id, &conn->peer);
	rpcrdma_identity_add_path(&conn->identity, id, NULL);
	conn->cm_id = id;
	conn->max_call = listener->xpt_server->sv_max_mesg;
	/* What the client asks for, until svcrdma_lifecycle_size() applies our own limits. */
	conn->agreed = rpcrdma_handshake_decode(request->private_data, request->private_data_len);
	conn->claimed = rpcrdma_lineage_decode(request->private_data, request->private_data_len);
	conn->read_depth = request->initiator_depth;
	conn->callback_grant = rpcrdma_lineage_is_given(&conn->claimed) ? SVCRDMA_CALLBACK_CREDITS : 1;
	conn->is_tool = rpcrdma_is_tool(request->private_data, request->private_data_len);
	conn->created_at = jiffies;
	conn->state_since = jiffies;

	kref_init(&conn->ref);
	conn->release = svcrdma_lifecycle_free;
	INIT_DELAYED_WORK(&conn->work, svcrdma_lifecycle_work);
	svcrdma_pull_init(conn);
	svcrdma_watchdog_init(conn, svcrdma_queue_probe);
	init_completion(&conn->cause_replaced);
	init_completion(&conn->drained);
	rpcrdma_verbs_init(&conn->verbs, svcrdma_delegate_to_nfsd, svcrdma_lifecycle_on_drained);
	spin_lock_init(&conn->cause_lock);
	mutex_init(&conn->mutex);
	spin_lock_init(&conn->lock);
	INIT_LIST_HEAD(&conn->linger_node);
	INIT_LIST_HEAD(&conn->calls);
	INIT_LIST_HEAD(&conn->arrived);
	INIT_LIST_HEAD(&conn->backlog);
	INIT_LIST_HEAD(&conn->posted);
	INIT_LIST_HEAD(&conn->replies);
	INIT_LIST_HEAD(&conn->free_replies);
	INIT_LIST_HEAD(&conn->free_transfers);
	INIT_LIST_HEAD(&conn->ready);

	id->context = conn;
	id->event_handler = svcrdma_lifecycle_on_cm_event;
	return conn;
}

/*
 * The port is left out of the client's address. It differs on each connection,
 * and would keep a resent call from matching in the duplicate reply cache.
 */
static void svcrdma_lifecycle_init_xprt(struct svcrdma_conn *conn)
{
	struct sockaddr *peer = (struct sockaddr *)&conn->peer;
	struct sockaddr *local = (struct sockaddr *)&conn->local;
	struct svc_xprt *xprt = &conn->xprt;

	svc_xprt_set_local(xprt, local, svc_addr_len(local));
	svc_xprt_set_remote(xprt, peer, svc_addr_len(peer));
	rpc_set_port((struct sockaddr *)&xprt->xpt_remote, 0);
	set_bit(XPT_CONG_CTRL, &xprt->xpt_flags);
	set_bit(XPT_CACHE_AUTH, &xprt->xpt_flags);
	if (rpc_cmp_addr(peer, local))
		set_bit(XPT_LOCAL, &xprt->xpt_flags);
}

/* Hands the caller's reference to nfsd. Returns false if the connection has closed already. */
bool svcrdma_lifecycle_attach(struct svcrdma_conn *conn, struct svc_xprt *listener)
{
	if (READ_ONCE(conn->closed))
		return false;
	svc_xprt_init(listener->xpt_net, listener->xpt_class, &conn->xprt, listener->xpt_server);
	svcrdma_lifecycle_init_xprt(conn);

	spin_lock(&conn->lock);
	WRITE_ONCE(conn->attached, true);
	if (conn->closed)
		set_bit(XPT_CLOSE, &conn->xprt.xpt_flags);
	if (!list_empty(&conn->ready))
		set_bit(XPT_DATA, &conn->xprt.xpt_flags);
	spin_unlock(&conn->lock);
	svcrdma_delegate_start(conn);
	return true;
}

/* Afterwards the RPC service may be gone, so it must hear nothing more. */
void svcrdma_lifecycle_detach(struct svcrdma_conn *conn)
{
	svcrdma_delegate_stop(conn);
	spin_lock(&conn->lock);
	WRITE_ONCE(conn->attached, false);
	spin_unlock(&conn->lock);
	svcrdma_linger_leave(conn);
	svcrdma_conn_fault(conn, RPCRDMA_CAUSE(SERVICE_CLOSED));
}
