// SPDX-License-Identifier: GPL-2.0
/* The connection manager. Every address resolves, and the peer accepts every request. */
#include "device.h"

struct id {
	struct rdma_cm_id id;
	struct work_struct work;
	enum rdma_cm_event_type event;
};

static struct rdma_conn_param peer_parameters(void)
{
	static u8 handshake[RPCRDMA_HANDSHAKE_SIZE];

	rpcrdma_handshake_encode(&fake.peer, handshake);
	return (struct rdma_conn_param){ handshake, sizeof(handshake), 16, 16 };
}

static void deliver(struct work_struct *work)
{
	struct id *id = container_of(work, struct id, work);
	struct rdma_cm_event event = { id->event, .param.conn = peer_parameters() };

	fake_check(!id->id.event_handler(&id->id, &event), "a handler gives up its CM id");
}

static int announce(struct rdma_cm_id *cm_id, enum rdma_cm_event_type event)
{
	struct id *id = container_of(cm_id, struct id, id);

	id->event = event;
	queue_work(NULL, &id->work);
	return 0;
}

struct rdma_cm_id *rdma_create_id(struct net *net,
				  int (*handler)(struct rdma_cm_id *, struct rdma_cm_event *),
				  void *context, int port_space, int qp_type)
{
	struct id *id = kzalloc(sizeof(*id), GFP_KERNEL);

	if (!id)
		return ERR_PTR(-ENOMEM);
	id->id.event_handler = handler;
	id->id.context = context;
	INIT_WORK(&id->work, deliver);
	return &id->id;
}

void rdma_destroy_id(struct rdma_cm_id *cm_id)
{
	struct id *id = container_of(cm_id, struct id, id);

	might_sleep();
	fake_check(!cm_id->qp, "a CM id is destroyed before its queue pair");
	fake_work_cancel(&id->work);
	if (fake.id == cm_id)
		fake.id = NULL;
	kfree(id);
}

int rdma_resolve_addr(struct rdma_cm_id *id, struct sockaddr *from, struct sockaddr *to, int ms)
{
	id->device = &fake.device;
	return announce(id, RDMA_CM_EVENT_ADDR_RESOLVED);
}

int rdma_resolve_route(struct rdma_cm_id *id, int ms)
{
	return announce(id, RDMA_CM_EVENT_ROUTE_RESOLVED);
}

int rdma_connect(struct rdma_cm_id *id, struct rdma_conn_param *param)
{
	fake_peer_forget();
	fake.id = id;
	fake.offer = rpcrdma_handshake_decode(param->private_data, param->private_data_len);
	fake.connections++;
	fake_qp_of(id->qp)->connected = true;
	return announce(id, RDMA_CM_EVENT_ESTABLISHED);
}

int rdma_disconnect(struct rdma_cm_id *id)
{
	struct fake_qp *qp = fake_qp_of(id->qp);

	qp->failed |= qp->connected;
	return qp->connected ? 0 : -EINVAL;
}

/* What a listener would be given. */
struct rdma_cm_id *fake_cm_request(struct rdma_conn_param *request)
{
	struct rdma_cm_id *id = rdma_create_id(NULL, NULL, NULL, RDMA_PS_TCP, IB_QPT_RC);

	*request = peer_parameters();
	if (!IS_ERR(id))
		id->device = &fake.device;
	return id;
}

/* No event touches the queue pair: the peer can still use it. */
void fake_cm_raise(enum rdma_cm_event_type event)
{
	announce(fake.id, event);
}

bool fake_is_connected(void)
{
	return fake.id && fake.id->qp && !fake_qp_of(fake.id->qp)->failed;
}
