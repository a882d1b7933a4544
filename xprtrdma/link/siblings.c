// SPDX-License-Identifier: GPL-2.0
/*
 * Gives a mount further links, as nconnect does where the kernel honours it. SUNRPC then
 * deals its tasks among them, and NFS binds each to its session.
 *
 * That waits for a READ or WRITE, so a client that NFS only tries out stays as it is.
 */
#include <linux/nfs_fs.h>
#include <linux/sunrpc/clnt.h>
#include <rpcrdma/compat.h>

#include "base/internals.h"
#include "base/tunables.h"
#include "base/workqueues.h"
#include "siblings.h"

/* After a failure. */
#define RETRY_MS 5000

static bool xprtrdma_siblings_are_missing(const struct rpc_clnt *client)
{
	return rpcrdma_clnt_transports(client) < xprtrdma_tunable(connections);
}

/* A migration may have given the client another server since. */
static int xprtrdma_siblings_check(struct rpc_clnt *client, struct rpc_xprt_switch *transports,
				   struct rpc_xprt *sibling, void *first)
{
	return rcu_access_pointer(client->cl_xprt) == first ? 0 : -ESTALE;
}

/* Not in a task, which writeback may be waiting for: SUNRPC adds each transport to sysfs. */
static void xprtrdma_siblings_work(struct work_struct *work)
{
	struct xprtrdma_link *link = container_of(work, struct xprtrdma_link, siblings.work);
	struct rpc_clnt *client = link->siblings.client;
	struct sockaddr_storage address = link->xprt.addr;
	struct xprt_create args = {
		.ident = link->xprt.xprt_class->ident,
		.net = link->xprt.xprt_net,
		.dstaddr = (struct sockaddr *)&address,
		.addrlen = link->xprt.addrlen,
		.servername = link->xprt.servername,
	};
	u32 left = xprtrdma_tunable(connections);

	while (--left && xprtrdma_siblings_are_missing(client) &&
	       !rpc_clnt_add_xprt(client, &args, xprtrdma_siblings_check, &link->xprt))
		;
	if (xprtrdma_siblings_are_missing(client))
		WRITE_ONCE(link->siblings.due, xprtrdma_now() + RETRY_MS);
	smp_store_release(&link->siblings.client, NULL);	/* the next worker counts these */
	rpc_release_client(client);
	xprt_put(&link->xprt);
}

/* Only a mount's first link does this, so no two add at once. */
void xprtrdma_siblings_attend(struct xprtrdma_link *link, struct rpc_task *task)
{
	struct rpc_clnt *client = task->tk_client;

	if (xprtrdma_tunable(connections) == 1 || rcu_access_pointer(client->cl_xprt) != &link->xprt ||
	    !xprtrdma_siblings_are_missing(client) || client->cl_prog != NFS_PROGRAM ||
	    !rpcrdma_task_moves_data(task) || xprtrdma_now() < READ_ONCE(link->siblings.due) ||
	    cmpxchg(&link->siblings.client, NULL, client))
		return;
	compat_hold_client(client);
	xprt_get(&link->xprt);
	queue_work(xprtrdma_reaper_queue, &link->siblings.work);
}

void xprtrdma_siblings_init(struct xprtrdma_link *link)
{
	INIT_WORK(&link->siblings.work, xprtrdma_siblings_work);
}
