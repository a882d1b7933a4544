// SPDX-License-Identifier: GPL-2.0
/*
 * When to try again: the pause between connections, and the handling of calls
 * that keep breaking them.
 *
 * The back-off belongs to the link's worker; for the rest the caller holds
 * link->lock. Nothing here sleeps or touches the device.
 */
#include <linux/errno.h>

#include "retry.h"

#define FIRST_DELAY		100U
/* A connection that dies younger than this is part of a storm, whatever it achieved. */
#define HEALTHY_LIFETIME	500U
/* Each of a mount's connections can have left a stale one behind. */
#define MAX_STALE_REJECTS	16U
/*
 * On iWARP our server refuses after 5 s, and goes on delivering the key. A mount that
 * gave up would drop the key's holder, and its next try would join the queue at the end.
 */
#define SLOW_PROOF		4000U
#define MAX_SLOW_PROOFS		12U

/* NFS renews its lease about this often, and then connects in any case. */
#define LONGEST_RETURN		60000U
#define FREE_HANGUPS		2U

#define STRIKES_OF_A_SUSPECT	2U
#define FIRST_HOLD		250U
/* A suspect that is merely slow holds up the next one no longer than this. */
#define TEST_LENGTH		1000U
#define FORCE_REPLY_TIME	5000U

static u32 doubled(u32 value, u32 times, u32 limit)
{
	return min_t(u64, (u64)value << min(times, 16U), limit);
}

static void count_up(u8 *counter)
{
	if (*counter < U8_MAX)
		++*counter;
}

/* The wait for the greeting's reply. A slow fabric has shown itself in the handshake. */
u32 xprtrdma_backoff_greeting(const struct xprtrdma_backoff *backoff, u32 base)
{
	return clamp(2 * backoff->connect_time, base, 4 * base);
}

void xprtrdma_backoff_connected(struct xprtrdma_backoff *backoff, u32 took)
{
	backoff->timeouts = 0;
	backoff->stale_rejects = 0;
	backoff->slow_proofs = 0;
	backoff->connect_time = took;
	backoff->has_connected = true;
}

/* Of every connection and attempt, whether or not a pause follows. */
void xprtrdma_backoff_ended(struct xprtrdma_backoff *backoff, const struct rpcrdma_cause *cause,
			    u32 lifetime)
{
	backoff->refused_in = cause->reason == RPCRDMA_CAUSE_NO_LISTENER ? max(lifetime, 1U) : 0;
	backoff->path_worked = backoff->refused_in || cause->reason == RPCRDMA_CAUSE_REJECTED ||
			       cause->reason == RPCRDMA_CAUSE_NOT_PROVEN ||
			       cause->reason == RPCRDMA_CAUSE_DISCONNECTED;
}

/* After a crash we can draw an old queue pair number. Rejecting it ends the old connection. */
static bool xprtrdma_backoff_is_stale(const struct xprtrdma_backoff *backoff)
{
	return backoff->stale_rejects && backoff->stale_rejects <= MAX_STALE_REJECTS;
}

/* The pause after a connection has ended. The time that it lasted counts towards it. */
u32 xprtrdma_backoff_delay(struct xprtrdma_backoff *backoff, const struct rpcrdma_cause *cause,
			   bool did_work, u32 lifetime, u32 longest, u32 random)
{
	u32 delay;

	backoff->stale_rejects = cause->reason == RPCRDMA_CAUSE_STALE_CONNECTION ?
				 backoff->stale_rejects + 1 : 0;
	backoff->slow_proofs = cause->reason == RPCRDMA_CAUSE_NOT_PROVEN && lifetime >= SLOW_PROOF ?
			       backoff->slow_proofs + 1 : 0;
	if (xprtrdma_backoff_is_stale(backoff))
		return 0;
	if (cause->reason == RPCRDMA_CAUSE_NO_ANSWER)
		backoff->timeouts++;
	if (cause->reason == RPCRDMA_CAUSE_RESEND_IGNORED)
		backoff->impatience++;
	if (did_work && lifetime >= HEALTHY_LIFETIME)
		backoff->failures = 0;
	if (!backoff->failures++)
		return 0;

	delay = doubled(FIRST_DELAY, backoff->failures - 2, longest);
	delay -= random % (delay / 2 + 1);
	return delay - min(delay, lifetime);
}

/*
 * The pause before a link that has been open connects again with no task asking. nfsd
 * closes the oldest of too many idle connections, and a cluster that came straight back
 * would chase itself out for ever. NFS itself closes one that it fails to bind.
 */
u32 xprtrdma_backoff_return(struct xprtrdma_backoff *backoff, const struct rpcrdma_cause *cause,
			    u32 lifetime, u32 random)
{
	/* On iWARP the peer's close shows as a flush. */
	bool is_hangup = cause->reason == RPCRDMA_CAUSE_DISCONNECTED ||
			 cause->reason == RPCRDMA_CAUSE_FLUSHED || cause->reason == RPCRDMA_CAUSE_CLOSED;
	u32 delay;

	backoff->hangups = is_hangup && lifetime < 2 * LONGEST_RETURN ? backoff->hangups + 1 : 0;
	if (backoff->hangups <= FREE_HANGUPS)
		return 0;
	delay = doubled(1000, backoff->hangups - FREE_HANGUPS, LONGEST_RETURN);
	return delay - random % (delay / 2);
}

/*
 * A server may drop a resent call whose original is still running, and say nothing.
 * So resent calls wait only this long. It grows for all of them together, or the
 * newest would keep ending the connection to a server that is merely slow. One
 * that was slow to connect is busy with others, and would be busier if we gave up.
 */
u32 xprtrdma_backoff_resend(const struct xprtrdma_backoff *backoff, u32 base)
{
	return base ? doubled(max(base, 4 * backoff->connect_time), backoff->impatience, U32_MAX) : 0;
}

/*
 * What a failed attempt means to a caller that will not wait, such as mount; zero to
 * go on. mount.nfs keeps trying after EHOSTUNREACH and ECONNREFUSED, which suits a
 * device or a route that has yet to come up.
 */
int xprtrdma_backoff_refusal(const struct xprtrdma_backoff *backoff,
			     const struct rpcrdma_cause *cause)
{
	switch (cause->reason) {
	case RPCRDMA_CAUSE_CLOSED:
	case RPCRDMA_CAUSE_RAIL_DELETED:
	case RPCRDMA_CAUSE_RECONNECT_ASKED:
		return 0;
	case RPCRDMA_CAUSE_STALE_CONNECTION:
		return xprtrdma_backoff_is_stale(backoff) ? 0 : -ECONNREFUSED;
	case RPCRDMA_CAUSE_NOT_PROVEN:
		return backoff->slow_proofs && backoff->slow_proofs <= MAX_SLOW_PROOFS ? 0 : -ECONNREFUSED;
	case RPCRDMA_CAUSE_NO_ANSWER:
	case RPCRDMA_CAUSE_NO_ROUTE:
	case RPCRDMA_CAUSE_NO_DEVICE:
	case RPCRDMA_CAUSE_CALLS_BOUND:
		return -EHOSTUNREACH;
	case RPCRDMA_CAUSE_DEVICE_UNFIT:
		return backoff->has_connected ? -ENETUNREACH : -ENODEV;
	default:
		return -ECONNREFUSED;
	}
}

/*
 * A reply did not fit what its call had offered. An NFSv4.1 server will not repeat
 * that reply, so the call comes back as a new RPC, which we cannot tell from others.
 */
void xprtrdma_suspect_overflowed(struct xprtrdma_quarantine *quarantine,
				 struct xprtrdma_record *record, u64 now)
{
	record->force_reply_chunk = true;
	quarantine->force_reply_until = now + FORCE_REPLY_TIME;
}

static bool xprtrdma_is_suspect(const struct xprtrdma_record *record)
{
	return record->strikes >= STRIKES_OF_A_SUSPECT;
}

/*
 * A connection has opened. The back-off may have outlasted a poison call's hold. If
 * that call went first, it would break each connection before any other is answered.
 */
void xprtrdma_quarantine_reopen(struct xprtrdma_quarantine *quarantine, u64 now)
{
	if (quarantine->release_at)
		quarantine->release_at = max(quarantine->release_at, now + HEALTHY_LIFETIME);
}

/* How long the call must wait before it may be sent. */
u32 xprtrdma_suspect_wait(const struct xprtrdma_quarantine *quarantine,
			  const struct xprtrdma_record *record, u64 now)
{
	u64 until = quarantine->testing > quarantine->cleared ? quarantine->test_ends : 0;

	if (!xprtrdma_is_suspect(record))
		return 0;
	if (record->solo_failures)
		until = max(until, quarantine->release_at);
	return until > now ? until - now : 0;
}

void xprtrdma_suspect_sent(struct xprtrdma_quarantine *quarantine, struct xprtrdma_record *record,
			   u64 now)
{
	record->testing = xprtrdma_is_suspect(record);
	if (!record->testing)
		return;
	record->tried_alone = record->solo_failures || !quarantine->cleared;
	quarantine->testing++;
	quarantine->test_ends = now + TEST_LENGTH;
}

/* Returns true if the next suspect may go. */
bool xprtrdma_suspect_answered(struct xprtrdma_quarantine *quarantine,
			       struct xprtrdma_record *record)
{
	if (!record->testing)
		return false;
	record->testing = false;
	quarantine->testing--;
	quarantine->cleared++;
	if (record->solo_failures)
		quarantine->release_at = 0;
	return true;
}

/* The connection ended while the call was in flight. */
void xprtrdma_suspect_lost(struct xprtrdma_quarantine *quarantine, struct xprtrdma_record *record,
			   const struct rpcrdma_cause *cause, u32 longest, u64 now)
{
	bool failed_alone = record->testing && record->tried_alone;

	record->resent = true;
	record->testing = false;
	quarantine->testing = 0;
	quarantine->cleared = 0;
	if (!rpcrdma_cause_blames_call(cause))
		return;

	count_up(&record->strikes);
	record->force_reply_chunk |= xprtrdma_is_suspect(record);
	if (cause->operation == RPCRDMA_OP_RECEIVE)
		xprtrdma_suspect_overflowed(quarantine, record, now);
	if (failed_alone) {
		quarantine->release_at = now + doubled(FIRST_HOLD, record->solo_failures, longest);
		count_up(&record->solo_failures);
	}
}
