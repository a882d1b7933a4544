// SPDX-License-Identifier: GPL-2.0
/*
 * The servers that a network namespace knows, each with its rails and its links.
 * servers->lock is never taken to send or receive, and no other lock of ours
 * is held with it.
 */
#include <linux/slab.h>
#include <linux/sunrpc/addr.h>

#include "link.h"

static bool xprtrdma_same_address(const struct sockaddr_storage *one,
				  const struct sockaddr_storage *other)
{
	if (!one->ss_family || !other->ss_family)
		return one->ss_family == other->ss_family;
	return rpc_cmp_addr((const struct sockaddr *)one, (const struct sockaddr *)other);
}

static struct xprtrdma_server *xprtrdma_server_find(struct xprtrdma_servers *servers,
						    const struct sockaddr_storage *address)
{
	struct xprtrdma_server *server;

	list_for_each_entry(server, &servers->list, node)
		if (xprtrdma_same_address(&server->ways[0].to, address))
			return server;
	return NULL;
}

static struct xprtrdma_server *xprtrdma_server_alloc(const struct sockaddr_storage *address,
						     gfp_t gfp)
{
	struct xprtrdma_server *server = kzalloc(sizeof(*server), gfp);

	if (!server)
		return NULL;
	xprtrdma_rails_init(&server->rails, xprtrdma_now());
	server->ways[0].to = *address;
	rpc_set_port((struct sockaddr *)&server->ways[0].to, 0);
	return server;
}

/* Returns the listed server. That is @fresh, unless its address was known and it has been freed. */
static struct xprtrdma_server *xprtrdma_server_enlist(struct xprtrdma_servers *servers,
						      struct xprtrdma_server *fresh)
{
	struct xprtrdma_server *known = xprtrdma_server_find(servers, &fresh->ways[0].to);

	if (known) {
		kfree(fresh);
		return known;
	}
	list_add_tail(&fresh->node, &servers->list);
	return fresh;
}

static void xprtrdma_server_free_if_unused(struct xprtrdma_server *server)
{
	if (!list_empty(&server->rails.users) || xprtrdma_rails_count(&server->rails) > 1 ||
	    server->ways[0].unsafe_resend)
		return;
	list_del(&server->node);
	kfree(server);
}

static u32 xprtrdma_server_find_rail(const struct xprtrdma_server *server,
				     const struct xprtrdma_way *way)
{
	u32 number;

	xprtrdma_for_each_rail(number, &server->rails)
		if (xprtrdma_same_address(&server->ways[number].to, &way->to) &&
		    xprtrdma_same_address(&server->ways[number].from, &way->from))
			return number;
	return XPRTRDMA_NO_RAIL;
}

/* Has each link look at its rail now. */
void xprtrdma_server_alert(struct xprtrdma_server *server)
{
	struct xprtrdma_link *link;

	list_for_each_entry(link, &server->rails.users, path.user.node)
		xprtrdma_link_hasten(link);
}

/* The word keeps a server listed, so on rail 0 it counts as an alternate does. */
static int xprtrdma_server_change_way(struct xprtrdma_servers *servers,
				      struct xprtrdma_server *server, u32 number,
				      const struct xprtrdma_way *way)
{
	if (server->ways[number].unsafe_resend == way->unsafe_resend)
		return -EEXIST;
	if (!number && way->unsafe_resend && servers->alternates == RPCRDMA_MAX_ALTERNATES)
		return -ENOSPC;
	if (!number)
		servers->alternates += way->unsafe_resend ? 1 : -1;
	server->ways[number].unsafe_resend = way->unsafe_resend;
	xprtrdma_rails_lift_bars(&server->rails);
	return 0;
}

static int xprtrdma_server_add_way(struct xprtrdma_servers *servers,
				   struct xprtrdma_server *server, const struct xprtrdma_way *way)
{
	u32 number = xprtrdma_server_find_rail(server, way);

	if (number != XPRTRDMA_NO_RAIL)
		return xprtrdma_server_change_way(servers, server, number, way);
	if (servers->alternates == RPCRDMA_MAX_ALTERNATES)
		return -ENOSPC;
	number = xprtrdma_rails_add(&server->rails, xprtrdma_now());
	if (number == XPRTRDMA_NO_RAIL)
		return -ENOSPC;
	server->ways[number] = *way;
	servers->alternates++;
	return 0;
}

int xprtrdma_server_add_rail(struct xprtrdma_servers *servers,
			     const struct sockaddr_storage *address, const struct xprtrdma_way *way)
{
	struct xprtrdma_server *server = xprtrdma_server_alloc(address, GFP_KERNEL_ACCOUNT);
	int error;

	if (!server)
		return -ENOMEM;
	spin_lock(&servers->lock);
	server = xprtrdma_server_enlist(servers, server);
	error = xprtrdma_server_add_way(servers, server, way);
	xprtrdma_server_free_if_unused(server);
	spin_unlock(&servers->lock);
	return error;
}

int xprtrdma_server_delete_rail(struct xprtrdma_servers *servers,
				const struct sockaddr_storage *address,
				const struct xprtrdma_way *way)
{
	struct xprtrdma_server *server;
	int error = -ENOENT;
	u32 number;

	spin_lock(&servers->lock);
	server = xprtrdma_server_find(servers, address);
	number = server ? xprtrdma_server_find_rail(server, way) : XPRTRDMA_NO_RAIL;
	if (number && number != XPRTRDMA_NO_RAIL) {
		xprtrdma_rails_remove(&server->rails, number);
		servers->alternates--;
		xprtrdma_server_alert(server);
		xprtrdma_server_free_if_unused(server);
		error = 0;
	}
	spin_unlock(&servers->lock);
	return error;
}

static int xprtrdma_server_order(struct xprtrdma_server *server, const struct xprtrdma_way *way)
{
	u32 number = XPRTRDMA_NO_RAIL;

	if (way->to.ss_family) {
		number = xprtrdma_server_find_rail(server, way);
		if (number == XPRTRDMA_NO_RAIL)
			return -ENOENT;
		if (server->rails.rail[number].health == XPRTRDMA_RAIL_DOWN)
			return -EHOSTDOWN;
	}
	xprtrdma_rails_order_reconnect(&server->rails, number);
	xprtrdma_server_alert(server);
	return 0;
}

/* With an empty @way, the links are free to choose. */
int xprtrdma_server_reconnect(struct xprtrdma_servers *servers,
			      const struct sockaddr_storage *address,
			      const struct xprtrdma_way *way)
{
	struct xprtrdma_server *server;
	int error;

	spin_lock(&servers->lock);
	server = xprtrdma_server_find(servers, address);
	error = server ? xprtrdma_server_order(server, way) : -ENOENT;
	spin_unlock(&servers->lock);
	return error;
}

void xprtrdma_server_leave(struct xprtrdma_link *link)
{
	struct xprtrdma_path *path = &link->path;

	if (!path->server)
		return;
	spin_lock(&path->servers->lock);
	xprtrdma_rail_user_leave(&path->server->rails, &path->user, xprtrdma_now());
	xprtrdma_server_free_if_unused(path->server);
	path->server = NULL;
	spin_unlock(&path->servers->lock);
}

/* Before each attempt, because the transport's address can be changed through sysfs. */
int xprtrdma_server_join(struct xprtrdma_link *link)
{
	struct sockaddr_storage address = link->xprt.addr;
	struct xprtrdma_path *path = &link->path;
	struct xprtrdma_server *server;

	if (path->server && xprtrdma_same_address(&path->server->ways[0].to, &address))
		return 0;
	xprtrdma_server_leave(link);
	server = xprtrdma_server_alloc(&address, GFP_KERNEL);
	if (!server)
		return -ENOMEM;
	spin_lock(&path->servers->lock);
	path->server = xprtrdma_server_enlist(path->servers, server);
	xprtrdma_rail_user_join(&path->server->rails, &path->user);
	spin_unlock(&path->servers->lock);
	return 0;
}

void xprtrdma_servers_init(struct xprtrdma_servers *servers)
{
	spin_lock_init(&servers->lock);
	INIT_LIST_HEAD(&servers->list);
}

/* No link is left: each holds its namespace and the module. */
void xprtrdma_servers_clear(struct xprtrdma_servers *servers)
{
	struct xprtrdma_server *server, *next;

	list_for_each_entry_safe(server, next, &servers->list, node)
		kfree(server);
}
