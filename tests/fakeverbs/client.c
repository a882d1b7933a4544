// SPDX-License-Identifier: GPL-2.0
/* What SUNRPC does with a transport, and what the client's history would hold. */
#include <rpcrdma/history.h>
#include <rpcrdma/log.h>
#include <xprtrdma/base/workqueues.h>
#include <xprtrdma/link/changes.h>
#include <xprtrdma/link/session.h>
#include <xprtrdma/link/siblings.h>
#include <xprtrdma/link/status.h>
#include <xprtrdma/link/transport.h>
#include <xprtrdma/rails/control.h>
#include <xprtrdma/rdma/keys.h>

#include "client.h"
#include "nfsd.h"
#include "socket.h"

/* SUNRPC guesses too much for the head of a reply. */
#define HEAD_ESTIMATE	(REPLY_HEAD + 32)
#define PATIENCE_MS	30000
#define PAUSE_MS	50
#define LOAD_XID	0x10000

struct client client;
struct rpcrdma_status_list xprtrdma_links = RPCRDMA_STATUS_LIST_INIT(xprtrdma_links);

static struct xprtrdma_servers servers;
static const struct rpc_timeout timeout = { 60 * HZ, 60 * HZ };
static const struct rpc_authops no_security = { RPC_AUTH_NULL }, gss = { RPC_AUTH_GSS };
static struct rpc_cred plain = { &(struct rpc_auth){ &no_security } };
static struct rpc_cred signing = { &(struct rpc_auth){ &gss, RPC_AUTH_GSS_KRB5I } };

void client_start(const struct fake_adapter *adapter)
{
	static struct xprtrdma_tunables defaults;

	if (!defaults.slots)
		defaults = xprtrdma_tunables;
	xprtrdma_tunables = defaults;
	fake_start(adapter);
	xprtrdma_workqueues_create();
	fake.polls_atomically = true;
	client = (struct client){ .grant = 128, .invalidates = true, .has_session = true };
	client.nfs = (struct rpc_clnt){ &timeout, NFS_PROGRAM, 3 };
	tcp = (struct tcp){};
	nfsd_start();
	servers = (struct xprtrdma_servers){};
	xprtrdma_servers_init(&servers);
	xprtrdma_keys_register();
	INIT_LIST_HEAD(&client.rpcs);
	INIT_LIST_HEAD(&client.callback_service.sv_cb_list);
}

/* An allocation fails only once, so a second try succeeds. */
void client_mount(void)
{
	struct sockaddr_storage server = fake_address(0, 1);
	struct xprt_create args = { NULL, (struct sockaddr *)&server, sizeof(struct sockaddr_in) };

	rpc_set_port(&server, FAKE_PORT);
	client.xprt = xprtrdma_transport_class.setup(&args);
	if (PTR_ERR(client.xprt) == -ENOMEM)
		client.xprt = xprtrdma_transport_class.setup(&args);
	fake_check(!IS_ERR(client.xprt), "the mount fails");
	client.xprt->xid = htonl(GREETING_XID);
	client.xprt->bc_serv = client.has_session ? &client.callback_service : NULL;
	client.nfs.cl_xprt = client.xprt;
	if (!client.link_count && client.has_session)
		client.xprt->ops->bc_setup(client.xprt, 1);
	client.links[client.link_count++] = client.xprt;
}

static void ask_to_connect(void)
{
	for (u32 i = 0; i < client.link_count; i++) {
		struct rpc_xprt *xprt = client.links[i];

		xprt->woken = false;
		if (!xprt_connected(xprt))
			xprt->ops->connect(xprt, &(struct rpc_task){ .tk_client = &client.nfs });
	}
}

static bool is_woken(void)
{
	for (u32 i = 0; i < client.link_count; i++)
		if (client.links[i]->woken)
			return true;
	return false;
}

int client_ping(void)
{
	struct rpc_task task = { .tk_client = &client.nfs, .tk_start = ktime_get(), .soft_connect = true };

	while (!xprt_connected(client.xprt) && !task.tk_status) {
		client.xprt->woken = false;
		client.xprt->ops->connect(client.xprt, &task);
		while (!task.tk_status && !fake_wait(client.xprt->woken, PAUSE_MS))
			responder_serve();
	}
	return task.tk_status;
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
	while (client.link_count)
		xprt_put(client.links[--client.link_count]);
	xprtrdma_servers_clear(&servers);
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
		.task = { &rpc->rqst, &client.nfs, { &procedure }, .tk_runstate = BIT(RPC_TASK_NEED_RECV),
			  .tk_start = ktime_get(), .async = !shape.synchronous },
		.shape = shape,
		.xid = xid,
	};
	fake_check(!ops->buf_alloc(&rpc->task) || !ops->buf_alloc(&rpc->task), "an RPC has no buffer");
	encode(rpc, spare);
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
	rpc->rqst.rq_xprt->ops->buf_free(&rpc->task);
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

	ask_to_connect();
	list_for_each_entry(rpc, &client.rpcs, node) {
		struct rpc_xprt *xprt = rpc->rqst.rq_xprt;
		int status;

		if (!xprt_connected(xprt) || test_bit(XPRT_WRITE_SPACE, &xprt->state) ||
		    rpc_is_answered(rpc) || xprtrdma_slot_of(&rpc->rqst)->conn)
			continue;

		status = xprt->ops->send_request(&rpc->rqst);
		if (xprtrdma_slot_of(&rpc->rqst)->conn && rpc->sends++)
			client.resent++;
		fake_check(!status || status == -EAGAIN || status == -ENOBUFS || status == -ENOTCONN,
			   "error %d would end an RPC on a hard mount", status);
	}
	fake_run(0);
}

void client_serve_callbacks(void)
{
	struct list_head *callbacks = &client.callback_service.sv_cb_list;
	struct rpc_rqst *rqst;

	while ((rqst = list_first_entry_or_null(callbacks, struct rpc_rqst, rq_bc_list))) {
		list_del(&rqst->rq_bc_list);
		rqst->rq_snd_buf.len = rqst->rq_private_buf.len;
		read_bytes_from_xdr_buf(&rqst->rq_rcv_buf, 0, rqst->rq_snd_buf.head->iov_base,
					rqst->rq_snd_buf.len);
		client.xprt->ops->send_request(rqst);
		client.xprt->ops->bc_free_rqst(rqst);
	}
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

/* Returns true if any RPC was answered. */
static bool collect(void)
{
	u32 before = client.answered;
	struct rpc *rpc, *next;

	list_for_each_entry_safe(rpc, next, &client.rpcs, node) {
		client.longest_wait_ms = max(client.longest_wait_ms, ktime_get() - rpc->task.tk_start);
		if (!rpc_is_answered(rpc))
			continue;
		check_reply(rpc);
		rpc_end(rpc);
		client.answered++;
	}
	return client.answered != before;
}

void client_complete(void)
{
	unsigned long deadline = jiffies + PATIENCE_MS;

	while (!list_empty(&client.rpcs)) {
		fake_check(time_before(jiffies, deadline), "an RPC is never answered");
		client_transmit();
		responder_serve();
		if (!collect())
			fake_wait(is_woken(), PAUSE_MS);
	}
}

void client_idle(u32 ms)
{
	client_complete();
	for (unsigned long end = jiffies + ms; time_before(jiffies, end); fake_run(2 * PAUSE_MS))
		responder_serve();
}

static void keep_busy(struct rpc_xprt *xprt)
{
	static u32 xid = LOAD_XID;
	struct rpc *rpc;

	client.xprt = xprt;
	list_for_each_entry(rpc, &client.rpcs, node)
		if (rpc->rqst.rq_xprt == xprt)
			return;
	rpc_start(++xid, (struct shape){ 5000, 0 }, 0);
	rpc_start(++xid, (struct shape){ 0, 5000 }, 0);
}

void client_load(u32 ms)
{
	unsigned long end = jiffies + ms;

	while (time_before(jiffies, end)) {
		responder_serve();
		collect();
		for (u32 i = 0; i < client.link_count; i++)
			keep_busy(client.links[i]);
		client_transmit();
		fake_wait(is_woken(), min(end - jiffies, PAUSE_MS));
	}
}

struct xprtrdma_servers *xprtrdma_servers_of(struct net *net)
{
	return &servers;
}

bool xprtrdma_is_changing(const struct rpc_task *task)
{
	return client.changing;
}

void xprtrdma_session_attend(struct xprtrdma_link *link)
{
	client.rebinds += link->session.is_unbound;
}

bool xprtrdma_session_is_bound_by(const struct rpc_task *task)
{
	return true;
}

static void count_end(const struct rpcrdma_cause *cause)
{
	if (rpcrdma_cause_is_move(cause))
		client.moves++;
	else if (cause->reason != RPCRDMA_CAUSE_CLOSED && !client.losses++)
		client.first_loss = *cause;
}

void rpcrdma_history_add(const struct rpcrdma_event *event)
{
	if (event->kind == RPCRDMA_EVENT_CLOSED || event->kind == RPCRDMA_EVENT_LOST ||
	    event->kind == RPCRDMA_EVENT_FAILED)
		count_end(&event->cause);
	if (event->outage_ms)
		client.last_outage_ms = event->outage_ms;
	client.refusals += event->kind == RPCRDMA_EVENT_REFUSED;
	client.unmappable += event->kind == RPCRDMA_EVENT_UNMAPPABLE;
	if (event->kind == RPCRDMA_EVENT_GPU_FAILED)
		client.gpu_error = event->cause.error;
	client.rails_down += event->kind == RPCRDMA_EVENT_RAIL_DOWN;
	if (event->kind == RPCRDMA_EVENT_RAIL_AVOIDED)
		client.avoided_for = event->cause.reason;
	client.rails_avoided += event->kind == RPCRDMA_EVENT_RAIL_AVOIDED;
	client.falls_to_tcp += event->kind == RPCRDMA_EVENT_ON_TCP;
	client.rails_up += event->kind == RPCRDMA_EVENT_RAIL_UP;
}

bool rpcrdma_log(const struct rpcrdma_event *event, const char *format, ...)
{
	client.tcp_lines += !client.log_is_full && event->kind == RPCRDMA_EVENT_ON_TCP;
	return !client.log_is_full;
}

void xprtrdma_session_init(struct xprtrdma_link *link) {}
void xprtrdma_siblings_init(struct xprtrdma_link *link) {}
void xprtrdma_siblings_attend(struct xprtrdma_link *link, struct rpc_task *task) {}
void xprtrdma_status_mountstats(struct rpc_xprt *xprt, struct seq_file *seq) {}
