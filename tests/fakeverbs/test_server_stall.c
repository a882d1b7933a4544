// SPDX-License-Identifier: GPL-2.0
/* A Send Queue that dies without a word is ended, and no other is disturbed. */
#include "server.h"
#include "suite.h"

static const struct shape large_read = { 0, MIB }, large_write = { MIB, 0 };

static void greet(void)
{
	request_start(1000, each_shape[0], 1);
	requester_complete();
}

static void start(enum fake_protocol protocol, u32 callers)
{
	server_start(&fake_adapters[FAKE_ROOMY]);
	fake.protocol = protocol;
	greet();
	while (server.caller_count < callers) {
		server_add_caller(2 + server.caller_count);
		greet();
	}
}

/* Returns how long it took. */
static u32 complete_within(u32 ms)
{
	unsigned long began = jiffies;

	while (requester_exchange()) {
		assert_in_range(jiffies - began, 0, ms);
		fake_run(50);
	}
	return jiffies - began;
}

static void test_dead_send_queue_is_ended(void **state)
{
	const struct shape shapes[] = { each_shape[0], large_read, large_write };

	for (enum fake_protocol protocol = 0; protocol < FAKE_IWARP; protocol++) {
		start(protocol, 1);
		for (u32 i = 1; i <= 25; i++) {
			describe("protocol %d, death %u", protocol, i);
			fake_run(70 * i);
			fake_kill_send_queue();
			request_start(i, shapes[i % ARRAY_SIZE(shapes)], 1);
			assert_in_range(complete_within(4000), 2500, 4000);
			assert_int_equal(server.losses, i);
		}
		assert_int_equal(server.first_loss.reason, RPCRDMA_CAUSE_SEND_QUEUE_STALLED);
		assert_int_equal(fake.rails[0].queries, 0);
		server_finish();
	}
}

static void test_slow_ping_buys_time_only_for_the_data_that_is_posted(void **state)
{
	for (u32 payload = MIB / 4; payload <= MIB; payload *= 4) {
		start(FAKE_ROCE, 1);
		fake.rails[0].delay_ms = 60;
		fake_kill_send_queue();
		request_start(1, (struct shape){ 0, payload }, 1);
		assert_int_equal(complete_within(6000) > 4000, payload == MIB);
		assert_int_equal(server.first_loss.reason, RPCRDMA_CAUSE_SEND_QUEUE_STALLED);
		server_finish();
	}
}

static void test_sends_behind_a_small_transfer_buy_time_too(void **state)
{
	for (u32 sends = 1; sends <= 25; sends += 24) {
		server_start(&fake_adapters[FAKE_ROOMY]);
		svcrdma_tunables.inline_size = 65536;
		fake.peer.receive_size = 65536;
		greet();
		fake.rails[0].delay_ms = 60;
		fake_kill_send_queue();
		request_start(100, (struct shape){ 0, 70000 }, 1);
		for (u32 xid = 1; xid <= sends; xid++)
			request_start(xid, (struct shape){ 0, 60000 }, 1);
		assert_int_equal(complete_within(6000) > 4000, sends > 1);
		assert_int_equal(server.first_loss.reason, RPCRDMA_CAUSE_SEND_QUEUE_STALLED);
		server_finish();
	}
}

static void test_cut_path_is_not_taken_for_a_dead_send_queue(void **state)
{
	start(FAKE_ROCE, 1);
	request_start(1, large_read, 1);
	requester_transmit();
	fake.rails[0].cut = true;
	thread_serve(thread_take());
	fake_run(9000);
	assert_int_equal(fake.rails[0].pings, 4);
	fake.rails[0].cut = false;
	complete_within(100);
	assert_int_equal(server.losses, 0);
	server_finish();
}

/* A client on Linux 6.1 has our adapter retransmit only every 2.15 s. */
static void test_late_retransmission_after_a_cut_is_waited_for(void **state)
{
	for (u32 cut_ms = 1000; cut_ms < 7000; cut_ms += 100) {
		start(FAKE_ROCE, 1);
		describe("a cut of %u ms", cut_ms);
		request_start(1, each_shape[0], 1);
		requester_transmit();
		fake.rails[0].cut = true;
		fake.stalled = true;
		thread_serve(thread_take());
		fake_run(cut_ms);
		fake.rails[0].cut = false;
		fake_run(2300);
		fake.stalled = false;
		complete_within(100);
		assert_int_equal(server.losses, 0);
		server_finish();
	}
}

static void test_second_answer_after_a_cut_buys_time_for_the_data(void **state)
{
	start(FAKE_ROCE, 1);
	request_start(1, large_read, 1);
	requester_transmit();
	fake.rails[0].cut = true;
	fake.stalled = true;
	thread_serve(thread_take());
	fake_run(1200);
	fake.rails[0].cut = false;
	fake.rails[0].delay_ms = 22;
	fake_run(3900);
	assert_true(fake.rails[0].pings > 2);
	fake.stalled = false;
	complete_within(100);
	assert_int_equal(server.losses, 0);
	server_finish();
}

static void test_path_that_dies_after_the_first_ping_is_blamed(void **state)
{
	start(FAKE_ROCE, 1);
	fake_kill_send_queue();
	request_start(1, large_read, 1);
	requester_transmit();
	thread_serve(thread_take());
	fake_run(2000);
	assert_int_equal(fake.rails[0].pings, 1);
	fake.rails[0].cut = true;
	fake_run(30000);
	assert_int_equal(server.first_loss.reason, RPCRDMA_CAUSE_PEER_SILENT);
	fake.rails[0].cut = false;
	complete_within(1000);
	server_finish();
}

/* All that is left is the probe for a client that has gone, and one look after each. */
static void test_idle_connection_is_not_watched(void **state)
{
	const struct work_struct *watchdog;
	u32 looks, probes;

	start(FAKE_ROCE, 1);
	watchdog = &server.conn->watchdog.work.work;
	fake_run(2 * RPCRDMA_STALL_TICK_MS);
	looks = watchdog->runs;
	probes = fake.probes;
	assert_true(looks);

	fake_run(9000);
	assert_int_equal(watchdog->runs, looks);
	assert_int_equal(fake.probes, probes);

	fake_run(191000);
	assert_in_range(fake.probes - probes, 1, 200000 / svcrdma_tunables.probe_interval_ms);
	assert_in_range(watchdog->runs - looks, 0, fake.probes - probes);
	assert_int_equal(fake.rails[0].pings + server.losses, 0);
	server_finish();
}

/* With no ping, nothing could come of a look. */
static void test_iwarp_connection_is_not_watched(void **state)
{
	start(FAKE_IWARP, 1);
	request_start(1, large_read, 1);
	complete_within(100);
	fake_run(1000);
	assert_int_equal(server.conn->watchdog.work.work.runs, 0);
	server_finish();
}

/* Each caller has @calls of @payload bytes. Returns the number of connections lost. */
static u32 share_a_slow_link(u32 callers, u32 calls, u32 payload, u32 bytes_per_ms, u32 delay_ms)
{
	const struct shape shapes[] = { { payload, 0 }, { 0, payload } };
	u32 least_ms = callers * calls * payload / bytes_per_ms;

	start(FAKE_ROCE, callers);
	describe("%u callers at %u bytes per ms", callers, bytes_per_ms);
	fake.rails[0].bytes_per_ms = bytes_per_ms;
	fake.rails[0].delay_ms = delay_ms;
	for_each_caller(caller)
		for (u32 xid = 1; xid <= calls; xid++)
			request_start(xid, shapes[(caller->host + xid) % 2], 1);
	assert_true(complete_within(least_ms + 5000) >= least_ms - 500);
	assert_true(fake.rails[0].pings);
	server_finish();
	return server.losses;
}

static void test_slow_send_queue_is_left_alone(void **state)
{
	assert_int_equal(share_a_slow_link(1, 6, MIB, 500, 0), 0);
	/* A slow ping shows that the link is slow. */
	assert_int_equal(share_a_slow_link(1, 2, MIB, 150, 200), 0);
	assert_int_equal(share_a_slow_link(1, 1, MIB / 2, 150, 200), 0);
}

static void test_connections_that_share_a_slow_link_are_left_alone(void **state)
{
	assert_int_equal(share_a_slow_link(8, 2, MIB, 1400, 0), 0);
	assert_int_equal(share_a_slow_link(4, 2, MIB, 300, 100), 0);
	assert_int_equal(share_a_slow_link(8, 1, MIB / 4, 300, 100), 0);
}

/* No ping shows how slow it is. The next connection shows its progress in small steps. */
static void test_crawling_send_queue_is_ended_only_once(void **state)
{
	assert_int_equal(share_a_slow_link(1, 2, MIB, 50, 0), 1);
	assert_int_equal(server.first_loss.reason, RPCRDMA_CAUSE_SEND_QUEUE_STALLED);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_dead_send_queue_is_ended),
		cmocka_unit_test(test_slow_ping_buys_time_only_for_the_data_that_is_posted),
		cmocka_unit_test(test_sends_behind_a_small_transfer_buy_time_too),
		cmocka_unit_test(test_cut_path_is_not_taken_for_a_dead_send_queue),
		cmocka_unit_test(test_late_retransmission_after_a_cut_is_waited_for),
		cmocka_unit_test(test_second_answer_after_a_cut_buys_time_for_the_data),
		cmocka_unit_test(test_path_that_dies_after_the_first_ping_is_blamed),
		cmocka_unit_test(test_idle_connection_is_not_watched),
		cmocka_unit_test(test_iwarp_connection_is_not_watched),
		cmocka_unit_test(test_slow_send_queue_is_left_alone),
		cmocka_unit_test(test_connections_that_share_a_slow_link_are_left_alone),
		cmocka_unit_test(test_crawling_send_queue_is_ended_only_once),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
