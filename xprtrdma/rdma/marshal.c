// SPDX-License-Identifier: GPL-2.0
/*
 * Turns an encoded RPC into chunks and a Send.
 *
 * The server is shown SUNRPC's memory only for the data of a READ or WRITE. Every
 * other chunk is staged in the connection's own pages. SUNRPC may then encode the
 * call again, or a killed task may end, without waiting for the server.
 */
#include <linux/sunrpc/auth.h>
#include <rpcrdma/greeting.h>

#include "base/trace.h"
#include "marshal.h"

/* Room for any header that a plan can have. */
#define LONGEST_HEADER RPCRDMA_MIN_INLINE

/*
 * A signed or sealed message travels whole (RFC 8166, 8.2.2.3). RPCAUTH_AUTH_DATATOUCH would
 * tell, but GSS never clears its flags, so for plain krb5 it is whatever the memory held.
 */
static bool xprtrdma_marshal_is_wrapped(const struct rpc_auth *auth)
{
	return auth->au_ops->au_flavor == RPC_AUTH_GSS && auth->au_flavor != RPC_AUTH_GSS_KRB5;
}

/* If @send cannot grow for what would go inline, that goes in a chunk. */
static struct xprtrdma_plan xprtrdma_marshal_plan(struct xprtrdma_rdma_conn *conn,
						  struct xprtrdma_send *send,
						  const struct xprtrdma_request *request)
{
	const struct rpc_rqst *rqst = request->rqst;
	const struct xdr_buf *call = &rqst->rq_snd_buf, *reply = &rqst->rq_rcv_buf;
	const struct rpc_auth *auth = rqst->rq_cred->cr_auth;
	struct rpcrdma_handshake room = xprtrdma_conn_room(&conn->base);
	struct xprtrdma_shape shape = {
		.call_length = call->len,
		.reply_length = reply->buflen,
		.force_reply_chunk = request->force_reply_chunk,
		.is_direct = request->is_gpu,
	};
	struct xprtrdma_plan plan;
	u32 length;

	if (auth->au_ops->au_flavor == RPC_AUTH_GSS)
		shape.reply_length += XPRTRDMA_REPLY_SLACK;
	if (!xprtrdma_marshal_is_wrapped(auth)) {
		shape.call_payload = call->flags & XDRBUF_WRITE ? call->page_len : 0;
		shape.reply_payload = reply->flags & XDRBUF_READ ? reply->page_len : 0;
	}
	plan = xprtrdma_plan_make(&shape, &room);
	length = min(LONGEST_HEADER + call->len - plan.read_chunk, room.send_size);
	room.send_size = xprtrdma_queue_fit_send(conn, send, length);
	return room.send_size >= length ? plan : xprtrdma_plan_make(&shape, &room);
}

static u32 xprtrdma_marshal_position(const struct rpc_rqst *rqst, const struct xprtrdma_plan *plan)
{
	return plan->long_call ? 0 : rqst->rq_snd_buf.head[0].iov_len;
}

static int xprtrdma_marshal_map_read(struct xprtrdma_rdma_conn *conn, struct xprtrdma_call *call,
				     const struct xprtrdma_request *request,
				     const struct xprtrdma_plan *plan)
{
	struct xprtrdma_chunk *chunk = &call->chunks[XPRTRDMA_READ_CHUNK];
	const struct rpc_rqst *rqst = request->rqst;
	u32 position = xprtrdma_marshal_position(rqst, plan);

	if (request->is_gpu || (!plan->long_call && RPC_IS_ASYNC(rqst->rq_task))) {
		call->entry.exposes_pages = true;
		return xprtrdma_chunk_map(conn, chunk, &rqst->rq_snd_buf, position,
					  plan->read_chunk, request->is_gpu);
	}
	if (rpcrdma_pages_alloc(&chunk->staged, plan->read_chunk, XPRTRDMA_GFP))
		return -ENOBUFS;
	rpcrdma_copy_from_xdr(chunk->staged.pages, 0, &rqst->rq_snd_buf, position,
			      plan->read_chunk);
	conn->base.owner->counters.bytes_copied_out += plan->read_chunk;
	return xprtrdma_chunk_map_staged(conn, chunk, plan->read_chunk);
}

static int xprtrdma_marshal_map(struct xprtrdma_rdma_conn *conn, struct xprtrdma_call *call,
				const struct xprtrdma_request *request,
				const struct xprtrdma_plan *plan)
{
	struct xprtrdma_chunk *reply = &call->chunks[XPRTRDMA_REPLY_CHUNK];
	const struct rpc_rqst *rqst = request->rqst;
	int error = 0;

	if (plan->read_chunk)
		error = xprtrdma_marshal_map_read(conn, call, request, plan);
	if (!error && plan->write_chunk) {
		call->entry.exposes_pages = true;
		call->head_room = rqst->rq_rcvsize + XPRTRDMA_REPLY_SLACK;
		error = xprtrdma_chunk_map(conn, &call->chunks[XPRTRDMA_WRITE_CHUNK],
					   &rqst->rq_rcv_buf, rqst->rq_rcv_buf.head[0].iov_len,
					   plan->write_chunk, request->is_gpu);
	}
	if (error || !plan->reply_chunk)
		return error;
	/* Zeroed, because the server may claim to have written more than it has. */
	if (rpcrdma_pages_alloc(&reply->staged, plan->reply_chunk, XPRTRDMA_GFP | __GFP_ZERO))
		return -ENOBUFS;
	return xprtrdma_chunk_map_staged(conn, reply, PAGE_ALIGN(plan->reply_chunk));
}

static void xprtrdma_marshal_read_list(struct xprtrdma_rdma_conn *conn, struct xprtrdma_call *call,
				       u32 position, struct rpcrdma_cursor *cursor)
{
	struct xprtrdma_mr *mr;

	list_for_each_entry(mr, &call->chunks[XPRTRDMA_READ_CHUNK].mrs, node) {
		struct rpcrdma_segment segment = xprtrdma_mr_segment(mr);

		trace_xprtrdma_chunk_read(conn->base.id, call->entry.xid, position, &segment);
		rpcrdma_put(cursor, 1);
		rpcrdma_put(cursor, position);
		rpcrdma_put_segment(cursor, segment);
		conn->base.owner->counters.read_segments++;
	}
	rpcrdma_put(cursor, 0);
}

/* An optional Write or Reply chunk. */
static void xprtrdma_marshal_offer(struct xprtrdma_rdma_conn *conn, struct xprtrdma_call *call,
				   int kind, struct rpcrdma_cursor *cursor)
{
	struct xprtrdma_counters *counters = &conn->base.owner->counters;
	const struct xprtrdma_chunk *chunk = &call->chunks[kind];
	struct xprtrdma_mr *mr;

	rpcrdma_put(cursor, chunk->segments > 0);
	if (chunk->segments)
		rpcrdma_put(cursor, chunk->segments);
	list_for_each_entry(mr, &chunk->mrs, node) {
		struct rpcrdma_segment segment = xprtrdma_mr_segment(mr);

		rpcrdma_put_segment(cursor, segment);
		counters->bytes_offered += segment.length;
		if (kind == XPRTRDMA_WRITE_CHUNK) {
			trace_xprtrdma_chunk_write(conn->base.id, call->entry.xid, &segment);
			counters->write_segments++;
		} else {
			trace_xprtrdma_chunk_reply(conn->base.id, call->entry.xid, &segment);
			counters->reply_segments++;
		}
	}
}

static void xprtrdma_marshal_inline(struct xprtrdma_rdma_conn *conn, const struct xdr_buf *buf,
				    u32 from, u32 to, struct rpcrdma_cursor *cursor)
{
	if (to - from > cursor->end - cursor->offset) {
		cursor->overrun = true;
		return;
	}
	rpcrdma_copy_from_xdr(cursor->pages, cursor->offset, buf, from, to - from);
	cursor->offset += to - from;
	conn->base.owner->counters.bytes_copied_out += to - from;
}

static u32 xprtrdma_marshal_credits(const struct xprtrdma_rdma_conn *conn, u32 credits, u32 slot)
{
	if (slot != RPCRDMA_NO_SLOT && conn->base.features & RPCRDMA_KEEPS_REPLIES)
		return rpcrdma_credits_and_slot(credits, slot);
	return credits;
}

/* -ENOBUFS is worth another try. After any failure the caller still unmaps the call. */
int xprtrdma_marshal_call(struct xprtrdma_rdma_conn *conn, struct xprtrdma_call *call,
			  const struct xprtrdma_request *request)
{
	const struct rpc_rqst *rqst = request->rqst;
	const struct xprtrdma_plan plan = xprtrdma_marshal_plan(conn, call->send, request);
	enum rpcrdma_type type = plan.long_call ? RPCRDMA_NOMSG : RPCRDMA_MSG;
	u32 credits = xprtrdma_marshal_credits(conn, call->send->credits, request->slot);
	u32 position = xprtrdma_marshal_position(rqst, &plan);
	struct rpcrdma_cursor *cursor = &call->send->cursor;
	const struct xdr_buf *buf = &rqst->rq_snd_buf;
	int error;

	trace_xprtrdma_marshal(conn->base.id, rqst, request->procedure, call->send->credits, type,
			       plan.read_chunk, plan.write_chunk, plan.reply_chunk);
	if (request->is_gpu && !plan.read_chunk && !plan.write_chunk)
		return -EOPNOTSUPP;
	call->has_chunks = plan.read_chunk || plan.write_chunk || plan.reply_chunk;
	if (!call->has_chunks) {
		rpcrdma_put_plain(cursor, call->entry.xid, credits);
		xprtrdma_marshal_inline(conn, buf, 0, buf->len, cursor);
		return cursor->overrun ? -EMSGSIZE : 0;
	}
	error = xprtrdma_marshal_map(conn, call, request, &plan);
	if (error)
		return error;

	rpcrdma_put_fixed(cursor, call->entry.xid, RPCRDMA_VERSION, credits, type);
	xprtrdma_marshal_read_list(conn, call, position, cursor);
	xprtrdma_marshal_offer(conn, call, XPRTRDMA_WRITE_CHUNK, cursor);
	if (plan.write_chunk)
		rpcrdma_put(cursor, 0);
	xprtrdma_marshal_offer(conn, call, XPRTRDMA_REPLY_CHUNK, cursor);

	if (plan.long_call) {
		conn->base.owner->counters.long_calls++;
	} else {
		/* A payload's pad is sent neither in its chunk nor inline (RFC 8166, 3.4.4.4). */
		xprtrdma_marshal_inline(conn, buf, 0, position, cursor);
		xprtrdma_marshal_inline(conn, buf, position + xdr_align_size(plan.read_chunk),
					buf->len, cursor);
	}
	return cursor->overrun ? -EMSGSIZE : 0;
}

void xprtrdma_marshal_own_call(struct xprtrdma_rdma_conn *conn, struct xprtrdma_send *send,
			       const struct xprtrdma_own_call *call)
{
	struct rpcrdma_cursor *cursor = &send->cursor;

	rpcrdma_put_plain(cursor, call->xid, send->credits);
	if (call->message) {
		xprtrdma_marshal_inline(conn, call->message, 0, call->message->len, cursor);
		return;
	}
	rpcrdma_put_null_call(cursor, call->xid, call->program, call->version);
	if (conn->base.features & RPCRDMA_WANTS_PROOF)
		rpcrdma_put_greeting(cursor, (struct rpcrdma_greeting){
			conn->proof, call->takes_over ? RPCRDMA_TAKE_OVER : 0,
		});
}
