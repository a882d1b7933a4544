/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_RETRY_H
#define XPRTRDMA_RETRY_H

#include <rpcrdma/cause.h>

/* All times are in milliseconds. */

/* How a link's connections have fared lately. */
struct xprtrdma_backoff {
	u32 failures;		/* in a row */
	u32 timeouts;		/* attempts that met only silence, since the last connection */
	u32 stale_rejects;	/* in a row */
	u32 slow_proofs;	/* likewise */
	u32 connect_time;	/* what the last successful attempt took */
	u32 refused_in;		/* what the last attempt took, if it found no listener */
	u32 impatience;		/* connections given up in a row over resent calls */
	u32 hangups;		/* young connections in a row that were closed, not lost */
	bool has_connected;
	bool path_worked;	/* the server itself ended the last connection or attempt */
};

/* What happened to a call on earlier connections. */
struct xprtrdma_record {
	u8 strikes;		/* connections that broke while it was in flight */
	u8 solo_failures;	/* those on which it was the only suspect */
	bool resent;
	bool force_reply_chunk;	/* offer a large Reply chunk */
	bool testing;		/* it is in flight as a suspect */
	bool tried_alone;
};

/* Lets a link's suspects through one at a time, and one more for each that is answered. */
struct xprtrdma_quarantine {
	u32 testing;		/* suspects in flight */
	u32 cleared;		/* since the last connection was lost */
	u64 test_ends;
	u64 release_at;		/* of calls that have failed alone */
	u64 force_reply_until;	/* every call offers a large Reply chunk */
};

u32 xprtrdma_backoff_greeting(const struct xprtrdma_backoff *backoff, u32 base);
void xprtrdma_backoff_connected(struct xprtrdma_backoff *backoff, u32 took);
void xprtrdma_backoff_ended(struct xprtrdma_backoff *backoff, const struct rpcrdma_cause *cause,
			    u32 lifetime);
u32 xprtrdma_backoff_delay(struct xprtrdma_backoff *backoff, const struct rpcrdma_cause *cause,
			   bool did_work, u32 lifetime, u32 longest, u32 random);
u32 xprtrdma_backoff_return(struct xprtrdma_backoff *backoff, const struct rpcrdma_cause *cause,
			    u32 lifetime, u32 random);
u32 xprtrdma_backoff_resend(const struct xprtrdma_backoff *backoff, u32 base);
int xprtrdma_backoff_refusal(const struct xprtrdma_backoff *backoff,
			     const struct rpcrdma_cause *cause);

void xprtrdma_suspect_overflowed(struct xprtrdma_quarantine *quarantine,
				 struct xprtrdma_record *record, u64 now);
void xprtrdma_quarantine_reopen(struct xprtrdma_quarantine *quarantine, u64 now);
u32 xprtrdma_suspect_wait(const struct xprtrdma_quarantine *quarantine,
			  const struct xprtrdma_record *record, u64 now);
void xprtrdma_suspect_sent(struct xprtrdma_quarantine *quarantine, struct xprtrdma_record *record,
			   u64 now);
bool xprtrdma_suspect_answered(struct xprtrdma_quarantine *quarantine,
			       struct xprtrdma_record *record);
void xprtrdma_suspect_lost(struct xprtrdma_quarantine *quarantine, struct xprtrdma_record *record,
			   const struct rpcrdma_cause *cause, u32 longest, u64 now);

#endif
