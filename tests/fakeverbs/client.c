// SPDX-License-Identifier: GPL-2.0
/* What SUNRPC does with a transport, and what the client's reports would say. */
#include <xprtrdma/report.h>
#include <xprtrdma/status.h>
#include <xprtrdma/transport.h>

#include "client.h"

/* SUNRPC guesses too much for the head of a reply. */
#define HEAD_ESTIMATE	(REPLY_HEAD + 32)
#define PATIENCE_MS	30000
#define PAUSE_MS	50

struct client client;

static struct xprtrdma_servers servers;
static const struct rpc_timeout timeout = { 60 * HZ, 60 * HZ };
static struct rpc_clnt nfs = { &timeout, 100003, 3 };
static const struct rpc_authops no_security = { RPC_AUTH_NULL }, gss = { RPC_AUTH_GSS };
static struct rpc_cred plain = { &(struct rpc_auth){ &no_security } };
static struct rpc_cred signing = { &(struct rpc_auth){ &gss, BIT(RPCAUTH_AUTH_DATATOUCH) } };

void client_start(const struct fake_adapter *adapter)
{
	static struct xprtrdma_tunables defaults;

	if (!defaults.slots)
		defaults = xprtrdma_tunables;
	xprtrdma_tunables = defaults;
	fake_start(adapter);
	client = (struct client){ .grant = 128, .invalidates = true };
	xprtrdma_servers_init(&servers);
	INIT_LIST_HEAD(&client.rpcs);
	INIT_LIST_HEAD(&client.callback_service.sv_cb_list);
}

/* An allocation fails only once, so a second try succeeds. */
void client_mount(void)
{
	struct sockaddr_in server = { AF_INET, htons(20049), { htonl(0xc0000201) } };
	struct xprt_create args = { NULL, (struct sockaddr *)&server, sizeof(server) };

	client.xprt = xprtrdma_transport_class.setup(&args);
	if (PTR_ERR(client.xprt) == -ENOMEM)
		client.xprt = xprtrdma_transport_class.setup(&args);
	fake_check(!IS_ERR(client.xprt), "the mount fails");
	client.xprt->xid = htonl(GREETING_XID);
	client.xprt->bc_serv = &client.callback_service;
	client.xprt->ops->bc_setup(client.xprt, 1);
}

static void ask_to_connect(void)
{
	client.xprt->ops->connect(client.xprt, &(struct rpc_task){ .tk_client = &nfs });
}

void client_connect(void)
{
	ask_to_connect();
	fake_run(0);
	responder_serve();
	fake_check(xprt_connected(client.xprt), "the client does not connect");
}

void client_finish(void)
{
	while (!list_empty(&client.rpcs))
		rpc_end(list_first_entry(&client.rpcs, struct rpc, node));
	xprt_put(client.xprt);
	fake_finish();
}

static void add_pages(struct xdr_buf *buf, struct page **pages, u32 base, u32 length, u32 tail)
{
	for (u32 i = 0; length && i * PAGE_SIZE < base + length; i++)
		pages[i] = fake_page_alloc();
	buf->pages = pages;
	buf->page_base = base;
	buf->page_len = length;
	buf->tail[0] = (struct kvec){ buf->head->iov_base + buf->head->iov_len, tail };
	buf->buflen += length + tail;
}

static void encode(struct rpc *rpc, u32 spare)
{
	struct xdr_buf *call = &rpc->rqst.rq_snd_buf, *reply = &rpc->rqst.rq_rcv_buf;
	const struct shape *shape = &rpc->shape;

	xdr_buf_init(call, rpc->rqst.rq_buffer, CALL_HEAD);
	add_pages(call, rpc->call_pages, shape->page_base, shape->call_payload,
		  call_length(shape) - CALL_HEAD - shape->call_payload);
	call->len = call->buflen;
	call->flags = XDRBUF_WRITE;
	write_bytes_to_xdr_buf(call, 0, call_bytes(rpc->xid, shape), call->len);

	xdr_buf_init(reply, rpc->rqst.rq_rbuffer, HEAD_ESTIMATE);
	add_pages(reply, rpc->reply_pages, shape->page_base, shape->reply_payload + spare, XDR_UNIT);
	reply->flags = XDRBUF_READ;
	memcpy(&rpc->rqst.rq_private_buf, reply, sizeof(*reply));
}

struct rpc *rpc_start(u32 xid, struct shape shape, u32 spare)
{
	static const struct rpc_procinfo procedure = { "TEST" };
	const struct rpc_xprt_ops *ops = client.xprt->ops;
	struct rpc *rpc = malloc(sizeof(*rpc));

	*rpc = (struct rpc){
		.rqst = { client.xprt, &rpc->task, shape.whole ? &signing : &plain,
			  .rq_callsize = CALL_HEAD + XDR_UNIT + CALL_TAIL,
			  .rq_rcvsize = HEAD_ESTIMATE + XDR_UNIT, .rq_xid = htonl(xid) },
		.task = { &rpc->rqst, &nfs, { &procedure }, .tk_runstate = BIT(RPC_TASK_NEED_RECV),
			  .async = !shape.synchronous },
		.shape = shape,
		.xid = xid,
	};
	fake_check(!ops->buf_alloc(&rpc->task) || !ops->buf_alloc(&rpc->task), "an RPC has no buffer");
	encode(rpc, spare);
	fake_check(!ops->prepare_request(&rpc->rqst, &rpc->rqst.rq_rcv_buf), "an RPC is refused");
	list_add_tail(&rpc->rqst.rq_recv, &client.xprt->recv_queue);
	list_add_tail(&rpc->node, &client.rpcs);
	return rpc;
}

bool rpc_is_answered(const struct rpc *rpc)
{
	return !test_bit(RPC_TASK_NEED_RECV, &rpc->task.tk_runstate);
}

void rpc_end(struct rpc *rpc)
{
	fake_check(!rpc->rqst.pins, "a request stays pinned");
	list_del(&rpc->rqst.rq_recv);
	client.xprt->ops->buf_free(&rpc->task);
	for (u32 i = 0; rpc->call_pages[i]; i++)
		put_page(rpc->call_pages[i]);
	for (u32 i = 0; rpc->reply_pages[i]; i++)
		put_page(rpc->reply_pages[i]);
	list_del(&rpc->node);
	free(rpc);
}

/* Nothing is sent while the transport says to wait, so a lost wake-up shows as a stall. */
void client_transmit(void)
{
	struct rpc *rpc;

	if (!xprt_connected(client.xprt))
		ask_to_connect();
	list_for_each_entry(rpc, &client.rpcs, node) {
		int status;

		if (!xprt_connected(client.xprt) || test_bit(XPRT_WRITE_SPACE, &client.xprt->state))
			break;
		if (rpc_is_answered(rpc) || xprtrdma_slot_of(&rpc->rqst)->in_flight)
			continue;
		status = client.xprt->ops->send_request(&rpc->rqst);
		fake_check(!status || status == -EAGAIN || status == -ENOBUFS || status == -ENOTCONN,
			   "error %d would end an RPC on a hard mount", status);
	}
	fake_run(0);
}

static void check_reply(const struct rpc *rpc)
{
	const struct rpc_rqst *rqst = &rpc->rqst;

	fake_check(!rpc->task.tk_rpc_status, "an RPC fails");
	fake_check(rqst->rq_reply_bytes_recvd == reply_length(&rpc->shape),
		   "a reply has %zu bytes, not %u", rqst->rq_reply_bytes_recvd,
		   reply_length(&rpc->shape));
	check_xdr("a reply", &rqst->rq_rcv_buf, reply_bytes(rpc->xid, &rpc->shape),
		  REPLY_HEAD + rpc->shape.reply_payload);
}

void client_complete(void)
{
	unsigned long deadline = jiffies + PATIENCE_MS;
	struct rpc *rpc, *next;

	while (!list_empty(&client.rpcs)) {
		bool progress = false;

		fake_check(time_before(jiffies, deadline), "an RPC is never answered");
		client_transmit();
		responder_serve();
		list_for_each_entry_safe(rpc, next, &client.rpcs, node) {
			if (!rpc_is_answered(rpc))
				continue;
			check_reply(rpc);
			rpc_end(rpc);
			progress = true;
		}
		fake_run(progress ? 0 : PAUSE_MS);
	}
}

struct xprtrdma_servers *xprtrdma_servers_of(struct net *net)
{
	return &servers;
}

void xprtrdma_report_end(struct xprtrdma_conn *conn)
{
	if (conn->cause.reason != RPCRDMA_CAUSE_CLOSED && !client.losses++)
		client.first_loss = conn->cause;
}

void xprtrdma_report_refusal(struct xprtrdma_conn *conn, const struct rpc_rqst *rqst, u32 error)
{
	client.refusals++;
}

void xprtrdma_report_unmappable(struct xprtrdma_conn *conn, const struct rpc_rqst *rqst, int error)
{
	client.unmappable++;
}

void xprtrdma_report_step(struct xprtrdma_link *link, enum xprtrdma_event event,
			  enum xprtrdma_state next)
{
}

void xprtrdma_report_no_attempt(struct xprtrdma_link *link) {}
void xprtrdma_report_open(struct xprtrdma_conn *conn) {}
void xprtrdma_report_rail(const struct xprtrdma_route *route, const struct rpcrdma_cause *cause) {}
void xprtrdma_report_poison(struct xprtrdma_conn *conn, const struct rpc_rqst *rqst) {}
void xprtrdma_status_mountstats(struct rpc_xprt *xprt, struct seq_file *seq) {}
