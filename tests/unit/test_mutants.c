// SPDX-License-Identifier: GPL-2.0
/* Each entry of the state table is broken in turn, and the exploration must say how. */
#include "model/explore.h"
#include "unit.h"

#define CELLS (XPRTRDMA_STATES * XPRTRDMA_EVENTS)
#define CELL(state, event) (XPRTRDMA_##state * XPRTRDMA_EVENTS + XPRTRDMA_ON_##event)

/* Each use says why no promise is broken. */
#define HARMLESS NO_VIOLATION

static struct xprtrdma_state_rules table[XPRTRDMA_STATES];
static const struct scenario staying = {
	table, .tasks = 1, .credits = 1, .closes = true, .proves = true,
};
static const struct scenario moving = { table, .tasks = 1, .credits = 1, .moves = true };
static const struct scenario closing = {
	table, .tasks = 0, .credits = 1, .closes = true, .moves = true,
};
static const struct scenario *const scenarios[] = { &staying, &closing, &moving };
static u32 mutants, survivors, surprises;

/* What follows if a cell is ignored, if it loses its action, and if it keeps the old state. */
static const struct {
	enum violation ignored, inactive, stuck;
} acting_cells[CELLS] = {
	[CELL(IDLE, WANT)]		= { ENDLESS_WAIT, NEVER_READY, MISUSE },
	[CELL(RESOLVING, CLOSE)]	= { DELAY, DELAY, MISUSE },
	[CELL(RESOLVING, FAULT)]	= { DELAY, DELAY, DELAY },
	[CELL(RESOLVING, ROUTE)]	= { NO_CAUSE, NO_CAUSE, MISUSE },
	[CELL(RESOLVING, DEADLINE)]	= { ENDLESS_WAIT, DELAY, MISUSE },
	[CELL(CONNECTING, CLOSE)]	= { DELAY, DELAY, MISUSE },
	[CELL(CONNECTING, FAULT)]	= { DELAY, DELAY, DELAY },
	[CELL(CONNECTING, ESTABLISHED)]	= { NO_CAUSE, MISUSE, NO_CAUSE },
	[CELL(CONNECTING, DEADLINE)]	= { ENDLESS_WAIT, DELAY, MISUSE },
	[CELL(GREETING, CLOSE)]		= { DELAY, DELAY, MISUSE },
	[CELL(GREETING, FAULT)]		= { DELAY, DELAY, MISUSE },
	[CELL(GREETING, UNPROVEN)]	= { UNPROVEN, 0, UNPROVEN },
	[CELL(GREETING, GREETED)]	= { DELAY, DELAY, MISUSE },
	[CELL(GREETING, DEADLINE)]	= { ENDLESS_WAIT, MISUSE, MISUSE },
	[CELL(PROVING, CLOSE)]		= { DELAY, DELAY, MISUSE },
	[CELL(PROVING, FAULT)]		= { DELAY, DELAY, MISUSE },
	[CELL(PROVING, GREETED)]	= { DELAY, DELAY },
	[CELL(PROVING, PROVEN)]		= { DELAY, DELAY, NO_CAUSE },
	[CELL(PROVING, DEADLINE)]	= { ENDLESS_WAIT, DELAY, MISUSE },
	[CELL(READY, CLOSE)]		= { DELAY, DELAY, MISUSE },
	[CELL(READY, FAULT)]		= { DELAY, DELAY, MISUSE },
	[CELL(READY, SILENCE)]		= { ENDLESS_WAIT, NO_CAUSE, ENDLESS_WAIT },
	[CELL(READY, MOVE)]		= { ENDLESS_MOVE, MISUSE, DELAY },
	[CELL(READY, DEADLINE)]		= { ENDLESS_WAIT, ENDLESS_WAIT },
	[CELL(PROBING, CLOSE)]		= { DELAY, DELAY, MISUSE },
	[CELL(PROBING, FAULT)]		= { DELAY, DELAY, MISUSE },
	/* Without its watch, the next one comes by itself. */
	[CELL(PROBING, HEARD)]		= { NO_CAUSE, HARMLESS, NO_CAUSE },
	[CELL(PROBING, DEADLINE)]	= { ENDLESS_WAIT, DELAY, MISUSE },
	[CELL(LEAVING, CLOSE)]		= { DELAY, DELAY, MISUSE },
	[CELL(LEAVING, FAULT)]		= { DELAY, DELAY, MISUSE },
	[CELL(LEAVING, QUIET)]		= { DELAY, DELAY, MISUSE },
	[CELL(LEAVING, DEADLINE)]	= { ENDLESS_WAIT, MISUSE, MISUSE },
	/* If it stays, the connection is gone all the same, and the deadline moves the link on. */
	[CELL(FENCING, DRAINED)]	= { DELAY, DELAY, HARMLESS },
	[CELL(FENCING, DEADLINE)]	= { ENDLESS_FENCE, MISUSE, ENDLESS_FENCE },
	[CELL(BACKOFF, DEADLINE)]	= { ENDLESS_WAIT, ENDLESS_WAIT, ENDLESS_WAIT },
};

static void judge(int state, const char *part, const char *change, enum violation expected)
{
	enum violation found = NO_VIOLATION;

	for (size_t i = 0; i < ARRAY_SIZE(scenarios) && !found; i++)
		found = explore(scenarios[i], false).violation;
	if (found != expected || !found)
		printf("%s, %s, %s: violation %s, expected %s\n", table[state].name, part, change,
		       violation_names[found], violation_names[expected]);
	mutants++;
	survivors += !found;
	surprises += found != expected;
	table[state] = xprtrdma_fsm[state];
}

static void mutate(int state, int event, const char *change, struct xprtrdma_transition cell,
		   enum violation expected)
{
	if (!memcmp(&cell, &table[state].on[event], sizeof(cell)))
		return;
	table[state].on[event] = cell;
	judge(state, xprtrdma_event_names[event], change, expected);
}

static void every_acting_cell_is_needed(void **unused)
{
	for (int at = 0; at < CELLS; at++) {
		int state = at / XPRTRDMA_EVENTS, event = at % XPRTRDMA_EVENTS;
		struct xprtrdma_transition cell = xprtrdma_fsm[state].on[event];
		typeof(*acting_cells) expected = acting_cells[at];

		if (cell.action == XPRTRDMA_IGNORE)
			continue;
		assert_int_not_equal(expected.ignored, NO_VIOLATION);
		mutate(state, event, "ignored", (typeof(cell)){ state, XPRTRDMA_IGNORE },
		       expected.ignored);
		mutate(state, event, "no action",
		       (typeof(cell)){ cell.next, XPRTRDMA_DO_NOTHING, cell.reason }, expected.inactive);
		mutate(state, event, "no new state", (typeof(cell)){ state, cell.action, cell.reason },
		       expected.stuck);
		mutate(state, event, "no cause", (typeof(cell)){ cell.next, cell.action }, NO_CAUSE);
	}
	assert_int_equal(surprises, 0);
}

/* An attempt that was never established has exposed nothing, and has no send mutex to shut. */
static void the_fence_cannot_be_skipped(void **unused)
{
	for (int at = 0; at < CELLS; at++) {
		int state = at / XPRTRDMA_EVENTS, event = at % XPRTRDMA_EVENTS;
		struct xprtrdma_transition cell = xprtrdma_fsm[state].on[event];

		if (cell.action == XPRTRDMA_DO_SHUT || cell.action == XPRTRDMA_DO_LEAVE)
			mutate(state, event, "released at once",
			       (typeof(cell)){ XPRTRDMA_BACKOFF, XPRTRDMA_DO_RELEASE, cell.reason },
			       state < XPRTRDMA_GREETING ? HARMLESS : UNFENCED);
	}
	assert_int_equal(surprises, 0);
}

static void every_timer_is_needed(void **unused)
{
	for (int state = 0; state < XPRTRDMA_STATES; state++) {
		if (table[state].timer == XPRTRDMA_TIMER_NONE)
			continue;
		table[state].timer = XPRTRDMA_TIMER_NONE;
		judge(state, "timer", "removed",
		      state == XPRTRDMA_FENCING ? ENDLESS_FENCE : ENDLESS_WAIT);
	}
	assert_int_equal(surprises, 0);
}

static struct xprtrdma_transition where_awaited(int event)
{
	int state = 0;

	while (xprtrdma_fsm[state].on[event].action == XPRTRDMA_IGNORE)
		state++;
	return xprtrdma_fsm[state].on[event];
}

/* What follows if a late or repeated event is treated as in the state that awaits it. */
static enum violation if_heeded(int cell)
{
	switch (cell) {
	/* A fence with no connection only adds a pause. */
	case CELL(IDLE, CLOSE):
	/* These restart a timer, but cannot go on doing so: each comes once for a probe. */
	case CELL(READY, HEARD):
	case CELL(PROBING, SILENCE):
	/* A dead path is then found only after the move's deadline. */
	case CELL(PROBING, MOVE):
		return HARMLESS;
	case CELL(LEAVING, SILENCE):
		return DELAY;
	case CELL(BACKOFF, CLOSE):
		return ENDLESS_MOVE;
	default:
		return MISUSE;
	}
}

/* A cell that no order of events consults cannot matter, and is only counted. */
static void late_events_must_be_ignored(void **unused)
{
	bool is_used[CELLS] = {};
	u32 unreached = 0;

	for (size_t i = 0; i < ARRAY_SIZE(scenarios); i++) {
		struct findings real = explore(scenarios[i], true);

		assert_int_equal(real.violation, NO_VIOLATION);
		for (int at = 0; at < CELLS; at++)
			is_used[at] |= real.cell_used[at / XPRTRDMA_EVENTS][at % XPRTRDMA_EVENTS];
	}
	for (int at = 0; at < CELLS; at++) {
		int state = at / XPRTRDMA_EVENTS, event = at % XPRTRDMA_EVENTS;

		if (xprtrdma_fsm[state].on[event].action != XPRTRDMA_IGNORE)
			assert_true(is_used[at]);
		else if (is_used[at])
			mutate(state, event, "heeded", where_awaited(event), if_heeded(at));
		else
			unreached++;
	}
	printf("%u ignoring cells are never consulted\n", unreached);
	assert_int_equal(surprises, 0);
}

static int start(void **unused)
{
	memcpy(table, xprtrdma_fsm, sizeof(table));
	surprises = 0;
	return 0;
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(every_acting_cell_is_needed, start),
		cmocka_unit_test_setup(the_fence_cannot_be_skipped, start),
		cmocka_unit_test_setup(every_timer_is_needed, start),
		cmocka_unit_test_setup(late_events_must_be_ignored, start),
	};
	int failures = cmocka_run_group_tests(tests, NULL, NULL);

	printf("%u mutants, of which %u survive\n", mutants, survivors);
	return failures;
}
