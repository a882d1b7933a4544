// SPDX-License-Identifier: GPL-2.0
/* The client moves the right bytes on every adapter, within its limits. */
#include "client.h"
#include "suite.h"

static void connect_on(const struct fake_adapter *adapter)
{
	client_start(adapter);
	client_mount();
	client_connect();
}

static void finish_unharmed(void)
{
	client_finish();
	assert_int_equal(client.losses, 0);
	assert_int_equal(client.refusals, 0);
	assert_int_equal(client.unmappable, 0);
}

static void exchange(struct shape shape, u32 spare)
{
	static u32 xid;

	describe("payloads %u and %u at %u", shape.call_payload, shape.reply_payload, shape.page_base);
	rpc_start(++xid, shape, spare);
	client_complete();
}

static void test_every_size_and_offset(void **state)
{
	for_each_adapter(adapter) {
		connect_on(adapter);
		for (u32 i = 0; i < ARRAY_SIZE(payload_sizes) * ARRAY_SIZE(page_bases); i++) {
			u32 size = payload_sizes[i / ARRAY_SIZE(page_bases)];
			u32 base = page_bases[i % ARRAY_SIZE(page_bases)];

			client.invalidates = i % 3;
			exchange((struct shape){ size, 0, base }, 0);
			exchange((struct shape){ 0, size, base }, 0);
			exchange((struct shape){ size, size, base, i % 2, true }, 0);
		}
		assert_true(client.chunks.reads && client.chunks.writes && client.chunks.replies &&
			    client.chunks.long_calls && fake.local_invalidations);
		assert_int_equal(fake.merges > 0, adapter->placement == FAKE_MERGED);
		assert_int_equal(fake.gaps > 0, adapter->placement == FAKE_GAPPED);
		assert_int_equal(client.chunks.most_segments == 1, adapter == &fake_adapters[FAKE_ROOMY]);
		finish_unharmed();
	}
}

static void test_short_reads(void **state)
{
	for_each_adapter(adapter) {
		connect_on(adapter);
		for (u32 i = 0; payload_sizes[i] < MIB; i++)
			exchange((struct shape){ 0, payload_sizes[i], 700 }, MIB - payload_sizes[i]);
		assert_int_equal(client.chunks.writes, ARRAY_SIZE(payload_sizes) - 1);
		finish_unharmed();
	}
}

static void test_inline_messages_of_several_pages(void **state)
{
	client_start(&fake_adapters[FAKE_BOUNCING]);
	fake.peer = (struct rpcrdma_handshake){ RPCRDMA_MAX_INLINE, RPCRDMA_MAX_INLINE };
	client_mount();
	client_connect();
	for (u32 size = 0; size < 20000; size += 1237)
		exchange((struct shape){ size, 20000 - size, 5 }, 0);
	assert_int_equal(fake.registrations, 0);
	finish_unharmed();
}

static void test_keys_step_through_their_wrap(void **state)
{
	connect_on(&fake_adapters[FAKE_ROOMY]);
	for (u32 i = 0; i < 1100; i++)
		exchange((struct shape){ 0, 5000 }, 0);
	assert_true(fake.registrations > 256 * client_link()->active->owner.counters.mrs_allocated);
	finish_unharmed();
}

static void test_shallow_send_queue_holds_calls_back(void **state)
{
	connect_on(&fake_adapters[FAKE_TINY]);
	client.invalidates = false;
	for (u32 xid = 1; xid <= 200; xid++)
		rpc_start(xid, xid % 50 ? each_shape[xid % ARRAY_SIZE(each_shape)] :
			  (struct shape){ MIB, MIB, 1 }, 0);
	client_complete();
	assert_true(client_link()->active->owner.counters.send_queue_waits);
	assert_true(fake.fullest_send_queue > 32);
	finish_unharmed();
}

/* A reply does not prove that the Send of its call has completed. */
static void test_replies_overtake_send_completions(void **state)
{
	u32 answered = 0;

	connect_on(&fake_adapters[FAKE_TINY]);
	fake.acks_delayed = true;
	for (u32 xid = 1; xid <= 100; xid++) {
		struct rpc *rpc = rpc_start(xid, each_shape[0], 0);

		client_transmit();
		responder_serve();
		answered += rpc_is_answered(rpc);
	}
	assert_in_range(answered, 10, 99);
	fake.acks_delayed = false;
	client_complete();
	finish_unharmed();
}

static void test_rpc_waits_for_its_invalidation(void **state)
{
	struct rpc *rpc;

	connect_on(&fake_adapters[FAKE_ROOMY]);
	client.invalidates = false;
	rpc = rpc_start(1, (struct shape){ 0, 9000 }, 0);
	client_transmit();
	fake.acks_delayed = true;
	responder_serve();
	assert_int_equal(fake.local_invalidations, 1);
	assert_false(rpc_is_answered(rpc));
	fake.acks_delayed = false;
	client_complete();
	finish_unharmed();
}

static void test_unfit_adapters_are_refused(void **state)
{
	static const struct fake_adapter unfit[] = {
		{ "shallow", FAKE_SCATTERED, 82, 4, 256 },
		{ "short-regioned", FAKE_SCATTERED, 256, 4, 20 },
	};

	for (u32 i = 0; i < ARRAY_SIZE(unfit); i++) {
		client_start(&unfit[i]);
		client_mount();
		client_transmit();
		assert_int_equal(client.first_loss.reason, RPCRDMA_CAUSE_DEVICE_UNFIT);
		client_finish();
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_every_size_and_offset),
		cmocka_unit_test(test_short_reads),
		cmocka_unit_test(test_inline_messages_of_several_pages),
		cmocka_unit_test(test_keys_step_through_their_wrap),
		cmocka_unit_test(test_shallow_send_queue_holds_calls_back),
		cmocka_unit_test(test_replies_overtake_send_completions),
		cmocka_unit_test(test_rpc_waits_for_its_invalidation),
		cmocka_unit_test(test_unfit_adapters_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
