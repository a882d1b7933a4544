// SPDX-License-Identifier: GPL-2.0
/*
 * Listens on one address and port. New connections go through accept.c to nfsd.
 */
#include <linux/inetdevice.h>
#include <linux/module.h>
#include <net/addrconf.h>
#include <rpcrdma/compat.h>
#include <rpcrdma/disposal.h>
#include <rpcrdma/features.h>
#include <rpcrdma/inquiry.h>

#include "accept.h"
#include "drain.h"
#include "lifecycle.h"
#include "listener.h"
#include "proof.h"
#include "report.h"
#include "tunables.h"

#define REBIND_INTERVAL	(HZ / 2)

struct svcrdma_listener {
	struct svc_xprt xprt;
	struct list_head node;		/* in svcrdma_listeners, until its service lets go */
	struct notifier_block address_watch;
	struct delayed_work rebind;
	struct mutex binding;		/* guards the next two */
	struct rdma_cm_id *cm_id;	/* NULL while its device is away */
	bool closed;
	struct svcrdma_accept_queue *queue;
};

static struct rpcrdma_status_list svcrdma_listeners = RPCRDMA_STATUS_LIST_INIT(svcrdma_listeners);
static struct proc_dir_entry *svcrdma_listeners_file;

static struct svcrdma_listener *svcrdma_listener_of(struct svc_xprt *xprt)
{
	return container_of(xprt, struct svcrdma_listener, xprt);
}

static int svcrdma_listener_reject(struct rdma_cm_id *id, u8 flags)
{
	struct rpcrdma_features why = rpcrdma_features_encode(flags, 0);

	return rpcrdma_reject_request(id, &why, sizeof(why));
}

static int svcrdma_listener_on_request(struct svcrdma_listener *listener, struct rdma_cm_id *id,
				       const struct rdma_conn_param *request)
{
	struct svcrdma_conn *conn;

	if (rpcrdma_port_ignores_requests(id))
		return RPCRDMA_IGNORE_REQUEST;
	if (svcrdma_drain_covers(id, request))
		return svcrdma_listener_reject(id, RPCRDMA_DRAINING);
	if (rpcrdma_is_inquiry(request->private_data, request->private_data_len))
		return svcrdma_listener_reject(id, svcrdma_accept_owes_answer(listener->queue) ?
						   0 : RPCRDMA_NONE_WAITS);
	if (svcrdma_accept_is_full(listener->queue)) {
		svcrdma_report_rejected(id, RPCRDMA_CAUSE(BACKLOG_FULL));
		return rpcrdma_reject_request(id, NULL, 0);
	}
	conn = svcrdma_lifecycle_create(id, request, &listener->xprt);
	if (!conn) {
		svcrdma_report_rejected(id, RPCRDMA_CAUSE(NO_MEMORY));
		return RPCRDMA_IGNORE_REQUEST;
	}
	svcrdma_accept_add(listener->queue, conn);
	svcrdma_proof_begin(conn);
	return 0;
}

/* Only a listener on one address sees its device go. A wildcard follows devices by itself. */
static int svcrdma_listener_on_cm_event(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	struct svcrdma_listener *listener = id->context;

	switch (event->event) {
	case RDMA_CM_EVENT_CONNECT_REQUEST:
		return svcrdma_listener_on_request(listener, id, &event->param.conn);
	case RDMA_CM_EVENT_DEVICE_REMOVAL:
	case RDMA_CM_EVENT_ADDR_CHANGE:
		mod_delayed_work(svcrdma_workqueue, &listener->rebind, 0);
		return 0;
	default:
		return 0;
	}
}

/* An id stays on its device, and the RDMA core says nothing when the address leaves that. */
static int svcrdma_listener_on_address(struct notifier_block *watch, unsigned long event, void *data)
{
	struct svcrdma_listener *listener = container_of(watch, struct svcrdma_listener,
							 address_watch);
	const struct sockaddr_in6 *ipv6 = (struct sockaddr_in6 *)&listener->xprt.xpt_local;
	const struct sockaddr_in *ipv4 = (struct sockaddr_in *)&listener->xprt.xpt_local;
	const struct inet6_ifaddr *address6 = data;
	const struct in_ifaddr *address4 = data;
	const struct net_device *device = NULL;

	if (ipv4->sin_family == AF_INET && ipv4->sin_addr.s_addr == address4->ifa_local)
		device = address4->ifa_dev->dev;
	if (ipv6->sin6_family == AF_INET6 && ipv6_addr_equal(&ipv6->sin6_addr, &address6->addr) &&
	    (!ipv6->sin6_scope_id || ipv6->sin6_scope_id == address6->idev->dev->ifindex))
		device = address6->idev->dev;
	if (device && net_eq(dev_net(device), listener->xprt.xpt_net))
		mod_delayed_work(svcrdma_workqueue, &listener->rebind, 0);
	return NOTIFY_DONE;
}

static void svcrdma_listener_watch_address(struct svcrdma_listener *listener)
{
	listener->address_watch.notifier_call = svcrdma_listener_on_address;
	if (listener->xprt.xpt_local.ss_family == AF_INET)
		register_inetaddr_notifier(&listener->address_watch);
	else
		register_inet6addr_notifier(&listener->address_watch);
}

static void svcrdma_listener_unwatch_address(struct svcrdma_listener *listener)
{
	if (listener->xprt.xpt_local.ss_family == AF_INET)
		unregister_inetaddr_notifier(&listener->address_watch);
	else
		unregister_inet6addr_notifier(&listener->address_watch);
}

static int svcrdma_listener_bind(struct svcrdma_listener *listener)
{
	struct svc_xprt *xprt = &listener->xprt;
	struct rdma_cm_id *id = rdma_create_id(xprt->xpt_net, svcrdma_listener_on_cm_event,
					       listener, RDMA_PS_TCP, IB_QPT_RC);
	int error;

	lockdep_assert_held(&listener->binding);
	if (IS_ERR(id))
		return PTR_ERR(id);
	/* nfsd asks for IPv4 and IPv6 separately, on the same port. */
	error = rdma_set_afonly(id, 1) ?: rdma_bind_addr(id, (struct sockaddr *)&xprt->xpt_local) ?:
		rdma_listen(id, svcrdma_tunable(listen_backlog));
	if (error) {
		rdma_destroy_id(id);
		return error;
	}
	/* The port may only now have been chosen. */
	svc_xprt_set_local(xprt, (struct sockaddr *)&id->route.addr.src_addr, xprt->xpt_locallen);
	WRITE_ONCE(listener->cm_id, id);
	return 0;
}

static void svcrdma_listener_unbind(struct svcrdma_listener *listener)
{
	lockdep_assert_held(&listener->binding);
	if (listener->cm_id)
		rdma_destroy_id(listener->cm_id);
	WRITE_ONCE(listener->cm_id, NULL);
}

/* The old id goes first, because it owns the port. */
static void svcrdma_listener_rebind(struct svcrdma_listener *listener)
{
	bool was_bound = listener->cm_id;

	svcrdma_listener_unbind(listener);
	if (!svcrdma_listener_bind(listener)) {
		svcrdma_report_listener(&listener->xprt, true);
		return;
	}
	if (was_bound)
		svcrdma_report_listener(&listener->xprt, false);
	queue_delayed_work(svcrdma_workqueue, &listener->rebind, REBIND_INTERVAL);
}

static void svcrdma_listener_work(struct work_struct *work)
{
	struct svcrdma_listener *listener = container_of(work, struct svcrdma_listener, rebind.work);

	mutex_lock(&listener->binding);
	if (!listener->closed)
		svcrdma_listener_rebind(listener);
	mutex_unlock(&listener->binding);
}

struct svc_xprt *svcrdma_listener_create(struct svc_xprt_class *class, struct svc_serv *serv,
					 struct net *net, struct sockaddr *address, int length)
{
	struct svcrdma_listener *listener;
	int error;

	if (address->sa_family != AF_INET && address->sa_family != AF_INET6)
		return ERR_PTR(-EAFNOSUPPORT);
	listener = kzalloc(sizeof(*listener), GFP_KERNEL);
	if (!listener)
		return ERR_PTR(-ENOMEM);
	listener->queue = svcrdma_accept_create(&listener->xprt);
	if (!listener->queue) {
		kfree(listener);
		return ERR_PTR(-ENOMEM);
	}
	svc_xprt_init(net, class, &listener->xprt, serv);
	set_bit(XPT_LISTENER, &listener->xprt.xpt_flags);
	svc_xprt_set_local(&listener->xprt, address, length);
	strscpy(listener->xprt.xpt_remotebuf, "listener", sizeof(listener->xprt.xpt_remotebuf));
	INIT_DELAYED_WORK(&listener->rebind, svcrdma_listener_work);
	mutex_init(&listener->binding);

	mutex_lock(&listener->binding);
	svcrdma_listener_watch_address(listener);
	error = svcrdma_listener_bind(listener);
	listener->closed = error;
	mutex_unlock(&listener->binding);
	rpcrdma_status_list_add(&svcrdma_listeners, &listener->node);
	if (error) {
		svcrdma_listener_detach(&listener->xprt);
		/* The last put drops a module reference, and so does our caller. */
		__module_get(THIS_MODULE);
		svc_xprt_put(&listener->xprt);
		return ERR_PTR(error);
	}
	return &listener->xprt;
}

struct svc_xprt *svcrdma_listener_accept(struct svc_xprt *xprt)
{
	struct svcrdma_conn *conn;

	while ((conn = svcrdma_accept_take(svcrdma_listener_of(xprt)->queue))) {
		if (svcrdma_lifecycle_attach(conn, xprt))
			return &conn->xprt;
		svcrdma_conn_put(conn);
	}
	return NULL;
}

void svcrdma_listener_detach(struct svc_xprt *xprt)
{
	struct svcrdma_listener *listener = svcrdma_listener_of(xprt);

	rpcrdma_status_list_remove(&svcrdma_listeners, &listener->node);
	svcrdma_listener_unwatch_address(listener);
	mutex_lock(&listener->binding);
	listener->closed = true;
	svcrdma_listener_unbind(listener);
	mutex_unlock(&listener->binding);
	cancel_delayed_work_sync(&listener->rebind);
	svcrdma_accept_close(listener->queue);
}

void svcrdma_listener_free(struct svc_xprt *xprt)
{
	svcrdma_accept_put(svcrdma_listener_of(xprt)->queue);
	kfree(svcrdma_listener_of(xprt));
}

/* Unlike nfsd's own list of ports, this needs no lock that a stuck thread can hold up. */
static int svcrdma_listener_show(struct seq_file *seq, void *node)
{
	struct svcrdma_listener *listener = list_entry(node, struct svcrdma_listener, node);
	const struct sockaddr *address = (struct sockaddr *)&listener->xprt.xpt_local;
	struct svc_serv *serv = listener->xprt.xpt_server;

	seq_printf(seq, "state=%s", READ_ONCE(listener->cm_id) ? "listening" : "unbound");
	rpcrdma_show_address(seq, "address", address);
	seq_printf(seq, " port=%u threads=%u", rpc_get_port(address), rpcrdma_serv_threads(serv));
	if (COMPAT_LIMITS_ALL_CONNECTIONS)
		seq_printf(seq, " connections=%u connection_limit=%u",
			   rpcrdma_serv_limited_connections(serv), compat_connection_limit(serv));
	seq_putc(seq, '\n');
	return 0;
}

int svcrdma_listener_register(void)
{
	static const struct seq_operations operations =
		RPCRDMA_STATUS_LIST_OPERATIONS(svcrdma_listener_show);

	svcrdma_listeners_file = proc_create_seq_data(KBUILD_MODNAME "/listeners", 0444,
						      init_net.proc_net, &operations,
						      &svcrdma_listeners);
	return svcrdma_listeners_file ? 0 : -ENOMEM;
}

void svcrdma_listener_unregister(void)
{
	proc_remove(svcrdma_listeners_file);
}
