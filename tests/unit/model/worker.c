// SPDX-License-Identifier: GPL-2.0
/* The link's worker, and the events that reach it. */
#include "world.h"

static bool peer_owes_answer(const struct conn *conn)
{
	return conn->cm == ASKED_ROUTE || conn->cm == ASKED_PEER || conn->probing;
}

static void wake_pending(struct world *world)
{
	tasks_wake(world, AWAITS_LINK);
	tasks_wake(world, AWAITS_REPLY);
}

static void shut(struct step *step)
{
	struct conn *conn = &step->world.conn;

	step->world.open = false;
	if (!conn->cm)
		return;
	require(step, !conn->shut, MISUSE);
	require(step, conn->blame, NO_CAUSE);
	conn->shut = true;
	if (!conn->established)
		conn_raise(conn, XPRTRDMA_ON_DRAINED);
}

/* The queue pair of an attempt that was never established outlives this. */
static void release(struct step *step)
{
	struct world *world = &step->world;

	require(step, !world->open && (world->conn.shut || !world->conn.established), UNFENCED);
	if (world->conn.established)
		world->conn.reader_exposed = false;
	calls_lose(step);
	world->conn = (struct conn){};
	world->owes_pause = true;
	wake_pending(world);
	tasks_wake(world, AWAITS_CREDIT);
}

static void act(struct step *step, enum xprtrdma_action action, bool out_of_memory)
{
	struct world *world = &step->world;
	struct conn *conn = &world->conn;

	switch (action) {
	case XPRTRDMA_DO_RESOLVE:
		require(step, !conn->cm && !world->owes_pause, MISUSE);
		if (out_of_memory)
			world->events |= 1 << XPRTRDMA_ON_FAULT;
		else
			conn->cm = ASKED_ROUTE;
		break;
	case XPRTRDMA_DO_CONNECT:
		require(step, conn->cm == ROUTED && !conn->shut, MISUSE);
		conn->cm = ASKED_PEER;
		break;
	case XPRTRDMA_DO_GREET:
		if (require(step, conn->cm == ACCEPTED && !conn->established && !conn->shut, MISUSE))
			calls_greet(step);
		conn->established = true;
		break;
	case XPRTRDMA_DO_OPEN:
		require(step, conn->established && !conn->shut && !world->open, MISUSE);
		world->open = true;
		wake_pending(world);
		break;
	case XPRTRDMA_DO_PROBE:
		conn->probing = true;
		require(step, world->open, MISUSE);
		break;
	case XPRTRDMA_DO_WATCH:
		require(step, world->open, MISUSE);
		break;
	case XPRTRDMA_DO_SHUT:
		shut(step);
		break;
	case XPRTRDMA_DO_RELEASE:
		release(step);
		break;
	case XPRTRDMA_DO_WAKE:
		wake_pending(world);
		break;
	default:
		require(step, action == XPRTRDMA_DO_NOTHING, MISUSE);
	}
}

static bool was_heeded(const struct world *world, enum xprtrdma_event event)
{
	switch (event) {
	case XPRTRDMA_ON_CLOSE:
	case XPRTRDMA_ON_FAULT:
		return !world->conn.cm || world->conn.shut;
	case XPRTRDMA_ON_GREETED:
		return world->open || world->conn.shut;
	case XPRTRDMA_ON_DRAINED:
		return !world->conn.cm;
	default:
		return true;
	}
}

static u32 pending(const struct world *world)
{
	return world->events | world->conn.events;
}

static void take(struct step *step, enum xprtrdma_event event, bool out_of_memory)
{
	struct world *world = &step->world;
	const struct xprtrdma_transition *cell = &step->scenario->table[world->state].on[event];

	step->cell = cell;
	world->closing |= event == XPRTRDMA_ON_CLOSE;
	world->owes_pause &= event != XPRTRDMA_ON_DEADLINE;
	if (cell->action != XPRTRDMA_IGNORE) {
		if (cell->reason && world->conn.cm) {
			require(step, event == XPRTRDMA_ON_CLOSE || peer_owes_answer(&world->conn),
				NO_CAUSE);
			conn_fault(&world->conn, BLAMELESS);
		}
		world->state = cell->next;
		act(step, cell->action, out_of_memory);
	}
	require(step, was_heeded(world, event), DELAY);
	if (!pending(world) && world->closing && !world->conn.cm) {
		world->closing = false;
		world->closer_waits = false;
		wake_pending(world);
	}
}

static bool take_next(struct step *step, bool out_of_memory)
{
	struct world *world = &step->world;
	int event = __builtin_ffs(pending(world)) - 1;

	if (event < 0)
		return false;
	if (world->events & 1 << event)
		world->events &= ~(1 << event);
	else
		world->conn.events &= ~(1 << event);
	take(step, event, out_of_memory);
	return true;
}

static bool work(struct step *step, u32 unused)
{
	return take_next(step, false);
}

static bool work_without_memory(struct step *step, u32 unused)
{
	return step->scenario->closes && take_next(step, true) &&
	       step->cell->action == XPRTRDMA_DO_RESOLVE;
}

static bool expire(struct step *step)
{
	if (pending(&step->world) || !step->scenario->table[step->world.state].timer)
		return false;
	take(step, XPRTRDMA_ON_DEADLINE, false);
	return true;
}

static bool deadline(struct step *step, u32 unused)
{
	return (step->world.conn.shut || !peer_owes_answer(&step->world.conn)) && expire(step);
}

static bool give_up(struct step *step, u32 unused)
{
	return !step->world.conn.shut && peer_owes_answer(&step->world.conn) && expire(step);
}

static bool watch_silence(struct step *step, u32 unused)
{
	if (!calls_in_flight(&step->world) || !expire(step))
		return false;
	conn_raise(&step->world.conn, XPRTRDMA_ON_SILENCE);
	return step->cell->action == XPRTRDMA_DO_WATCH;
}

static bool watch_overdue(struct step *step, u32 unused)
{
	if (!calls_can_be_overdue(&step->world) || !expire(step))
		return false;
	conn_fault(&step->world.conn, BLAMELESS);
	return step->cell->action == XPRTRDMA_DO_WATCH;
}

/* This may come after the link has given up, or never. */
static bool cm_answers(struct step *step, u32 unused)
{
	struct conn *conn = &step->world.conn;

	if (conn->cm != ASKED_ROUTE && conn->cm != ASKED_PEER)
		return false;
	conn_raise(conn, conn->cm == ASKED_ROUTE ? XPRTRDMA_ON_ROUTE : XPRTRDMA_ON_ESTABLISHED);
	conn->cm++;
	return true;
}

static bool probe_acknowledged(struct step *step, u32 unused)
{
	if (!step->world.conn.probing)
		return false;
	conn_hear(&step->world.conn);
	return true;
}

static bool flush_ends(struct step *step, u32 unused)
{
	conn_raise(&step->world.conn, XPRTRDMA_ON_DRAINED);
	return step->world.conn.shut;
}

static bool fault(struct step *step, u32 blames)
{
	struct conn *conn = &step->world.conn;

	if (!conn->cm || conn->blame || (blames && !(step->scenario->suspects && conn->established)))
		return false;
	conn_fault(conn, blames ? BLAMES_CALLS : BLAMELESS);
	return true;
}

static bool can_repeat(const struct world *world, enum xprtrdma_event event)
{
	switch (event) {
	case XPRTRDMA_ON_FAULT:
		return world->conn.blame;
	case XPRTRDMA_ON_ROUTE:
		return world->conn.cm >= ROUTED;
	case XPRTRDMA_ON_ESTABLISHED:
		return world->conn.cm == ACCEPTED;
	case XPRTRDMA_ON_GREETED:
		return world->conn.greeted;
	case XPRTRDMA_ON_HEARD:
		return world->conn.established && !world->conn.probing;
	case XPRTRDMA_ON_SILENCE:
		return world->open || (world->conn.established && world->conn.shut);
	default:
		return false;
	}
}

/* A bit does nothing until it is taken, so a duplicate is raised and taken in one move. */
static bool duplicate(struct step *step, u32 event)
{
	if (!can_repeat(&step->world, event) || pending(&step->world) & ((2 << event) - 1))
		return false;
	take(step, event, false);
	return true;
}

/* From a task that has since been killed, or that raced with the worker. */
static bool stray_want(struct step *step, u32 unused)
{
	if (step->world.closer_waits)
		return false;
	step->world.events &= ~(1 << XPRTRDMA_ON_WANT);
	take(step, XPRTRDMA_ON_WANT, false);
	return true;
}

static bool close_link(struct step *step, u32 unused)
{
	struct world *world = &step->world;

	if (!step->scenario->closes || world->closer_waits)
		return false;
	world->closer_waits = true;
	world->events = (world->events & ~(1 << XPRTRDMA_ON_WANT)) | 1 << XPRTRDMA_ON_CLOSE;
	return true;
}

const struct move link_moves[] = {
	{ "the worker takes an event", CLIENT, work, 1 },
	{ "no memory for a connection", MISHAP, work_without_memory, 1 },
	{ "deadline", CLIENT, deadline, 1 },
	{ "deadline before the peer's answer", IMPATIENCE, give_up, 1 },
	{ "the watch finds silence", CLIENT, watch_silence, 1 },
	{ "the watch finds an overdue call", RPC_TIMER, watch_overdue, 1 },
	{ "the CM answers", PEER, cm_answers, 1 },
	{ "the probe is acknowledged", PEER, probe_acknowledged, 1 },
	{ "the flush ends", PEER, flush_ends, 1 },
	{ "fault", MISHAP, fault, 2 },
	{ "duplicate event", MISHAP, duplicate, XPRTRDMA_ON_DRAINED },
	{ "stray WANT", DEMAND, stray_want, 1 },
	{ "SUNRPC closes the link", MISHAP, close_link, 1 },
	{}
};
