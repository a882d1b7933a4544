// SPDX-License-Identifier: GPL-2.0
/* Across the connections of a lineage, a changing call runs once and in order. */
#include <svcrdma/backchannel.h>
#include <svcrdma/cache.h>

#include "server.h"
#include "suite.h"

#define XID	0x100
#define SLOT	20
#define MINUTE	(60 * HZ)

static const struct shape writing = { 9001, 0 };

static struct caller *start(void)
{
	server_start(&fake_adapters[FAKE_ROOMY]);
	fake.lineage_name = 1;
	return server_add_ours(2);
}

static void send_call(u32 xid, u32 slot)
{
	request_start(xid, writing, 1)->slot = slot;
	requester_transmit();
}

static void assert_answered(void)
{
	fake_run(0);
	requester_collect();
	assert_true(list_empty(&server.caller->requests));
}

/* Returns true if nfsd got it. Either way its reply is checked. */
static bool call_runs(u32 xid, u32 slot)
{
	struct svc_rqst *thread;
	bool runs;

	send_call(xid, slot);
	thread = thread_take();
	runs = thread;
	if (runs)
		thread_serve(thread);
	assert_answered();
	return runs;
}

static void test_resent_call_is_answered_from_the_cache_at_any_address(void **state)
{
	start();
	assert_true(call_runs(XID, SLOT));
	for (u32 other = 0; other < 5000; other++)
		assert_true(call_runs(2 * XID + other, other % SLOT));
	fake_run(10 * MINUTE);
	server_add_ours(3);
	assert_false(call_runs(XID, SLOT));
	server_finish();
}

static void test_reply_goes_when_its_slot_is_named_again(void **state)
{
	start();
	assert_true(call_runs(XID, SLOT));
	assert_true(call_runs(XID + 1, SLOT));
	assert_true(call_runs(XID, SLOT));
	assert_true(call_runs(XID, RPCRDMA_NO_SLOT));
	assert_true(call_runs(XID, RPCRDMA_MAX_SLOTS));
	server_finish();
}

static void test_no_other_lineage_gets_the_reply(void **state)
{
	start();
	assert_true(call_runs(XID, SLOT));
	fake.lineage_name++;
	server_add_ours(2);
	assert_true(call_runs(XID, SLOT));
	server_finish();
}

/* Kerberos calls name no slot. They run again, but only afterwards. */
static void test_resent_call_waits_for_its_original(void **state)
{
	for (u32 names_slot = 0; names_slot < 2; names_slot++) {
		u32 slot = names_slot ? SLOT : RPCRDMA_NO_SLOT;
		struct caller *first = start(), *second;
		struct svc_rqst *original, *twin;

		send_call(XID, slot);
		original = thread_take();
		second = server_add_ours(3);
		send_call(XID, slot);
		fake_run(MINUTE);
		assert_null(thread_take());

		server_turn_to(first);
		assert_int_equal(server.conn->state, SVCRDMA_GONE);
		thread_serve(original);
		server_turn_to(second);
		twin = thread_take();
		assert_int_equal(!twin, names_slot);
		if (twin)
			thread_serve(twin);
		assert_answered();
		server_finish();
	}
}

static void test_call_left_behind_never_starts(void **state)
{
	struct caller *first = start(), *second;

	send_call(XID, SLOT);
	second = server_add_caller(3);
	assert_true(server_connect());
	/* The first connection's worker gets no turn to close it. */
	fake.work_latency = 1000;
	assert_true(server_greet(RPCRDMA_TAKE_OVER));
	server_turn_to(first);
	assert_false(server.conn->closed);
	assert_null(thread_take());
	server_turn_to(second);
	assert_true(call_runs(XID, SLOT));
	server_finish();
}

static void test_only_taking_over_ends_the_earlier_connection(void **state)
{
	struct caller *first = start();

	server_add_caller(3);
	assert_true(server_connect() && server_greet(0));
	assert_false(first->conn->closed);
	assert_true(server_greet(RPCRDMA_TAKE_OVER));
	assert_true(first->conn->closed);
	server_finish();
}

static void test_late_attempt_replaces_nothing(void **state)
{
	struct caller *first = start();

	fake.generation -= 2;
	server_add_caller(2);
	assert_true(server_connect());
	assert_false(server_greet(RPCRDMA_TAKE_OVER));
	assert_false(first->conn->closed);
	server_finish();
}

/* Returns how many replies were kept. */
static u32 fill_cache(void)
{
	u32 slot, unkept = server.unkept;

	for (slot = 0; server.unkept == unkept; slot++)
		assert_true(call_runs(XID + slot, slot));
	return slot - 1;
}

static void test_full_cache_forgets_only_clients_that_are_gone(void **state)
{
	u32 kept;

	start();
	svcrdma_tunables.reply_cache_mib = 1;
	kept = fill_cache();
	assert_in_range(kept, MIB / REPLY_HEAD / 2, MIB / REPLY_HEAD);
	assert_false(call_runs(XID, 0));
	assert_true(call_runs(XID + kept, kept));

	fake.lineage_name++;
	assert_true(server_connect() && server_greet(RPCRDMA_TAKE_OVER));
	assert_int_equal(fill_cache(), kept);
	server_finish();
	assert_false(svcrdma_cache_is_nearly_full());
}

static void test_lineage_is_forgotten_a_day_after_its_last_connection(void **state)
{
	for (u32 hours = 23; hours <= 24; hours++) {
		start();
		assert_true(call_runs(XID, SLOT));
		fake.lineage_name = 2;
		assert_true(server_connect());
		jiffies += hours * 60 * MINUTE;
		server_add_ours(3);
		fake.lineage_name = 1;
		server_add_ours(2);
		assert_int_equal(call_runs(XID, SLOT), hours == 24);
		server_finish();
	}
}

/* What nfsd does when the client binds the connection to its session. */
static struct rpc_xprt *bind_session(struct list_head *user)
{
	struct sockaddr_in client = { AF_INET };
	struct rpc_xprt *xprt = svcrdma_backchannel_class.setup(&(struct xprt_create){
		NULL, (struct sockaddr *)&client, sizeof(client), &server.conn->xprt });

	list_add(user, &server.conn->xprt.xpt_users);
	xprt_put(xprt);
	return xprt;
}

static bool nfsd_knows_of_end(const struct caller *caller)
{
	return test_bit(XPT_CLOSE, &caller->conn->xprt.xpt_flags);
}

static int call_back(struct rpc_xprt *xprt)
{
	return xprt->ops->send_request(&(struct rpc_rqst){ xprt });
}

static void test_callbacks_wait_until_the_next_connection_is_bound(void **state)
{
	struct caller *first = start();
	struct list_head users[2];
	struct rpc_xprt *old = bind_session(&users[0]), *new;

	fake_raise(IB_EVENT_QP_FATAL);
	fake_run(40000);
	assert_int_equal(first->conn->state, SVCRDMA_GONE);
	assert_int_equal(call_back(old), 0);
	server_add_ours(3);
	fake_run(5000);
	assert_false(nfsd_knows_of_end(first));

	new = bind_session(&users[1]);
	fake_run(2000);
	assert_true(nfsd_knows_of_end(first));
	xprt_put(old);
	xprt_put(new);
	server_finish();
}

static void test_callbacks_wait_no_longer_than_the_hold_or_the_session(void **state)
{
	for (u32 unmounts = 0; unmounts < 2; unmounts++) {
		struct caller *caller = start();
		struct list_head user;
		struct rpc_xprt *xprt = bind_session(&user);
		unsigned long began = jiffies;

		if (unmounts)
			list_del(&user);
		fake_cm_raise(RDMA_CM_EVENT_DISCONNECTED);
		fake_await(nfsd_knows_of_end(caller));
		assert_int_equal((jiffies - began) / HZ, unmounts ? 0 : 90);
		xprt_put(xprt);
		server_finish();
	}
}

/* It would not notice the end, and would miss its recalls. */
static void test_other_client_with_a_session_is_not_probed_within_its_lease(void **state)
{
	struct list_head user;
	struct rpc_xprt *xprt;

	server_start(&fake_adapters[FAKE_ROOMY]);
	assert_true(server_connect() && server_greet(0));
	xprt = bind_session(&user);
	fake_run(HZ);
	fake.probes = 0;
	fake_run(2 * MINUTE);
	assert_int_equal(fake.probes, 0);
	fake.rails[0].cut = true;
	fake_run(2 * MINUTE);
	assert_true(nfsd_knows_of_end(server.caller));
	xprt_put(xprt);
	server_finish();
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_resent_call_is_answered_from_the_cache_at_any_address),
		cmocka_unit_test(test_reply_goes_when_its_slot_is_named_again),
		cmocka_unit_test(test_no_other_lineage_gets_the_reply),
		cmocka_unit_test(test_resent_call_waits_for_its_original),
		cmocka_unit_test(test_call_left_behind_never_starts),
		cmocka_unit_test(test_only_taking_over_ends_the_earlier_connection),
		cmocka_unit_test(test_late_attempt_replaces_nothing),
		cmocka_unit_test(test_full_cache_forgets_only_clients_that_are_gone),
		cmocka_unit_test(test_lineage_is_forgotten_a_day_after_its_last_connection),
		cmocka_unit_test(test_callbacks_wait_until_the_next_connection_is_bound),
		cmocka_unit_test(test_callbacks_wait_no_longer_than_the_hold_or_the_session),
		cmocka_unit_test(test_other_client_with_a_session_is_not_probed_within_its_lease),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
