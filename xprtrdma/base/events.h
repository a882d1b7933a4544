/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_BASE_EVENTS_H
#define XPRTRDMA_BASE_EVENTS_H

/* What a path's worker is told, by its connection or its owner. It takes them in this order. */
enum xprtrdma_event {
	XPRTRDMA_ON_WANT,		/* the owner needs a connection */
	XPRTRDMA_ON_CLOSE,		/* and now has no more use for it */
	XPRTRDMA_ON_FAULT,
	XPRTRDMA_ON_ROUTE,
	XPRTRDMA_ON_ESTABLISHED,
	XPRTRDMA_ON_UNPROVEN,		/* its rail owes evidence */
	XPRTRDMA_ON_GREETED,		/* the greeting, or a call for evidence, has its reply */
	XPRTRDMA_ON_PROVEN,
	XPRTRDMA_ON_HEARD,		/* the probe was acknowledged, or a message came */
	XPRTRDMA_ON_SILENCE,		/* calls wait, and nothing has come for a while */
	XPRTRDMA_ON_MOVE,		/* another connection is to take the calls */
	XPRTRDMA_ON_QUIET,		/* this one has had its last reply */
	XPRTRDMA_ON_DRAINED,		/* both queues have been flushed */
	XPRTRDMA_ON_DEADLINE,
	XPRTRDMA_EVENTS
};

#endif
