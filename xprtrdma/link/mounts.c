// SPDX-License-Identifier: GPL-2.0
/*
 * Tells the rails of a link's server which mounts they must lead to.
 *
 * Those are found through NFS's superblocks, which waits for every NFS mount and unmount
 * under way. So it is done ahead of need, and otherwise the last list has to do.
 */
#include <linux/module.h>
#include <linux/nfs_fs.h>
#include <linux/wait_bit.h>
#include <rpcrdma/compat.h>

#include "base/internals.h"
#include "base/workqueues.h"
#include "dentries.h"
#include "mounts.h"
#include "nfs_exports.h"
#include "rails/query.h"
#include "rails/roots.h"

#define PATIENCE_MS	1000
/* The tree of an export that has been unmounted can stay cached. The upper levels come first. */
#define MOST_VISITS	1024U

/* Another visit's references would make every dentry look like a mount's. */
static DEFINE_MUTEX(xprtrdma_mounts_mutex);
static struct dentry *xprtrdma_mounts_queue[MOST_VISITS];

static struct xprtrdma_servers *xprtrdma_mounts_servers(struct xprtrdma_link *link)
{
	return link->paths[0].selector.servers;
}

static bool xprtrdma_mounts_shares_server(struct xprtrdma_link *link, struct rpc_clnt *client)
{
	struct rpc_xprt *xprt;
	bool shares;

	rcu_read_lock();
	xprt = rcu_dereference(client->cl_xprt);
	shares = xprt->ops == link->xprt.ops && net_eq(xprt->xprt_net, link->xprt.xprt_net) &&
		 rpc_cmp_addr((struct sockaddr *)&xprt->addr, (struct sockaddr *)&link->xprt.addr);
	rcu_read_unlock();
	return shares;
}

static void xprtrdma_mounts_describe_session(struct nfs_client *client, struct xprtrdma_root *root)
{
	const struct nfs41_server_owner *owner = rpcrdma_nfs_server_owner(client);

	memcpy(root->session, rpcrdma_nfs_session_id(client), sizeof(root->session));
	if (owner)
		root->server_owner = xprtrdma_query_hash_owner(owner->major_id,
							       min_t(u32, READ_ONCE(owner->major_id_sz),
								     sizeof(owner->major_id)));
	smp_rmb();	/* NFS frees the owner after it has put another in its place */
	if (owner != rpcrdma_nfs_server_owner(client))
		root->server_owner = 0;
}

static void xprtrdma_mounts_add(struct xprtrdma_link *link, struct inode *inode)
{
	struct nfs_server *server = NFS_SERVER(inode);
	struct nfs_client *client = server->nfs_client;
	struct xprtrdma_root root = {
		client->rpc_ops->version, client->cl_minorversion,
		min_t(u32, NFS_FH(inode)->size, XPRTRDMA_HANDLE_SIZE),
		.fsid = { server->fsid.major, server->fsid.minor },
		.fileid = inode->i_ino,
		.is_kerberized = server->client->cl_auth->au_ops->au_flavor == RPC_AUTH_GSS,
	};
	struct timespec64 ctime;

	memcpy(root.handle, NFS_FH(inode)->data, root.handle_size);
	spin_lock(&inode->i_lock);
	ctime = compat_inode_ctime(inode);
	root.uid = from_kuid_munged(&init_user_ns, inode->i_uid);
	root.gid = from_kgid_munged(&init_user_ns, inode->i_gid);
	spin_unlock(&inode->i_lock);
	root.ctime = (u64)ctime.tv_sec * NSEC_PER_SEC + ctime.tv_nsec;
	if (client->cl_session)
		xprtrdma_mounts_describe_session(client, &root);
	if (root.version >= 3 && !NFS_STALE(inode))
		xprtrdma_roots_add(xprtrdma_mounts_servers(link), &link->xprt.addr, &root);
}

/*
 * An NFSv4 mount can be of an export beneath its filesystem's root. It holds that dentry,
 * while those above are held only by their children. Puts @root.
 */
static void xprtrdma_mounts_descend(struct xprtrdma_link *link, struct dentry *root)
{
	u32 room = NFS_PROTO(d_inode(root))->version < 4 ? 1 : MOST_VISITS, count = 1, next;
	struct dentry **queue = xprtrdma_mounts_queue;

	lockdep_assert_held(&xprtrdma_mounts_mutex);
	queue[0] = root;
	for (next = 0; next < count; next++) {
		struct dentry *dir = queue[next];
		int found = xprtrdma_dentries_get_subdirs(dir, queue + count, room - count);

		if (found < 0)
			xprtrdma_mounts_add(link, d_inode(dir));
		else
			count += found;
		dput(dir);
	}
}

/*
 * Mounts of one filesystem share a superblock, even if each has an export of its own.
 * Its s_root names none of them, as it keeps the inode of the first for good.
 */
static void xprtrdma_mounts_visit(struct super_block *super, void *link)
{
	struct dentry *root;
	u32 index;

	if (!xprtrdma_mounts_shares_server(link, NFS_SB(super)->client))
		return;
	mutex_lock(&xprtrdma_mounts_mutex);
	for (index = 0; (root = xprtrdma_dentries_get_root(super, &index)); index++)
		xprtrdma_mounts_descend(link, root);
	mutex_unlock(&xprtrdma_mounts_mutex);
}

static void xprtrdma_mounts_work(struct work_struct *work)
{
	struct xprtrdma_link *link = container_of(work, struct xprtrdma_link, mounts.work);
	struct file_system_type *older = symbol_get(nfs_fs_type), *fourth = symbol_get(nfs4_fs_type);
	u64 began = xprtrdma_now();

	if (older) {
		iterate_supers_type(older, xprtrdma_mounts_visit, link);
		symbol_put(nfs_fs_type);
	}
	if (fourth) {
		iterate_supers_type(fourth, xprtrdma_mounts_visit, link);
		symbol_put(nfs4_fs_type);
	}
	xprtrdma_roots_end_list(xprtrdma_mounts_servers(link), &link->xprt.addr, began);
	WRITE_ONCE(link->mounts.asked_at, 0);
	smp_mb();	/* for the waker's look at the queue */
	wake_up_var(&link->mounts.asked_at);
	xprt_put(&link->xprt);
}

void xprtrdma_mounts_attend(struct xprtrdma_link *link)
{
	lockdep_assert_held(&link->roles_mutex);
	if (!xprtrdma_roots_are_due(xprtrdma_mounts_servers(link), &link->xprt.addr) ||
	    READ_ONCE(link->mounts.asked_at) || !xprt_get(&link->xprt))
		return;
	WRITE_ONCE(link->mounts.asked_at, xprtrdma_now());
	queue_work(xprtrdma_reaper_queue, &link->mounts.work);
}

/* Ahead of an attempt, which may have to prove a rail that was added during the outage. */
void xprtrdma_mounts_await(struct xprtrdma_link *link)
{
	u64 deadline = READ_ONCE(link->mounts.asked_at) + PATIENCE_MS, now = xprtrdma_now();

	if (now < deadline)
		wait_var_event_timeout(&link->mounts.asked_at, !READ_ONCE(link->mounts.asked_at),
				       msecs_to_jiffies(deadline - now));
}

void xprtrdma_mounts_init(struct xprtrdma_link *link)
{
	INIT_WORK(&link->mounts.work, xprtrdma_mounts_work);
}
