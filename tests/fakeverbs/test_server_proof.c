// SPDX-License-Identifier: GPL-2.0
/* A call is secure only if its client has proven itself, or if all clients are trusted. */
#include "server.h"
#include "suite.h"

static void start(enum fake_protocol protocol, bool claims_to_be_ours)
{
	server_start(&fake_adapters[FAKE_ROOMY]);
	describe("protocol %d", protocol);
	fake.protocol = protocol;
	fake.gives_lineage = claims_to_be_ours;
}

static struct svc_rqst *call(void)
{
	static u32 xid;

	request_start(++xid, each_shape[0], 1);
	requester_transmit();
	return thread_take();
}

static bool is_served_as_secure(void)
{
	struct svc_rqst *thread = call();
	bool secure;

	assert_non_null(thread);
	secure = test_bit(RQ_SECURE, &thread->rq_flags);
	thread_serve(thread);
	fake_run(0);
	requester_collect();
	assert_true(list_empty(&server.caller->requests));
	return secure;
}

static void assert_not_proven(int error)
{
	fake_await(server.conn->state == SVCRDMA_GONE);
	assert_int_equal(server.first_loss.reason, RPCRDMA_CAUSE_NOT_PROVEN);
	assert_int_equal(server.first_loss.error, error);
}

static void test_other_client_is_insecure_unless_trusted(void **state)
{
	start(FAKE_ROCE, false);
	assert_true(server_connect());
	assert_false(is_served_as_secure());
	svcrdma_tunables.trust_clients = true;
	assert_true(is_served_as_secure());
	svcrdma_tunables.trust_clients = false;
	assert_true(server_connect());
	assert_false(is_served_as_secure());
	assert_int_equal(server.insecure, 1);
	assert_int_equal(fake.deliveries + server.losses, 0);
	server_finish();
}

static void test_key_is_delivered_once_for_all_of_a_nodes_connections(void **state)
{
	for_each_protocol(protocol) {
		start(protocol, true);
		fake.rails[0].delay_ms = 10;
		for (u32 i = 0; i < 16; i++) {
			server_add_caller(2);
			assert_true(server_request());
		}
		fake_run(100);
		while (server_accept())
			;
		assert_int_equal(fake.connections, 16);
		server_add_ours(2);
		assert_true(test_bit(XPT_PEER_VALID, &server.conn->xprt.xpt_flags));
		assert_true(is_served_as_secure());
		assert_int_equal(fake.deliveries, 1);
		assert_int_equal(fake.rails[0].queries, protocol == FAKE_INFINIBAND);
		assert_int_equal(server.insecure + server.losses, 0);
		server_finish();
	}
}

static void test_key_is_of_no_use_from_another_address_or_a_day_later(void **state)
{
	start(FAKE_ROCE, true);
	server_add_ours(2);
	fake.key_port = FAKE_KEY_PORT_STRANGERS;
	server_add_caller(3);
	assert_false(server_connect());
	assert_not_proven(-EKEYREJECTED);

	server_add_ours(2);
	jiffies += 24 * 60 * 60 * HZ;
	assert_false(server_connect());
	server_finish();
}

static void test_claim_that_no_key_reaches_gets_no_queue_pair(void **state)
{
	static const int errors[] = { -ETIMEDOUT, -ECONNREFUSED, -EKEYREJECTED };

	for_each_protocol(protocol) {
		for (enum fake_key_port port = 0; port < ARRAY_SIZE(errors); port++) {
			start(protocol, true);
			fake.key_port = port;
			fake.rails[0].cut = port == FAKE_KEY_PORT_OURS;
			assert_false(server_connect());
			assert_not_proven(errors[port]);
			assert_int_equal(fake.connections, 0);
			assert_int_equal(rpcrdma_features_decode(fake.rejection, 16).flags,
					 RPCRDMA_WANTS_PROOF);
			fake_run(20000);
			server_finish();
		}
	}
}

static void test_greeting_decides_where_soft_iwarp_shows_no_receipt(void **state)
{
	for (u32 has_key = 0; has_key < 2; has_key++) {
		start(FAKE_IWARP, true);
		fake.rails[0].device.ops.driver_id = RDMA_DRIVER_SIW;
		fake.key_port = has_key ? FAKE_KEY_PORT_LOSES_RECEIPT : FAKE_KEY_PORT_STRANGERS;
		assert_true(server_connect());
		assert_int_equal(server_greet(RPCRDMA_TAKE_OVER), has_key);
		if (has_key)
			assert_true(is_served_as_secure());
		else
			assert_not_proven(0);
		server_finish();
	}
}

/* It has learnt the key's id, or has forged the receipt. */
static void test_wrong_or_missing_answer_gets_no_call_served(void **state)
{
	for (u32 greets = 0; greets < 2; greets++) {
		start(FAKE_INFINIBAND, true);
		assert_true(server_connect());
		fake.key.key[1]++;
		assert_false(greets && server_greet(RPCRDMA_TAKE_OVER));
		assert_null(call());
		assert_not_proven(0);
		server_finish();
	}
}

static void test_answer_is_good_for_one_connection(void **state)
{
	u64 overheard;

	start(FAKE_INFINIBAND, true);
	server_add_ours(2);
	overheard = fake.challenge;
	assert_true(server_connect());
	fake.challenge = overheard;
	assert_false(server_greet(0));
	assert_not_proven(0);
	server_finish();
}

static void test_message_that_a_user_aims_at_a_proven_connection_is_not_run(void **state)
{
	enum { NO_TRAILER, GUESSED, SPLICED, RUNT, WAYS };
	static struct message forged;

	for (u32 way = 0; way < WAYS; way++) {
		start(FAKE_INFINIBAND, true);
		server_add_ours(2);
		assert_true(is_served_as_secure());

		message_init(&forged, way == SPLICED ? 8 : 7, 1);
		message_append(&forged, call_bytes(7, each_shape), call_length(each_shape));
		if (way != NO_TRAILER)
			message_append_trailer(&forged, server.caller->proof ^ (u64)(way == GUESSED) << 63);
		forged.xid = 7;
		assert_true(way == RUNT ? fake_peer_send("user", 4, 0) : message_send(&forged));
		assert_null(call());
		fake_await(server.conn->state == SVCRDMA_GONE);
		assert_int_equal(server.first_loss.reason, RPCRDMA_CAUSE_FORGED_MESSAGE);
		server_finish();
	}
}

static void test_our_client_is_never_served_as_insecure_when_trust_ends(void **state)
{
	start(FAKE_IWARP, true);
	svcrdma_tunables.trust_clients = true;
	fake.key_port = FAKE_KEY_PORT_CLOSED;
	server_add_ours(2);
	assert_true(is_served_as_secure());
	svcrdma_tunables.trust_clients = false;
	assert_null(call());
	assert_not_proven(0);

	svcrdma_tunables.trust_clients = true;
	fake.key_port = FAKE_KEY_PORT_OURS;
	server_add_ours(2);
	svcrdma_tunables.trust_clients = false;
	assert_true(is_served_as_secure());
	server_finish();
}

static void test_slow_delivery_holds_up_no_other_client_and_no_shutdown(void **state)
{
	unsigned long began;

	start(FAKE_INFINIBAND, true);
	fake.rails[0].query_ms = 50000;
	assert_true(server_request());
	fake.gives_lineage = false;
	server_add_caller(3);
	began = jiffies;
	assert_true(server_connect());
	server_finish();
	assert_in_range(jiffies - began, 0, 1000);
}

static void test_one_address_cannot_take_every_worker(void **state)
{
	start(FAKE_INFINIBAND, true);
	fake.rails[0].query_ms = 50000;
	for (u32 i = 0; i < 100; i++) {
		server_add_caller(2);
		fake.key_holder++;
		assert_true(server_request());
	}
	fake_run(1000);
	assert_int_equal(fake.rails[0].queries, 16);
	assert_int_equal(server.losses, 100 - 16);
	assert_int_equal(server.first_loss.error, -EBUSY);
	server_add_caller(3);
	assert_true(server_request());
	fake_run(1000);
	assert_int_equal(fake.rails[0].queries, 17);
	server_finish();
}

static void test_firewall_delays_a_trusted_client_for_less_than_it_waits(void **state)
{
	unsigned long began;

	start(FAKE_IWARP, true);
	svcrdma_tunables.trust_clients = true;
	fake.rails[0].cut = true;
	began = jiffies;
	assert_true(server_connect());
	assert_int_equal(jiffies - began, 5000);
	fake_run(20000);
	server_finish();
}

static void prove_with_failure(const struct fake_adapter *adapter, enum fake_fault fault, u32 nth)
{
	start(FAKE_IWARP, true);
	svcrdma_tunables.credits = 4;
	fake.countdown[fault] = nth;
	assert_true((server_connect() && server_greet(RPCRDMA_TAKE_OVER)) ||
		    (server_connect() && server_greet(RPCRDMA_TAKE_OVER)));
	fake.countdown[fault] = 0;
	assert_true(is_served_as_secure());
	server_finish();
}

static void test_failed_allocation_only_delays_a_proof(void **state)
{
	assert_true(fail_each(FAKE_ALLOCATION, fake_adapters, prove_with_failure) > 10);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_other_client_is_insecure_unless_trusted),
		cmocka_unit_test(test_key_is_delivered_once_for_all_of_a_nodes_connections),
		cmocka_unit_test(test_key_is_of_no_use_from_another_address_or_a_day_later),
		cmocka_unit_test(test_claim_that_no_key_reaches_gets_no_queue_pair),
		cmocka_unit_test(test_greeting_decides_where_soft_iwarp_shows_no_receipt),
		cmocka_unit_test(test_wrong_or_missing_answer_gets_no_call_served),
		cmocka_unit_test(test_answer_is_good_for_one_connection),
		cmocka_unit_test(test_message_that_a_user_aims_at_a_proven_connection_is_not_run),
		cmocka_unit_test(test_our_client_is_never_served_as_insecure_when_trust_ends),
		cmocka_unit_test(test_slow_delivery_holds_up_no_other_client_and_no_shutdown),
		cmocka_unit_test(test_one_address_cannot_take_every_worker),
		cmocka_unit_test(test_firewall_delays_a_trusted_client_for_less_than_it_waits),
		cmocka_unit_test(test_failed_allocation_only_delays_a_proof),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
