// SPDX-License-Identifier: GPL-2.0
/* The client proves itself, and a link that takes callbacks stays connected by itself. */
#include "admin.h"
#include "suite.h"

#define DISPOSALS_PER_PORT	16
#define MAX_WAITING_TO_REJECT	4096

static void mount(bool has_session, u8 features)
{
	client_start(&fake_adapters[FAKE_ROOMY]);
	client.has_session = has_session;
	fake.features = features;
	client_mount();
	client_connect();
}

/* No task asks for a connection meanwhile. */
static void idle(u32 ms)
{
	for (unsigned long end = jiffies + ms; time_before(jiffies, end); fake_run(50))
		responder_serve();
}

static bool deliver(u64 holder, const siphash_key_t *key)
{
	struct rpcrdma_delivery delivery = rpcrdma_delivery_encode(holder, key);

	return fake_cm_deliver(&delivery, sizeof(delivery));
}

static void test_delivered_key_serves_every_link_and_no_stranger_replaces_it(void **state)
{
	const siphash_key_t key = { { 1, 2 } }, forged = { { 3, 4 } };
	u64 holder;

	mount(false, RPCRDMA_WANTS_PROOF);
	holder = be64_to_cpu(fake.lineage.key_holder);
	assert_true(deliver(holder, &key));
	assert_false(deliver(holder + 1, &forged));
	client_mount();
	client_connect();
	assert_int_equal(be32_to_cpu(fake.lineage.key_id), rpcrdma_key_id(&key));
	assert_int_equal(client.greeting.proof, rpcrdma_proof(&key, FAKE_CHALLENGE));
	assert_int_equal(client.greeting.flags, RPCRDMA_TAKE_OVER);

	/* The rail check's address has a key of its own, and it takes over nothing. */
	rail_add(1);
	idle(1000);
	assert_int_not_equal(be64_to_cpu(fake.lineage.key_holder), holder);
	assert_int_equal(client.greeting.flags, 0);
	client_finish();
	assert_null(fake.listener);
}

static u32 rejects_of_strangers(u32 rail, u32 count)
{
	u32 before = fake.rejects;

	fake.request_rail = rail;
	while (count--)
		assert_false(fake_cm_deliver("who", 3));
	return fake.rejects - before;
}

static void resume_first_port(void)
{
	fake.rails[0].is_paused = false;
	fake_wake();
	fake_run(0);
}

static void test_requests_cannot_pile_up_on_a_port_that_sends_nothing(void **state)
{
	mount(false, RPCRDMA_WANTS_PROOF);
	fake.rails[0].is_paused = true;
	assert_int_equal(rejects_of_strangers(0, 5000), DISPOSALS_PER_PORT + MAX_WAITING_TO_REJECT);
	assert_int_equal(rejects_of_strangers(1, 5000), 5000);
	resume_first_port();
	assert_int_equal(rejects_of_strangers(0, 5000), 5000);
	client_finish();
}

static void test_paused_port_ignores_requests(void **state)
{
	mount(false, RPCRDMA_WANTS_PROOF);
	fake.rails[0].is_paused = true;
	assert_int_equal(rejects_of_strangers(0, 100), 100);
	idle(60000);
	assert_int_equal(rejects_of_strangers(0, 100), 0);
	resume_first_port();
	assert_int_equal(rejects_of_strangers(0, 100), 100);
	client_finish();
}

static void test_key_is_delivered_on_iwarp(void **state)
{
	const siphash_key_t key = { { 1, 2 } };

	client_start(&fake_adapters[FAKE_ROOMY]);
	fake.protocol = FAKE_IWARP;
	fake.features = RPCRDMA_WANTS_PROOF;
	client_mount();
	client_connect();
	assert_int_equal(rejects_of_strangers(0, 100), 100);
	assert_true(deliver(be64_to_cpu(fake.lineage.key_holder), &key));
	client_finish();
}

static void test_every_call_near_the_inline_limit_ends_with_the_proof(void **state)
{
	u32 limit;

	mount(false, RPCRDMA_WANTS_PROOF);
	assert_true(deliver(be64_to_cpu(fake.lineage.key_holder), &(siphash_key_t){ { 1, 2 } }));
	client_mount();
	client_connect();
	assert_int_not_equal(client.greeting.proof, 0);
	limit = min(fake.offer.send_size, fake.peer.receive_size);
	for (u32 payload = limit - 256; payload <= limit; payload++) {
		rpc_start(payload, (struct shape){ payload }, 0);
		client_complete();
	}
	client_finish();
}

static void test_other_server_needs_no_key_port_and_gets_a_plain_greeting(void **state)
{
	client_start(&fake_adapters[FAKE_ROOMY]);
	fake.key_port = FAKE_KEY_PORT_STRANGERS;
	client_mount();
	client_connect();
	assert_int_equal(client.greeting.flags, 0);
	client_finish();
}

static void test_only_a_link_with_a_session_is_probed_while_idle(void **state)
{
	for (u32 has_session = 0; has_session < 2; has_session++) {
		mount(has_session, 0);
		idle(60000);
		assert_in_range(fake.probes, 10 * has_session, 12 * has_session);
		assert_int_equal(fake.connections, 1);
		client_finish();
	}
}

static void test_idle_link_returns_and_binds_after_a_cut(void **state)
{
	for (u32 cut_ms = 15000; cut_ms < 100000; cut_ms += 7300) {
		mount(true, 0);
		client.rebinds = 0;
		fake.rails[0].cut = true;
		idle(cut_ms);
		assert_int_equal(client.first_loss.reason, RPCRDMA_CAUSE_PEER_SILENT);
		fake.rails[0].cut = false;
		idle(2000);
		assert_true(xprt_connected(client.xprt));
		assert_true(client.rebinds);
		client_finish();
	}
}

static void test_binding_is_asked_for_until_it_is_sent(void **state)
{
	mount(true, 0);
	idle(10000);
	assert_in_range(client.rebinds, 3, 5);
	rpc_start(1, each_shape[0], 0);
	client_complete();
	client.rebinds = 0;
	idle(60000);
	assert_int_equal(client.rebinds, 0);
	client_finish();
}

static void test_link_that_is_evicted_again_and_again_waits_unless_a_task_asks(void **state)
{
	mount(true, 0);
	for (u32 second = 0; second < 600; second++) {
		if (fake_is_connected())
			fake_cm_raise(RDMA_CM_EVENT_DISCONNECTED);
		idle(1000);
	}
	assert_in_range(fake.connections, 10, 30);
	rpc_start(1, each_shape[0], 0);
	client_complete();
	assert_in_range(client.longest_wait_ms, 0, 100);
	client_finish();
}

static void test_idle_link_moves_to_another_rail(void **state)
{
	mount(true, 0);
	rail_add(1);
	idle(1000);
	fake.rails[0].cut = true;
	idle(5000 + 3000);
	assert_int_equal(links_on(1), 1);
	client_finish();
}

static void test_link_returns_after_sunrpc_has_closed_it_only_with_a_session(void **state)
{
	for (u32 has_session = 0; has_session < 2; has_session++) {
		mount(has_session, 0);
		assert_int_equal(client.xprt->idle_timeout > 3600 * HZ, has_session);
		client.xprt->ops->close(client.xprt);
		idle(1000);
		assert_int_equal(xprt_connected(client.xprt), has_session);
		client_finish();
	}
}

/* Returns a call whose connection has been lost under it. */
static struct rpc *resend_amid_original(u32 version, struct shape shape, u32 running_ms)
{
	struct rpc *rpc;

	mount(true, 0);
	client.nfs.cl_vers = version;
	rpc = rpc_start(1, shape, 0);
	client_transmit();
	fake_cm_raise(RDMA_CM_EVENT_DISCONNECTED);
	fake_run(0);
	client.in_progress_until = jiffies + running_ms;
	return rpc;
}

/* Returns how long it took. */
static u32 await_answer(struct rpc *rpc)
{
	unsigned long began = jiffies;

	for (; !rpc_is_answered(rpc); idle(50)) {
		assert_in_range(jiffies - began, 0, 20000);
		client_transmit();
	}
	return jiffies - began;
}

static void test_resent_call_is_asked_again_soon_while_its_original_runs(void **state)
{
	const struct shape shapes[] = { {}, { MIB, 0 }, { 0, MIB }, { .whole = true } };

	for (u32 i = 0; i < ARRAY_SIZE(shapes); i++) {
		for (u32 running_ms = 200; running_ms < 12000; running_ms *= 3) {
			struct rpc *rpc = resend_amid_original(4, shapes[i], running_ms);

			describe("shape %u, %u ms", i, running_ms);
			assert_in_range(await_answer(rpc), running_ms, 2 * running_ms + 500);
			assert_in_range(rpc->sends, 3, 9);
			client_complete();
			assert_int_equal(client.losses, 1);
			client_finish();
		}
	}
}

static void test_nfs_hears_of_an_original_that_runs_for_long(void **state)
{
	struct rpc *rpc = resend_amid_original(4, each_shape[0], 60000);

	assert_in_range(await_answer(rpc), 12700, 13500);
	assert_int_equal(rpc->sends, 9);
	assert_int_equal(rpc->rqst.rq_reply_bytes_recvd, 12 * XDR_UNIT);
	client_finish();
}

static void test_server_that_has_answered_a_duplicate_may_take_its_time(void **state)
{
	struct rpc *rpc = resend_amid_original(4, each_shape[0], 1000);

	for (u32 ms = 0; !xprtrdma_slot_of(&rpc->rqst)->pauses; ms += 10) {
		assert_in_range(ms, 0, 1000);
		client_transmit();
		idle(10);
	}
	client_transmit();
	assert_in_range(xprtrdma_slot_of(&rpc->rqst)->park_ms, 1, 100);
	client.busy = true;
	idle(200);
	client_transmit();
	idle(20000);
	assert_int_equal(rpc->sends, 3);
	assert_int_equal(client.losses, 1);
	client.busy = false;
	client_complete();
	client_finish();
}

static void test_delay_of_any_other_call_goes_to_nfs(void **state)
{
	struct rpc *rpc = resend_amid_original(3, each_shape[0], 60000);

	await_answer(rpc);
	assert_int_equal(rpc->sends, 2);
	client.nfs.cl_vers = 4;
	rpc = rpc_start(2, each_shape[0], 0);
	await_answer(rpc);
	assert_int_equal(rpc->sends, 1);
	assert_int_equal(rpc->rqst.rq_reply_bytes_recvd, 12 * XDR_UNIT);
	client_finish();
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_delivered_key_serves_every_link_and_no_stranger_replaces_it),
		cmocka_unit_test(test_requests_cannot_pile_up_on_a_port_that_sends_nothing),
		cmocka_unit_test(test_paused_port_ignores_requests),
		cmocka_unit_test(test_key_is_delivered_on_iwarp),
		cmocka_unit_test(test_every_call_near_the_inline_limit_ends_with_the_proof),
		cmocka_unit_test(test_other_server_needs_no_key_port_and_gets_a_plain_greeting),
		cmocka_unit_test(test_only_a_link_with_a_session_is_probed_while_idle),
		cmocka_unit_test(test_idle_link_returns_and_binds_after_a_cut),
		cmocka_unit_test(test_binding_is_asked_for_until_it_is_sent),
		cmocka_unit_test(test_link_that_is_evicted_again_and_again_waits_unless_a_task_asks),
		cmocka_unit_test(test_idle_link_moves_to_another_rail),
		cmocka_unit_test(test_link_returns_after_sunrpc_has_closed_it_only_with_a_session),
		cmocka_unit_test(test_resent_call_is_asked_again_soon_while_its_original_runs),
		cmocka_unit_test(test_nfs_hears_of_an_original_that_runs_for_long),
		cmocka_unit_test(test_server_that_has_answered_a_duplicate_may_take_its_time),
		cmocka_unit_test(test_delay_of_any_other_call_goes_to_nfs),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
