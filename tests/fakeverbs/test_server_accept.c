// SPDX-License-Identifier: GPL-2.0
/* A crowd that asks at once is set up in order, a few at a time, and at nfsd's pace. */
#include "server.h"
#include "suite.h"

#define SETUP_MS	10
#define AT_ONCE		4
#define MAX_SET_UP	256
#define MAX_EVICTABLE	32
#define MAX_UNDESTROYED	(16 + 32768)

static void crowd_asks(u32 callers)
{
	server_start(&fake_adapters[FAKE_ROOMY]);
	svcrdma_tunables.credits = 4;
	fake.create_qp_ms = SETUP_MS;
	while (server.caller_count < callers)
		server_add_caller(2 + server.caller_count % 250);
	for_each_caller(caller)
		assert_true(server_request());
	fake_run(0);
}

static u32 accept_all(void)
{
	u32 count = 0;

	while (server_accept())
		count++;
	return count;
}

/* As nfsd does when a call uses a file handle. */
static void put_to_use(struct caller *caller)
{
	set_bit(XPT_PEER_VALID, &caller->conn->xprt.xpt_flags);
}

static void test_few_are_set_up_at_once_and_in_order(void **state)
{
	struct caller *next = server.callers, *caller;

	crowd_asks(100);
	for (u32 round = 1; round <= 100 / AT_ONCE; round++) {
		fake_run(SETUP_MS);
		while ((caller = server_accept())) {
			assert_ptr_equal(caller, next++);
			put_to_use(caller);
		}
		assert_int_equal(next - server.callers, round * AT_ONCE);
	}
	assert_int_equal(fake.most_creating_qps, AT_ONCE);
	assert_int_equal(fake.connections, 100);
	server_finish();
	assert_int_equal(server.losses, 0);
}

static void test_withdrawn_requests_are_never_set_up(void **state)
{
	crowd_asks(24);
	for (u32 i = AT_ONCE; i < 20; i++) {
		server_turn_to(&server.callers[i]);
		fake_cm_withdraw();
	}
	fake_run(2 * SETUP_MS);
	assert_int_equal(server.first_loss.reason, RPCRDMA_CAUSE_PEER_GAVE_UP);
	assert_int_equal(server.losses, 16);
	assert_int_equal(accept_all(), 8);
	assert_true(server.callers[23].accepted);
	fake_run(1000);
	assert_int_equal(fake.connections, 8);
	server_finish();
}

static void test_closed_connections_free_their_place_while_nfsd_is_stuck(void **state)
{
	crowd_asks(MAX_SET_UP + 8);
	svcrdma_tunables.listen_backlog = 8;
	fake_run(5000);
	assert_int_equal(fake.connections, MAX_SET_UP);
	server_add_caller(2);
	assert_false(server_request());

	/* Clients give up and ask again, many times the backlog. */
	for (u32 i = 0; i < 100; i++) {
		server_turn_to(&server.callers[i]);
		fake_cm_raise(RDMA_CM_EVENT_DISCONNECTED);
		fake_run(SETUP_MS);
		assert_int_equal(fake.connections, MAX_SET_UP + i + 1);
		server_turn_to(&server.callers[i]);
		assert_true(server_request());
	}
	assert_ptr_equal(server_accept(), &server.callers[100]);
	server_finish();
}

static void test_nfsd_gets_few_that_it_could_evict(void **state)
{
	crowd_asks(100);
	fake_run(1000);
	for_each_caller(caller) {
		request_start(1, each_shape[0], 1);
		requester_transmit();
	}
	assert_int_equal(accept_all(), MAX_EVICTABLE);
	fake_run(1000);
	assert_int_equal(accept_all(), 0);

	/* Each that comes into use, ends or falls idle makes room for one more. */
	put_to_use(&server.callers[0]);
	fake_run(20);
	assert_int_equal(accept_all(), 1);

	server_turn_to(&server.callers[1]);
	fake_cm_raise(RDMA_CM_EVENT_DISCONNECTED);
	fake_run(0);
	assert_int_equal(accept_all(), 1);

	/* nfsd evicts the oldest, so one that is idle behind a busy one still counts. */
	server_turn_to(&server.callers[3]);
	thread_serve(thread_take());
	fake_run(300);
	assert_int_equal(accept_all(), 0);
	server_turn_to(&server.callers[2]);
	thread_serve(thread_take());
	fake_run(20);
	assert_int_equal(accept_all(), 0);
	fake_run(20);
	assert_int_equal(accept_all(), 2);

	/* Calls that are never served hold up the others for five seconds. */
	fake_run(5000);
	assert_int_equal(accept_all(), MAX_EVICTABLE);
	server_finish();
}

static void test_client_that_is_slow_with_its_handshake_is_not_idle(void **state)
{
	crowd_asks(100);
	fake.handshake_ms = 2000;
	fake_run(1000);
	assert_int_equal(accept_all(), MAX_EVICTABLE);
	fake_run(1200);
	assert_int_equal(accept_all(), 0);
	fake_run(200);
	assert_int_equal(accept_all(), MAX_EVICTABLE);
	server_finish();
}

static void test_handshakes_that_never_end_run_out_together(void **state)
{
	crowd_asks(200);
	fake.handshake_ms = 60000;
	fake_run(3100);
	assert_int_equal(accept_all(), 200);
	server_finish();
}

static void test_listener_closes_with_connections_in_each_stage(void **state)
{
	u32 stages[SVCRDMA_ACCEPT_STAGES + 1] = {};

	crowd_asks(60);
	fake_run(10 * SETUP_MS + SETUP_MS / 2);
	put_to_use(server_accept());
	assert_int_equal(accept_all(), MAX_EVICTABLE);
	fake.gives_lineage = true;
	server_add_caller(2);
	assert_true(server_request());
	for_each_caller(caller)
		stages[server.conn->accept.stage]++;
	for (u32 i = 0; i < ARRAY_SIZE(stages); i++)
		assert_true(stages[i]);

	server_close_listener();
	fake_run(SETUP_MS);
	for_each_caller(caller) {
		assert_int_equal(server.conn->state == SVCRDMA_GONE, !caller->accepted);
		if (caller->accepted)
			request_start(1, each_shape[0], 1);
	}
	assert_int_equal(fake.connections, 11 * AT_ONCE);
	requester_complete();
	server_finish();
	assert_int_equal(server.losses, 0);
}

static void connect_and_leave(enum svcrdma_state then)
{
	assert_true(server_connect());
	fake_cm_raise(RDMA_CM_EVENT_DISCONNECTED);
	fake_run(1000);
	assert_int_equal(server.conn->state, then);
}

static void test_paused_port_holds_up_no_other(void **state)
{
	const struct rdma_cm_id first = { .device = &fake.rails[0].device, .port_num = 1 };
	const struct rdma_cm_id second = { .device = &fake.rails[1].device, .port_num = 1 };

	server_start(&fake_adapters[FAKE_ROOMY]);
	fake.max_active = 20;
	fake.gives_lineage = true;
	fake.rails[0].is_paused = true;
	/* Each leaves the CM ids of a key's delivery and of a connection. */
	for (u32 i = 0; i < 2 * fake.max_active; i++) {
		connect_and_leave(SVCRDMA_CLOSING);
		server_add_caller(3 + i);
	}
	assert_false(rpcrdma_port_is_paused(&first));
	fake_run(30000);
	assert_true(rpcrdma_port_is_paused(&first));

	fake.request_rail = 1;
	assert_false(rpcrdma_port_is_paused(&second));
	connect_and_leave(SVCRDMA_GONE);
	assert_int_equal(fake.deliveries, server.caller_count);

	fake.rails[0].is_paused = false;
	fake_wake();
	fake_run(0);
	assert_false(rpcrdma_port_is_paused(&first));
	server_finish();
}

static void on_disposed(struct rpcrdma_disposal *disposal)
{
}

static void test_port_that_falls_far_behind_ignores_requests(void **state)
{
	const struct rdma_cm_id first = { .device = &fake.rails[0].device, .port_num = 1 };
	const struct rdma_cm_id second = { .device = &fake.rails[1].device, .port_num = 1 };
	static struct rpcrdma_disposal disposals[MAX_UNDESTROYED];
	struct rdma_conn_param request;

	server_start(&fake_adapters[FAKE_ROOMY]);
	for (u32 i = 0; i < MAX_UNDESTROYED; i++) {
		assert_false(rpcrdma_port_ignores_requests(&first));
		rpcrdma_dispose(&disposals[i], fake_cm_request(2, &request), true, on_disposed);
	}
	assert_true(rpcrdma_port_ignores_requests(&first));
	assert_false(rpcrdma_port_ignores_requests(&second));
	fake_run(0);
	assert_false(rpcrdma_port_ignores_requests(&first));
	server_finish();
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_few_are_set_up_at_once_and_in_order),
		cmocka_unit_test(test_withdrawn_requests_are_never_set_up),
		cmocka_unit_test(test_closed_connections_free_their_place_while_nfsd_is_stuck),
		cmocka_unit_test(test_nfsd_gets_few_that_it_could_evict),
		cmocka_unit_test(test_client_that_is_slow_with_its_handshake_is_not_idle),
		cmocka_unit_test(test_handshakes_that_never_end_run_out_together),
		cmocka_unit_test(test_listener_closes_with_connections_in_each_stage),
		cmocka_unit_test(test_paused_port_holds_up_no_other),
		cmocka_unit_test(test_port_that_falls_far_behind_ignores_requests),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
