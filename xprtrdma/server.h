/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_SERVER_H
#define XPRTRDMA_SERVER_H

#include <linux/socket.h>
#include <linux/spinlock.h>

#include "rails.h"

/* Where a rail leads, without a port. With no @from, the route decides. */
struct xprtrdma_way {
	struct sockaddr_storage to;
	struct sockaddr_storage from;
	bool unsafe_resend;		/* changing calls may come and go with any server */
};

/* It exists while it has a link, or anything that the administrator has set. */
struct xprtrdma_server {
	struct list_head node;
	struct xprtrdma_rails rails;
	struct xprtrdma_way ways[RPCRDMA_MAX_RAILS];
};

/* Of one network namespace. */
struct xprtrdma_servers {
	spinlock_t lock;		/* guards these, their rails and the links' rail users */
	struct list_head list;
	u32 alternates;
};

struct xprtrdma_link;
struct net;

struct xprtrdma_servers *xprtrdma_servers_of(struct net *net);
void xprtrdma_servers_init(struct xprtrdma_servers *servers);
void xprtrdma_servers_clear(struct xprtrdma_servers *servers);

/* The administrator's commands. Documentation/ABI/procfs-rpcrdma lists their errors. */
int xprtrdma_server_add_rail(struct xprtrdma_servers *servers,
			     const struct sockaddr_storage *address, const struct xprtrdma_way *way);
int xprtrdma_server_delete_rail(struct xprtrdma_servers *servers,
				const struct sockaddr_storage *address,
				const struct xprtrdma_way *way);
int xprtrdma_server_reconnect(struct xprtrdma_servers *servers,
			      const struct sockaddr_storage *address,
			      const struct xprtrdma_way *way);

int xprtrdma_server_join(struct xprtrdma_link *link);
void xprtrdma_server_leave(struct xprtrdma_link *link);

/* With the lock held. */
void xprtrdma_server_alert(struct xprtrdma_server *server);

#endif
