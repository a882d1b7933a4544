// SPDX-License-Identifier: GPL-2.0
/*
 * A message reaches a server that has a callback outstanding, with XID 1, and goes
 * on to its reply or refusal. The client honours any key and any address.
 */
#include <svcrdma/backchannel.h>

#include "fuzz.h"
#include "server.h"

static u8 readable[LARGEST_RPC], writable[LARGEST_RPC];
static u8 message[RPCRDMA_MAX_INLINE];

/* Returns the transport, whose one request waits in @task. */
static struct rpc_xprt *call_back(struct rpc_task *task)
{
	static u8 call[64], reply[64];
	struct sockaddr_in client = { AF_INET };
	struct rpc_xprt *xprt = svcrdma_backchannel_class.setup(&(struct xprt_create){
		NULL, (struct sockaddr *)&client, sizeof(client), &server.conn->xprt });
	struct rpc_rqst *rqst = task->tk_rqstp;
	u32 invalidated;

	*rqst = (struct rpc_rqst){ xprt, task, .rq_xid = htonl(1) };
	xdr_buf_init(&rqst->rq_snd_buf, call, sizeof(call));
	rqst->rq_snd_buf.len = sizeof(call);
	xdr_buf_init(&rqst->rq_rcv_buf, reply, sizeof(reply));
	memcpy(&rqst->rq_private_buf, &rqst->rq_rcv_buf, sizeof(rqst->rq_rcv_buf));
	list_add(&rqst->rq_recv, &xprt->recv_queue);
	xprt->ops->send_request(rqst);
	fake_run(0);
	fake_check(fake_peer_receive(message, &invalidated), "the callback is not sent");
	return xprt;
}

static void transmit(const u8 *data, size_t size, bool with_trailer)
{
	static u8 bytes[RPCRDMA_MAX_INLINE + RPCRDMA_TRAILER_SIZE];
	static struct message trailer;

	size = min_t(size_t, size, RPCRDMA_MAX_INLINE);
	memcpy(bytes, data, size);
	message_init(&trailer, bytes[0] * 0x1000000U + (bytes[1] << 16 | bytes[2] << 8 | bytes[3]), 0);
	if (with_trailer)
		message_append_trailer(&trailer, server.caller->proof);
	memcpy(bytes + size, trailer.body, trailer.length);
	fake_peer_send(bytes, size + trailer.length, 0);
}

static u32 serve(const u8 *xid, const struct shape *shape)
{
	static const u8 direction[XDR_UNIT] = { RPC_CALL };
	struct svc_rqst *thread;
	u32 served = 0;

	for (; (thread = thread_take()); served++) {
		read_bytes_from_xdr_buf(&thread->rq_arg, 0, writable, thread->rq_arg.len);
		check_bytes("a call's XID", writable, xid, XDR_UNIT);
		check_bytes("a call's direction", writable + XDR_UNIT, direction, XDR_UNIT);
		fake_check(!test_bit(RQ_SECURE, &thread->rq_flags) == !fake.gives_lineage &&
			   svcrdma_conn_is_secure(server.conn) == fake.gives_lineage,
			   "a call is secure, or not, when it should be otherwise");
		thread_reply(thread, shape);
		fake_run(0);
	}
	/* A thread that finds the client unproven leaves the connection's end to its worker. */
	fake_run(0);
	return served;
}

static void check_answers(const u8 *xid, u32 sent, u32 served)
{
	u32 answers = 0, length, invalidated;

	for (; (length = fake_peer_receive(message, &invalidated)); answers++) {
		fake_check(length >= 5 * XDR_UNIT && length % XDR_UNIT == 0, "an answer is cut short");
		check_bytes("an answer's XID", message, xid, XDR_UNIT);
	}
	fake_check(answers <= sent, "a message gets two answers");
	if (fake_is_connected())
		fake_check(answers >= served && !server.conn->active_calls && !server.conn->window,
			   "a message is neither answered nor let go");
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	u8 options = fuzz_control(data, size, 1), scale = fuzz_control(data, size, 2) % 10;
	u8 claim = fuzz_control(data, size, 5) % 4;
	struct shape shape = { 0, fuzz_control(data, size, 3) << scale, 4000, options & 1 };
	struct rpc_rqst callback;
	struct rpc_task task = { &callback };
	struct rpc_xprt *backchannel;
	u32 sent = options & 2 ? 2 : 1;

	server_start(&fake_adapters[options / 16 % FAKE_ADAPTERS]);
	svcrdma_tunables.credits = 4;
	fake.peer = (struct rpcrdma_handshake){ size > PAGE_SIZE ? RPCRDMA_MAX_INLINE : PAGE_SIZE,
						options & 4 ? PAGE_SIZE : RPCRDMA_MIN_INLINE, true };
	fake.flush = fuzz_control(data, size, 4) % FAKE_FLUSHES;
	/* Another client, or one that claims to be ours and is trusted, proven or neither. */
	fake.gives_lineage = claim;
	svcrdma_tunables.trust_clients = claim == 1;
	fake_check(server_connect() && (claim != 2 || server_greet(RPCRDMA_TAKE_OVER)),
		   "the server does not accept");
	backchannel = call_back(&task);

	/* So that a call which is pulled whole has the header's XID. */
	memcpy(readable, data, min(size, XDR_UNIT));
	if (!(options & 8)) {
		fake_peer_expose(FAKE_ANY_KEY, 0, readable, sizeof(readable), IB_ACCESS_REMOTE_READ);
		fake_peer_expose(FAKE_ANY_KEY, 0, writable, sizeof(writable), IB_ACCESS_REMOTE_WRITE);
	}
	for (u32 i = 0; i < sent; i++)
		transmit(data, size, claim == 2 && fuzz_control(data, size, 6) % 4);
	fake_run(0);
	check_answers(data, sent, serve(data, &shape));

	/* nfsd's reference, and the one that SUNRPC drops along with the connection. */
	svcrdma_lifecycle_detach(server.conn);
	xprt_put(backchannel);
	xprt_put(backchannel);
	server_finish();
	return 0;
}
