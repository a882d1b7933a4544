/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_PATH_FSM_H
#define XPRTRDMA_PATH_FSM_H

#include <linux/kernel.h>

#include "base/events.h"

enum xprtrdma_state {
	XPRTRDMA_IDLE,
	XPRTRDMA_RESOLVING,
	XPRTRDMA_CONNECTING,
	XPRTRDMA_GREETING,
	XPRTRDMA_PROVING,
	XPRTRDMA_READY,
	XPRTRDMA_PROBING,
	XPRTRDMA_LEAVING,
	XPRTRDMA_FENCING,
	XPRTRDMA_BACKOFF,
	XPRTRDMA_STATES
};

enum xprtrdma_action {
	XPRTRDMA_UNDEFINED,		/* a hole in the table */
	XPRTRDMA_IGNORE,		/* and leave the deadline as it is */
	XPRTRDMA_DO_NOTHING,
	XPRTRDMA_DO_RESOLVE,
	XPRTRDMA_DO_CONNECT,
	XPRTRDMA_DO_GREET,
	XPRTRDMA_DO_PROVE,
	XPRTRDMA_DO_OPEN,
	XPRTRDMA_DO_WATCH,
	XPRTRDMA_DO_PROBE,
	XPRTRDMA_DO_HOLD,
	XPRTRDMA_DO_STAY,
	XPRTRDMA_DO_LEAVE,
	XPRTRDMA_DO_SHUT,
	XPRTRDMA_DO_RELEASE,
	XPRTRDMA_DO_WAKE,
	XPRTRDMA_ACTIONS
};

enum xprtrdma_timer {
	XPRTRDMA_TIMER_NONE,
	XPRTRDMA_TIMER_CONNECT,		/* patience.c puts it off while the server lives */
	XPRTRDMA_TIMER_GREET,
	XPRTRDMA_TIMER_PROVE,
	XPRTRDMA_TIMER_WATCH,
	XPRTRDMA_TIMER_PROBE,
	XPRTRDMA_TIMER_MOVE,
	XPRTRDMA_TIMER_FENCE,
	XPRTRDMA_TIMER_BACKOFF,
};

struct xprtrdma_transition {
	u8 next;		/* enum xprtrdma_state */
	u8 action;		/* enum xprtrdma_action */
	u8 reason;		/* enum rpcrdma_reason, if this event is itself the cause */
};

struct xprtrdma_state_rules {
	const char *name;
	enum xprtrdma_timer timer;	/* armed on entry */
	struct xprtrdma_transition on[XPRTRDMA_EVENTS];
};

extern const struct xprtrdma_state_rules xprtrdma_fsm[XPRTRDMA_STATES];
extern const char *const xprtrdma_event_names[XPRTRDMA_EVENTS];

#endif
