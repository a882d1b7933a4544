/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_RAILS_SERVER_H
#define XPRTRDMA_RAILS_SERVER_H

#include <linux/socket.h>
#include <linux/spinlock.h>

#include "rails.h"

/* Where a rail leads, without a port. With no @from, the route decides. */
struct xprtrdma_rail_spec {
	struct sockaddr_storage to;
	struct sockaddr_storage from;
	bool unsafe_resend;		/* changing calls may come and go with any server */
};

/* It exists while it has a user, or anything that the administrator has set. */
struct xprtrdma_server {
	struct list_head node;
	struct xprtrdma_servers *servers;	/* once it is listed */
	struct xprtrdma_rails rails;
	struct xprtrdma_rail_spec specs[RPCRDMA_MAX_RAILS];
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
bool xprtrdma_server_is_at(const struct xprtrdma_server *server,
			   const struct sockaddr_storage *address);
void xprtrdma_server_alert(struct xprtrdma_server *server);

#endif
