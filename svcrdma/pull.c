// SPDX-License-Identifier: GPL-2.0
/*
 * Puts a call together from its inline part and its Read chunks, before any nfsd
 * thread sees it.
 *
 * No call passes one that waits for the window or the budget. That could otherwise
 * fall so far behind that RPCSEC_GSS would drop it as a replay.
 */
#include "pool.h"
#include "pull.h"
#include "queue.h"
#include "reply.h"
#include "trace.h"

/* How far we read ahead of nfsd. With slow disks, the rest stays in the clients' memory. */
#define PULL_WINDOW (4 * RPCRDMA_MAX_PAYLOAD)

/* The largest RPC header. Some kernels parse it from the head, and check little. */
#define MIN_HEAD 1024U

static void svcrdma_pull_leave_window(struct svcrdma_call *call)
{
	lockdep_assert_held(&call->conn->mutex);
	call->conn->window -= call->window;
	call->window = 0;
}

/*
 * RPCSEC_GSS copies all that the head has of a context's token into one page, before it
 * checks anything. Those calls are to procedure 0, which has no use for a shifted chunk.
 */
static bool svcrdma_pull_overruns_gss(const struct kvec *head)
{
	return head->iov_len > PAGE_SIZE && !((const __be32 *)head->iov_base)[5];
}

static void svcrdma_pull_check(struct svcrdma_call *call)
{
	const __be32 *words = call->pull.message.head[0].iov_base;

	if (be32_to_cpu(words[0]) == call->header.xid && be32_to_cpu(words[1]) == RPC_CALL &&
	    !svcrdma_pull_overruns_gss(call->pull.message.head)) {
		svcrdma_call_ready(call);
		return;
	}
	svcrdma_pull_leave_window(call);
	svcrdma_reply_refuse(call, RPCRDMA_ERR_CHUNK);
}

/* The CPU writes only now, as its bytes may share a cache line with the device's. */
static void svcrdma_pull_finish(struct svcrdma_call *call)
{
	const struct svcrdma_layout *layout = &call->pull.layout;
	const struct svcrdma_move *move;
	u32 zero = 0;

	for (move = layout->moves; move < layout->moves + layout->count; move++) {
		if (move->kind == SVCRDMA_MOVE_INLINE)
			rpcrdma_copy_to_xdr(&call->pull.message, move->local, call->header.pages,
					    move->remote, move->length);
		else if (move->kind == SVCRDMA_MOVE_PAD)
			write_bytes_to_xdr_buf(&call->pull.message, move->local, &zero,
					       move->length);
	}
	svcrdma_pull_check(call);
}

static void svcrdma_pull_admit(struct svcrdma_conn *conn);

static void svcrdma_pull_retire(struct svcrdma_conn *conn, struct svcrdma_work *work)
{
	struct svcrdma_call *call = container_of(work, struct svcrdma_call, pull.work);

	svcrdma_call_count_time(call, &call->times.pull);
	svcrdma_pull_finish(call);
	svcrdma_pull_admit(conn);
}

static bool svcrdma_pull_is_needless(const struct rpcrdma_header *header)
{
	return header->type == RPCRDMA_MSG && !header->read_count &&
	       rpcrdma_inline_length(header) >= SVCRDMA_MIN_CALL &&
	       PAGE_SIZE - header->body % PAGE_SIZE >= MIN_HEAD;
}

/* A shifted call gets a head of two adjacent pages, so that it is no shorter than over TCP. */
static int svcrdma_pull_alloc(struct svcrdma_job *job, gfp_t gfp)
{
	const struct svcrdma_layout *layout = &job->layout;
	struct page *pair;
	int i;

	if (svcrdma_pool_take(&job->pages, layout->start + layout->length, gfp))
		return -ENOMEM;
	rpcrdma_xdr_view(&job->message, job->pages.pages, layout->start, layout->length);
	if (!layout->start)
		return 0;

	pair = alloc_pages(gfp, 1);
	if (!pair) {
		rpcrdma_pages_put(&job->pages);
		return -ENOMEM;
	}
	split_page(pair, 1);
	for (i = 0; i < 2; i++) {
		put_page(job->pages.pages[i]);
		job->pages.pages[i] = pair + i;
	}
	job->message.head[0].iov_base = page_address(pair) + layout->start;
	job->message.head[0].iov_len += PAGE_SIZE;
	job->message.pages++;
	job->message.page_len -= PAGE_SIZE;
	return 0;
}

/* For a call that has its layout and its pages. */
static void svcrdma_pull_read(struct svcrdma_call *call)
{
	struct svcrdma_conn *conn = call->conn;
	struct svcrdma_job *job = &call->pull;

	if (!job->layout.uses_rdma) {
		svcrdma_pull_finish(call);
		return;
	}
	svcrdma_trace_read_list(conn, &call->header);
	call->window = job->layout.length;
	conn->window += call->window;
	job->work.xid = call->header.xid;
	job->work.retire = svcrdma_pull_retire;
	svcrdma_queue_submit(conn, job);
}

/* To wait for so many pages under the mutex would hold up every thread that replies. */
static void svcrdma_pull_start(struct svcrdma_call *call)
{
	const struct rpcrdma_header *header = &call->header;
	struct svcrdma_conn *conn = call->conn;
	struct svcrdma_job *job = &call->pull;

	if (svcrdma_pull_is_needless(header)) {
		rpcrdma_xdr_view(&job->message, call->receive.buffer.pages, header->body,
				 rpcrdma_inline_length(header));
		svcrdma_pull_check(call);
	} else if (svcrdma_job_reserve(job, header)) {
		svcrdma_conn_fault(conn, RPCRDMA_CAUSE(NO_MEMORY, .xid = header->xid));
	} else if (!svcrdma_layout_call(&job->layout, header, conn->max_call)) {
		svcrdma_reply_refuse(call, RPCRDMA_ERR_CHUNK);
	} else if (svcrdma_pull_alloc(job, GFP_NOWAIT | __GFP_NOWARN)) {
		conn->starved = call;
		svcrdma_budget_call_back(&conn->claim);
	} else {
		svcrdma_pull_read(call);
	}
}

/* The most pages that a call and its reply can hold beyond the connection's buffers, in bytes. */
static u32 svcrdma_pull_charge(const struct svcrdma_call *call)
{
	const struct rpcrdma_header *header = &call->header;
	u64 in = 0, out = header->reply.length, limit = call->conn->max_call;
	u32 i;

	for (i = 0; i < header->read_count; i++)
		in += header->reads[i].length;
	for (i = 0; i < header->write_count; i++)
		out += header->writes[i].length;
	if (!svcrdma_pull_is_needless(header))
		in = PAGE_ALIGN(min(in + rpcrdma_inline_length(header), limit)) + PAGE_SIZE;
	if (out)
		out = PAGE_ALIGN(min(out, limit)) + 2 * PAGE_SIZE;
	return in + out;
}

static bool svcrdma_pull_may_start(struct svcrdma_call *call)
{
	struct svcrdma_conn *conn = call->conn;
	u32 charge = svcrdma_pull_charge(call);

	if ((call->header.read_count && conn->window >= PULL_WINDOW) ||
	    (charge && !svcrdma_budget_take(&conn->claim, charge)))
		return false;
	call->pull.charge = charge;
	return true;
}

static void svcrdma_pull_admit(struct svcrdma_conn *conn)
{
	struct svcrdma_call *call;

	lockdep_assert_held(&conn->mutex);
	while (!conn->starved && !conn->shut &&
	       (call = list_first_entry_or_null(&conn->arrived, struct svcrdma_call, node)) &&
	       svcrdma_pull_may_start(call)) {
		list_del(&call->node);
		/* If whole calls are waiting, it is nfsd that has held this one up. */
		svcrdma_call_count_time(call, list_empty(&conn->ready) ? &call->times.pull :
									 &call->times.queue);
		svcrdma_pull_start(call);
	}
}

/* The fence cancels this before it frees the call. */
static void svcrdma_pull_feed_starved(struct svcrdma_conn *conn)
{
	struct svcrdma_call *call = conn->starved;
	int error;

	mutex_unlock(&conn->mutex);
	error = svcrdma_pull_alloc(&call->pull, GFP_KERNEL);
	mutex_lock(&conn->mutex);
	conn->starved = NULL;
	if (error)
		svcrdma_conn_fault(conn, RPCRDMA_CAUSE(NO_MEMORY, .xid = call->header.xid));
	else if (!conn->shut)
		svcrdma_pull_read(call);
}

static void svcrdma_pull_on_grant(struct work_struct *work)
{
	struct svcrdma_conn *conn = container_of(work, struct svcrdma_conn, claim.granted);

	mutex_lock(&conn->mutex);
	if (conn->starved)
		svcrdma_pull_feed_starved(conn);
	svcrdma_pull_admit(conn);
	mutex_unlock(&conn->mutex);
}

void svcrdma_pull_init(struct svcrdma_conn *conn)
{
	conn->claim.share = &conn->client->share;
	INIT_WORK(&conn->claim.granted, svcrdma_pull_on_grant);
}

void svcrdma_pull_submit(struct svcrdma_call *call)
{
	struct svcrdma_conn *conn = call->conn;

	lockdep_assert_held(&conn->mutex);
	WRITE_ONCE(conn->last_was_pulled, call->header.read_count > 0);
	if (list_empty(&conn->arrived) && !conn->starved && svcrdma_pull_may_start(call)) {
		svcrdma_pull_start(call);
		return;
	}
	list_add_tail(&call->node, &conn->arrived);
	/* The share may have grown since the first of them asked. */
	svcrdma_pull_admit(conn);
}

/* A thread has the call, which makes room for the next. */
void svcrdma_pull_taken(struct svcrdma_call *call)
{
	struct svcrdma_conn *conn = call->conn;

	lockdep_assert_not_held(&conn->mutex);
	if (!call->window)
		return;
	mutex_lock(&conn->mutex);
	svcrdma_pull_leave_window(call);
	svcrdma_pull_admit(conn);
	mutex_unlock(&conn->mutex);
}
