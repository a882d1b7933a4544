// SPDX-License-Identifier: GPL-2.0
/* Data in flight stays within data_budget_mib. server_finish() checks that none of it is lost. */
#include <svcrdma/pool.h>

#include "server.h"
#include "suite.h"

#define BUDGET_MIB	16
#define SHARE_MIB	(BUDGET_MIB / 4)
#define DEPTH		4

static const struct shape large_read = { 0, MIB }, large_write = { MIB, 0 };
static u32 idle_pages;

/* Bounce pages are the adapter's, and neither the pool's nor a connection's own are in flight. */
static u32 count_pages(void)
{
	struct caller *caller;
	u32 replies = 0;

	for (caller = server.callers; caller < server.callers + server.caller_count; caller++)
		replies += caller->conn ? caller->conn->reply_count : 0;
	svcrdma_pool_empty();
	return fake.live[FAKE_PAGES] - fake.bounce_pages - replies;
}

static u32 held_mib(void)
{
	return DIV_ROUND_UP((count_pages() - idle_pages) * PAGE_SIZE, MIB);
}

/* Callers take turns among @hosts addresses. */
static void start(u32 callers, u32 hosts)
{
	server_start(&fake_adapters[FAKE_ROOMY]);
	svcrdma_tunables.data_budget_mib = BUDGET_MIB;
	svcrdma_tunables.credits = 2 * DEPTH;
	while (server.caller_count < callers)
		server_add_caller(2 + server.caller_count % hosts);
	for_each_caller(caller)
		request_start(1000, each_shape[0], 1);
	requester_complete();
	idle_pages = count_pages();
}

static void send_deep(struct caller *caller, struct shape shape)
{
	static u32 xid = 2000;

	server_turn_to(caller);
	for (u32 i = 0; i < DEPTH; i++)
		request_start(++xid, shape, 1);
	requester_transmit();
}

static void finish_within_budget(void)
{
	for (u32 rounds = 0; requester_exchange(); rounds++) {
		assert_in_range(rounds, 0, 100);
		assert_in_range(held_mib(), 0, BUDGET_MIB);
		fake_run(0);
	}
	assert_int_equal(held_mib(), 0);
	assert_int_equal(server.losses, 0);
	server_finish();
}

static void test_writes_wait_while_nfsd_takes_nothing(void **state)
{
	start(24, 12);
	for_each_caller(caller)
		send_deep(caller, large_write);
	fake_run(60000);
	assert_in_range(held_mib(), BUDGET_MIB - 1, BUDGET_MIB);
	finish_within_budget();
}

static void serve_all_that_is_ready(void)
{
	struct svc_rqst *thread;

	for_each_caller(caller)
		while ((thread = thread_take()))
			thread_serve(thread);
	fake_run(0);
}

static void test_reads_wait_while_replies_do_not_leave(void **state)
{
	start(24, 12);
	for_each_caller(caller)
		send_deep(caller, large_read);
	fake.stalled = true;
	serve_all_that_is_ready();
	serve_all_that_is_ready();
	assert_in_range(held_mib(), BUDGET_MIB - 1, BUDGET_MIB);
	fake.stalled = false;
	finish_within_budget();
}

static void test_reads_and_writes_share_the_budget(void **state)
{
	start(24, 12);
	for_each_caller(caller) {
		send_deep(caller, caller->host % 2 ? large_read : large_write);
		send_deep(caller, caller->host % 2 ? large_write : large_read);
	}
	assert_in_range(held_mib(), 1, BUDGET_MIB);
	fake.stalled = true;
	serve_all_that_is_ready();
	assert_in_range(held_mib(), BUDGET_MIB / 2, BUDGET_MIB);
	fake.stalled = false;
	finish_within_budget();
}

/* nfsd takes no call from the first @hosts addresses, and all from one more. */
static void serve_beside_stuck_hosts(u32 hosts, u32 least_mib, u32 most_mib)
{
	struct svc_rqst *thread;
	struct caller *other;

	start(6, hosts);
	other = server_add_caller(2 + hosts);
	request_start(1000, each_shape[0], 1);
	requester_complete();
	idle_pages = count_pages();
	for (struct caller *caller = server.callers; caller < other; caller++)
		send_deep(caller, large_write);
	assert_in_range(held_mib(), least_mib, most_mib);

	send_deep(other, large_write);
	while ((thread = thread_take())) {
		thread_serve(thread);
		fake_run(0);
	}
	requester_collect();
	assert_true(list_empty(&other->requests));
	finish_within_budget();
}

static void test_one_address_gets_only_its_share(void **state)
{
	serve_beside_stuck_hosts(1, SHARE_MIB, SHARE_MIB + 1);
}

static void test_several_stuck_clients_leave_budget_for_others(void **state)
{
	serve_beside_stuck_hosts(6, SHARE_MIB + 2, BUDGET_MIB - 2);
}

static void test_share_grows_when_others_have_finished(void **state)
{
	struct caller *slow = &server.callers[24];
	struct svc_rqst *stuck, *thread;

	start(24, 12);
	server_add_caller(100);
	request_start(1000, each_shape[0], 1);
	requester_complete();
	request_start(1, large_write, 1);
	requester_transmit();
	stuck = thread_take();
	for (struct caller *caller = server.callers; caller < slow; caller++)
		send_deep(caller, large_write);
	server_turn_to(slow);
	request_start(2, large_write, 1);
	requester_transmit();
	assert_int_equal(server.conn->claim.state, SVCRDMA_CLAIM_AWAITS_SHARE);

	for (u32 round = 0; round < 24 * DEPTH; round++) {
		for (struct caller *caller = server.callers; caller < slow; caller++) {
			server_turn_to(caller);
			while ((thread = thread_take()))
				thread_serve(thread);
		}
		fake_run(0);
	}
	server_turn_to(slow);
	thread = thread_take();
	assert_non_null(thread);
	thread_serve(thread);
	thread_serve(stuck);
	requester_complete();
	server_finish();
}

static void test_new_call_finds_that_its_share_has_grown(void **state)
{
	start(1, 1);
	send_deep(server.caller, large_read);
	request_start(1, large_read, 1);
	requester_transmit();
	assert_int_equal(server.conn->claim.state, SVCRDMA_CLAIM_AWAITS_SHARE);
	svcrdma_tunables.data_budget_mib = 4 * BUDGET_MIB;
	request_start(2, each_shape[0], 1);
	requester_transmit();
	assert_true(list_empty(&server.conn->arrived));
	finish_within_budget();
}

static void turn_to_claim(enum svcrdma_claim_state state)
{
	for_each_caller(caller)
		if (server.conn->claim.state == state)
			return;
	fail_msg("no claim is in state %d", state);
}

/* The last caller has all that it asked for, and a claim that is granted has yet to hear of it. */
static void close_one_whose_claim_is(enum svcrdma_claim_state state)
{
	start(25, 12);
	request_start(1, large_write, 1);
	request_start(2, large_write, 1);
	requester_transmit();
	for (u32 i = 0; i < 24; i++)
		send_deep(&server.callers[i], large_write);

	fake.work_latency = 100;
	server_turn_to(&server.callers[24]);
	thread_serve(thread_take());
	fake.work_latency = 0;
	turn_to_claim(state);
	fake_raise(IB_EVENT_QP_FATAL);
	fake_run(0);
	assert_int_equal(server.losses, 1);
	requester_complete();
	assert_int_equal(server.losses, 1);
	for_each_caller(caller)
		assert_int_equal(server.conn->client->share.used, 0);
	server_finish();
}

static void test_closing_in_each_state_of_a_claim_loses_no_budget(void **state)
{
	close_one_whose_claim_is(SVCRDMA_CLAIM_NONE);
	close_one_whose_claim_is(SVCRDMA_CLAIM_AWAITS_SHARE);
	close_one_whose_claim_is(SVCRDMA_CLAIM_AWAITS_BUDGET);
	close_one_whose_claim_is(SVCRDMA_CLAIM_GRANTED);
}

static void test_call_that_outlives_its_connection_stays_charged(void **state)
{
	struct svc_rqst *threads[SHARE_MIB];

	start(2, 1);
	send_deep(&server.callers[0], large_write);
	for (u32 i = 0; i < ARRAY_SIZE(threads); i++)
		threads[i] = thread_take();
	fake_raise(IB_EVENT_QP_FATAL);
	send_deep(&server.callers[1], large_write);
	assert_int_equal(server.losses, 1);
	assert_null(thread_take());

	server_turn_to(&server.callers[0]);
	for (u32 i = 0; i < ARRAY_SIZE(threads); i++)
		thread_serve(threads[i]);
	requester_complete();
	server_finish();
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_writes_wait_while_nfsd_takes_nothing),
		cmocka_unit_test(test_reads_wait_while_replies_do_not_leave),
		cmocka_unit_test(test_reads_and_writes_share_the_budget),
		cmocka_unit_test(test_one_address_gets_only_its_share),
		cmocka_unit_test(test_several_stuck_clients_leave_budget_for_others),
		cmocka_unit_test(test_share_grows_when_others_have_finished),
		cmocka_unit_test(test_new_call_finds_that_its_share_has_grown),
		cmocka_unit_test(test_closing_in_each_state_of_a_claim_loses_no_budget),
		cmocka_unit_test(test_call_that_outlives_its_connection_stays_charged),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
