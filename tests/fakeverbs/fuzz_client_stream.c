// SPDX-License-Identifier: GPL-2.0
/* Bytes reach a client on TCP that has a call of each shape in flight, with XIDs from 1. */
#include "admin.h"
#include "fuzz.h"
#include "socket.h"

static const struct shape shapes[] = { { 0, 100 }, { 1001, 0 }, { 0, 4001, 300 } };

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct rpc *rpc;

	client_start(&fake_adapters[FAKE_ROOMY]);
	xprtrdma_tunables.tcp_fallback = true;
	fake.rails[0].removed = true;
	client_mount();
	fake_check(!client_ping() && links_on_tcp(), "the client does not fall back");
	for (u32 i = 0; i < ARRAY_SIZE(shapes); i++)
		rpc_start(1 + i, shapes[i], 0);
	client_transmit();

	tcp.step = fuzz_control(data, size, 1) % 8;
	socket_give(tcp.latest, data, size);
	fake_run(0);
	client_serve_callbacks();
	fake_run(0);
	list_for_each_entry(rpc, &client.rpcs, node)
		fake_check(!rpc_is_answered(rpc) ||
			   (rpc->rqst.rq_reply_bytes_recvd <= size &&
			    !memcmp(rpc->rqst.rq_rcv_buf.head->iov_base, &rpc->rqst.rq_xid, XDR_UNIT)),
			   "a call is given what was not its reply");
	client_finish();
	return 0;
}
