// SPDX-License-Identifier: GPL-2.0
/* A lone call's task polls for its own reply, and otherwise goes to sleep in SUNRPC. */
#include "client.h"
#include "rdma/conn.h"
#include "suite.h"

#define WAIT_MS		20

static struct work_struct later;

static void serve(struct work_struct *work)
{
	static struct message call, reply;

	while (message_receive(&call))
		if (responder_prepare(&call, &reply))
			message_send(&reply);
}

static void break_connection(struct work_struct *work)
{
	fake_raise(IB_EVENT_QP_FATAL);
}

static void start(void)
{
	client_start(&fake_adapters[FAKE_ROOMY]);
	client_mount();
	client_connect();
	fake.polled_by_workers = 0;
}

/* Returns the time that the task spent with us, while @event came after @delay_ms. */
static u32 wait_for_reply(struct rpc *rpc, void (*event)(struct work_struct *), u32 delay_ms)
{
	unsigned long began = jiffies;

	client_transmit();
	INIT_WORK(&later, event);
	fake_work_queue(NULL, &later, delay_ms);
	spin_lock(&client.xprt->queue_lock);
	client.xprt->ops->wait_for_reply_request(&rpc->task);
	spin_unlock(&client.xprt->queue_lock);
	return jiffies - began;
}

static void finish(u32 losses)
{
	fake_await(!later.node.next);
	client_complete();
	client_finish();
	assert_int_equal(client.losses, losses);
}

static void test_quick_reply_needs_no_worker(void **state)
{
	start();
	client.invalidates = false;
	for (u32 xid = 1; xid <= 60; xid++) {
		struct rpc *rpc = rpc_start(xid, each_shape[xid % ARRAY_SIZE(each_shape)], 0);

		assert_int_equal(wait_for_reply(rpc, serve, 3), 3);
		assert_true(rpc_is_answered(rpc) && !rpc->task.is_asleep);
		client_complete();
	}
	assert_int_equal(fake.polled_by_workers, 0);
	assert_true(fake.local_invalidations);
	finish(0);
}

static void test_long_reply_wakes_the_task_at_once(void **state)
{
	struct rpc *rpc;

	start();
	rpc = rpc_start(1, (struct shape){ 0, MIB, .whole = true }, 0);
	assert_int_equal(wait_for_reply(rpc, serve, 3), 3);
	assert_true(rpc_is_answered(rpc));
	finish(0);
}

static void call_back_and_serve(struct work_struct *work)
{
	responder_call_back(77);
	serve(work);
}

/* The adapter stops if a handler sleeps. */
static void test_callback_that_a_task_has_polled_is_answered(void **state)
{
	static struct message answer;

	start();
	for (u32 xid = 1; xid <= 3 * XPRTRDMA_CALLBACK_CREDITS; xid++) {
		assert_int_equal(wait_for_reply(rpc_start(xid, each_shape[0], 0), call_back_and_serve, 3), 3);
		fake_run(0);
		client_serve_callbacks();
		fake_run(0);
		assert_true(message_receive(&answer));
		assert_int_equal(answer.xid, 77);
		client_complete();
	}
	finish(0);
}

static void test_slow_reply_is_left_to_sunrpc(void **state)
{
	struct rpc *rpc;

	start();
	rpc = rpc_start(1, each_shape[0], 0);
	assert_in_range(wait_for_reply(rpc, serve, 100), WAIT_MS, 2 * WAIT_MS);
	assert_true(rpc->task.is_asleep);
	fake_run(100);
	assert_true(rpc_is_answered(rpc));
	finish(0);
}

static void test_one_of_several_does_not_wait(void **state)
{
	struct rpc *rpc;

	start();
	rpc_start(1, each_shape[0], 0);
	rpc = rpc_start(2, each_shape[0], 0);
	assert_int_equal(wait_for_reply(rpc, serve, 3), 0);
	assert_true(rpc->task.is_asleep);
	finish(0);
}

static void test_rescuer_and_process_of_low_priority_do_not_wait(void **state)
{
	const struct task_struct tasks[] = { { .nice = -20 }, { .nice = 19 }, { .policy = SCHED_IDLE } };

	for (u32 i = 0; i < ARRAY_SIZE(tasks); i++) {
		start();
		fake_task = tasks[i];
		assert_int_equal(wait_for_reply(rpc_start(1, each_shape[0], 0), serve, 3), 0);
		finish(0);
	}
	fake_task = (struct task_struct){};
}

/* The test plays the task of @first, which has begun to wait and does not run. */
static struct xprtrdma_conn *start_with_a_waiter(struct rpc **first)
{
	struct xprtrdma_conn *conn;

	start();
	conn = client_link()->open;
	*first = rpc_start(1, each_shape[0], 0);
	client_transmit();
	assert_true(conn->protocol->begin_wait(conn, (*first)->xid, WAIT_MS));
	return conn;
}

static void assert_call_is_answered(u32 xid)
{
	struct rpc *rpc = rpc_start(xid, each_shape[0], 0);

	client_transmit();
	responder_serve();
	assert_true(rpc_is_answered(rpc));
}

static void test_second_call_does_not_wait_for_a_waiter_that_was_woken(void **state)
{
	struct xprtrdma_conn *conn;
	struct rpc *first;

	conn = start_with_a_waiter(&first);
	responder_serve();
	assert_false(rpc_is_answered(first));
	assert_call_is_answered(2);
	conn->protocol->wait(conn, &(struct xprtrdma_conn *){ NULL });
	finish(0);
}

static void test_later_call_does_not_wait_for_a_waiter_that_has_its_reply(void **state)
{
	struct xprtrdma_conn *conn;
	struct rpc *first;

	conn = start_with_a_waiter(&first);
	rpc_start(2, each_shape[0], 0);
	client_transmit();
	responder_serve();
	assert_true(rpc_is_answered(first));
	assert_call_is_answered(3);
	conn->protocol->wait(conn, &(struct xprtrdma_conn *){ NULL });
	finish(0);
}

static void test_later_call_does_not_wait_for_a_waiter_that_fetched_its_reply(void **state)
{
	struct xprtrdma_conn *conn;
	struct rpc *first;

	conn = start_with_a_waiter(&first);
	responder_serve();
	rpcrdma_poller_wait(&xprtrdma_rdma_of(conn)->verbs.poller);
	assert_true(rpc_is_answered(first));
	assert_call_is_answered(2);
	conn->protocol->wait(conn, &(struct xprtrdma_conn *){ NULL });
	finish(0);
}

/* The test is that process, and does not come back to the poller for a second. */
static void test_throttled_waiter_holds_up_neither_replies_nor_the_fence(void **state)
{
	struct xprtrdma_conn *conn;
	struct rpc *first;

	conn = start_with_a_waiter(&first);
	assert_call_is_answered(2);

	fake_raise(IB_EVENT_QP_FATAL);
	client_idle(1000);
	assert_int_equal(fake.connections, 2);
	assert_true(xprtrdma_rdma_of(conn)->disposal.work.runs);
	assert_false(fake_work_is_running(&xprtrdma_rdma_of(conn)->disposal.work));
	conn->protocol->wait(conn, &(struct xprtrdma_conn *){ NULL });
	finish(1);
}

static void test_fence_ends_the_wait(void **state)
{
	for (enum fake_flush flush = 0; flush < FAKE_FLUSHES; flush++) {
		struct rpc *rpc;

		start();
		fake.flush = flush;
		xprtrdma_tunables.fence_timeout_ms = 1;
		rpc = rpc_start(1, each_shape[2], 0);
		assert_in_range(wait_for_reply(rpc, break_connection, 3), 3, 4);
		assert_false(rpc_is_answered(rpc));
		finish(1);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_quick_reply_needs_no_worker),
		cmocka_unit_test(test_long_reply_wakes_the_task_at_once),
		cmocka_unit_test(test_callback_that_a_task_has_polled_is_answered),
		cmocka_unit_test(test_slow_reply_is_left_to_sunrpc),
		cmocka_unit_test(test_one_of_several_does_not_wait),
		cmocka_unit_test(test_rescuer_and_process_of_low_priority_do_not_wait),
		cmocka_unit_test(test_second_call_does_not_wait_for_a_waiter_that_was_woken),
		cmocka_unit_test(test_later_call_does_not_wait_for_a_waiter_that_has_its_reply),
		cmocka_unit_test(test_later_call_does_not_wait_for_a_waiter_that_fetched_its_reply),
		cmocka_unit_test(test_throttled_waiter_holds_up_neither_replies_nor_the_fence),
		cmocka_unit_test(test_fence_ends_the_wait),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
