// SPDX-License-Identifier: GPL-2.0
/*
 * How long an attempt to connect is waited for.
 *
 * A server sets up every request that reaches it, even one that has been withdrawn,
 * so a client that gives up and asks again only lengthens the queue. Yet the CM
 * resends a lost request only after four seconds, and never on another rail.
 *
 * So a ping goes with each request and shares its fate. If that is answered, the
 * request has arrived, and we wait for as long as the server lives. Until then more
 * pings follow. A busy server answers them in order; one that overtakes the first
 * shows that the request was lost, and that there is a way now.
 *
 * Now and then the request or its answer alone is lost. Our server can tell; see inquiry.h.
 *
 * This belongs to the path's worker. Nothing here sleeps or touches the device.
 */
#include "patience.h"

/*
 * A request must not be given up just after the CM has resent it, for its answer may
 * be queued. Unless it is stretched, the first limit is by default seconds clear of that.
 * Later ones are spread, and come before the CM's last try, which can draw no MRA.
 */
#define INTERVALS_OF_SILENCE	8U
#define LATER_INTERVALS		16U
#define LATER_SPREAD		24U
/* About as long as the CM itself waits for a server that keeps asking for time. */
#define LONGEST_WAIT		(20U * 60 * 1000)
/* A ping that is answered sooner was not lost. */
#define CM_RESEND		4000U
/* The request's answer may be here already, and wait for slow firmware to ready our queue pair. */
#define FIRMWARE_GRACE		750U
#define SLOW_REFUSAL		500U
#define MAX_STRETCH		16U

void xprtrdma_patience_init(struct xprtrdma_patience *patience,
			    const struct xprtrdma_backoff *backoff, u32 interval, u32 random, u64 now)
{
	*patience = (struct xprtrdma_patience){
		.interval = interval,
		.stretch = 1,
		.limit = INTERVALS_OF_SILENCE * interval,
		.began = now,
		.pinged_at = now,
		.path_worked = backoff->path_worked,
	};
	if (backoff->timeouts)
		patience->limit = LATER_INTERVALS * interval + random % (LATER_SPREAD * interval);
}

/*
 * The step is the request itself. Returns true if its ping is to go now. A server that
 * was slow to refuse us is crowded, and a whole cluster's pings would keep it so. Then
 * the ping waits until the next refusal is overdue, and may miss the request's loss.
 * Later ones wait as long, unless they may find another rail.
 */
bool xprtrdma_patience_request(struct xprtrdma_patience *patience,
			       const struct xprtrdma_backoff *backoff, bool has_choice)
{
	u32 overdue = 2 * backoff->refused_in;

	patience->may_inquire = patience->began + patience->interval < backoff->inquires_until;
	if (backoff->refused_in < SLOW_REFUSAL)
		return true;
	patience->owes_ping = true;
	if (has_choice)
		patience->pinged_at += min(overdue, 3 * patience->interval);
	else
		patience->stretch = min(2 + overdue / patience->interval, MAX_STRETCH);
	return false;
}

/* With no pings, as on iWARP, a queue looks like silence, and only long waits get through. */
void xprtrdma_patience_request_unpinged(struct xprtrdma_patience *patience,
					const struct xprtrdma_backoff *backoff, bool has_choice)
{
	patience->limit <<= patience->path_worked && !has_choice ? 3 : min(backoff->timeouts / 2, 2U);
}

/* A later ping has been answered. The attempt's own rail gets a moment to do the same. */
void xprtrdma_patience_overtaken(struct xprtrdma_patience *patience, bool on_own_rail,
				 u32 round_trip, u64 now)
{
	if (patience->withdraw_at && (patience->own_rail_works || !on_own_rail))
		return;
	patience->own_rail_works = on_own_rail;
	patience->withdraw_at = now;
	if (!on_own_rail)
		patience->withdraw_at += XPRTRDMA_PATIENCE_TICK + round_trip;
}

/* The attempt's own ping has been answered. A server that was slow to do so may get slower. */
void xprtrdma_patience_heard(struct xprtrdma_patience *patience, u32 round_trip, u64 now)
{
	if (!patience->heard_at) {
		patience->reached_at = now - (round_trip < CM_RESEND ? round_trip : 0);
		patience->limit = INTERVALS_OF_SILENCE * patience->interval;
		/* A crowded server is spared. */
		patience->may_inquire &= now < patience->began + patience->interval;
	}
	patience->heard_at = now;
	patience->pinged_at = 0;
	patience->limit = max(patience->limit, 4 * min(round_trip, LONGEST_WAIT));
}

void xprtrdma_patience_none_waits(struct xprtrdma_patience *patience, u32 round_trip, u64 now)
{
	u64 lost_at = now + FIRMWARE_GRACE + round_trip;

	if (!patience->lost_at && lost_at < patience->began + CM_RESEND)
		patience->lost_at = lost_at;
}

/* The CM would resend the request before an answer at the next review could have us ask again. */
bool xprtrdma_patience_is_past_inquiry(const struct xprtrdma_patience *patience, u64 now)
{
	return now + XPRTRDMA_PATIENCE_TICK + FIRMWARE_GRACE >= patience->began + CM_RESEND;
}

void xprtrdma_patience_renew(struct xprtrdma_patience *patience, u64 now)
{
	patience->began = now;
}

static enum xprtrdma_patience_verdict
xprtrdma_patience_review_queued(struct xprtrdma_patience *patience, u64 now)
{
	if (patience->lost_at)
		return now < patience->lost_at ? XPRTRDMA_KEEP_WAITING : XPRTRDMA_LOST;
	if (patience->may_inquire && now >= patience->began + patience->interval) {
		patience->may_inquire = false;
		if (!xprtrdma_patience_is_past_inquiry(patience, now))
			return XPRTRDMA_INQUIRE;
	}
	if (now >= patience->began + LONGEST_WAIT)
		return XPRTRDMA_GIVE_UP;
	if (now < (patience->pinged_at ?: patience->heard_at) + patience->limit)
		return XPRTRDMA_KEEP_WAITING;
	if (patience->pinged_at)
		return XPRTRDMA_GIVE_UP;
	patience->pinged_at = now;
	return XPRTRDMA_PING_PATH;
}

/* Once every XPRTRDMA_PATIENCE_TICK. */
enum xprtrdma_patience_verdict xprtrdma_patience_review(struct xprtrdma_patience *patience, u64 now)
{
	if (patience->heard_at)
		return xprtrdma_patience_review_queued(patience, now);
	if (patience->withdraw_at)
		return now < patience->withdraw_at ? XPRTRDMA_KEEP_WAITING : XPRTRDMA_OVERTAKEN;
	if (now >= patience->began + patience->stretch * patience->limit)
		return XPRTRDMA_GIVE_UP;
	if (now < patience->pinged_at + patience->stretch * patience->interval)
		return XPRTRDMA_KEEP_WAITING;
	patience->pinged_at = now;
	if (patience->owes_ping) {
		patience->owes_ping = false;
		return XPRTRDMA_PING_PATH;
	}
	return XPRTRDMA_PING_RAILS;
}
