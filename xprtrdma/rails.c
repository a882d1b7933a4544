// SPDX-License-Identifier: GPL-2.0
/*
 * Which rail a link takes to its server, and how each rail has fared.
 *
 * A link keeps its rail for as long as that works, because a new source address
 * defeats the server's reply cache. The caller holds the lock of the namespace's
 * servers. Nothing here sleeps or touches a device.
 */
#include "rails.h"

#define MAX_HOLD_SHIFT		6U
#define FORGIVEN_AFTER		(15U * 60 * 1000)
/* So many connections in a row, each lost so young, drive a link off its rail. */
#define SHORT_LIFE		10000U
#define TOO_MANY_SHORT_LIVES	8U
/* After a move has come to nothing. */
#define STAY			30000U
/* A link that waits for a slow server hears from it only when it probes, by default every 2 s. */
#define RECENTLY		3000U
#define SCOUT_PAUSE_FACTOR	8U
#define LONGEST_SCOUT_PAUSE	120000U

static void xprtrdma_rail_enter(struct xprtrdma_rail *rail, enum xprtrdma_health health, u64 now)
{
	rail->health = health;
	rail->since = now;
}

static void xprtrdma_rail_reset(struct xprtrdma_rail *rail, u64 now)
{
	*rail = (struct xprtrdma_rail){ XPRTRDMA_RAIL_UNTRIED, now };
}

/* Returns true if that is news. */
bool xprtrdma_rail_fail(struct xprtrdma_rail *rail, u64 now)
{
	rail->tried_at = now;
	if (rail->health == XPRTRDMA_RAIL_DOWN)
		return false;
	if (rail->health == XPRTRDMA_RAIL_UP && now >= rail->since + FORGIVEN_AFTER)
		rail->falls = 0;
	rail->falls++;
	rail->fell_at = now;
	xprtrdma_rail_enter(rail, XPRTRDMA_RAIL_DOWN, now);
	return true;
}

/* A scout that gets through costs the server a queue pair. The longer that takes, the fewer go. */
void xprtrdma_rail_pace(struct xprtrdma_rail *rail, const struct rpcrdma_cause *cause, u32 took)
{
	bool set_up = !cause->reason || cause->reason == RPCRDMA_CAUSE_RPC_TIMEOUT;

	rail->pause = set_up ? min(SCOUT_PAUSE_FACTOR * took, LONGEST_SCOUT_PAUSE) : 0;
}

/* It keeps its connections, but draws no more until a scout has passed it. */
void xprtrdma_rail_doubt(struct xprtrdma_rail *rail, u64 now)
{
	if (rail->health == XPRTRDMA_RAIL_UP)
		xprtrdma_rail_enter(rail, XPRTRDMA_RAIL_UNTRIED, now);
}

/* It has healed once it has worked for @hold, doubled for each earlier fall. Returns true then. */
bool xprtrdma_rail_pass(struct xprtrdma_rail *rail, u32 hold, u64 now)
{
	rail->tried_at = now;
	if (rail->health == XPRTRDMA_RAIL_UNTRIED)
		xprtrdma_rail_enter(rail, XPRTRDMA_RAIL_UP, now);
	if (rail->health == XPRTRDMA_RAIL_DOWN)
		xprtrdma_rail_enter(rail, XPRTRDMA_RAIL_HEALING, now);
	if (rail->health != XPRTRDMA_RAIL_HEALING ||
	    now < rail->since + ((u64)hold << min(rail->falls - 1, MAX_HOLD_SHIFT)))
		return false;
	xprtrdma_rail_enter(rail, XPRTRDMA_RAIL_UP, now);
	return true;
}

void xprtrdma_rails_init(struct xprtrdma_rails *rails, u64 now)
{
	*rails = (struct xprtrdma_rails){ .pinned = XPRTRDMA_NO_RAIL };
	xprtrdma_rail_reset(&rails->rail[0], now);
	INIT_LIST_HEAD(&rails->riders);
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

	/* A lone rail is never scouted, so it has had no chance to be forgiven. */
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
	struct xprtrdma_rider *rider;

	rails->rail[number].health = XPRTRDMA_RAIL_ABSENT;
	xprtrdma_rails_forget(&rails->pinned, number);
	list_for_each_entry(rider, &rails->riders, node) {
		xprtrdma_rails_forget(&rider->rail, number);
		xprtrdma_rails_forget(&rider->heading, number);
		xprtrdma_rails_forget(&rider->scouting, number);
		xprtrdma_rails_forget(&rider->opened_on, number);
		rider->tried &= ~(1U << number);
		rider->barred = 0;
	}
}

void xprtrdma_rails_lift_bars(struct xprtrdma_rails *rails)
{
	struct xprtrdma_rider *rider;

	list_for_each_entry(rider, &rails->riders, node)
		rider->barred = 0;
}

void xprtrdma_rails_order_reconnect(struct xprtrdma_rails *rails, u32 pinned)
{
	struct xprtrdma_rider *rider;

	rails->pinned = pinned;
	list_for_each_entry(rider, &rails->riders, node) {
		rider->ordered = rider->connected;
		rider->barred = 0;
		if (!rider->connected)
			rider->heading = XPRTRDMA_NO_RAIL;
	}
}

/* The rail that most needs a scout. One that is up needs none. */
u32 xprtrdma_rails_find_due(const struct xprtrdma_rails *rails, u32 interval, u64 now)
{
	u32 number, due = XPRTRDMA_NO_RAIL, taken = 0;
	const struct xprtrdma_rider *rider;

	if (xprtrdma_rails_count(rails) == 1)
		return XPRTRDMA_NO_RAIL;
	list_for_each_entry(rider, &rails->riders, node)
		taken |= 1U << rider->scouting;
	xprtrdma_for_each_rail(number, rails) {
		const struct xprtrdma_rail *rail = &rails->rail[number];

		if (rail->health == XPRTRDMA_RAIL_UP || taken & 1U << number ||
		    (rail->tried_at && now < rail->tried_at + max(interval, rail->pause)))
			continue;
		if (due == XPRTRDMA_NO_RAIL || rail->tried_at < rails->rail[due].tried_at)
			due = number;
	}
	return due;
}

void xprtrdma_rider_join(struct xprtrdma_rails *rails, struct xprtrdma_rider *rider)
{
	*rider = (struct xprtrdma_rider){
		.rail = XPRTRDMA_NO_RAIL, .heading = XPRTRDMA_NO_RAIL, .scouting = XPRTRDMA_NO_RAIL,
		.opened_on = XPRTRDMA_NO_RAIL,
	};
	list_add_tail(&rider->node, &rails->riders);
}

/* With no rider, nothing would keep the rails' health up to date. */
void xprtrdma_rider_leave(struct xprtrdma_rails *rails, struct xprtrdma_rider *rider, u64 now)
{
	u32 number;

	list_del(&rider->node);
	if (list_empty(&rails->riders))
		xprtrdma_for_each_rail(number, rails)
			xprtrdma_rail_reset(&rails->rail[number], now);
}

static bool xprtrdma_rails_works(const struct xprtrdma_rails *rails, u32 number)
{
	return number != XPRTRDMA_NO_RAIL && rails->rail[number].health != XPRTRDMA_RAIL_DOWN;
}

/* How many other links of the rider's mount are on a rail, or on their way to it. */
static u32 xprtrdma_rider_company(const struct xprtrdma_rails *rails,
				  const struct xprtrdma_rider *rider, u32 number)
{
	const struct xprtrdma_rider *other;
	u32 count = 0;

	list_for_each_entry(other, &rails->riders, node)
		count += other != rider && other->mount == rider->mount && other->heading == number;
	return count;
}

static bool xprtrdma_rider_prefers(const struct xprtrdma_rails *rails,
				   const struct xprtrdma_rider *rider, u32 one, u32 other)
{
	enum xprtrdma_health ours = max(rails->rail[one].health, XPRTRDMA_RAIL_UP);
	enum xprtrdma_health theirs = max(rails->rail[other].health, XPRTRDMA_RAIL_UP);

	if (ours != theirs)
		return ours < theirs;
	if (ours == XPRTRDMA_RAIL_DOWN)
		return rails->rail[one].tried_at < rails->rail[other].tried_at;
	if (one == rails->pinned || other == rails->pinned)
		return one == rails->pinned;
	return xprtrdma_rider_company(rails, rider, one) <
	       xprtrdma_rider_company(rails, rider, other);
}

/* Of equals, the lowest number. @excluded has a bit for each rail. */
static u32 xprtrdma_rider_best(const struct xprtrdma_rails *rails,
			       const struct xprtrdma_rider *rider, u32 excluded)
{
	u32 number, best = XPRTRDMA_NO_RAIL;

	xprtrdma_for_each_rail(number, rails)
		if (!((excluded | rider->barred) & 1U << number) &&
		    (best == XPRTRDMA_NO_RAIL || xprtrdma_rider_prefers(rails, rider, number, best)))
			best = number;
	return best;
}

static void xprtrdma_rider_end_round(struct xprtrdma_rider *rider)
{
	rider->tried = 0;
	rider->timed_out = false;
	rider->moving = false;
}

/* For the next attempt. There always is a rail, even if all are down. */
u32 xprtrdma_rider_choose(const struct xprtrdma_rails *rails, struct xprtrdma_rider *rider)
{
	if (xprtrdma_rider_best(rails, rider, 0) == XPRTRDMA_NO_RAIL)
		rider->barred = 0;
	if (xprtrdma_rider_best(rails, rider, rider->tried) == XPRTRDMA_NO_RAIL)
		xprtrdma_rider_end_round(rider);
	if (!xprtrdma_rails_works(rails, rider->heading) ||
	    (rider->tried | rider->barred) & 1U << rider->heading)
		rider->heading = xprtrdma_rider_best(rails, rider, rider->tried);
	if (rider->rail != rider->heading)
		rider->short_lives = 0;
	rider->rail = rider->heading;
	return rider->rail;
}

void xprtrdma_rider_connected(struct xprtrdma_rider *rider)
{
	xprtrdma_rider_end_round(rider);
	rider->heading = rider->rail;
	rider->opened_on = rider->rail;
	rider->barred = 0;
	rider->connected = true;
}

/* A rail on which some link hears from the server is not down, whatever another has met. */
bool xprtrdma_rails_contradict(const struct xprtrdma_rails *rails, u32 number,
			       const struct rpcrdma_cause *cause, u64 now)
{
	const struct xprtrdma_rider *rider;

	if (!cause->reason || cause->reason == RPCRDMA_CAUSE_DEVICE_REMOVED ||
	    cause->reason == RPCRDMA_CAUSE_NO_DEVICE)
		return false;
	list_for_each_entry(rider, &rails->riders, node)
		if (rider->rail == number && rider->heard_at && now < rider->heard_at + RECENTLY)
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
	case RPCRDMA_CAUSE_NOT_PROVEN:
	case RPCRDMA_CAUSE_NO_LISTENER:
	case RPCRDMA_CAUSE_REJECTED:
	case RPCRDMA_CAUSE_SETUP_FAILED:
		return XPRTRDMA_DOUBTFUL;
	default:
		return XPRTRDMA_BROKEN;
	}
}

static enum xprtrdma_blame xprtrdma_blame_for_loss(const struct xprtrdma_rail *rail,
						   struct xprtrdma_rider *rider,
						   const struct rpcrdma_cause *cause,
						   u64 started_at, u64 now)
{
	/* An idle connection may have died in the rail's last fall. */
	if (rpcrdma_cause_blames_path(cause))
		return started_at < rail->fell_at ? XPRTRDMA_BLAMELESS : XPRTRDMA_BROKEN;
	rider->short_lives = now < started_at + SHORT_LIFE ? rider->short_lives + 1 : 0;
	if (rider->short_lives < TOO_MANY_SHORT_LIVES)
		return XPRTRDMA_BLAMELESS;
	rider->tried |= 1U << rider->rail;
	rider->stays_until = now + STAY;
	return XPRTRDMA_DOUBTFUL;
}

/* A connection or an attempt is over. */
enum xprtrdma_blame xprtrdma_rider_ended(const struct xprtrdma_rails *rails,
					 struct xprtrdma_rider *rider,
					 const struct rpcrdma_cause *cause, u64 started_at, u64 now)
{
	bool was_connected = rider->connected, is_move = rpcrdma_cause_is_move(cause);
	enum xprtrdma_blame blame;

	/* Calls may be unanswered, so a move that was under way is off. */
	if (was_connected && !is_move)
		rider->heading = rider->rail;
	if ((rider->ordered || (!was_connected && cause->reason == RPCRDMA_CAUSE_RECONNECT_ASKED)) &&
	    xprtrdma_rails_works(rails, rails->pinned)) {
		rider->heading = rails->pinned;
		rider->tried = 0;
	}
	rider->moving |= rider->ordered;
	rider->connected = false;
	rider->heard_at = 0;
	rider->ordered = false;
	if (is_move || cause->reason == RPCRDMA_CAUSE_CLOSED || rpcrdma_cause_is_shortage(cause) ||
	    rider->rail == XPRTRDMA_NO_RAIL)
		return XPRTRDMA_BLAMELESS;
	blame = was_connected ?
		xprtrdma_blame_for_loss(&rails->rail[rider->rail], rider, cause, started_at, now) :
		xprtrdma_blame_for_attempt(cause);
	if (blame == XPRTRDMA_BARRED && rider->rail != rider->opened_on)
		rider->barred |= 1U << rider->rail;
	if (blame == XPRTRDMA_BROKEN && xprtrdma_rails_contradict(rails, rider->rail, cause, now))
		return XPRTRDMA_DOUBTFUL;
	return blame;
}

/* The server has answered a ping on this rail, so it is the only one worth trying next. */
bool xprtrdma_rider_follow(const struct xprtrdma_rails *rails, struct xprtrdma_rider *rider,
			   u32 number)
{
	if (number == XPRTRDMA_NO_RAIL || !rails->rail[number].health)
		return false;
	rider->tried = ~(1U << number) & ((1U << RPCRDMA_MAX_RAILS) - 1);
	rider->timed_out = false;
	return true;
}

/*
 * An attempt has failed. Returns true if another rail is to be tried at once.
 * Otherwise the round is over, and @cause now stands for all of it: if any rail
 * was only slow to answer, the next round must be more patient.
 */
bool xprtrdma_rider_try_next(const struct xprtrdma_rails *rails, struct xprtrdma_rider *rider,
			     struct rpcrdma_cause *cause)
{
	rider->tried |= 1U << rider->rail;
	rider->timed_out |= cause->reason == RPCRDMA_CAUSE_NO_ANSWER;
	if (xprtrdma_rider_best(rails, rider, rider->tried) != XPRTRDMA_NO_RAIL)
		return true;
	if (rider->timed_out)
		*cause = (struct rpcrdma_cause){ RPCRDMA_CAUSE_NO_ANSWER };
	xprtrdma_rider_end_round(rider);
	return false;
}

static bool xprtrdma_rider_is_drawn(const struct xprtrdma_rails *rails,
				    const struct xprtrdma_rider *rider, u32 target)
{
	if (rails->rail[target].health != XPRTRDMA_RAIL_UP || rider->rail == rails->pinned)
		return false;
	if (target == rails->pinned)
		return true;
	return !rider->takes_callbacks && xprtrdma_rider_company(rails, rider, target) <
					  xprtrdma_rider_company(rails, rider, rider->rail);
}

static enum rpcrdma_reason xprtrdma_rider_set_out(struct xprtrdma_rider *rider, u32 heading,
						  enum rpcrdma_reason reason)
{
	rider->heading = heading;
	rider->ordered = false;
	rider->moving = true;
	return reason;
}

/* Why a connected rider should now give up its connection, if it should. */
enum rpcrdma_reason xprtrdma_rider_review(const struct xprtrdma_rails *rails,
					  struct xprtrdma_rider *rider, u64 now)
{
	u32 target = xprtrdma_rider_best(rails, rider, 1U << rider->rail);
	bool has_target = xprtrdma_rails_works(rails, target);

	if (rider->ordered && xprtrdma_rails_works(rails, rails->pinned))
		return xprtrdma_rider_set_out(rider, rails->pinned, RPCRDMA_CAUSE_RECONNECT_ASKED);
	if (rider->ordered)
		return xprtrdma_rider_set_out(rider, has_target ? target : rider->rail,
					      RPCRDMA_CAUSE_RECONNECT_ASKED);
	if (rider->rail == XPRTRDMA_NO_RAIL)
		return xprtrdma_rider_set_out(rider, target, RPCRDMA_CAUSE_RAIL_DELETED);
	if (!has_target || now < rider->stays_until)
		return RPCRDMA_CAUSE_NONE;
	if (!xprtrdma_rails_works(rails, rider->rail))
		return xprtrdma_rider_set_out(rider, target, RPCRDMA_CAUSE_RAIL_DOWN);
	if (xprtrdma_rider_is_drawn(rails, rider, target))
		return xprtrdma_rider_set_out(rider, target, RPCRDMA_CAUSE_REBALANCED);
	return RPCRDMA_CAUSE_NONE;
}

/* Why a rider should give up its attempt to connect, if it should. An order clears its heading. */
enum rpcrdma_reason xprtrdma_rider_review_attempt(const struct xprtrdma_rails *rails,
						  const struct xprtrdma_rider *rider)
{
	if (rider->rail == XPRTRDMA_NO_RAIL)
		return RPCRDMA_CAUSE_RAIL_DELETED;
	if (rider->heading == XPRTRDMA_NO_RAIL && rider->rail != rails->pinned &&
	    xprtrdma_rails_works(rails, rails->pinned))
		return RPCRDMA_CAUSE_RECONNECT_ASKED;
	return RPCRDMA_CAUSE_NONE;
}

/* The move is off, because its calls were not answered in time. */
void xprtrdma_rider_stay(struct xprtrdma_rider *rider, u64 now)
{
	rider->heading = rider->rail;
	rider->moving = false;
	rider->stays_until = now + STAY;
}
