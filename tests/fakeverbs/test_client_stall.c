// SPDX-License-Identifier: GPL-2.0
/* A Send Queue that dies without a word is ended, and no other is disturbed. */
#include <xprtrdma/rdma/conn.h>

#include "client.h"
#include "suite.h"

static void connect_by(enum fake_protocol protocol)
{
	client_start(&fake_adapters[FAKE_ROOMY]);
	fake.protocol = protocol;
	client_mount();
	client_connect();
}

static void recover_within(u32 ms)
{
	client_load_until(client.losses, ms);
	client_complete();
	assert_in_range(client.longest_wait_ms, 2500, ms);
	assert_int_equal(client.first_loss.reason, RPCRDMA_CAUSE_SEND_QUEUE_STALLED);
}

/* The ping takes the connection's path, so that no path query can delay it. */
static void test_dead_send_queue_is_ended(void **state)
{
	for (enum fake_protocol protocol = 0; protocol < FAKE_IWARP; protocol++) {
		connect_by(protocol);
		for (u32 i = 1; i <= 25; i++) {
			describe("protocol %d, death %u", protocol, i);
			client_load(1000 + 70 * i);
			client.losses = 0;
			client.longest_wait_ms = 0;
			fake_kill_send_queue();
			recover_within(4000);
			assert_int_equal(client.losses, 1);
		}
		assert_int_equal(fake.rails[0].queries, protocol == FAKE_INFINIBAND ? 26 : 0);
		client_finish();
	}
}

/* Its Send asks for no completion, so none is missed until a probe follows. */
static void test_send_queue_dies_under_a_lone_call(void **state)
{
	connect_by(FAKE_ROCE);
	fake_run(5000);
	fake_kill_send_queue();
	rpc_start(1, each_shape[0], 0);
	client_complete();
	assert_in_range(client.longest_wait_ms, 2500, 4000);
	assert_int_equal(client.first_loss.reason, RPCRDMA_CAUSE_SEND_QUEUE_STALLED);
	client_finish();
}

static void test_cut_path_is_not_taken_for_a_dead_send_queue(void **state)
{
	connect_by(FAKE_ROCE);
	client_load(1000);
	fake.rails[0].cut = true;
	client_load(9000);
	assert_int_equal(fake.rails[0].pings, 1 + 5);
	fake.rails[0].cut = false;
	client_load(10000);
	assert_int_equal(client.losses, 0);
	client_finish();
}

/* Soft-RoCE's does, if it retransmits a registration. */
static void test_send_queue_that_dies_of_a_cut_is_ended(void **state)
{
	for (u32 cut_ms = 100; cut_ms < 6000; cut_ms += 100) {
		connect_by(FAKE_ROCE);
		describe("a cut of %u ms", cut_ms);
		client_load(1000);
		fake_kill_send_queue();
		fake.rails[0].cut = true;
		client_load(cut_ms);
		fake.rails[0].cut = false;
		recover_within(cut_ms + 4200);
		client_finish();
	}
}

static void test_slow_first_answer_after_a_cut_buys_no_time(void **state)
{
	for (u32 delay_ms = 50; delay_ms <= 450; delay_ms += 100) {
		connect_by(FAKE_ROCE);
		client_load(1000);
		fake_kill_send_queue();
		fake.rails[0].cut = true;
		client_load_until(fake.rails[0].pings == 3, 4000);
		client_load(1000);
		fake.rails[0].cut = false;
		fake.rails[0].delay_ms = delay_ms;
		client_load_until(fake.rails[0].pings == 4, 1000);
		client_load(delay_ms);
		fake.rails[0].delay_ms = 0;
		client_load_until(client.losses, 2800 + delay_ms);
		assert_int_equal(client.first_loss.reason, RPCRDMA_CAUSE_SEND_QUEUE_STALLED);
		client_complete();
		client_finish();
	}
}

/* The next call would wait all over again. */
static void test_late_reply_does_not_clear_a_send_queue(void **state)
{
	connect_by(FAKE_ROCE);
	rpc_start(1, each_shape[0], 0);
	client_transmit();
	fake_kill_send_queue();
	fake_run(2000);
	client_complete();
	assert_int_equal(client.losses, 0);
	fake_run(1500);
	assert_int_equal(client.first_loss.reason, RPCRDMA_CAUSE_SEND_QUEUE_STALLED);
	client_finish();
}

static void test_idle_connection_does_not_ping_for_ever(void **state)
{
	connect_by(FAKE_ROCE);
	client_link()->takes_callbacks = false;
	rpc_start(1, each_shape[0], 0);
	client_transmit();
	fake_kill_send_queue();
	fake_run(2000);
	client_complete();
	fake.rails[0].cut = true;
	fake_run(200000);
	assert_in_range(fake.rails[0].pings, 15, 25);
	fake.rails[0].cut = false;
	client_finish();
}

static void test_path_that_dies_after_the_first_ping_is_blamed(void **state)
{
	connect_by(FAKE_ROCE);
	client_load(1000);
	fake_kill_send_queue();
	client_load(2000);
	assert_int_equal(fake.rails[0].pings, 2);
	fake.rails[0].cut = true;
	client_load(15000);
	assert_int_equal(client.first_loss.reason, RPCRDMA_CAUSE_PEER_SILENT);
	fake.rails[0].cut = false;
	client_complete();
	client_finish();
}

static void test_late_or_lost_second_ping_renews_the_patience(void **state)
{
	for (int is_lost = false; is_lost <= true; is_lost++) {
		connect_by(FAKE_ROCE);
		client_load(1000);
		fake.stalled = true;
		client_load(2000);
		fake.rails[0].cut = is_lost;
		fake.rails[0].delay_ms = is_lost ? 0 : 500;
		client_load_until(fake.rails[0].pings == 3, 2000);
		fake.rails[0].cut = false;
		if (is_lost)
			client_load_until(fake.rails[0].pings == 4, FAKE_CM_RESEND_MS);
		client_load(is_lost ? 1000 : 2000);
		fake.stalled = false;
		client_load(5000);
		assert_int_equal(client.losses, 0);
		client_finish();
	}
}

static void test_idle_connection_is_not_watched(void **state)
{
	const struct work_struct *watchdog;
	u32 looks;

	connect_by(FAKE_ROCE);
	client_link()->takes_callbacks = false;
	watchdog = &client_conn()->watchdog.work.work;
	client_load(5000);
	client_complete();
	fake_run(RPCRDMA_STALL_TICK_MS);
	looks = watchdog->runs;
	assert_true(looks);

	fake_run(200000);
	assert_int_equal(watchdog->runs, looks);
	assert_int_equal(fake.probes, 0);
	assert_int_equal(fake.rails[0].pings, 1);
	assert_int_equal(fake.connections, 1);
	client_finish();
}

static void test_link_that_stays_slow_after_a_cut_gets_its_time(void **state)
{
	connect_by(FAKE_ROCE);
	client_load(1000);
	fake.stalled = true;
	fake.rails[0].cut = true;
	client_load_until(fake.rails[0].pings == 2, 4000);
	client_load(100);
	fake.rails[0].cut = false;
	fake.rails[0].delay_ms = 200;
	client_load(5000);
	assert_true(fake.rails[0].pings > 3);
	fake.stalled = false;
	client_load(5000);
	assert_int_equal(client.losses, 0);
	client_finish();
}

static void test_slow_send_queue_is_left_alone(void **state)
{
	connect_by(FAKE_ROCE);
	fake.rails[0].bytes_per_ms = 25;
	for (u32 round = 0; round < 4; round++) {
		for (u32 xid = 1; xid <= 64; xid++)
			rpc_start(xid, (struct shape){ 3500, 0 }, 0);
		client_complete();
	}
	assert_true(client.longest_wait_ms > 9000);
	assert_true(fake.rails[0].pings > 3);
	assert_int_equal(client.losses, 0);
	client_finish();
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_dead_send_queue_is_ended),
		cmocka_unit_test(test_send_queue_dies_under_a_lone_call),
		cmocka_unit_test(test_cut_path_is_not_taken_for_a_dead_send_queue),
		cmocka_unit_test(test_send_queue_that_dies_of_a_cut_is_ended),
		cmocka_unit_test(test_slow_first_answer_after_a_cut_buys_no_time),
		cmocka_unit_test(test_late_reply_does_not_clear_a_send_queue),
		cmocka_unit_test(test_idle_connection_does_not_ping_for_ever),
		cmocka_unit_test(test_path_that_dies_after_the_first_ping_is_blamed),
		cmocka_unit_test(test_late_or_lost_second_ping_renews_the_patience),
		cmocka_unit_test(test_idle_connection_is_not_watched),
		cmocka_unit_test(test_link_that_stays_slow_after_a_cut_gets_its_time),
		cmocka_unit_test(test_slow_send_queue_is_left_alone),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
