/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A client link with its two paths, its tasks and its server, small enough to explore whole.
 *
 * The state table, the roles, the credits and the suspects are the module's own code.
 * The rest follows its link/ and path/, with each step of a worker and each handler
 * taken as atomic. There is no clock: any armed timer may fire next.
 */
#ifndef MODEL_WORLD_H
#define MODEL_WORLD_H

#include <xprtrdma/link/roles.h>
#include <xprtrdma/link/suspect.h>
#include <xprtrdma/path/fsm.h>
#include <xprtrdma/conn/pending.h>

#define MAX_TASKS	3
/* A call has its task's number as its XID, and the greeting has the next. */
#define GREETING	MAX_TASKS
#define CALLS		(MAX_TASKS + 1)
/* This task's call exposes its own pages, and may change files. The others have no chunks. */
#define READER		0

enum violation {
	NO_VIOLATION,
	UNFENCED,		/* memory was released while the server or a sender could use it */
	OVERDRAWN,		/* a call was sent without a credit */
	MISUSE,			/* an action ran on no connection, out of order, or twice */
	NO_CAUSE,		/* a connection was ended although nothing was wrong with it */
	DELAY,			/* an event was left for a deadline to make up for */
	NEEDLESS_RESEND,	/* a move that was to be quiet has left a call unanswered */
	UNPROVEN,		/* calls were let onto a connection that still owed evidence */
	WRONG_SOURCE,		/* an unanswered changing call was sent along the other path */
	ENDLESS_FENCE,		/* FENCING needs a flush */
	ENDLESS_WAIT,		/* some other wait needs the server */
	NEVER_READY,
	NEVER_COMPLETES,
	ENDLESS_MOVE,
	HELD_UP,		/* a call needs the rail that another is bound to */
	VIOLATIONS
};

/* Mistakes that the model can make on purpose, to show that the checks notice. */
enum flaw {
	NO_FLAW, TRUSTS_FLUSH, SKIPS_FENCE_WAIT, FORGETS_ABANDONED, IGNORES_SHRINKING,
	SENDS_WHILE_LEAVING, FORGETS_BINDING, LEAVES_SPARE_IDLE,
};

struct scenario {
	const struct xprtrdma_state_rules *table;
	u32 tasks;
	u32 credits;		/* requested */
	bool suspects;		/* faults may blame the calls in flight */
	bool closes;		/* SUNRPC may close the link, and allocation may fail */
	bool moves;		/* the link may be sent to another rail */
	bool proves;		/* a connection may have to prove its rail, with one call */
	bool binds;		/* the first task changes files, on a server that keeps no replies */
	enum flaw flaw;
};

enum task_phase { ABSENT, RUNNABLE, AWAITS_LINK, AWAITS_CREDIT, AWAITS_REPLY, AWAITS_FENCE };
enum call_phase { LANDED, AT_SERVER, DROPPED, INVALIDATING };
enum cm_phase { NO_CONN, ASKED_ROUTE, ROUTED, ASKED_PEER, ACCEPTED };
enum reason { NO_REASON, REBALANCED, RAIL_DOWN, RECONNECT_ASKED, RAIL_DELETED, REASONS };
enum blame { HEALTHY, BLAMELESS, BLAMES_CALLS };

struct task {
	u16 phase:3;
	u16 in_flight:1;
	u16 strikes:2;
	u16 failed_alone:1;
	u16 resent:1;
	u16 testing:1;
	u16 tried_alone:1;
	u16 path:1;		/* that it is in flight on, or bound to */
	u16 is_bound:1;
	u16 may_have_run:1;	/* from that path: the truth behind is_bound */
	u16 unused:3;
};

struct conn {
	u32 events:13;		/* DEADLINE is never raised */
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
	u8 calls[CALLS];
};

struct path {
	struct conn conn;
	u8 state;
	u8 phase;
	u8 events;
	u8 closing:1;
	u8 is_awaited:1;	/* by whoever closes the link */
	u8 owes_pause:1;
	u8 source_refused:1;
	u8 owes_evidence:1;	/* its connection has yet to ask for that */
	u8 is_proving:1;
	u8 unused:2;
};

/* Has no padding, so that worlds compare as bytes. Between two moves, path 0 is the active one. */
struct world {
	struct path paths[XPRTRDMA_PATHS];
	struct task tasks[MAX_TASKS];
	u16 active:1;
	u16 has_successor:1;
	u16 closer_waits:1;
	u16 moves_for:3;
	u16 awaits_successor:1;
	u16 leaving:1;
	u16 test_runs:1;
	u16 hold_runs:1;
	u16 testing:3;
	u16 cleared:3;
};

/* One move in progress. */
struct step {
	const struct scenario *scenario;
	struct world world;
	u32 at;			/* the path that it concerns */
	enum violation violation;
	const struct xprtrdma_transition *cell;	/* that the worker looked up, if any */

	/* What the move has chosen for the worker to meet. */
	bool out_of_memory;
	bool is_unproven;
	bool ends_move;		/* a release does: no rail is left, or calls must be resent on theirs */
	enum reason reason;
};

/* Who makes a move. Each promise of progress counts on only some of them. */
enum mover {
	CLIENT = 1 << 0,	/* the worker, a task, or a short timer */
	IMPATIENCE = 1 << 1,	/* a deadline, while the peer's answer may still come */
	RPC_TIMER = 1 << 2,
	PEER = 1 << 3,		/* the server and the device, behaving well */
	DEMAND = 1 << 4,	/* new work */
	MISHAP = 1 << 5,
	OWN_RAIL = 1 << 6,	/* PEER, on a path that a call is bound to */
	OTHER_RAIL = 1 << 7,	/* which that path cannot take */
};

/* make() returns false if the move is not possible now. */
struct move {
	const char *name;
	enum mover mover;
	bool (*make)(struct step *step, u32 variant);
	u32 variants;
};

/* With two paths, the server greets at once, invalidates keys, and answers every call once. */
static inline bool uses_spare(const struct scenario *scenario)
{
	return scenario->moves || scenario->binds;
}

/* Each ends with an empty entry. The first two are made on each path in turn. */
extern const struct move worker_moves[], conn_moves[], task_moves[], link_moves[];

/* The link's part in a path's actions. */
enum xprtrdma_demand link_demand(const struct step *step);
void link_enter(struct step *step, enum xprtrdma_phase phase);
void link_watch(struct step *step);
void link_hold(struct step *step);
void link_stay(struct step *step);
void link_release(struct step *step);
void link_check_quiet(struct world *world);
void link_check_closed(struct world *world);
void link_normalise(struct world *world);

void calls_greet(struct step *step);
void calls_ask(struct step *step);
bool calls_bind(struct step *step);
void calls_lose(struct step *step);
void calls_forget(struct world *world);
void tasks_wake(struct world *world, enum task_phase phase);
bool tasks_are_bound(const struct world *world, u32 at);
bool calls_in_flight(const struct conn *conn);
bool calls_can_be_overdue(const struct step *step);

static inline struct path *path_of(struct step *step)
{
	return &step->world.paths[step->at];
}

static inline struct conn *conn_of(struct step *step)
{
	return &path_of(step)->conn;
}

static inline bool is_open(const struct path *path)
{
	return path->phase == XPRTRDMA_OPEN || path->phase == XPRTRDMA_RETIRED;
}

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
