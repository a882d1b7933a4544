// SPDX-License-Identifier: GPL-2.0
/* What the listener and nfsd do with a connection, and what the server's reports would say. */
#include <svcrdma/delegate.h>
#include <svcrdma/dispatch.h>
#include <svcrdma/lineage.h>
#include <svcrdma/linger.h>
#include <svcrdma/mtu.h>
#include <svcrdma/pool.h>
#include <svcrdma/proof.h>
#include <svcrdma/reply.h>
#include <svcrdma/report.h>

#include "server.h"

#define GREETING_XID 0x67000000

struct server server;

static struct svc_serv nfsd = { MIB + PAGE_SIZE };
void server_start(const struct fake_adapter *adapter)
{
	static struct svcrdma_tunables defaults;

	if (!defaults.credits) {
		svcrdma_tunables_register();
		defaults = svcrdma_tunables;
	}
	svcrdma_tunables = defaults;
	svcrdma_counters = (struct svcrdma_counters){};
	fake_start(adapter);
	svcrdma_workqueue = alloc_workqueue("svcrdma", WQ_UNBOUND, 0);
	svcrdma_proof_create_workqueue();
	server = (struct server){ .listener.xpt_server = &nfsd };
	server.queue = svcrdma_accept_create(&server.listener);
	server_add_caller(2);
}

struct caller *server_add_caller(u8 host)
{
	struct caller *caller = &server.callers[server.caller_count];

	fake_check(server.caller_count++ < MAX_CALLERS, "too many callers");
	caller->host = host;
	caller->asks_for = 128;
	INIT_LIST_HEAD(&caller->requests);
	server_turn_to(caller);
	return caller;
}

bool server_turn_to(struct caller *caller)
{
	if (caller == server.callers + server.caller_count)
		return false;

	server.caller = caller;
	server.conn = caller->conn;
	fake.id = caller->conn && caller->conn->state != SVCRDMA_GONE ? caller->conn->cm_id : NULL;
	return true;
}

static void close_connection(void)
{
	struct svcrdma_conn *conn = server.conn;

	if (!conn)
		return;

	if (server.caller->accepted) {
		svcrdma_lifecycle_detach(conn);
		svcrdma_conn_put(conn);
	}
	fake_await(conn->state == SVCRDMA_GONE);
	svcrdma_conn_put(conn);
	server.caller->accepted = false;
	server.caller->conn = NULL;
	server.conn = NULL;
}

/* The caller keeps a reference of its own, so that a test can look at what has become of it. */
bool server_request(void)
{
	struct caller *caller = server.caller;
	struct rdma_conn_param request;
	struct rdma_cm_id *id;

	close_connection();
	if (svcrdma_accept_is_full(server.queue))
		return false;

	id = fake_cm_request(caller->host, &request);
	if (IS_ERR(id))
		return false;

	caller->conn = svcrdma_lifecycle_create(id, &request, &server.listener);
	if (!caller->conn) {
		rdma_destroy_id(id);
		return false;
	}
	kref_get(&caller->conn->ref);
	svcrdma_accept_add(server.queue, caller->conn);
	svcrdma_proof_begin(caller->conn);
	caller->connections++;
	caller->grant = 1;
	return server_turn_to(caller);
}

struct caller *server_accept(void)
{
	struct caller *caller = server.callers;
	struct svcrdma_conn *conn;

	while (test_bit(XPT_CONN, &server.listener.xpt_flags) &&
	       (conn = svcrdma_accept_take(server.queue))) {
		if (!svcrdma_lifecycle_attach(conn, &server.listener)) {
			svcrdma_conn_put(conn);
			continue;
		}
		/* Most tests want a call looked at without running a thread. */
		if (!server.threads_poll)
			svcrdma_delegate_stop(conn);
		while (caller->conn != conn)
			caller++;
		caller->accepted = true;
		return caller;
	}
	return NULL;
}

bool server_connect(void)
{
	if (!server_request())
		return false;

	fake_await(server.conn->state != SVCRDMA_NEW);
	fake_run(0);
	fake_await(server.conn->closed || server.caller->accepted || server_accept());
	return server.caller->accepted;
}

bool server_greet(u32 flags)
{
	u64 proof = rpcrdma_proof(&fake.key, fake.challenge);
	const __be32 call[] = {
		htonl(GREETING_XID), 0, htonl(2), htonl(100003), htonl(3), 0, 0, 0, 0, 0,
		htonl(RPCRDMA_GREETING_MAGIC), htonl(proof >> 32), htonl(proof), htonl(flags),
	};
	static struct message message;
	struct svc_rqst *thread;

	message_init(&message, GREETING_XID, server.caller->asks_for);
	message_append(&message, call, sizeof(call));
	message_append_trailer(&message, proof);
	server.caller->proof = proof;
	if (fake.gives_lineage)
		server.caller->greeted_on = server.caller->connections;
	message_send(&message);
	fake_run(0);
	thread = thread_take();
	if (thread)
		thread_reply(thread, &(struct shape){});
	fake_run(0);
	if (!message_receive(&message))
		return false;
	server.caller->grant = message.credits;
	return true;
}

struct caller *server_add_ours(u8 host)
{
	struct caller *caller = server_add_caller(host);

	fake.gives_lineage = true;
	fake_check(server_connect() && server_greet(RPCRDMA_TAKE_OVER), "our client is refused");
	return caller;
}

void server_close_listener(void)
{
	svcrdma_accept_close(server.queue);
	svcrdma_accept_put(server.queue);
	server.queue = NULL;
}

/* Only an empty budget grants a claim that exceeds it. */
static void check_budget_is_whole(void)
{
	struct svcrdma_account share;
	struct svcrdma_claim claim = { .share = &share };

	svcrdma_account_init(&share);
	fake_check(svcrdma_budget_take(&claim, U32_MAX), "part of the budget is lost");
	svcrdma_budget_return(&share, U32_MAX);
}

void server_finish(void)
{
	if (server.queue)
		server_close_listener();
	for_each_caller(caller) {
		close_connection();
		while (!list_empty(&caller->requests))
			request_end(list_first_entry(&caller->requests, struct request, node));
	}
	svcrdma_pool_empty();
	svcrdma_linger_stop();
	svcrdma_lineage_forget_all();
	svcrdma_client_forget_all();
	fake_run(fake.work_latency);
	fake_finish();
	check_budget_is_whole();
}

struct svc_rqst *thread_take(void)
{
	struct svc_xprt *xprt = &server.conn->xprt;

	while (test_bit(XPT_DATA, &xprt->xpt_flags) && !test_bit(XPT_CLOSE, &xprt->xpt_flags) &&
	       svcrdma_conn_has_write_space(server.conn)) {
		struct svc_rqst *thread = calloc(1, sizeof(*thread));
		const struct xdr_buf *call = &thread->rq_arg;

		thread->rq_xprt = xprt;
		if (svcrdma_dispatch_call(thread) > 0) {
			fake_check(call->len == call->head->iov_len + call->page_len &&
				   call->len <= nfsd.sv_max_mesg && call->head->iov_len >= 2 * XDR_UNIT,
				   "nfsd is given a call of the wrong length");
			kref_get(&server.conn->ref);
			return thread;
		}
		free(thread);
	}
	return NULL;
}

static u32 thread_xid(const struct svc_rqst *thread)
{
	return ntohl(*(__be32 *)thread->rq_arg.head->iov_base);
}

/* nfsd gives up its pages as far as rq_next_page, and writes its next reply over the others. */
void thread_drop(struct svc_rqst *thread)
{
	svcrdma_dispatch_release(thread->rq_xprt, thread->rq_xprt_ctxt);
	for (struct page **page = thread->rq_respages; *page; page++) {
		if (page >= thread->rq_next_page)
			memset(page_address(*page), 0, PAGE_SIZE);
		put_page(*page);
	}
	svcrdma_conn_put(svcrdma_conn_of(thread->rq_xprt));
	free(thread);
}

void thread_reply(struct svc_rqst *thread, const struct shape *shape)
{
	u32 pages = rpcrdma_page_count(shape->page_base + shape->reply_payload);
	struct xdr_buf *reply = &thread->rq_res;

	for (u32 i = 0; i < 1 + pages; i++)
		thread->rq_respages[i] = fake_page_alloc();
	xdr_buf_init(reply, page_address(*thread->rq_next_page++), REPLY_HEAD);
	reply->pages = thread->rq_next_page;
	reply->page_base = shape->page_base;
	reply->page_len = shape->reply_payload;
	reply->len = reply_length(shape);
	reply->tail[0] = (struct kvec){ reply->head->iov_base + REPLY_HEAD,
					reply->len - REPLY_HEAD - reply->page_len };
	write_bytes_to_xdr_buf(reply, 0, reply_bytes(thread_xid(thread), shape), reply->len);
	if (!shape->whole)
		svcrdma_reply_note_payload(thread, REPLY_HEAD, shape->reply_payload);
	svcrdma_reply_send(thread);
	thread_drop(thread);
}

void thread_serve(struct svc_rqst *thread)
{
	const struct request *request = request_find(thread_xid(thread));

	fake_check(thread->rq_arg.len == call_length(&request->shape), "a call has the wrong length");
	check_xdr("a call", &thread->rq_arg, call_bytes(request->xid, &request->shape),
		  thread->rq_arg.len);
	thread_reply(thread, &request->shape);
}

void svcrdma_report_end(struct svcrdma_conn *conn, enum svcrdma_state state,
			const struct rpcrdma_cause *cause, u32 calls)
{
	if (cause->reason != RPCRDMA_CAUSE_SERVICE_CLOSED && !server.losses++)
		server.first_loss = *cause;
}

const char *svcrdma_report_procedure(const struct rpcrdma_header *header)
{
	return NULL;
}

void svcrdma_report_insecure(const struct svcrdma_conn *conn)
{
	server.insecure++;
}

void svcrdma_report_unkept(const struct svcrdma_conn *conn, int error)
{
	server.unkept++;
}

void svcrdma_report_open(struct svcrdma_conn *conn) {}
void svcrdma_mtu_check(struct svcrdma_conn *conn) {}
