// SPDX-License-Identifier: GPL-2.0
/* An unanswered changing call takes another source address only where that is safe, or allowed. */
#include "admin.h"
#include "suite.h"

#define OUR_SERVER (RPCRDMA_HOLDS_DUPLICATES | RPCRDMA_KEEPS_REPLIES)

static u32 bound_calls(void)
{
	return xprtrdma_link_of(client.xprt)->bound_calls;
}

static void start_changing(u8 features)
{
	rails_start(1);
	fake.features = features;
	client.changing = true;
}

static void cut_under_load(void)
{
	client_load(1000);
	fake.rails[0].cut = true;
	client_load(30000);
}

static void assert_waiting(void)
{
	assert_int_equal(bound_calls(), 2);
	assert_int_equal(client.resent + links_on(1), 0);
	assert_int_equal(rail_state(1)->health, XPRTRDMA_RAIL_UP);
}

static void assert_resent_on(u32 rail, u32 within_ms)
{
	unsigned long began = jiffies;

	client_complete();
	assert_in_range(jiffies - began, 0, within_ms);
	assert_int_equal(client.resent, 2);
	assert_int_equal(links_on(rail), 1);
	assert_int_equal(bound_calls(), 0);
	client_finish();
}

static void test_calls_wait_for_their_rail_with_another_server(void **state)
{
	for_each_protocol(protocol) {
		start_changing(0);
		describe("protocol %d", protocol);
		fake.protocol = protocol;
		cut_under_load();
		client_load(120000);
		assert_waiting();
		assert_int_equal(client.named_slots, 0);
		/* Only the rail check's: the bar costs the server nothing. */
		assert_int_equal(fake.rails[1].requests, 1);
		fake.rails[0].cut = false;
		assert_resent_on(0, protocol == FAKE_IWARP ? FAKE_CM_RESEND_MS + 100 : 2000);
	}
}

static void test_calls_move_with_our_server(void **state)
{
	start_changing(OUR_SERVER);
	cut_under_load();
	assert_int_equal(__builtin_popcount(client.named_slots), 2);
	assert_resent_on(1, 100);
}

static void test_calls_move_to_a_rail_with_the_same_source(void **state)
{
	start_changing(0);
	fake.one_source = true;
	cut_under_load();
	assert_resent_on(1, 100);
}

static void test_word_on_either_rail_frees_calls_that_wait(void **state)
{
	for (u32 rail = 0; rail < 2; rail++) {
		start_changing(0);
		cut_under_load();
		assert_waiting();
		assert_int_equal(rail_allow_resend(rail), 0);
		assert_int_equal(rail_allow_resend(rail), -EEXIST);
		assert_resent_on(1, 2000);
	}
}

static void test_link_moves_on_once_the_calls_that_wait_are_killed(void **state)
{
	start_changing(0);
	cut_under_load();
	while (!list_empty(&client.rpcs))
		rpc_end(list_first_entry(&client.rpcs, struct rpc, node));
	client_load_until(links_on(1), 2000);
	client_finish();
}

static void test_order_to_move_does_not_take_slow_calls_along(void **state)
{
	start_changing(0);
	xprtrdma_tunables.resend_timeout_ms = 0;
	client_load(1000);
	client.busy = true;
	assert_int_equal(rail_pin(1), 0);
	client_load(10000);
	assert_int_equal(client.resent, 2);
	assert_int_equal(links_on(0), 1);
	client.busy = false;
	client_load_until(links_on(1), 40000);
	assert_int_equal(client.resent, 2);
	client_finish();
}

static void test_deleted_rail_is_left_only_once_its_calls_are_answered(void **state)
{
	start_changing(0);
	client_load(1000);
	assert_int_equal(rail_pin(1), 0);
	client_load_until(links_on(1), 1000);
	client_load(100);
	client.busy = true;
	assert_int_equal(rail_delete(1), 0);
	client_load(20000);
	assert_int_equal(links_on(1), 1);
	client.busy = false;
	client_load_until(links_on(0), 1000);
	assert_int_equal(client.resent, 0);
	client_finish();
}

static void test_kerberos_call_names_no_slot(void **state)
{
	start_changing(OUR_SERVER);
	rpc_start(1, (struct shape){ 100, 100, .whole = true }, 0);
	client_complete();
	assert_int_equal(client.named_slots, 0);
	client_finish();
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_calls_wait_for_their_rail_with_another_server),
		cmocka_unit_test(test_calls_move_with_our_server),
		cmocka_unit_test(test_calls_move_to_a_rail_with_the_same_source),
		cmocka_unit_test(test_word_on_either_rail_frees_calls_that_wait),
		cmocka_unit_test(test_link_moves_on_once_the_calls_that_wait_are_killed),
		cmocka_unit_test(test_order_to_move_does_not_take_slow_calls_along),
		cmocka_unit_test(test_deleted_rail_is_left_only_once_its_calls_are_answered),
		cmocka_unit_test(test_kerberos_call_names_no_slot),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
