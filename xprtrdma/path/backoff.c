// SPDX-License-Identifier: GPL-2.0
/*
 * When to try again: the pause between connections, and the patience of the next.
 *
 * This belongs to the path's worker. Nothing here sleeps or touches the device.
 */
#include <linux/errno.h>

#include "backoff.h"

#define FIRST_DELAY		100U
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
/* Shorter than any reboot. */
#define SAME_SERVER		10000U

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

/* Of every connection and attempt, whether or not a pause follows. @waited is since its request. */
void xprtrdma_backoff_ended(struct xprtrdma_backoff *backoff, const struct rpcrdma_cause *cause,
			    u32 waited)
{
	backoff->refused_in = cause->reason == RPCRDMA_CAUSE_NO_LISTENER ? max(waited, 1U) : 0;
	backoff->path_worked = backoff->refused_in || cause->reason == RPCRDMA_CAUSE_REJECTED ||
			       cause->reason == RPCRDMA_CAUSE_NOT_PROVEN ||
			       cause->reason == RPCRDMA_CAUSE_DISCONNECTED;
	/* Its module may have been swapped; or an inquiry has cost us one request already. */
	if (backoff->refused_in || cause->reason == RPCRDMA_CAUSE_NO_ANSWER)
		backoff->inquires_until = 0;
}

/* Then, of a connection that has been open. */
void xprtrdma_backoff_note_server(struct xprtrdma_backoff *backoff, bool answers_inquiries, u64 heard_at)
{
	backoff->inquires_until = answers_inquiries ? heard_at + SAME_SERVER : 0;
}

/* After a crash we can draw an old queue pair number. Rejecting it ends the old connection. */
static bool xprtrdma_backoff_is_stale(const struct xprtrdma_backoff *backoff)
{
	return backoff->stale_rejects && backoff->stale_rejects <= MAX_STALE_REJECTS;
}

/* Soft-iWARP can lose the reason that a rejection gives. */
static bool xprtrdma_may_be_unproven(const struct rpcrdma_cause *cause)
{
	return cause->reason == RPCRDMA_CAUSE_NOT_PROVEN ||
	       (cause->reason == RPCRDMA_CAUSE_REJECTED && cause->error == -ECONNRESET);
}

/* The pause after a connection has ended. The time that it lasted counts towards it. */
u32 xprtrdma_backoff_delay(struct xprtrdma_backoff *backoff, const struct rpcrdma_cause *cause,
			   bool did_work, u32 lifetime, u32 longest, u32 random)
{
	u32 delay;

	backoff->stale_rejects = cause->reason == RPCRDMA_CAUSE_STALE_CONNECTION ?
				 backoff->stale_rejects + 1 : 0;
	backoff->slow_proofs = xprtrdma_may_be_unproven(cause) && lifetime >= SLOW_PROOF ?
			       backoff->slow_proofs + 1 : 0;
	if (xprtrdma_backoff_is_stale(backoff))
		return 0;
	if (cause->reason == RPCRDMA_CAUSE_NO_ANSWER)
		backoff->timeouts++;
	if (cause->reason == RPCRDMA_CAUSE_RESEND_IGNORED)
		backoff->impatience++;
	if (did_work && lifetime >= XPRTRDMA_HEALTHY_LIFETIME)
		backoff->failures = 0;
	if (!backoff->failures++)
		return 0;

	delay = xprtrdma_doubled(FIRST_DELAY, backoff->failures - 2, longest);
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
	delay = xprtrdma_doubled(1000, backoff->hangups - FREE_HANGUPS, LONGEST_RETURN);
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
	if (!base)
		return 0;
	return xprtrdma_doubled(max(base, 4 * backoff->connect_time), backoff->impatience, U32_MAX);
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
	case RPCRDMA_CAUSE_REJECTED:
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
