// SPDX-License-Identifier: GPL-2.0
/*
 * A message reaches a client that has a call of each shape in flight, with XIDs
 * from 1. The server has filled their chunks. Keys and addresses never vary.
 */
#include "client.h"
#include "fuzz.h"

static const struct shape shapes[] = {
	{ 0, 100 },
	{ 1001, 0 },
	{ 0, 1002 },
	{ 0, 4001, 300 },	/* in two segments */
	{ 1003, 1003, .whole = true },
};

static struct message true_replies[ARRAY_SIZE(shapes)];
static u32 keys[2 * ARRAY_SIZE(shapes)];

static void send_calls(void)
{
	static struct message call;
	u32 *key = keys;

	for (u32 i = 0; i < ARRAY_SIZE(shapes); i++)
		rpc_start(1 + i, shapes[i], 0);
	client_transmit();
	for (u32 i = 0; i < ARRAY_SIZE(shapes); i++) {
		fake_check(message_receive(&call) && responder_prepare(&call, &true_replies[i]),
			   "a call is not in flight");
		*key++ = true_replies[i].invalidate;
		*key++ = call.read.segments->handle;
	}
}

static void check_only_its_call_is_answered(const u8 *data, size_t size)
{
	struct rpc *rpc;

	list_for_each_entry(rpc, &client.rpcs, node)
		fake_check(!rpc_is_answered(rpc) ||
			   (size >= XDR_UNIT && !memcmp(data, &rpc->rqst.rq_xid, XDR_UNIT)),
			   "a message answers a call with another XID");
}

/* No seed knows the keys and addresses, so now and then a mutation starts from a true reply. */
size_t LLVMFuzzerCustomMutator(u8 *data, size_t size, size_t max_size, unsigned int seed)
{
	if (seed % 8 == 0) {
		struct kvec reply = message_encode(&true_replies[seed / 8 % ARRAY_SIZE(shapes)]);

		/* One more word, so that the reply's own end does not steer the scenario. */
		size = min(reply.iov_len + XDR_UNIT, max_size);
		memset(data, 0, size);
		memcpy(data, reply.iov_base, min(reply.iov_len, size));
	}
	return LLVMFuzzerMutate(data, size, max_size);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	u8 options = fuzz_control(data, size, 1), key = fuzz_control(data, size, 2);
	struct rpc *rpc;

	client_start(&fake_adapters[FAKE_BOUNCING]);
	xprtrdma_tunables.slots = ARRAY_SIZE(shapes);
	xprtrdma_tunables.inline_send = RPCRDMA_MIN_INLINE;
	xprtrdma_tunables.inline_receive = size > PAGE_SIZE ? RPCRDMA_DEFAULT_INLINE : PAGE_SIZE;
	fake.peer = (struct rpcrdma_handshake){ RPCRDMA_MIN_INLINE, RPCRDMA_MIN_INLINE, true };
	fake.flush = options / 4 % FAKE_FLUSHES;
	client_mount();
	client_connect();
	send_calls();
	/* Only then is a reply's body looked at. */
	if (options & 0x80) {
		client.nfs.cl_vers = 4;
		list_for_each_entry(rpc, &client.rpcs, node)
			xprtrdma_slot_of(&rpc->rqst)->record.resent = true;
	}

	fake.stalled = options & 1;
	fake_peer_send(data, size, key < ARRAY_SIZE(keys) ? keys[key] : 0);
	fake_run(0);
	if (options & 2)
		fake_peer_send(data, size, 0);
	fake_run(0);
	client_serve_callbacks();
	fake_run(0);
	check_only_its_call_is_answered(data, size);
	client_finish();
	return 0;
}
