// SPDX-License-Identifier: GPL-2.0
/* A rail's health is known while it is unused, and links keep to the best that there is. */
#include "admin.h"
#include "socket.h"
#include "suite.h"

#define DEAD_MS 30000

static void start_on(enum fake_protocol protocol, u32 links)
{
	rails_start(links);
	describe("protocol %d", protocol);
	fake.protocol = protocol;
	rails_settle();
}

static void test_dead_standby_is_found(void **state)
{
	for_each_protocol(protocol) {
		for (u32 moment = 0; moment < 10000; moment += 3300) {
			start_on(protocol, 1);
			client_load(moment);
			fake.rails[1].cut = true;
			client_load_until(rail_state(1)->health == XPRTRDMA_RAIL_DOWN, DEAD_MS);
			assert_int_equal(client.losses + client.moves, 0);
			client_finish();
		}
	}
}

static void test_standby_without_a_device_or_a_way_for_tcp_is_found(void **state)
{
	start_on(FAKE_ROCE, 1);
	rail_add_as(2, (struct xprtrdma_rail_spec){ .tcp_port = NFS_PORT });
	rails_settle();
	client_idle(2 * xprtrdma_tunables.rail_ping_ms);
	fake_remove_device(1);
	fake.rails[2].cut = true;
	client_load_until(client.rails_down == 2, DEAD_MS);
	client_finish();
}

static void test_standby_costs_a_ping_in_ten_seconds_for_any_number_of_links(void **state)
{
	for_each_protocol(protocol) {
		struct fake_rail before;

		start_on(protocol, 4);
		assert_int_equal(rail_pin(0), 0);
		client_load(60000);
		before = fake.rails[1];
		client_idle(1000000);
		assert_in_range(fake.rails[1].pings + fake.rails[1].syns - before.pings - before.syns,
				90, 100);
		assert_int_equal(fake.rails[1].requests, before.requests);
		assert_in_range(fake.rails[1].queries - before.queries, 0, 3);
		client_finish();
	}
}

/* The check's pings are answered again and again while it waits. */
static void test_check_that_waits_its_turn_puts_off_the_next(void **state)
{
	rails_start(1);
	fake.rails[1].setup_ms = 25000;
	client_load(40000);
	assert_int_equal(fake.rails[1].setups, 1);
	assert_int_equal(rail_state(1)->pause, 120000);
	fake.rails[1].setup_ms = 0;
	client_finish();
}

/* The ping and the request wait in the same queue. */
static void test_slow_connection_manager_puts_off_the_next_check(void **state)
{
	rails_start(1);
	fake.rails[1].delay_ms = 500;
	client_load(100);
	client_load_until(rail_state(1)->pause, 10000);
	assert_in_range(rail_state(1)->pause, 8 * 1000, 8 * 1500);
	client_finish();
}

static void test_firewall_beside_iwarp_condemns_nothing(void **state)
{
	rails_start(1);
	fake.protocol = FAKE_IWARP;
	fake.rails[0].has_firewall = true;
	fake.rails[1].has_firewall = true;
	rails_settle();
	client.busy = true;
	client_load(50000);
	assert_int_equal(client.losses + client.rails_down, 0);
	assert_int_equal(fake.rails[1].requests, 1);
	client.busy = false;
	client_complete();
	client_finish();
}

static void test_slow_rail_is_left_once_and_taken_back(void **state)
{
	for_each_protocol(protocol) {
		for (u32 links = 1; links <= 4; links += 3) {
			start_on(protocol, links);
			fake.rails[0].delay_ms = 150;
			client_load_until(links_on(1) == links, 20000);
			client_idle(3600000);
			assert_int_equal(client.avoided_for, RPCRDMA_CAUSE_RAIL_SLOW);
			assert_int_equal(client.rails_avoided, 1);
			assert_int_equal(client.moves, links - links / 2);
			assert_int_equal(client.losses + client.resent, 0);

			fake.rails[0].delay_ms = 0;
			client_load_until(rail_state(0)->health == XPRTRDMA_RAIL_UP, 30000);
			client_load_until(links_on(0) == links / 2, 1000);
			client_finish();
		}
	}
}

static void test_rails_that_are_slow_alike_or_for_a_moment_are_kept(void **state)
{
	start_on(FAKE_ROCE, 2);
	fake.rails[0].delay_ms = 300;
	fake.rails[1].delay_ms = 200;
	client_idle(120000);
	fake.rails[1].delay_ms = 0;
	for (u32 round = 0; round < 100; round++) {
		fake.rails[0].delay_ms = round % 8 ? 0 : 300;
		client_idle(1300);
	}
	assert_int_equal(client.rails_avoided + client.moves, 0);
	client_finish();
}

static void test_link_does_not_flee_from_its_own_load(void **state)
{
	start_on(FAKE_ROCE, 1);
	for (u32 ms = 0; ms < 3600000; ms += 100) {
		for (u32 rail = 0; rail < 2; rail++)
			fake.rails[rail].delay_ms = links_on(rail) ? 150 : 0;
		client_idle(100);
	}
	assert_int_equal(client.moves, 1);
	client_finish();
}

static void test_backup_is_used_only_while_it_must_be(void **state)
{
	client_start(&fake_adapters[FAKE_ROOMY]);
	rail_add_as(1, (struct xprtrdma_rail_spec){ .is_backup = true });
	client_mount();
	client_mount();
	client_load(60000);
	assert_int_equal(rails_reconnect(), 0);
	client_load(1000);
	assert_int_equal(client.calls_on[1], 0);

	fake.rails[0].cut = true;
	client_load_until(links_on(1) == 2, 6000);
	client_load(1000);
	client.resent = 0;
	fake.rails[0].cut = false;
	client_load_until(links_on(0) == 2, 20000);
	assert_int_equal(client.resent, 0);
	client_finish();
}

static void test_order_that_fails_changes_nothing(void **state)
{
	for (u32 is_proven = 0; is_proven < 2; is_proven++) {
		const struct xprtrdma_rails *rails;
		struct xprtrdma_conn *first;

		start_on(FAKE_ROCE, 1);
		assert_int_equal(rail_pin(1), 0);
		client_load_until(links_on(1), 1000);
		rail_add(2);
		if (is_proven)
			rails_settle();
		first = client_link()->open;
		rails = &client_link()->active->selector.server->rails;
		fake.rails[2].cut = true;
		assert_int_equal(rail_pin(2), 0);
		client_load_until(rails->pinned == 1, 13000);
		fake.rails[2].cut = false;
		client_idle(120000);
		assert_ptr_equal(client_link()->open, first);
		assert_in_range(client.longest_wait_ms, 0, 200);
		client_finish();
	}
}

static void test_drained_port_is_left_quietly_and_taken_back(void **state)
{
	u32 setups;

	start_on(FAKE_ROCE, 4);
	rail_drain(0);
	client_load_until(links_on(1) == 4, 1000);
	setups = fake.rails[0].setups;
	client_idle(600000);
	assert_int_equal(fake.rails[0].setups, setups);
	assert_int_equal(rail_pin(0), -EHOSTDOWN);
	assert_int_equal(client.losses + client.resent + client.rails_down, 0);

	fake.rails[0].is_drained = false;
	client_load_until(links_on(0) == 2, 17000);
	client_finish();
}

static void test_drained_port_is_not_down_if_its_rejections_lose_their_reason(void **state)
{
	start_on(FAKE_IWARP, 1);
	rail_drain(0);
	client_load_until(links_on(1), 1000);
	fake.rails[0].reasons_to_lose = 3;
	client_idle(600000);
	assert_int_equal(fake.rails[0].reasons_to_lose, 0);
	assert_int_equal(client.rails_down, 0);
	assert_int_equal(rail_state(0)->health, XPRTRDMA_RAIL_DRAINED);
	client_finish();
}

static void test_drained_port_is_kept_or_taken_if_there_is_no_other(void **state)
{
	client_start(&fake_adapters[FAKE_ROOMY]);
	client_mount();
	client_load(1000);
	rail_drain(0);
	client_load(60000);
	assert_int_equal(client.losses + client.moves, 0);

	rail_add(1);
	client_load_until(links_on(1), 2000);
	fake.rails[1].cut = true;
	client_load_until(links_on(0), 6000);
	client_finish();
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_dead_standby_is_found),
		cmocka_unit_test(test_standby_without_a_device_or_a_way_for_tcp_is_found),
		cmocka_unit_test(test_standby_costs_a_ping_in_ten_seconds_for_any_number_of_links),
		cmocka_unit_test(test_check_that_waits_its_turn_puts_off_the_next),
		cmocka_unit_test(test_slow_connection_manager_puts_off_the_next_check),
		cmocka_unit_test(test_firewall_beside_iwarp_condemns_nothing),
		cmocka_unit_test(test_slow_rail_is_left_once_and_taken_back),
		cmocka_unit_test(test_rails_that_are_slow_alike_or_for_a_moment_are_kept),
		cmocka_unit_test(test_link_does_not_flee_from_its_own_load),
		cmocka_unit_test(test_backup_is_used_only_while_it_must_be),
		cmocka_unit_test(test_order_that_fails_changes_nothing),
		cmocka_unit_test(test_drained_port_is_left_quietly_and_taken_back),
		cmocka_unit_test(test_drained_port_is_not_down_if_its_rejections_lose_their_reason),
		cmocka_unit_test(test_drained_port_is_kept_or_taken_if_there_is_no_other),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
