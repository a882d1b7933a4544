// SPDX-License-Identifier: GPL-2.0
/*
 * Which rail a link takes to its server, and when it moves to another.
 *
 * A link keeps its rail for as long as that works, because a new source address
 * defeats the server's reply cache. The caller holds the lock of the namespace's
 * servers. Nothing here sleeps or touches a device.
 */
#include "rails.h"

#define ALL_RAILS		((1U << RPCRDMA_MAX_RAILS) - 1)
/* So many connections in a row, each lost so young, drive a link off its rail. */
#define SHORT_LIFE		10000U
#define TOO_MANY_SHORT_LIVES	8U
/* After a move has come to nothing. Each costs the server a queue pair, so this grows. */
#define STAY			30000U
#define MAX_STAY_SHIFT		4U
/* A link that waits for a slow server hears from it only when it probes, by default every 2 s. */
#define RECENTLY		3000U

void xprtrdma_rails_init(struct xprtrdma_rails *rails, u64 now)
{
	*rails = (struct xprtrdma_rails){ .pinned = XPRTRDMA_NO_RAIL };
	xprtrdma_rail_reset(&rails->rail[0], now);
	INIT_LIST_HEAD(&rails->users);
}

u32 xprtrdma_rails_find_from(const struct xprtrdma_rails *rails, u32 number)
{
	for (; number < RPCRDMA_MAX_RAILS; number++)
		if (rails->rail[number].health)
			return number;
	return XPRTRDMA_NO_RAIL;
}

u32 xprtrdma_rails_count(const struct xprtrdma_rails *rails)
{
	u32 number, count = 0;

	xprtrdma_for_each_rail(number, rails)
		count++;
	return count;
}

/* Returns the new rail's number, or XPRTRDMA_NO_RAIL if none is free. */
u32 xprtrdma_rails_add(struct xprtrdma_rails *rails, u64 now)
{
	u32 number = 1;

	/* A lone rail is never checked, so it has had no chance to be forgiven. */
	if (xprtrdma_rails_count(rails) == 1)
		rails->rail[0].falls = min(rails->rail[0].falls, 1U);
	while (number < RPCRDMA_MAX_RAILS && rails->rail[number].health)
		number++;
	if (number < RPCRDMA_MAX_RAILS)
		xprtrdma_rail_reset(&rails->rail[number], now);
	return number;
}

static void xprtrdma_rails_forget(u32 *place, u32 number)
{
	if (*place == number)
		*place = XPRTRDMA_NO_RAIL;
}

/* Nothing refers to the number afterwards, so a new rail can have it at once. */
void xprtrdma_rails_remove(struct xprtrdma_rails *rails, u32 number)
{
	struct xprtrdma_rail_user *user;

	rails->rail[number].health = XPRTRDMA_RAIL_ABSENT;
	xprtrdma_rails_forget(&rails->pinned, number);
	xprtrdma_rails_forget(&rails->former_pin, number);
	list_for_each_entry(user, &rails->users, node) {
		xprtrdma_rails_forget(&user->rail, number);
		xprtrdma_rails_forget(&user->heading, number);
		xprtrdma_rails_forget(&user->checking, number);
		xprtrdma_rails_forget(&user->opened_on, number);
		user->tried &= ~(1U << number);
		user->barred = 0;
	}
}

void xprtrdma_rails_lift_bars(struct xprtrdma_rails *rails)
{
	struct xprtrdma_rail_user *user;

	list_for_each_entry(user, &rails->users, node)
		user->barred = 0;
}

void xprtrdma_rails_order_reconnect(struct xprtrdma_rails *rails, u32 pinned)
{
	struct xprtrdma_rail_user *user;

	if (!rails->pin_is_tentative)
		rails->former_pin = rails->pinned;
	rails->pinned = pinned;
	rails->pin_is_tentative = false;
	list_for_each_entry(user, &rails->users, node) {
		rails->pin_is_tentative |= user->connected && pinned != XPRTRDMA_NO_RAIL;
		user->ordered = user->connected;
		user->failed_moves = 0;
		user->barred = 0;
		if (!user->connected)
			user->heading = XPRTRDMA_NO_RAIL;
	}
}

/* The rail that most needs a rail check. A lone one needs none, unless it is drained. */
u32 xprtrdma_rails_find_due(const struct xprtrdma_rails *rails, u32 interval, u64 now)
{
	u32 number, due = XPRTRDMA_NO_RAIL, taken = 0;
	const struct xprtrdma_rail_user *user;

	if (xprtrdma_rails_count(rails) == 1 && rails->rail[0].health != XPRTRDMA_RAIL_DRAINED)
		return XPRTRDMA_NO_RAIL;
	list_for_each_entry(user, &rails->users, node)
		taken |= 1U << user->checking;
	xprtrdma_for_each_rail(number, rails) {
		const struct xprtrdma_rail *rail = &rails->rail[number];

		if (taken & 1U << number || !xprtrdma_rail_is_due(rail, interval, now))
			continue;
		if (due == XPRTRDMA_NO_RAIL || rail->tried_at < rails->rail[due].tried_at)
			due = number;
	}
	return due;
}

void xprtrdma_rail_user_join(struct xprtrdma_rails *rails, struct xprtrdma_rail_user *user)
{
	*user = (struct xprtrdma_rail_user){
		.rail = XPRTRDMA_NO_RAIL, .heading = XPRTRDMA_NO_RAIL, .checking = XPRTRDMA_NO_RAIL,
		.opened_on = XPRTRDMA_NO_RAIL,
	};
	list_add_tail(&user->node, &rails->users);
}

/* With no rail user, nothing would keep the rails' health up to date. */
void xprtrdma_rail_user_leave(struct xprtrdma_rails *rails, struct xprtrdma_rail_user *user,
			      u64 now)
{
	u32 number;

	list_del(&user->node);
	if (list_empty(&rails->users))
		xprtrdma_for_each_rail(number, rails)
			xprtrdma_rail_reset(&rails->rail[number], now);
}

bool xprtrdma_rails_works(const struct xprtrdma_rails *rails, u32 number)
{
	return number != XPRTRDMA_NO_RAIL && rails->rail[number].health < XPRTRDMA_RAIL_DOWN;
}

bool xprtrdma_rails_is_used(const struct xprtrdma_rails *rails, u32 number)
{
	const struct xprtrdma_rail_user *user;

	list_for_each_entry(user, &rails->users, node)
		if (user->connected && user->rail == number)
			return true;
	return false;
}

bool xprtrdma_rails_has_left_rdma(const struct xprtrdma_rails *rails)
{
	u32 number;

	xprtrdma_for_each_rail(number, rails)
		if (xprtrdma_rail_is_tcp(&rails->rail[number]) && xprtrdma_rails_is_used(rails, number))
			return true;
	return false;
}

/* How many other links of the rail user's mount are on a rail, or on their way to it. */
static u32 xprtrdma_rail_user_company(const struct xprtrdma_rails *rails,
				      const struct xprtrdma_rail_user *user, u32 number)
{
	const struct xprtrdma_rail_user *other;
	u32 count = 0;

	list_for_each_entry(other, &rails->users, node)
		count += other != user && other->mount == user->mount && other->heading == number;
	return count;
}

/* The lower the better. TCP comes after every RDMA rail that works and is not drained. */
static u32 xprtrdma_rail_user_rank(const struct xprtrdma_rails *rails,
				   const struct xprtrdma_rail_user *user, u32 number)
{
	const struct xprtrdma_rail *rail = &rails->rail[number];
	enum xprtrdma_health health = max_t(u32, rail->health, XPRTRDMA_RAIL_UP);

	if (health > XPRTRDMA_RAIL_DRAINED || (health == XPRTRDMA_RAIL_DRAINED && !user->needs_rdma))
		return health << 16;
	if (number == rails->pinned && health == XPRTRDMA_RAIL_UP && !rail->is_unproven)
		return 0;
	return xprtrdma_rail_is_tcp(rail) << 12 | rail->is_unproven << 8 | health << 4 | rail->tier;
}

static bool xprtrdma_rail_user_prefers(const struct xprtrdma_rails *rails,
				       const struct xprtrdma_rail_user *user, u32 one, u32 other)
{
	u32 ours = xprtrdma_rail_user_rank(rails, user, one);
	u32 theirs = xprtrdma_rail_user_rank(rails, user, other);

	if (ours != theirs)
		return ours < theirs;
	if (!xprtrdma_rails_works(rails, one))
		return rails->rail[one].tried_at < rails->rail[other].tried_at;
	return xprtrdma_rail_user_company(rails, user, one) <
	       xprtrdma_rail_user_company(rails, user, other);
}

/* Of equals, the lowest number. @excluded has a bit for each rail. */
static u32 xprtrdma_rail_user_best(const struct xprtrdma_rails *rails,
				   const struct xprtrdma_rail_user *user, u32 excluded)
{
	u32 number, best = XPRTRDMA_NO_RAIL;

	xprtrdma_for_each_rail(number, rails)
		if (!((excluded | user->barred | user->shunned) & 1U << number) &&
		    (best == XPRTRDMA_NO_RAIL ||
		     xprtrdma_rail_user_prefers(rails, user, number, best)))
			best = number;
	return best;
}

static void xprtrdma_rail_user_end_round(struct xprtrdma_rail_user *user)
{
	user->tried = 0;
	user->shunned = 0;
	user->timed_out = false;
	user->moving = false;
}

/* For the next attempt. There always is a rail, even if all are down. */
u32 xprtrdma_rail_user_choose(const struct xprtrdma_rails *rails, struct xprtrdma_rail_user *user)
{
	if (xprtrdma_rail_user_best(rails, user, 0) == XPRTRDMA_NO_RAIL) {
		user->barred = 0;
		user->shunned = 0;
	}
	if (xprtrdma_rail_user_best(rails, user, user->tried) == XPRTRDMA_NO_RAIL)
		xprtrdma_rail_user_end_round(user);
	if (!xprtrdma_rails_works(rails, user->heading) ||
	    (user->tried | user->barred) & 1U << user->heading)
		user->heading = xprtrdma_rail_user_best(rails, user, user->tried);
	if (user->rail != user->heading)
		user->short_lives = 0;
	user->rail = user->heading;
	return user->rail;
}

/* The TCP rail that is left to it in this round, if its attempt over RDMA meets only silence. */
u32 xprtrdma_rail_user_find_tcp(const struct xprtrdma_rails *rails,
				const struct xprtrdma_rail_user *user)
{
	u32 number, excluded = user->tried;

	xprtrdma_for_each_rail(number, rails)
		if (!xprtrdma_rail_is_tcp(&rails->rail[number]) || !xprtrdma_rails_works(rails, number))
			excluded |= 1U << number;
	return xprtrdma_rail_user_best(rails, user, excluded);
}

void xprtrdma_rail_user_connected(struct xprtrdma_rails *rails, struct xprtrdma_rail_user *user)
{
	if (user->rail == rails->pinned)
		rails->pin_is_tentative = false;
	xprtrdma_rail_user_end_round(user);
	user->heading = user->rail;
	user->opened_on = user->rail;
	user->failed_moves = 0;
	user->barred = 0;
	user->asked = 0;
	user->connected = true;
}

/* A rail on which some link hears from the server is not down, whatever another has met. */
bool xprtrdma_rails_contradict(const struct xprtrdma_rails *rails, u32 number,
			       const struct rpcrdma_cause *cause, u64 now)
{
	const struct xprtrdma_rail_user *user;

	if (!cause->reason || cause->reason == RPCRDMA_CAUSE_DEVICE_REMOVED ||
	    cause->reason == RPCRDMA_CAUSE_NO_DEVICE)
		return false;
	list_for_each_entry(user, &rails->users, node)
		if (user->rail == number && user->heard_at && now < user->heard_at + RECENTLY)
			return true;
	return false;
}

/* A refusal has come along the rail, and may only mean that the mount names the wrong port. */
static enum xprtrdma_blame xprtrdma_blame_for_attempt(const struct rpcrdma_cause *cause)
{
	switch (cause->reason) {
	case RPCRDMA_CAUSE_STALE_CONNECTION:
		return XPRTRDMA_BLAMELESS;
	case RPCRDMA_CAUSE_CALLS_BOUND:
		return XPRTRDMA_BARRED;
	case RPCRDMA_CAUSE_WRONG_SERVER:
	case RPCRDMA_CAUSE_NOT_EXPORTED:
	case RPCRDMA_CAUSE_PROOF_DELAYED:
	case RPCRDMA_CAUSE_NOT_PROVEN:
	case RPCRDMA_CAUSE_NO_LISTENER:
	case RPCRDMA_CAUSE_NO_SOURCE_PORT:
	case RPCRDMA_CAUSE_REJECTED:
	case RPCRDMA_CAUSE_SETUP_FAILED:
		return XPRTRDMA_DOUBTFUL;
	default:
		return XPRTRDMA_BROKEN;
	}
}

static enum xprtrdma_blame xprtrdma_blame_for_loss(const struct xprtrdma_rail *rail,
						   struct xprtrdma_rail_user *user,
						   const struct rpcrdma_cause *cause,
						   u64 started_at, u64 now)
{
	/* An idle connection may have died in the rail's last fall. */
	if (rpcrdma_cause_blames_path(cause))
		return started_at < rail->fell_at ? XPRTRDMA_BLAMELESS : XPRTRDMA_BROKEN;
	user->short_lives = now < started_at + SHORT_LIFE ? user->short_lives + 1 : 0;
	if (user->short_lives < TOO_MANY_SHORT_LIVES)
		return XPRTRDMA_BLAMELESS;
	user->tried |= 1U << user->rail;
	user->stays_until = now + STAY;
	return XPRTRDMA_DOUBTFUL;
}

/* A connection or an attempt is over. */
enum xprtrdma_blame xprtrdma_rail_user_ended(const struct xprtrdma_rails *rails,
					     struct xprtrdma_rail_user *user,
					     const struct rpcrdma_cause *cause, u64 started_at,
					     u64 now)
{
	bool was_connected = user->connected, is_move = rpcrdma_cause_is_move(cause);
	enum xprtrdma_blame blame;

	/* Calls may be unanswered, so a move that was under way is off. */
	if (was_connected && !is_move) {
		user->heading = user->rail;
		user->shunned = 0;
	}
	if ((user->ordered || (!was_connected && cause->reason == RPCRDMA_CAUSE_RECONNECT_ASKED)) &&
	    xprtrdma_rails_works(rails, rails->pinned)) {
		user->heading = rails->pinned;
		user->tried = 0;
	}
	user->moving |= user->ordered;
	user->connected = false;
	user->heard_at = 0;
	user->ordered = false;
	if (is_move || cause->reason == RPCRDMA_CAUSE_CLOSED || rpcrdma_cause_is_shortage(cause) ||
	    user->rail == XPRTRDMA_NO_RAIL)
		return XPRTRDMA_BLAMELESS;
	blame = was_connected ?
		xprtrdma_blame_for_loss(&rails->rail[user->rail], user, cause, started_at, now) :
		xprtrdma_blame_for_attempt(cause);
	if (blame == XPRTRDMA_BARRED && user->rail != user->opened_on)
		user->barred |= 1U << user->rail;
	if (blame == XPRTRDMA_BROKEN && xprtrdma_rails_contradict(rails, user->rail, cause, now))
		return XPRTRDMA_DOUBTFUL;
	return blame;
}

/* The server has answered a ping on this rail, so it is the only one worth trying next. */
bool xprtrdma_rail_user_follow(const struct xprtrdma_rails *rails, struct xprtrdma_rail_user *user,
			       u32 number)
{
	if (number == XPRTRDMA_NO_RAIL || !rails->rail[number].health || user->shunned & 1U << number)
		return false;
	user->tried = ALL_RAILS & ~(1U << number);
	user->timed_out = false;
	return true;
}

/*
 * An attempt has failed. Returns true if another rail is to be tried at once.
 * Otherwise the round is over, and @cause now stands for all of it: if any rail
 * was only slow to answer, the next round must be more patient.
 */
bool xprtrdma_rail_user_try_next(const struct xprtrdma_rails *rails,
				 struct xprtrdma_rail_user *user,
				 struct rpcrdma_cause *cause)
{
	user->tried |= 1U << user->rail;
	user->timed_out |= cause->reason == RPCRDMA_CAUSE_NO_ANSWER;
	if (xprtrdma_rail_user_best(rails, user, user->tried) != XPRTRDMA_NO_RAIL)
		return true;
	if (user->timed_out)
		*cause = (struct rpcrdma_cause){ RPCRDMA_CAUSE_NO_ANSWER };
	xprtrdma_rail_user_end_round(user);
	return false;
}

/* Why a link whose own rail works should move to @number, if it should. */
static enum rpcrdma_reason xprtrdma_rail_user_attraction(const struct xprtrdma_rails *rails,
							 const struct xprtrdma_rail_user *user,
							 u32 number)
{
	const struct xprtrdma_rail *own = &rails->rail[user->rail], *target = &rails->rail[number];
	bool is_to_tcp = xprtrdma_rail_is_tcp(target);

	if (target->is_unproven || (is_to_tcp && user->needs_rdma))
		return RPCRDMA_CAUSE_NONE;
	/* Calls that wait for RDMA lose nothing if the rail falls again. */
	if (user->needs_rdma && xprtrdma_rail_is_tcp(own) && target->health != XPRTRDMA_RAIL_UNTRIED)
		return RPCRDMA_CAUSE_RAIL_HEALED;
	if (own->health == XPRTRDMA_RAIL_DRAINED && target->health < XPRTRDMA_RAIL_DRAINED)
		return RPCRDMA_CAUSE_PORT_DRAINED;
	if (user->rail == rails->pinned)
		return RPCRDMA_CAUSE_NONE;
	if (target->health != XPRTRDMA_RAIL_UP)
		return RPCRDMA_CAUSE_NONE;
	if (number == rails->pinned)
		return RPCRDMA_CAUSE_REBALANCED;
	if (own->health == XPRTRDMA_RAIL_SLOW && !is_to_tcp)
		return RPCRDMA_CAUSE_RAIL_SLOW;
	if (target->tier != own->tier)
		return target->tier < own->tier ? RPCRDMA_CAUSE_RAIL_HEALED : RPCRDMA_CAUSE_NONE;
	return !user->takes_callbacks && xprtrdma_rail_user_company(rails, user, number) <
					 xprtrdma_rail_user_company(rails, user, user->rail) ?
	       RPCRDMA_CAUSE_REBALANCED : RPCRDMA_CAUSE_NONE;
}

static enum rpcrdma_reason xprtrdma_rail_user_set_out(struct xprtrdma_rail_user *user, u32 heading,
						      u32 shunned, enum rpcrdma_reason reason)
{
	user->heading = heading;
	user->shunned = shunned;
	user->ordered = false;
	user->moving = true;
	return reason;
}

/* The rails that are worse than its own, or not proven. */
static u32 xprtrdma_rail_user_find_worse(const struct xprtrdma_rails *rails,
					 const struct xprtrdma_rail_user *user)
{
	u32 number, worse = 0;

	if (!xprtrdma_rails_works(rails, user->rail))
		return 0;
	xprtrdma_for_each_rail(number, rails) {
		const struct xprtrdma_rail *rail = &rails->rail[number];

		if (number != user->rail &&
		    (rail->tier > rails->rail[user->rail].tier || rail->is_unproven ||
		     rail->health >= XPRTRDMA_RAIL_SLOW))
			worse |= 1U << number;
	}
	return worse;
}

/* With a pin it goes there or nowhere, and only once that rail is proven. */
static enum rpcrdma_reason xprtrdma_rail_user_obey(struct xprtrdma_rails *rails,
						   struct xprtrdma_rail_user *user, u64 now)
{
	u32 worse = xprtrdma_rail_user_find_worse(rails, user);
	u32 target = xprtrdma_rail_user_best(rails, user, worse | 1U << user->rail);

	if (rails->pinned == XPRTRDMA_NO_RAIL)
		return xprtrdma_rail_user_set_out(user,
						  xprtrdma_rails_works(rails, target) ? target : user->rail,
						  worse, RPCRDMA_CAUSE_RECONNECT_ASKED);
	if (!xprtrdma_rails_works(rails, rails->pinned)) {
		user->ordered = false;
		xprtrdma_rail_user_stay(rails, user, now);
	}
	if (!user->ordered || rails->rail[rails->pinned].is_unproven)
		return RPCRDMA_CAUSE_NONE;
	return xprtrdma_rail_user_set_out(user, rails->pinned, ALL_RAILS & ~(1U << rails->pinned),
					  RPCRDMA_CAUSE_RECONNECT_ASKED);
}

/* Why a connected rail user should now give up its connection, if it should. */
enum rpcrdma_reason xprtrdma_rail_user_review(struct xprtrdma_rails *rails,
					      struct xprtrdma_rail_user *user, u64 now)
{
	u32 target = xprtrdma_rail_user_best(rails, user, 1U << user->rail);
	enum rpcrdma_reason reason = RPCRDMA_CAUSE_NONE;

	if (user->ordered)
		reason = xprtrdma_rail_user_obey(rails, user, now);
	if (reason)
		return reason;
	if (user->rail == XPRTRDMA_NO_RAIL)
		return xprtrdma_rail_user_set_out(user, target, 0, RPCRDMA_CAUSE_RAIL_DELETED);
	if (!xprtrdma_rails_works(rails, target))
		return RPCRDMA_CAUSE_NONE;
	if (rails->rail[user->rail].health == XPRTRDMA_RAIL_WRONG)
		return xprtrdma_rail_user_set_out(user, target, 0, RPCRDMA_CAUSE_RAIL_DOWN);
	if (now < user->stays_until)
		return RPCRDMA_CAUSE_NONE;
	/* If this connection has died with its rail, a move would only put off the probe. */
	if (!xprtrdma_rails_works(rails, user->rail) && user->has_calls &&
	    now >= user->heard_at + RECENTLY)
		return RPCRDMA_CAUSE_NONE;
	if (!xprtrdma_rails_works(rails, user->rail))
		return xprtrdma_rail_user_set_out(user, target, 0, RPCRDMA_CAUSE_RAIL_DOWN);
	reason = user->ordered ? RPCRDMA_CAUSE_NONE : xprtrdma_rail_user_attraction(rails, user, target);
	if (!reason)
		return RPCRDMA_CAUSE_NONE;
	/* Or the drain would send it back as soon as those calls are answered. */
	if (rails->rail[target].health == XPRTRDMA_RAIL_DRAINED)
		user->stays_until = now + STAY;
	return xprtrdma_rail_user_set_out(user, target, ALL_RAILS & ~(1U << target), reason);
}

/* Why a user should give up its attempt to connect, if it should. An order clears its heading. */
enum rpcrdma_reason xprtrdma_rail_user_review_attempt(const struct xprtrdma_rails *rails,
						      const struct xprtrdma_rail_user *user)
{
	if (user->rail == XPRTRDMA_NO_RAIL)
		return RPCRDMA_CAUSE_RAIL_DELETED;
	if (user->heading == XPRTRDMA_NO_RAIL && user->rail != rails->pinned &&
	    xprtrdma_rails_works(rails, rails->pinned))
		return RPCRDMA_CAUSE_RECONNECT_ASKED;
	return RPCRDMA_CAUSE_NONE;
}

/* @user has just joined, to make the connection that @before has set out for. */
void xprtrdma_rail_user_succeed(struct xprtrdma_rail_user *user, struct xprtrdma_rail_user *before)
{
	user->mount = before->mount;
	user->heading = before->heading;
	user->shunned = before->shunned;
	user->stays_until = before->stays_until;
	user->moving = true;
	before->heading = XPRTRDMA_NO_RAIL;
}

/* The move is off: no other connection could be made, or the calls were not answered in time. */
void xprtrdma_rail_user_stay(struct xprtrdma_rails *rails, struct xprtrdma_rail_user *user, u64 now)
{
	struct xprtrdma_rail_user *other;

	if (rails->pin_is_tentative && !user->ordered) {
		rails->pinned = rails->former_pin;
		rails->pin_is_tentative = false;
		list_for_each_entry(other, &rails->users, node)
			other->ordered = false;
	}
	user->heading = user->rail;
	user->shunned = 0;
	user->moving = false;
	user->stays_until = now + (STAY << min(user->failed_moves, MAX_STAY_SHIFT));
	user->failed_moves++;
}
