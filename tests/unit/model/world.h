/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A client link with its tasks and its server, small enough to explore whole.
 *
 * The state table, the credits and the suspects are the module's own code. The rest
 * follows link.c, conn.c, call.c, reply.c and slot.c, with each step of the worker
 * and each handler taken as atomic. There is no clock: any armed timer may fire next.
 */
#ifndef MODEL_WORLD_H
#define MODEL_WORLD_H

#include <xprtrdma/pending.h>
#include <xprtrdma/fsm.h>
#include <xprtrdma/retry.h>

#define MAX_TASKS	3
/* A call has its task's number as its XID, and the greeting has the next. */
#define GREETING	MAX_TASKS
#define CALLS		(MAX_TASKS + 1)
/* This task is a READ into its own pages. The others have no chunks. */
#define READER		0

enum violation {
	NO_VIOLATION,
	UNFENCED,		/* memory was released while the server or a sender could use it */
	OVERDRAWN,		/* a call was sent without a credit */
	MISUSE,			/* an action ran on no connection, out of order, or twice */
	NO_CAUSE,		/* a connection was ended although nothing was wrong with it */
	DELAY,			/* an event was left for a deadline to make up for */
	ENDLESS_FENCE,		/* FENCING needs a flush */
	ENDLESS_WAIT,		/* some other wait needs the server */
	NEVER_READY,
	NEVER_COMPLETES,
	VIOLATIONS
};

/* Mistakes that the model can make on purpose, to show that the checks notice. */
enum flaw { NO_FLAW, TRUSTS_FLUSH, SKIPS_FENCE_WAIT, FORGETS_ABANDONED, IGNORES_SHRINKING };

struct scenario {
	const struct xprtrdma_state_rules *table;
	u32 tasks;
	u32 credits;		/* requested */
	bool suspects;		/* faults may blame the calls in flight */
	bool closes;		/* SUNRPC may close the link, and allocation may fail */
	enum flaw flaw;
};

enum task_phase { ABSENT, RUNNABLE, AWAITS_LINK, AWAITS_CREDIT, AWAITS_REPLY, AWAITS_FENCE };
enum call_phase { LANDED, AT_SERVER, DROPPED, INVALIDATING };
enum cm_phase { NO_CONN, ASKED_ROUTE, ROUTED, ASKED_PEER, ACCEPTED };
enum blame { HEALTHY, BLAMELESS, BLAMES_CALLS };

struct task {
	u16 phase:3;
	u16 in_flight:1;
	u16 strikes:2;
	u16 failed_alone:1;
	u16 resent:1;
	u16 testing:1;
	u16 tried_alone:1;
	u16 unused:6;
};

struct conn {
	u32 events:10;
	u32 cm:3;
	u32 blame:2;
	u32 established:1;
	u32 greeted:1;
	u32 shut:1;
	u32 probing:1;
	u32 granted:3;
	/* The truth, which the checks hold against what the client believes. */
	u32 true_grant:3;
	u32 unanswered:3;
	u32 reader_exposed:1;
	u32 unused:3;
	u8 calls[CALLS];
};

/* Has no padding, so that worlds compare as bytes. */
struct world {
	struct conn conn;
	struct task tasks[MAX_TASKS];
	u8 state;
	u8 events:3;
	u8 open:1;
	u8 closer_waits:1;
	u8 closing:1;
	u8 test_runs:1;
	u8 hold_runs:1;
	u32 owes_pause:1;
	u32 testing:15;
	u32 cleared:16;
};

/* One move in progress. */
struct step {
	const struct scenario *scenario;
	struct world world;
	enum violation violation;
	const struct xprtrdma_transition *cell;	/* that the worker looked up, if any */
};

/* Who makes a move. Each promise of progress counts on only some of them. */
enum mover {
	CLIENT = 1 << 0,	/* the worker, a task, or a short timer */
	IMPATIENCE = 1 << 1,	/* a deadline, while the peer's answer may still come */
	RPC_TIMER = 1 << 2,
	PEER = 1 << 3,		/* the server and the device, behaving well */
	DEMAND = 1 << 4,	/* new work */
	MISHAP = 1 << 5,
};

/* make() returns false if the move is not possible now. */
struct move {
	const char *name;
	enum mover mover;
	bool (*make)(struct step *step, u32 variant);
	u32 variants;
};

/* Each ends with an empty entry. */
extern const struct move link_moves[], call_moves[];

void calls_greet(struct step *step);
void calls_lose(struct step *step);
void calls_forget(struct world *world);
void tasks_wake(struct world *world, enum task_phase phase);
bool calls_in_flight(const struct world *world);
bool calls_can_be_overdue(const struct world *world);

static inline bool require(struct step *step, bool condition, enum violation violation)
{
	if (!condition && !step->violation)
		step->violation = violation;
	return condition;
}

static inline void conn_raise(struct conn *conn, enum xprtrdma_event event)
{
	conn->events |= 1 << event;
}

static inline void conn_fault(struct conn *conn, enum blame blame)
{
	if (conn->blame)
		return;
	conn->blame = blame;
	conn_raise(conn, XPRTRDMA_ON_FAULT);
}

static inline void conn_hear(struct conn *conn)
{
	if (conn->probing)
		conn_raise(conn, XPRTRDMA_ON_HEARD);
	conn->probing = false;
}

#endif
