// SPDX-License-Identifier: GPL-2.0
/*
 * The operations through which SUNRPC uses a link.
 */
#include <linux/module.h>
#include <linux/random.h>
#include <linux/sched/mm.h>
#include <rpcrdma/address.h>
#include <rpcrdma/internals.h>

#include "backchannel.h"
#include "base/trace.h"
#include "base/tunables.h"
#include "move.h"
#include "paths.h"
#include "rdma/keys.h"
#include "resend.h"
#include "session.h"
#include "siblings.h"
#include "slot.h"
#include "status.h"
#include "transmit.h"
#include "transport.h"

static const struct rpc_timeout xprtrdma_default_timeout = {
	.to_initval = 60 * HZ,
	.to_maxval = 60 * HZ,
};

static void xprtrdma_transport_set_port(struct rpc_xprt *xprt, unsigned short port)
{
	rpcrdma_address_set_port(xprt, port);
}

/*
 * The task is asleep on xprt->pending, and is woken after each attempt. Leaving
 * XPRT_CONNECTING clear brings every task back through here, where one that will
 * not wait, such as mount's ping, can be given the refusal that the others must not see.
 */
static void xprtrdma_transport_connect(struct rpc_xprt *xprt, struct rpc_task *task)
{
	struct xprtrdma_link *link = xprtrdma_link_of(xprt);
	int refusal = 0;

	trace_xprtrdma_op_connect(xprt);
	xprt_clear_connecting(xprt);
	WRITE_ONCE(link->program, task->tk_client->cl_prog);
	WRITE_ONCE(link->version, task->tk_client->cl_vers);
	WRITE_ONCE(link->mount, rpcrdma_task_switch(task));

	spin_lock(&link->lock);
	if (RPC_IS_SOFTCONN(task) && ktime_after(link->refused_at, task->tk_start))
		refusal = link->refusal;
	if (!refusal)
		xprtrdma_path_raise(link->active, XPRTRDMA_ON_WANT);
	spin_unlock(&link->lock);

	if (refusal) {
		task->tk_status = refusal;
		rpc_wake_up_queued_task(&xprt->pending, task);
	}
}

static int xprtrdma_transport_alloc_buffer(struct rpc_task *task)
{
	xprtrdma_siblings_attend(xprtrdma_link_of(task->tk_rqstp->rq_xprt), task);
	return xprtrdma_slot_attach(task);
}

/* A move may be waiting for a bound call, which is that until its task ends. */
static void xprtrdma_transport_free_buffer(struct rpc_task *task)
{
	struct xprtrdma_link *link = xprtrdma_link_of(task->tk_rqstp->rq_xprt);

	xprtrdma_slot_detach(task);
	if (READ_ONCE(link->leaving))
		xprtrdma_move_check_quiet(link);
}

/* Writeback waits for this, so its allocations must not wait for writeback. */
static int xprtrdma_transport_send(struct rpc_rqst *rqst)
{
	struct xprtrdma_link *link = xprtrdma_link_of(rqst->rq_xprt);
	unsigned int flags = memalloc_nofs_save();
	int status;

	mutex_lock(&link->send_mutex);
	if (!link->open)
		status = -ENOTCONN;
	else if (bc_prealloc(rqst))
		status = xprtrdma_backchannel_send(link, rqst);
	else
		status = xprtrdma_transmit_call(link, rqst);
	mutex_unlock(&link->send_mutex);
	memalloc_nofs_restore(flags);
	return status;
}

/* Only a worker marks the link as disconnected: it may have connected again by now. */
static void xprtrdma_transport_close(struct rpc_xprt *xprt)
{
	xprtrdma_paths_close(xprtrdma_link_of(xprt));
	xprt_wake_pending_tasks(xprt, -ENOTCONN);
}

static void xprtrdma_transport_free(struct xprtrdma_link *link)
{
	rpc_destroy_wait_queue(&link->parked);
	rpc_destroy_wait_queue(&link->starved);
	xprtrdma_keys_put(link->xprt.xprt_net);
	xprtrdma_slot_free_all(link);
	rpcrdma_address_free(&link->xprt);
	xprt_free(&link->xprt);
}

static void xprtrdma_transport_destroy(struct rpc_xprt *xprt)
{
	struct xprtrdma_link *link = xprtrdma_link_of(xprt);

	xprtrdma_paths_destroy(link);
	rpcrdma_stats_unregister(&link->stats);
	rpcrdma_status_list_remove(&xprtrdma_links, &link->node);
	xprtrdma_transport_free(link);
	module_put(THIS_MODULE);
}

/* Reconnecting allocates in the RDMA core, which has no reserves to swap with. */
static int xprtrdma_transport_enable_swap(struct rpc_xprt *xprt)
{
	return -EINVAL;
}

static void xprtrdma_transport_disable_swap(struct rpc_xprt *xprt)
{
}

static const struct rpc_xprt_ops xprtrdma_transport_ops = {
	.reserve_xprt		= xprt_reserve_xprt,
	.release_xprt		= xprt_release_xprt,
	.alloc_slot		= xprt_alloc_slot,
	.free_slot		= xprt_free_slot,
	.rpcbind		= rpcb_getport_async,
	.set_port		= xprtrdma_transport_set_port,
	.connect		= xprtrdma_transport_connect,
	.buf_alloc		= xprtrdma_transport_alloc_buffer,
	.buf_free		= xprtrdma_transport_free_buffer,
	.send_request		= xprtrdma_transport_send,
	.wait_for_reply_request	= xprtrdma_slot_wait_for_reply,
	.timer			= xprtrdma_resend_on_timeout,
	.close			= xprtrdma_transport_close,
	.destroy		= xprtrdma_transport_destroy,
	.print_stats		= xprtrdma_status_mountstats,
	.enable_swap		= xprtrdma_transport_enable_swap,
	.disable_swap		= xprtrdma_transport_disable_swap,
	.inject_disconnect	= xprt_force_disconnect,
	.bc_setup		= xprtrdma_backchannel_setup,
	.bc_maxpayload		= xprtrdma_backchannel_max_payload,
	.bc_num_slots		= xprtrdma_backchannel_slots,
	.bc_free_rqst		= xprtrdma_backchannel_free,
	.bc_destroy		= xprtrdma_backchannel_destroy,
};

static void xprtrdma_transport_init(struct xprtrdma_link *link)
{
	get_random_bytes(link->lineage_name, sizeof(link->lineage_name));
	rpc_init_wait_queue(&link->parked, "xprtrdma_parked");
	rpc_init_wait_queue(&link->starved, "xprtrdma_starved");
	init_waitqueue_head(&link->fenced);
	mutex_init(&link->send_mutex);
	link->agreed = rpcrdma_handshake_decode(NULL, 0);
	spin_lock_init(&link->lock);
	INIT_LIST_HEAD(&link->free_slots);
	INIT_LIST_HEAD(&link->sent_slots);
	xprtrdma_session_init(link);
	xprtrdma_siblings_init(link);
	xprtrdma_paths_init(link);
}

static struct rpc_xprt *xprtrdma_transport_setup(struct xprt_create *args)
{
	u32 slots = xprtrdma_tunable(slots);
	struct rpc_xprt *xprt = xprt_alloc(args->net, sizeof(struct xprtrdma_link), slots, slots);
	struct xprtrdma_link *link;
	int error;

	if (!xprt)
		return ERR_PTR(-ENOMEM);
	link = xprtrdma_link_of(xprt);
	xprtrdma_transport_init(link);
	xprtrdma_keys_get(xprt->xprt_net);
	error = rpcrdma_address_init(xprt, args) ?: xprtrdma_slot_prealloc(link);
	if (error) {
		xprtrdma_transport_free(link);
		return ERR_PTR(error);
	}

	xprt->ops = &xprtrdma_transport_ops;
	xprt->xprt_class = &xprtrdma_transport_class;
	xprt->prot = IPPROTO_TCP;
	xprt->max_payload = RPCRDMA_MAX_PAYLOAD;
	xprt->timeout = &xprtrdma_default_timeout;
	xprt->bind_timeout = xprtrdma_default_timeout.to_initval;
	xprt->idle_timeout = xprtrdma_tunable(idle_timeout_s) * HZ;
	if (rpc_get_port(args->dstaddr))
		xprt_set_bound(xprt);
	rpcrdma_status_list_add(&xprtrdma_links, &link->node);
	rpcrdma_stats_register(&link->stats, "xprt", xprt->id);
	__module_get(THIS_MODULE);
	return xprt;
}

struct xprt_class xprtrdma_transport_class = {
	.list	= LIST_HEAD_INIT(xprtrdma_transport_class.list),
	.name	= "rdma",
	.owner	= THIS_MODULE,
	.ident	= XPRT_TRANSPORT_RDMA,
	.setup	= xprtrdma_transport_setup,
	.netid	= { RPCBIND_NETID_RDMA, RPCBIND_NETID_RDMA6, "" },
};
