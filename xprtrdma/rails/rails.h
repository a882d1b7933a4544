/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_RAILS_RAILS_H
#define XPRTRDMA_RAILS_RAILS_H

#include <linux/list.h>
#include <rpcrdma/rails.h>

#include "health.h"

/* All times are in milliseconds. Rails go by number, and rail 0 is the mount's own address. */
#define XPRTRDMA_NO_RAIL RPCRDMA_MAX_RAILS

/* What the end of a connection or an attempt says of its rail. */
enum xprtrdma_blame {
	XPRTRDMA_BLAMELESS,
	XPRTRDMA_BARRED,		/* it may work, but has another source address */
	XPRTRDMA_DOUBTFUL,		/* it fails this link, perhaps through the link's own fault */
	XPRTRDMA_BROKEN,
};

/* One server's rails, and the links that use them. */
struct xprtrdma_rails {
	struct xprtrdma_rail rail[RPCRDMA_MAX_RAILS];
	u32 pinned;			/* where the administrator wants every link */
	u32 former_pin;			/* holds again if no link can move to that */
	bool pin_is_tentative;		/* until one has */
	u32 tolerated;			/* a round trip that our own load has been seen to cause */
	struct list_head users;
};

/* What the administrator can ask of an open connection, to test it. */
enum { XPRTRDMA_ASK_PROBE = 1, XPRTRDMA_ASK_DROP = 2 };

struct xprtrdma_rail_user {
	struct list_head node;
	void (*alert)(struct xprtrdma_rail_user *user);	/* have it look at its rail soon */
	const void *mount;		/* only compared: rail users of one mount spread out */
	u32 rail;			/* of its present or last attempt */
	u32 heading;			/* of its next */
	u32 checking;
	u32 tried;			/* a bit for each rail that has failed it in this round */
	bool timed_out;			/* on one of them */
	u32 opened_on;			/* the rail of its last connection */
	u32 barred;			/* a bit for each rail that its unanswered calls cannot take */
	u32 shunned;			/* and for each that its move is not to end on */
	u32 short_lives;		/* connections in a row that died young */
	u32 failed_moves;		/* in a row */
	u64 stays_until;
	u64 heard_at;			/* from the server, if it is connected */
	u32 asked;			/* of its present connection */
	bool has_calls;			/* in flight */
	bool takes_callbacks;		/* which stop for a while after any move */
	bool needs_rdma;		/* for some of its calls */
	bool connected;
	bool ordered;			/* to reconnect */
	bool moving;			/* it connects again even if no task asks */
};

#define xprtrdma_for_each_rail(number, rails)						\
	for ((number) = xprtrdma_rails_find_from(rails, 0); (number) != XPRTRDMA_NO_RAIL;	\
	     (number) = xprtrdma_rails_find_from(rails, (number) + 1))

u32 xprtrdma_rails_find_from(const struct xprtrdma_rails *rails, u32 number);
void xprtrdma_rails_init(struct xprtrdma_rails *rails, u64 now);
u32 xprtrdma_rails_count(const struct xprtrdma_rails *rails);
u32 xprtrdma_rails_add(struct xprtrdma_rails *rails, u64 now);
void xprtrdma_rails_remove(struct xprtrdma_rails *rails, u32 number);
void xprtrdma_rails_order_reconnect(struct xprtrdma_rails *rails, u32 pinned);
void xprtrdma_rails_lift_bars(struct xprtrdma_rails *rails);
bool xprtrdma_rails_works(const struct xprtrdma_rails *rails, u32 number);
bool xprtrdma_rails_is_used(const struct xprtrdma_rails *rails, u32 number);
bool xprtrdma_rails_has_left_rdma(const struct xprtrdma_rails *rails);
bool xprtrdma_rails_contradict(const struct xprtrdma_rails *rails, u32 number,
			       const struct rpcrdma_cause *cause, u64 now);

void xprtrdma_rail_user_join(struct xprtrdma_rails *rails, struct xprtrdma_rail_user *user);
void xprtrdma_rail_user_leave(struct xprtrdma_rails *rails, struct xprtrdma_rail_user *user,
			      u64 now);
u32 xprtrdma_rail_user_choose(const struct xprtrdma_rails *rails, struct xprtrdma_rail_user *user);
void xprtrdma_rail_user_connected(struct xprtrdma_rails *rails, struct xprtrdma_rail_user *user);
u32 xprtrdma_rail_user_find_tcp(const struct xprtrdma_rails *rails,
				const struct xprtrdma_rail_user *user);
enum xprtrdma_blame xprtrdma_rail_user_ended(const struct xprtrdma_rails *rails,
					     struct xprtrdma_rail_user *user,
					     const struct rpcrdma_cause *cause, u64 started_at,
					     u64 now);
bool xprtrdma_rail_user_follow(const struct xprtrdma_rails *rails, struct xprtrdma_rail_user *user,
			       u32 number);
bool xprtrdma_rail_user_try_next(const struct xprtrdma_rails *rails,
				 struct xprtrdma_rail_user *user,
				 struct rpcrdma_cause *cause);
enum rpcrdma_reason xprtrdma_rail_user_review(struct xprtrdma_rails *rails,
					      struct xprtrdma_rail_user *user, u64 now);
enum rpcrdma_reason xprtrdma_rail_user_review_attempt(const struct xprtrdma_rails *rails,
						      const struct xprtrdma_rail_user *user);
void xprtrdma_rail_user_succeed(struct xprtrdma_rail_user *user, struct xprtrdma_rail_user *before);
void xprtrdma_rail_user_stay(struct xprtrdma_rails *rails, struct xprtrdma_rail_user *user, u64 now);
u32 xprtrdma_rails_find_due(const struct xprtrdma_rails *rails, u32 interval, u64 now);

#endif
