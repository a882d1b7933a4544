// SPDX-License-Identifier: GPL-2.0
/* Calls go over TCP while no RDMA rail works, unless that could do harm. */
#include <xprtrdma/rdma/gpu.h>

#include "admin.h"
#include "nfsd.h"
#include "socket.h"
#include "suite.h"

#define OUR_SERVER	(RPCRDMA_HOLDS_DUPLICATES | RPCRDMA_KEEPS_REPLIES)
/* The TCP rail is on the adapter's last network, as if that were for management. */
#define MANAGEMENT	2
#define STALL_MS	10000
#define RETURN_MS	60000

static void add_tcp(bool unsafe_resend)
{
	rail_add_as(MANAGEMENT, (struct xprtrdma_rail_spec){ .tcp_port = NFS_PORT,
							     .unsafe_resend = unsafe_resend });
}

static void start(u32 rdma_rails, u32 links)
{
	client_start(&fake_adapters[FAKE_ROOMY]);
	if (rdma_rails > 1)
		rail_add(1);
	add_tcp(false);
	while (links--)
		client_mount();
	rails_settle();
	rails_settle();
	assert_int_equal(tcp.calls, 0);
}

static void start_with_session(void)
{
	client_start(&fake_adapters[FAKE_ROOMY]);
	client.has_session = true;
	add_tcp(false);
	client_mount();
	rails_settle();
}

static void cut_rdma(bool cut)
{
	fake.rails[0].cut = cut;
	fake.rails[1].cut = cut;
}

static void heal_and_return(u32 within_ms)
{
	cut_rdma(false);
	for (u32 ms = 0; links_on_tcp(); ms += 1000) {
		assert_in_range(ms, 0, within_ms - 1000);
		client_load(100);
		client_idle(900);
	}
}

static void start_on_tcp(void)
{
	start(1, 1);
	fake_remove_device(0);
	client_complete();
	assert_int_equal(links_on_tcp(), 1);
	client.losses = 0;
	client.resent = 0;
	client.longest_wait_ms = 0;
}

static void test_links_leave_for_tcp_and_return(void **state)
{
	for_each_protocol(protocol) {
		for (u32 rails = 1; rails <= 2; rails++) {
			start(rails, 3);
			describe("protocol %d, %u rails", protocol, rails);
			fake.protocol = protocol;
			for (u32 round = 1; round <= 8; round++) {
				cut_rdma(true);
				client_load_until(links_on_tcp() == 3, STALL_MS);
				client_idle(3000 * round);
				client.resent = 0;
				heal_and_return(RETURN_MS);
				assert_int_equal(client.resent, 0);
				assert_int_equal(client.falls_to_tcp, 3 * round);
				client_load(2000);
			}
			assert_in_range(client.longest_wait_ms, 5000, STALL_MS);
			client_finish();
		}
	}
}

/* A new rail's proof takes a check of rail 0, and the cut meets that at each of its steps. */
static void test_check_that_was_cut_short_does_not_put_off_the_return(void **state)
{
	for (u32 ms = 0; ms < 1500; ms += 10) {
		client_start(&fake_adapters[FAKE_ROOMY]);
		describe("a cut after %u ms", ms);
		nfsd.root.version = 3;
		client_mount();
		rails_settle();
		fake.rails[0].delay_ms = 20;
		add_tcp(false);
		client_load(ms);
		cut_rdma(true);
		client_load_until(links_on_tcp(), 2 * STALL_MS);
		heal_and_return(RETURN_MS / 2);
		client_finish();
	}
}

/* The check that is under way connects only at the connection manager's next resend. */
static void test_return_needs_no_pings(void **state)
{
	for (u32 ms = 0; ms < 17000; ms += 1000) {
		start(1, 1);
		describe("a cut of %u ms more", ms);
		xprtrdma_tunables.rail_ping_ms = 0;
		cut_rdma(true);
		client_load_until(links_on_tcp(), STALL_MS);
		client_idle(5000 + ms);
		heal_and_return(RETURN_MS / 2);
		client_finish();
	}
}

static void test_full_log_only_delays_the_news(void **state)
{
	start(1, 1);
	client.log_is_full = true;
	cut_rdma(true);
	client_load_until(links_on_tcp(), STALL_MS);
	client.log_is_full = false;
	assert_int_equal(client.tcp_lines, 0);
	client_load(120000);
	assert_int_equal(client.tcp_lines, 1);
	client_finish();
}

static void test_every_size_crosses_however_the_stream_is_cut_up(void **state)
{
	static const u32 steps[] = { 0, 3, 1021 };
	u32 xid = 0;

	start_on_tcp();
	for (u32 i = 0; i < ARRAY_SIZE(steps); i++) {
		tcp.step = steps[i];
		tcp.fragment = steps[(i + 1) % ARRAY_SIZE(steps)];
		for (u32 j = 0; j < ARRAY_SIZE(payload_sizes) - (i < 2 ? 3 : 0); j++) {
			rpc_start(++xid, (struct shape){ payload_sizes[j], 0, 4095 }, 0);
			rpc_start(++xid, (struct shape){ 0, payload_sizes[j], 1 }, j);
		}
		client_complete();
	}
	assert_int_equal(client.losses + client.resent, 0);
	client_finish();
}

static void test_full_socket_bounds_the_copies(void **state)
{
	u32 before;

	start_on_tcp();
	tcp.window = 2 * MIB;
	for (u32 xid = 1; xid <= 32; xid++)
		rpc_start(xid, (struct shape){ MIB, 0 }, 0);
	before = fake.live[FAKE_PAGES];
	client_transmit();
	fake_run(1000);
	client_transmit();
	assert_in_range((fake.live[FAKE_PAGES] - before) * PAGE_SIZE, MIB, 2 * MIB + 2 * PAGE_SIZE);
	client_complete();
	assert_int_equal(client.losses + client.resent, 0);
	client_finish();
}

static void test_killed_task_leaves_at_once_with_its_call_half_sent(void **state)
{
	unsigned long began;
	struct rpc *rpc;

	start_on_tcp();
	tcp.window = 4096;
	rpc = rpc_start(1, (struct shape){ MIB, 0 }, 0);
	client_transmit();
	began = jiffies;
	rpc_end(rpc);
	assert_int_equal(jiffies, began);
	tcp.window = 0;
	rpc_start(2, each_shape[0], 0);
	client_complete();
	assert_int_equal(client.losses, 0);
	client_finish();
}

static void test_rail_is_added_to_a_mount_that_hangs(void **state)
{
	for (u32 is_automatic = 0; is_automatic < 2; is_automatic++) {
		client_start(&fake_adapters[FAKE_ROOMY]);
		client_mount();
		client_load(1000);
		if (is_automatic)
			fake_remove_device(0);
		else
			cut_rdma(true);
		client_load(300000);
		assert_int_equal(fake.rails[0].syns, 0);
		if (is_automatic)
			xprtrdma_tunables.tcp_fallback = true;
		else
			add_tcp(false);
		client_load_until(tcp.calls, 3500);
		assert_int_equal(nfsd.faces[is_automatic ? 0 : MANAGEMENT].calls, 2);
		client_finish();
	}
}

static void test_server_that_is_only_slow_to_accept_keeps_its_request(void **state)
{
	start(1, 1);
	fake.rails[0].setup_ms = 20000;
	fake.id = client_conn()->cm_id;
	fake_raise(IB_EVENT_QP_FATAL);
	client_complete();
	assert_int_equal(client.falls_to_tcp, 0);
	client_finish();
}

static void test_call_that_moves_amid_its_original_is_asked_again_soon(void **state)
{
	struct rpc *rpc;

	start_with_session();
	client_complete();
	client.nfs.cl_vers = 4;
	rpc = rpc_start(1, each_shape[0], 0);
	client_transmit();
	fake_remove_device(0);
	client.in_progress_until = jiffies + 2000;
	for (u32 ms = 0; !rpc_is_answered(rpc); ms += 50) {
		assert_in_range(ms, 0, 4500);
		client_transmit();
		fake_run(50);
		responder_serve();
	}
	assert_in_range(rpc->sends, 3, 9);
	assert_int_equal(tcp.calls, 1);
	client_complete();
	client_finish();
}

/* A changing and a harmless call are in flight, and a new changing one is not yet sent. */
static void lose_changing_calls(u8 features, struct rpc *calls[2])
{
	client_start(&fake_adapters[FAKE_ROOMY]);
	fake.features = features;
	add_tcp(false);
	client_mount();
	rails_settle();
	client_complete();
	client.changing = true;
	calls[0] = rpc_start(1, (struct shape){ 5000, 0 }, 0);
	client.changing = false;
	calls[1] = rpc_start(2, (struct shape){ 0, 5000 }, 0);
	client_transmit();
	cut_rdma(true);
	client.changing = true;
	rpc_start(3, each_shape[0], 0);
	xprt_wait_for_buffer_space(client.xprt);
	client_load_until(tcp.calls == 2, STALL_MS);
	client_load(70000);
	assert_int_equal(calls[0]->sends, 1);
	assert_int_equal(tcp.calls, 2);
}

static void test_changing_call_waits_for_rdma_and_others_move(void **state)
{
	struct rpc *calls[2];

	for (u32 is_ours = 0; is_ours < 2; is_ours++) {
		lose_changing_calls(is_ours ? OUR_SERVER : 0, calls);
		assert_int_equal(client_link()->rdma_calls, is_ours);
		cut_rdma(false);
		client_load_until(client.resent == 2, 12000);
		client_load_until(!links_on_tcp(), RETURN_MS);
		assert_int_equal(client_link()->rdma_calls, 0);
		client_finish();
	}
}

static void test_reconnect_keeps_the_connection_while_the_spare_has_calls(void **state)
{
	struct rpc *calls[2];
	struct socket *socket;

	lose_changing_calls(0, calls);
	socket = tcp.latest;
	assert_int_equal(rails_reconnect(), 0);
	client_load(10000);
	assert_int_equal(links_on_tcp(), 1);
	assert_ptr_equal(tcp.latest, socket);
	cut_rdma(false);
	client_complete();
	client_finish();
}

static void test_only_the_tcp_rails_own_word_frees_it(void **state)
{
	struct rpc *calls[2];

	for (u32 is_ours = 0; is_ours < 2; is_ours++) {
		lose_changing_calls(is_ours ? OUR_SERVER : 0, calls);
		assert_int_equal(rail_allow_resend(0), 0);
		client_load(60000);
		assert_int_equal(calls[0]->sends, 1);
		add_tcp(true);
		client_load_until(client.resent == 2, 4000);
		client_finish();
	}
}

static void test_changing_call_that_is_lost_on_tcp_keeps_its_port(void **state)
{
	u16 port;

	start(1, 1);
	cut_rdma(true);
	client_load_until(tcp.calls, STALL_MS);
	client_complete();
	port = tcp.last_port;
	client.resent = 0;
	client.changing = true;
	rpc_start(1, each_shape[0], 0);
	client_transmit();
	fake.rails[MANAGEMENT].cut = true;
	cut_rdma(false);
	client_load(120000);
	assert_int_equal(links_on(0), 1);
	assert_int_equal(client.resent, 0);

	tcp.last_port = 0;
	fake.rails[MANAGEMENT].cut = false;
	client_complete();
	assert_int_equal(client.resent, 1);
	assert_int_equal(tcp.last_port, port);
	client_finish();
}

static void test_late_replies_do_not_keep_a_link_on_tcp(void **state)
{
	for (u32 changing = 0; changing < 2; changing++) {
		start(1, 1);
		cut_rdma(true);
		client_load_until(tcp.calls, STALL_MS);
		client_complete();
		client.resent = 0;
		client.changing = changing;
		client.busy = true;
		cut_rdma(false);
		client_load_until(links_on(0), RETURN_MS);
		client.busy = false;
		client_complete();
		assert_int_equal(client.resent, changing ? 0 : 2);
		client_finish();
	}
}

static int map(struct device *device, struct scatterlist *sg, int entries,
	       enum dma_data_direction direction, unsigned long attributes)
{
	return ib_dma_map_sg(NULL, sg, entries, direction);
}

static int unmap(struct device *device, struct scatterlist *sg, int entries,
		 enum dma_data_direction direction)
{
	ib_dma_unmap_sg(NULL, sg, entries, direction);
	return entries;
}

static bool is_gpu_page(struct page *page)
{
	return page->index;
}

static const struct xprtrdma_gpu_ops gpu_ops = {
	XPRTRDMA_GPU_MAPS | XPRTRDMA_GPU_FINDS, NULL, map, unmap, is_gpu_page,
};

static struct rpc *start_gpu_call(bool has_session, bool is_lost)
{
	struct rpc *rpc;

	client_start(&fake_adapters[FAKE_ROOMY]);
	client.has_session = has_session;
	fake.features = 0;
	add_tcp(is_lost);
	client_mount();
	rails_settle();
	client_complete();
	assert_int_equal(rpcrdma_register_nvfs_dma_ops(&gpu_ops), 0);
	cut_rdma(true);
	if (!is_lost)
		client_load_until(tcp.calls, STALL_MS);
	client.changing = is_lost;
	rpc = rpc_start(1, (struct shape){ 512, 0 }, 0);
	client.changing = false;
	rpc->call_pages[0]->index = 1;
	client_transmit();
	return rpc;
}

static void test_gpu_call_waits_for_rdma(void **state)
{
	for (u32 is_lost = 0; is_lost < 2; is_lost++) {
		struct rpc *rpc = start_gpu_call(false, is_lost);

		client_load(60000);
		assert_int_equal(links_on_tcp(), 1);
		assert_int_equal(rpc->sends, is_lost);
		assert_int_equal(rpc->task.tk_rpc_status, 0);
		cut_rdma(false);
		client.resent = 0;
		client_load_until(is_lost ? client.resent : links_on(0), 12000);
		client_complete();
		client_finish();
		rpcrdma_unregister_nvfs_dma_ops();
	}
}

static void test_word_for_tcp_sends_no_gpu_call_over_another_rail(void **state)
{
	struct rpc *rpc = start_gpu_call(false, true);

	client_load(30000);
	fake.rails[1].cut = false;
	rail_add(1);
	client_load(60000);
	assert_int_equal(rpc->sends, 1);
	cut_rdma(false);
	client_complete();
	client_finish();
	rpcrdma_unregister_nvfs_dma_ops();
}

static void test_gpu_call_takes_a_drained_port_back(void **state)
{
	struct rpc *rpc;

	start_with_session();
	assert_int_equal(rpcrdma_register_nvfs_dma_ops(&gpu_ops), 0);
	rail_drain(0);
	client_load_until(links_on_tcp(), STALL_MS);
	client_load(60000);
	client_complete();
	rpc = rpc_start(1, (struct shape){ 512, 0 }, 0);
	rpc->call_pages[0]->index = 1;
	client_transmit();
	assert_int_equal(rpc->task.tk_rpc_status, 0);
	client_load_until(links_on(0), STALL_MS);
	client_complete();
	client_finish();
	rpcrdma_unregister_nvfs_dma_ops();
}

static void test_gpu_call_gives_its_session_slot_up_within_the_lease(void **state)
{
	struct rpc *rpc = start_gpu_call(true, false);
	u32 seconds;

	for (seconds = 0; !rpc->task.tk_rpc_status && seconds < 90; seconds++) {
		fake_run(1000);
		client_transmit();
	}
	assert_in_range(seconds, 15, 30);
	assert_int_equal(rpc->task.tk_rpc_status, -EIO);
	assert_int_equal(rpc->sends, 0);
	rpc_end(rpc);

	rpc = rpc_start(2, (struct shape){ 512, 0 }, 0);
	rpc->call_pages[0]->index = 1;
	client_transmit();
	assert_int_equal(rpc->task.tk_rpc_status, -EIO);
	rpc_end(rpc);
	client_finish();
	rpcrdma_unregister_nvfs_dma_ops();
}

static void test_call_that_has_gone_over_tcp_no_longer_waits_for_rdma(void **state)
{
	struct rpc *calls[2];

	lose_changing_calls(OUR_SERVER, calls);
	client.busy = true;
	add_tcp(true);
	client_load_until(calls[0]->sends == 2, 4000);
	cut_rdma(false);
	client_load_until(links_on(0), RETURN_MS);
	socket_reset(socket_next_reachable(NULL));
	client.busy = false;
	client_complete();
	client_finish();
}

static void test_slow_first_replies_do_not_end_the_connection(void **state)
{
	start(1, 1);
	client.busy = true;
	rpc_start(1, each_shape[0], 0);
	client_transmit();
	cut_rdma(true);
	client_load(40000);
	assert_int_equal(links_on_tcp(), 1);
	assert_int_equal(client.losses, 1);
	client.busy = false;
	client_complete();
	client_finish();
}

static void test_bad_stream_ends_the_connection(void **state)
{
	static const u32 streams[][4] = {
		{ 0xffffffff }, { XPRTRDMA_MAX_MESSAGE + 1 }, { 0x80000000 }, { 0x80000004, 1 },
		{ 0x80000008, 1, 2 }, { 0x80000009, 1, RPC_REPLY },
	};

	for (u32 i = 0; i < ARRAY_SIZE(streams); i++) {
		start_on_tcp();
		describe("stream %u", i);
		rpc_start(1, each_shape[0], 0);
		client_transmit();
		for (u32 j = 0; j < ARRAY_SIZE(streams[i]); j++)
			socket_give(tcp.latest, &(__be32){ htonl(streams[i][j]) }, XDR_UNIT);
		fake_run(0);
		client_complete();
		assert_int_equal(client.first_loss.reason, RPCRDMA_CAUSE_BAD_REPLY);
		assert_int_equal(client.resent, 1);
		client_finish();
	}
}

static void fall_back_with_a_fault(const struct fake_adapter *adapter, enum fake_fault fault, u32 nth)
{
	client_start(adapter);
	describe("allocation %u", nth);
	client_mount();
	client_connect();
	fake_remove_device(0);
	for (u32 i = 0; i < ARRAY_SIZE(each_shape); i++)
		rpc_start(1 + i, each_shape[i], 0);
	fake.countdown[fault] = nth;
	xprtrdma_tunables.tcp_fallback = true;
	client_complete();
	fake.countdown[fault] = 0;
	client_finish();
}

static void test_each_allocation_fails(void **state)
{
	assert_true(fail_each(FAKE_ALLOCATION, &fake_adapters[FAKE_ROOMY], fall_back_with_a_fault) > 30);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_links_leave_for_tcp_and_return),
		cmocka_unit_test(test_check_that_was_cut_short_does_not_put_off_the_return),
		cmocka_unit_test(test_return_needs_no_pings),
		cmocka_unit_test(test_full_log_only_delays_the_news),
		cmocka_unit_test(test_every_size_crosses_however_the_stream_is_cut_up),
		cmocka_unit_test(test_full_socket_bounds_the_copies),
		cmocka_unit_test(test_killed_task_leaves_at_once_with_its_call_half_sent),
		cmocka_unit_test(test_rail_is_added_to_a_mount_that_hangs),
		cmocka_unit_test(test_server_that_is_only_slow_to_accept_keeps_its_request),
		cmocka_unit_test(test_call_that_moves_amid_its_original_is_asked_again_soon),
		cmocka_unit_test(test_changing_call_waits_for_rdma_and_others_move),
		cmocka_unit_test(test_reconnect_keeps_the_connection_while_the_spare_has_calls),
		cmocka_unit_test(test_only_the_tcp_rails_own_word_frees_it),
		cmocka_unit_test(test_changing_call_that_is_lost_on_tcp_keeps_its_port),
		cmocka_unit_test(test_late_replies_do_not_keep_a_link_on_tcp),
		cmocka_unit_test(test_gpu_call_waits_for_rdma),
		cmocka_unit_test(test_word_for_tcp_sends_no_gpu_call_over_another_rail),
		cmocka_unit_test(test_gpu_call_takes_a_drained_port_back),
		cmocka_unit_test(test_gpu_call_gives_its_session_slot_up_within_the_lease),
		cmocka_unit_test(test_call_that_has_gone_over_tcp_no_longer_waits_for_rdma),
		cmocka_unit_test(test_slow_first_replies_do_not_end_the_connection),
		cmocka_unit_test(test_bad_stream_ends_the_connection),
		cmocka_unit_test(test_each_allocation_fails),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
