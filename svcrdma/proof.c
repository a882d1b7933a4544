// SPDX-License-Identifier: GPL-2.0
/*
 * The server's part of rpcrdma/proof.h. A key follows from a secret and both addresses,
 * so none is stored. Requests that lack the same key share one delivery.
 *
 * svcrdma_deliveries_lock guards the table and each delivery's list of connections.
 */
#include <linux/hashtable.h>
#include <linux/once.h>
#include <linux/random.h>
#include <net/ipv6.h>
#include <rpcrdma/disposal.h>
#include <rpcrdma/internals.h>
#include <rpcrdma/ping.h>

#include "accept.h"
#include "proof.h"

/* A node that has given up an address cannot speak for it any longer than this. */
#define KEY_LIFETIME_S		(24 * 60 * 60)
/* This paces the path queries and neighbour lookups when a whole cluster asks at once. */
#define MAX_DELIVERIES		256
#define ADDRESS_TIMEOUT_MS	10000
/* The core looks for a neighbour once more when its time is up, which must be before ours is. */
#define ADDRESS_LOOKUP_MS	(ADDRESS_TIMEOUT_MS - 1000)
/* The CM resends several times within this. */
#define RECEIPT_TIMEOUT_MS	20000
/* With no ping to tell it that we live, a client waits only 12 s. A firewall can take minutes. */
#define IWARP_TIMEOUT_MS	5000
/* So that one filtered node cannot take every worker. Addresses can share a counter. */
#define DELIVERIES_PER_ADDRESS	16
#define ADDRESS_COUNTERS	8192

struct svcrdma_delivery {
	struct hlist_node node;
	struct list_head conns;
	u64 holder;
	siphash_key_t key;
	struct net *net;
	struct sockaddr_storage from, to;
	u8 *address_count;

	struct work_struct work;
	struct delayed_work timeout;	/* then its connections stop waiting, and it goes on */
	struct completion step_done;
	int error;
	struct rdma_cm_id *cm_id;
	bool has_address;
	struct rpcrdma_disposal disposal;
	struct rpcrdma_verbs verbs;	/* only iWARP needs a queue pair to ask */
};

static DEFINE_SPINLOCK(svcrdma_deliveries_lock);
static DEFINE_HASHTABLE(svcrdma_deliveries, 10);
static u8 svcrdma_deliveries_by_address[ADDRESS_COUNTERS];
static struct workqueue_struct *svcrdma_proof_queue;
static siphash_key_t svcrdma_proof_secret;

int svcrdma_proof_create_workqueue(void)
{
	svcrdma_proof_queue = alloc_workqueue("svcrdma_proof", WQ_UNBOUND, MAX_DELIVERIES);
	return svcrdma_proof_queue ? 0 : -ENOMEM;
}

static void svcrdma_delivery_fail(struct svcrdma_delivery *delivery, int error)
{
	cmpxchg(&delivery->error, 0, error);
	complete(&delivery->step_done);
}

/* Only deliveries that have outlasted their connections are left. */
void svcrdma_proof_destroy_workqueue(void)
{
	struct svcrdma_delivery *delivery;
	u32 bucket;

	spin_lock(&svcrdma_deliveries_lock);
	hash_for_each(svcrdma_deliveries, bucket, delivery, node)
		svcrdma_delivery_fail(delivery, -ECANCELED);
	spin_unlock(&svcrdma_deliveries_lock);
	destroy_workqueue(svcrdma_proof_queue);
}

static int svcrdma_delivery_error(const struct rdma_cm_event *event)
{
	switch (rpcrdma_cm_cause(event).reason) {
	case RPCRDMA_CAUSE_NO_LISTENER:
		return -ECONNREFUSED;
	case RPCRDMA_CAUSE_REJECTED:
		return -EKEYREJECTED;
	case RPCRDMA_CAUSE_NO_ANSWER:
		return -ETIMEDOUT;
	case RPCRDMA_CAUSE_NO_DEVICE:
	case RPCRDMA_CAUSE_NO_ROUTE:
		return -EHOSTUNREACH;
	default:
		return -ECONNABORTED;
	}
}

/* Soft-iWARP leaves a receipt unread if the FIN arrives with it. The greeting decides anyway. */
static bool svcrdma_delivery_is_taken(const struct rdma_cm_id *id, const struct rdma_cm_event *event)
{
	const struct rdma_conn_param *answer = &event->param.conn;

	return event->event == RDMA_CM_EVENT_REJECTED &&
	       (rpcrdma_is_receipt(answer->private_data, answer->private_data_len) ||
		(rpcrdma_device_is_siw(id->device) && event->status == -ECONNRESET));
}

static int svcrdma_delivery_on_cm_event(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	struct svcrdma_delivery *delivery = id->context;

	if (event->event == RDMA_CM_EVENT_ADDR_RESOLVED ||
	    event->event == RDMA_CM_EVENT_ROUTE_RESOLVED || svcrdma_delivery_is_taken(id, event))
		complete(&delivery->step_done);
	else
		svcrdma_delivery_fail(delivery, svcrdma_delivery_error(event));
	return 0;
}

static void svcrdma_delivery_on_async_event(struct ib_event *event, void *context)
{
}

static void svcrdma_delivery_on_drained(struct rpcrdma_verbs *verbs)
{
}

static int svcrdma_delivery_wait(struct svcrdma_delivery *delivery, u32 timeout_ms)
{
	if (!wait_for_completion_timeout(&delivery->step_done, msecs_to_jiffies(timeout_ms)))
		return -ETIMEDOUT;
	return READ_ONCE(delivery->error);
}

static int svcrdma_delivery_connect(struct svcrdma_delivery *delivery)
{
	struct rpcrdma_delivery data = rpcrdma_delivery_encode(delivery->holder, &delivery->key);
	struct rdma_conn_param request = {
		.private_data = &data,
		.private_data_len = sizeof(data),
		.qp_num = RPCRDMA_PING_QP,
	};
	struct ib_qp_cap capacity = { 1, 1, 1, 1 };
	struct rdma_cm_id *id = delivery->cm_id;
	int error = 0;

	if (!rpcrdma_ping_is_possible(id))
		error = rpcrdma_verbs_create(&delivery->verbs, id, &capacity,
					     svcrdma_delivery_on_async_event);
	return error ?: rdma_connect(id, &request) ?:
	       svcrdma_delivery_wait(delivery, RECEIPT_TIMEOUT_MS);
}

/* The request's own path would not do: its sender has written that too. */
static int svcrdma_delivery_make(struct svcrdma_delivery *delivery)
{
	struct rdma_cm_id *id = rdma_create_id(delivery->net, svcrdma_delivery_on_cm_event, delivery,
					       RDMA_PS_TCP, IB_QPT_RC);
	int error;

	if (IS_ERR(id))
		return PTR_ERR(id);
	delivery->cm_id = id;
	error = rdma_resolve_addr(id, (struct sockaddr *)&delivery->from,
				  (struct sockaddr *)&delivery->to, ADDRESS_LOOKUP_MS) ?:
		svcrdma_delivery_wait(delivery, ADDRESS_TIMEOUT_MS);
	if (error)
		return error;
	delivery->has_address = true;
	return rdma_resolve_route(id, RPCRDMA_RESOLVE_TIMEOUT_MS) ?:
	       svcrdma_delivery_wait(delivery, RPCRDMA_RESOLVE_TIMEOUT_MS) ?:
	       svcrdma_delivery_connect(delivery);
}

static void svcrdma_proof_resume(struct svcrdma_conn *conn, int error)
{
	if (error && !svcrdma_tunable(trust_clients))
		svcrdma_conn_fault(conn, RPCRDMA_CAUSE(NOT_PROVEN, .error = error));
	else
		svcrdma_accept_admit(conn);
}

static void svcrdma_delivery_resume_all(struct svcrdma_delivery *delivery, int error)
{
	struct svcrdma_conn *conn, *next;

	lockdep_assert_held(&svcrdma_deliveries_lock);
	list_for_each_entry_safe(conn, next, &delivery->conns, proof.node) {
		list_del(&conn->proof.node);
		conn->proof.delivery = NULL;
		svcrdma_proof_resume(conn, error);
	}
}

static void svcrdma_delivery_on_timeout(struct work_struct *work)
{
	spin_lock(&svcrdma_deliveries_lock);
	svcrdma_delivery_resume_all(container_of(work, struct svcrdma_delivery, timeout.work),
				    -ETIMEDOUT);
	spin_unlock(&svcrdma_deliveries_lock);
}

static void svcrdma_delivery_on_disposed(struct rpcrdma_disposal *disposal)
{
	struct svcrdma_delivery *delivery = container_of(disposal, struct svcrdma_delivery, disposal);

	/* Only now: on iWARP, destroying the id waits until TCP has given up. */
	spin_lock(&svcrdma_deliveries_lock);
	--*delivery->address_count;
	spin_unlock(&svcrdma_deliveries_lock);
	put_net(delivery->net);
	kfree_sensitive(delivery);
}

static void svcrdma_delivery_work(struct work_struct *work)
{
	struct svcrdma_delivery *delivery = container_of(work, struct svcrdma_delivery, work);
	int error = READ_ONCE(delivery->error) ?: svcrdma_delivery_make(delivery);

	spin_lock(&svcrdma_deliveries_lock);
	hash_del(&delivery->node);
	svcrdma_delivery_resume_all(delivery, error);
	spin_unlock(&svcrdma_deliveries_lock);

	cancel_delayed_work_sync(&delivery->timeout);
	if (delivery->cm_id) {
		rpcrdma_verbs_stop(&delivery->verbs, delivery->cm_id);
		rpcrdma_verbs_free(&delivery->verbs);
	}
	rpcrdma_dispose(&delivery->disposal, delivery->cm_id, delivery->has_address,
			svcrdma_delivery_on_disposed);
}

/* A request gives no scope, which a link-local address needs. */
static struct sockaddr_storage svcrdma_proof_address(const struct svcrdma_conn *conn,
						     struct sockaddr_storage address, u16 port)
{
	if (address.ss_family == AF_INET6)
		((struct sockaddr_in6 *)&address)->sin6_scope_id =
			conn->cm_id->route.addr.dev_addr.bound_dev_if;
	rpc_set_port((struct sockaddr *)&address, port);
	return address;
}

static void svcrdma_delivery_start(struct svcrdma_delivery *delivery,
				   const struct svcrdma_conn *conn)
{
	INIT_LIST_HEAD(&delivery->conns);
	delivery->holder = be64_to_cpu(conn->claimed.key_holder);
	delivery->key = conn->proof.key;
	delivery->net = get_net(conn->cm_id->route.addr.dev_addr.net);
	delivery->from = svcrdma_proof_address(conn, conn->local, 0);
	delivery->to = svcrdma_proof_address(conn, conn->peer, RPCRDMA_KEY_PORT);
	INIT_WORK(&delivery->work, svcrdma_delivery_work);
	INIT_DELAYED_WORK(&delivery->timeout, svcrdma_delivery_on_timeout);
	init_completion(&delivery->step_done);
	rpcrdma_verbs_init(&delivery->verbs, NULL, svcrdma_delivery_on_drained);
	queue_work(svcrdma_proof_queue, &delivery->work);
}

static struct svcrdma_delivery *svcrdma_delivery_find(const struct svcrdma_conn *conn, u32 hash)
{
	struct svcrdma_delivery *delivery;

	lockdep_assert_held(&svcrdma_deliveries_lock);
	hash_for_each_possible(svcrdma_deliveries, delivery, node, hash)
		if (delivery->holder == be64_to_cpu(conn->claimed.key_holder) &&
		    !memcmp(&delivery->key, &conn->proof.key, sizeof(delivery->key)))
			return delivery;
	return NULL;
}

static void svcrdma_proof_copy_address(struct in6_addr *to, const struct sockaddr_storage *address)
{
	if (address->ss_family == AF_INET6)
		*to = ((const struct sockaddr_in6 *)address)->sin6_addr;
	else
		ipv6_addr_set_v4mapped(((const struct sockaddr_in *)address)->sin_addr.s_addr, to);
}

/* A key stands for a pair of addresses. */
static u8 *svcrdma_proof_address_count(const struct svcrdma_conn *conn)
{
	return &svcrdma_deliveries_by_address[rpcrdma_key_id(&conn->proof.key) % ADDRESS_COUNTERS];
}

static void svcrdma_proof_await_delivery(struct svcrdma_conn *conn)
{
	u32 hash = siphash_2u64(2, be64_to_cpu(conn->claimed.key_holder), &conn->proof.key);
	struct svcrdma_delivery *delivery, *fresh = kzalloc(sizeof(*fresh), GFP_KERNEL);
	u8 *count = svcrdma_proof_address_count(conn);

	if (!fresh) {
		svcrdma_conn_fault(conn, RPCRDMA_CAUSE(NO_MEMORY));
		return;
	}
	spin_lock(&svcrdma_deliveries_lock);
	delivery = svcrdma_delivery_find(conn, hash);
	if (!delivery && *count < DELIVERIES_PER_ADDRESS) {
		swap(delivery, fresh);
		delivery->address_count = count;
		++*count;
		hash_add(svcrdma_deliveries, &delivery->node, hash);
		svcrdma_delivery_start(delivery, conn);
	}
	conn->proof.delivery = delivery;
	if (delivery && !rpcrdma_ping_is_possible(conn->cm_id))
		queue_delayed_work(system_power_efficient_wq, &delivery->timeout,
				   msecs_to_jiffies(IWARP_TIMEOUT_MS));
	if (delivery)
		list_add_tail(&conn->proof.node, &delivery->conns);
	else
		svcrdma_proof_resume(conn, -EBUSY);
	spin_unlock(&svcrdma_deliveries_lock);
	kfree(fresh);
}

static void svcrdma_proof_derive_key(struct svcrdma_conn *conn)
{
	struct {
		struct in6_addr client, server;
		u64 family, link, net, period, half;
	} input = {
		.family = conn->peer.ss_family,
		.link = conn->cm_id->route.addr.dev_addr.bound_dev_if,
		.net = (unsigned long)conn->client->net,
		.period = div_u64(ktime_get_seconds(), KEY_LIFETIME_S),
	};

	get_random_once(&svcrdma_proof_secret, sizeof(svcrdma_proof_secret));
	svcrdma_proof_copy_address(&input.client, &conn->peer);
	svcrdma_proof_copy_address(&input.server, &conn->local);
	for (; input.half < ARRAY_SIZE(conn->proof.key.key); input.half++)
		conn->proof.key.key[input.half] = siphash(&input, sizeof(input),
							  &svcrdma_proof_secret);
}

/* For a request that has just been queued. Admits it now, or once its client has the key. */
void svcrdma_proof_begin(struct svcrdma_conn *conn)
{
	if (!rpcrdma_lineage_is_given(&conn->claimed)) {
		svcrdma_accept_admit(conn);
		return;
	}
	svcrdma_proof_derive_key(conn);
	conn->proof.challenge = get_random_u64();
	if (be32_to_cpu(conn->claimed.key_id) == rpcrdma_key_id(&conn->proof.key))
		svcrdma_accept_admit(conn);
	else
		svcrdma_proof_await_delivery(conn);
}

/* From the fence. A delivery that nobody waits for is given up. */
void svcrdma_proof_leave(struct svcrdma_conn *conn)
{
	struct svcrdma_delivery *delivery;

	spin_lock(&svcrdma_deliveries_lock);
	delivery = conn->proof.delivery;
	if (delivery) {
		list_del(&conn->proof.node);
		if (list_empty(&delivery->conns)) {
			hash_del(&delivery->node);
			svcrdma_delivery_fail(delivery, -ECANCELED);
		}
	}
	spin_unlock(&svcrdma_deliveries_lock);
}

void svcrdma_proof_check(struct svcrdma_conn *conn, u64 answer)
{
	lockdep_assert_held(&conn->mutex);
	conn->proof.answer = answer;
	conn->proof.answered = true;
	if (answer == rpcrdma_proof(&conn->proof.key, conn->proof.challenge))
		WRITE_ONCE(conn->proof.given, true);
}
