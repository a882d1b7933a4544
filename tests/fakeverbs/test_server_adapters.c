// SPDX-License-Identifier: GPL-2.0
/* The server works within the limits and habits of real adapters. */
#include "server.h"
#include "suite.h"

static void exchange_each_shape(void)
{
	for (u32 i = 0; i < ARRAY_SIZE(each_shape); i++)
		request_start(1 + i, each_shape[i], 2);
	requester_complete();
}

/* rdma_rw adds three requests for each context, and mlx5 would double its memory at 205. */
static void test_send_queue_fits_what_mlx5_rounds_up_to(void **state)
{
	server_start(&fake_mlx5);
	exchange_each_shape();
	assert_true(fake.registrations);
	assert_in_range(fake.capacity.max_send_wr + 3 * fake.capacity.max_rdma_ctxs, 128, 204);
	server_finish();
}

static void test_registered_reads_need_our_page_size(void **state)
{
	struct fake_adapter small_paged = { "small-paged", FAKE_SCATTERED, 256, 4, 512,
					    .page_sizes = PAGE_SIZE / 4 | 2 * MIB };

	server_start(&small_paged);
	exchange_each_shape();
	assert_int_equal(server.losses, 0);
	server_finish();

	small_paged.registers_reads = true;
	server_start(&small_paged);
	assert_false(server_connect());
	assert_int_equal(server.first_loss.reason, RPCRDMA_CAUSE_DEVICE_UNFIT);
	server_finish();
}

static void test_late_flush_entries_are_not_polled(void **state)
{
	for_each_adapter(adapter) {
		server_start(adapter);
		fake.flush = FAKE_FLUSH_LATE;
		exchange_each_shape();
		fake_raise(IB_EVENT_QP_FATAL);
		exchange_each_shape();
		server_finish();
		assert_int_equal(fake.late_flushes, 2);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_send_queue_fits_what_mlx5_rounds_up_to),
		cmocka_unit_test(test_registered_reads_need_our_page_size),
		cmocka_unit_test(test_late_flush_entries_are_not_polled),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
