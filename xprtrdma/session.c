// SPDX-License-Identifier: GPL-2.0
/*
 * Has NFS bind a link's new connection to its NFSv4.1 session (RFC 8881, 18.34).
 * Left alone, NFS does so only when the server says that callbacks fail: at the
 * next call, which on an idle mount can be a minute away, or never if the server
 * still trusts the old connection.
 */
#include <linux/module.h>
#include <linux/nfs_fs.h>

#include "conn.h"
#include "session.h"

/* NFS exports these, but declares them only to itself. */
extern struct file_system_type nfs4_fs_type;
void nfs4_schedule_session_recovery(struct nfs4_session *session, int error);

struct xprtrdma_rebinding {
	const struct rpc_xprt *xprt;	/* NULL once its session is found */
	typeof(nfs4_schedule_session_recovery) *recover;
};

static void xprtrdma_session_visit(struct super_block *super, void *context)
{
	struct nfs_client *client = NFS_SB(super)->nfs_client;
	struct xprtrdma_rebinding *rebinding = context;

	if (!client->cl_session || rcu_access_pointer(client->cl_rpcclient->cl_xprt) != rebinding->xprt)
		return;
	rebinding->recover(client->cl_session, -NFS4ERR_CONN_NOT_BOUND_TO_SESSION);
	rebinding->xprt = NULL;
}

/* This waits for any NFSv4 file system that is being unmounted, so nothing waits for it. */
static void xprtrdma_session_work(struct work_struct *work)
{
	struct xprtrdma_link *link = container_of(work, struct xprtrdma_link, rebinding);
	struct xprtrdma_rebinding rebinding = {
		&link->xprt, symbol_get(nfs4_schedule_session_recovery),
	};
	struct file_system_type *type = symbol_get(nfs4_fs_type);

	if (type && rebinding.recover)
		iterate_supers_type(type, xprtrdma_session_visit, &rebinding);
	if (type)
		symbol_put(nfs4_fs_type);
	if (rebinding.recover)
		symbol_put(nfs4_schedule_session_recovery);
	xprt_put(&link->xprt);
}

void xprtrdma_session_rebind(struct xprtrdma_link *link)
{
	if (xprt_get(&link->xprt) && !queue_work(xprtrdma_reaper_queue, &link->rebinding))
		xprt_put(&link->xprt);
}

void xprtrdma_session_init(struct xprtrdma_link *link)
{
	INIT_WORK(&link->rebinding, xprtrdma_session_work);
}
