/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_RAILS_SELECTOR_H
#define XPRTRDMA_RAILS_SELECTOR_H

#include "server.h"

/* Unanswered calls that may be resent only from @source, unless a rail allows otherwise. */
struct xprtrdma_binding {
	u32 calls;			/* can fall at any time */
	u32 gpu_calls;			/* of those */
	struct sockaddr_storage source;	/* with a port only for TCP; changes between attempts */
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
	u16 rdma_port;			/* the mount's */
	bool is_cut_off;		/* from that connection's rail, when it last tried */
};

/* Returns its server, if it has one. */
static inline struct xprtrdma_server *xprtrdma_selector_lock(struct xprtrdma_selector *selector)
	__acquires(&selector->servers->lock)
{
	spin_lock(&selector->servers->lock);
	return selector->server;
}

static inline void xprtrdma_selector_unlock(struct xprtrdma_selector *selector)
	__releases(&selector->servers->lock)
{
	spin_unlock(&selector->servers->lock);
}

/* Under that lock. */
void xprtrdma_selector_attach(struct xprtrdma_selector *selector, struct xprtrdma_server *server);
void xprtrdma_selector_detach(struct xprtrdma_selector *selector);
void xprtrdma_selector_judge(struct xprtrdma_server *server, u32 number,
			     const struct rpcrdma_cause *cause);

int xprtrdma_selector_join(struct xprtrdma_selector *selector, struct sockaddr_storage address,
			   const void *mount);
void xprtrdma_selector_leave(struct xprtrdma_selector *selector);

/* For an attempt, and the connection that it makes. */
struct xprtrdma_target xprtrdma_selector_choose(struct xprtrdma_selector *selector);
bool xprtrdma_selector_find(struct xprtrdma_selector *selector, u32 rail,
			    struct xprtrdma_target *target);
u32 xprtrdma_selector_find_tcp(struct xprtrdma_selector *selector);
bool xprtrdma_selector_has_choice(struct xprtrdma_selector *selector);
bool xprtrdma_selector_allows_source(struct xprtrdma_selector *selector,
				     const struct sockaddr_storage *source);
enum rpcrdma_reason xprtrdma_selector_review_attempt(struct xprtrdma_selector *selector);
void xprtrdma_selector_opened(struct xprtrdma_selector *selector, bool greeted);
void xprtrdma_selector_note_drain(struct xprtrdma_selector *selector);
bool xprtrdma_selector_takes_any_call(struct xprtrdma_selector *selector);
void xprtrdma_selector_note_traffic(struct xprtrdma_selector *selector, u64 heard_at,
				    bool has_calls);
u32 xprtrdma_selector_take_requests(struct xprtrdma_selector *selector);
bool xprtrdma_selector_ended(struct xprtrdma_selector *selector,
			     const struct xprtrdma_target *target, struct xprtrdma_outcome *outcome);
bool xprtrdma_selector_is_stranded(struct xprtrdma_selector *selector);
void xprtrdma_selector_avoid(struct xprtrdma_selector *selector, struct xprtrdma_selector *stranded);

/* For moves. */
enum rpcrdma_reason xprtrdma_selector_review(struct xprtrdma_selector *selector,
					     bool takes_callbacks, bool needs_rdma);
bool xprtrdma_selector_has_lost_rail(struct xprtrdma_selector *selector);
void xprtrdma_selector_succeed(struct xprtrdma_selector *selector, struct xprtrdma_selector *before);
void xprtrdma_selector_stay(struct xprtrdma_selector *selector);
bool xprtrdma_selector_is_moving(struct xprtrdma_selector *selector);
void xprtrdma_selector_stop_moving(struct xprtrdma_selector *selector);

#endif
