// SPDX-License-Identifier: GPL-2.0
/* An unanswered changing call takes another source address only where that is safe, or allowed. */
#include "admin.h"
#include "suite.h"

#define OUR_SERVER (RPCRDMA_HOLDS_DUPLICATES | RPCRDMA_KEEPS_REPLIES)

static u32 bound_calls(void)
{
	return client_link()->paths[0].selector.bound.calls +
	       client_link()->paths[1].selector.bound.calls;
}

static void start_changing(u8 features)
{
	rails_start(1);
	fake.features = features;
	client.changing = true;
}

static void cut_under_load(void)
{
	rails_settle();
	fake.rails[0].cut = true;
	client_load(30000);
}

/* The link itself has moved on. */
static void assert_waiting(void)
{
	assert_int_equal(bound_calls(), 2);
	assert_int_equal(client.resent + client.calls_on[1], 0);
	assert_int_equal(links_on(1), 1);
	assert_int_equal(rail_state(1)->health, XPRTRDMA_RAIL_UP);
}

static void assert_resent_on(u32 rail, u32 within_ms)
{
	u32 before = client.calls_on[rail];
	unsigned long began = jiffies;

	client_complete();
	assert_in_range(jiffies - began, 0, within_ms);
	assert_int_equal(client.resent, 2);
	assert_int_equal(client.calls_on[rail], before + 2);
	assert_int_equal(bound_calls(), 0);

	/* The spare's connection goes at its next watch. */
	client_load(1000);
	assert_int_equal(connections_on(0), 0);
	assert_int_equal(connections_on(1), 1);
	client_finish();
}

static void test_calls_wait_for_their_rail_with_another_server(void **state)
{
	for_each_protocol(protocol) {
		start_changing(0);
		describe("protocol %d", protocol);
		fake.protocol = protocol;
		xprtrdma_tunables.rail_check_ms = 3600000;
		cut_under_load();
		client_load(120000);
		assert_waiting();
		assert_int_equal(client.named_slots, 0);
		/* A rail check's and the spare's: the bar costs the server nothing. */
		assert_int_equal(fake.rails[1].requests, 2);
		fake.rails[0].cut = false;
		assert_resent_on(0, protocol == FAKE_IWARP ? FAKE_CM_RESEND_MS + 100 : 2000);
		assert_in_range(client.last_outage_ms, 150000, 156000);
	}
}

static void await_answer(const struct rpc *rpc, u32 within_ms)
{
	unsigned long end = jiffies + within_ms;

	while (!rpc_is_answered(rpc)) {
		assert_true(time_before(jiffies, end));
		client_transmit();
		responder_serve();
		fake_run(10);
	}
}

static void test_calls_that_wait_hold_up_no_others(void **state)
{
	for_each_protocol(protocol) {
		start_changing(0);
		fake.protocol = protocol;
		rails_settle();
		fake.rails[0].cut = true;
		client_load_until(bound_calls(), 6000);
		for (u32 xid = 1; xid <= 100; xid++) {
			struct rpc *later = rpc_start(xid, each_shape[xid % 3], 0);

			await_answer(later, 100);
			rpc_end(later);
			fake_run(300);
		}
		assert_int_equal(client.calls_on[1], 100);
		assert_int_equal(client.resent, 0);
		assert_int_equal(bound_calls(), 2);
		client_finish();
	}
}

/* Such a loss does not show that the rail is down, and no other link is there to check it. */
static void test_others_move_on_after_a_loss_that_blames_no_rail(void **state)
{
	start_changing(0);
	rails_settle();
	fake.id = client_conn()->cm_id;
	fake.rails[0].cut = true;
	fake_raise(IB_EVENT_QP_FATAL);
	client_load_until(links_on(1), 2500);
	assert_int_equal(bound_calls(), 2);
	client_finish();
}

static void test_others_go_on_from_a_new_address(void **state)
{
	for (u32 rails = 1; rails <= 2; rails++) {
		client_start(&fake_adapters[FAKE_ROOMY]);
		client.changing = true;
		if (rails == 2)
			rail_add(1);
		client_mount();
		rails_settle();
		fake.rails[1].no_listener = true;
		fake.host = 3;
		fake.id = client_conn()->cm_id;
		fake_cm_raise(RDMA_CM_EVENT_ADDR_CHANGE);
		fake_run(0);
		client_load_until(links_on(0), 1000);
		assert_int_equal(bound_calls(), 2);
		assert_int_equal(client.resent, 0);
		client_finish();
	}
}

static void test_others_go_on_from_a_new_address_while_another_link_is_busy(void **state)
{
	client_start(&fake_adapters[FAKE_ROOMY]);
	client.changing = true;
	client_mount();
	client_mount();
	rails_settle();
	fake.host = 3;
	fake.id = client_conn()->cm_id;
	fake_cm_raise(RDMA_CM_EVENT_ADDR_CHANGE);
	fake_run(0);
	client_load_until(links_on(0) == 2, 1000);
	assert_int_equal(bound_calls(), 2);
	assert_int_equal(client.resent, 0);
	client_finish();
}

static void load_on_the_second_rail(void)
{
	start_changing(0);
	rails_settle();
	assert_int_equal(rail_pin(1), 0);
	client_load_until(links_on(1), 1000);
	client_load(100);
}

static void delete_rail_under_bound_calls(u32 server_takes_ms)
{
	load_on_the_second_rail();
	client.grant = 1;
	client.busy = true;
	fake.id = client_conn()->cm_id;
	fake_raise(IB_EVENT_QP_FATAL);
	client_load_until(client.resent == 1, 1000);
	assert_int_equal(bound_calls(), 2);
	assert_int_equal(rail_delete(1), 0);
	fake_run(server_takes_ms);
	client.busy = false;
	client_complete();
	client_load_until(links_on(0) && !connections_on(1), server_takes_ms ? 1000 : 200);
	client_finish();
}

static void test_deleted_rail_carries_the_calls_that_are_bound_to_it(void **state)
{
	delete_rail_under_bound_calls(0);
}

static void test_deleted_rail_is_kept_while_a_slow_server_has_its_calls(void **state)
{
	delete_rail_under_bound_calls(20000);
}

static void test_rail_that_is_deleted_during_a_move_keeps_its_calls(void **state)
{
	load_on_the_second_rail();
	client.busy = true;
	assert_int_equal(rails_reconnect(), 0);
	client_load(500);
	assert_int_equal(client_link()->active->state, XPRTRDMA_LEAVING);
	assert_int_equal(rail_delete(1), 0);
	client_load(10000);
	client.busy = false;
	client_complete();
	assert_int_equal(client.resent, 0);
	client_finish();
}

static void test_soft_call_that_waits_times_out(void **state)
{
	struct rpc *hard, *soft;

	start_changing(0);
	rails_settle();
	hard = list_first_entry(&client.rpcs, struct rpc, node);
	soft = list_last_entry(&client.rpcs, struct rpc, node);
	soft->task.soft = true;
	soft->rqst.rq_majortimeo = jiffies + 60 * HZ;
	fake.rails[0].cut = true;
	client_load(59000);
	assert_int_equal(links_on(1), 1);
	assert_int_equal(soft->task.tk_rpc_status, 0);
	client_load(2000);
	assert_int_equal(soft->task.tk_rpc_status, -EIO);
	assert_int_equal(hard->task.tk_rpc_status, 0);
	client_finish();
}

/* Our server keeps no reply to it, and nfsd's own cache goes by the address. */
static void test_fault_during_a_move_resends_a_kerberos_call_on_its_own_rail(void **state)
{
	for (u32 setup_ms = 0; setup_ms <= 5000; setup_ms += 5000) {
		struct rpc *signed_call;

		start_changing(OUR_SERVER);
		rails_settle();
		client_complete();
		client.busy = true;
		signed_call = rpc_start(1, (struct shape){ 100, 100, .whole = true }, 0);
		fake.rails[1].setup_ms = setup_ms;
		assert_int_equal(rail_pin(1), 0);
		client_load(500);
		fake.id = client_conn()->cm_id;
		fake_raise(IB_EVENT_QP_FATAL);
		client_load_until(signed_call->sends == 2, 500);
		assert_int_equal(links_on(0), 1);
		client.busy = false;
		client_complete();
		assert_int_equal(client.calls_on[1], 0);
		client_finish();
	}
}

static void test_deleted_rail_gets_no_new_call_while_no_other_works(void **state)
{
	struct rpc *later;

	load_on_the_second_rail();
	client.busy = true;
	fake.rails[0].no_listener = true;
	assert_int_equal(rail_delete(1), 0);
	fake_run(0);
	later = rpc_start(1, each_shape[0], 0);
	client_load(20000);
	assert_int_equal(later->sends, 0);
	fake.rails[0].no_listener = false;
	client_load_until(later->sends, 6000);
	assert_int_equal(links_on(0), 1);
	client_finish();
}

static void test_calls_that_wait_outlive_a_fault_of_the_spare(void **state)
{
	start_changing(0);
	xprtrdma_tunables.rail_check_ms = 3600000;
	cut_under_load();
	client.busy = true;
	fake.rails[0].cut = false;
	client_load_until(client.resent == 2, 2000);
	fake_raise(IB_EVENT_QP_FATAL);
	client_load_until(client.resent == 4, 3000);
	assert_true(xprt_connected(client.xprt));
	client.busy = false;
	client_complete();
	assert_int_equal(client.calls_on[1], 0);
	client_finish();
}

static void test_calls_of_both_paths_wait_for_their_own_rails(void **state)
{
	struct rpc *later;

	start_changing(0);
	cut_under_load();
	fake.rails[1].cut = true;
	later = rpc_start(1, each_shape[0], 0);
	client_load_until(bound_calls() == 3, 6000);

	fake.rails[0].cut = false;
	client_load_until(bound_calls() == 1, 3000);
	client_load(30000);
	assert_int_equal(later->sends, 1);
	fake.rails[1].cut = false;
	client_complete();
	assert_int_equal(client.calls_on[1], 1);
	client_finish();
}

/* Two thousand nodes would otherwise ask for two queue pairs each. */
static void test_restart_of_nfsd_wakes_no_spare(void **state)
{
	u32 setups;

	start_changing(0);
	xprtrdma_tunables.rail_check_ms = 3600000;
	rails_settle();
	setups = fake.rails[0].setups + fake.rails[1].setups;
	fake.rails[0].no_listener = true;
	fake.rails[1].no_listener = true;
	fake.id = client_conn()->cm_id;
	fake_cm_raise(RDMA_CM_EVENT_DISCONNECTED);
	client.busy = true;
	client_load(10000);
	assert_int_equal(bound_calls(), 2);
	fake.rails[0].no_listener = false;
	fake.rails[1].no_listener = false;
	client.busy = false;
	client_complete();
	assert_int_equal(fake.rails[0].setups + fake.rails[1].setups, setups + 1);
	client_finish();
}

static void assert_moved(void)
{
	client_complete();
	assert_int_equal(client.resent, 2);
	assert_in_range(client.longest_wait_ms, 5000, 5650);
	assert_int_equal(links_on(1), 1);
	assert_int_equal(bound_calls(), 0);
	client_finish();
}

static void test_calls_move_with_our_server(void **state)
{
	start_changing(OUR_SERVER);
	cut_under_load();
	assert_int_equal(__builtin_popcount(client.named_slots), 2);
	assert_moved();
}

static void test_calls_move_to_a_rail_with_the_same_source(void **state)
{
	start_changing(0);
	fake.one_source = true;
	cut_under_load();
	assert_moved();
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

static void test_spare_rests_once_the_calls_that_wait_are_killed(void **state)
{
	u32 requests;

	start_changing(0);
	xprtrdma_tunables.rail_check_ms = 3600000;
	cut_under_load();
	while (!list_empty(&client.rpcs))
		rpc_end(list_first_entry(&client.rpcs, struct rpc, node));
	client_load(1000);
	requests = fake.rails[0].requests;
	client_load(120000);
	assert_int_equal(fake.rails[0].requests, requests);
	assert_true(client.calls_on[1]);
	client_finish();
}

static void test_order_to_move_does_not_take_slow_calls_along(void **state)
{
	u32 calls;

	start_changing(0);
	xprtrdma_tunables.resend_timeout_ms = 0;
	rails_settle();
	calls = client.calls_on[0];
	client.busy = true;
	assert_int_equal(rail_pin(1), 0);
	client_load(10000);
	assert_int_equal(client.resent, 2);
	assert_int_equal(links_on(1), 1);
	client.busy = false;
	client_complete();
	assert_int_equal(client.calls_on[0], calls + 2);
	assert_int_equal(client.calls_on[1], 0);
	client_finish();
}

static void test_deleted_rail_is_left_only_once_its_calls_are_answered(void **state)
{
	struct rpc *later;

	load_on_the_second_rail();
	client.busy = true;
	assert_int_equal(rail_delete(1), 0);
	client_load(20000);
	assert_int_equal(connections_on(1), 1);
	later = rpc_start(1, each_shape[0], 0);
	client_transmit();
	assert_ptr_equal(xprtrdma_rdma_device(xprtrdma_rdma_of(xprtrdma_slot_of(&later->rqst)->conn)),
			 &fake.rails[0].device);
	client.busy = false;
	client_load_until(!connections_on(1), 1000);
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
		cmocka_unit_test(test_calls_that_wait_hold_up_no_others),
		cmocka_unit_test(test_others_move_on_after_a_loss_that_blames_no_rail),
		cmocka_unit_test(test_others_go_on_from_a_new_address),
		cmocka_unit_test(test_others_go_on_from_a_new_address_while_another_link_is_busy),
		cmocka_unit_test(test_deleted_rail_carries_the_calls_that_are_bound_to_it),
		cmocka_unit_test(test_deleted_rail_is_kept_while_a_slow_server_has_its_calls),
		cmocka_unit_test(test_rail_that_is_deleted_during_a_move_keeps_its_calls),
		cmocka_unit_test(test_soft_call_that_waits_times_out),
		cmocka_unit_test(test_fault_during_a_move_resends_a_kerberos_call_on_its_own_rail),
		cmocka_unit_test(test_deleted_rail_gets_no_new_call_while_no_other_works),
		cmocka_unit_test(test_calls_that_wait_outlive_a_fault_of_the_spare),
		cmocka_unit_test(test_calls_of_both_paths_wait_for_their_own_rails),
		cmocka_unit_test(test_restart_of_nfsd_wakes_no_spare),
		cmocka_unit_test(test_calls_move_with_our_server),
		cmocka_unit_test(test_calls_move_to_a_rail_with_the_same_source),
		cmocka_unit_test(test_word_on_either_rail_frees_calls_that_wait),
		cmocka_unit_test(test_spare_rests_once_the_calls_that_wait_are_killed),
		cmocka_unit_test(test_order_to_move_does_not_take_slow_calls_along),
		cmocka_unit_test(test_deleted_rail_is_left_only_once_its_calls_are_answered),
		cmocka_unit_test(test_kerberos_call_names_no_slot),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
