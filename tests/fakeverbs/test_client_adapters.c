// SPDX-License-Identifier: GPL-2.0
/* The client works within the limits and habits of real adapters. */
#include "client.h"
#include "suite.h"

static void connect_on(const struct fake_adapter *adapter)
{
	client_start(adapter);
	client_mount();
	client_connect();
}

static void test_most_slots_connect_on_mlx5(void **state)
{
	client_start(&fake_mlx5);
	xprtrdma_tunables.slots = 16384;
	client_mount();
	client_connect();
	assert_true(fake.refused_qps);
	assert_in_range(fake.capacity.max_send_wr, fake_mlx5.send_depth / 2, fake_mlx5.send_depth);
	client_load(200);
	client_complete();
	assert_true(client.answered);
	client_finish();
	assert_int_equal(client.losses, 0);
}

static void test_halved_send_queue_does_not_overflow(void **state)
{
	static const struct fake_adapter shallow = { "shallower than advertised", FAKE_SCATTERED,
						     4096, 30, 512, .send_depth = 512 };

	client_start(&shallow);
	xprtrdma_tunables.slots = 600;
	xprtrdma_tunables.inline_send = RPCRDMA_MIN_INLINE;
	xprtrdma_tunables.inline_receive = RPCRDMA_MIN_INLINE;
	client.grant = 600;
	client_mount();
	client_connect();
	assert_int_equal(fake.refused_qps, 2);
	for (u32 xid = 1; xid <= 600; xid++)
		rpc_start(xid, (struct shape){ 0, 2000 }, 0);
	client_complete();
	assert_true(client_link()->active->owner.counters.send_queue_waits);
	client_finish();
	assert_int_equal(client.losses, 0);
}

static void test_regions_of_smaller_pages(void **state)
{
	static const struct fake_adapter small_paged[] = {
		{ "small-paged", FAKE_SCATTERED, 256, 4, 2048, .page_sizes = PAGE_SIZE / 4 | 2 * MIB },
		{ "small-paged and merging", FAKE_MERGED, 256, 4, 128,
		  .page_sizes = PAGE_SIZE / 8 | PAGE_SIZE / 4 },
	};

	for (u32 i = 0; i < ARRAY_SIZE(small_paged); i++) {
		connect_on(&small_paged[i]);
		for (u32 j = 0; j < ARRAY_SIZE(payload_sizes); j++) {
			u32 size = payload_sizes[j], base = page_bases[j % ARRAY_SIZE(page_bases)];

			rpc_start(1, (struct shape){ size, size, base }, 0);
			rpc_start(2, (struct shape){ size, size, base, .whole = true }, 0);
			client_complete();
		}
		assert_true(fake.registrations);
		client_finish();
		assert_int_equal(client.losses + client.unmappable, 0);
	}
}

static void test_device_with_only_larger_pages_is_refused(void **state)
{
	static const struct fake_adapter large_paged = { "large-paged", FAKE_SCATTERED, 256, 4, 512,
							 .page_sizes = 16 * PAGE_SIZE };

	client_start(&large_paged);
	fake.rails[0].query_ms = 1;
	client_mount();
	assert_int_equal(client_ping(), -ENODEV);
	assert_int_equal(client.first_loss.reason, RPCRDMA_CAUSE_DEVICE_UNFIT);
	client_finish();
}

/* Of a connection, of an attempt that is given up, and at the unmount. */
static void test_late_flush_entries_are_not_polled(void **state)
{
	connect_on(&fake_adapters[FAKE_ROOMY]);
	fake.flush = FAKE_FLUSH_LATE;
	client_load(100);
	fake.rails[0].stale_rejects = 1;
	fake_raise(IB_EVENT_QP_FATAL);
	client_complete();
	client_finish();
	assert_int_equal(fake.late_flushes, 3);
}

static void test_no_handler_copies_a_long_reply(void **state)
{
	for (u32 remotely = 0; remotely < 2; remotely++) {
		connect_on(&fake_adapters[FAKE_ROOMY]);
		client.invalidates = remotely;
		for (u32 i = 0; i < ARRAY_SIZE(payload_sizes); i++)
			rpc_start(1 + i, (struct shape){ 0, payload_sizes[i], .whole = true }, 0);
		client_complete();
		assert_true(client_link()->bytes_copied_in > 2 * MIB);
		assert_in_range(fake.most_copied_by_handler, 20480 / PAGE_SIZE, 65536 / PAGE_SIZE + 1);
		client_finish();
	}
}

static void test_connection_ends_before_a_long_reply_is_copied(void **state)
{
	struct rpc *rpc;

	connect_on(&fake_adapters[FAKE_ROOMY]);
	rpc = rpc_start(1, (struct shape){ 0, MIB, .whole = true }, 0);
	client_transmit();
	fake.work_latency = 1000;
	responder_serve();
	fake.work_latency = 0;
	assert_false(rpc_is_answered(rpc));

	fake_raise(IB_EVENT_QP_FATAL);
	fake_run(0);
	client_complete();
	assert_int_equal(client.resent, 1);
	client_finish();
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_most_slots_connect_on_mlx5),
		cmocka_unit_test(test_halved_send_queue_does_not_overflow),
		cmocka_unit_test(test_regions_of_smaller_pages),
		cmocka_unit_test(test_device_with_only_larger_pages_is_refused),
		cmocka_unit_test(test_late_flush_entries_are_not_polled),
		cmocka_unit_test(test_no_handler_copies_a_long_reply),
		cmocka_unit_test(test_connection_ends_before_a_long_reply_is_copied),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
