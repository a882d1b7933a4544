// SPDX-License-Identifier: GPL-2.0
/* The client keeps its promises in every order of events. model/world.h says what is modelled. */
#include "model/explore.h"
#include "unit.h"

/* Everything at once is too much for a unit test, so each larger scenario leaves something out. */
static const struct scenario scenarios[] = {
	{ xprtrdma_fsm, .tasks = 1, .credits = 2, .suspects = true, .closes = true },
	{ xprtrdma_fsm, .tasks = 2, .credits = 2, .closes = true },
	{ xprtrdma_fsm, .tasks = 2, .credits = 2, .suspects = true },
	{ xprtrdma_fsm, .tasks = 3, .credits = 3 },
};

static void no_order_of_events_breaks_a_promise(void **state)
{
	for (const struct scenario *at = scenarios; at < scenarios + ARRAY_SIZE(scenarios); at++) {
		struct findings findings = explore(at, true);

		printf("%u tasks, %u credits%s%s: %u states, %u transitions\n", at->tasks, at->credits,
		       at->suspects ? ", suspects" : "", at->closes ? ", closes" : "", findings.states,
		       findings.transitions);
		assert_int_equal(findings.violation, NO_VIOLATION);
		if (at->suspects && at->closes)
			assert_int_equal(findings.moves_never_made, 0);
	}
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

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(no_order_of_events_breaks_a_promise),
		cmocka_unit_test(a_careless_client_is_caught),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
