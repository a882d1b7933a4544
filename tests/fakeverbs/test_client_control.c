// SPDX-License-Identifier: GPL-2.0
/* Links go where the administrator sends them. */
#include "admin.h"
#include "suite.h"

/* The load answers its calls and a greeting, each after a pause. */
#define MOVE_MS 200

static void finish_with_nothing_resent(u32 moves)
{
	client_complete();
	assert_in_range(client.longest_wait_ms, 0, MOVE_MS);
	assert_int_equal(client.moves, moves);
	assert_int_equal(client.losses + client.resent + client.rails_down, 0);
	client_finish();
}

static void test_reconnect_takes_the_other_rail(void **state)
{
	rails_start_loaded(1);
	assert_int_equal(rails_reconnect(), 0);
	client_load_until(links_on(1), MOVE_MS);
	client_load(60000);
	assert_int_equal(links_on(1), 1);
	finish_with_nothing_resent(1);
}

static void test_idle_link_reconnects_unasked(void **state)
{
	rails_start_loaded(1);
	client_complete();
	assert_int_equal(rails_reconnect(), 0);
	fake_run(0);
	responder_serve();
	assert_int_equal(links_on(1), 1);
	finish_with_nothing_resent(1);
}

static void test_reconnect_does_not_wait_for_a_slow_call(void **state)
{
	rails_start_loaded(1);
	client.busy = true;
	assert_int_equal(rails_reconnect(), 0);
	client_load(xprtrdma_tunables.move_timeout_ms - 100);
	assert_int_equal(links_on(0), 1);
	client_load_until(links_on(1), 100 + 500 + MOVE_MS);
	client.busy = false;
	client_complete();
	assert_int_equal(client.resent, 2);
	assert_int_equal(client.losses, 0);
	client_finish();
}

static void test_pin_gathers_the_links_until_it_is_lifted(void **state)
{
	rails_start_loaded(4);
	assert_int_equal(rail_pin(1), 0);
	client_load_until(links_on(1) == 4, MOVE_MS);
	client_load(60000);
	assert_int_equal(links_on(1), 4);
	assert_int_equal(client.moves, 4);

	assert_int_equal(rails_reconnect(), 0);
	client_load(2000);
	assert_int_equal(links_on(0), 2);
	assert_int_equal(links_on(1), 2);
	finish_with_nothing_resent(10);
}

static void test_pinned_rail_is_left_while_it_is_down(void **state)
{
	rails_start_loaded(1);
	assert_int_equal(rail_pin(1), 0);
	client_load_until(links_on(1), MOVE_MS);
	fake.rails[1].cut = true;
	client_load_until(links_on(0), 5700);
	assert_int_equal(rail_pin(1), -EHOSTDOWN);

	fake.rails[1].cut = false;
	client_load_until(links_on(1), 17000);
	assert_int_equal(client.losses, 1);
	assert_int_equal(client.rails_up, 1);
	client_finish();
}

static void test_deleted_rail_is_left_and_never_used_again(void **state)
{
	u32 messages;

	rails_start_loaded(2);
	assert_int_equal(rail_delete(0), -ENOENT);
	assert_int_equal(rail_delete(1), 0);
	messages = fake.rails[1].requests + fake.rails[1].pings;
	client_load_until(links_on(0) == 2, MOVE_MS);
	assert_int_equal(rail_pin(1), -ENOENT);
	client_load(60000);
	assert_int_equal(fake.rails[1].requests + fake.rails[1].pings, messages);
	finish_with_nothing_resent(1);
}

static void test_rail_is_deleted_under_its_check(void **state)
{
	rails_start(1);
	fake.rails[1].cut = true;
	client_load(2000);
	assert_true(client_link()->rail_check.is_busy);
	assert_int_equal(rail_delete(1), 0);
	client_load(20000);
	assert_false(client_link()->rail_check.is_busy);
	assert_int_equal(rail_state(1)->health, XPRTRDMA_RAIL_ABSENT);
	finish_with_nothing_resent(0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_reconnect_takes_the_other_rail),
		cmocka_unit_test(test_idle_link_reconnects_unasked),
		cmocka_unit_test(test_reconnect_does_not_wait_for_a_slow_call),
		cmocka_unit_test(test_pin_gathers_the_links_until_it_is_lifted),
		cmocka_unit_test(test_pinned_rail_is_left_while_it_is_down),
		cmocka_unit_test(test_deleted_rail_is_left_and_never_used_again),
		cmocka_unit_test(test_rail_is_deleted_under_its_check),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
