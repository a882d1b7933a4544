// SPDX-License-Identifier: GPL-2.0
/* A GPU's data travels in a chunk that nvidia-fs has mapped, or its call fails. */
#include <xprtrdma/rdma/gpu.h>

#include "client.h"
#include "suite.h"

static struct {
	struct page *ordinary;		/* all others are the GPU's */
	bool refuses, has_left;
	u32 mappings;
	u64 bytes;
} gpu;

static int map(struct device *device, struct scatterlist *sg, int entries,
	       enum dma_data_direction direction, unsigned long attributes)
{
	fake_check(!gpu.has_left, "nvidia-fs is called after it has gone");
	if (gpu.refuses)
		return -1;
	for (int i = 0; i < entries; i++)
		gpu.bytes += sg[i].length;
	gpu.mappings++;
	return ib_dma_map_sg(NULL, sg, entries, direction);
}

static int unmap(struct device *device, struct scatterlist *sg, int entries,
		 enum dma_data_direction direction)
{
	fake_check(!gpu.has_left, "nvidia-fs is called after it has gone");
	might_sleep();
	gpu.mappings--;
	ib_dma_unmap_sg(NULL, sg, entries, direction);
	return entries;
}

static bool is_gpu_page(struct page *page)
{
	fake_check(!gpu.has_left, "nvidia-fs is called after it has gone");
	return page != gpu.ordinary;
}

static const struct xprtrdma_gpu_ops ops = {
	XPRTRDMA_GPU_MAPS | XPRTRDMA_GPU_FINDS, NULL, map, unmap, is_gpu_page,
};

static void mount(u32 adapter)
{
	client_start(&fake_adapters[adapter]);
	memset(&gpu, 0, sizeof(gpu));
	assert_int_equal(rpcrdma_register_nvfs_dma_ops(&ops), 0);
	client_mount();
	client_connect();
}

static void finish(void)
{
	client_finish();
	assert_int_equal(gpu.mappings, 0);
	rpcrdma_unregister_nvfs_dma_ops();
}

/* As on a kernel that leaves it to the transport to end the task. */
static void assert_fails(struct rpc *rpc, int why)
{
	u32 sends = rpc->sends;

	client_transmit();
	spin_lock(&client.xprt->queue_lock);
	client.xprt->ops->wait_for_reply_request(&rpc->task);
	spin_unlock(&client.xprt->queue_lock);
	assert_int_equal(rpc->task.tk_status, -EIO);
	assert_int_equal(rpc->sends, sends);
	assert_int_equal(client.gpu_error, why);
	rpc_end(rpc);
}

static void test_every_size_is_mapped_by_nvidia_fs(void **state)
{
	u64 bytes = 0;
	u32 xid = 0;

	mount(FAKE_ROOMY);
	for (u32 i = 1; i < ARRAY_SIZE(payload_sizes); i++) {
		rpc_start(++xid, (struct shape){ payload_sizes[i], 0, 512 }, 0);
		rpc_start(++xid, (struct shape){ payload_sizes[i], 0, .synchronous = true }, 0);
		rpc_start(++xid, (struct shape){ 0, payload_sizes[i], 512 }, 0);
		client_complete();
		bytes += 3 * payload_sizes[i];
	}
	assert_int_equal(gpu.bytes, bytes);
	assert_int_equal(client.chunks.replies + client.chunks.long_calls, 0);
	finish();
}

/* The kernel leaves the flags of a GSS flavour uninitialised. */
static void test_krb5_stays_direct(void **state)
{
	static const struct rpc_authops gss = { RPC_AUTH_GSS };
	struct rpc_cred cred = { &(struct rpc_auth){ &gss, RPC_AUTH_GSS_KRB5, ~0UL } };

	mount(FAKE_ROOMY);
	rpc_start(1, (struct shape){ 9000, 0 }, 0)->rqst.rq_cred = &cred;
	rpc_start(2, (struct shape){ 0, 9000 }, 0)->rqst.rq_cred = &cred;
	client_complete();
	assert_int_equal(gpu.bytes, 2 * 9000);
	finish();
}

/* Such a call would otherwise be given a Reply chunk. */
static void test_suspect_stays_direct(void **state)
{
	struct rpc *rpc;

	mount(FAKE_ROOMY);
	rpc = rpc_start(1, (struct shape){ 0, 512 }, 0);
	client.busy = true;
	while (!xprtrdma_slot_of(&rpc->rqst)->record.force_reply_chunk) {
		client_transmit();
		responder_serve();
		if (xprtrdma_slot_of(&rpc->rqst)->conn)
			fake_raise(IB_EVENT_QP_FATAL);
		fake_run(100);
	}
	client.busy = false;
	client_complete();
	assert_int_equal(gpu.bytes, 512 * (client.resent + 1));
	assert_int_equal(client.chunks.replies, 0);
	finish();
}

static void test_each_obstacle_fails_the_call(void **state)
{
	struct rpc *rpc;

	mount(FAKE_ROOMY);
	assert_fails(rpc_start(1, (struct shape){ 9000, 0, .whole = true }, 0), -EOPNOTSUPP);
	rpc = rpc_start(2, (struct shape){ 9000, 0 }, 0);
	gpu.ordinary = rpc->call_pages[0];
	rpc->rqst.rq_snd_buf.page_base = PAGE_SIZE - 1;
	rpc->rqst.rq_snd_buf.page_len = 2;
	rpc->call_pages[1] = rpc->call_pages[1] ?: fake_page_alloc();
	assert_fails(rpc, -EINVAL);
	gpu.ordinary = NULL;
	assert_fails(rpc_start(3, (struct shape){ 0, 100, .whole = true }, 0), -EOPNOTSUPP);
	gpu.refuses = true;
	assert_fails(rpc_start(4, (struct shape){ 0, 100 }, 0), -EFAULT);
	fake.rails[0].device.dma_device = NULL;
	assert_fails(rpc_start(5, (struct shape){ 100, 0 }, 0), -ENODEV);
	assert_int_equal(client.losses, 0);
	finish();
}

static struct rpc *read_and_get_inline(u32 xid, u32 length)
{
	static struct message call, reply;
	struct rpc *rpc = rpc_start(xid, (struct shape){ 0, length }, 0);

	client_transmit();
	assert_true(message_receive(&call));
	message_init(&reply, xid, client.grant);
	message_append(&reply, reply_bytes(xid, &rpc->shape), reply_length(&rpc->shape));
	message_send(&reply);
	fake_run(0);
	return rpc;
}

static void test_data_that_comes_inline_is_not_taken(void **state)
{
	struct rpc *rpc;

	mount(FAKE_ROOMY);
	assert_fails(read_and_get_inline(1, 512), -EPROTO);

	/* This much could be a long header. The decoder then finds no room for data. */
	rpc = read_and_get_inline(2, 40);
	assert_true(rpc_is_answered(rpc));
	assert_int_equal(rpc->rqst.rq_rcv_buf.page_len, 0);
	finish();
}

static struct rpc *start_marked(u32 xid, const struct rpc_procinfo *procedure)
{
	struct rpc *rpc = rpc_start(xid, (struct shape){ 100, 0 }, 0);

	rpc->call_pages[0]->index = (1UL << 32 | 12345) << (24 - PAGE_SHIFT);
	rpc->task.tk_msg.rpc_proc = procedure;
	return rpc;
}

/* The module remembers a registration, so this comes first. */
static void test_mark_means_nothing_without_nvidia_fs(void **state)
{
	client_start(&fake_adapters[FAKE_ROOMY]);
	client_mount();
	start_marked(1, &(struct rpc_procinfo){ "WRITE" });
	client_complete();
	assert_int_equal(client.answered, 1);
	client_finish();
}

/* As when its process was killed while the call waited. */
static void test_pages_that_nvidia_fs_has_forgotten_are_not_sent(void **state)
{
	mount(FAKE_ROOMY);
	rpcrdma_unregister_nvfs_dma_ops();
	start_marked(1, &(struct rpc_procinfo){ "SYMLINK" });
	assert_fails(start_marked(2, &(struct rpc_procinfo){ "WRITE" }), -ESHUTDOWN);
	client_complete();
	finish();
}

static void leave(struct work_struct *work)
{
	rpcrdma_unregister_nvfs_dma_ops();
	gpu.has_left = true;
}

static void test_unregistering_waits_for_mappings_and_fails_what_is_left(void **state)
{
	struct work_struct leaving;
	struct rpc *mapped;

	mount(FAKE_ROOMY);
	assert_int_equal(rpcrdma_register_nvfs_dma_ops(&ops), -EBUSY);
	mapped = rpc_start(1, (struct shape){ 0, 9000 }, 0);
	client_transmit();
	INIT_WORK(&leaving, leave);
	queue_work(NULL, &leaving);
	fake_run(1000);
	assert_fails(rpc_start(2, (struct shape){ 100, 0 }, 0), -ESHUTDOWN);
	assert_false(gpu.has_left);

	fake_raise(IB_EVENT_QP_FATAL);
	fake_run(1000);
	assert_true(gpu.has_left);
	client_connect();
	client.gpu_error = 0;
	assert_fails(mapped, -ESHUTDOWN);
	finish();
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_mark_means_nothing_without_nvidia_fs),
		cmocka_unit_test(test_every_size_is_mapped_by_nvidia_fs),
		cmocka_unit_test(test_krb5_stays_direct),
		cmocka_unit_test(test_suspect_stays_direct),
		cmocka_unit_test(test_each_obstacle_fails_the_call),
		cmocka_unit_test(test_data_that_comes_inline_is_not_taken),
		cmocka_unit_test(test_pages_that_nvidia_fs_has_forgotten_are_not_sent),
		cmocka_unit_test(test_unregistering_waits_for_mappings_and_fails_what_is_left),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
