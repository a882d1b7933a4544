// SPDX-License-Identifier: GPL-2.0
/* The client gets along with servers that are slow, strict or wrong. */
#include <xprtrdma/rails/control.h>

#include "client.h"
#include "suite.h"

static void mount(void)
{
	client_start(&fake_adapters[FAKE_ROOMY]);
	client_mount();
}

static void finish_without_remote_invalidation(void)
{
	u32 losses = client.losses;

	assert_false(fake.offer.remote_invalidation);
	client_load(10000);
	assert_int_equal(client.losses, losses);
	assert_true(fake.local_invalidations > 100);
	client_finish();
}

static void test_server_invalidates_the_key_of_another_call(void **state)
{
	static struct message call;

	mount();
	client_connect();
	assert_true(fake.offer.remote_invalidation);
	rpc_start(1, (struct shape){ 0, 9000 }, 0);
	rpc_start(2, (struct shape){ 0, 9000 }, 0);
	client_transmit();
	assert_true(message_receive(&call));
	client.wrong_key = call.write.segments->handle;
	client_complete();
	assert_int_equal(client.first_loss.reason, RPCRDMA_CAUSE_BAD_INVALIDATION);
	assert_int_equal(client.losses, 1);
	finish_without_remote_invalidation();
}

/* The adapter refuses that Send, so the client never learns what was wrong with it. */
static void test_server_invalidates_a_key_that_is_not_valid(void **state)
{
	mount();
	client.wrong_key = 0xbad;
	client_load_until(client.answered, 2000);
	assert_int_equal(client.first_loss.reason, RPCRDMA_CAUSE_QP_ACCESS_ERR);
	assert_in_range(client.losses, 1, 3);
	finish_without_remote_invalidation();
}

/* The adapter refuses a probe with key 0. */
static void test_slow_server_is_probed_and_kept(void **state)
{
	mount();
	client.busy = true;
	client_load(30000);
	assert_in_range(fake.probes, 10, 16);
	assert_int_equal(client.losses, 0);
	client.busy = false;
	client_complete();
	client_finish();
}

static void test_server_that_refuses_a_probe_is_not_probed_again(void **state)
{
	mount();
	fake.refuses_probes = true;
	fake.features = RPCRDMA_HOLDS_DUPLICATES;
	client.busy = true;
	client_load(50000);
	assert_int_equal(fake.probes, 1);
	assert_int_equal(client.first_loss.operation, RPCRDMA_OP_PROBE);
	assert_int_equal(client.losses, 1);
	client.busy = false;
	client_complete();
	client_finish();
}

static void ask(u32 request)
{
	struct sockaddr_storage server = fake_address(0, 1);

	assert_int_equal(xprtrdma_server_ask(xprtrdma_servers_of(NULL), &server, request), 0);
	fake_run(0);
}

static void test_probe_is_sent_when_asked_for_unless_one_was_refused(void **state)
{
	mount();
	xprtrdma_tunables.probe_after_ms = 0;
	client_connect();
	ask(XPRTRDMA_ASK_PROBE);
	assert_int_equal(xprtrdma_conn_traffic(client_link()->open).probes, 1);

	fake.refuses_probes = true;
	ask(XPRTRDMA_ASK_PROBE);
	assert_true(rpcrdma_cause_is_refused_probe(&client.first_loss));
	client_load(1000);
	ask(XPRTRDMA_ASK_PROBE);
	assert_int_equal(fake.probes, 2);
	assert_int_equal(client.losses, 1);
	client_finish();
}

static void test_connection_is_dropped_when_asked_and_its_calls_are_resent(void **state)
{
	mount();
	for (u32 drops = 1; drops <= 20; drops++) {
		client_load(600);
		ask(XPRTRDMA_ASK_DROP);
		assert_int_equal(client.moves, drops);
	}
	client_complete();
	assert_true(client.resent >= 20);
	assert_int_equal(client.losses, 0);
	assert_in_range(client.longest_wait_ms, 0, 500);
	client_finish();
}

static u32 losses_while_a_resent_call_waits(bool holds_duplicates)
{
	mount();
	fake.features = holds_duplicates ? RPCRDMA_HOLDS_DUPLICATES : 0;
	client.busy = true;
	client_load(1000);
	fake_raise(IB_EVENT_QP_FATAL);
	client_load(50000);
	assert_true(client.resent);
	client.busy = false;
	client_complete();
	client_finish();
	return client.losses - 1;
}

static void test_resent_call_waits_at_a_server_that_holds_duplicates(void **state)
{
	assert_int_equal(losses_while_a_resent_call_waits(true), 0);
	assert_in_range(losses_while_a_resent_call_waits(false), 3, 5);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_server_invalidates_the_key_of_another_call),
		cmocka_unit_test(test_server_invalidates_a_key_that_is_not_valid),
		cmocka_unit_test(test_slow_server_is_probed_and_kept),
		cmocka_unit_test(test_server_that_refuses_a_probe_is_not_probed_again),
		cmocka_unit_test(test_probe_is_sent_when_asked_for_unless_one_was_refused),
		cmocka_unit_test(test_connection_is_dropped_when_asked_and_its_calls_are_resent),
		cmocka_unit_test(test_resent_call_waits_at_a_server_that_holds_duplicates),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
