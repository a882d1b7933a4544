// SPDX-License-Identifier: GPL-2.0
/* 2,000 nodes with nconnect=4 reconnect at once, by the client's own policy. */
#include "storm/storm.h"
#include "unit.h"

#define LINKS		(2000 * STORM_NCONNECT)
/* The CM's resends on InfiniBand, and on RoCE with kernels before 6.2. */
#define RESEND_MS	4300
#define SLOW_RESEND_MS	6400

static const u32 setup_costs_ms[] = { 1, 2, 5, 10, 20, 50 };

static u32 least_ms(const struct storm_scenario *scenario)
{
	return (u64)scenario->links * scenario->setup_us / 1000;
}

static struct storm_scenario complete(struct storm_scenario scenario, enum storm_server server,
				      u32 setup_ms)
{
	scenario.server = server;
	scenario.links = scenario.links ?: LINKS;
	scenario.setup_us = setup_ms * 1000;
	scenario.message_us = scenario.message_us ?: 20;
	scenario.resend_ms = scenario.resend_ms ?: RESEND_MS;
	scenario.horizon_ms = 3 * least_ms(&scenario) + 120000;
	return scenario;
}

/* Returns the outcomes' counts added up, which show that the scenario's trouble came about. */
static struct storm_outcome sweep(struct storm_scenario trouble, u32 grace_ms)
{
	/* A request whose ping alone was dropped is withdrawn, and may be set up all the same. */
	u32 spare_setups = trouble.repost_us ? LINKS / 2 : LINKS / 4;
	struct storm_outcome sum = {};

	for (enum storm_server server = STORM_IN_TREE; server <= STORM_OURS; server++) {
		for (size_t i = 0; i < ARRAY_SIZE(setup_costs_ms); i++) {
			struct storm_scenario scenario = complete(trouble, server, setup_costs_ms[i]);
			struct storm_outcome outcome = storm_run(&scenario);
			u32 least = least_ms(&scenario);

			print_message("%s server, %2u ms: %.2f of the least time, %u set-ups\n",
				      server == STORM_OURS ? "our" : "in-tree", setup_costs_ms[i],
				      (double)outcome.took_ms / least, outcome.setups);
			assert_int_equal(outcome.served, scenario.links);
			assert_in_range(outcome.took_ms, least, least * 3 / 2 + grace_ms);
			assert_in_range(outcome.setups, scenario.links, scenario.links + spare_setups);
			sum.inquiries += outcome.inquiries;
			sum.lost += outcome.lost;
			sum.refused += outcome.refused;
			sum.overtaken += outcome.overtaken;
			sum.longest_delay_ms = max(sum.longest_delay_ms, outcome.longest_delay_ms);
		}
	}
	return sum;
}

static void test_all_connections_break_at_once(void **state)
{
	assert_true(sweep((struct storm_scenario){}, 0).inquiries > LINKS);
}

static void test_server_restarts(void **state)
{
	struct storm_outcome sum = sweep((struct storm_scenario){ .closed_ms = 20000 }, 0);

	assert_true(sum.refused > LINKS);
	assert_int_equal(sum.inquiries, 0);
}

/* The path heals at each stage of the first attempt, and during later ones. */
static void test_cut_path_heals(void **state)
{
	static const u32 cuts_ms[] = { 3000, 4200, 8500, 11900, 40000 };

	for (size_t i = 0; i < ARRAY_SIZE(cuts_ms); i++) {
		struct storm_scenario cut = { .noticed_ms = 2000, .silent_ms = cuts_ms[i] };

		assert_true(sweep(cut, 0).overtaken > 0);
		cut.resend_ms = SLOW_RESEND_MS;
		assert_true(sweep(cut, 0).overtaken > 0);
	}
}

static void test_server_reboots(void **state)
{
	struct storm_scenario reboot = { .noticed_ms = 4000, .silent_ms = 60000, .closed_ms = 70000 };

	assert_true(sweep(reboot, 0).refused > LINKS);
}

static void test_connection_manager_falls_behind(void **state)
{
	assert_true(sweep((struct storm_scenario){ .message_us = 150 }, 0).longest_delay_ms > 3000);
}

/* It cannot even keep up with the requests that it refuses. */
static void test_slow_connection_manager_outlasts_an_outage(void **state)
{
	for (u32 closed_ms = 20000; closed_ms <= 60000; closed_ms += 40000) {
		for (u32 silent_ms = 0; silent_ms <= 20000; silent_ms += 20000) {
			struct storm_scenario outage = complete((struct storm_scenario){
				.noticed_ms = silent_ms / 5, .silent_ms = silent_ms,
				.closed_ms = silent_ms + closed_ms, .message_us = 300,
			}, STORM_IN_TREE, 5);
			struct storm_outcome outcome = storm_run(&outage);

			print_message("%.2f of the least time\n",
				      (double)outcome.took_ms / least_ms(&outage));
			assert_int_equal(outcome.served, LINKS);
			assert_in_range(outcome.took_ms, least_ms(&outage), 2 * least_ms(&outage));
		}
	}
}

/* One that is slower than the pings stays behind, until they come more seldom. */
static void test_cut_heals_before_a_slow_connection_manager(void **state)
{
	struct storm_scenario cut = complete((struct storm_scenario){
		.noticed_ms = 2000, .silent_ms = 4200, .message_us = 150 }, STORM_IN_TREE, 5);
	struct storm_outcome outcome = storm_run(&cut);

	assert_int_equal(outcome.served, LINKS);
	assert_in_range(outcome.took_ms, least_ms(&cut), least_ms(&cut) * 11 / 10);
	cut.message_us = 450;
	assert_in_range(storm_run(&cut).served, 1, LINKS - 1);
	cut.ping_ms = 6000;
	assert_int_equal(storm_run(&cut).served, LINKS);
	cut.unnoticed_ms = 10000;
	cut.silent_ms = 1000;
	assert_int_equal(storm_run(&cut).served, LINKS);
}

/* The watchdogs' pings crowd a slow CM, and must not cost more than waiting for the probes would. */
static void test_short_cut_stops_every_send_queue(void **state)
{
	for (u32 message_us = 20; message_us <= 150; message_us += 130) {
		for (u32 cut_ms = 1000; cut_ms <= 5000; cut_ms += 2000) {
			struct storm_scenario cut = complete((struct storm_scenario){
				.unnoticed_ms = 10000, .noticed_ms = 500, .silent_ms = cut_ms,
				.message_us = message_us,
			}, STORM_IN_TREE, 1);
			struct storm_outcome outcome = storm_run(&cut);

			assert_int_equal(outcome.served, LINKS);
			assert_int_equal(outcome.setups, LINKS);
			assert_in_range(outcome.stalled, message_us == 20 ? LINKS : 1, LINKS);
			assert_in_range(outcome.took_ms, least_ms(&cut),
					least_ms(&cut) + cut.unnoticed_ms - cut_ms);
		}
	}
}

/* In one millisecond the links send far more than the CM has Receives for. */
static void test_crowd_overflows_the_connection_manager(void **state)
{
	assert_true(sweep((struct storm_scenario){ .repost_us = 2 }, 4 * RESEND_MS).lost > LINKS);
}

/* Of 8,000 links, some lose a message several times over, and each time the CM waits. */
static void test_messages_are_lost(void **state)
{
	assert_true(sweep((struct storm_scenario){ .loss_permille = 10 }, 4 * RESEND_MS).lost > 0);
}

/* All keys lapse together. The subnet manager answers 1,000 path queries a second, or 200. */
static void test_every_node_needs_a_key(void **state)
{
	for (u32 query_ms = 1; query_ms <= 5; query_ms += 4) {
		for (size_t i = 0; i < ARRAY_SIZE(setup_costs_ms); i++) {
			struct storm_scenario reload = complete((struct storm_scenario){
				.closed_ms = 20000, .query_us = query_ms * 1000,
			}, STORM_OURS, setup_costs_ms[i]);
			u32 least = max(least_ms(&reload), LINKS / STORM_NCONNECT * query_ms);
			struct storm_outcome outcome = storm_run(&reload);

			print_message("%u ms a query, %2u ms: %.2f of the least time\n", query_ms,
				      setup_costs_ms[i], (double)outcome.took_ms / least);
			assert_int_equal(outcome.served, LINKS);
			assert_int_equal(outcome.deliveries, LINKS / STORM_NCONNECT);
			assert_int_equal(outcome.setups, LINKS);
			assert_in_range(outcome.took_ms, least, least * 3 / 2);
		}
	}
}

/* The in-tree server drops the resent call, so the client has to ask once more. */
static void test_resent_calls_wait_for_a_slow_disk(void **state)
{
	for (enum storm_server server = STORM_IN_TREE; server <= STORM_OURS; server++) {
		struct storm_scenario slow = complete((struct storm_scenario){ .disk_ms = 10000 },
						      server, 10);
		struct storm_outcome outcome = storm_run(&slow);

		assert_int_equal(outcome.served, LINKS);
		assert_in_range(outcome.took_ms, least_ms(&slow), least_ms(&slow) * 3 / 2);
		assert_true(server == STORM_IN_TREE || !outcome.resends_ignored);
	}
}

/* A server whose device goes hangs up first. */
static void test_lone_client_is_back_soon_after_a_cut(void **state)
{
	for (u32 cut_ms = 500; cut_ms < 120000; cut_ms += 370) {
		for (int hangs_up = false; hangs_up <= true; hangs_up++) {
			struct storm_scenario cut = complete((struct storm_scenario){
				.links = STORM_NCONNECT, .silent_ms = cut_ms, .hangs_up = hangs_up,
			}, STORM_IN_TREE, 1);
			struct storm_outcome outcome = storm_run(&cut);

			assert_int_equal(outcome.served, STORM_NCONNECT);
			assert_in_range(outcome.took_ms, 0, 2000);
		}
	}
}

/* Its listener goes a moment before the device, or has been gone for long. */
static void test_lone_client_is_back_soon_after_refusals_and_then_a_cut(void **state)
{
	u32 lost = 0;

	for (u32 closed_ms = 20; closed_ms < 30000; closed_ms *= 2) {
		for (u32 cut_ms = 200; cut_ms < 6000; cut_ms += 370) {
			struct storm_scenario cut = complete((struct storm_scenario){
				.links = STORM_NCONNECT, .hangs_up = true, .closed_ms = closed_ms,
				.silent_from_ms = closed_ms, .silent_ms = closed_ms + cut_ms,
			}, STORM_IN_TREE, 1);
			struct storm_outcome outcome = storm_run(&cut);

			assert_int_equal(outcome.served, STORM_NCONNECT);
			assert_true(outcome.refused >= STORM_NCONNECT);
			assert_in_range(outcome.took_ms, 0, 2000);
			lost += outcome.lost;
		}
	}
	/* A short cut can pass between two attempts. */
	assert_true(lost > 0);
}

/* The models can tell: with a plain deadline on each attempt, most are never served. */
static void test_giving_up_on_a_deadline_collapses(void **state)
{
	struct storm_scenario hasty = complete((struct storm_scenario){ .give_up_ms = 1500 },
					       STORM_IN_TREE, 10);

	assert_in_range(storm_run(&hasty).served, 1, LINKS / 4);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_all_connections_break_at_once),
		cmocka_unit_test(test_server_restarts),
		cmocka_unit_test(test_cut_path_heals),
		cmocka_unit_test(test_server_reboots),
		cmocka_unit_test(test_connection_manager_falls_behind),
		cmocka_unit_test(test_slow_connection_manager_outlasts_an_outage),
		cmocka_unit_test(test_cut_heals_before_a_slow_connection_manager),
		cmocka_unit_test(test_short_cut_stops_every_send_queue),
		cmocka_unit_test(test_crowd_overflows_the_connection_manager),
		cmocka_unit_test(test_messages_are_lost),
		cmocka_unit_test(test_every_node_needs_a_key),
		cmocka_unit_test(test_resent_calls_wait_for_a_slow_disk),
		cmocka_unit_test(test_lone_client_is_back_soon_after_a_cut),
		cmocka_unit_test(test_lone_client_is_back_soon_after_refusals_and_then_a_cut),
		cmocka_unit_test(test_giving_up_on_a_deadline_collapses),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
