// SPDX-License-Identifier: GPL-2.0
/*
 * Has NFS bind a link's new connection to its NFSv4.1 session (RFC 8881, 18.34).
 * Left alone, NFS does so only when the server says that callbacks fail: at the
 * next call, which on an idle mount can be a minute away, or never if the server
 * still trusts the old connection.
 *
 * The session is found through a superblock. That waits for every NFSv4 mount and
 * unmount under way, so it is done once, early, and nothing waits for it.
 */
#include <linux/module.h>
#include <linux/nfs_fs.h>

#include "base/workqueues.h"
#include "nfs_exports.h"
#include "session.h"

static void xprtrdma_session_visit(struct super_block *super, void *context)
{
	struct nfs_client *client = NFS_SB(super)->nfs_client;
	struct xprtrdma_link *link = context;

	if (!client->cl_session || rcu_access_pointer(client->cl_rpcclient->cl_xprt) != &link->xprt)
		return;
	spin_lock(&link->lock);
	if (link->takes_callbacks)
		WRITE_ONCE(link->session.client, client);
	spin_unlock(&link->lock);
}

static void xprtrdma_session_find(struct xprtrdma_link *link)
{
	struct file_system_type *type = symbol_get(nfs4_fs_type);

	if (!type)
		return;
	iterate_supers_type(type, xprtrdma_session_visit, link);
	symbol_put(nfs4_fs_type);
}

/* NFS ends the callbacks, and so makes us forget the client, before it frees that. */
static struct nfs_client *xprtrdma_session_get_client(struct xprtrdma_link *link)
{
	struct nfs_client *client;

	spin_lock(&link->lock);
	client = link->session.client;
	if (client && !refcount_inc_not_zero(&client->cl_count))
		client = NULL;
	spin_unlock(&link->lock);
	return client;
}

static void xprtrdma_session_bind(struct xprtrdma_link *link)
{
	typeof(nfs4_schedule_session_recovery) *recover = symbol_get(nfs4_schedule_session_recovery);
	typeof(nfs_put_client) *put = symbol_get(nfs_put_client);
	struct nfs_client *client = recover && put ? xprtrdma_session_get_client(link) : NULL;

	if (client) {
		recover(client->cl_session, -NFS4ERR_CONN_NOT_BOUND_TO_SESSION);
		put(client);
	}
	if (put)
		symbol_put(nfs_put_client);
	if (recover)
		symbol_put(nfs4_schedule_session_recovery);
}

static void xprtrdma_session_work(struct work_struct *work)
{
	struct xprtrdma_link *link = container_of(work, struct xprtrdma_link, session.work);

	if (!READ_ONCE(link->session.client))
		xprtrdma_session_find(link);
	if (READ_ONCE(link->session.is_unbound))
		xprtrdma_session_bind(link);
	xprt_put(&link->xprt);
}

/* To be repeated until it has worked: NFS forgets a request that comes while it binds. */
void xprtrdma_session_attend(struct xprtrdma_link *link)
{
	if (READ_ONCE(link->session.client) && !READ_ONCE(link->session.is_unbound))
		return;
	if (xprt_get(&link->xprt) && !queue_work(xprtrdma_reaper_queue, &link->session.work))
		xprt_put(&link->xprt);
}

bool xprtrdma_session_is_bound_by(const struct rpc_task *task)
{
	u32 procedure = task->tk_msg.rpc_proc->p_statidx;

	return procedure == NFSPROC4_CLNT_BIND_CONN_TO_SESSION ||
	       procedure == NFSPROC4_CLNT_CREATE_SESSION;
}

void xprtrdma_session_init(struct xprtrdma_link *link)
{
	INIT_WORK(&link->session.work, xprtrdma_session_work);
}
