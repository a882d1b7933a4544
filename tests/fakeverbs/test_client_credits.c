// SPDX-License-Identifier: GPL-2.0
/* The client asks our server for the credits that it needs, and returns the others. */
#include <rpcrdma/credits.h>

#include "client.h"
#include "suite.h"

#define PERIODS_MS 22000

static void start(const struct fake_adapter *adapter, u8 features)
{
	client_start(adapter);
	fake.features = features;
	client.grant = features ? RPCRDMA_LEAST_CREDITS : 64;
	client_mount();
	client_connect();
}

static void burst(u32 calls)
{
	static u32 xid;

	while (calls--)
		rpc_start(++xid, each_shape[0], 0);
	client_complete();
}

static u32 granted(void)
{
	return client_conn()->base.pending.granted;
}

static void finish_unharmed(void)
{
	assert_int_equal(granted(), client.grant);
	assert_int_equal(client_link()->open->owner->counters.bad_replies, 0);
	client_finish();
	assert_int_equal(client.losses, 0);
}

static void test_credits_follow_the_load(void **state)
{
	static const u32 loads[][2] = { { 1, 4 }, { 2, 4 }, { 3, 8 }, { 16, 32 }, { 5, 16 }, { 0, 4 } };

	start(&fake_adapters[FAKE_ROOMY], RPCRDMA_GRANTS_ON_DEMAND);
	for (u32 i = 0; i < ARRAY_SIZE(loads); i++) {
		describe("%u calls at a time", loads[i][0]);
		for (u32 ms = 0; ms < PERIODS_MS; ms += 1000) {
			burst(loads[i][0]);
			client_idle(1000);
		}
		assert_int_equal(client.grant, loads[i][1]);
	}
	finish_unharmed();
}

static void test_every_credit_is_returned_on_every_adapter(void **state)
{
	for_each_adapter(adapter) {
		start(adapter, RPCRDMA_GRANTS_ON_DEMAND);
		burst(300);
		assert_true(client.grant >= 64);
		client_idle(PERIODS_MS + 10000);
		assert_int_equal(client.grant, RPCRDMA_LEAST_CREDITS);
		burst(300);
		finish_unharmed();
	}
}

static void test_reply_that_crosses_a_return_grants_nothing(void **state)
{
	static struct message call, reply;

	start(&fake_adapters[FAKE_ROOMY], RPCRDMA_GRANTS_ON_DEMAND);
	burst(300);
	rpc_start(1000, each_shape[0], 0);
	client_transmit();
	assert_true(message_receive(&call) && responder_prepare(&call, &reply));
	fake_await(granted() == RPCRDMA_LEAST_CREDITS);
	assert_true(reply.credits >= 64 && message_send(&reply));
	client_idle(100);
	finish_unharmed();
}

static void test_notice_that_crosses_a_return_grants_the_rest(void **state)
{
	static struct message notice;

	start(&fake_adapters[FAKE_ROOMY], RPCRDMA_GRANTS_ON_DEMAND);
	burst(300);
	client_idle(PERIODS_MS);
	client.grant = 36;
	message_init(&notice, client.returns - 28, client.grant + 28);
	notice.type = RPCRDMA_DONE;
	assert_true(message_send(&notice));
	fake_run(0);
	finish_unharmed();
}

static void test_other_server_is_asked_for_all_and_given_none(void **state)
{
	start(&fake_adapters[FAKE_ROOMY], 0);
	burst(1);
	assert_int_equal(client.asked_for, 128);
	client_idle(PERIODS_MS);
	assert_int_equal(client.grant, 64);
	finish_unharmed();
}

static void test_data_goes_in_a_chunk_if_its_send_cannot_grow(void **state)
{
	client_start(&fake_adapters[FAKE_ROOMY]);
	fake.peer = (struct rpcrdma_handshake){ RPCRDMA_MAX_INLINE, RPCRDMA_MAX_INLINE };
	client_mount();
	client_connect();
	rpc_start(1, (struct shape){ 16384, 0 }, 0);
	fake.countdown[FAKE_ALLOCATION] = PAGE_SIZE < 16384;
	client_complete();
	assert_int_equal(client.chunks.reads, PAGE_SIZE < 16384);
	rpc_start(2, (struct shape){ 16384, 0 }, 0);
	client_complete();
	assert_int_equal(client.chunks.reads, fake.struck[FAKE_ALLOCATION]);
	client_finish();
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_credits_follow_the_load),
		cmocka_unit_test(test_every_credit_is_returned_on_every_adapter),
		cmocka_unit_test(test_reply_that_crosses_a_return_grants_nothing),
		cmocka_unit_test(test_notice_that_crosses_a_return_grants_the_rest),
		cmocka_unit_test(test_other_server_is_asked_for_all_and_given_none),
		cmocka_unit_test(test_data_goes_in_a_chunk_if_its_send_cannot_grow),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
