// SPDX-License-Identifier: GPL-2.0
/* In a move, the next connection is open before the last is let go. */
#include "admin.h"
#include "suite.h"

/* The load answers its calls and a greeting, each after a pause. */
#define MOVE_MS		200
#define SETUP_MS	20000

static void test_calls_flow_while_the_next_connection_is_set_up(void **state)
{
	for_each_protocol(protocol) {
		rails_start_loaded(1);
		fake.protocol = protocol;
		fake.rails[1].setup_ms = protocol == FAKE_IWARP ? SETUP_MS / 2 : SETUP_MS;
		assert_int_equal(rail_pin(1), 0);
		client_load(fake.rails[1].setup_ms - 100);
		assert_int_equal(links_on(0), 1);
		client_load_until(links_on(1), 100 + MOVE_MS);
		assert_in_range(client.longest_wait_ms, 0, MOVE_MS);
		assert_int_equal(connections_on(0), 0);
		assert_int_equal(client.moves, 1);
		assert_int_equal(client.losses + client.resent, 0);
		client_finish();
	}
}

static void test_connection_is_kept_if_no_other_can_be_made(void **state)
{
	struct xprtrdma_conn *first;

	rails_start_loaded(1);
	first = client_link()->open;
	fake.rails[0].no_listener = true;
	fake.rails[1].no_listener = true;
	assert_int_equal(rails_reconnect(), 0);
	client_load(60000);
	assert_int_equal(client.first_loss.reason, RPCRDMA_CAUSE_NO_LISTENER);
	assert_int_equal(client.losses, 2);
	assert_ptr_equal(client_link()->open, first);
	assert_in_range(client.longest_wait_ms, 0, MOVE_MS);
	assert_int_equal(client.moves + client.resent, 0);
	client_finish();
}

static void test_shortage_of_memory_calls_the_move_off(void **state)
{
	rails_start_loaded(1);
	client_complete();
	assert_int_equal(rail_pin(1), 0);
	fake.countdown[FAKE_ALLOCATION] = 10;
	fake_run(0);
	assert_true(rpcrdma_cause_is_shortage(&client.first_loss));
	assert_false(client_link()->moves_for);
	client_load(20000);
	assert_int_equal(links_on(0), 1);
	client_finish();
}

static void test_deleted_rail_is_left_even_so(void **state)
{
	rails_start_loaded(1);
	assert_int_equal(rail_pin(1), 0);
	client_load_until(links_on(1), MOVE_MS);
	fake.rails[0].no_listener = true;
	assert_int_equal(rail_delete(1), 0);
	client_load_until(!connections_on(1), MOVE_MS);
	client_load(10000);
	fake.rails[0].no_listener = false;
	client_complete();
	assert_int_equal(links_on(0), 1);
	client_finish();
}

/* The responder refuses a call on any connection but the last that took over. */
static void test_successor_takes_over_only_after_the_last_reply(void **state)
{
	rails_start(1);
	fake.features = RPCRDMA_HOLDS_DUPLICATES | RPCRDMA_KEEPS_REPLIES | RPCRDMA_WANTS_PROOF;
	rails_settle();
	client.busy = true;
	assert_int_equal(rail_pin(1), 0);
	client_load(1000);
	assert_int_equal(client_link()->active->state, XPRTRDMA_LEAVING);
	assert_int_equal(connections_on(1), 1);
	assert_ptr_equal(client.taken_over_by, client_conn()->cm_id);
	client.busy = false;
	client_load_until(client.calls_on[1], MOVE_MS);
	assert_int_equal(client.losses + client.resent, 0);
	client_finish();
}

static void test_move_waits_for_a_callback_that_came_with_the_last_reply(void **state)
{
	rails_start(1);
	rails_settle();
	client.busy = true;
	assert_int_equal(rail_pin(1), 0);
	client_load(1000);
	fake.id = client_conn()->cm_id;
	responder_call_back(77);
	client.busy = false;
	responder_serve();
	assert_int_equal(client_conn()->base.pending.count, 0);
	assert_int_equal(client_link()->active->state, XPRTRDMA_LEAVING);
	client_serve_callbacks();
	fake_run(0);
	assert_int_equal(connections_on(0), 0);
	client_complete();
	client_finish();
}

static void start_slow_move(void)
{
	rails_start_loaded(1);
	fake.rails[1].setup_ms = SETUP_MS;
	assert_int_equal(rail_pin(1), 0);
	client_load(1000);
	assert_int_equal(links_on(0), 1);
}

static void test_successor_goes_on_when_the_old_connection_fails(void **state)
{
	u32 requests;

	start_slow_move();
	requests = fake.rails[0].requests + fake.rails[1].requests;
	fake.id = client_conn()->cm_id;
	fake_raise(IB_EVENT_QP_FATAL);
	client_complete();
	assert_int_equal(links_on(1), 1);
	assert_int_equal(fake.rails[0].requests + fake.rails[1].requests, requests);
	assert_in_range(client.last_outage_ms, SETUP_MS - 1000, SETUP_MS);
	client_finish();
}

static void test_close_ends_both_connections_and_the_move(void **state)
{
	client_start(&fake_adapters[FAKE_ROOMY]);
	client.has_session = false;
	rail_add(1);
	client_mount();
	rails_settle();
	client.busy = true;
	assert_int_equal(rail_pin(1), 0);
	client_load(1000);
	assert_int_equal(connections_on(0) + connections_on(1), 2);
	client.xprt->ops->close(client.xprt);
	fake_run(60000);
	assert_int_equal(connections_on(0) + connections_on(1), 0);
	client.busy = false;
	client_complete();
	client_finish();
}

static void test_unmount_does_not_wait_for_a_successor(void **state)
{
	unsigned long began;

	start_slow_move();
	client_complete();
	began = jiffies;
	client_finish();
	assert_int_equal(jiffies, began);
}

/* Each try costs the server a queue pair, and it is slow already. */
static void test_moves_that_fail_become_rare(void **state)
{
	client_start(&fake_adapters[FAKE_ROOMY]);
	client_mount();
	client_mount();
	client.busy = true;
	rails_settle();
	rail_add(1);
	client_load(20 * 60 * 1000);
	assert_int_equal(client.moves, 0);
	assert_in_range(fake.rails[1].setups, 1 + 5, 1 + 6);
	client_finish();
}

static void move_with_a_fault(const struct fake_adapter *adapter, enum fake_fault fault, u32 nth)
{
	rails_start_loaded(1);
	describe("fault %d at operation %u", fault, nth);
	fake.countdown[fault] = nth;
	assert_int_equal(rail_pin(1), 0);
	client_load(300);
	fake.countdown[fault] = 0;
	client_load(6000);
	client_complete();
	assert_int_equal(connections_on(0) + connections_on(1), 1);
	client_finish();
}

static void test_move_outlasts_any_one_fault(void **state)
{
	for (enum fake_fault fault = 0; fault < FAKE_FAULTS; fault++)
		assert_true(fail_each(fault, &fake_adapters[FAKE_ROOMY], move_with_a_fault));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_calls_flow_while_the_next_connection_is_set_up),
		cmocka_unit_test(test_connection_is_kept_if_no_other_can_be_made),
		cmocka_unit_test(test_shortage_of_memory_calls_the_move_off),
		cmocka_unit_test(test_deleted_rail_is_left_even_so),
		cmocka_unit_test(test_successor_takes_over_only_after_the_last_reply),
		cmocka_unit_test(test_move_waits_for_a_callback_that_came_with_the_last_reply),
		cmocka_unit_test(test_successor_goes_on_when_the_old_connection_fails),
		cmocka_unit_test(test_close_ends_both_connections_and_the_move),
		cmocka_unit_test(test_unmount_does_not_wait_for_a_successor),
		cmocka_unit_test(test_moves_that_fail_become_rare),
		cmocka_unit_test(test_move_outlasts_any_one_fault),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
