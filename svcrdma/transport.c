// SPDX-License-Identifier: GPL-2.0
/*
 * The operations through which SUNRPC uses our listeners and connections.
 */
#include <linux/module.h>
#include <rpcrdma/compat.h>

#include "dispatch.h"
#include "lifecycle.h"
#include "listener.h"
#include "reply.h"
#include "transport.h"

static struct svc_xprt *svcrdma_transport_create(struct svc_serv *serv, struct net *net,
						 struct sockaddr *address, int length, int flags)
{
	return svcrdma_listener_create(&svcrdma_transport_class, serv, net, address, length);
}

static int svcrdma_transport_has_write_space(struct svc_xprt *xprt)
{
	struct svc_rqst *replaying = compat_replaying_thread(xprt);

	if (replaying)
		svcrdma_dispatch_mark_secure(replaying);
	return svcrdma_conn_has_write_space(svcrdma_conn_of(xprt));
}

/* The connection still counts. One that has ended for another cause keeps that. */
static bool svcrdma_transport_is_evicted(struct svc_xprt *xprt)
{
	struct svc_serv *serv = xprt->xpt_server;

	return (COMPAT_LIMITS_ALL_CONNECTIONS || compat_may_be_evicted(xprt)) &&
	       rpcrdma_serv_limited_connections(serv) > compat_connection_limit(serv) &&
	       !rpcrdma_svc_xprt_has_aged(xprt) && rpcrdma_serv_is_listening(serv);
}

static void svcrdma_transport_detach(struct svc_xprt *xprt)
{
	if (test_bit(XPT_LISTENER, &xprt->xpt_flags)) {
		svcrdma_listener_detach(xprt);
		return;
	}
	if (svcrdma_transport_is_evicted(xprt))
		svcrdma_conn_fault(svcrdma_conn_of(xprt), RPCRDMA_CAUSE(EVICTED));
	svcrdma_lifecycle_detach(svcrdma_conn_of(xprt));
}

static void svcrdma_transport_free(struct svc_xprt *xprt)
{
	if (test_bit(XPT_LISTENER, &xprt->xpt_flags))
		svcrdma_listener_free(xprt);
	else
		svcrdma_conn_put(svcrdma_conn_of(xprt));
}

static void svcrdma_transport_address_deleted(struct svc_xprt *xprt)
{
	svcrdma_conn_fault(svcrdma_conn_of(xprt), RPCRDMA_CAUSE(ADDRESS_CHANGED));
}

static const struct svc_xprt_ops svcrdma_transport_ops = {
	.xpo_create		= svcrdma_transport_create,
	.xpo_accept		= svcrdma_listener_accept,
	.xpo_has_wspace		= svcrdma_transport_has_write_space,
	.xpo_recvfrom		= svcrdma_dispatch_call,
	.xpo_result_payload	= svcrdma_reply_note_payload,
	.xpo_sendto		= svcrdma_reply_send,
	.xpo_release_ctxt	= svcrdma_dispatch_release,
	.xpo_detach		= svcrdma_transport_detach,
	.xpo_free		= svcrdma_transport_free,
	.xpo_kill_temp_xprt	= svcrdma_transport_address_deleted,
	COMPAT_XPO_SECURE_PORT(svcrdma_dispatch_mark_secure)
};

struct svc_xprt_class svcrdma_transport_class = {
	.xcl_name		= "rdma",
	.xcl_owner		= THIS_MODULE,
	.xcl_ops		= &svcrdma_transport_ops,
	.xcl_max_payload	= RPCRDMA_MAX_PAYLOAD,
	.xcl_ident		= XPRT_TRANSPORT_RDMA,
};
