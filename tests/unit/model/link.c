// SPDX-License-Identifier: GPL-2.0
/* The link's part: the roles of its paths, its moves, and its close. */
#include "world.h"

static struct xprtrdma_roles roles_unpack(const struct world *world)
{
	return (struct xprtrdma_roles){
		world->active, { world->paths[0].phase, world->paths[1].phase },
		world->has_successor, world->closer_waits,
	};
}

static void wake_all(struct world *world)
{
	tasks_wake(world, AWAITS_LINK);
	tasks_wake(world, AWAITS_REPLY);
	tasks_wake(world, AWAITS_CREDIT);
}

/* As xprtrdma_active_update(). */
static void roles_pack(struct world *world, const struct xprtrdma_roles *roles)
{
	bool was_open = is_open(&world->paths[world->active]);
	bool swapped = roles->active != world->active;

	world->active = roles->active;
	world->has_successor = roles->has_successor;
	for (u32 at = 0; at < XPRTRDMA_PATHS; at++)
		world->paths[at].phase = roles->phase[at];
	if (swapped)
		world->moves_for = NO_REASON;
	if (!swapped && was_open == is_open(&world->paths[world->active]))
		return;
	world->leaving = false;
	if (is_open(&world->paths[world->active]))
		wake_all(world);
}

static bool has_calls(const struct world *world, u32 at)
{
	for (const struct task *task = world->tasks; task < world->tasks + MAX_TASKS; task++)
		if ((task->in_flight || task->is_bound) && task->path == at)
			return true;
	return false;
}

/* A link that connects unasked is left to the stray WANT. */
enum xprtrdma_demand link_demand(const struct step *step)
{
	const struct world *world = &step->world;
	struct xprtrdma_roles roles = roles_unpack(world);

	return xprtrdma_roles_demand(&roles, step->at, (struct xprtrdma_needs){
		.spare_has_calls = has_calls(world, !world->active),
		.is_stranded = world->paths[world->active].source_refused &&
			       tasks_are_bound(world, world->active) &&
			       step->scenario->flaw != LEAVES_SPARE_IDLE,
	});
}

void link_enter(struct step *step, enum xprtrdma_phase phase)
{
	struct xprtrdma_roles roles = roles_unpack(&step->world);

	xprtrdma_roles_enter(&roles, step->at, phase);
	roles_pack(&step->world, &roles);
}

static void dismiss(struct world *world)
{
	struct xprtrdma_roles roles = roles_unpack(world);

	xprtrdma_roles_dismiss_successor(&roles);
	roles_pack(world, &roles);
}

static void call_off(struct world *world)
{
	world->moves_for = NO_REASON;
	dismiss(world);
}

/* As xprtrdma_move_review(). */
void link_watch(struct step *step)
{
	struct world *world = &step->world;
	struct xprtrdma_roles roles = roles_unpack(world);

	if (step->at != world->active || world->closer_waits || conn_of(step)->blame)
		return;
	if (world->moves_for == RAIL_DELETED)
		step->reason = RAIL_DELETED;
	if (step->reason && (!world->moves_for ||
			     (world->moves_for == RAIL_DELETED && !world->has_successor))) {
		world->moves_for = step->reason;
		world->has_successor = xprtrdma_roles_claim_spare(&roles, has_calls(world, !step->at));
		world->awaits_successor = world->has_successor &&
					  (step->reason == REBALANCED || step->reason == RECONNECT_ASKED);
	} else if (step->reason == RAIL_DELETED) {
		world->moves_for = RAIL_DELETED;
		world->awaits_successor = false;
	}
	if (!world->moves_for)
		return;
	if (world->awaits_successor && !world->has_successor)
		call_off(world);
	else if (!world->awaits_successor || world->paths[!step->at].phase == XPRTRDMA_OPEN)
		conn_raise(conn_of(step), XPRTRDMA_ON_MOVE);
}

void link_check_quiet(struct world *world)
{
	struct conn *conn = &world->paths[world->active].conn;

	if (world->leaving && !calls_in_flight(conn) && !tasks_are_bound(world, world->active))
		conn_raise(conn, XPRTRDMA_ON_QUIET);
}

void link_hold(struct step *step)
{
	require(step, step->at == step->world.active && is_open(path_of(step)) &&
		      step->world.moves_for, MISUSE);
	require(step, !step->world.leaving || step->world.moves_for == RAIL_DELETED, MISUSE);
	step->world.leaving = true;
	link_check_quiet(&step->world);
}

/* As xprtrdma_move_stop_waiting(). */
void link_stay(struct step *step)
{
	struct world *world = &step->world;
	struct xprtrdma_roles roles = roles_unpack(world);
	bool is_deleted = world->moves_for == RAIL_DELETED;
	struct step trial = *step;

	require(step, step->at == world->active && world->leaving, MISUSE);
	if (world->moves_for == RECONNECT_ASKED ||
	    (is_deleted && !tasks_are_bound(world, step->at) && !calls_bind(&trial))) {
		conn_fault(conn_of(step), BLAMELESS);
	} else if (!is_deleted) {
		call_off(world);
		world->leaving = false;
	} else if (xprtrdma_roles_retire(&roles)) {
		calls_bind(step);
		roles_pack(world, &roles);
	}
}

void link_release(struct step *step)
{
	struct world *world = &step->world;

	if (step->at == world->active) {
		if (step->ends_move)
			dismiss(world);
		world->moves_for = NO_REASON;
		wake_all(world);
	} else if (step->ends_move) {
		world->has_successor = false;
	}
	link_enter(step, XPRTRDMA_NO_CONN);
}

void link_check_closed(struct world *world)
{
	if (world->paths[0].is_awaited || world->paths[1].is_awaited)
		return;
	world->closer_waits = false;
	tasks_wake(world, AWAITS_LINK);
	tasks_wake(world, AWAITS_REPLY);
}

/* Merges worlds that differ only in which path is which, or in what is never read again. */
void link_normalise(struct world *world)
{
	struct path first = world->paths[0];

	if (world->active) {
		world->paths[0] = world->paths[1];
		world->paths[1] = first;
	}
	for (struct task *task = world->tasks; task < world->tasks + MAX_TASKS; task++)
		task->path = (task->in_flight || task->may_have_run) && task->path != world->active;
	world->active = 0;

	world->paths[0].source_refused &= tasks_are_bound(world, 0);
	world->paths[1].source_refused &= tasks_are_bound(world, 1);
	if (!is_open(world->paths) || world->paths[0].conn.blame)
		world->awaits_successor = false;
	world->awaits_successor &= world->moves_for != NO_REASON;
	if (!is_open(world->paths))
		world->moves_for = NO_REASON;
	if (world->moves_for == RAIL_DOWN)
		world->moves_for = REBALANCED;
}

static bool close_link(struct step *step, u32 unused)
{
	struct world *world = &step->world;
	u32 paths = uses_spare(step->scenario) ? XPRTRDMA_PATHS : 1;

	if (!step->scenario->closes || world->closer_waits)
		return false;
	world->closer_waits = true;
	dismiss(world);
	for (struct path *path = world->paths; path < world->paths + paths; path++) {
		path->is_awaited = true;
		path->events = (path->events & ~(1 << XPRTRDMA_ON_WANT)) | 1 << XPRTRDMA_ON_CLOSE;
	}
	return true;
}

const struct move link_moves[] = {
	{ "SUNRPC closes the link", MISHAP, close_link, 1 },
	{}
};
