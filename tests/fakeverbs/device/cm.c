// SPDX-License-Identifier: GPL-2.0
/*
 * The connection manager, ours and the peer's. Each message takes its rail's delay,
 * and is lost if the rail is cut when it would arrive.
 */
#include <rpcrdma/drain.h>
#include <rpcrdma/inquiry.h>

#include "device.h"

#define ARP_RESEND_MS	1000
#define ARP_TRIES	3

/* 192.0.2.0, 198.51.100.0 and 203.0.113.0 */
static const u32 networks[FAKE_RAILS] = { 0xc0000200, 0xc6336400, 0xcb007100 };
/* A packet lifetime that makes the ACK timeout 0.54 s. */
static const struct sa_path_rec usual_path = { .mtu = 5, .packet_life_time = 16 };

static LIST_HEAD(ids);

struct sockaddr_storage fake_address(u32 rail, u8 host)
{
	struct sockaddr_storage address = { .ss_family = AF_INET };

	fake_ipv4(&address)->sin_addr.s_addr = htonl(networks[rail] + host);
	return address;
}

struct fake_rail *fake_rail_to(const struct sockaddr *address)
{
	for (u32 i = 0; i < FAKE_RAILS; i++)
		if (ntohl(fake_ipv4(address)->sin_addr.s_addr) / 256 == networks[i] / 256)
			return &fake.rails[i];
	fake_violation("an address is on no rail");
}

bool rdma_cap_ib_sa(const struct ib_device *device, u32 port)
{
	return fake.protocol == FAKE_INFINIBAND;
}

bool rdma_protocol_roce(const struct ib_device *device, u32 port)
{
	return fake.protocol == FAKE_ROCE;
}

bool rdma_protocol_iwarp(const struct ib_device *device, u32 port)
{
	return fake.protocol == FAKE_IWARP;
}

static struct rdma_conn_param peer_parameters(void)
{
	static struct {
		u8 handshake[RPCRDMA_HANDSHAKE_SIZE];
		struct rpcrdma_lineage lineage;
		struct rpcrdma_features features;
	} data;
	u32 name[DIV_ROUND_UP(RPCRDMA_LINEAGE_NAME_SIZE, sizeof(u32))] = {
		fake.lineage_name, fake.lineage_name ? 0 : fake.generation,
	};

	memset(&data, 0, sizeof(data));
	rpcrdma_handshake_encode(&fake.peer, data.handshake);
	if (fake.gives_lineage)
		data.lineage = rpcrdma_lineage_encode((u8 *)name, fake.generation,
						      rpcrdma_key_id(&fake.key), fake.key_holder);
	if (fake.features)
		data.features = rpcrdma_features_encode(fake.features, FAKE_CHALLENGE);
	return (struct rdma_conn_param){ &data, sizeof(data), 16, 16 };
}

static bool is_delivery(const struct fake_id *id)
{
	return rpc_get_port(&id->id.route.addr.dst_addr) == RPCRDMA_KEY_PORT;
}

static void tell(struct fake_id *id, struct rdma_cm_event event)
{
	if (!is_delivery(id) && !event.param.conn.private_data)
		event.param.conn = peer_parameters();
	fake_check(!id->id.event_handler(&id->id, &event), "a handler gives up its CM id");
}

static void tell_outcome(struct work_struct *work)
{
	struct fake_id *id = container_of(work, struct fake_id, exchange);

	tell(id, id->outcome);
}

static void tell_news(struct work_struct *work)
{
	struct fake_id *id = container_of(work, struct fake_id, interruption);

	tell(id, id->news);
}

static void interrupt(struct fake_id *id, enum rdma_cm_event_type event, int status)
{
	id->news = (struct rdma_cm_event){ event, status };
	queue_work(NULL, &id->interruption);
}

static void go_on(struct fake_id *id, void (*step)(struct work_struct *), u32 ms)
{
	id->exchange.function = step;
	id->tries = 0;
	fake_work_queue(NULL, &id->exchange, ms);
}

static void end_with(struct fake_id *id, enum rdma_cm_event_type event, int status, u32 ms)
{
	id->outcome = (struct rdma_cm_event){ event, status };
	go_on(id, tell_outcome, ms);
}

/* If so, it is sent again, until the last try ends with @failure. */
static bool is_lost(struct fake_id *id, u32 tries, u32 ms, enum rdma_cm_event_type failure)
{
	if (!id->rail->cut)
		return false;

	if (++id->tries < tries)
		fake_work_queue(NULL, &id->exchange, ms);
	else
		end_with(id, failure, -ETIMEDOUT, ms);
	return true;
}

struct rdma_cm_id *rdma_create_id(struct net *net,
				  int (*handler)(struct rdma_cm_id *, struct rdma_cm_event *),
				  void *context, int port_space, int qp_type)
{
	struct fake_id *id = kzalloc(sizeof(*id), GFP_KERNEL);

	if (!id)
		return ERR_PTR(-ENOMEM);

	id->id.event_handler = handler;
	id->id.context = context;
	INIT_WORK(&id->interruption, tell_news);
	INIT_LIST_HEAD(&id->inbox);
	INIT_LIST_HEAD(&id->windows);
	list_add_tail(&id->node, &ids);
	return &id->id;
}

void rdma_destroy_id(struct rdma_cm_id *cm_id)
{
	struct fake_id *id = fake_id_of(cm_id);

	fake_check(!cm_id->qp, "a CM id is destroyed before its queue pair");
	fake_await(!cm_id->route.path_rec || !id->rail->is_paused);
	cancel_work_sync(&id->exchange);
	cancel_work_sync(&id->interruption);
	if (fake.id == cm_id)
		fake.id = NULL;
	if (fake.listener == cm_id)
		fake.listener = NULL;
	fake_peer_forget(id);
	list_del(&id->node);
	kfree(id);
}

static void bind_to(struct fake_id *id, struct fake_rail *rail)
{
	id->rail = rail;
	id->id.device = &rail->device;
	id->id.port_num = 1;
}

static void find_neighbour(struct work_struct *work)
{
	struct fake_id *id = container_of(work, struct fake_id, exchange);

	if (id->rail->unresolved && is_lost(id, ARP_TRIES, ARP_RESEND_MS, RDMA_CM_EVENT_ADDR_ERROR))
		return;

	id->rail->unresolved = false;
	tell(id, (struct rdma_cm_event){ RDMA_CM_EVENT_ADDR_RESOLVED });
}

int rdma_resolve_addr(struct rdma_cm_id *cm_id, struct sockaddr *from, struct sockaddr *to, int ms)
{
	struct fake_id *id = fake_id_of(cm_id);
	struct fake_rail *rail = fake_rail_to(to);

	if (rail->removed) {
		end_with(id, RDMA_CM_EVENT_ADDR_ERROR, -ENODEV, 0);
		return 0;
	}
	if (from && fake.host && ntohl(fake_ipv4(from)->sin_addr.s_addr) % 256 != fake.host)
		return -EADDRNOTAVAIL;
	memcpy(&cm_id->route.addr.dst_addr, to, sizeof(struct sockaddr_in));
	cm_id->route.addr.src_addr = fake_address(fake.one_source ? 0 : rail - fake.rails,
						  fake.host ?: 2);
	if (from)
		memcpy(&cm_id->route.addr.src_addr, from, sizeof(struct sockaddr_in));
	bind_to(id, rail);
	go_on(id, find_neighbour, rail->answer_is_missed ? ms : rail->unresolved * 2 * rail->delay_ms);
	rail->answer_is_missed = false;
	return 0;
}

static void give_path(struct fake_id *id, const struct sa_path_rec *path)
{
	id->path = *path;
	id->id.route.path_rec = fake.protocol == FAKE_IWARP ? NULL : &id->path;
}

int rdma_resolve_route(struct rdma_cm_id *cm_id, int ms)
{
	struct fake_id *id = fake_id_of(cm_id);
	u32 takes = fake.protocol == FAKE_INFINIBAND ? id->rail->query_ms : 0;

	id->rail->queries += fake.protocol == FAKE_INFINIBAND;
	give_path(id, &usual_path);
	if (fake.long_lived_packets)
		id->path.packet_life_time = 18;
	if (takes > ms)
		end_with(id, RDMA_CM_EVENT_ROUTE_ERROR, -ETIMEDOUT, ms);
	else
		end_with(id, RDMA_CM_EVENT_ROUTE_RESOLVED, 0, takes);
	return 0;
}

int rdma_set_ib_path(struct rdma_cm_id *id, struct sa_path_rec *path)
{
	give_path(fake_id_of(id), path);
	return 0;
}

int rdma_set_ack_timeout(struct rdma_cm_id *id, u8 timeout)
{
	fake_check(id->route.path_rec, "an ACK timeout set before the route is the peer's too");
	fake_id_of(id)->ack_timeout = timeout;
	return 0;
}

static void establish(struct fake_id *id)
{
	struct fake_qp *qp = fake_qp_of(id->id.qp);

	qp->connected = true;
	fake.id = &id->id;
	fake.capacity = qp->attr.cap;
	fake.ack_timeout = id->ack_timeout;
	fake.connections++;
}

static void receive_answer(struct work_struct *work)
{
	struct fake_id *id = container_of(work, struct fake_id, exchange);

	if (is_lost(id, FAKE_CM_TRIES, FAKE_CM_RESEND_MS, RDMA_CM_EVENT_UNREACHABLE))
		return;

	if (id->outcome.event == RDMA_CM_EVENT_ESTABLISHED) {
		/* An attempt that is being taken apart hears nothing more. */
		if (!id->id.qp || fake_qp_of(id->id.qp)->failed)
			return;
		establish(id);
	}
	tell(id, id->outcome);
}

static bool is_ping(const struct fake_id *id)
{
	return !rpc_get_port(&id->id.route.addr.dst_addr);
}

static void take_delivery(struct fake_id *id)
{
	id->outcome.status = fake.protocol == FAKE_IWARP ? -ECONNRESET : IB_CM_REJ_CONSUMER_DEFINED;
	if (fake.key_port == FAKE_KEY_PORT_STRANGERS)
		return;
	fake.key = id->delivered;
	if (fake.key_port == FAKE_KEY_PORT_LOSES_RECEIPT)
		return;
	id->outcome.param.conn = (struct rdma_conn_param){ RPCRDMA_RECEIPT_MAGIC, 5 };
}

static void reject_with(struct fake_id *id, u8 flags)
{
	id->why = rpcrdma_features_encode(flags, 0);
	id->outcome.status = IB_CM_REJ_CONSUMER_DEFINED;
	if (id->rail->reasons_to_lose)
		id->rail->reasons_to_lose--;
	else
		id->outcome.param.conn = (struct rdma_conn_param){ &id->why, sizeof(id->why) };
}

/* A peer that is slow asks for more time, so a request that has arrived never expires. */
static void receive_request(struct work_struct *work)
{
	struct fake_id *id = container_of(work, struct fake_id, exchange);
	struct fake_rail *rail = id->rail;
	u32 takes = 0;

	if (is_lost(id, FAKE_CM_TRIES, FAKE_CM_RESEND_MS, RDMA_CM_EVENT_UNREACHABLE))
		return;

	id->outcome.event = RDMA_CM_EVENT_REJECTED;
	if (is_delivery(id) && fake.key_port != FAKE_KEY_PORT_CLOSED) {
		take_delivery(id);
	} else if (is_ping(id) || is_delivery(id) || rail->no_listener) {
		id->outcome.status = fake.protocol == FAKE_IWARP ? -ECONNREFUSED :
								   IB_CM_REJ_INVALID_SERVICE_ID;
	} else if (rail->is_drained && id->is_check) {
		reject_with(id, RPCRDMA_DRAINING);
	} else if (id->is_inquiry) {
		fake_check(fake.features & RPCRDMA_ANSWERS_INQUIRIES, "another server gets an inquiry");
		reject_with(id, time_before(jiffies, rail->busy_until) ? 0 : RPCRDMA_NONE_WAITS);
	} else if (rail->lost_requests) {
		rail->lost_requests--;
		fake_work_queue(NULL, &id->exchange, FAKE_CM_RESEND_MS);
		return;
	} else if (rail->stale_rejects) {
		rail->stale_rejects--;
		id->outcome.status = IB_CM_REJ_STALE_CONN;
	} else {
		rail->setups++;
		rail->busy_until = max(rail->busy_until, jiffies) + rail->setup_ms;
		takes = rail->busy_until - jiffies;
		id->outcome = (struct rdma_cm_event){ RDMA_CM_EVENT_ESTABLISHED };
	}
	go_on(id, receive_answer, takes + rail->delay_ms);
}

static void note_parameters(const struct rdma_conn_param *param)
{
	fake.offer = rpcrdma_handshake_decode(param->private_data, param->private_data_len);
	fake.lineage = rpcrdma_lineage_decode(param->private_data, param->private_data_len);
	fake.challenge = be64_to_cpu(rpcrdma_features_decode(param->private_data,
							     param->private_data_len).challenge);
	fake.rnr_retries = param->rnr_retry_count;
}

int rdma_connect(struct rdma_cm_id *cm_id, struct rdma_conn_param *param)
{
	struct fake_id *id = fake_id_of(cm_id);
	u64 holder;

	id->is_inquiry = rpcrdma_is_inquiry(param->private_data, param->private_data_len);
	fake_check(cm_id->qp || ((is_ping(id) || is_delivery(id) || id->is_inquiry) &&
				 fake.protocol != FAKE_IWARP),
		   "a request has no queue pair");
	fake_check(param->private_data_len <= 56, "a request's private data does not fit");
	id->is_check = rpcrdma_is_rail_check(param->private_data, param->private_data_len);
	if (is_ping(id)) {
		id->rail->pings++;
	} else if (id->is_inquiry) {
		id->rail->inquiries++;
	} else if (is_delivery(id)) {
		fake.deliveries++;
		fake_check(rpcrdma_delivery_decode(param->private_data, param->private_data_len,
						   &holder, &id->delivered) &&
			   holder <= fake.key_holder,
			   "a delivery does not name the key's holder");
	} else {
		id->rail->requests++;
		note_parameters(param);
	}
	go_on(id, receive_request, id->rail->delay_ms);
	return 0;
}

struct rdma_cm_id *fake_cm_request(u8 host, struct rdma_conn_param *request)
{
	struct rdma_cm_id *id = rdma_create_id(NULL, NULL, NULL, RDMA_PS_TCP, IB_QPT_RC);

	fake.generation++;
	*request = peer_parameters();
	if (IS_ERR(id))
		return id;

	id->route.addr.src_addr = fake_address(fake.request_rail, 1);
	id->route.addr.dst_addr = fake_address(fake.request_rail, host);
	rpc_set_port(&id->route.addr.src_addr, FAKE_PORT);
	rpc_set_port(&id->route.addr.dst_addr, 40000);
	bind_to(fake_id_of(id), &fake.rails[fake.request_rail]);
	give_path(fake_id_of(id), &usual_path);
	return id;
}

int rdma_accept(struct rdma_cm_id *id, struct rdma_conn_param *param)
{
	note_parameters(param);
	establish(fake_id_of(id));
	end_with(fake_id_of(id), RDMA_CM_EVENT_ESTABLISHED, 0, fake.handshake_ms);
	return 0;
}

int rdma_reject(struct rdma_cm_id *id, const void *data, u8 length, u8 reason)
{
	fake.rejects++;
	memset(fake.rejection, 0, sizeof(fake.rejection));
	if (length)
		memcpy(fake.rejection, data, min(length, sizeof(fake.rejection)));
	return 0;
}

int rdma_bind_addr(struct rdma_cm_id *id, struct sockaddr *address)
{
	fake_check(rpc_get_port(address) == RPCRDMA_KEY_PORT, "a listener has the wrong port");
	return fake.listener || fake.key_port == FAKE_KEY_PORT_STRANGERS ? -EADDRINUSE : 0;
}

int rdma_listen(struct rdma_cm_id *id, int backlog)
{
	fake.listener = id;
	return 0;
}

bool fake_cm_deliver(const void *data, u8 length)
{
	struct rdma_cm_event event = { RDMA_CM_EVENT_CONNECT_REQUEST, .param.conn = { data, length } };
	struct rdma_cm_id *id = rdma_create_id(NULL, NULL, fake.listener->context, RDMA_PS_TCP, IB_QPT_RC);
	u32 rejects = fake.rejects;
	int error;

	bind_to(fake_id_of(id), &fake.rails[fake.request_rail]);
	give_path(fake_id_of(id), &usual_path);
	memset(fake.rejection, 0, sizeof(fake.rejection));
	error = fake.listener->event_handler(id, &event);
	if (error) {
		/* After this error alone, the connection manager sends no reject of its own. */
		fake_check(fake.protocol == FAKE_IWARP || (error == -ENOMEM && fake.rejects == rejects),
			   "the RDMA core is left to wait for a port");
		id->route.path_rec = NULL;
		rdma_destroy_id(id);
	}
	fake_run(0);
	return rpcrdma_is_receipt(fake.rejection, sizeof(fake.rejection));
}

int rdma_disconnect(struct rdma_cm_id *id)
{
	struct fake_qp *qp = fake_qp_of(id->qp);

	qp->failed |= qp->connected;
	return qp->connected ? 0 : -EINVAL;
}

/* No event touches the queue pair: the peer can still use it. */
void fake_cm_raise(enum rdma_cm_event_type event)
{
	interrupt(fake_id_of(fake.id), event, 0);
}

void fake_cm_withdraw(void)
{
	interrupt(fake_id_of(fake.id), RDMA_CM_EVENT_REJECTED, IB_CM_REJ_TIMEOUT);
}

void fake_remove_device(u32 rail)
{
	struct fake_id *id;

	fake.rails[rail].removed = true;
	list_for_each_entry(id, &ids, node) {
		if (id->rail != &fake.rails[rail])
			continue;
		fake_work_cancel(&id->exchange);
		interrupt(id, RDMA_CM_EVENT_DEVICE_REMOVAL, 0);
	}
}

static bool is_connected(const struct rdma_cm_id *id)
{
	return id->qp && fake_qp_of(id->qp)->connected && !fake_qp_of(id->qp)->failed;
}

bool fake_is_connected(void)
{
	return fake.id && is_connected(fake.id);
}

struct rdma_cm_id *fake_next_reachable(struct rdma_cm_id *cm_id)
{
	for (struct list_head *node = cm_id ? fake_id_of(cm_id)->node.next : ids.next; node != &ids;
	     node = node->next) {
		struct fake_id *id = container_of(node, struct fake_id, node);

		if (is_connected(&id->id) && !id->rail->cut && !id->rail->removed)
			return &id->id;
	}
	return NULL;
}

bool fake_is_rail_check(void)
{
	return fake_id_of(fake.id)->is_check;
}
