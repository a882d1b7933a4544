// SPDX-License-Identifier: GPL-2.0
/* An attempt to connect waits for a server that lives, and for no other. */
#include "admin.h"
#include "suite.h"

static void mount(enum fake_protocol protocol)
{
	client_start(&fake_adapters[FAKE_ROOMY]);
	fake.protocol = protocol;
	client_mount();
}

/* Up to about as long as the CM itself would wait. */
static void test_slow_server_gets_one_request(void **state)
{
	static const u32 setups_ms[] = { 1400, 1600, 4400, 12100, 30000, 70000, 19 * 60000 };

	for (enum fake_protocol protocol = 0; protocol < FAKE_IWARP; protocol++) {
		for (u32 i = 0; i < ARRAY_SIZE(setups_ms); i++) {
			mount(protocol);
			describe("protocol %d, set-up in %u ms", protocol, setups_ms[i]);
			fake.rails[0].setup_ms = setups_ms[i];
			client_load_until(client.answered, setups_ms[i] + 200);
			assert_true(client.longest_wait_ms >= setups_ms[i]);
			assert_int_equal(fake.rails[0].requests, 1);
			assert_in_range(fake.rails[0].pings, 1, 1 + setups_ms[i] / 12000);
			client_finish();
		}
	}
}

/* It has no pings, so each attempt that meets silence makes the next more patient. */
static void test_slow_iwarp_server_is_reached(void **state)
{
	mount(FAKE_IWARP);
	fake.rails[0].setup_ms = 8500;
	client_load_until(client.answered, 8700);
	assert_int_equal(fake.rails[0].requests, 1);
	client_finish();

	mount(FAKE_IWARP);
	fake.rails[0].setup_ms = 20000;
	client_load_until(client.answered, 60200);
	assert_int_equal(fake.rails[0].requests, 3);
	assert_int_equal(fake.rails[0].pings, 0);
	client_finish();
}

/* Returns true if the request had arrived. */
static bool cut_and_heal(enum fake_protocol protocol, u32 moment, u32 outage)
{
	struct fake_rail *rail = fake.rails;
	bool arrived;

	mount(protocol);
	describe("protocol %d, cut after %u ms for %u ms", protocol, moment, outage);
	rail->unresolved = true;
	rail->delay_ms = 10;
	rail->query_ms = 20;
	rail->setup_ms = 40;
	client_load(moment);
	arrived = rail->setups;
	rail->cut = true;
	client_load(outage);
	assert_int_equal(client.answered, 0);

	rail->cut = false;
	client_load_until(client.answered, arrived ? 5000 : 2000);
	client_finish();
	return arrived;
}

static void test_path_is_cut_at_any_moment_and_heals_at_any_other(void **state)
{
	u32 runs[2] = {};

	for (enum fake_protocol protocol = 0; protocol < FAKE_IWARP; protocol++)
		for (u32 moment = 5; moment < 110; moment += 10)
			for (u32 outage = 100; outage < 150000; outage += 130 + outage / 6)
				runs[cut_and_heal(protocol, moment, outage)]++;
	assert_true(runs[false] > 100 && runs[true] > 100);
}

static void test_mount_is_refused_by_a_server_that_is_away(void **state)
{
	for_each_protocol(protocol) {
		mount(protocol);
		fake.rails[0].delay_ms = 1;
		fake.rails[0].no_listener = true;
		assert_int_equal(client_ping(), -ECONNREFUSED);
		assert_int_equal(client.first_loss.reason, RPCRDMA_CAUSE_NO_LISTENER);
		client_finish();

		mount(protocol);
		fake.rails[0].cut = true;
		assert_int_equal(client_ping(), -EHOSTUNREACH);
		assert_in_range(jiffies - FAKE_BOOT_TIME, 12000, 12200);
		client_finish();
	}
}

static void test_stale_reject_fails_no_mount(void **state)
{
	mount(FAKE_INFINIBAND);
	fake.rails[0].delay_ms = 1;
	fake.rails[0].stale_rejects = 8;
	assert_int_equal(client_ping(), 0);
	assert_in_range(jiffies - FAKE_BOOT_TIME, 0, 100);
	assert_int_equal(client.first_loss.reason, RPCRDMA_CAUSE_STALE_CONNECTION);
	assert_int_equal(fake.rails[0].requests, 9);
	client_finish();
}

static void test_stale_reject_blames_no_rail(void **state)
{
	rails_start(1);
	fake.rails[0].stale_rejects = 1;
	assert_int_equal(client_ping(), 0);
	assert_int_equal(client.losses, 1);
	assert_int_equal(links_on(0), 1);
	assert_int_equal(rail_state(0)->falls, 0);
	client_finish();
}

static void test_endless_stale_rejects_are_not_chased(void **state)
{
	mount(FAKE_INFINIBAND);
	fake.rails[0].delay_ms = 1;
	fake.rails[0].stale_rejects = 1000;
	assert_int_equal(client_ping(), -ECONNREFUSED);
	client_load(10000);
	assert_in_range(fake.rails[0].requests, 17, 40);
	client_finish();
}

static void test_long_ack_timeout_is_shortened_on_roce_alone(void **state)
{
	for_each_protocol(protocol) {
		for (int is_long = 0; is_long < 2; is_long++) {
			mount(protocol);
			fake.long_lived_packets = is_long;
			client_connect();
			assert_int_equal(fake.ack_timeout, is_long && protocol == FAKE_ROCE ? 18 : 0);
			client_finish();
		}
	}
}

static void lose_connection(enum fake_protocol protocol, u8 features)
{
	mount(protocol);
	fake.features = features;
	client_connect();
	client_load(1000);
	fake.rails[0].requests = 0;
	fake_cm_raise(RDMA_CM_EVENT_DISCONNECTED);
}

static void assert_connected_after(u32 least_ms, u32 most_ms, u32 requests, u32 inquiries)
{
	client_load(most_ms + 1000);
	assert_in_range(client.longest_wait_ms, least_ms, most_ms);
	assert_int_equal(fake.rails[0].requests, requests);
	assert_int_equal(fake.rails[0].inquiries, inquiries);
	assert_int_equal(client.rails_down, 0);
	client_finish();
}

static void test_our_server_tells_that_a_request_was_lost(void **state)
{
	for (enum fake_protocol protocol = 0; protocol < FAKE_IWARP; protocol++) {
		lose_connection(protocol, RPCRDMA_ANSWERS_INQUIRIES);
		fake.rails[0].lost_requests = 1;
		assert_connected_after(2250, 2800, 2, 1);

		lose_connection(protocol, RPCRDMA_ANSWERS_INQUIRIES);
		fake.rails[0].lost_requests = 2;
		assert_connected_after(2250 + FAKE_CM_RESEND_MS, 2800 + FAKE_CM_RESEND_MS, 2, 1);

		lose_connection(protocol, RPCRDMA_ANSWERS_INQUIRIES);
		fake.rails[0].setup_ms = 20000;
		assert_connected_after(20000, 20200, 1, 1);
	}
}

static void test_no_inquiry_goes_whose_answer_would_come_too_late(void **state)
{
	for (u32 interval = 2800; interval <= 3500; interval += 100) {
		lose_connection(FAKE_ROCE, RPCRDMA_ANSWERS_INQUIRIES);
		xprtrdma_tunables.connect_timeout_ms = interval;
		fake.rails[0].lost_requests = 1;
		if (interval <= 3100)
			assert_connected_after(interval + 750, FAKE_CM_RESEND_MS - 100, 2, 1);
		else
			assert_connected_after(FAKE_CM_RESEND_MS, FAKE_CM_RESEND_MS + 200, 1, 0);
	}
}

static void test_inquiry_is_not_resent_to_the_next_server(void **state)
{
	lose_connection(FAKE_ROCE, RPCRDMA_ANSWERS_INQUIRIES);
	fake.rails[0].lost_requests = 1;
	client_load(1000);
	fake.rails[0].cut = true;
	client_load(4000);
	fake.features = 0;
	fake.rails[0].cut = false;
	assert_connected_after(2 * FAKE_CM_RESEND_MS, 2 * FAKE_CM_RESEND_MS + 200, 1, 1);
}

static void test_server_that_is_crowded_or_may_be_another_gets_no_inquiry(void **state)
{
	lose_connection(FAKE_ROCE, 0);
	fake.rails[0].lost_requests = 1;
	assert_connected_after(FAKE_CM_RESEND_MS, FAKE_CM_RESEND_MS + 200, 1, 0);

	lose_connection(FAKE_ROCE, RPCRDMA_ANSWERS_INQUIRIES);
	fake.rails[0].delay_ms = 800;
	fake.rails[0].lost_requests = 1;
	assert_connected_after(FAKE_CM_RESEND_MS, FAKE_CM_RESEND_MS + 2000, 1, 0);

	mount(FAKE_ROCE);
	fake.features = RPCRDMA_ANSWERS_INQUIRIES;
	xprtrdma_tunables.idle_probe_ms = 0;
	client_connect();
	client_idle(20000);
	fake_cm_raise(RDMA_CM_EVENT_DISCONNECTED);
	fake.rails[0].lost_requests = 1;
	assert_connected_after(FAKE_CM_RESEND_MS - 100, FAKE_CM_RESEND_MS + 200, 2, 0);

	lose_connection(FAKE_ROCE, RPCRDMA_ANSWERS_INQUIRIES);
	fake.rails[0].no_listener = true;
	fake.rails[0].lost_requests = 1;
	client_load_until(client.losses > 1, 100);
	fake.rails[0].no_listener = false;
	fake.features = 0;
	client_load(FAKE_CM_RESEND_MS + 1000);
	assert_true(fake_is_connected() && !fake.rails[0].lost_requests);
	client_finish();
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_slow_server_gets_one_request),
		cmocka_unit_test(test_slow_iwarp_server_is_reached),
		cmocka_unit_test(test_path_is_cut_at_any_moment_and_heals_at_any_other),
		cmocka_unit_test(test_mount_is_refused_by_a_server_that_is_away),
		cmocka_unit_test(test_stale_reject_fails_no_mount),
		cmocka_unit_test(test_stale_reject_blames_no_rail),
		cmocka_unit_test(test_endless_stale_rejects_are_not_chased),
		cmocka_unit_test(test_long_ack_timeout_is_shortened_on_roce_alone),
		cmocka_unit_test(test_our_server_tells_that_a_request_was_lost),
		cmocka_unit_test(test_no_inquiry_goes_whose_answer_would_come_too_late),
		cmocka_unit_test(test_inquiry_is_not_resent_to_the_next_server),
		cmocka_unit_test(test_server_that_is_crowded_or_may_be_another_gets_no_inquiry),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
