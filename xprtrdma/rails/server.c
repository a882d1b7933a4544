// SPDX-License-Identifier: GPL-2.0
/*
 * The servers that a network namespace knows, each with its rails and their users.
 * servers->lock is never taken to send or receive.
 */
#include <linux/slab.h>
#include <linux/sunrpc/addr.h>

#include "base/clock.h"
#include "server.h"

static bool xprtrdma_same_address(const struct sockaddr_storage *one,
				  const struct sockaddr_storage *other)
{
	if (!one->ss_family || !other->ss_family)
		return one->ss_family == other->ss_family;
	return rpc_cmp_addr((const struct sockaddr *)one, (const struct sockaddr *)other);
}

bool xprtrdma_server_is_at(const struct xprtrdma_server *server,
			   const struct sockaddr_storage *address)
{
	return xprtrdma_same_address(&server->specs[0].to, address);
}

static struct xprtrdma_server *xprtrdma_server_find(struct xprtrdma_servers *servers,
						    const struct sockaddr_storage *address)
{
	struct xprtrdma_server *server;

	lockdep_assert_held(&servers->lock);
	list_for_each_entry(server, &servers->list, node)
		if (xprtrdma_server_is_at(server, address))
			return server;
	return NULL;
}

struct xprtrdma_server *xprtrdma_server_alloc(const struct sockaddr_storage *address, gfp_t gfp)
{
	struct xprtrdma_server *server = kzalloc(sizeof(*server), gfp);

	if (!server)
		return NULL;
	xprtrdma_rails_init(&server->rails, xprtrdma_now());
	server->specs[0].to = *address;
	rpc_set_port((struct sockaddr *)&server->specs[0].to, 0);
	return server;
}

/* Returns the listed server. That is @fresh, unless its address was known and it has been freed. */
struct xprtrdma_server *xprtrdma_server_enlist(struct xprtrdma_servers *servers,
					       struct xprtrdma_server *fresh)
{
	struct xprtrdma_server *known = xprtrdma_server_find(servers, &fresh->specs[0].to);

	if (known) {
		kfree(fresh);
		return known;
	}
	fresh->servers = servers;
	list_add_tail(&fresh->node, &servers->list);
	return fresh;
}

void xprtrdma_server_free_if_unused(struct xprtrdma_server *server)
{
	lockdep_assert_held(&server->servers->lock);
	if (!list_empty(&server->rails.users) || xprtrdma_rails_count(&server->rails) > 1 ||
	    server->specs[0].unsafe_resend)
		return;
	list_del(&server->node);
	kfree(server);
}

static u32 xprtrdma_server_find_rail(const struct xprtrdma_server *server,
				     const struct xprtrdma_rail_spec *spec)
{
	u32 number;

	xprtrdma_for_each_rail(number, &server->rails)
		if (xprtrdma_same_address(&server->specs[number].to, &spec->to) &&
		    xprtrdma_same_address(&server->specs[number].from, &spec->from))
			return number;
	return XPRTRDMA_NO_RAIL;
}

/* Has each user look at its rail now. */
void xprtrdma_server_alert(struct xprtrdma_server *server)
{
	struct xprtrdma_rail_user *user;

	lockdep_assert_held(&server->servers->lock);
	list_for_each_entry(user, &server->rails.users, node)
		if (user->alert)
			user->alert(user);
}

/* The word keeps a server listed, so on rail 0 it counts as an alternate does. */
static int xprtrdma_server_change_spec(struct xprtrdma_servers *servers,
				      struct xprtrdma_server *server, u32 number,
				      const struct xprtrdma_rail_spec *spec)
{
	if (server->specs[number].unsafe_resend == spec->unsafe_resend)
		return -EEXIST;
	if (!number && spec->unsafe_resend && servers->alternates == RPCRDMA_MAX_ALTERNATES)
		return -ENOSPC;
	if (!number)
		servers->alternates += spec->unsafe_resend ? 1 : -1;
	server->specs[number].unsafe_resend = spec->unsafe_resend;
	xprtrdma_rails_lift_bars(&server->rails);
	return 0;
}

static int xprtrdma_server_add_spec(struct xprtrdma_servers *servers,
				   struct xprtrdma_server *server,
				   const struct xprtrdma_rail_spec *spec)
{
	u32 number = xprtrdma_server_find_rail(server, spec);

	if (number != XPRTRDMA_NO_RAIL)
		return xprtrdma_server_change_spec(servers, server, number, spec);
	if (servers->alternates == RPCRDMA_MAX_ALTERNATES)
		return -ENOSPC;
	number = xprtrdma_rails_add(&server->rails, xprtrdma_now());
	if (number == XPRTRDMA_NO_RAIL)
		return -ENOSPC;
	server->specs[number] = *spec;
	servers->alternates++;
	return 0;
}

int xprtrdma_server_add_rail(struct xprtrdma_servers *servers,
			     const struct sockaddr_storage *address,
			     const struct xprtrdma_rail_spec *spec)
{
	struct xprtrdma_server *server = xprtrdma_server_alloc(address, GFP_KERNEL_ACCOUNT);
	int error;

	if (!server)
		return -ENOMEM;
	spin_lock(&servers->lock);
	server = xprtrdma_server_enlist(servers, server);
	error = xprtrdma_server_add_spec(servers, server, spec);
	xprtrdma_server_free_if_unused(server);
	spin_unlock(&servers->lock);
	return error;
}

int xprtrdma_server_delete_rail(struct xprtrdma_servers *servers,
				const struct sockaddr_storage *address,
				const struct xprtrdma_rail_spec *spec)
{
	struct xprtrdma_server *server;
	int error = -ENOENT;
	u32 number;

	spin_lock(&servers->lock);
	server = xprtrdma_server_find(servers, address);
	number = server ? xprtrdma_server_find_rail(server, spec) : XPRTRDMA_NO_RAIL;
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

static int xprtrdma_server_order(struct xprtrdma_server *server,
				 const struct xprtrdma_rail_spec *spec)
{
	u32 number = XPRTRDMA_NO_RAIL;

	if (spec->to.ss_family) {
		number = xprtrdma_server_find_rail(server, spec);
		if (number == XPRTRDMA_NO_RAIL)
			return -ENOENT;
		if (server->rails.rail[number].health == XPRTRDMA_RAIL_DOWN)
			return -EHOSTDOWN;
	}
	xprtrdma_rails_order_reconnect(&server->rails, number);
	xprtrdma_server_alert(server);
	return 0;
}

/* With an empty @spec, the links are free to choose. */
int xprtrdma_server_reconnect(struct xprtrdma_servers *servers,
			      const struct sockaddr_storage *address,
			      const struct xprtrdma_rail_spec *spec)
{
	struct xprtrdma_server *server;
	int error;

	spin_lock(&servers->lock);
	server = xprtrdma_server_find(servers, address);
	error = server ? xprtrdma_server_order(server, spec) : -ENOENT;
	spin_unlock(&servers->lock);
	return error;
}

int xprtrdma_server_ask(struct xprtrdma_servers *servers, const struct sockaddr_storage *address,
			u32 request)
{
	struct xprtrdma_rail_user *user;
	struct xprtrdma_server *server;

	spin_lock(&servers->lock);
	server = xprtrdma_server_find(servers, address);
	if (server) {
		list_for_each_entry(user, &server->rails.users, node)
			user->asked |= request;
		xprtrdma_server_alert(server);
	}
	spin_unlock(&servers->lock);
	return server ? 0 : -ENOENT;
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

	list_for_each_entry_safe(server, next, &servers->list, node) {
		WARN_ON_ONCE(!list_empty(&server->rails.users));
		kfree(server);
	}
}
