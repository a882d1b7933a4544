// SPDX-License-Identifier: GPL-2.0
/* A drained port asks our clients to leave, once, and goes on serving everyone. */
#include <rpcrdma/drain.h>
#include <svcrdma/drain.h>

#include "server.h"
#include "suite.h"

#define WATCHES_MS	5000
#define MAX_DRAINS	32

static struct rpcrdma_identity port;

static void start_with_another_client_and_ours(void)
{
	server_start(&fake_adapters[FAKE_ROOMY]);
	assert_true(server_connect());
	server_add_ours(3);
	port = server.conn->identity;
}

static u32 notices(struct caller *caller)
{
	static struct message message;
	u32 count;

	fake_run(WATCHES_MS);
	server_turn_to(caller);
	for (count = 0; message_receive(&message); count++) {
		assert_int_equal(message.type, RPCRDMA_DONE);
		assert_int_equal(message.xid, RPCRDMA_DRAIN_XID);
	}
	return count;
}

static void test_only_our_client_is_told_and_both_are_served(void **state)
{
	start_with_another_client_and_ours();
	assert_int_equal(svcrdma_drain_begin(port.device, port.port + 1), 0);
	assert_int_equal(notices(&server.callers[1]), 0);
	assert_int_equal(svcrdma_drain_begin(port.device, port.port), 0);
	assert_int_equal(notices(&server.callers[0]), 0);
	assert_int_equal(notices(&server.callers[1]), 1);
	assert_int_equal(notices(&server.callers[1]), 0);
	for_each_caller(caller)
		request_start(1, each_shape[0], 1);
	requester_complete();
	assert_int_equal(server.losses, 0);
	assert_int_equal(svcrdma_drain_end(port.device, port.port), 0);
	assert_int_equal(svcrdma_drain_end(port.device, port.port + 1), 0);
	assert_int_equal(svcrdma_drain_end(port.device, port.port), -ENOENT);
	server_finish();
}

static void test_drain_that_ends_at_once_is_not_announced(void **state)
{
	start_with_another_client_and_ours();
	assert_int_equal(svcrdma_drain_begin(port.device, port.port), 0);
	assert_int_equal(svcrdma_drain_end(port.device, port.port), 0);
	assert_int_equal(notices(&server.callers[1]), 0);
	server_finish();
}

static void test_too_many_drains_are_refused(void **state)
{
	for (u32 i = 1; i <= MAX_DRAINS + 1; i++)
		assert_int_equal(svcrdma_drain_begin("any", i), i > MAX_DRAINS ? -ENOSPC : 0);
	assert_int_equal(svcrdma_drain_begin("any", 1), 0);
	for (u32 i = 1; i <= MAX_DRAINS; i++)
		assert_int_equal(svcrdma_drain_end("any", i), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_only_our_client_is_told_and_both_are_served),
		cmocka_unit_test(test_drain_that_ends_at_once_is_not_announced),
		cmocka_unit_test(test_too_many_drains_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
