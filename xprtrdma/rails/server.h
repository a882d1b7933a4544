/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_RAILS_SERVER_H
#define XPRTRDMA_RAILS_SERVER_H

#include <linux/socket.h>
#include <linux/spinlock.h>
#include <rpcrdma/event.h>

#include "proof.h"
#include "rails.h"

/* Where a rail leads, without a port. With no @from, the route decides. */
struct xprtrdma_rail_spec {
	struct sockaddr_storage to;
	struct sockaddr_storage from;
	u16 tcp_port;			/* zero for RDMA, which has the mount's port */

	/* These are no part of what identifies it. */
	bool unsafe_resend;		/* changing calls may come and go with any server */
	bool is_backup;
	bool is_automatic;		/* tcp_fallback has added it */
};

/* Where one attempt to connect, or one ping, goes. */
struct xprtrdma_target {
	u32 rail, serial;
	struct sockaddr_storage server;
	struct sockaddr_storage to;	/* with the port */
	struct sockaddr_storage from;
	bool is_tcp;
	bool keeps_source;		/* which is not the rail's own choice */
	u16 source_port;		/* likewise; or zero */
};

struct xprtrdma_server_root {
	struct list_head node;
	struct xprtrdma_root root;
	struct xprtrdma_proof proof;
	u64 listed_at;
	u64 judged_at;			/* its latest evidence came */
	u32 reopenings;
};

/* It exists while it has a user, or anything that the administrator has set. */
struct xprtrdma_server {
	struct list_head node;
	struct xprtrdma_servers *servers;	/* once it is listed */
	struct xprtrdma_rails rails;
	struct xprtrdma_rail_spec specs[RPCRDMA_MAX_RAILS];
	u32 last_serial;
	u16 rdma_port;			/* of its latest mount, for reports */
	u64 pinged_at;

	/* Of its mounts, for as long as it has users and more rails than one. */
	struct list_head roots;
	u32 root_count;
	u64 roots_wanted_since, roots_listed_at;
	u64 last_evidence;
};

/* Of one network namespace. */
struct xprtrdma_servers {
	spinlock_t lock;		/* guards these, their rails and their users */
	struct list_head list;
	u32 alternates;
};

void xprtrdma_servers_init(struct xprtrdma_servers *servers);
void xprtrdma_servers_clear(struct xprtrdma_servers *servers);

/* The administrator's commands. Documentation/ABI/procfs-rpcrdma lists their errors. */
int xprtrdma_server_add_rail(struct xprtrdma_servers *servers,
			     const struct sockaddr_storage *address,
			     const struct xprtrdma_rail_spec *spec);
int xprtrdma_server_delete_rail(struct xprtrdma_servers *servers,
				const struct sockaddr_storage *address,
				const struct xprtrdma_rail_spec *spec);
int xprtrdma_server_reconnect(struct xprtrdma_servers *servers,
			      const struct sockaddr_storage *address,
			      const struct xprtrdma_rail_spec *spec);
int xprtrdma_server_ask(struct xprtrdma_servers *servers, const struct sockaddr_storage *address,
			u32 request);

/* A server is allocated first, so that it can be listed and joined under one hold of the lock. */
struct xprtrdma_server *xprtrdma_server_alloc(const struct sockaddr_storage *address, gfp_t gfp);
struct xprtrdma_server *xprtrdma_server_enlist(struct xprtrdma_servers *servers,
					       struct xprtrdma_server *fresh);
void xprtrdma_server_free_if_unused(struct xprtrdma_server *server);
struct xprtrdma_server *xprtrdma_server_find(struct xprtrdma_servers *servers,
					     const struct sockaddr_storage *address);
bool xprtrdma_server_is_at(const struct xprtrdma_server *server,
			   const struct sockaddr_storage *address);
void xprtrdma_server_alert(struct xprtrdma_server *server);
void xprtrdma_server_drop_root(struct xprtrdma_server *server, struct xprtrdma_server_root *root);
void xprtrdma_server_follow_tcp_fallback(struct xprtrdma_server *server);

struct xprtrdma_target xprtrdma_server_target(const struct xprtrdma_server *server, u32 rail,
					      u16 rdma_port);
bool xprtrdma_server_has_rail(const struct xprtrdma_server *server,
			      const struct xprtrdma_target *target);
struct rpcrdma_identity xprtrdma_target_identity(const struct xprtrdma_target *target, int xprt);

#endif
