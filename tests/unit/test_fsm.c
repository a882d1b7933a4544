// SPDX-License-Identifier: GPL-2.0
/* Properties of the client's state table. */
#include <xprtrdma/path/fsm.h>

#include "unit.h"

#define for_each_state(state) for (int state = 0; state < XPRTRDMA_STATES; state++)
#define for_each_event(event) for (int event = 0; event < XPRTRDMA_EVENTS; event++)

static bool has_connection(int state)
{
	return state != XPRTRDMA_IDLE && state != XPRTRDMA_BACKOFF;
}

static void every_cell_is_filled(void **unused)
{
	for_each_state(state) {
		for_each_event(event) {
			const struct xprtrdma_transition *step = &xprtrdma_fsm[state].on[event];

			assert_int_not_equal(step->action, XPRTRDMA_UNDEFINED);
			assert_true(step->action != XPRTRDMA_IGNORE || step->next == state);
		}
	}
}

static void every_wait_has_a_deadline(void **unused)
{
	for_each_state(state) {
		if (state == XPRTRDMA_IDLE)
			continue;
		assert_int_not_equal(xprtrdma_fsm[state].timer, XPRTRDMA_TIMER_NONE);
		assert_int_not_equal(xprtrdma_fsm[state].on[XPRTRDMA_ON_DEADLINE].action,
				     XPRTRDMA_IGNORE);
	}
}

static void a_fault_leads_to_idle_by_deadlines_alone(void **unused)
{
	for_each_state(state) {
		int now = xprtrdma_fsm[state].on[XPRTRDMA_ON_FAULT].next;

		for_each_state(step)
			now = xprtrdma_fsm[now].on[XPRTRDMA_ON_DEADLINE].next;
		assert_int_equal(now, XPRTRDMA_IDLE);
	}
}

static void a_connection_ends_only_through_the_fence(void **unused)
{
	for_each_state(state) {
		for_each_event(event) {
			const struct xprtrdma_transition *step = &xprtrdma_fsm[state].on[event];

			assert_int_equal(has_connection(state) && !has_connection(step->next),
					 step->action == XPRTRDMA_DO_RELEASE);
			assert_true(step->action != XPRTRDMA_DO_RELEASE || state == XPRTRDMA_FENCING);
			assert_int_equal(state != XPRTRDMA_FENCING && step->next == XPRTRDMA_FENCING,
					 step->action == XPRTRDMA_DO_SHUT ||
					 step->action == XPRTRDMA_DO_LEAVE);
		}
	}
}

static void ready_is_always_reachable(void **unused)
{
	bool reaches[XPRTRDMA_STATES] = { [XPRTRDMA_READY] = true };

	for_each_state(round)
		for_each_state(state)
			for_each_event(event)
				reaches[state] |= reaches[xprtrdma_fsm[state].on[event].next];
	for_each_state(state)
		assert_true(reaches[state]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_cell_is_filled),
		cmocka_unit_test(every_wait_has_a_deadline),
		cmocka_unit_test(a_fault_leads_to_idle_by_deadlines_alone),
		cmocka_unit_test(a_connection_ends_only_through_the_fence),
		cmocka_unit_test(ready_is_always_reachable),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
