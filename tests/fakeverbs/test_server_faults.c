// SPDX-License-Identifier: GPL-2.0
/* Whatever fails, a client that connects again gets the right bytes, and nothing is left over. */
#include "server.h"
#include "suite.h"

static enum fake_flush flush;
static u32 partial_posts, work_latency;

static void start_each_shape(void)
{
	for (u32 i = 0; i < ARRAY_SIZE(each_shape); i++)
		request_start(1 + i, each_shape[i], 2);
}

static void one_fault(const struct fake_adapter *adapter, enum fake_fault fault, u32 nth)
{
	bool post_failed;

	server_start(adapter);
	describe("fault %d on operation %u, flush %d", fault, nth, flush);
	svcrdma_tunables.credits = 4;
	fake.peer = (struct rpcrdma_handshake){ 2 * PAGE_SIZE, 2 * PAGE_SIZE, true };
	fake.countdown[fault] = nth;
	fake.flush = flush;
	fake.work_latency = work_latency;
	start_each_shape();
	requester_complete();
	/* The last post of all is the marker of the final flush, whose failure loses nothing. */
	post_failed = fake.struck[FAKE_POST];
	server_finish();
	partial_posts += fake.partial_posts;
	assert_in_range(server.losses, 0, fake.struck[fault]);
	if (post_failed)
		assert_int_equal(server.first_loss.reason, RPCRDMA_CAUSE_POST_FAILED);
	if (fake.struck[FAKE_EXECUTION])
		assert_int_equal(server.first_loss.status, IB_WC_RETRY_EXC_ERR);
}

static void test_each_allocation_fails(void **state)
{
	assert_true(fail_each(FAKE_ALLOCATION, &fake_adapters[FAKE_REGISTERING], one_fault) > 100);
}

static void test_each_mapping_fails(void **state)
{
	for_each_adapter(adapter)
		assert_true(fail_each(FAKE_MAPPING, adapter, one_fault) > 20);
}

static void fail_each_with_every_flush(enum fake_fault fault)
{
	for (flush = 0; flush < FAKE_FLUSHES; flush++)
		assert_true(fail_each(fault, &fake_adapters[FAKE_REGISTERING], one_fault) > 20);
	flush = FAKE_FLUSH_ONCE;
}

static void test_each_post_fails(void **state)
{
	fail_each_with_every_flush(FAKE_POST);
	assert_true(partial_posts);
}

/* Until the worker runs, completions and nfsd's threads keep coming, and the queue pair works. */
static void test_nothing_passes_a_refused_post(void **state)
{
	work_latency = 200;
	for_each_adapter(adapter)
		assert_true(fail_each(FAKE_POST, adapter, one_fault) > 20);
	work_latency = 0;
}

static void test_each_request_fails(void **state)
{
	fail_each_with_every_flush(FAKE_EXECUTION);
}

static void connect_and_learn_the_grant(const struct fake_adapter *adapter)
{
	server_start(adapter);
	request_start(1000, each_shape[0], 1);
	requester_complete();
}

/* Calls are with a thread, ready, and being pulled; replies are posted and on the backlog. */
static struct svc_rqst *load(const struct fake_adapter *adapter, enum fake_flush kind)
{
	struct svc_rqst *thread;

	connect_and_learn_the_grant(adapter);
	fake.flush = kind;
	request_start(100, (struct shape){ 9000, 9000 }, 1);
	request_start(101, (struct shape){ 0, MIB }, 3);
	requester_transmit();
	start_each_shape();
	requester_transmit();
	fake.stalled = true;
	request_start(102, (struct shape){ 9000, 0 }, 1);
	requester_transmit();
	thread_serve(thread_take());
	thread = thread_take();
	assert_non_null(thread);
	assert_false(list_empty(&server.conn->backlog));
	return thread;
}

/* The thread's call must stay whole, however long ago its connection went. */
static void recover_from(enum rpcrdma_reason reason, struct svc_rqst *thread)
{
	fake_await(server.losses);
	fake.stalled = false;
	fake.rails[0].cut = false;
	assert_int_equal(server.first_loss.reason, reason);
	assert_true(fake.flush != FAKE_FLUSH_LOST || fake.lost_flushes);
	thread_serve(thread);
	requester_complete();
	assert_int_equal(server.losses, 1);
	assert_int_equal(fake.connections, 2);
	server_finish();
	assert_true(fake.flush != FAKE_FLUSH_LATE || fake.late_flushes);
	assert_true(fake.flush != FAKE_FLUSH_TWICE || fake.repeated_flushes);
}

static void survive_each_event(const struct fake_adapter *adapter)
{
	for (enum fake_flush kind = 0; kind < FAKE_FLUSHES; kind++) {
		struct svc_rqst *thread = load(adapter, kind);

		fake_raise(IB_EVENT_CQ_ERR);
		recover_from(RPCRDMA_CAUSE_CQ_ERR, thread);
		thread = load(adapter, kind);
		fake_raise(IB_EVENT_QP_FATAL);
		recover_from(RPCRDMA_CAUSE_QP_FATAL, thread);
		thread = load(adapter, kind);
		fake_cm_raise(RDMA_CM_EVENT_DISCONNECTED);
		recover_from(RPCRDMA_CAUSE_DISCONNECTED, thread);
		thread = load(adapter, kind);
		fake_cm_raise(RDMA_CM_EVENT_DEVICE_REMOVAL);
		recover_from(RPCRDMA_CAUSE_DEVICE_REMOVED, thread);
		thread = load(adapter, kind);
		fake.rails[0].cut = true;
		recover_from(RPCRDMA_CAUSE_PEER_SILENT, thread);

		recover_from(RPCRDMA_CAUSE_SEND_QUEUE_STALLED, load(adapter, kind));
	}
}

static void test_events_under_load(void **state)
{
	survive_each_event(&fake_adapters[FAKE_TINY]);
	survive_each_event(&fake_adapters[FAKE_REGISTERING]);
}

static void test_mapping_waits_for_an_earlier_transfer(void **state)
{
	connect_and_learn_the_grant(&fake_adapters[FAKE_BOUNCING]);
	fake.countdown[FAKE_MAPPING] = 2;
	request_start(1, (struct shape){ 0, MIB }, 3);
	requester_complete();
	assert_int_equal(fake.struck[FAKE_MAPPING], 1);
	assert_int_equal(server.losses, 0);
	server_finish();
}

static void test_dropped_call_ends_the_connection(void **state)
{
	struct svc_rqst *thread = load(&fake_adapters[FAKE_TINY], FAKE_FLUSH_ONCE);

	thread_drop(thread_take());
	recover_from(RPCRDMA_CAUSE_CALL_DROPPED, thread);
}

static void test_resent_call_waits_for_its_original(void **state)
{
	struct svc_rqst *original;

	connect_and_learn_the_grant(&fake_adapters[FAKE_IOMMU]);
	request_start(1, (struct shape){ 9000, 9000 }, 1);
	requester_transmit();
	original = thread_take();
	assert_non_null(original);
	fake_raise(IB_EVENT_QP_FATAL);
	assert_true(server_connect());
	requester_transmit();
	assert_int_equal(server.conn->active_calls, 1);
	assert_null(thread_take());
	thread_serve(original);
	requester_complete();
	server_finish();
	assert_int_equal(fake.connections, 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_each_allocation_fails),
		cmocka_unit_test(test_each_mapping_fails),
		cmocka_unit_test(test_each_post_fails),
		cmocka_unit_test(test_nothing_passes_a_refused_post),
		cmocka_unit_test(test_each_request_fails),
		cmocka_unit_test(test_mapping_waits_for_an_earlier_transfer),
		cmocka_unit_test(test_events_under_load),
		cmocka_unit_test(test_dropped_call_ends_the_connection),
		cmocka_unit_test(test_resent_call_waits_for_its_original),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
