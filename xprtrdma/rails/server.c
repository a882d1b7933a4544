// SPDX-License-Identifier: GPL-2.0
/*
 * The servers that a network namespace knows, each with its rails and their users.
 * servers->lock is never taken to send or receive.
 */
#include <linux/slab.h>
#include <linux/sunrpc/addr.h>
#include <uapi/linux/nfs.h>

#include "base/clock.h"
#include "base/tunables.h"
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

struct xprtrdma_server *xprtrdma_server_find(struct xprtrdma_servers *servers,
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
	INIT_LIST_HEAD(&server->roots);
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

void xprtrdma_server_drop_root(struct xprtrdma_server *server, struct xprtrdma_server_root *root)
{
	list_del(&root->node);
	server->root_count--;
	kfree(root);
}

static void xprtrdma_server_drop_roots(struct xprtrdma_server *server)
{
	struct xprtrdma_server_root *root, *next;

	list_for_each_entry_safe(root, next, &server->roots, node)
		xprtrdma_server_drop_root(server, root);
	server->roots_wanted_since = 0;
	server->roots_listed_at = 0;
}

/* Has the administrator set it? That keeps its server listed, and so counts towards the limit. */
static bool xprtrdma_server_is_declared(u32 number, const struct xprtrdma_rail_spec *spec)
{
	return number ? !spec->is_automatic : spec->unsafe_resend || spec->is_backup;
}

void xprtrdma_server_free_if_unused(struct xprtrdma_server *server)
{
	u32 number;

	lockdep_assert_held(&server->servers->lock);
	if (!list_empty(&server->rails.users))
		return;
	xprtrdma_server_drop_roots(server);
	xprtrdma_for_each_rail(number, &server->rails)
		if (xprtrdma_server_is_declared(number, &server->specs[number]))
			return;
	list_del(&server->node);
	kfree(server);
}

struct xprtrdma_target xprtrdma_server_target(const struct xprtrdma_server *server, u32 rail,
					      u16 rdma_port)
{
	const struct xprtrdma_rail_spec *spec = &server->specs[rail];
	struct xprtrdma_target target = {
		rail, server->rails.rail[rail].serial, server->specs[0].to, spec->to, spec->from,
		spec->tcp_port,
	};

	rpc_set_port((struct sockaddr *)&target.to, spec->tcp_port ?: rdma_port);
	return target;
}

/* Not if it has been deleted, even if another has its number by now. */
bool xprtrdma_server_has_rail(const struct xprtrdma_server *server,
			      const struct xprtrdma_target *target)
{
	const struct xprtrdma_rail *rail = &server->rails.rail[target->rail];

	return rail->health && rail->serial == target->serial;
}

struct rpcrdma_identity xprtrdma_target_identity(const struct xprtrdma_target *target, int xprt)
{
	struct rpcrdma_identity identity = rpcrdma_identity_of(xprt, 0, &target->to);

	identity.is_tcp = target->is_tcp;
	identity.rail = target->rail;
	memcpy(&identity.server, &target->server, sizeof(identity.server));
	return identity;
}

static u32 xprtrdma_server_find_rail(const struct xprtrdma_server *server,
				     const struct xprtrdma_rail_spec *spec)
{
	u32 number;

	xprtrdma_for_each_rail(number, &server->rails)
		if (xprtrdma_same_address(&server->specs[number].to, &spec->to) &&
		    xprtrdma_same_address(&server->specs[number].from, &spec->from) &&
		    server->specs[number].tcp_port == spec->tcp_port)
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

static void xprtrdma_server_set_spec(struct xprtrdma_server *server, u32 number,
				     const struct xprtrdma_rail_spec *spec)
{
	server->specs[number] = *spec;
	server->rails.rail[number].tier =
		(spec->tcp_port ? XPRTRDMA_TIER_TCP : XPRTRDMA_TIER_PREFERRED) + spec->is_backup;
	xprtrdma_server_alert(server);
}

/* Even if nothing changes, a rail that has failed its proof gets another chance. */
static int xprtrdma_server_change_spec(struct xprtrdma_server *server, u32 number,
				       const struct xprtrdma_rail_spec *spec)
{
	const struct xprtrdma_rail_spec *old = &server->specs[number];
	struct xprtrdma_rail *rail = &server->rails.rail[number];
	u32 alternates = server->servers->alternates + xprtrdma_server_is_declared(number, spec) -
			 xprtrdma_server_is_declared(number, old);

	if (rail->health == XPRTRDMA_RAIL_WRONG)
		rail->tried_at = 0;
	if (old->unsafe_resend == spec->unsafe_resend && old->is_backup == spec->is_backup &&
	    !old->is_automatic)
		return -EEXIST;
	if (alternates > RPCRDMA_MAX_ALTERNATES)
		return -ENOSPC;
	server->servers->alternates = alternates;
	xprtrdma_rails_lift_bars(&server->rails);
	xprtrdma_server_set_spec(server, number, spec);
	return 0;
}

static int xprtrdma_server_insert(struct xprtrdma_server *server,
				  const struct xprtrdma_rail_spec *spec)
{
	u32 number = xprtrdma_rails_add(&server->rails, xprtrdma_now());
	struct xprtrdma_server_root *root;

	if (number == XPRTRDMA_NO_RAIL)
		return -ENOSPC;
	list_for_each_entry(root, &server->roots, node)
		xprtrdma_proof_forget(&root->proof, number);
	server->rails.rail[number].serial = ++server->last_serial;
	server->rails.rail[number].is_unproven = true;
	server->servers->alternates += !spec->is_automatic;
	xprtrdma_server_set_spec(server, number, spec);
	return 0;
}

static void xprtrdma_server_remove(struct xprtrdma_server *server, u32 number)
{
	server->servers->alternates -= !server->specs[number].is_automatic;
	xprtrdma_rails_remove(&server->rails, number);
	if (xprtrdma_rails_count(&server->rails) == 1)
		xprtrdma_server_drop_roots(server);
	xprtrdma_server_alert(server);
}

static struct xprtrdma_rail_spec xprtrdma_server_automatic_spec(const struct xprtrdma_server *server)
{
	return (struct xprtrdma_rail_spec){
		server->specs[0].to, .tcp_port = NFS_PORT, .is_automatic = true,
	};
}

/* Its users call this often, so a change of the parameter reaches even a mount that hangs. */
void xprtrdma_server_follow_tcp_fallback(struct xprtrdma_server *server)
{
	struct xprtrdma_rail_spec spec = xprtrdma_server_automatic_spec(server);
	u32 number = xprtrdma_server_find_rail(server, &spec);
	bool is_wanted = xprtrdma_tunable(tcp_fallback);

	lockdep_assert_held(&server->servers->lock);
	if (is_wanted && number == XPRTRDMA_NO_RAIL)
		xprtrdma_server_insert(server, &spec);
	else if (!is_wanted && number != XPRTRDMA_NO_RAIL && server->specs[number].is_automatic)
		xprtrdma_server_remove(server, number);
}

/* The automatic rail gives way to the last that the administrator may add. */
static int xprtrdma_server_add_spec(struct xprtrdma_server *server,
				    const struct xprtrdma_rail_spec *spec)
{
	u32 number = xprtrdma_server_find_rail(server, spec);

	if (number != XPRTRDMA_NO_RAIL)
		return xprtrdma_server_change_spec(server, number, spec);
	if (server->servers->alternates == RPCRDMA_MAX_ALTERNATES)
		return -ENOSPC;
	xprtrdma_for_each_rail(number, &server->rails)
		if (server->specs[number].is_automatic &&
		    xprtrdma_rails_count(&server->rails) == RPCRDMA_MAX_RAILS)
			xprtrdma_server_remove(server, number);
	return xprtrdma_server_insert(server, spec);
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
	error = xprtrdma_server_add_spec(server, spec);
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
	if (number && number != XPRTRDMA_NO_RAIL && !server->specs[number].is_automatic) {
		xprtrdma_server_remove(server, number);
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
		if (server->rails.rail[number].health >= XPRTRDMA_RAIL_DRAINED)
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
