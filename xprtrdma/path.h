/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_PATH_H
#define XPRTRDMA_PATH_H

#include <rpcrdma/event.h>

#include "server.h"

/* All that an attempt needs to know of its rail. */
struct xprtrdma_route {
	u32 rail;
	struct sockaddr_storage server;
	struct xprtrdma_way way;	/* with the port */
	bool keeps_source;		/* which is not the rail's own choice */
};

/* A link's place among its server's rails. */
struct xprtrdma_path {
	struct xprtrdma_servers *servers;
	struct xprtrdma_server *server;	/* from the first attempt on; only the worker changes it */
	struct xprtrdma_rail_user user;
	const void *mount;		/* the SUNRPC switch that holds the mount's transports */
	struct work_struct checking;
	struct xprtrdma_rail_check *check;	/* under way, and still wanted */
};

struct xprtrdma_conn;

void xprtrdma_path_init(struct xprtrdma_link *link);
void xprtrdma_path_destroy(struct xprtrdma_link *link);

/* From the link's worker. */
int xprtrdma_path_choose(struct xprtrdma_link *link, struct xprtrdma_route *route);
bool xprtrdma_path_find_route(struct xprtrdma_link *link, u32 rail, struct xprtrdma_route *route);
bool xprtrdma_path_may_resend(struct xprtrdma_conn *conn);
bool xprtrdma_path_ends_attempt(struct xprtrdma_conn *conn);
void xprtrdma_path_opened(struct xprtrdma_conn *conn);
void xprtrdma_path_review(struct xprtrdma_conn *conn);
bool xprtrdma_path_ended(struct xprtrdma_conn *conn, struct rpcrdma_cause *cause);
bool xprtrdma_path_has_choice(struct xprtrdma_link *link);
bool xprtrdma_path_is_moving(struct xprtrdma_link *link);
void xprtrdma_path_rest(struct xprtrdma_link *link);

#endif
