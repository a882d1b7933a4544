// SPDX-License-Identifier: GPL-2.0
/* A connection's memory follows its load. The adapter stops if a message finds no Receive. */
#include <rpcrdma/credits.h>

#include "server.h"
#include "suite.h"

#define KIB		1024
#define BUFFER		RPCRDMA_DEFAULT_INLINE
#define TRIMS_MS	30000

static u32 held_kib(void)
{
	return (fake.live[FAKE_PAGES] - fake.bounce_pages) * (PAGE_SIZE / KIB);
}

static void start_with_ours(void)
{
	server_start(&fake_adapters[FAKE_ROOMY]);
	fake.peer = (struct rpcrdma_handshake){ BUFFER, BUFFER, true };
	server.caller->asks_for = RPCRDMA_LEAST_CREDITS;
	fake.gives_lineage = true;
	assert_true(server_connect() && server_greet(RPCRDMA_TAKE_OVER));
}

static void finish_unharmed(void)
{
	server_finish();
	assert_int_equal(server.losses, 0);
}

static void return_credits(u32 count)
{
	static struct message message;

	message_init(&message, RPCRDMA_RETURN_XID, RPCRDMA_LEAST_CREDITS);
	message.type = RPCRDMA_DONE;
	message_append_trailer(&message, server.caller->proof);
	while (count--)
		assert_true(message_send(&message));
	fake_run(0);
}

static void burst(struct shape shape)
{
	static u32 xid;

	server.caller->asks_for = 128;
	for (u32 i = 0; i < 200; i++)
		request_start(++xid, shape, 1);
	requester_complete();
	assert_int_equal(server.caller->grant, 64);
}

static void test_all_that_a_burst_took_is_given_back(void **state)
{
	u32 idle_kib, allocations;

	start_with_ours();
	idle_kib = held_kib();
	allocations = fake.live[FAKE_ALLOCATIONS];
	assert_in_range(idle_kib, 6 * BUFFER / KIB, 320);

	burst((struct shape){ 16000, 16000 });
	burst((struct shape){ 100000, 100000 });
	assert_true(held_kib() > 2 * KIB);
	return_credits(64 - RPCRDMA_LEAST_CREDITS);
	fake_run(TRIMS_MS);
	/* The buffers that stay may each be on a page of their own. */
	assert_in_range(held_kib(), 0, PAGE_SIZE > BUFFER ? 2 * idle_kib : idle_kib);
	assert_in_range(fake.live[FAKE_ALLOCATIONS], 0, allocations);

	server.caller->grant = RPCRDMA_LEAST_CREDITS;
	burst(each_shape[0]);
	finish_unharmed();
}

static void test_grant_is_told_while_nfsd_takes_nothing(void **state)
{
	start_with_ours();
	for (u32 xid = 1; xid <= 64; xid++)
		request_start(xid, each_shape[0], 1);
	for (u32 grant = 4; grant < 64; grant *= 2) {
		assert_int_equal(server.caller->grant, grant);
		server.caller->asks_for = 2 * grant;
		requester_transmit();
		requester_collect();
	}
	requester_transmit();
	assert_int_equal(server.conn->active_calls, 64);
	assert_int_equal(server.notices, 4);
	requester_complete();
	finish_unharmed();
}

static void test_grant_waits_for_all_of_its_receives(void **state)
{
	for (u32 nth = 1; nth < 40; nth++) {
		start_with_ours();
		describe("allocation %u fails", nth);
		fake.countdown[FAKE_ALLOCATION] = nth;
		burst(each_shape[0]);
		assert_int_equal(fake.struck[FAKE_ALLOCATION], 1);
		finish_unharmed();
	}
}

static void test_grant_that_failed_is_made_up_for(void **state)
{
	start_with_ours();
	server.caller->asks_for = 8;
	fake.countdown[FAKE_MAPPING] = 2;
	request_start(1, each_shape[0], 1);
	requester_transmit();
	requester_collect();
	assert_true(fake.struck[FAKE_MAPPING] && server.caller->grant == RPCRDMA_LEAST_CREDITS);
	fake_run(svcrdma_tunables.probe_interval_ms);
	requester_collect();
	assert_int_equal(server.caller->grant, 8);
	requester_complete();
	finish_unharmed();
}

static void test_long_inline_reply_waits_for_a_mapping(void **state)
{
	start_with_ours();
	fake.stalled = true;
	request_start(1, (struct shape){ 0, 100000 }, 1);
	request_start(2, (struct shape){ 0, 16000 }, 1);
	requester_transmit();
	thread_serve(thread_take());
	fake.countdown[FAKE_MAPPING] = PAGE_SIZE < BUFFER;
	thread_serve(thread_take());
	assert_int_equal(list_empty(&server.conn->backlog), PAGE_SIZE >= BUFFER);
	fake.stalled = false;
	requester_complete();
	finish_unharmed();
}

/* With no probe, nothing retires the replies whose Sends were not signalled. */
static void test_trimming_leaves_a_reply_that_needs_no_mapping(void **state)
{
	for (u32 calls = 1; calls <= 2 * RPCRDMA_SIGNAL_INTERVAL; calls++) {
		start_with_ours();
		describe("after %u calls", calls);
		svcrdma_tunables.probe_interval_ms = 0;
		for (u32 xid = 1; xid <= calls; xid++) {
			request_start(xid, each_shape[0], 1);
			requester_complete();
		}
		fake_run(TRIMS_MS);
		fake.countdown[FAKE_MAPPING] = 1;
		request_start(100, each_shape[0], 1);
		requester_complete();
		finish_unharmed();
	}
}

static void test_least_credits_cannot_be_returned(void **state)
{
	start_with_ours();
	for (u32 i = 0; i < 100; i++)
		return_credits(RPCRDMA_LEAST_CREDITS);
	assert_int_equal(server.conn->grant, RPCRDMA_LEAST_CREDITS);
	burst(each_shape[0]);
	finish_unharmed();
}

static void test_other_clients_have_every_credit_and_share_pages(void **state)
{
	server_start(&fake_adapters[FAKE_BOUNCING]);
	fake.peer = (struct rpcrdma_handshake){ KIB, KIB, true };
	server.caller->asks_for = 1;
	request_start(1000, each_shape[0], 1);
	requester_complete();
	assert_int_equal(server.caller->grant, 64);
	assert_in_range(held_kib(), 66 * 4, 66 * 4 + 16 + PAGE_SIZE / KIB);
	for (u32 xid = 1; xid < 200; xid++)
		request_start(xid, xid % 2 ? each_shape[xid / 2 % ARRAY_SIZE(each_shape)] :
			      (struct shape){ 4 * xid, 4 * xid }, 1);
	requester_complete();
	finish_unharmed();
}

static void test_pulled_pages_are_used_again_and_then_freed(void **state)
{
	u32 idle_kib, taken;

	start_with_ours();
	svcrdma_tunables.data_budget_mib = 16;
	idle_kib = held_kib();
	for (u32 xid = 1; xid <= 20; xid++) {
		taken = fake.next_page;
		request_start(xid, (struct shape){ MIB, 0 }, 1);
		requester_complete();
		/* The adapter takes a bounce page for each. */
		assert_int_equal(fake.next_page - taken > 2 * MIB / PAGE_SIZE, xid == 1);
	}
	for (u32 xid = 100; xid < 120; xid++)
		request_start(xid, (struct shape){ MIB, 0 }, 1);
	requester_complete();
	assert_in_range(held_kib() - idle_kib, KIB, 4 * KIB + 256);
	fake_run(TRIMS_MS);
	assert_in_range(held_kib(), 0, idle_kib + PAGE_SIZE / KIB);
	finish_unharmed();
}

static void test_page_that_a_filesystem_keeps_is_not_used_again(void **state)
{
	static u8 kept_bytes[PAGE_SIZE];
	struct svc_rqst *thread;
	struct page *kept;

	start_with_ours();
	request_start(1, (struct shape){ MIB, 0 }, 1);
	requester_transmit();
	thread = thread_take();
	kept = thread->rq_arg.pages[3];
	get_page(kept);
	memcpy(kept_bytes, page_address(kept), PAGE_SIZE);
	thread_serve(thread);
	request_start(2, (struct shape){ MIB, 0 }, 1);
	requester_complete();
	check_bytes("a kept page", page_address(kept), kept_bytes, PAGE_SIZE);
	put_page(kept);
	finish_unharmed();
}

static void test_call_that_waits_for_pages_holds_up_no_reply(void **state)
{
	struct svc_rqst *thread;

	start_with_ours();
	request_start(1, each_shape[0], 1);
	requester_transmit();
	thread = thread_take();
	fake.reclaim_ms = 1000;
	request_start(2, (struct shape){ MIB, 0 }, 1);
	request_start(3, each_shape[0], 1);
	requester_transmit();
	assert_non_null(server.conn->starved);
	assert_null(thread_take());

	thread_serve(thread);
	fake_run(0);
	requester_collect();
	assert_int_equal(list_first_entry(&server.caller->requests, struct request, node)->xid, 2);
	fake.reclaim_ms = 0;
	requester_complete();
	finish_unharmed();
}

static void test_connection_ends_while_a_call_waits_for_pages(void **state)
{
	start_with_ours();
	fake.reclaim_ms = 1000;
	request_start(1, (struct shape){ MIB, 0 }, 1);
	requester_transmit();
	assert_non_null(server.conn->starved);
	fake.reclaim_ms = 0;
	finish_unharmed();
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_all_that_a_burst_took_is_given_back),
		cmocka_unit_test(test_grant_is_told_while_nfsd_takes_nothing),
		cmocka_unit_test(test_grant_waits_for_all_of_its_receives),
		cmocka_unit_test(test_grant_that_failed_is_made_up_for),
		cmocka_unit_test(test_long_inline_reply_waits_for_a_mapping),
		cmocka_unit_test(test_trimming_leaves_a_reply_that_needs_no_mapping),
		cmocka_unit_test(test_least_credits_cannot_be_returned),
		cmocka_unit_test(test_other_clients_have_every_credit_and_share_pages),
		cmocka_unit_test(test_pulled_pages_are_used_again_and_then_freed),
		cmocka_unit_test(test_page_that_a_filesystem_keeps_is_not_used_again),
		cmocka_unit_test(test_call_that_waits_for_pages_holds_up_no_reply),
		cmocka_unit_test(test_connection_ends_while_a_call_waits_for_pages),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
