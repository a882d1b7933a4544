// SPDX-License-Identifier: GPL-2.0
/* A path's worker, and the events that reach it. */
#include "world.h"

static bool peer_owes_answer(const struct path *path)
{
	const struct conn *conn = &path->conn;

	return conn->cm == ASKED_ROUTE || conn->cm == ASKED_PEER || conn->probing ||
	       (path->is_proving && conn->calls[GREETING] == AT_SERVER);
}

static bool peer_is_at_fault(const struct path *path)
{
	return peer_owes_answer(path) || (path->is_proving && path->conn.calls[GREETING] == DROPPED);
}

static void shut(struct step *step)
{
	struct conn *conn = conn_of(step);

	link_enter(step, XPRTRDMA_ENDING);
	if (!conn->cm)
		return;
	require(step, !conn->shut, MISUSE);
	require(step, conn->blame, NO_CAUSE);
	conn->shut = true;
	if (!conn->established)
		conn_raise(conn, XPRTRDMA_ON_DRAINED);
}

static void leave(struct step *step)
{
	require(step, step->at == step->world.active && step->world.leaving, MISUSE);
	require(step, !calls_in_flight(conn_of(step)), NEEDLESS_RESEND);
	conn_fault(conn_of(step), BLAMELESS);
	shut(step);
}

/* The queue pair of an attempt that was never established outlives this. */
static void release(struct step *step)
{
	struct path *path = path_of(step);

	require(step, !is_open(path) && (path->conn.shut || !path->conn.established), UNFENCED);
	if (path->conn.established)
		path->conn.reader_exposed = false;
	calls_lose(step);
	path->conn = (struct conn){};
	path->owes_evidence = false;
	path->is_proving = false;
	path->owes_pause = true;
	link_release(step);
}

static void act(struct step *step, enum xprtrdma_action action)
{
	struct path *path = path_of(step);
	struct conn *conn = &path->conn;

	switch (action) {
	case XPRTRDMA_DO_RESOLVE:
		require(step, !conn->cm && !path->owes_pause, MISUSE);
		link_enter(step, XPRTRDMA_OPENING);
		if (step->out_of_memory)
			path->events |= 1 << XPRTRDMA_ON_FAULT;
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
		path->is_proving = step->is_unproven;
		path->owes_evidence = step->is_unproven;
		if (step->is_unproven)
			conn_raise(conn, XPRTRDMA_ON_UNPROVEN);
		break;
	case XPRTRDMA_DO_PROVE:
		if (!require(step, path->is_proving && !conn->calls[GREETING] && !conn->shut, MISUSE))
			break;
		if (path->owes_evidence)
			calls_ask(step);
		else
			conn_raise(conn, XPRTRDMA_ON_PROVEN);
		path->is_proving = path->owes_evidence;
		path->owes_evidence = false;
		break;
	case XPRTRDMA_DO_OPEN:
		require(step, conn->established && !conn->shut && !is_open(path), MISUSE);
		require(step, !path->is_proving, UNPROVEN);
		path->source_refused = false;
		link_enter(step, XPRTRDMA_OPEN);
		break;
	case XPRTRDMA_DO_PROBE:
		conn->probing = true;
		require(step, is_open(path), MISUSE);
		break;
	case XPRTRDMA_DO_WATCH:
		conn->events &= ~(1 << XPRTRDMA_ON_MOVE);
		if (require(step, is_open(path), MISUSE))
			link_watch(step);
		break;
	case XPRTRDMA_DO_HOLD:
		link_hold(step);
		break;
	case XPRTRDMA_DO_STAY:
		link_stay(step);
		break;
	case XPRTRDMA_DO_LEAVE:
		leave(step);
		break;
	case XPRTRDMA_DO_SHUT:
		shut(step);
		break;
	case XPRTRDMA_DO_RELEASE:
		release(step);
		break;
	case XPRTRDMA_DO_WAKE:
		if (step->at != step->world.active)
			break;
		tasks_wake(&step->world, AWAITS_LINK);
		tasks_wake(&step->world, AWAITS_REPLY);
		break;
	default:
		require(step, action == XPRTRDMA_DO_NOTHING, MISUSE);
	}
}

static bool was_heeded(struct step *step, enum xprtrdma_event event)
{
	const struct path *path = path_of(step);

	switch (event) {
	case XPRTRDMA_ON_CLOSE:
	case XPRTRDMA_ON_FAULT:
		return !path->conn.cm || path->conn.shut;
	case XPRTRDMA_ON_GREETED:
		return is_open(path) || path->conn.shut || path->conn.calls[GREETING] ||
		       path->conn.events & 1 << XPRTRDMA_ON_PROVEN;
	case XPRTRDMA_ON_PROVEN:
		return is_open(path) || path->conn.shut;
	case XPRTRDMA_ON_QUIET:
		return step->at != step->world.active || !step->world.leaving ||
		       (step->world.moves_for == RAIL_DELETED && path->state != XPRTRDMA_LEAVING);
	case XPRTRDMA_ON_DRAINED:
		return !path->conn.cm;
	default:
		return true;
	}
}

static u32 raised(const struct path *path)
{
	return path->events | path->conn.events;
}

/* As xprtrdma_path_next_event(), but for the deadline. Returns -1 if there is none. */
static int next_event(struct step *step)
{
	const struct path *path = path_of(step);
	enum xprtrdma_demand demand;
	enum xprtrdma_event event;

	if (raised(path))
		return __builtin_ffs(raised(path)) - 1;
	demand = link_demand(step);
	event = demand == XPRTRDMA_UNNEEDED ? XPRTRDMA_ON_CLOSE : XPRTRDMA_ON_WANT;
	if (demand == XPRTRDMA_ON_REQUEST ||
	    step->scenario->table[path->state].on[event].action == XPRTRDMA_IGNORE)
		return -1;
	return event;
}

static void take(struct step *step, enum xprtrdma_event event)
{
	struct path *path = path_of(step);
	const struct xprtrdma_transition *cell = &step->scenario->table[path->state].on[event];

	step->cell = cell;
	path->owes_pause &= event != XPRTRDMA_ON_DEADLINE;
	if (cell->action != XPRTRDMA_IGNORE) {
		if (cell->reason && path->conn.cm) {
			require(step, event == XPRTRDMA_ON_CLOSE || peer_is_at_fault(path),
				NO_CAUSE);
			conn_fault(&path->conn, BLAMELESS);
		}
		path->state = cell->next;
		act(step, cell->action);
	}
	require(step, was_heeded(step, event), DELAY);
	if (!raised(path) && path->closing && !path->conn.cm) {
		path->closing = false;
		path->is_awaited = false;
		link_check_closed(&step->world);
	}
}

static bool work(struct step *step, u32 unused)
{
	struct path *path = path_of(step);
	int event = next_event(step);

	if (event < 0)
		return false;
	if (path->events & 1 << event) {
		path->events &= ~(1 << event);
		path->closing |= event == XPRTRDMA_ON_CLOSE;
	} else {
		path->conn.events &= ~(1 << event);
	}
	take(step, event);
	return true;
}

static bool work_without_memory(struct step *step, u32 unused)
{
	step->out_of_memory = true;
	return step->scenario->closes && work(step, 0) && step->cell->action == XPRTRDMA_DO_RESOLVE;
}

static bool work_unproven(struct step *step, u32 unused)
{
	step->is_unproven = true;
	return step->scenario->proves && work(step, 0) && step->cell->action == XPRTRDMA_DO_GREET;
}

static bool work_ending_move(struct step *step, u32 unused)
{
	step->ends_move = true;
	return step->world.has_successor && work(step, 0) && step->cell->action == XPRTRDMA_DO_RELEASE;
}

static bool expire(struct step *step)
{
	if (!step->scenario->table[path_of(step)->state].timer || next_event(step) >= 0)
		return false;
	take(step, XPRTRDMA_ON_DEADLINE);
	return true;
}

static bool deadline(struct step *step, u32 unused)
{
	return (conn_of(step)->shut || !peer_owes_answer(path_of(step))) && expire(step);
}

static bool give_up(struct step *step, u32 unused)
{
	return !conn_of(step)->shut && peer_owes_answer(path_of(step)) && expire(step);
}

static bool watch_silence(struct step *step, u32 unused)
{
	if (!calls_in_flight(conn_of(step)) || !expire(step))
		return false;
	conn_raise(conn_of(step), XPRTRDMA_ON_SILENCE);
	return step->cell->action == XPRTRDMA_DO_WATCH;
}

static bool watch_overdue(struct step *step, u32 unused)
{
	if (!calls_can_be_overdue(step) || !expire(step))
		return false;
	conn_fault(conn_of(step), BLAMELESS);
	return step->cell->action == XPRTRDMA_DO_WATCH;
}

static bool watch_reason(struct step *step, u32 reason)
{
	step->reason = reason;
	return step->scenario->moves && reason && path_of(step)->state == XPRTRDMA_READY &&
	       expire(step);
}

/* This may come after the path has given up, or never. */
static bool cm_answers(struct step *step, u32 unused)
{
	struct conn *conn = conn_of(step);

	if (conn->cm != ASKED_ROUTE && conn->cm != ASKED_PEER)
		return false;
	conn_raise(conn, conn->cm == ASKED_ROUTE ? XPRTRDMA_ON_ROUTE : XPRTRDMA_ON_ESTABLISHED);
	conn->cm++;
	return true;
}

static bool probe_acknowledged(struct step *step, u32 unused)
{
	if (!conn_of(step)->probing)
		return false;
	conn_hear(conn_of(step));
	return true;
}

static bool flush_ends(struct step *step, u32 unused)
{
	conn_raise(conn_of(step), XPRTRDMA_ON_DRAINED);
	return conn_of(step)->shut;
}

static bool fault(struct step *step, u32 blames)
{
	struct conn *conn = conn_of(step);

	if (!conn->cm || conn->blame || (blames && !(step->scenario->suspects && conn->established)))
		return false;
	conn_fault(conn, blames ? BLAMES_CALLS : BLAMELESS);
	return true;
}

/* Its own rail is down, and it has tried another. */
static bool source_is_refused(struct step *step, u32 unused)
{
	path_of(step)->source_refused = true;
	return tasks_are_bound(&step->world, step->at) && conn_of(step)->cm == ASKED_ROUTE &&
	       fault(step, false);
}

static bool can_repeat(struct step *step, enum xprtrdma_event event)
{
	const struct conn *conn = conn_of(step);

	switch (event) {
	case XPRTRDMA_ON_FAULT:
		return conn->blame;
	case XPRTRDMA_ON_ROUTE:
		return conn->cm >= ROUTED;
	case XPRTRDMA_ON_ESTABLISHED:
		return conn->cm == ACCEPTED;
	case XPRTRDMA_ON_GREETED:
		return conn->greeted && path_of(step)->state != XPRTRDMA_PROVING;
	case XPRTRDMA_ON_HEARD:
		return conn->established && !conn->probing;
	case XPRTRDMA_ON_SILENCE:
		return is_open(path_of(step)) || (conn->established && conn->shut);
	/* The last reply can come just as the wait for it ends. */
	case XPRTRDMA_ON_QUIET:
		return step->scenario->moves && is_open(path_of(step)) && !step->world.leaving;
	default:
		return false;
	}
}

/* A bit does nothing until it is taken, so a duplicate is raised and taken in one move. */
static bool duplicate(struct step *step, u32 event)
{
	if (!can_repeat(step, event) || raised(path_of(step)) & ((2 << event) - 1))
		return false;
	take(step, event);
	return true;
}

/* From a task that has since been killed, or that raced with the worker. */
static bool stray_want(struct step *step, u32 unused)
{
	if (step->world.closer_waits || step->at != step->world.active)
		return false;
	path_of(step)->events &= ~(1 << XPRTRDMA_ON_WANT);
	take(step, XPRTRDMA_ON_WANT);
	return true;
}

const struct move worker_moves[] = {
	{ "the worker takes an event", CLIENT, work, 1 },
	{ "no memory for a connection", MISHAP, work_without_memory, 1 },
	{ "the rail owes evidence", MISHAP, work_unproven, 1 },
	{ "a release ends the move", CLIENT, work_ending_move, 1 },
	{ "deadline", CLIENT, deadline, 1 },
	{ "deadline before the peer's answer", IMPATIENCE, give_up, 1 },
	{ "the watch finds silence", CLIENT, watch_silence, 1 },
	{ "the watch finds an overdue call", RPC_TIMER, watch_overdue, 1 },
	{ "the watch finds a reason to move", MISHAP, watch_reason, REASONS },
	{ "the CM answers", PEER, cm_answers, 1 },
	{ "the route has another source", OTHER_RAIL, source_is_refused, 1 },
	{ "the probe is acknowledged", PEER, probe_acknowledged, 1 },
	{ "the flush ends", PEER, flush_ends, 1 },
	{ "fault", MISHAP, fault, 2 },
	{ "duplicate event", MISHAP, duplicate, XPRTRDMA_ON_DRAINED },
	{ "stray WANT", DEMAND, stray_want, 1 },
	{}
};
