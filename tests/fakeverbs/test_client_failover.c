// SPDX-License-Identifier: GPL-2.0
/* Calls go on along another rail when theirs fails, and a rail that works is not blamed. */
#include "admin.h"
#include "suite.h"

/* probe_after_ms and failover_timeout_ms, one turn of the watch, and the pauses of the load. */
#define FAILOVER_MS	(2000 + 3000 + 500 + 150)
/* connect_timeout_ms until the first pings, a tick to see an answer, and one for others. */
#define OVERTAKEN_MS	(1500 + 200 + 150)
/* rail_check_ms and a turn of the watch. */
#define CHECKED_MS	(5000 + 500 + 150)
/* A rail check meets silence for eight times connect_timeout_ms. */
#define CONDEMNED_MS	(CHECKED_MS + 12000)

static void assert_health(enum xprtrdma_health first, enum xprtrdma_health second)
{
	assert_int_equal(rail_state(0)->health, first);
	assert_int_equal(rail_state(1)->health, second);
}

static void test_rail_in_use_is_cut(void **state)
{
	for_each_protocol(protocol) {
		for (u32 moment = 0; moment < 500; moment += 100) {
			rails_start(1);
			describe("protocol %d, cut after %u ms", protocol, moment);
			fake.protocol = protocol;
			client_load(2500 + moment);
			fake.rails[0].cut = true;
			client_complete();
			assert_in_range(client.longest_wait_ms, 5000, FAILOVER_MS);
			assert_int_equal(client.first_loss.reason, RPCRDMA_CAUSE_PEER_SILENT);
			assert_int_equal(client.losses, 1);
			assert_int_equal(client.resent, 2);
			assert_int_equal(links_on(1), 1);
			assert_health(XPRTRDMA_RAIL_DOWN, XPRTRDMA_RAIL_UP);
			client_finish();
		}
	}
}

static void test_device_in_use_is_removed(void **state)
{
	for (enum fake_flush flush = 0; flush < FAKE_FLUSHES; flush++) {
		rails_start_loaded(1);
		fake.flush = flush;
		fake_remove_device(0);
		client_complete();
		/* A flush that does not come is awaited for fence_timeout_ms. */
		assert_in_range(client.longest_wait_ms, 0, 250 + 150);
		assert_int_equal(client.first_loss.reason, RPCRDMA_CAUSE_DEVICE_REMOVED);
		assert_int_equal(client.losses, 1);
		assert_int_equal(client.resent, 2);
		assert_int_equal(links_on(1), 1);
		assert_health(XPRTRDMA_RAIL_DOWN, XPRTRDMA_RAIL_UP);
		client_finish();
	}
}

static void test_rail_is_not_blamed_when_the_core_misses_its_neighbour(void **state)
{
	rails_start(1);
	fake.rails[1].answer_is_missed = true;
	client_load(100);
	client_load_until(rail_state(1)->health != XPRTRDMA_RAIL_UNTRIED, CONDEMNED_MS);
	assert_false(fake.rails[1].answer_is_missed);
	assert_health(XPRTRDMA_RAIL_UP, XPRTRDMA_RAIL_UP);
	client_finish();
}

static void mount_on_the_second_rail(enum rpcrdma_reason reason, u32 within_ms)
{
	unsigned long began = jiffies;

	assert_int_equal(client_ping(), 0);
	assert_in_range(jiffies - began, 0, within_ms);
	assert_int_equal(client.first_loss.reason, reason);
	assert_int_equal(links_on(1), 1);
	client_finish();
}

static void test_mount_starts_while_its_first_rail_is_down(void **state)
{
	rails_start(1);
	fake.rails[0].cut = true;
	mount_on_the_second_rail(RPCRDMA_CAUSE_NO_ANSWER, OVERTAKEN_MS);

	rails_start(1);
	fake.rails[0].cut = true;
	fake.rails[0].unresolved = true;
	mount_on_the_second_rail(RPCRDMA_CAUSE_NO_ANSWER, OVERTAKEN_MS);

	rails_start(1);
	fake.rails[0].no_listener = true;
	mount_on_the_second_rail(RPCRDMA_CAUSE_NO_LISTENER, 100);

	rails_start(1);
	fake_remove_device(0);
	mount_on_the_second_rail(RPCRDMA_CAUSE_NO_DEVICE, 100);

	/* With no ping to overtake it, the first attempt has to run out. */
	rails_start(1);
	fake.protocol = FAKE_IWARP;
	fake.rails[0].cut = true;
	mount_on_the_second_rail(RPCRDMA_CAUSE_NO_ANSWER, 12000 + 150);
}

static void test_calls_resume_on_whichever_rail_returns(void **state)
{
	for (u32 rail = 0; rail < FAKE_RAILS; rail++) {
		for (u32 outage = 7000; outage < 200000; outage += outage / 3) {
			u32 answered;

			rails_start_loaded(1);
			describe("rail %u returns after %u ms", rail, outage);
			rail_add(2);
			for (u32 i = 0; i < FAKE_RAILS; i++)
				fake.rails[i].cut = true;
			answered = client.answered;
			client_load(outage);
			assert_int_equal(client.answered, answered);
			assert_true(client.losses);

			fake.rails[rail].cut = false;
			/* An attempt pings no rail in its first interval, nor at the end of its last. */
			client_load_until(client.answered > answered, 1500 + OVERTAKEN_MS);
			assert_int_equal(links_on(rail), 1);
			client_finish();
		}
	}
}

static void test_paused_port_holds_up_no_other(void **state)
{
	u32 answered, sent;

	rails_start_loaded(1);
	sent = fake.rails[0].requests + fake.rails[0].pings;
	fake.max_active = 20;
	fake.rails[0].is_paused = true;
	fake.rails[0].cut = true;
	fake.rails[1].cut = true;
	answered = client.answered;
	client_load(400000);
	assert_int_equal(client.answered, answered);
	assert_in_range(fake.rails[0].requests + fake.rails[0].pings - sent, 15, 80);

	fake.rails[1].cut = false;
	client_load_until(client.answered > answered, 1500 + OVERTAKEN_MS);
	/* The checks of the paused rail leave room for another's. */
	client_load(2 * CONDEMNED_MS);
	rail_add(2);
	client_load_until(rail_state(2)->health == XPRTRDMA_RAIL_UP, CONDEMNED_MS);

	fake.rails[0].is_paused = false;
	fake.rails[0].cut = false;
	fake_wake();
	client_load_until(rail_state(0)->health == XPRTRDMA_RAIL_HEALING, CHECKED_MS);
	client_finish();
}

/* A move to a rail that has healed resends nothing, so it is safe on NFSv3 too. */
static void test_links_spread_gather_and_return(void **state)
{
	u32 resent, losses;

	rails_start_loaded(4);
	fake.rails[1].cut = true;
	client_load_until(links_on(0) == 4, FAILOVER_MS);
	client_complete();
	assert_in_range(client.longest_wait_ms, 5000, FAILOVER_MS);
	assert_int_equal(client.resent, 4);
	resent = client.resent;
	losses = client.losses;

	fake.rails[1].cut = false;
	client_load(xprtrdma_tunables.rail_hold_ms);
	assert_health(XPRTRDMA_RAIL_UP, XPRTRDMA_RAIL_HEALING);
	assert_int_equal(links_on(0), 4);
	client.longest_wait_ms = 0;
	client_load_until(links_on(0) == 2 && links_on(1) == 2, 2 * CHECKED_MS);
	client_load(60000);
	assert_in_range(client.longest_wait_ms, 0, 200);
	assert_int_equal(client.moves, 2);
	assert_int_equal(client.resent, resent);
	assert_int_equal(client.losses, losses);
	client_finish();
}

static bool is_any_moving(void)
{
	return xprtrdma_link_of(client.links[0])->moves_for ||
	       xprtrdma_link_of(client.links[1])->moves_for;
}

/* Moving would resend them from a new address, past the reply cache. */
static void test_move_is_called_off_while_calls_are_slow(void **state)
{
	struct rpc *later;

	client_start(&fake_adapters[FAKE_ROOMY]);
	client_mount();
	client_mount();
	client.busy = true;
	rails_settle();
	rail_add(1);
	client_load_until(is_any_moving(), 1000);

	/* Each link tries in turn, for move_timeout_ms. */
	client_load(6000);
	assert_false(is_any_moving());
	later = rpc_start(1, each_shape[0], 0);
	client_transmit();
	assert_int_equal(later->sends, 1);
	assert_int_equal(links_on(0), 2);
	assert_int_equal(client.answered + client.moves, 0);

	client.busy = false;
	client_load_until(links_on(0) == 1 && links_on(1) == 1, 31000);
	assert_int_equal(client.losses + client.resent, 0);
	client_finish();
}

static void test_one_late_answer_condemns_no_rail(void **state)
{
	client_start(&fake_adapters[FAKE_ROOMY]);
	client_mount();
	rails_settle();
	fake.rails[1].delay_ms = xprtrdma_tunables.connect_timeout_ms / 2 + 50;
	rail_add(1);
	client_load(xprtrdma_tunables.connect_timeout_ms);
	assert_health(XPRTRDMA_RAIL_UP, XPRTRDMA_RAIL_UNTRIED);
	client_load(1000);
	assert_health(XPRTRDMA_RAIL_UP, XPRTRDMA_RAIL_UP);
	assert_int_equal(fake.rails[1].requests, 1);
	assert_int_equal(client.rails_down, 0);
	client_finish();
}

static void connect_slowly_to_the_first_rail(u32 takes_ms)
{
	unsigned long began = jiffies;

	assert_int_equal(client_ping(), 0);
	assert_in_range(jiffies - began, takes_ms, takes_ms + 150);
	assert_int_equal(links_on(0), 1);
	client_load(30000 + takes_ms);
	assert_health(XPRTRDMA_RAIL_UP, XPRTRDMA_RAIL_UP);
	assert_int_equal(client.rails_down + client.losses, 0);
	client_finish();
}

static void test_slow_setup_condemns_no_rail(void **state)
{
	rails_start(1);
	fake.rails[0].setup_ms = 20000;
	fake.rails[1].setup_ms = 20000;
	connect_slowly_to_the_first_rail(20000);

	rails_start(1);
	fake.rails[0].setup_ms = 20000;
	connect_slowly_to_the_first_rail(20000);
}

static void test_slow_path_queries_condemn_no_rail(void **state)
{
	for (u32 ms = 2000; ms <= 32000; ms *= 2) {
		rails_start(1);
		fake.rails[0].query_ms = ms;
		fake.rails[1].query_ms = ms;
		connect_slowly_to_the_first_rail(ms);
	}
}

/* The mount takes the rail that answers first, and the other is merely in doubt. */
static void test_one_slow_path_query_condemns_no_rail(void **state)
{
	rails_start(1);
	fake.rails[0].query_ms = 4000;
	assert_int_equal(client_ping(), 0);
	assert_int_equal(links_on(1), 1);
	client_load(30000);
	assert_health(XPRTRDMA_RAIL_UP, XPRTRDMA_RAIL_UP);
	assert_int_equal(client.rails_down, 0);
	client_finish();
}

static void obey_while_queued_on(u32 queued, int (*order)(u32 rail))
{
	rails_start(1);
	fake.rails[0].no_listener = queued;
	fake.rails[queued].setup_ms = 600000;
	client_load(1000);
	fake.rails[0].no_listener = false;
	client_load(20000);
	assert_int_equal(client.answered, 0);
	assert_int_equal(order(1), 0);
	client_load_until(client.answered, 500);
	assert_int_equal(links_on(!queued), 1);
	client_finish();
}

static void test_orders_do_not_wait_for_an_attempt(void **state)
{
	obey_while_queued_on(1, rail_delete);
	obey_while_queued_on(0, rail_pin);
}

static u32 rails_condemned_by_one_failure(u32 links)
{
	rails_start_loaded(links);
	assert_int_equal(rail_pin(0), 0);
	client_load(1000);
	assert_int_equal(links_on(0), links);

	fake.countdown[FAKE_EXECUTION] = 1;
	client_load(1000);
	assert_int_equal(client.first_loss.status, IB_WC_RETRY_EXC_ERR);
	assert_int_equal(client.losses, 1);
	client_finish();
	return client.rails_down;
}

static void test_rail_on_which_another_link_gets_replies_is_not_down(void **state)
{
	assert_int_equal(rails_condemned_by_one_failure(1), 1);
	assert_int_equal(rails_condemned_by_one_failure(2), 0);
}

static void test_unmount_does_not_wait_for_a_silent_rail(void **state)
{
	unsigned long began;

	rails_start(1);
	xprtrdma_tunables.connect_timeout_ms = 600000;
	fake.rails[1].cut = true;
	client_load(2000);
	client_complete();
	assert_int_equal(fake.rails[1].requests, 1);
	assert_true(client_link()->rail_check.is_busy);

	began = jiffies;
	client_finish();
	assert_int_equal(jiffies, began);
}

static void test_flapping_rail_draws_no_link(void **state)
{
	rails_start_loaded(2);
	fake.rails[1].cut = true;
	client_load_until(links_on(0) == 2, FAILOVER_MS);
	for (u32 i = 0; i < 3; i++) {
		fake.rails[1].cut = false;
		client_load_until(rail_state(1)->health == XPRTRDMA_RAIL_HEALING, CONDEMNED_MS);
		/* But for the first time, that is longer than a single fall would need. */
		client_load((xprtrdma_tunables.rail_hold_ms << i) - 2000);
		fake.rails[1].cut = true;
		client_load_until(rail_state(1)->health == XPRTRDMA_RAIL_DOWN, CONDEMNED_MS);
	}
	assert_int_equal(rail_state(1)->falls, 4);
	assert_int_equal(client.moves, 0);
	assert_int_equal(client.losses, 1);
	assert_int_equal(links_on(0), 2);
	client_finish();
}

/* Nothing may pile up even until the unmount. A rail check has a connection too. */
static void test_fifty_failovers_leak_nothing(void **state)
{
	u32 before[FAKE_OBJECTS];

	rails_start_loaded(1);
	memcpy(before, fake.live, sizeof(before));
	for (u32 i = 0; i < 50; i++) {
		u32 from = i % 2;

		describe("failover %u", i);
		fake.flush = i % FAKE_FLUSHES;
		if (i % 3)
			fake.rails[from].cut = true;
		else
			fake_remove_device(from);
		client_load_until(links_on(!from), FAILOVER_MS + 250);
		fake.rails[from].cut = false;
		fake.rails[from].removed = false;
		client_load(1000);
		assert_in_range(fake.live[FAKE_ALLOCATIONS], 1, 2 * before[FAKE_ALLOCATIONS]);
		assert_in_range(fake.live[FAKE_PAGES], 1, 2 * before[FAKE_PAGES]);
	}
	assert_int_equal(client.losses, 50);
	assert_in_range(client.longest_wait_ms, 5000, FAILOVER_MS + 250);
	client_finish();
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_rail_in_use_is_cut),
		cmocka_unit_test(test_device_in_use_is_removed),
		cmocka_unit_test(test_rail_is_not_blamed_when_the_core_misses_its_neighbour),
		cmocka_unit_test(test_mount_starts_while_its_first_rail_is_down),
		cmocka_unit_test(test_calls_resume_on_whichever_rail_returns),
		cmocka_unit_test(test_paused_port_holds_up_no_other),
		cmocka_unit_test(test_links_spread_gather_and_return),
		cmocka_unit_test(test_move_is_called_off_while_calls_are_slow),
		cmocka_unit_test(test_one_late_answer_condemns_no_rail),
		cmocka_unit_test(test_slow_setup_condemns_no_rail),
		cmocka_unit_test(test_slow_path_queries_condemn_no_rail),
		cmocka_unit_test(test_one_slow_path_query_condemns_no_rail),
		cmocka_unit_test(test_orders_do_not_wait_for_an_attempt),
		cmocka_unit_test(test_rail_on_which_another_link_gets_replies_is_not_down),
		cmocka_unit_test(test_unmount_does_not_wait_for_a_silent_rail),
		cmocka_unit_test(test_flapping_rail_draws_no_link),
		cmocka_unit_test(test_fifty_failovers_leak_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
