// SPDX-License-Identifier: GPL-2.0
/* The server gets along with clients that are old, strict or careless of their credits. */
#include "server.h"
#include "suite.h"

static struct message reply;

static void answer_one_that_offers_a_reply_chunk(bool gives_lineage)
{
	server_start(&fake_adapters[FAKE_ROOMY]);
	fake.gives_lineage = gives_lineage;
	assert_true(server_connect() && server_greet(RPCRDMA_TAKE_OVER));
	request_start(1, (struct shape){ 0, 200, .whole = true }, 2)->wary = true;
	requester_transmit();
	thread_serve(thread_take());
	fake_run(0);
}

static void test_short_reply_goes_in_an_offered_reply_chunk(void **state)
{
	answer_one_that_offers_a_reply_chunk(false);
	requester_complete();
	assert_int_equal(server.chunks.replies, 1);
	server_finish();
}

static void test_short_reply_goes_inline_to_our_own_client(void **state)
{
	const struct shape *shape;

	answer_one_that_offers_a_reply_chunk(true);
	shape = &request_find(1)->shape;
	assert_true(message_receive(&reply));
	assert_int_equal(reply.type, RPCRDMA_MSG);
	assert_int_equal(reply.length, reply_length(shape));
	assert_memory_equal(reply.body, reply_bytes(1, shape), reply.length);
	assert_int_equal(chunk_length(&reply.reply), 0);
	assert_int_equal(svcrdma_counters.writes, 0);
	server_finish();
}

static void connect_by(enum fake_protocol protocol, bool gives_lineage)
{
	server_start(&fake_adapters[FAKE_ROOMY]);
	fake.protocol = protocol;
	fake.gives_lineage = gives_lineage;
	assert_true(server_connect());
}

static void test_client_may_wait_for_a_receive_for_ever(void **state)
{
	connect_by(FAKE_ROCE, false);
	assert_int_equal(fake.rnr_retries, 7);
	server_finish();
}

/* A job is killed while nfsd is slow, and the next one spends the same credits again. */
static void test_other_clients_get_spare_receives_on_iwarp(void **state)
{
	u32 calls = 2 * svcrdma_tunables.credits;

	connect_by(FAKE_IWARP, false);
	server.caller->grant = calls;
	for (u32 xid = 1; xid <= calls; xid++)
		request_start(xid, each_shape[0], 1);
	requester_transmit();
	assert_int_equal(server.conn->active_calls, calls);
	requester_complete();
	assert_int_equal(server.losses, 0);
	server_finish();
}

static void test_no_other_connection_pays_for_spare_receives(void **state)
{
	for_each_protocol(protocol) {
		connect_by(protocol, protocol == FAKE_IWARP);
		assert_int_equal(fake.capacity.max_recv_wr,
				 svcrdma_tunables.credits + SVCRDMA_CALLBACK_CREDITS);
		server_finish();
	}
}

static void call_and_fall_silent(void)
{
	request_start(1, each_shape[0], 1);
	requester_complete();
	fake_run(60000);
}

/* The adapter refuses a probe with key 0. */
static void test_silent_client_is_probed_and_kept(void **state)
{
	connect_by(FAKE_ROCE, false);
	call_and_fall_silent();
	assert_in_range(fake.probes, 3, 7);
	assert_int_equal(server.losses, 0);
	server_finish();
}

static void test_refused_probe_is_remembered_across_connections(void **state)
{
	connect_by(FAKE_ROCE, false);
	fake.refuses_probes = true;
	for (u32 i = 0; i < 3; i++) {
		assert_true(server_connect());
		call_and_fall_silent();
	}
	assert_int_equal(fake.probes, 1);
	assert_int_equal(server.first_loss.operation, RPCRDMA_OP_PROBE);
	assert_int_equal(server.losses, 1);

	fake.refuses_probes = false;
	server_add_caller(3);
	call_and_fall_silent();
	assert_true(fake.probes > 1);
	server_finish();
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_short_reply_goes_in_an_offered_reply_chunk),
		cmocka_unit_test(test_short_reply_goes_inline_to_our_own_client),
		cmocka_unit_test(test_client_may_wait_for_a_receive_for_ever),
		cmocka_unit_test(test_other_clients_get_spare_receives_on_iwarp),
		cmocka_unit_test(test_no_other_connection_pays_for_spare_receives),
		cmocka_unit_test(test_silent_client_is_probed_and_kept),
		cmocka_unit_test(test_refused_probe_is_remembered_across_connections),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
