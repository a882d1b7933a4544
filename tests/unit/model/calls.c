// SPDX-License-Identifier: GPL-2.0
/*
 * Tasks, their calls, and the server's replies.
 *
 * A world is packed. Each move unpacks what pending.c or suspect.c needs, and packs the result.
 */
#include <assert.h>

#include "world.h"

#define NOW		1000
#define LONGEST_PAUSE	2500
/* From none, which is illegal, to more than any scenario requests. */
#define GRANTS		(MAX_TASKS + 2)

struct credits {
	struct xprtrdma_pending pending;
	struct xprtrdma_pending_entry entries[CALLS];
};

struct suspect {
	struct xprtrdma_quarantine quarantine;
	struct xprtrdma_record record;
};

static void credits_unpack(struct step *step, struct credits *credits)
{
	const struct conn *conn = conn_of(step);

	xprtrdma_pending_init(&credits->pending, step->scenario->credits);
	if (conn->established)
		credits->pending.granted = conn->granted;
	for (u32 xid = 0; xid < CALLS; xid++) {
		credits->entries[xid].xid = xid;
		if (conn->calls[xid])
			xprtrdma_pending_add(&credits->pending, &credits->entries[xid], NOW);
	}
}

static struct suspect suspect_unpack(const struct world *world, const struct task *task)
{
	return (struct suspect){
		{ world->testing, world->cleared, NOW + world->test_runs,
		  NOW + world->hold_runs },
		{ task->strikes, task->failed_alone, task->resent, false, task->testing,
		  task->tried_alone },
	};
}

/* Further strikes and solo failures change only how long a wait is. */
static void suspect_pack(struct world *world, struct task *task, const struct suspect *suspect)
{
	assert(suspect->quarantine.cleared < 8);
	world->testing = suspect->quarantine.testing;
	world->cleared = suspect->quarantine.cleared;
	world->test_runs = suspect->quarantine.test_ends > NOW && world->testing;
	world->hold_runs = suspect->quarantine.release_at > NOW;
	task->strikes = min(suspect->record.strikes, 2);
	task->failed_alone = suspect->record.solo_failures > 0;
	task->resent = suspect->record.resent;
	task->testing = suspect->record.testing;
	task->tried_alone = suspect->record.tried_alone && task->testing;
}

/* NULL for the greeting and for an abandoned call. */
static struct task *owner(struct step *step, u32 xid)
{
	struct task *task = &step->world.tasks[xid];

	return xid != GREETING && task->in_flight && task->path == step->at ? task : NULL;
}

void tasks_wake(struct world *world, enum task_phase phase)
{
	for (u32 xid = 0; xid < MAX_TASKS; xid++)
		if (world->tasks[xid].phase == phase)
			world->tasks[xid].phase = RUNNABLE;
}

bool tasks_are_bound(const struct world *world, u32 at)
{
	return world->tasks[READER].is_bound && world->tasks[READER].path == at;
}

bool calls_in_flight(const struct conn *conn)
{
	for (u32 xid = 0; xid < CALLS; xid++)
		if (conn->calls[xid])
			return true;
	return false;
}

bool calls_can_be_overdue(const struct step *step)
{
	const struct conn *conn = &step->world.paths[step->at].conn;
	const struct task *tasks = step->world.tasks;

	for (u32 xid = 0; xid < MAX_TASKS; xid++)
		if (conn->calls[xid] && (!tasks[xid].in_flight || tasks[xid].resent))
			return true;
	return conn->calls[GREETING];
}

/*
 * Merges worlds that differ only in what is never read again. A failed connection sends
 * nothing, and the loss that makes a suspect or a poison call overwrites the quarantine.
 */
void calls_forget(struct world *world)
{
	bool suspects = false, poisons = false;

	for (struct path *path = world->paths; path < world->paths + XPRTRDMA_PATHS; path++) {
		if (path->conn.blame && path->conn.established) {
			path->conn.granted = 1;
			path->conn.true_grant = 1;
		}
	}
	for (u32 xid = 0; xid < MAX_TASKS; xid++) {
		suspects |= world->tasks[xid].strikes == 2;
		poisons |= world->tasks[xid].failed_alone;
	}
	world->hold_runs &= poisons;
	if (suspects)
		return;
	world->testing = 0;
	world->cleared = 0;
	world->test_runs = false;
}

static void require_fence(struct step *step, u32 xid)
{
	for (u32 at = 0; at < XPRTRDMA_PATHS; at++)
		require(step, xid != READER || !step->world.paths[at].conn.reader_exposed, UNFENCED);
}

static void task_end(struct step *step, u32 xid)
{
	require_fence(step, xid);
	step->world.tasks[xid] = (struct task){};
}

static void post(struct step *step, u32 xid)
{
	struct conn *conn = conn_of(step);

	require(step, conn->unanswered < conn->true_grant, OVERDRAWN);
	conn->unanswered++;
	conn->calls[xid] = AT_SERVER;
	conn->reader_exposed |= xid == READER;
}

void calls_greet(struct step *step)
{
	struct credits credits;

	credits_unpack(step, &credits);
	conn_of(step)->granted = credits.pending.granted;
	conn_of(step)->true_grant = 1;
	if (uses_spare(step->scenario))
		conn_raise(conn_of(step), XPRTRDMA_ON_GREETED);
	else
		post(step, GREETING);
}

/* It takes the greeting's place, as that has had its reply. */
void calls_ask(struct step *step)
{
	post(step, GREETING);
}

/* Afterwards the task ends, or encodes its call again. */
static void land(struct step *step, u32 xid, bool completes)
{
	struct task *task = owner(step, xid);

	conn_of(step)->calls[xid] = LANDED;
	if (!task)
		return;
	require_fence(step, xid);
	task->in_flight = false;
	task->phase = completes || task->phase == AWAITS_FENCE ? ABSENT : RUNNABLE;
	if (task->phase == ABSENT)
		task_end(step, xid);
}

/* Returns false if no call in flight needs it. */
bool calls_bind(struct step *step)
{
	struct task *task = owner(step, READER);

	if (!task || !step->scenario->binds)
		return false;
	task->may_have_run = true;
	task->is_bound = step->scenario->flaw != FORGETS_BINDING;
	return true;
}

void calls_lose(struct step *step)
{
	struct world *world = &step->world;
	struct rpcrdma_cause cause = {
		conn_of(step)->blame == BLAMES_CALLS ? RPCRDMA_CAUSE_COMPLETION :
						       RPCRDMA_CAUSE_RPC_TIMEOUT,
	};

	calls_bind(step);
	for (u32 xid = 0; xid < MAX_TASKS; xid++) {
		struct task *task = owner(step, xid);
		struct suspect suspect;

		if (!task)
			continue;
		suspect = suspect_unpack(world, task);
		xprtrdma_suspect_lost(&suspect.quarantine, &suspect.record, &cause, LONGEST_PAUSE, NOW);
		suspect_pack(world, task, &suspect);
		land(step, xid, false);
	}
}

static void finish(struct step *step, u32 xid, bool completes)
{
	struct world *world = &step->world;
	struct task *task = owner(step, xid);

	if (xid == GREETING) {
		conn_of(step)->greeted = true;
		conn_raise(conn_of(step), XPRTRDMA_ON_GREETED);
	}
	if (task && task->resent) {
		struct suspect suspect = suspect_unpack(world, task);

		xprtrdma_suspect_answered(&suspect.quarantine, &suspect.record);
		suspect_pack(world, task, &suspect);
	}
	land(step, xid, completes);
	tasks_wake(world, AWAITS_CREDIT);
	link_check_quiet(world);
}

/* A task's XID is free again once the call that it abandoned has landed. */
static bool task_starts(struct step *step, u32 xid)
{
	struct world *world = &step->world;

	if (xid >= step->scenario->tasks || world->tasks[xid].phase ||
	    world->paths[0].conn.calls[xid] || world->paths[1].conn.calls[xid])
		return false;
	world->tasks[xid].phase = RUNNABLE;
	return true;
}

/* A task that is parked stays runnable, because it has a timer of its own. */
static enum task_phase admit(struct step *step, u32 xid)
{
	struct world *world = &step->world;
	struct task *task = &world->tasks[xid];
	struct suspect suspect = suspect_unpack(world, task);
	struct credits credits;
	bool is_active;

	if (task->in_flight)
		return AWAITS_REPLY;
	step->at = task->is_bound ? task->path : world->active;
	is_active = step->at == world->active;
	if (xprtrdma_suspect_wait(&suspect.quarantine, &suspect.record, NOW) ||
	    !is_open(path_of(step)) ||
	    (is_active && world->leaving && !task->is_bound &&
	     step->scenario->flaw != SENDS_WHILE_LEAVING))
		return RUNNABLE;
	credits_unpack(step, &credits);
	if (conn_of(step)->blame || !xprtrdma_pending_has_credit(&credits.pending))
		return is_active ? AWAITS_CREDIT : RUNNABLE;
	require(step, !task->may_have_run || task->path == step->at, WRONG_SOURCE);
	xprtrdma_suspect_sent(&suspect.quarantine, &suspect.record, NOW);
	suspect_pack(world, task, &suspect);
	task->in_flight = true;
	task->path = step->at;
	post(step, xid);
	return AWAITS_REPLY;
}

/* Whoever closes the link holds the send lock. */
static bool task_runs(struct step *step, u32 xid)
{
	struct world *world = &step->world;
	struct path *active = &world->paths[world->active];

	if (world->tasks[xid].phase != RUNNABLE || world->closer_waits)
		return false;
	if (!is_open(active))
		active->events |= 1 << XPRTRDMA_ON_WANT;
	world->tasks[xid].phase = is_open(active) ? admit(step, xid) : AWAITS_LINK;
	return true;
}

static bool task_is_killed(struct step *step, u32 xid)
{
	struct task *task = &step->world.tasks[xid];

	if (task->phase == ABSENT || task->phase == AWAITS_FENCE)
		return false;
	if (task->in_flight && xid == READER && step->scenario->flaw != SKIPS_FENCE_WAIT) {
		task->phase = AWAITS_FENCE;
		return true;
	}
	if (step->scenario->flaw == FORGETS_ABANDONED)
		conn_of(step)->calls[xid] = LANDED;
	task_end(step, xid);
	link_check_quiet(&step->world);
	return true;
}

static bool grace_ends(struct step *step, u32 unused)
{
	step->at = step->world.tasks[READER].path;
	conn_fault(conn_of(step), BLAMELESS);
	return step->world.tasks[READER].phase == AWAITS_FENCE;
}

static bool task_times_out(struct step *step, u32 xid)
{
	step->at = step->world.tasks[xid].path;
	conn_fault(conn_of(step), BLAMELESS);
	return step->world.tasks[xid].phase == AWAITS_REPLY;
}

static bool quarantine_ends(struct step *step, u32 hold)
{
	struct world *world = &step->world;
	bool ran = hold ? world->hold_runs : world->test_runs;

	world->hold_runs &= !hold;
	world->test_runs &= hold;
	return ran;
}

/* Replies still come on a connection that has failed or been shut. */
static bool receive(struct step *step, u32 xid, struct credits *credits)
{
	struct conn *conn = conn_of(step);

	if (conn->calls[xid] != AT_SERVER)
		return false;
	credits_unpack(step, credits);
	require(step, xprtrdma_pending_find(&credits->pending, xid) == &credits->entries[xid],
		MISUSE);
	conn_hear(conn);
	conn->unanswered--;
	return true;
}

static bool reply(struct step *step, u32 xid, u32 grant)
{
	struct conn *conn = conn_of(step);
	struct credits credits;

	if (grant > step->scenario->credits + 1 || !receive(step, xid, &credits))
		return false;
	xprtrdma_pending_grant(&credits.pending, grant);
	if (step->scenario->flaw != IGNORES_SHRINKING || credits.pending.granted > conn->granted)
		conn->granted = credits.pending.granted;
	conn->true_grant = min(grant ?: 1, step->scenario->credits);
	return true;
}

/* It invalidates the call's key, if there is one. */
static bool server_replies(struct step *step, u32 variant)
{
	u32 xid = variant / GRANTS;

	if (!reply(step, xid, variant % GRANTS))
		return false;
	conn_of(step)->reader_exposed &= xid != READER;
	finish(step, xid, true);
	return true;
}

static bool server_leaves_key(struct step *step, u32 grant)
{
	if (uses_spare(step->scenario) || !reply(step, READER, grant))
		return false;
	conn_of(step)->calls[READER] = INVALIDATING;
	return true;
}

/* ERR_CHUNK grants nothing. The call is sent again, unless it had a large Reply chunk already. */
static bool server_refuses(struct step *step, u32 xid)
{
	struct credits credits;

	if (uses_spare(step->scenario) || !receive(step, xid, &credits))
		return false;
	conn_of(step)->reader_exposed &= xid != READER;
	finish(step, xid, xid != GREETING && step->world.tasks[xid].strikes == 2);
	return true;
}

static bool server_drops(struct step *step, u32 xid)
{
	if (uses_spare(step->scenario) || conn_of(step)->calls[xid] != AT_SERVER)
		return false;
	conn_of(step)->calls[xid] = DROPPED;
	return true;
}

/* A second reply shows that the peer lives. It must find no call that still awaits one. */
static bool server_repeats(struct step *step, u32 xid)
{
	struct conn *conn = conn_of(step);
	struct credits credits;

	if (!conn->greeted || conn->calls[xid] == AT_SERVER || conn->calls[xid] == DROPPED)
		return false;
	credits_unpack(step, &credits);
	require(step, !xprtrdma_pending_find(&credits.pending, xid) == !conn->calls[xid], MISUSE);
	conn_hear(conn);
	return true;
}

static bool invalidation_succeeds(struct step *step, u32 unused)
{
	if (conn_of(step)->calls[READER] != INVALIDATING)
		return false;
	conn_of(step)->reader_exposed = false;
	finish(step, READER, true);
	return true;
}

static bool invalidation_is_flushed(struct step *step, u32 unused)
{
	struct conn *conn = conn_of(step);

	if (conn->calls[READER] != INVALIDATING)
		return false;
	conn_fault(conn, step->scenario->suspects ? BLAMES_CALLS : BLAMELESS);
	conn->calls[READER] = DROPPED;
	if (step->scenario->flaw == TRUSTS_FLUSH)
		finish(step, READER, true);
	return true;
}

const struct move task_moves[] = {
	{ "a task starts", DEMAND, task_starts, MAX_TASKS },
	{ "a task runs", CLIENT, task_runs, MAX_TASKS },
	{ "a task is killed", MISHAP, task_is_killed, MAX_TASKS },
	{ "the killed reader's grace ends", CLIENT, grace_ends, 1 },
	{ "a task times out", RPC_TIMER, task_times_out, MAX_TASKS },
	{ "a test or a hold ends", CLIENT, quarantine_ends, 2 },
	{}
};

const struct move conn_moves[] = {
	{ "the server replies", PEER, server_replies, CALLS * GRANTS },
	{ "the server replies and leaves the key valid", PEER, server_leaves_key, GRANTS },
	{ "the server answers ERR_CHUNK", MISHAP, server_refuses, CALLS },
	{ "the server drops a call", MISHAP, server_drops, CALLS },
	{ "the server repeats a reply", MISHAP, server_repeats, CALLS },
	{ "the invalidation succeeds", PEER, invalidation_succeeds, 1 },
	{ "the invalidation is flushed", MISHAP, invalidation_is_flushed, 1 },
	{}
};
