// SPDX-License-Identifier: GPL-2.0
/* The client keeps its promises in every order of events. model/world.h says what is modelled. */
#include "model/explore.h"
#include "unit.h"

/* Everything at once is too much for a unit test, so each larger scenario leaves something out. */
static const struct scenario scenarios[] = {
	{ xprtrdma_fsm, .tasks = 1, .credits = 2, .suspects = true, .closes = true, .proves = true },
	{ xprtrdma_fsm, .tasks = 2, .credits = 2, .closes = true },
	{ xprtrdma_fsm, .tasks = 2, .credits = 2, .suspects = true },
	{ xprtrdma_fsm, .tasks = 3, .credits = 3 },
	{ xprtrdma_fsm, .tasks = 1, .credits = 1, .closes = true, .moves = true },
	{ xprtrdma_fsm, .tasks = 1, .credits = 1, .moves = true, .binds = true },
	{ xprtrdma_fsm, .tasks = 2, .credits = 1, .binds = true },
};

static void no_order_of_events_breaks_a_promise(void **state)
{
	u32 moves = 0, moves_made = 0;

	for (const struct scenario *at = scenarios; at < scenarios + ARRAY_SIZE(scenarios); at++) {
		struct findings findings = explore(at, true);

		printf("%u tasks, %u credits%s%s%s%s: %u states, %u transitions\n", at->tasks,
		       at->credits, at->suspects ? ", suspects" : "", at->closes ? ", closes" : "",
		       at->moves ? ", moves" : "", at->binds ? ", binds" : "", findings.states,
		       findings.transitions);
		assert_int_equal(findings.violation, NO_VIOLATION);
		moves = findings.moves;
		moves_made |= findings.moves_made;
	}
	assert_int_equal(__builtin_popcount(moves_made), moves);
}

static enum violation with_flaw(enum flaw flaw)
{
	struct scenario scenario = { xprtrdma_fsm, .tasks = 2, .credits = 2, .flaw = flaw };

	return explore(&scenario, false).violation;
}

static void a_careless_client_is_caught(void **state)
{
	assert_int_equal(with_flaw(TRUSTS_FLUSH), UNFENCED);
	assert_int_equal(with_flaw(SKIPS_FENCE_WAIT), UNFENCED);
	assert_int_equal(with_flaw(FORGETS_ABANDONED), OVERDRAWN);
	assert_int_equal(with_flaw(IGNORES_SHRINKING), OVERDRAWN);
}

static void a_careless_move_is_caught(void **state)
{
	struct scenario moving = { xprtrdma_fsm, .tasks = 1, .credits = 1, .moves = true };
	struct scenario bound = { xprtrdma_fsm, .tasks = 2, .credits = 1, .binds = true };

	moving.flaw = SENDS_WHILE_LEAVING;
	assert_int_equal(explore(&moving, false).violation, NEEDLESS_RESEND);
	moving.binds = true;
	moving.flaw = FORGETS_BINDING;
	assert_int_equal(explore(&moving, false).violation, WRONG_SOURCE);
	bound.flaw = LEAVES_SPARE_IDLE;
	assert_int_equal(explore(&bound, false).violation, HELD_UP);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(no_order_of_events_breaks_a_promise),
		cmocka_unit_test(a_careless_client_is_caught),
		cmocka_unit_test(a_careless_move_is_caught),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
