// SPDX-License-Identifier: GPL-2.0
/*
 * Calls that keep breaking connections: they are sent one at a time, so that the
 * others get through and the one to blame is found.
 *
 * The caller holds link->lock. Nothing here sleeps or touches the device.
 */
#include "path/backoff.h"
#include "suspect.h"

#define STRIKES_OF_A_SUSPECT	2U
#define FIRST_HOLD		250U
/* A suspect that is merely slow holds up the next one no longer than this. */
#define TEST_LENGTH		1000U
#define FORCE_REPLY_TIME	5000U

static void count_up(u8 *counter)
{
	if (*counter < U8_MAX)
		++*counter;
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
		quarantine->release_at = max(quarantine->release_at,
					     now + XPRTRDMA_HEALTHY_LIFETIME);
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
	/* The loss of the link's other connection resets the count. */
	quarantine->testing -= quarantine->testing > 0;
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
		quarantine->release_at = now +
					 xprtrdma_doubled(FIRST_HOLD, record->solo_failures, longest);
		count_up(&record->solo_failures);
	}
}
