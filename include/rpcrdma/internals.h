/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Uses of fields that another subsystem keeps for itself, and why no exported function
 * will do. A new kernel can change these in silence, so check each against it.
 */
#ifndef RPCRDMA_INTERNALS_H
#define RPCRDMA_INTERNALS_H

#include <linux/sunrpc/clnt.h>
#include <linux/sunrpc/svc_xprt.h>
#include <linux/sunrpc/xprt.h>
#include <rdma/ib_verbs.h>

/*
 * For a CQ with no queue pair yet. ib_create_cq() would take handlers, but not set up adaptive
 * moderation. ib_alloc_cq() has its own for interrupts, and none that would report an overrun.
 */
static inline void rpcrdma_cq_set_handlers(struct ib_cq *cq,
					   void (*on_interrupt)(struct ib_cq *, void *),
					   void (*on_event)(struct ib_event *, void *))
{
	WRITE_ONCE(cq->comp_handler, on_interrupt);
	cq->event_handler = on_event;
}

/* Only the core's own pollers feed that moderation. */
static inline void rpcrdma_cq_moderate(struct ib_cq *cq, u32 completions)
{
	if (cq->dim)
		rdma_dim(cq->dim, completions);
}

/* No capability flag tells how Soft-iWARP treats the pages of a Send, or a rejection. */
static inline bool rpcrdma_device_is_siw(const struct ib_device *device)
{
	return device->ops.driver_id == RDMA_DRIVER_SIW;
}

/* Nor does one tell that Soft-RoCE can report success for a Read that it has cut short. */
static inline bool rpcrdma_device_is_rxe(const struct ib_device *device)
{
	return device->ops.driver_id == RDMA_DRIVER_RXE;
}

/* ib_dma_unmap_page() takes no attributes, and so always syncs. */
static inline void rpcrdma_dma_unmap_page_unsynced(struct ib_device *device, u64 address, u32 size,
						   enum dma_data_direction direction)
{
	if (!ib_uses_virt_dma(device))
		dma_unmap_page_attrs(device->dma_device, address, size, direction,
				     DMA_ATTR_SKIP_CPU_SYNC);
}

/*
 * rdma_rw does not say whether it will register memory for Reads. But it gives a new
 * queue pair memory regions only if it has a use for them.
 */
static inline bool rpcrdma_qp_has_rw_mrs(const struct ib_qp *qp)
{
	return !list_empty(&qp->rdma_mrs);
}

/* The limit by which rdma_rw splits a transfer, which ours must match. */
static inline u32 rpcrdma_qp_max_rdma_sge(const struct ib_qp *qp, bool is_read)
{
	return max(is_read ? qp->max_read_sge : qp->max_write_sge, 1U);
}

/*
 * Ends the RPC, at the latest where it would wait for its reply. Unlike tk_status this
 * lasts, but its setter is not exported.
 */
static inline void rpcrdma_task_fail(struct rpc_task *task, int error)
{
	cmpxchg(&task->tk_rpc_status, 0, error);
}

static inline int rpcrdma_task_error(const struct rpc_task *task)
{
	return READ_ONCE(task->tk_rpc_status);
}

/* SUNRPC keeps rpc_proc_name() to itself. Its own NULL procedure has no name. */
static inline const char *rpcrdma_task_procedure(const struct rpc_task *task)
{
	return task->tk_msg.rpc_proc->p_name ?: "NULL";
}

static inline bool rpcrdma_task_moves_data(const struct rpc_task *task)
{
	const char *procedure = rpcrdma_task_procedure(task);

	return !strcmp(procedure, "READ") || !strcmp(procedure, "READ_PLUS") ||
	       !strcmp(procedure, "WRITE");
}

/* SUNRPC calls a transport's timer without saying whether the reply has come meanwhile. */
static inline bool rpcrdma_task_awaits_reply(const struct rpc_task *task)
{
	return test_bit(RPC_TASK_NEED_RECV, &task->tk_runstate);
}

/* Names the transports of one mount, which nothing else does. Only for comparing. */
static inline const void *rpcrdma_task_switch(const struct rpc_task *task)
{
	return rcu_access_pointer(task->tk_client->cl_xpi.xpi_xpswitch);
}

/* NFSv4 resends a call only if it believes that the connection has changed. */
static inline void rpcrdma_rqst_forget_connection(struct rpc_rqst *rqst)
{
	rqst->rq_connect_cookie = READ_ONCE(rqst->rq_xprt->connect_cookie) - 1;
}

/* nfsd does not tell a transport of its sessions, but each registers as its user. */
static inline bool rpcrdma_svc_xprt_has_session(const struct svc_xprt *xprt)
{
	return !list_empty(&xprt->xpt_users);
}

/* SUNRPC neither tells a transport of these, nor that it closes a connection on their account. */
#define rpcrdma_serv_threads(serv) READ_ONCE((serv)->sv_nrthreads)
#define rpcrdma_serv_limited_connections(serv) ((u32)READ_ONCE((serv)->sv_tmpcnt))

/* It takes an idle connection off its list before it closes it, and leaves one that it evicts. */
static inline bool rpcrdma_svc_xprt_has_aged(const struct svc_xprt *xprt)
{
	return list_empty(&xprt->xpt_list);
}

/* A service that stops marks its listeners before it closes any connection. */
bool rpcrdma_serv_is_listening(struct svc_serv *serv);

/* find_module() is not exported, so this looks beside our own entry in /sys/module. */
bool rpcrdma_module_is_loaded(const char *name);

#endif
