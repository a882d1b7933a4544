// SPDX-License-Identifier: GPL-2.0
/* nfsd's threads poll for their own calls, and the worker does when they cannot. */
#include <svcrdma/dispatch.h>

#include "server.h"
#include "suite.h"

#define PATIENCE_MS 20

static void start(const struct fake_adapter *adapter)
{
	server_start(adapter);
	server.threads_poll = true;
	request_start(1000, each_shape[0], 1);
	requester_complete();
	fake.polled_by_workers = 0;
	fake.polled_by_threads = 0;
	fake.moderated = 0;
}

static void finish_unharmed(void)
{
	server_finish();
	assert_int_equal(server.losses, 0);
}

static void test_short_calls_need_no_worker(void **state)
{
	start(&fake_adapters[FAKE_ROOMY]);
	for (u32 xid = 1; xid <= 200; xid++) {
		request_start(xid, each_shape[0], 1);
		while (requester_exchange())
			fake_run(0);
	}
	assert_int_equal(fake.polled_by_workers, 0);
	assert_true(fake.polled_by_threads >= 200);
	finish_unharmed();
}

static void test_every_shape_at_full_depth(void **state)
{
	for_each_adapter(adapter) {
		start(adapter);
		for (u32 xid = 1; xid <= 300; xid++)
			request_start(xid, each_shape[xid > 150 ? xid % ARRAY_SIZE(each_shape) : 0], 2);
		requester_complete();
		assert_true(fake.polled_by_workers && fake.polled_by_threads);
		assert_int_equal(fake.moderated, fake.polled_by_workers + fake.polled_by_threads);
		finish_unharmed();
	}
}

static void test_worker_steps_in_while_no_thread_comes(void **state)
{
	start(&fake_adapters[FAKE_ROOMY]);
	request_start(1, each_shape[0], 1);
	requester_transmit();
	assert_int_equal(server.conn->active_calls, 0);
	fake_run(PATIENCE_MS);
	assert_int_equal(server.conn->active_calls, 1);
	request_start(2, each_shape[0], 1);
	requester_transmit();
	assert_int_equal(server.conn->active_calls, 2);

	requester_complete();
	request_start(3, each_shape[0], 1);
	requester_transmit();
	assert_int_equal(server.conn->active_calls, 0);
	requester_complete();
	finish_unharmed();
}

static void test_transfer_does_not_wait_behind_a_delegated_call(void **state)
{
	struct svc_rqst *thread;

	start(&fake_adapters[FAKE_TINY]);
	request_start(1, (struct shape){ 0, MIB }, 1);
	requester_transmit();
	thread = thread_take();
	request_start(2, each_shape[0], 1);
	requester_transmit();
	thread_serve(thread);
	fake_run(0);
	assert_int_equal(server.conn->busy_transfers, 0);
	requester_complete();
	finish_unharmed();
}

static void test_failure_is_found_with_no_thread(void **state)
{
	static const u8 too_long[RPCRDMA_MAX_INLINE];

	start(&fake_adapters[FAKE_ROOMY]);
	assert_false(fake_peer_send(too_long, sizeof(too_long), 0));
	fake_run(PATIENCE_MS);
	assert_int_equal(server.first_loss.status, IB_WC_LOC_LEN_ERR);
	server_finish();
}

static void test_thread_comes_after_the_fence(void **state)
{
	for (enum fake_flush flush = 0; flush < FAKE_FLUSHES; flush++) {
		struct svc_rqst thread = {};

		start(&fake_adapters[FAKE_ROOMY]);
		fake.flush = flush;
		request_start(1, each_shape[0], 1);
		requester_transmit();
		fake_raise(IB_EVENT_QP_FATAL);
		fake_await(server.conn->state == SVCRDMA_GONE);
		thread.rq_xprt = &server.conn->xprt;
		assert_int_equal(svcrdma_dispatch_call(&thread), 0);
		assert_false(test_bit(XPT_DATA, &thread.rq_xprt->xpt_flags));
		requester_complete();
		server_finish();
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_short_calls_need_no_worker),
		cmocka_unit_test(test_every_shape_at_full_depth),
		cmocka_unit_test(test_worker_steps_in_while_no_thread_comes),
		cmocka_unit_test(test_transfer_does_not_wait_behind_a_delegated_call),
		cmocka_unit_test(test_failure_is_found_with_no_thread),
		cmocka_unit_test(test_thread_comes_after_the_fence),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
