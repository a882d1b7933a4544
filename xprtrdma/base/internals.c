// SPDX-License-Identifier: GPL-2.0
/*
 * The client's uses of SUNRPC's and NFS's private fields. internals.h gives the reasons.
 */
#include <linux/nfs_fs.h>

#include "internals.h"

struct page **rpcrdma_rqst_data_pages(const struct rpc_rqst *rqst, u32 *count)
{
	const struct xdr_buf *buf = rqst->rq_snd_buf.page_len ? &rqst->rq_snd_buf : &rqst->rq_rcv_buf;
	const struct rpc_task *task = rqst->rq_task;
	u32 base = buf->page_base, length = buf->page_len;
	struct page **pages = buf->pages;

	if (rqst->rq_enc_pages_num && task->tk_client->cl_prog == NFS_PROGRAM &&
	    !strcmp(rpcrdma_task_procedure(task), "WRITE")) {
		const struct nfs_pgio_args *arguments = task->tk_msg.rpc_argp;

		pages = arguments->pages;
		base = arguments->pgbase;
		length = arguments->count;
	}
	*count = length ? DIV_ROUND_UP(offset_in_page(base) + length, PAGE_SIZE) : 0;
	return length ? pages + base / PAGE_SIZE : NULL;
}

u32 rpcrdma_xprt_next_xid(struct rpc_xprt *xprt)
{
	u32 xid;

	spin_lock(&xprt->reserve_lock);
	xid = be32_to_cpu((__force __be32)xprt->xid++);
	spin_unlock(&xprt->reserve_lock);
	return xid;
}

bool rpcrdma_clnt_has_session(const struct rpc_clnt *client)
{
	bool has_session;

	rcu_read_lock();
	has_session = READ_ONCE(rcu_dereference(client->cl_xprt)->bc_serv);
	rcu_read_unlock();
	return has_session;
}

u32 rpcrdma_clnt_transports(const struct rpc_clnt *client)
{
	u32 count;

	rcu_read_lock();
	count = READ_ONCE(rcu_dereference(client->cl_xpi.xpi_xpswitch)->xps_nxprts);
	rcu_read_unlock();
	return count;
}

const u8 *rpcrdma_nfs_session_id(const struct nfs_client *client)
{
	return (const u8 *)client->cl_session;
}

const struct nfs41_server_owner *rpcrdma_nfs_server_owner(const struct nfs_client *client)
{
	return READ_ONCE(client->cl_serverowner);
}
