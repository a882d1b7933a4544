// SPDX-License-Identifier: GPL-2.0
/* No call takes a rail that leads to another server, or to one that refuses the mount. */
#include "admin.h"
#include "nfsd.h"
#include "suite.h"

#define RECHECK_MS (60000 + 5000)

struct flaw {
	struct nfsd_face face;
	enum rpcrdma_reason reason;
	bool needs_reference;
	u32 least_version;		/* times ten */
};

static const struct flaw flaws[] = {
	{ { NFS4ERR_STALE }, RPCRDMA_CAUSE_NOT_EXPORTED },
	{ { NFS4ERR_PERM }, RPCRDMA_CAUSE_NOT_EXPORTED },
	{ { NFS4ERR_WRONGSEC }, RPCRDMA_CAUSE_NOT_EXPORTED },
	{ { .denied = 4 }, RPCRDMA_CAUSE_NOT_EXPORTED, true },
	{ { NFS4ERR_BADHANDLE, .lacks_session = true }, RPCRDMA_CAUSE_WRONG_SERVER },
	{ { .fileid = 1, .lacks_session = true }, RPCRDMA_CAUSE_WRONG_SERVER },
	{ { .ctime = -1, .lacks_session = true }, RPCRDMA_CAUSE_WRONG_SERVER },
	{ { .ctime = 1, .lacks_session = true }, RPCRDMA_CAUSE_WRONG_SERVER, true },
	{ { .lacks_session = true }, RPCRDMA_CAUSE_WRONG_SERVER, true, 41 },
	{ { .lacks_session = true, .has_other_name = true }, RPCRDMA_CAUSE_WRONG_SERVER, false, 41 },
};

static const u32 versions[] = { 30, 40, 42 };

#define for_each_version(version) \
	for (const u32 *version = versions; version < versions + ARRAY_SIZE(versions); version++)
#define for_each_flaw(flaw) \
	for (const struct flaw *flaw = flaws; flaw < flaws + ARRAY_SIZE(flaws); flaw++)

static void start(u32 version, u32 links)
{
	client_start(&fake_adapters[FAKE_ROOMY]);
	nfsd.root.version = version / 10;
	nfsd.root.minor_version = version % 10;
	while (links--)
		client_mount();
}

static void finish(void)
{
	assert_int_equal(nfsd.clients + nfsd.sessions, 0);
	client_finish();
}

static void test_wrong_rail_is_held_back_until_it_is_mended(void **state)
{
	for_each_version(version) {
		for_each_flaw(flaw) {
			if (*version < flaw->least_version)
				continue;
			start(*version, 4);
			describe("version %u, flaw %zu", *version, flaw - flaws);
			nfsd.faces[1] = flaw->face;
			rail_add(1);
			client_load(3000);
			client_idle(30000);
			assert_int_equal(rail_state(1)->fault, flaw->reason);
			assert_int_equal(client.avoided_for, flaw->reason);
			assert_int_equal(rail_pin(1), -EHOSTDOWN);

			fake.rails[0].cut = true;
			client_load(60000);
			fake.rails[0].cut = false;
			client_idle(30000);
			assert_int_equal(client.calls_on[1], 0);
			assert_int_equal(client.rails_avoided, 1);

			nfsd.faces[1] = (struct nfsd_face){};
			client_idle(RECHECK_MS);
			assert_int_equal(links_on(1), 2);
			finish();
		}
	}
}

static void test_rail_that_is_added_in_an_outage_proves_itself_first(void **state)
{
	for_each_version(version) {
		for_each_flaw(flaw) {
			if (*version < flaw->least_version || flaw->needs_reference)
				continue;
			start(*version, 1);
			describe("version %u, flaw %zu", *version, flaw - flaws);
			client_load(1000);
			fake_remove_device(0);
			nfsd.faces[1] = flaw->face;
			rail_add(1);
			client_load(30000);
			assert_int_equal(client.calls_on[1], 0);
			assert_int_equal(rail_state(1)->fault, flaw->reason);

			/* As after the server's restart. */
			nfsd.faces[1] = (struct nfsd_face){ .ctime = 9, .lacks_session = true };
			if (flaw->reason == RPCRDMA_CAUSE_WRONG_SERVER)
				nfsd.faces[1] = (struct nfsd_face){};
			client_load_until(client.calls_on[1], 5000);
			client_finish();
		}
	}
}

static void test_rail_that_answers_late_is_proven_then(void **state)
{
	start(42, 2);
	fake.rails[1].cut = true;
	nfsd.faces[1].status = NFS4ERR_STALE;
	rail_add(1);
	client_load(60000);
	assert_int_equal(rail_state(1)->health, XPRTRDMA_RAIL_DOWN);
	fake.rails[1].cut = false;
	client_load(120000);
	assert_int_equal(rail_state(1)->health, XPRTRDMA_RAIL_WRONG);
	assert_int_equal(client.calls_on[1], 0);
	finish();
}

static void test_root_that_keeps_changing_blames_no_rail(void **state)
{
	for_each_version(version) {
		start(*version, 2);
		rail_add(1);
		while (nfsd.faces[0].ctime < 100) {
			client_load(50);
			nfsd.faces[1].ctime = ++nfsd.faces[0].ctime;
		}
		assert_int_equal(links_on(1), 1);
		assert_int_equal(client.rails_avoided, 0);
		finish();
	}
}

static void test_root_that_fails_everywhere_blames_no_rail(void **state)
{
	for_each_version(version) {
		for (u32 is_kerberized = 0; is_kerberized < 2; is_kerberized++) {
			start(*version, 2);
			nfsd.root.is_kerberized = is_kerberized;
			nfsd.faces[0].status = is_kerberized ? NFS4ERR_WRONGSEC : NFS4ERR_STALE;
			nfsd.faces[1] = nfsd.faces[0];
			rail_add(1);
			client_load_until(links_on(1), 5000);
			assert_int_equal(client.rails_avoided, 0);
			finish();
		}
	}
}

static void test_stale_root_stays_excused_while_rail_0_is_down(void **state)
{
	for_each_version(version) {
		start(*version, 1);
		nfsd.faces[0].status = NFS4ERR_STALE;
		nfsd.faces[1].status = NFS4ERR_STALE;
		rail_add(1);
		rails_settle();
		fake.rails[0].cut = true;
		client_load_until(links_on(1), 10000);
		client_idle(4 * RECHECK_MS);
		assert_int_equal(rails_reconnect(), 0);
		client_load(10000);
		client_complete();
		assert_int_equal(client.rails_avoided, 0);

		nfsd.faces[2].status = NFS4ERR_STALE;
		rail_add(2);
		client_idle(10000);
		assert_int_equal(rail_state(2)->health, XPRTRDMA_RAIL_WRONG);

		nfsd.faces[0].status = 0;
		fake.rails[0].cut = false;
		client_idle(2 * RECHECK_MS);
		assert_int_equal(rail_state(1)->health, XPRTRDMA_RAIL_WRONG);
		finish();
	}
}

static void test_server_that_wants_time_is_asked_again(void **state)
{
	start(30, 2);
	nfsd.faces[1].status = NFS4ERR_DELAY;
	rail_add(1);
	client_load(60000);
	assert_in_range(nfsd.faces[1].calls, 2, 60000 / xprtrdma_tunables.rail_check_ms);
	assert_int_equal(client.calls_on[1] + client.rails_avoided + client.rails_down, 0);
	nfsd.faces[1].status = 0;
	client_load_until(links_on(1), 10000);
	finish();
}

static void test_session_is_ended_although_the_server_wants_time(void **state)
{
	start(42, 1);
	nfsd.faces[1].status = NFS4ERR_DELAY;
	rail_add(1);
	client_load(60000);
	assert_true(nfsd.faces[1].calls > 10);
	nfsd.faces[1].status = 0;
	client_load_until(!rail_state(1)->is_unproven, 10000);
	client_idle(1000);
	finish();
}

static void test_twin_is_not_taken_when_the_root_overtakes_it(void **state)
{
	for (u32 is_known = 0; is_known < 2; is_known++) {
		start(30, 2);
		nfsd.faces[1].ctime = 5;
		nfsd.faces[0].ctime = is_known ? 0 : 9;
		rail_add(1);
		client_load(5000);
		nfsd.faces[0].ctime = 9;
		client_idle(3 * RECHECK_MS);
		assert_int_equal(rail_state(1)->fault, RPCRDMA_CAUSE_WRONG_SERVER);
		assert_int_equal(client.calls_on[1], 0);
		finish();
	}
}

static void test_passing_refusal_on_every_rail_clears_none_for_good(void **state)
{
	for (u32 is_foreign = 0; is_foreign < 2; is_foreign++) {
		start(30, 1);
		nfsd.faces[0].status = NFS4ERR_STALE;
		nfsd.faces[1].status = is_foreign ? NFS4ERR_BADHANDLE : NFS4ERR_STALE;
		rail_add(1);
		client_load(5000);
		assert_int_equal(!!rail_state(1)->fault, is_foreign);
		nfsd.faces[0].status = 0;
		client_idle(2 * RECHECK_MS);
		assert_int_equal(rail_state(1)->health, XPRTRDMA_RAIL_WRONG);
		finish();
	}
}

static void test_new_session_blames_no_rail(void **state)
{
	start(42, 1);
	client_load(1000);
	fake.rails[0].cut = true;
	nfsd.faces[1].lacks_session = true;
	rail_add(1);
	client_load_until(client.calls_on[1], 10000);
	nfsd.root.session[XPRTRDMA_SESSION_SIZE - 1]++;
	nfsd.faces[1].lacks_session = false;
	client_idle(10000);
	fake.rails[0].cut = false;
	client_idle(RECHECK_MS);
	assert_int_equal(client.rails_avoided, 0);
	assert_false(rail_state(1)->is_unproven);
	finish();
}

static void test_proof_costs_the_server_two_connections_once(void **state)
{
	start(42, 1);
	rail_add(1);
	client_load(100);
	client_idle(3600000);
	assert_int_equal(fake.rails[0].setups, 2);
	assert_int_equal(fake.rails[1].setups, 1);
	nfsd.faces[1].calls = 0;
	fake.rails[0].cut = true;
	client_load_until(client.calls_on[1], 6000);
	assert_int_equal(nfsd.faces[1].calls, 0);
	finish();
}

static void test_links_leave_a_rail_that_refuses_a_later_mount(void **state)
{
	start(30, 2);
	rail_add(1);
	rails_settle();
	assert_int_equal(links_on(1), 1);
	nfsd.root.handle[0]++;
	nfsd.faces[1].status = NFS4ERR_STALE;
	client_load_until(links_on(0) == 2, 10000);
	assert_int_equal(client.resent, 0);
	finish();
}

static void prove_with_a_fault(const struct fake_adapter *adapter, enum fake_fault fault, u32 nth)
{
	start(42, 1);
	describe("fault %d at operation %u", fault, nth);
	client_connect();
	rail_add(1);
	fake.countdown[fault] = nth;
	for (u32 i = 0; i < 400 && rail_state(1)->is_unproven; i++) {
		client_transmit();
		responder_serve();
		fake_run(100);
	}
	fake.countdown[fault] = 0;
	assert_false(rail_state(1)->is_unproven);
	client_finish();
}

static void test_proof_outlasts_any_one_fault(void **state)
{
	for (enum fake_fault fault = 0; fault < FAKE_FAULTS; fault++)
		assert_true(fail_each(fault, &fake_adapters[FAKE_ROOMY], prove_with_a_fault));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_wrong_rail_is_held_back_until_it_is_mended),
		cmocka_unit_test(test_rail_that_is_added_in_an_outage_proves_itself_first),
		cmocka_unit_test(test_rail_that_answers_late_is_proven_then),
		cmocka_unit_test(test_root_that_keeps_changing_blames_no_rail),
		cmocka_unit_test(test_root_that_fails_everywhere_blames_no_rail),
		cmocka_unit_test(test_stale_root_stays_excused_while_rail_0_is_down),
		cmocka_unit_test(test_server_that_wants_time_is_asked_again),
		cmocka_unit_test(test_session_is_ended_although_the_server_wants_time),
		cmocka_unit_test(test_twin_is_not_taken_when_the_root_overtakes_it),
		cmocka_unit_test(test_passing_refusal_on_every_rail_clears_none_for_good),
		cmocka_unit_test(test_new_session_blames_no_rail),
		cmocka_unit_test(test_proof_costs_the_server_two_connections_once),
		cmocka_unit_test(test_links_leave_a_rail_that_refuses_a_later_mount),
		cmocka_unit_test(test_proof_outlasts_any_one_fault),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
