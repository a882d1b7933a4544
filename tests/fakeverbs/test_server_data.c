// SPDX-License-Identifier: GPL-2.0
/* The server moves the right bytes on every adapter, within its limits. */
#include "server.h"
#include "suite.h"

static void finish_unharmed(void)
{
	server_finish();
	assert_int_equal(server.losses, 0);
	assert_int_equal(fake.connections, 1);
}

static void exchange(struct shape shape, u32 segments)
{
	static u32 xid;

	describe("payloads %u and %u at %u, in %u segments", shape.call_payload,
		 shape.reply_payload, shape.page_base, segments);
	request_start(++xid, shape, segments);
	requester_complete();
}

static void exchange_every_size(void)
{
	for (u32 i = 0; i < ARRAY_SIZE(payload_sizes) * ARRAY_SIZE(page_bases); i++) {
		u32 size = payload_sizes[i / ARRAY_SIZE(page_bases)];
		u32 base = page_bases[i % ARRAY_SIZE(page_bases)];

		exchange((struct shape){ size, 0, base }, 1 + i % 3);
		exchange((struct shape){ 0, size, base }, 1 + i % 5);
		exchange((struct shape){ size, size, base, i % 2 }, i % 3 ? 1 : 16);
	}
	assert_true(server.chunks.reads && server.chunks.writes && server.chunks.replies &&
		    server.chunks.long_calls && server.chunks.invalidated);
}

static void test_every_size_and_offset(void **state)
{
	for_each_adapter(adapter) {
		server_start(adapter);
		exchange_every_size();
		assert_int_equal(fake.merges > 0, adapter->placement == FAKE_MERGED);
		assert_int_equal(fake.registrations > 0, adapter->registers_reads);
		finish_unharmed();
	}
}

/* Bounce buffers open gaps, which the region for an RDMA Read cannot span. */
static void test_bounced_reads_into_regions(void **state)
{
	static const struct fake_adapter both = { "bouncing and registering", FAKE_GAPPED, 256, 4,
						  256, true };

	server_start(&both);
	exchange_every_size();
	assert_true(fake.gaps && fake.registrations);
	finish_unharmed();
}

static void test_inline_messages_of_several_pages(void **state)
{
	server_start(&fake_adapters[FAKE_BOUNCING]);
	fake.peer = (struct rpcrdma_handshake){ RPCRDMA_MAX_INLINE, RPCRDMA_MAX_INLINE };
	for (u32 size = 0; size < 20000; size += 1237)
		exchange((struct shape){ size, 20000 - size, 5 }, 1);
	assert_int_equal(svcrdma_counters.reads + svcrdma_counters.writes, 0);
	finish_unharmed();
}

static void test_more_segments_than_the_send_queue_has_places(void **state)
{
	for_each_adapter(adapter) {
		server_start(adapter);
		exchange((struct shape){ MIB, 0 }, 150);
		exchange((struct shape){ 0, MIB, 9 }, 200);
		assert_true(svcrdma_counters.send_queue_waits);
		finish_unharmed();
	}
}

static void test_every_credit_in_use(void **state)
{
	for_each_adapter(adapter) {
		server_start(adapter);
		for (u32 xid = 1; xid <= 200; xid++)
			request_start(xid, xid % 10 ? each_shape[xid % ARRAY_SIZE(each_shape)] :
				      (struct shape){ MIB, 100000, 1 }, 1 + xid % 3);
		requester_complete();
		assert_true(svcrdma_counters.send_queue_waits);
		finish_unharmed();
	}
}

/* The client has its replies and sends more, while no Send completes. */
static void test_calls_overtake_send_completions(void **state)
{
	struct svc_rqst *thread;

	server_start(&fake_adapters[FAKE_TINY]);
	assert_true(server_connect());
	fake.acks_delayed = true;
	for (u32 xid = 1; xid <= 200; xid++) {
		request_start(xid, each_shape[0], 1);
		requester_transmit();
		while ((thread = thread_take()))
			thread_serve(thread);
		fake_run(0);
		requester_collect();
	}
	assert_false(svcrdma_conn_has_write_space(server.conn));
	assert_true(fake.fullest_send_queue > 64);
	fake.acks_delayed = false;
	requester_complete();
	finish_unharmed();
}

static void test_unfit_adapter_is_refused(void **state)
{
	static const struct fake_adapter shallow = { "shallow", FAKE_SCATTERED, 63, 4, 256 };

	server_start(&shallow);
	assert_false(server_connect());
	assert_int_equal(server.first_loss.reason, RPCRDMA_CAUSE_DEVICE_UNFIT);
	server_finish();
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_every_size_and_offset),
		cmocka_unit_test(test_inline_messages_of_several_pages),
		cmocka_unit_test(test_more_segments_than_the_send_queue_has_places),
		cmocka_unit_test(test_every_credit_in_use),
		cmocka_unit_test(test_calls_overtake_send_completions),
		cmocka_unit_test(test_unfit_adapter_is_refused),
		cmocka_unit_test(test_bounced_reads_into_regions),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
