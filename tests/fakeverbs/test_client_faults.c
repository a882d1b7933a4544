// SPDX-License-Identifier: GPL-2.0
/* Whatever fails, every RPC ends with the right bytes, and nothing is left over. */
#include "client.h"
#include "suite.h"

static struct message call, reply;
static enum fake_flush flush;
static u32 partial_posts;

static void start_each_shape(void)
{
	for (u32 i = 0; i < ARRAY_SIZE(each_shape); i++)
		rpc_start(1 + i, each_shape[i], 0);
}

static void one_fault(const struct fake_adapter *adapter, enum fake_fault fault, u32 nth)
{
	bool post_failed;

	client_start(adapter);
	describe("fault %d on operation %u, flush %d", fault, nth, flush);
	xprtrdma_tunables.inline_send = 2 * PAGE_SIZE;
	xprtrdma_tunables.inline_receive = 2 * PAGE_SIZE;
	fake.countdown[fault] = nth;
	fake.flush = flush;
	client_mount();
	start_each_shape();
	client_complete();
	/* The last post of all is the marker of the final flush, whose failure loses nothing. */
	post_failed = fake.struck[FAKE_POST];
	client_finish();
	partial_posts += fake.partial_posts;
	assert_in_range(client.losses, 0, fake.struck[fault]);
	if (post_failed)
		assert_int_equal(client.first_loss.reason, RPCRDMA_CAUSE_POST_FAILED);
	if (fake.struck[FAKE_EXECUTION])
		assert_int_equal(client.first_loss.status, IB_WC_RETRY_EXC_ERR);
}

static void test_each_allocation_fails(void **state)
{
	assert_true(fail_each(FAKE_ALLOCATION, &fake_adapters[FAKE_BOUNCING], one_fault) > 100);
}

static void test_each_mapping_fails(void **state)
{
	for_each_adapter(adapter)
		assert_true(fail_each(FAKE_MAPPING, adapter, one_fault) > 30);
}

static void starve(u32 ms)
{
	for (u32 waited = 0; waited < ms; waited += XPRTRDMA_RETRY_MS) {
		fake.countdown[FAKE_MAPPING] = 1;
		client_transmit();
		assert_int_equal(fake.countdown[FAKE_MAPPING], 0);
		fake_run(XPRTRDMA_RETRY_MS);
	}
}

static void test_shortage_that_lasts_is_reported(void **state)
{
	client_start(&fake_adapters[FAKE_ROOMY]);
	client_mount();
	client_connect();
	rpc_start(1, (struct shape){ 0, MIB }, 0);
	starve(4500);
	assert_int_equal(client.unmappable, 0);
	starve(1000);
	assert_true(client.unmappable);
	client_complete();
	client_finish();
	assert_int_equal(client.losses, 0);
}

static void fail_each_with_every_flush(enum fake_fault fault)
{
	for (flush = 0; flush < FAKE_FLUSHES; flush++)
		assert_true(fail_each(fault, &fake_adapters[FAKE_BOUNCING], one_fault) > 20);
	flush = FAKE_FLUSH_ONCE;
}

static void test_each_post_fails(void **state)
{
	fail_each_with_every_flush(FAKE_POST);
	assert_true(partial_posts);
}

static void test_each_request_fails(void **state)
{
	fail_each_with_every_flush(FAKE_EXECUTION);
}

/* Calls are registered, answered but not yet invalidated, and not yet executed. */
static void load(enum fake_flush kind)
{
	client_start(&fake_adapters[FAKE_BOUNCING]);
	fake.flush = kind;
	client.invalidates = false;
	client_mount();
	client_connect();
	start_each_shape();
	client_transmit();
	fake.stalled = true;
	for (u32 i = 0; i < 3; i++)
		assert_true(message_receive(&call) && responder_prepare(&call, &reply) &&
			    message_send(&reply));
	rpc_start(100, (struct shape){ 9000, 9000 }, 0);
	client_transmit();
}

static void recover_from(enum rpcrdma_reason reason)
{
	fake_await(client.losses);
	fake.stalled = false;
	fake.rails[0].cut = false;
	assert_int_equal(client.first_loss.reason, reason);
	client_complete();
	assert_int_equal(client.losses, 1);
	assert_int_equal(fake.connections, 2);
	assert_true(fake.flush != FAKE_FLUSH_LOST || fake.lost_flushes);
	assert_true(fake.flush != FAKE_FLUSH_LATE || fake.late_flushes);
	client_finish();
	assert_true(fake.flush != FAKE_FLUSH_TWICE || fake.repeated_flushes);
}

static void test_events_under_load(void **state)
{
	for (enum fake_flush kind = 0; kind < FAKE_FLUSHES; kind++) {
		load(kind);
		fake_raise(IB_EVENT_CQ_ERR);
		recover_from(RPCRDMA_CAUSE_CQ_ERR);
		load(kind);
		fake_raise(IB_EVENT_QP_FATAL);
		recover_from(RPCRDMA_CAUSE_QP_FATAL);
		load(kind);
		fake_cm_raise(RDMA_CM_EVENT_DISCONNECTED);
		recover_from(RPCRDMA_CAUSE_DISCONNECTED);
		load(kind);
		fake_cm_raise(RDMA_CM_EVENT_DEVICE_REMOVAL);
		recover_from(RPCRDMA_CAUSE_DEVICE_REMOVED);
		load(kind);
		recover_from(RPCRDMA_CAUSE_SEND_QUEUE_STALLED);

		load(kind);
		fake.rails[0].cut = true;
		recover_from(RPCRDMA_CAUSE_PEER_SILENT);
	}
}

static void test_oversized_reply(void **state)
{
	load(FAKE_FLUSH_ONCE);
	reply.length = RPCRDMA_DEFAULT_INLINE;
	assert_false(message_send(&reply));
	recover_from(RPCRDMA_CAUSE_COMPLETION);
	assert_int_equal(client.first_loss.status, IB_WC_LOC_LEN_ERR);
}

static void test_reply_invalidates_the_key_of_another_call(void **state)
{
	load(FAKE_FLUSH_ONCE);
	assert_true(message_receive(&call) && responder_prepare(&call, &reply));
	assert_true(message_receive(&call));
	reply.invalidate = call.reply.segments->handle;
	assert_true(message_send(&reply));
	recover_from(RPCRDMA_CAUSE_BAD_INVALIDATION);
}

static struct rpc *send_one(struct shape shape)
{
	struct rpc *rpc;

	client_start(&fake_adapters[FAKE_IOMMU]);
	client_mount();
	client_connect();
	rpc = rpc_start(1, shape, 0);
	client_transmit();
	assert_true(message_receive(&call));
	return rpc;
}

static bool peer_can_write(const struct chunk *chunk)
{
	return fake_peer_write(chunk->segments->handle, chunk->segments->offset, "late", 4);
}

static void test_answered_call_is_out_of_reach(void **state)
{
	send_one((struct shape){ 0, 9000 });
	client.invalidates = false;
	assert_true(responder_prepare(&call, &reply) && message_send(&reply));
	fake_run(0);
	client_complete();
	assert_false(peer_can_write(&call.write));
	fake_run(0);
	assert_int_equal(client.first_loss.reason, RPCRDMA_CAUSE_QP_ACCESS_ERR);
	client_finish();
}

static void test_abandoned_read_is_fenced(void **state)
{
	struct rpc *rpc = send_one((struct shape){ 0, 9000 });

	fake.flush = FAKE_FLUSH_LOST;
	assert_true(peer_can_write(&call.write));
	rpc_end(rpc);
	assert_false(peer_can_write(&call.write));
	assert_int_equal(client.first_loss.reason, RPCRDMA_CAUSE_CALL_ABANDONED);
	client_finish();
}

static void test_abandoned_staged_call_leaves_at_once(void **state)
{
	struct rpc *rpc = send_one((struct shape){ 9000, 9000, .whole = true });
	unsigned long before = jiffies;

	rpc_end(rpc);
	assert_int_equal(jiffies, before);
	assert_true(responder_prepare(&call, &reply) && message_send(&reply));
	start_each_shape();
	client_complete();
	client_finish();
	assert_int_equal(client.losses, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_each_allocation_fails),
		cmocka_unit_test(test_each_mapping_fails),
		cmocka_unit_test(test_shortage_that_lasts_is_reported),
		cmocka_unit_test(test_each_post_fails),
		cmocka_unit_test(test_each_request_fails),
		cmocka_unit_test(test_events_under_load),
		cmocka_unit_test(test_oversized_reply),
		cmocka_unit_test(test_reply_invalidates_the_key_of_another_call),
		cmocka_unit_test(test_answered_call_is_out_of_reach),
		cmocka_unit_test(test_abandoned_read_is_fenced),
		cmocka_unit_test(test_abandoned_staged_call_leaves_at_once),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
