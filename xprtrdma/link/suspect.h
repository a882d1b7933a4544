/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_LINK_SUSPECT_H
#define XPRTRDMA_LINK_SUSPECT_H

#include <rpcrdma/cause.h>

/* All times are in milliseconds. */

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
