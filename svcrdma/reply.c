// SPDX-License-Identifier: GPL-2.0
/*
 * All that the server sends: replies, refusals and callbacks. The inline part is
 * copied to a premapped buffer; what goes by RDMA Write stays where it is, under
 * our own page references.
 */
#include <rpcrdma/compat.h>
#include <rpcrdma/credits.h>
#include <rpcrdma/drain.h>

#include "queue.h"
#include "replay.h"
#include "reply.h"
#include "report.h"
#include "trace.h"

/* Each has its first page, so that a shortage of memory or mappings stops no short reply. */
#define PREALLOC_REPLIES 8U

struct svcrdma_reply {
	struct svcrdma_job job;
	struct list_head sibling;	/* on conn->replies */
	struct rpcrdma_buffer buffer;
	struct rpcrdma_cursor cursor;
};

static void svcrdma_reply_retire(struct svcrdma_conn *conn, struct svcrdma_work *work)
{
	struct svcrdma_reply *reply = container_of(work, struct svcrdma_reply, job.work);

	lockdep_assert_held(&conn->mutex);
	if (reply->job.layout.uses_rdma)
		svcrdma_job_count_sent(conn, &reply->job);
	svcrdma_job_put_pages(conn, &reply->job);
	reply->job.layout.uses_rdma = false;
	rpcrdma_buffer_claim(&reply->buffer, svcrdma_conn_device(conn), reply->job.layout.length);
	list_add(&work->node, &conn->free_replies);
	WRITE_ONCE(conn->busy_replies, conn->busy_replies - 1);
}

static int svcrdma_reply_add(struct svcrdma_conn *conn)
{
	struct svcrdma_reply *reply = kzalloc(sizeof(*reply), GFP_KERNEL);

	if (!reply)
		return -ENOMEM;
	rpcrdma_buffer_init(&reply->buffer, conn->agreed.send_size, DMA_TO_DEVICE);
	if (rpcrdma_buffer_grow(&reply->buffer, &conn->verbs, 1, GFP_KERNEL)) {
		rpcrdma_buffer_free(&reply->buffer);
		kfree(reply);
		return -ENOMEM;
	}
	reply->job.send = &reply->buffer;
	reply->job.work.operation = RPCRDMA_OP_SEND;
	reply->job.work.retire = svcrdma_reply_retire;
	list_add(&reply->sibling, &conn->replies);
	list_add(&reply->job.work.node, &conn->free_replies);
	conn->reply_count++;
	return 0;
}

int svcrdma_reply_prealloc(struct svcrdma_conn *conn)
{
	lockdep_assert_held(&conn->mutex);
	while (conn->reply_count < PREALLOC_REPLIES)
		if (svcrdma_reply_add(conn))
			return -ENOMEM;
	return 0;
}

static void svcrdma_reply_free(struct svcrdma_conn *conn, struct svcrdma_reply *reply)
{
	list_del(&reply->sibling);
	rpcrdma_buffer_unmap(&reply->buffer, svcrdma_conn_device(conn));
	rpcrdma_buffer_free(&reply->buffer);
	svcrdma_job_free(conn, &reply->job);
	kfree(reply);
	conn->reply_count--;
}

/*
 * Frees those that were not needed since the last time, and the further pages of the rest.
 * One stays free, as the busy ones may be waiting for a signalled Send.
 */
void svcrdma_reply_trim(struct svcrdma_conn *conn)
{
	u32 index = conn->busy_replies;
	struct svcrdma_reply *reply, *next;

	lockdep_assert_held(&conn->mutex);
	list_for_each_entry_safe(reply, next, &conn->free_replies, job.work.node) {
		if (index++ < conn->most_busy_replies)
			continue;
		if (index > PREALLOC_REPLIES && !list_is_singular(&conn->free_replies)) {
			list_del(&reply->job.work.node);
			svcrdma_reply_free(conn, reply);
		} else {
			rpcrdma_buffer_shrink(&reply->buffer, svcrdma_conn_device(conn));
			svcrdma_job_free(conn, &reply->job);
		}
	}
	conn->most_busy_replies = conn->busy_replies;
}

/* A plain Send is not among them: it can arrive and be left without a completion. */
u32 svcrdma_reply_count_unfinished(const struct svcrdma_conn *conn)
{
	const struct svcrdma_reply *reply;
	u32 count = 0;

	lockdep_assert_held(&conn->mutex);
	list_for_each_entry(reply, &conn->replies, sibling)
		count += reply->job.layout.uses_rdma;
	return count;
}

void svcrdma_reply_free_all(struct svcrdma_conn *conn)
{
	struct svcrdma_reply *reply, *next;

	WARN_ON_ONCE(conn->verbs.qp);
	list_for_each_entry_safe(reply, next, &conn->replies, sibling)
		svcrdma_reply_free(conn, reply);
}

/* Further pages are mapped when it is posted. Returns false if the connection is to end. */
static bool svcrdma_reply_fit(struct svcrdma_conn *conn, struct svcrdma_reply *reply, u32 length)
{
	if (length <= rpcrdma_buffer_capacity(&reply->buffer) ||
	    !rpcrdma_buffer_fill(&reply->buffer, &conn->verbs, min(length, conn->agreed.send_size),
				 GFP_KERNEL))
		return true;
	svcrdma_conn_fault(conn, RPCRDMA_CAUSE(NO_MEMORY, .xid = reply->job.work.xid));
	return false;
}

/*
 * Returns one with memory for @length bytes. nfsd stops at half the limit, so only a
 * client that ignores its credits can reach it.
 */
static struct svcrdma_reply *svcrdma_reply_get(struct svcrdma_conn *conn, u32 xid, u32 length)
{
	struct svcrdma_reply *reply;

	lockdep_assert_held(&conn->mutex);
	if (list_empty(&conn->free_replies)) {
		if (conn->reply_count >= 2 * svcrdma_conn_reply_window(conn)) {
			svcrdma_conn_fault(conn, RPCRDMA_CAUSE(CREDIT_OVERRUN, .xid = xid));
			return NULL;
		}
		if (svcrdma_reply_add(conn)) {
			svcrdma_conn_fault(conn, RPCRDMA_CAUSE(NO_MEMORY, .xid = xid));
			return NULL;
		}
	}
	reply = list_first_entry(&conn->free_replies, struct svcrdma_reply, job.work.node);
	reply->job.work.xid = xid;
	if (!svcrdma_reply_fit(conn, reply, length))
		return NULL;
	list_del(&reply->job.work.node);
	WRITE_ONCE(conn->busy_replies, conn->busy_replies + 1);
	/* Without another to follow, its Send would have to be signalled. */
	if (list_empty(&conn->free_replies) && conn->reply_count < RPCRDMA_SIGNAL_INTERVAL)
		svcrdma_reply_add(conn);
	conn->most_busy_replies = max(conn->most_busy_replies, conn->busy_replies);
	reply->job.work.procedure = NULL;
	reply->job.invalidates = false;
	reply->cursor = rpcrdma_buffer_cursor(&reply->buffer, conn->agreed.send_size);
	return reply;
}

/* For a message that lies wholly in the buffer, up to the cursor. */
static void svcrdma_reply_submit_plain(struct svcrdma_conn *conn, struct svcrdma_reply *reply)
{
	struct svcrdma_layout *layout = &reply->job.layout;

	*layout = (struct svcrdma_layout){ layout->moves,
					   .length = reply->cursor.offset - reply->buffer.start };
	svcrdma_queue_submit(conn, &reply->job);
}

static void svcrdma_reply_submit_error(struct svcrdma_reply *reply, struct svcrdma_call *call,
				       enum rpcrdma_error error)
{
	struct svcrdma_conn *conn = call->conn;

	trace_svcrdma_refuse(conn, call->header.xid, error);
	rpcrdma_put_error(&reply->cursor, call->header.xid, call->header.version, conn->grant,
			  error);
	svcrdma_call_recycle(call);
	svcrdma_reply_submit_plain(conn, reply);
}

void svcrdma_reply_refuse(struct svcrdma_call *call, enum rpcrdma_error error)
{
	struct svcrdma_reply *reply = svcrdma_reply_get(call->conn, call->header.xid, RPCRDMA_MIN_HEADER);

	if (reply)
		svcrdma_reply_submit_error(reply, call, error);
}

/* The caller has checked that it fits. */
void svcrdma_reply_send_callback(struct svcrdma_conn *conn, u32 xid, const struct xdr_buf *message)
{
	struct svcrdma_reply *reply = svcrdma_reply_get(conn, xid, RPCRDMA_MIN_HEADER + message->len);

	if (!reply)
		return;
	rpcrdma_put_plain(&reply->cursor, xid, SVCRDMA_CALLBACK_CREDITS);
	rpcrdma_copy_from_xdr(reply->buffer.pages, reply->cursor.offset, message, 0, message->len);
	reply->cursor.offset += message->len;
	svcrdma_reply_submit_plain(conn, reply);
}

/* If it owes one. The client has a Receive for a message that it has not asked for. */
void svcrdma_reply_send_drain_notice(struct svcrdma_conn *conn)
{
	struct svcrdma_reply *reply;

	if (!READ_ONCE(conn->owes_drain_notice))
		return;
	WRITE_ONCE(conn->owes_drain_notice, false);
	reply = svcrdma_reply_get(conn, 0, RPCRDMA_MIN_HEADER);
	if (!reply)
		return;
	rpcrdma_put_drain_notice(&reply->cursor, conn->grant);
	svcrdma_reply_submit_plain(conn, reply);
}

void svcrdma_reply_send_grant_notice(struct svcrdma_conn *conn)
{
	struct svcrdma_reply *reply = svcrdma_reply_get(conn, 0, RPCRDMA_MIN_HEADER);

	if (!reply)
		return;
	rpcrdma_put_grant_notice(&reply->cursor, conn->returns, conn->grant);
	svcrdma_reply_submit_plain(conn, reply);
}

int svcrdma_reply_note_payload(struct svc_rqst *rqstp, unsigned int offset, unsigned int length)
{
	struct svcrdma_call *call = rqstp->rq_xprt_ctxt;

	if (call && call->payload_count < call->header.write_count)
		call->payloads[call->payload_count++] = (struct svcrdma_payload){
			compat_payload_offset(rqstp, offset), length };
	return 0;
}

/* Is @payload an XDR opaque in @message, no earlier than @from? */
static bool svcrdma_reply_holds(const struct xdr_buf *message, u32 from,
				struct svcrdma_payload payload)
{
	u32 length;

	return payload.offset >= from + XDR_UNIT && !rpcrdma_pad(payload.offset) &&
	       (u64)payload.offset + xdr_align_size(payload.length) <= message->len &&
	       !xdr_decode_word(message, payload.offset - XDR_UNIT, &length) &&
	       length == payload.length;
}

/*
 * Payloads were noted during encoding, and the reply may have been cut short or
 * sealed since. NFSv4's READLINK notes the length word instead of the text.
 */
static void svcrdma_reply_check_payloads(struct svcrdma_call *call, const struct xdr_buf *message)
{
	struct svcrdma_payload *payload;
	u32 from = 0;

	for (payload = call->payloads; payload < call->payloads + call->payload_count; payload++) {
		if (!svcrdma_reply_holds(message, from, *payload))
			payload->offset += XDR_UNIT;
		if (svcrdma_reply_holds(message, from, *payload))
			from = payload->offset + payload->length;
		else
			payload->length = 0;
	}
}

/*
 * The thread moves on long before the Writes complete. It gives up its pages as
 * far as @next_page, which not every encoder advances, and reuses the others.
 */
static int svcrdma_reply_hold(struct svcrdma_job *job, const struct xdr_buf *message,
			      struct page ***next_page)
{
	struct page **pages = message->pages + message->page_base / PAGE_SIZE;
	u32 count = 0, i;

	if (message->page_len) {
		count = rpcrdma_page_count(offset_in_page(message->page_base) + message->page_len);
		*next_page = max(*next_page, pages + count);
	}
	if (rpcrdma_pages_reserve(&job->pages, count + 2, GFP_KERNEL))
		return -ENOMEM;
	for (i = 0; i < count; i++)
		rpcrdma_pages_hold(&job->pages, pages[i]);
	rpcrdma_pages_hold(&job->pages, virt_to_page(message->head[0].iov_base));
	if (message->tail[0].iov_len)
		rpcrdma_pages_hold(&job->pages, virt_to_page(message->tail[0].iov_base));
	job->message = *message;
	job->message.pages = job->pages.pages;
	job->message.page_base = offset_in_page(message->page_base);
	return 0;
}

static void svcrdma_reply_copy_inline(struct svcrdma_reply *reply, const struct xdr_buf *message)
{
	const struct svcrdma_layout *layout = &reply->job.layout;
	const struct svcrdma_move *move;

	for (move = layout->moves; move < layout->moves + layout->count; move++)
		if (move->kind == SVCRDMA_MOVE_INLINE)
			rpcrdma_copy_from_xdr(reply->buffer.pages, move->remote, message,
					      move->local, move->length);
}

static void svcrdma_reply_count(const struct svcrdma_call *call, struct svcrdma_job *job, u32 length)
{
	struct rpcrdma_stats *stats = &call->conn->stats;

	lockdep_assert_held(&call->conn->mutex);
	rpcrdma_stats_add_bytes(stats, length, call->pull.message.len);
	rpcrdma_stats_add_time(stats, RPCRDMA_PHASE_PULL, call->times.pull);
	rpcrdma_stats_add_time(stats, RPCRDMA_PHASE_QUEUE, call->times.queue);
	rpcrdma_stats_add_time(stats, RPCRDMA_PHASE_SERVICE, call->times.service);
	job->call_began = call->times.began;
	job->served_at = call->times.counted_until;
}

static void svcrdma_reply_submit(struct svcrdma_call *call, const struct xdr_buf *message,
				 struct page ***next_page)
{
	const struct rpcrdma_header *header = &call->header;
	struct svcrdma_conn *conn = call->conn;
	struct svcrdma_result result = { call->payloads, call->payload_count, message->len,
					 rpcrdma_lineage_is_given(&conn->claimed) };
	/* Its header is no longer than the call's. */
	struct svcrdma_reply *reply = svcrdma_reply_get(conn, header->xid, header->body - header->start);
	struct svcrdma_job *job;

	if (!reply)
		return;
	job = &reply->job;
	job->work.procedure = svcrdma_report_procedure(header);
	if (svcrdma_job_reserve(job, header))
		goto no_memory;
	if (!svcrdma_layout_reply(&job->layout, header, &result, conn->grant, &reply->cursor)) {
		svcrdma_reply_submit_error(reply, call, RPCRDMA_ERR_CHUNK);
		return;
	}
	if (!svcrdma_reply_fit(conn, reply, job->layout.length))
		return;
	if (job->layout.uses_rdma && svcrdma_reply_hold(job, message, next_page))
		goto no_memory;
	if (job->layout.uses_rdma)
		swap(job->charge, call->pull.charge);
	svcrdma_trace_reply_chunks(conn, &reply->buffer, job->layout.length);
	svcrdma_reply_copy_inline(reply, message);
	job->invalidates = header->segments && conn->agreed.remote_invalidation &&
			   svcrdma_layout_sole_handle(header, &job->handle);
	svcrdma_reply_count(call, job, message->len);

	/* The reply returns a credit, so its Receive goes first (RFC 8166, 3.3.1). */
	svcrdma_call_recycle(call);
	svcrdma_queue_submit(conn, job);
	WRITE_ONCE(conn->served, conn->served + 1);
	WRITE_ONCE(conn->replied_at, jiffies ?: 1);
	return;

no_memory:
	svcrdma_conn_fault(conn, RPCRDMA_CAUSE(NO_MEMORY, .xid = header->xid));
}

static void svcrdma_reply_finish(struct svcrdma_call *call, const struct xdr_buf *message,
				 struct page ***next_page)
{
	struct svcrdma_conn *conn = call->conn;

	svcrdma_call_count_time(call, &call->times.service);
	svcrdma_replay_end(call);
	mutex_lock(&conn->mutex);
	if (!conn->shut)
		svcrdma_reply_submit(call, message, next_page);
	mutex_unlock(&conn->mutex);
}

/* Answers a resent call as its original was answered. Returns false if it has to run. */
bool svcrdma_reply_repeat(struct svcrdma_call *call)
{
	struct page *page = alloc_page(GFP_KERNEL), **next_page = &page;
	struct xdr_buf message = { .pages = next_page };

	if (!page) {
		svcrdma_conn_fault(call->conn, RPCRDMA_CAUSE(NO_MEMORY, .xid = call->header.xid));
		svcrdma_replay_end(call);
		return true;
	}
	message.len = svcrdma_replay_copy_reply(call, page_address(page));
	message.head[0] = (struct kvec){ page_address(page), message.len };
	if (message.len)
		svcrdma_reply_finish(call, &message, &next_page);
	put_page(page);
	return message.len;
}

int svcrdma_reply_send(struct svc_rqst *rqstp)
{
	struct svcrdma_call *call = rqstp->rq_xprt_ctxt;

	/* A deferred call has taken its context along, and is answered when it is replayed. */
	if (!call)
		return 0;
	rqstp->rq_xprt_ctxt = NULL;
	svcrdma_replay_keep(call, &rqstp->rq_res);
	svcrdma_reply_check_payloads(call, &rqstp->rq_res);
	svcrdma_reply_finish(call, &rqstp->rq_res, &rqstp->rq_next_page);
	compat_refill_reply_pages(rqstp);
	svcrdma_call_put(call);
	return 0;
}
