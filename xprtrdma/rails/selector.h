/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_RAILS_SELECTOR_H
#define XPRTRDMA_RAILS_SELECTOR_H

#include <rpcrdma/event.h>

#include "server.h"

/* Where one attempt to connect goes. */
struct xprtrdma_target {
	u32 rail;
	struct sockaddr_storage server;
	struct sockaddr_storage to;	/* with the port */
	struct sockaddr_storage from;
	bool keeps_source;		/* which is not the rail's own choice */
};

/* Unanswered calls that may be resent only from @source, unless a rail allows otherwise. */
struct xprtrdma_binding {
	u32 calls;			/* can fall at any time */
	struct sockaddr_storage source;	/* changes only between attempts */
};

/* How an attempt or a connection has ended. */
struct xprtrdma_outcome {
	struct rpcrdma_cause cause;
	u64 started_at;
	u32 overtaken_on;		/* the rail that answered a ping, or XPRTRDMA_NO_RAIL */
	bool was_querying;		/* for its path, when it was overtaken */
	bool was_open;
};

/* One path's place among its server's rails. Without a server, it has no say in anything. */
struct xprtrdma_selector {
	struct xprtrdma_servers *servers;
	void (*alert)(struct xprtrdma_rail_user *user);
	struct xprtrdma_binding bound;	/* its owner keeps this */

	/* Under servers->lock. */
	struct xprtrdma_server *server;
	struct xprtrdma_rail_user user;
	bool source_refused;		/* since its last connection, on account of @bound */
	bool is_cut_off;		/* from that connection's rail, when it last tried */
	u64 checking_since;
};

struct rpcrdma_identity xprtrdma_target_identity(const struct xprtrdma_target *target, int xprt);

int xprtrdma_selector_join(struct xprtrdma_selector *selector, struct sockaddr_storage address,
			   const void *mount);
void xprtrdma_selector_leave(struct xprtrdma_selector *selector);

/* For an attempt, and the connection that it makes. */
struct xprtrdma_target xprtrdma_selector_choose(struct xprtrdma_selector *selector, u16 port);
bool xprtrdma_selector_find(struct xprtrdma_selector *selector, u32 rail, u16 port,
			    struct xprtrdma_target *target);
bool xprtrdma_selector_has_choice(struct xprtrdma_selector *selector);
bool xprtrdma_selector_allows_source(struct xprtrdma_selector *selector,
				     const struct sockaddr_storage *source);
enum rpcrdma_reason xprtrdma_selector_review_attempt(struct xprtrdma_selector *selector);
void xprtrdma_selector_opened(struct xprtrdma_selector *selector,
			      const struct xprtrdma_target *target, bool greeted);
void xprtrdma_selector_note_traffic(struct xprtrdma_selector *selector, u64 heard_at,
				    bool has_calls);
u32 xprtrdma_selector_take_requests(struct xprtrdma_selector *selector);
bool xprtrdma_selector_ended(struct xprtrdma_selector *selector,
			     const struct xprtrdma_target *target, struct xprtrdma_outcome *outcome);
bool xprtrdma_selector_is_stranded(struct xprtrdma_selector *selector);
void xprtrdma_selector_avoid(struct xprtrdma_selector *selector, struct xprtrdma_selector *stranded);

/* For moves. */
enum rpcrdma_reason xprtrdma_selector_review(struct xprtrdma_selector *selector,
					     bool takes_callbacks);
bool xprtrdma_selector_has_lost_rail(struct xprtrdma_selector *selector);
void xprtrdma_selector_succeed(struct xprtrdma_selector *selector, struct xprtrdma_selector *before);
void xprtrdma_selector_stay(struct xprtrdma_selector *selector);
bool xprtrdma_selector_is_moving(struct xprtrdma_selector *selector);
void xprtrdma_selector_stop_moving(struct xprtrdma_selector *selector);

/* For rail checks. */
bool xprtrdma_selector_begin_check(struct xprtrdma_selector *selector,
				   struct xprtrdma_selector *sibling, u16 port,
				   struct xprtrdma_target *target);
void xprtrdma_selector_end_check(struct xprtrdma_selector *selector,
				 const struct xprtrdma_target *target,
				 const struct rpcrdma_cause *cause);

#endif
